// Random models that are valid and tame, for tests of what must hold in every model. A seed chooses the dimensions, the
// integrator and the modules, with arrays from one element to enough for several threads.
#ifndef SINEW_TESTS_RANDOM_MODEL_H
#define SINEW_TESTS_RANDOM_MODEL_H

#include "support.h"
#include <criterion/parameterized.h>

enum { MOST_RANDOM_LINES = 200 };

typedef struct lines {
    const char *items[MOST_RANDOM_LINES];
    size_t count;
} lines;

typedef struct random_model {
    uint64_t seed;
    int dimensions;
    bool fixed_step;
    const char *head; // all that comes before `modules`
    lines modules;
    lines results; // numbers and selections of numbers, which between them show every module's effect
} random_model;

void add_line(lines *list, const char *line);
// A random number from 0 to one less.
size_t below(uint64_t *random, size_t count);

// The seeds "FIRST:END" of the variable SINEW_SEEDS, or else the usual ones.
struct criterion_test_params random_seeds(const char *usual);
// It also writes the input files that the model reads, into the temporary folder.
random_model make_random_model(uint64_t seed);
// Another with the same settings and Gravity, but with no link or wire to the first. `both` has the modules of the two.
random_model make_random_neighbour(const random_model *first, random_model *both);
// The model as YAML. An `order` other than 0 shuffles the modules. A `tracker` other than NULL adds a Tracker of the
// results, which writes out.csv and has those further keys: "" or "every: 0.013".
const char *random_model_text(const random_model *model, uint64_t order, const char *tracker);
// Fails the test unless the results of the two agree to `tolerance`, relative to 1 or more. With 0, bit for bit.
void expect_same_results(const char *change, const random_model *model, sinew_sim *a, sinew_sim *b, double tolerance);

#endif
