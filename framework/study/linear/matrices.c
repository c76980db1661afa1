#include "study/linear/differencing.h"

#include <stdlib.h>

void sinew_note_entry(sinew_differencing *work, size_t response, uint32_t column, bool of_input,
                      const sinew_ladder *ladder) {
    const bool is_rate = response < work->state_count;
    const sinew_linear_model *result = work->job->result;
    const sinew_matrix *matrices[2][2] = {{&result->c, &result->d}, {&result->a, &result->b}};
    const sinew_matrix *matrix = matrices[is_rate][of_input];
    sinew_matrix_entries *lists[2][2] = {{&work->c, &work->d}, {&work->a, &work->b}};
    const sinew_matrix_entry entry = {(uint32_t)(is_rate ? response : response - work->state_count), column,
                                      sinew_ladder_result(ladder, work->sizes[response])};
    if (isnan(entry.value))
        sinew_raise(&work->model->fault, SINEW_FAILED, NULL,
                    "there is no linear model here: %s%s jumps, or is not finite, as %s moves",
                    is_rate ? "the rate of " : "", matrix->rows.names[entry.row], matrix->columns.names[column]);
    if (entry.value != 0) SINEW_APPEND(work->job->lasting, *lists[is_rate][of_input], entry);
}

// ---- B and D, a column at a time ----

static void read_response(void *context) {
    const sinew_differencing *work = context;
    for (size_t k = 0; k < work->state_count; k++) work->target[k] = work->model->cells[work->rate_cells[k]];
    sinew_run_circuit(&work->job->ports.circuit, work->target + work->state_count);
}

static void respond(sinew_differencing *work, double *response) {
    work->solver->plan->evaluated = false;
    sinew_evaluate(work->solver->plan);
    work->target = response;
    read_response(work);
}

static void respond_to(sinew_differencing *work, const sinew_disturbance *input, double amount, double *response) {
    work->target = response;
    sinew_disturb(work->job->frozen.sim, input, amount, read_response, work);
}

static void difference_input(sinew_differencing *work, uint32_t column) {
    const sinew_disturbance *input = &work->job->ports.inputs.items[column];
    const sinew_arena mark = work->model->scratch;
    respond(work, work->base);
    const double at = work->model->cells[input->cells[0]];
    sinew_ladder *ladders = SINEW_NEW(&work->model->scratch, sinew_ladder, work->response_count);
    for (int rung = 0; isfinite(at) && rung < SINEW_RUNGS; rung++) {
        const double step = sinew_rung_step(at, sinew_rung_reach(rung));
        if (step == 0) break;
        respond_to(work, input, step, work->above);
        respond_to(work, input, -step, work->below);
        for (size_t k = 0; k < work->response_count; k++)
            sinew_climb_down(&ladders[k], work->above[k] - work->below[k], sinew_rung_width(at, step), work->sizes[k]);
    }
    for (size_t k = 0; k < work->response_count; k++) sinew_note_entry(work, k, column, true, &ladders[k]);
    sinew_rewind(&work->model->scratch, mark);
}

// ---- All four ----

static int by_place(const void *first, const void *second) {
    const sinew_matrix_entry *a = first, *b = second;
    if (a->row != b->row) return a->row < b->row ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

static void deliver(sinew_matrix_entries list, sinew_matrix *matrix) {
    if (list.count > 0) qsort(list.items, list.count, sizeof *list.items, by_place);
    matrix->entries = list.items;
    matrix->entry_count = list.count;
}

static void find_a_and_c(void *context) {
    sinew_differencing *work = context;
    const sinew_linear_model *result = work->job->result;
    respond(work, work->base);
    for (size_t k = 0; k < work->response_count; k++)
        if (!isfinite(work->sizes[k] = fabs(work->base[k])))
            sinew_raise(&work->model->fault, SINEW_FAILED, NULL, "there is no linear model here: %s%s is not finite",
                        k < work->state_count ? "the rate of " : "",
                        k < work->state_count ? result->a.rows.names[k] : result->c.rows.names[k - work->state_count]);
    if (!sinew_difference_about_hub(work)) sinew_difference_by_colours(work);
}

static void find_b_and_d(void *context) {
    sinew_differencing *work = context;
    for (uint32_t k = 0; k < work->job->ports.inputs.count; k++) difference_input(work, k);
}

void sinew_find_matrices(sinew_linearization *job) {
    sinew_model *model = job->frozen.model;
    sinew_arena *scratch = &model->scratch;
    const size_t count = job->frozen.count, responses = job->kept.count + job->ports.output_names.count;
    sinew_differencing work = {.job = job,
                               .model = model,
                               .solver = &job->frozen.solver,
                               .state_count = job->kept.count,
                               .response_count = responses,
                               .places = memset(SINEW_NEW(scratch, uint32_t, count), 0xFF, count * sizeof(uint32_t)),
                               .rate_cells = SINEW_NEW(scratch, uint32_t, job->kept.count),
                               .point = sinew_duplicate(scratch, job->frozen.solver.states, count, sizeof(double)),
                               .sizes = SINEW_NEW(scratch, double, responses),
                               .base = SINEW_NEW(scratch, double, responses),
                               .above = SINEW_NEW(scratch, double, responses),
                               .below = SINEW_NEW(scratch, double, responses)};
    for (uint32_t k = 0; k < job->kept.count; k++) {
        const uint32_t state = job->kept.items[k];
        const sinew_variable *variable = sinew_variable_of_state(model, state);
        work.places[state] = k;
        work.rate_cells[k] = variable->derivative->cell + (state + SINEW_FIRST_STATE - variable->cell);
    }
    const sinew_arena mark = model->build;
    sinew_status status = sinew_try(&model->fault, find_a_and_c, &work);
    sinew_rewind(&model->build, mark); // before the inputs compile the plan, which may keep things there
    if (status == SINEW_OK) status = sinew_try(&model->fault, find_b_and_d, &work);
    sinew_set_states(work.solver, work.point);
    if (status != SINEW_OK) sinew_raise_again(&model->fault);
    deliver(work.a, &job->result->a);
    deliver(work.b, &job->result->b);
    deliver(work.c, &job->result->c);
    deliver(work.d, &job->result->d);
}
