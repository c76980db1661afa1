#include "study/linear/matrices.h"

#include "model/cells.h"
#include "plan/ripple.h"
#include "solve/stiff/implicit.h"
#include "solve/stiff/jacobian.h"
#include "study/linear/ladder.h"

#include <stdlib.h>

#define DROPPED UINT32_MAX

enum { MOST_PATTERN_ENTRIES = 400000000, ALWAYS_WIDE = 4000 };
enum { HUB_WIDTH = 256, MOST_RIPPLES_FOR_CELL = 64 };

typedef SINEW_LIST_OF(sinew_matrix_entry) entries;

// A response is the derivatives of the kept states, and then the outputs.
typedef struct differencing {
    sinew_linearization *job;
    sinew_model *model;
    sinew_solver *solver;
    size_t state_count, response_count;
    uint32_t *places;     // by state: among the kept, or DROPPED
    uint32_t *rate_cells; // by kept state
    double *point;        // the states
    double *sizes;        // by response
    double *base, *above, *below, *target;
    entries a, b, c, d;
} differencing;

static void note(differencing *work, size_t response, uint32_t column, bool of_input, const sinew_ladder *ladder) {
    const bool is_rate = response < work->state_count;
    const sinew_linear_model *result = work->job->result;
    const sinew_matrix *matrices[2][2] = {{&result->c, &result->d}, {&result->a, &result->b}};
    const sinew_matrix *matrix = matrices[is_rate][of_input];
    entries *lists[2][2] = {{&work->c, &work->d}, {&work->a, &work->b}};
    const sinew_matrix_entry entry = {(uint32_t)(is_rate ? response : response - work->state_count), column,
                                      sinew_ladder_result(ladder, work->sizes[response])};
    if (isnan(entry.value))
        sinew_raise(&work->model->fault, SINEW_FAILED, NULL,
                    "there is no linear model here: %s%s jumps, or is not finite, as %s moves",
                    is_rate ? "the rate of " : "", matrix->rows.names[entry.row], matrix->columns.names[column]);
    if (entry.value != 0) SINEW_APPEND(work->job->lasting, *lists[is_rate][of_input], entry);
}

// ---- A and C, a colour at a time ----

static void find_sizes(differencing *work, sinew_jacobian *jacobian, double *slopes) {
    const sinew_sparsity *pattern = &jacobian->pattern;
    const sinew_point point = {work->job->frozen.sim->time, work->point, slopes};
    sinew_find_slopes(work->solver, point.time, slopes);
    sinew_choose_increments(jacobian, work->point);
    sinew_find_jacobian(jacobian, &point);
    for (size_t column = 0; column < pattern->count; column++)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (work->places[pattern->rows[k]] != DROPPED)
                work->sizes[work->places[pattern->rows[k]]] += fabs(jacobian->values[k] * work->point[column]);
}

typedef struct colour {
    differencing *work;
    const sinew_sparsity *pattern;
    bool of_outputs;       // the pattern's rows are the cells that the outputs read, and not the derivatives
    double *above, *below; // by row of the pattern
    sinew_indices columns;
    double *steps; // by column of the colour
    SINEW_LIST_OF(struct climb) climbs;
    size_t next; // of them
} colour;

// An entry of the matrix on its way down the ladder.
typedef struct climb {
    sinew_ladder ladder;
    uint32_t response, column; // the second counts within the colour
    uint32_t row;              // of the pattern, for a derivative
    double above, below;
} climb;

static void move_aside(const colour *set, double side) {
    const differencing *work = set->work;
    for (size_t k = 0; k < set->columns.count; k++)
        work->solver->states[set->columns.items[k]] = work->point[set->columns.items[k]] + side * set->steps[k];
    work->solver->plan->evaluated = false;
}

static void find_rows(const colour *set, double *rows) {
    const differencing *work = set->work;
    if (!set->of_outputs) {
        sinew_find_slopes(work->solver, work->job->frozen.sim->time, rows);
        return;
    }
    const sinew_indices *cells = &work->job->ports.circuit.cells;
    sinew_evaluate(work->solver->plan);
    for (size_t k = 0; k < cells->count; k++) rows[k] = work->model->cells[cells->items[k]];
}

// The outputs as they would be if just this column of the colour had moved.
static void vary_outputs(colour *set, size_t column, const double *rows, sinew_result_taker *take) {
    const size_t *start = &set->pattern->starts[set->columns.items[column]];
    sinew_vary_circuit(&set->work->job->ports.circuit, set->pattern->rows + *start, start[1] - *start, rows, take, set);
}

static void list_output(void *context, uint32_t output, double value) {
    (void)value;
    colour *set = context;
    const climb added = {.response = (uint32_t)set->work->state_count + output,
                         .column = (uint32_t)set->columns.count - 1};
    SINEW_APPEND(&set->work->model->scratch, set->climbs, added);
}

static void take_value(climb *own, double value) {
    own->above = own->below;
    own->below = value;
}

static void take_output(void *context, uint32_t output, double value) {
    (void)output;
    colour *set = context;
    take_value(&set->climbs.items[set->next++], value);
}

static void add_column(colour *set, uint32_t column) {
    const differencing *work = set->work;
    const sinew_sparsity *pattern = set->pattern;
    const uint32_t place = (uint32_t)set->columns.count;
    SINEW_APPEND(&work->model->scratch, set->columns, column);
    if (set->of_outputs) vary_outputs(set, place, set->above, list_output);
    for (size_t k = pattern->starts[column]; !set->of_outputs && k < pattern->starts[column + 1]; k++) {
        const climb added = {.response = work->places[pattern->rows[k]], .column = place, .row = pattern->rows[k]};
        if (added.response != DROPPED) SINEW_APPEND(&work->model->scratch, set->climbs, added);
    }
}

static double width_of(double at, double step) {
    return (at + step) - (at - step);
}

static bool take_rung(colour *set, int rung) {
    const differencing *work = set->work;
    const double reach = sinew_rung_reach(rung);
    bool any = false;
    for (size_t k = 0; k < set->columns.count; k++)
        any |= (set->steps[k] = sinew_rung_step(work->point[set->columns.items[k]], reach)) > 0;
    for (int side = 1; any && side >= -1; side -= 2) {
        double *rows = side > 0 ? set->above : set->below;
        move_aside(set, side);
        find_rows(set, rows);
        set->next = 0;
        for (size_t k = 0; set->of_outputs && k < set->columns.count; k++) vary_outputs(set, k, rows, take_output);
    }
    for (size_t k = 0; any && k < set->climbs.count; k++) {
        climb *own = &set->climbs.items[k];
        const double width = width_of(work->point[set->columns.items[own->column]], set->steps[own->column]);
        const double rise = set->of_outputs ? own->above - own->below : set->above[own->row] - set->below[own->row];
        if (width > 0) sinew_climb_down(&own->ladder, rise, width, work->sizes[own->response]);
    }
    return any;
}

static void difference_colours(colour set) {
    differencing *work = set.work;
    const sinew_sparsity *pattern = set.pattern;
    set.steps = SINEW_NEW(&work->model->scratch, double, pattern->count);
    for (size_t index = 0; index < pattern->colour_count; index++) {
        set.columns.count = set.climbs.count = 0;
        for (size_t k = pattern->colour_starts[index]; k < pattern->colour_starts[index + 1]; k++)
            if (work->places[pattern->by_colour[k]] != DROPPED) add_column(&set, pattern->by_colour[k]);
        for (int rung = 0; rung < SINEW_RUNGS && take_rung(&set, rung);) rung++;
        move_aside(&set, 0);
        for (size_t k = 0; k < set.climbs.count; k++) {
            const climb *own = &set.climbs.items[k];
            note(work, own->response, work->places[set.columns.items[own->column]], false, &own->ladder);
        }
    }
}

static void find_a(differencing *work) {
    const size_t count = work->solver->count, affordable = MOST_PATTERN_ENTRIES / (count + 1);
    sinew_jacobian jacobian = sinew_make_jacobian(work->solver, affordable > ALWAYS_WIDE ? affordable : ALWAYS_WIDE);
    if (!jacobian.pattern.complete)
        sinew_raise(&work->model->fault, SINEW_FAILED, NULL,
                    "A would be too dense to find: a derivative of this model depends on more than %zu numbers",
                    jacobian.pattern.widest);
    const colour set = {.work = work,
                        .pattern = &jacobian.pattern,
                        .above = sinew_new_vector(work->solver),
                        .below = sinew_new_vector(work->solver)};
    find_sizes(work, &jacobian, set.above);
    sinew_set_states(work->solver, work->point);
    difference_colours(set);
}

// The circuit must have run at the point.
static void find_c(differencing *work) {
    const sinew_indices *cells = &work->job->ports.circuit.cells;
    sinew_arena *scratch = &work->model->scratch;
    if (cells->count == 0) return;
    const sinew_sparsity pattern =
        sinew_find_sparsity_of(work->solver->plan, cells->items, cells->count, SIZE_MAX, &work->model->build);
    difference_colours((colour){.work = work,
                                .pattern = &pattern,
                                .of_outputs = true,
                                .above = SINEW_NEW(scratch, double, cells->count),
                                .below = SINEW_NEW(scratch, double, cells->count)});
}

// ---- A and C about a hub, where each column would be a colour of its own ----

typedef struct hub_work {
    differencing *work;
    sinew_ripple *ripple;
    uint32_t *first_rates, *next_rates; // by cell, and by kept state: those whose derivative is there, from 1
    uint32_t *leaves;                   // by cell: its place among those that the outputs read, from 1
    double *values;                     // by such a place
    sinew_indices places;
    SINEW_LIST_OF(climb) climbs;
    size_t next;    // of them
    size_t reached; // cells, in all
} hub_work;

static void take_response(hub_work *hub, size_t response, double value) {
    if (hub->next == hub->climbs.count)
        SINEW_APPEND(&hub->work->model->scratch, hub->climbs, (climb){.response = (uint32_t)response});
    take_value(&hub->climbs.items[hub->next++], value);
}

static void take_rippled_output(void *context, uint32_t output, double value) {
    hub_work *hub = context;
    take_response(hub, hub->work->state_count + output, value);
}

static bool move_state(hub_work *hub, uint32_t state, double step) {
    const differencing *work = hub->work;
    sinew_change_cell(hub->ripple, SINEW_FIRST_STATE + state, work->point[state] + step);
    const bool whole = sinew_spread_ripple(hub->ripple);
    hub->next = hub->places.count = 0;
    hub->reached += hub->ripple->reached.count;
    for (size_t k = 0; k < hub->ripple->reached.count; k++) {
        const uint32_t cell = hub->ripple->reached.items[k], leaf = hub->leaves[cell];
        for (uint32_t rate = hub->first_rates[cell]; rate; rate = hub->next_rates[rate - 1])
            take_response(hub, rate - 1, work->model->cells[cell]);
        if (!leaf) continue;
        hub->values[leaf - 1] = work->model->cells[cell];
        SINEW_APPEND(&work->model->scratch, hub->places, leaf - 1);
    }
    sinew_end_ripple(hub->ripple, true);
    sinew_vary_circuit(&work->job->ports.circuit, hub->places.items, hub->places.count, hub->values,
                       take_rippled_output, hub);
    return whole;
}

// Returns false if the matrix is dense, which colours find sooner, or if a ripple cannot follow the model.
static bool find_rippled_sizes(hub_work *hub) {
    const differencing *work = hub->work;
    const double part = 0x1p-25;
    double *sizes = sinew_duplicate(&work->model->scratch, work->sizes, work->state_count, sizeof *sizes);
    for (size_t k = 0; k < work->state_count; k++) {
        const uint32_t state = work->job->kept.items[k];
        hub->climbs.count = 0;
        if (!move_state(hub, state, part * work->point[state]) ||
            hub->reached / MOST_RIPPLES_FOR_CELL > work->model->cell_count)
            return false;
        for (const climb *own = hub->climbs.items; own < hub->climbs.items + hub->climbs.count; own++)
            if (own->response < work->state_count && isfinite(own->below))
                sizes[own->response] += fabs(own->below - work->base[own->response]) / part;
    }
    memcpy(work->sizes, sizes, work->state_count * sizeof *sizes);
    return true;
}

static void difference_state(hub_work *hub, uint32_t column) {
    differencing *work = hub->work;
    const uint32_t state = work->job->kept.items[column];
    const double at = work->point[state];
    hub->climbs.count = 0;
    for (int rung = 0; rung < SINEW_RUNGS; rung++) {
        const double step = sinew_rung_step(at, sinew_rung_reach(rung));
        if (step == 0) break;
        move_state(hub, state, step);
        move_state(hub, state, -step);
        for (climb *own = hub->climbs.items; own < hub->climbs.items + hub->climbs.count; own++)
            sinew_climb_down(&own->ladder, own->above - own->below, width_of(at, step), work->sizes[own->response]);
    }
    for (size_t k = 0; k < hub->climbs.count; k++)
        note(work, hub->climbs.items[k].response, column, false, &hub->climbs.items[k].ladder);
}

static bool has_hub(const differencing *work) {
    const sinew_indices *cells = &work->job->ports.circuit.cells;
    sinew_arena *scratch = &work->model->scratch, mark = *scratch;
    const sinew_plan *plan = work->solver->plan;
    const bool found =
        !sinew_find_sparsity(plan, HUB_WIDTH, scratch).complete ||
        (cells->count > 0 && !sinew_find_sparsity_of(plan, cells->items, cells->count, HUB_WIDTH, scratch).complete);
    sinew_rewind(scratch, mark);
    return found;
}

// The plan and the circuit must have run at the point.
static bool find_about_hub(differencing *work) {
    const sinew_indices *cells = &work->job->ports.circuit.cells;
    sinew_arena *scratch = &work->model->scratch;
    hub_work hub = {.work = work,
                    .ripple = sinew_make_ripple(work->solver->plan, &work->model->build),
                    .first_rates = SINEW_NEW(scratch, uint32_t, work->model->cell_count),
                    .next_rates = SINEW_NEW(scratch, uint32_t, work->state_count),
                    .leaves = SINEW_NEW(scratch, uint32_t, work->model->cell_count),
                    .values = SINEW_NEW(scratch, double, cells->count)};
    for (uint32_t k = 0; k < work->state_count; k++) {
        hub.next_rates[k] = hub.first_rates[work->rate_cells[k]];
        hub.first_rates[work->rate_cells[k]] = k + 1;
    }
    for (uint32_t k = 0; k < cells->count; k++) hub.leaves[cells->items[k]] = k + 1;
    if (!find_rippled_sizes(&hub)) return false;
    for (uint32_t k = 0; k < work->state_count; k++) difference_state(&hub, k);
    return true;
}

// ---- B and D, a column at a time ----

static void read_response(void *context) {
    const differencing *work = context;
    for (size_t k = 0; k < work->state_count; k++) work->target[k] = work->model->cells[work->rate_cells[k]];
    sinew_run_circuit(&work->job->ports.circuit, work->target + work->state_count);
}

static void respond(differencing *work, double *response) {
    work->solver->plan->evaluated = false;
    sinew_evaluate(work->solver->plan);
    work->target = response;
    read_response(work);
}

static void respond_to(differencing *work, const sinew_disturbance *input, double amount, double *response) {
    work->target = response;
    sinew_disturb(work->job->frozen.sim, input, amount, read_response, work);
}

static void difference_input(differencing *work, uint32_t column) {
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
            sinew_climb_down(&ladders[k], work->above[k] - work->below[k], width_of(at, step), work->sizes[k]);
    }
    for (size_t k = 0; k < work->response_count; k++) note(work, k, column, true, &ladders[k]);
    sinew_rewind(&work->model->scratch, mark);
}

// ---- All four ----

static int by_place(const void *first, const void *second) {
    const sinew_matrix_entry *a = first, *b = second;
    if (a->row != b->row) return a->row < b->row ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

static void deliver(entries list, sinew_matrix *matrix) {
    if (list.count > 0) qsort(list.items, list.count, sizeof *list.items, by_place);
    matrix->entries = list.items;
    matrix->entry_count = list.count;
}

static void find_a_and_c(void *context) {
    differencing *work = context;
    const sinew_linear_model *result = work->job->result;
    respond(work, work->base);
    for (size_t k = 0; k < work->response_count; k++)
        if (!isfinite(work->sizes[k] = fabs(work->base[k])))
            sinew_raise(&work->model->fault, SINEW_FAILED, NULL, "there is no linear model here: %s%s is not finite",
                        k < work->state_count ? "the rate of " : "",
                        k < work->state_count ? result->a.rows.names[k] : result->c.rows.names[k - work->state_count]);
    if (!has_hub(work) || !find_about_hub(work)) {
        find_a(work);
        find_c(work);
    }
}

static void find_b_and_d(void *context) {
    differencing *work = context;
    for (uint32_t k = 0; k < work->job->ports.inputs.count; k++) difference_input(work, k);
}

void sinew_find_matrices(sinew_linearization *job) {
    sinew_model *model = job->frozen.model;
    sinew_arena *scratch = &model->scratch;
    const size_t count = job->frozen.count, responses = job->kept.count + job->ports.output_names.count;
    differencing work = {.job = job,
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
