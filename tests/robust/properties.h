// Checks that serve for every kind of random model.
#ifndef SINEW_TESTS_ROBUST_PROPERTIES_H
#define SINEW_TESTS_ROBUST_PROPERTIES_H

#include "../random_model.h"

// `order` and `tracker` are as for random_model_text().
sinew_sim *prepare(const random_model *model, uint64_t order, const char *tracker, int threads, const char *folder);
// Runs it to its end.
sinew_sim *finish(const random_model *model, sinew_sim *sim);
void expect_kept(const random_model *model, const char *what, double error, double tolerance);

// Threads, tracking, saving and resuming, and the order of the modules.
void check_what_must_not_matter(const random_model *model);
// In these, `ran` has run the first model. The neighbour shares no name with it.
void check_beside(const random_model *model, sinew_sim *ran, const random_model *neighbour);
// `restated` has the same numbers in other units, so it is another size but must show the same results in those.
void check_other_units(const random_model *plain, sinew_sim *ran, const random_model *restated);

// Three units from which a model's others are made. The last is of time.
typedef struct units {
    const char *names[3];
} units;

// " mm^1*ms^-2", to follow a number; or "" if `base` is NULL.
const char *unit_of(const units *base, int first, int second, int third);
const char *shown_in(const char *value, const char *unit);

static inline double between(uint64_t *random, double low, double high) {
    return low + (high - low) * next_random(random);
}

#endif
