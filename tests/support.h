// Helpers for tests. Criterion runs each test in a process of its own, which frees what these return when it exits.
#ifndef SINEW_TESTS_SUPPORT_H
#define SINEW_TESTS_SUPPORT_H

#include <criterion/criterion.h>
#include <sanitizer/asan_interface.h> // which gives gcc a __has_feature
#include <sinew/sinew.h>
#include <string.h>

#define OK(sim, call) cr_assert((call) == SINEW_OK, "%s", sinew_error(sim))
#define NEAR(got, expected, tolerance) check_near(got, expected, tolerance, __FILE__, __LINE__)
#define CONTAINS(text, part) cr_assert(strstr(text, part), "'%s' is not in: %s", part, text)

// Under AddressSanitizer, which is slow and reserves terabytes. A long test may then take fewer turns of the same
// paths.
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { SANITIZED = true };
#else
enum { SANITIZED = false };
#endif

void check_near(double got, double expected, double tolerance, const char *file, int line);

__attribute__((format(printf, 1, 2))) const char *format(const char *pattern, ...);
// A path in this test's own temporary folder; "" gives the folder.
const char *scratch_path(const char *name);
// A path in the source tree.
const char *source_path(const char *name);
// Writes into the temporary folder and returns the path.
const char *write_file(const char *name, const char *text);
// NULL if it cannot be read.
const char *read_file(const char *path);

// An empty simulation that writes into the temporary folder.
sinew_sim *new_sim(void);
// Loads `yaml` as model.yaml of the temporary folder. The second also runs it to its end.
sinew_sim *load(const char *yaml);
sinew_sim *run(const char *yaml);
// Loads models/NAME.yaml of the source tree.
sinew_sim *load_example(const char *name);
// Returns the simulation.
sinew_sim *run_to_end(sinew_sim *sim);
// The message with which loading or preparing refuses the model.
const char *refusal(const char *yaml);
double get(sinew_sim *sim, const char *expression);
// Through a handle.
void write_number(sinew_sim *sim, const char *path, double number);

// A CSV file of the temporary folder.
typedef struct table {
    const char *header;
    size_t rows, columns;
    const double *numbers;
} table;

table read_table(const char *name);
// A negative row counts from the end.
double cell(table data, long row, const char *column);

// Uniform in [0, 1), the same for the same seed.
double next_random(uint64_t *seed);

#endif
