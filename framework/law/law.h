// A law: what a type's update computes, as a graph whose inputs are the slots of the module's struct.
//
// It comes from running the update's trace (see sinew/trace.h) down each of its paths. A law that cannot be had so is
// opaque. If that is only because it needs values, as to index a table, its trace still gives the one path that some
// values take. SINEW_INIT and SINEW_CONSTRAIN may have laws too.
#ifndef SINEW_LAW_LAW_H
#define SINEW_LAW_LAW_H

#include "expr/graph.h"

typedef enum sinew_subject { SINEW_OF_UPDATE, SINEW_OF_INIT, SINEW_OF_CONSTRAINT, SINEW_SUBJECT_COUNT } sinew_subject;

typedef struct sinew_law {
    const sinew_type *type;
    sinew_subject subject;
    int dimensions;
    const char *opaque; // why there is no graph, to follow "it"; or NULL
    bool has_paths;     // sinew_trace_path() may be tried
    bool may_iterate;   // to a tolerance, so that the slope of one path need not be that of the function
    sinew_graph graph;
    uint32_t *results; // by slot: what the update leaves in an output, or adds through a link; or a hook, anywhere
    bool calls_libm;   // so the graph may round otherwise than the kernels; if not, it has their bits
} sinew_law;

static inline bool sinew_is_traced(const sinew_law *law) {
    return law && !law->opaque;
}

// The type must have an update, or that hook. The law is in `arena`, and has been checked against the compiled C.
sinew_law sinew_trace_law(const sinew_type *type, sinew_subject subject, int dimensions, sinew_arena *arena,
                          sinew_arena *scratch);
// The law as it is near these slots, whose private data are marked as in a cell. Its graph keeps the comparisons too.
sinew_law sinew_trace_path(const sinew_law *whole, const double *slots, sinew_arena *arena);

// Runs the kernel on the slots, which then hold its results too.
void sinew_run_update(const sinew_type *type, int dimensions, double *slots);
// Makes slots into the module's struct: gives each vec its length and its unused zeros, unmarks the private data, and
// fills each field's `member`.
void sinew_complete_struct(const sinew_type *type, int dimensions, double *slots);
void sinew_fill_member(const sinew_field *field, double *slots);
bool sinew_has_members(const sinew_type *type);
// Brings what the module has written to its whole numbers back into their slots.
void sinew_collect_members(const sinew_type *type, double *slots);
// Whether the graph gives what the kernel does for these slots.
bool sinew_law_agrees(const sinew_law *law, const double *slots, sinew_arena *scratch);

// Marks in `reads` the slots that the results marked in `wanted` depend on. A choice that the `fixed` slots settle
// depends on the branch that `values` pick, or without those on neither. `fixed` may be NULL.
void sinew_find_reads(const sinew_law *law, const bool *wanted, const bool *fixed, const double *values, bool *reads,
                      sinew_arena *scratch);

// The law with the `values` of its `fixed` slots put in, and so without the branches that they rule out.
sinew_law sinew_specialize_law(const sinew_law *whole, const bool *fixed, const double *values, sinew_arena *arena,
                               sinew_arena *scratch);
// Whether a hook leaves every slot as it was, whenever the slots marked in `zero` are.
bool sinew_is_idle(const sinew_law *hook, const bool *zero, sinew_arena *scratch);

static inline bool sinew_is_result(const sinew_field *field) {
    return field->role == SINEW_OUTPUT || field->role == SINEW_ADD;
}

static inline bool sinew_law_gives(const sinew_law *law, const sinew_field *field) {
    return law->subject == SINEW_OF_UPDATE ? sinew_is_result(field) : field->role != SINEW_PRIVATE;
}

// Of a choice or a bool.
static inline int sinew_count_choices(const sinew_field *field) {
    int count = field->choices ? 1 : 2;
    for (const char *letter = field->choices; letter && *letter; letter++) count += *letter == ',';
    return count;
}

// Settings and links have none.
static inline uint32_t sinew_slots_of(const sinew_field *field, int dimensions) {
    return field->slot ? sinew_width_of(field, dimensions) : 0;
}

enum { SINEW_MOST_SLOTS = 1 << 16 }; // since a kernel keeps the struct on its stack

#endif
