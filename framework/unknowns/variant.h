// A variant: the law of an update or a wire as it is for some of its elements, with its derivatives in time.
//
// Elements share a variant if the same inputs move and their constants settle the same choices. So the algebra is done
// once for an array, however long it is.
//
// Each slot comes in forms: its value, two derivatives in time, and a size for each of those, which is the sum of the
// magnitudes of its terms. A form of a slot has the index form*slot_count + slot.
#ifndef SINEW_UNKNOWNS_VARIANT_H
#define SINEW_UNKNOWNS_VARIANT_H

#include "base/names.h"
#include "expr/derivative.h"
#include "law/law.h"

enum { SINEW_ORDERS = 3, SINEW_FORMS = 2 * SINEW_ORDERS };

// What is known of a slot.
typedef enum sinew_slot_trait {
    SINEW_IGNORED, // it counts as a literal zero
    SINEW_MOVES,
    SINEW_STAYS,
    // These stay too, and may settle a choice.
    SINEW_IS_ZERO,
    SINEW_IS_INFINITE,
    SINEW_IS_MINUS_INFINITE,
} sinew_slot_trait;

// One form of one result.
typedef struct sinew_result {
    uint32_t node; // of the graph; of an opaque law, the index of the form
    uint32_t count;
    const uint32_t *inputs;
    uint32_t *partials;   // nodes, like the inputs; UINT32_MAX until they are asked for
    sinew_name *verdicts; // on linearity
} sinew_result;

typedef struct sinew_variant {
    sinew_rules *rules;
    sinew_graph graph;
    const sinew_law *opaque; // in place of the graph, or NULL
    uint32_t slot_count;
    const uint8_t *traits;
    const uint32_t *nodes;      // by slot: what the law leaves there
    sinew_result **results;     // by index, made when first needed
    sinew_indices rates, sizes; // by node, from 1
    sinew_name *routines;
} sinew_variant;

// Leaves out the choices that the traits settle, and marks in `decisive` the slots that settled any. It is in the arena
// of the rules.
sinew_variant sinew_make_variant(sinew_rules *rules, const sinew_graph *graph, const uint32_t *nodes,
                                 const uint8_t *traits, uint32_t slot_count, bool *decisive);
sinew_variant sinew_make_opaque_variant(sinew_rules *rules, const sinew_law *law, const uint8_t *traits);

sinew_result *sinew_result_of(sinew_variant *variant, uint32_t index);
// These take a mark for each of the result's inputs.
void sinew_find_partials(sinew_variant *variant, sinew_result *result, const bool *wanted);
bool sinew_is_linear(const sinew_variant *variant, sinew_result *result, const bool *unknown);

// Whether the partial is a plain number, and if so, which.
static inline bool sinew_is_fixed_partial(const sinew_variant *variant, uint32_t node, double *number) {
    if (variant->opaque || variant->graph.nodes.items[node].kind != SINEW_GRAPH_NUMBER) return false;
    *number = variant->graph.nodes.items[node].number;
    return true;
}

#endif
