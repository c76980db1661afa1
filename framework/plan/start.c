// Finding the initial values: the wires, updates and inits that they need run once, in the order of the data.
#include "base/machine.h"
#include "model/cells.h"
#include "model/hooks/hook.h"
#include "model/nodes/give.h"
#include "plan/group.h"

typedef struct starting {
    sinew_model *model;
    sinew_passes passes;
    sinew_arena arena; // for the calls of one pass
    bool *moving;      // by cell: its value depends on the time
    sinew_accesses accesses;
} starting;

static void spread_motion(starting *work, const sinew_node *node, uint32_t element, bool moving) {
    sinew_model *model = work->model;
    work->accesses.count = 0;
    sinew_list_accesses(model, node, element, true, &model->scratch, &work->accesses);
    for (size_t k = 0; k < work->accesses.count; k++)
        moving |= work->accesses.items[k].kind == SINEW_READS && work->moving[work->accesses.items[k].cell];
    if (!moving) return;
    if (node->variable && node->variable->field.role == SINEW_STATE) {
        const sinew_place *place = NULL;
        const char *name = sinew_node_name(model, node, element, &place);
        sinew_refuse(&model->fault, place,
                     "%s is a state, so this is only its initial value, yet it depends on t; for prescribed "
                     "motion use a Point, and for the value at the start, initial(...)",
                     name);
    }
    for (size_t k = 0; k < work->accesses.count; k++)
        if (work->accesses.items[k].kind != SINEW_READS) work->moving[work->accesses.items[k].cell] = true;
}

static void run_table_pass(starting *work, const sinew_pass *pass) {
    sinew_frame frame = sinew_new_frame(work->model, pass->node);
    for (size_t k = 0; k < pass->count; k++) {
        uint32_t row = sinew_pass_element(pass, k);
        if (pass->node->kind == SINEW_INIT_NODE)
            sinew_run_frame_hook(&frame, row, SINEW_ON_INIT);
        else
            spread_motion(work, pass->node, row, sinew_run_frame_update(&frame, row));
    }
}

static void run_expression_pass(starting *work, sinew_emitter *emitter, const sinew_pass *pass) {
    sinew_program program = {0};
    for (size_t k = 0; pass->node->member && k < pass->count; k++)
        SINEW_APPEND(&work->arena, program, sinew_emit_group(emitter, NULL, pass->node, sinew_pass_element(pass, k)));
    if (!pass->node->member) sinew_emit_all(emitter, &program, pass->node, pass->elements, pass->count);
    sinew_run_calls(program.items, program.count);
    for (size_t k = 0; k < pass->count && !pass->node->stops_time; k++)
        spread_motion(work, pass->node, sinew_pass_element(pass, k), false);
}

static void run_passes(void *context) {
    starting *work = context;
    sinew_model *model = work->model;
    const sinew_passes passes = work->passes;
    sinew_emitter emitter = {.model = model, .arena = &work->arena, .isa = sinew_machine_isa()};
    work->moving = SINEW_NEW(&model->scratch, bool, model->graph->cell_count);
    work->moving[SINEW_TIME_CELL] = work->moving[SINEW_HELD_TIME_CELL] = true;
    for (size_t k = 0; k < passes.count; k++) {
        const sinew_pass *pass = &passes.items[k];
        if (pass->node->table)
            run_table_pass(work, pass);
        else
            run_expression_pass(work, &emitter, pass);
        // Now, before an init trips over a bad value and takes the blame.
        if (pass->node->variable && pass->node->once && !pass->elements)
            sinew_check_wire(model, pass->node, SINEW_INVALID);
    }
}

void sinew_find_initial_values(sinew_model *model, sinew_passes passes) {
    sinew_arena mark = model->scratch;
    starting work = {.model = model, .passes = passes, .arena = {.fault = &model->fault}};
    sinew_status status = sinew_try(&model->fault, run_passes, &work);
    sinew_clear(&work.arena);
    if (status != SINEW_OK) sinew_raise_again(&model->fault);
    sinew_rewind(&model->scratch, mark);
}

// The cell of one that has moved, or the zero cell.
static uint32_t find_unsettled(const sinew_model *model, const double *before) {
    for (uint32_t cell = SINEW_FIRST_STATE; cell < model->graph->variables_end; cell++) {
        const double now = model->state.cells[cell];
        if (now != before[cell] && !(isnan(now) && isnan(before[cell])) &&
            !(fabs(now - before[cell]) <= 1e-13 * fabs(now)) &&
            sinew_variable_at(model, cell)->field.role != SINEW_PRIVATE &&
            (sinew_is_state(model, cell) || sinew_holds_still(model, cell)))
            return cell;
    }
    return SINEW_ZERO_CELL;
}

void sinew_iterate_initial_values(sinew_plan *plan, sinew_passes starting) {
    enum { MOST_ROUNDS = 100 };
    sinew_model *model = plan->model;
    const sinew_model_graph *graph = model->graph;
    double *cells = model->state.cells, *before = SINEW_NEW(&model->scratch, double, graph->variables_end);
    for (int round = 0;; round++) {
        sinew_evaluate(plan);
        memcpy(before, cells, graph->variables_end * sizeof *cells);
        memset(cells + graph->states_end, 0, (graph->sums_end - graph->states_end) * sizeof *cells);
        sinew_find_initial_values(model, starting);
        sinew_compile_plan(plan);
        const uint32_t cell = find_unsettled(model, before);
        const sinew_place *place = NULL;
        if (cell == SINEW_ZERO_CELL) return;
        const char *name = sinew_cell_name(model, cell, &place);
        if (round == MOST_ROUNDS)
            sinew_refuse(
                &model->fault, place,
                "the initial value of %s needs an unknown that depends on it, and they do not settle; give it a number",
                name);
    }
}
