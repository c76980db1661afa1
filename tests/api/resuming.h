// What the tests of checkpoints share.
#ifndef SINEW_TESTS_API_RESUMING_H
#define SINEW_TESTS_API_RESUMING_H

#include "../support.h"

#define CHECKPOINT scratch_path("run.ckpt")
#define SAME_FILES(a, b) cr_assert_str_eq(read_file(scratch_path(a)), read_file(scratch_path(b)))

// The model, with its end changed and its files in a subfolder.
static inline sinew_sim *load_into(const char *folder, const char *yaml, double end) {
    sinew_sim *sim = load(yaml);
    OK(sim, sinew_set_output_folder(sim, scratch_path(folder)));
    OK(sim, sinew_set_number(sim, "run.end", end));
    return sim;
}

static inline sinew_sim *save(sinew_sim *sim) {
    OK(sim, sinew_save(sim, CHECKPOINT));
    return sim;
}

static inline sinew_sim *resume(sinew_sim *sim) {
    OK(sim, sinew_resume(sim, CHECKPOINT));
    return sim;
}

static inline void refuses_to_resume(sinew_sim *sim, const char *words) {
    cr_assert_eq(sinew_resume(sim, CHECKPOINT), SINEW_INVALID, "expected: %s", words);
    CONTAINS(sinew_error(sim), words);
}

static inline const char *replaced(const char *text, const char *old, const char *new) {
    const char *found = strstr(text, old);
    cr_assert(found, "'%s' is not in: %s", old, text);
    return format("%.*s%s%s", (int)(found - text), text, new, found + strlen(old));
}

#endif
