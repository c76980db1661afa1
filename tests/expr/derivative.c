// The table's partials and boundaries, and derivatives of whole graphs, against differences of the values.
#include "expr/derivative.h"
#include "../support.h"

#include <math.h>

static sinew_fault fault;
static sinew_arena arena = {.fault = &fault};
static const bool all_move[3] = {true, true, true};

static void clear_arena(void) {
    sinew_clear(&arena);
}

TestSuite(derivative, .fini = clear_arena);

static double value_of(const sinew_graph *graph, uint32_t node, const double *inputs) {
    const sinew_arena mark = arena;
    double *values = SINEW_NEW(&arena, double, graph->nodes.count);
    sinew_evaluate_graph(graph, 0, inputs, values);
    const double value = values[node];
    sinew_rewind(&arena, mark);
    return value;
}

static double moved(const sinew_graph *graph, uint32_t node, const double at[3], size_t input, double step) {
    double inputs[3] = {at[0], at[1], at[2]};
    inputs[input] += step;
    return value_of(graph, node, inputs);
}

// Of fourth order. NaN unless a second step agrees, as it does not near a jump, a kink or a pole.
static double difference(const sinew_graph *graph, uint32_t node, const double at[3], size_t input) {
    double slopes[2];
    for (int k = 0; k < 2; k++) {
        const double h = k ? 1e-4 : 4e-4;
        const double near = moved(graph, node, at, input, h) - moved(graph, node, at, input, -h);
        const double far = moved(graph, node, at, input, 2 * h) - moved(graph, node, at, input, -2 * h);
        slopes[k] = (8 * near - far) / (12 * h);
    }
    const bool tame = fabs(value_of(graph, node, at)) < 100;
    return tame && fabs(slopes[0] - slopes[1]) <= 1e-9 * (1 + fabs(slopes[0])) ? slopes[1] : NAN;
}

// Returns how many partials it could compare.
static int compare(sinew_graph *graph, uint32_t node, const sinew_partials *partials, const double at[3],
                   const char *name) {
    int compared = 0;
    for (size_t k = 0; k < partials->count; k++) {
        const double expected = difference(graph, node, at, partials->items[k].input);
        const double got = value_of(graph, partials->items[k].node, at);
        if (isnan(expected) || (!name && !isfinite(got))) continue; // as of sqrt(a - a); those are differenced
        cr_assert(fabs(got - expected) <= 1e-8 * (1 + fabs(expected)),
                  "%s(%.17g, %.17g, %.17g) by %u: %.15g, not %.15g", name ? name : "a graph", at[0], at[1], at[2],
                  partials->items[k].input, got, expected);
        compared++;
    }
    return compared;
}

static uint32_t operation_of_inputs(sinew_graph *graph, size_t opcode) {
    uint32_t at[3] = {0};
    for (int k = 0; k < sinew_operations[opcode].arity; k++) at[k] = sinew_graph_input(graph, (size_t)k);
    return sinew_graph_operate(graph, (sinew_opcode)opcode, at[0], at[1], at[2]);
}

Test(derivative, of_every_operation) {
    uint64_t seed = 11;
    sinew_rules rules = sinew_make_rules(&arena);
    for (size_t opcode = 0; opcode < sinew_operation_count; opcode++) {
        const sinew_operation *operation = &sinew_operations[opcode];
        if (opcode == SINEW_OP_DIGAMMA || *operation->name == '(') continue; // it has no partial; a draw is no function
        sinew_graph graph = sinew_make_graph(&arena);
        const uint32_t node = operation_of_inputs(&graph, opcode), first = sinew_partial_of(&rules, &graph, node, 0);
        const sinew_partials partials = sinew_differentiate(&rules, &graph, &node, 1, all_move);
        cr_assert_eq(partials.count, (size_t)operation->arity);
        int compared = 0;
        for (int trial = 0; trial < 200; trial++) {
            double at[3] = {0};
            for (int k = 0; k < operation->arity; k++) at[k] = 6 * next_random(&seed) - 3;
            if (opcode == SINEW_OP_IF && trial % 2) at[0] = 0;
            compared += compare(&graph, node, &partials, at, operation->name);
            const double slope = operation->slope(at[0], at[1], at[2]);
            if (isfinite(slope)) NEAR(value_of(&graph, first, at), slope, 1e-14 * fabs(slope));
        }
        cr_assert_gt(compared, 40 * operation->arity, "%s: %d", operation->name, compared);
    }
}

Test(derivative, of_random_graphs) {
    uint64_t seed = 12;
    sinew_rules rules = sinew_make_rules(&arena);
    int compared = 0;
    for (int trial = 0; trial < 1000; trial++) {
        sinew_graph graph = sinew_make_graph(&arena);
        uint32_t nodes[12] = {sinew_graph_input(&graph, 0), sinew_graph_input(&graph, 1), sinew_graph_input(&graph, 2)};
        for (size_t k = 3; k < 12; k++) {
            static const char *const names[] = {"+",       "*",  "*", "/",   "sin",   "tanh", "max",
                                                "smaller", "if", "<", "abs", "hypot", "sqrt"};
            const sinew_opcode opcode = sinew_function_named(names[(size_t)(next_random(&seed) * 13)]);
            uint32_t at[3] = {0};
            for (int j = 0; j < sinew_operations[opcode].arity; j++)
                at[j] = nodes[(size_t)(sqrt(next_random(&seed)) * (double)k)];
            nodes[k] = sinew_graph_operate(&graph, opcode, at[0], at[1], at[2]);
        }
        const sinew_partials partials = sinew_differentiate(&rules, &graph, &nodes[11], 1, all_move);
        const double at[3] = {4 * next_random(&seed) - 2, 4 * next_random(&seed) - 2, 4 * next_random(&seed) - 2};
        compared += compare(&graph, nodes[11], &partials, at, NULL);
    }
    cr_assert_gt(compared, 1000);
}

Test(derivative, a_branch_that_is_not_taken_may_be_nan) {
    sinew_rules rules = sinew_make_rules(&arena);
    sinew_graph graph = sinew_make_graph(&arena);
    const uint32_t x = sinew_graph_input(&graph, 0), root = sinew_graph_operate(&graph, SINEW_OP_SQRT, x, 0, 0);
    const uint32_t positive = sinew_graph_operate(&graph, SINEW_OP_GREATER, x, SINEW_GRAPH_ZERO, 0);
    const uint32_t y = sinew_graph_operate(&graph, SINEW_OP_IF, positive, root, x);
    const uint32_t slope = sinew_differentiate(&rules, &graph, &y, 1, all_move).items[0].node;
    NEAR(value_of(&graph, slope, (double[]){-1}), 1, 0);
    NEAR(value_of(&graph, slope, (double[]){4}), 0.25, 0);
}

// Halves and whole numbers put every operation on each kind of boundary that it has.
Test(derivative, every_jump_and_kink_is_on_a_boundary) {
    sinew_rules rules = sinew_make_rules(&arena);
    for (size_t opcode = 0; opcode < sinew_operation_count; opcode++) {
        const sinew_operation *operation = &sinew_operations[opcode];
        sinew_graph graph = sinew_make_graph(&arena);
        const uint32_t node = operation_of_inputs(&graph, opcode);
        const uint32_t boundary = sinew_on_boundary(&rules, &graph, graph.nodes.count, all_move);
        const sinew_partials partials = sinew_differentiate(&rules, &graph, &node, 1, all_move);
        // The last three are for positive numbers, a draw, and to hold 4%.
        if (opcode == SINEW_OP_INVERSE_SQUARE || *operation->name == '(' || opcode == SINEW_OP_ROUGH_INVERSE_ROOT)
            continue;
        for (int point = 0; point < 9 * 9 * 9; point++) {
            const int halves[3] = {point % 9 - 4, point / 9 % 9 - 4, point / 81 - 4};
            const double at[3] = {halves[0] / 2.0, halves[1] / 2.0, halves[2] / 2.0}, y = value_of(&graph, node, at);
            for (size_t k = 0; k < partials.count && isfinite(y) && value_of(&graph, boundary, at) == 0; k++) {
                const double slope = value_of(&graph, partials.items[k].node, at), h = 0x1p-24;
                for (int side = -1; side <= 1 && isfinite(slope); side += 2) {
                    const double rise = moved(&graph, node, at, partials.items[k].input, side * h) - y;
                    cr_assert(!(fabs(rise / (side * h) - slope) > 1e-3 * (1 + fabs(slope))), "%s(%g, %g, %g)",
                              operation->name, at[0], at[1], at[2]);
                }
            }
        }
    }
}

Test(derivative, digamma_has_its_known_values) {
    const double euler = 0.57721566490153286;
    double (*digamma)(double, double, double) = sinew_operations[SINEW_OP_DIGAMMA].scalar;
    NEAR(digamma(1, 0, 0), -euler, 2e-15);
    NEAR(digamma(0.5, 0, 0), -euler - 2 * M_LN2, 2e-15);
    NEAR(digamma(-0.25, 0, 0), 4 + M_PI_2 - 3 * M_LN2 - euler, 1e-14);
}
