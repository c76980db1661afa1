#include "plan/constrain.h"

#include "model/cells.h"
#include "model/hooks/hook.h"
#include "model/table.h"

#include <sinew/machinery.h>

// A move by less than this part of a state is only rounding.
static const double least_part = 1e-12;

// ---- What there is to do ----

static void find_in_table(sinew_plan *plan, sinew_table *table) {
    bool idle = false, wired = false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        idle |= variable->enables && variable->dormant;
        wired |= variable->enables && variable->wired;
        if (variable->field.role == SINEW_STATE && variable->field.shape == SINEW_QUAT)
            SINEW_APPEND(&plan->arena, plan->quaternions, variable);
    }
    if (!sinew_hook_of(table->type, SINEW_ON_CONSTRAIN) || idle) return;
    if (!table->constraint) table->constraint = sinew_table_node(plan->model, table, SINEW_HOOK_NODE, NULL);
    SINEW_APPEND(&plan->arena, plan->constraints, table->constraint);
    plan->steered |= wired;
}

void sinew_find_constraints(sinew_plan *plan) {
    memset(&plan->quaternions, 0, sizeof plan->quaternions);
    plan->constraints = (sinew_nodes){0};
    plan->steered = false;
    for (size_t k = 0; k < plan->model->graph->tables.count; k++)
        find_in_table(plan, plan->model->graph->tables.items[k]);
}

_Noreturn static void blame(sinew_model *model, const sinew_variable *state, uint32_t row, sinew_occasion occasion,
                            const char *problem) {
    const sinew_ref ref = sinew_ref_at(state->table, row);
    const sinew_array *array = model->graph->arrays.items[ref.array];
    const bool running = occasion != SINEW_AT_START;
    sinew_raise(&model->fault, running ? SINEW_FAILED : SINEW_INVALID, sinew_place_of(array), "%s%s %s",
                running ? sinew_print(&model->scratch, "at t = %.15g, ", model->state.cells[SINEW_TIME_CELL]) : "",
                sinew_variable_path(&model->scratch, array, ref.element, state->field.name), problem);
}

// ---- Quaternions ----

// Returns whether any has no length.
SINEW_INLINE bool scale_to_one(double *w, size_t stride, size_t rows) {
    double *x = w + stride, *y = x + stride, *z = y + stride;
    int64_t lost = 0;
    SINEW_EACH_LANE
    for (size_t k = 0; k < rows; k++) {
        const double square = w[k] * w[k] + x[k] * x[k] + y[k] * y[k] + z[k] * z[k];
        const double factor = fabs(square - 1) < 8 * DBL_EPSILON ? 1 : inverse(sqrt(square));
        lost |= factor == 0;
        w[k] *= factor;
        x[k] *= factor;
        y[k] *= factor;
        z[k] *= factor;
    }
    return lost;
}

#define SCALER(name, isa, attributes)                                                                                  \
    attributes static bool name##_##isa(double *w, size_t stride, size_t rows) {                                       \
        return name(w, stride, rows);                                                                                  \
    }
SINEW_FOR_EACH_ISA(SCALER, scale_to_one)
static bool (*const scalers[SINEW_ISA_COUNT])(double *, size_t, size_t) = SINEW_BY_ISA(SINEW_ISA_NAME, scale_to_one);

static void normalise(const sinew_plan *plan, const sinew_variable *state, sinew_occasion occasion) {
    sinew_model *model = plan->model;
    const size_t stride = state->table->stride, rows = state->table->rows;
    double *w = &model->state.cells[state->cell], *x = w + stride, *y = x + stride, *z = y + stride;
    const bool lost = scalers[plan->isa](w, stride, rows);
    for (uint32_t row = 0; lost && row < rows; row++)
        if (w[row] == 0 && x[row] == 0 && y[row] == 0 && z[row] == 0)
            blame(model, state, row, occasion,
                  occasion == SINEW_AFTER_STEP
                      ? "grew without bound; try a smaller step"
                      : "is a zero quaternion, which is no attitude; the identity is [1, 0, 0, 0]");
}

static void normalise_all(sinew_plan *plan, sinew_occasion occasion) {
    for (size_t k = 0; k < plan->quaternions.count; k++) {
        normalise(plan, plan->quaternions.items[k], occasion);
        plan->evaluated = false;
    }
}

void sinew_normalise_quaternions(sinew_plan *plan) {
    normalise_all(plan, SINEW_AFTER_STEP);
}

// ---- Hooks ----

static const char *spell(sinew_model *model, const double *numbers, size_t stride, uint32_t width) {
    const char *text = "";
    for (uint32_t k = 0; k < width; k++)
        text = sinew_print(&model->scratch, "%s%s%.6g", text, k > 0 ? ", " : "", numbers[k * stride] + 0.0);
    return width > 1 ? sinew_print(&model->scratch, "[%s]", text) : text;
}

static const char *complaint(const sinew_frame *frame, const sinew_use *use, uint32_t row, sinew_occasion occasion) {
    sinew_model *model = frame->model;
    const sinew_table *table = frame->node->table;
    const char *cause = "its type";
    SINEW_EACH_NAMED(sinew_variable, input, table->variable_names)
        if (input->enables) cause = sinew_print(&model->scratch, "its '%s'", input->field.name);
    return sinew_print(
        &model->scratch, "is %s, but the nearest that %s allows is %s%s",
        spell(model, &model->state.cells[sinew_cell_of(use->variable, 0, row)], table->stride, use->width), cause,
        spell(model, &frame->slots[use->slot], 1, use->width),
        occasion == SINEW_AFTER_STEP ? "; a wire cannot steer it, but an Event can" : "");
}

static bool move_state(const sinew_frame *frame, const sinew_use *use, uint32_t row, sinew_occasion occasion) {
    const size_t stride = frame->node->table->stride;
    const double *allowed = &frame->slots[use->slot];
    double *state = &frame->model->state.cells[sinew_cell_of(use->variable, 0, row)], size = 0, move = 0;
    for (uint32_t k = 0; k < use->width; k++) {
        size = larger(size, fabs(state[k * stride]));
        move = larger(move, fabs(allowed[k] - state[k * stride]));
    }
    if ((occasion == SINEW_AT_START || occasion == SINEW_AFTER_STEP) && sinew_is_far(move, size))
        blame(frame->model, use->variable, row, occasion, complaint(frame, use, row, occasion));
    if (occasion == SINEW_AFTER_STEP || move <= least_part * size) return false;
    for (uint32_t k = 0; k < use->width; k++) state[k * stride] = allowed[k];
    return true;
}

static void call_hook(const sinew_frame *frame, uint32_t row) {
    const sinew_ref ref = sinew_ref_at(frame->node->table, row);
    sinew_call_on_frame(frame, frame->model->graph->arrays.items[ref.array], ref.element, SINEW_ON_CONSTRAIN);
}

static bool run_hooks(sinew_plan *plan, const sinew_node *node, sinew_occasion occasion) {
    sinew_model *model = plan->model;
    sinew_arena mark = model->scratch;
    const sinew_use *uses = node->uses.items, *end = uses + node->uses.count;
    for (const sinew_use *use = uses; use < end; use++)
        if (use->link || use->variable->wired) sinew_evaluate(plan);
    const sinew_frame frame = sinew_new_frame(model, node);
    bool moved = false;
    for (uint32_t row = 0; row < node->count; row++) {
        sinew_load_frame(&frame, row);
        call_hook(&frame, row);
        for (const sinew_use *use = uses; use < end; use++)
            if (!use->link && use->variable->field.role == SINEW_STATE) moved |= move_state(&frame, use, row, occasion);
    }
    sinew_rewind(&model->scratch, mark);
    if (moved) plan->evaluated = false;
    return moved;
}

bool sinew_constrain(sinew_plan *plan, sinew_occasion occasion) {
    normalise_all(plan, occasion);
    bool moved = false;
    for (size_t k = 0; k < plan->constraints.count && (occasion != SINEW_AFTER_STEP || plan->steered); k++) {
        moved |= run_hooks(plan, plan->constraints.items[k], occasion);
        if (sinew_law_reads_data(plan->constraints.items[k]->table)) plan->evaluated = false;
    }
    if (plan->projector) moved |= plan->projector->project(plan->projector, occasion) == SINEW_JUMPED;
    return moved;
}

// ---- Pushes ----

uint32_t sinew_constrained_cells(const sinew_plan *plan, uint32_t cell, uint32_t cells[SINEW_WIDEST_SHAPE]) {
    for (size_t k = 0; k < plan->constraints.count; k++) {
        const sinew_variable *state = sinew_variable_at(plan->model, cell);
        const uint32_t row = sinew_row_of_cell(state, cell);
        if (state->table != plan->constraints.items[k]->table || state->value || sinew_is_array(state->field.shape))
            continue;
        for (uint32_t component = 0; component < state->width; component++)
            cells[component] = sinew_cell_of(state, component, row);
        return state->width;
    }
    return 0;
}

void sinew_constrain_push(sinew_plan *plan, uint32_t cell, double *push) {
    sinew_arena mark = plan->model->scratch;
    const sinew_variable *state = sinew_variable_at(plan->model, cell);
    const uint32_t row = sinew_row_of_cell(state, cell);
    const sinew_frame frame = sinew_new_frame(plan->model, state->table->constraint);
    double *slots = &frame.slots[state->field.slot], wanted[SINEW_WIDEST_SHAPE];
    sinew_load_frame(&frame, row);
    for (uint32_t k = 0; k < state->width; k++) wanted[k] = slots[k] += push[k];
    call_hook(&frame, row);
    for (uint32_t k = 0; k < state->width; k++) push[k] += slots[k] - wanted[k];
    sinew_rewind(&plan->model->scratch, mark);
}
