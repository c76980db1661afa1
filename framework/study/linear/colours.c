// A and C, a colour at a time.
#include "solve/stiff/jacobian.h"
#include "study/linear/differencing.h"

enum { MOST_PATTERN_ENTRIES = 400000000, ALWAYS_WIDE = 4000 };

static void find_sizes(sinew_differencing *work, sinew_jacobian *jacobian, double *slopes) {
    const sinew_sparsity *pattern = &jacobian->pattern;
    const sinew_point point = {work->job->frozen.sim->time, work->point, slopes};
    sinew_find_slopes(work->solver, point.time, slopes);
    sinew_choose_increments(jacobian, work->point);
    sinew_find_jacobian(jacobian, &point);
    for (size_t column = 0; column < pattern->count; column++)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (work->places[pattern->rows[k]] != SINEW_DROPPED)
                work->sizes[work->places[pattern->rows[k]]] += fabs(jacobian->values[k] * work->point[column]);
}

typedef struct colour {
    sinew_differencing *work;
    const sinew_sparsity *pattern;
    bool of_outputs;       // the pattern's rows are the cells that the outputs read, and not the derivatives
    double *above, *below; // by row of the pattern
    sinew_indices columns;
    double *steps; // by column of the colour
    SINEW_LIST_OF(sinew_climb) climbs;
    size_t next; // of them
} colour;

static void move_aside(const colour *set, double side) {
    const sinew_differencing *work = set->work;
    for (size_t k = 0; k < set->columns.count; k++)
        work->solver->states[set->columns.items[k]] = work->point[set->columns.items[k]] + side * set->steps[k];
    work->solver->plan->evaluated = false;
}

static void find_rows(const colour *set, double *rows) {
    const sinew_differencing *work = set->work;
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
    const sinew_climb added = {.response = (uint32_t)set->work->state_count + output,
                               .column = (uint32_t)set->columns.count - 1};
    SINEW_APPEND(&set->work->model->scratch, set->climbs, added);
}

static void take_output(void *context, uint32_t output, double value) {
    (void)output;
    colour *set = context;
    sinew_take_value(&set->climbs.items[set->next++], value);
}

static void add_column(colour *set, uint32_t column) {
    const sinew_differencing *work = set->work;
    const sinew_sparsity *pattern = set->pattern;
    const uint32_t place = (uint32_t)set->columns.count;
    SINEW_APPEND(&work->model->scratch, set->columns, column);
    if (set->of_outputs) vary_outputs(set, place, set->above, list_output);
    for (size_t k = pattern->starts[column]; !set->of_outputs && k < pattern->starts[column + 1]; k++) {
        const sinew_climb added = {
            .response = work->places[pattern->rows[k]], .column = place, .row = pattern->rows[k]};
        if (added.response != SINEW_DROPPED) SINEW_APPEND(&work->model->scratch, set->climbs, added);
    }
}

static bool take_rung(colour *set, int rung) {
    const sinew_differencing *work = set->work;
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
        sinew_climb *own = &set->climbs.items[k];
        const double width = sinew_rung_width(work->point[set->columns.items[own->column]], set->steps[own->column]);
        const double rise = set->of_outputs ? own->above - own->below : set->above[own->row] - set->below[own->row];
        if (width > 0) sinew_climb_down(&own->ladder, rise, width, work->sizes[own->response]);
    }
    return any;
}

static void difference_colours(colour set) {
    sinew_differencing *work = set.work;
    const sinew_sparsity *pattern = set.pattern;
    set.steps = SINEW_NEW(&work->model->scratch, double, pattern->count);
    for (size_t index = 0; index < pattern->colour_count; index++) {
        set.columns.count = set.climbs.count = 0;
        for (size_t k = pattern->colour_starts[index]; k < pattern->colour_starts[index + 1]; k++)
            if (work->places[pattern->by_colour[k]] != SINEW_DROPPED) add_column(&set, pattern->by_colour[k]);
        for (int rung = 0; rung < SINEW_RUNGS && take_rung(&set, rung);) rung++;
        move_aside(&set, 0);
        for (size_t k = 0; k < set.climbs.count; k++) {
            const sinew_climb *own = &set.climbs.items[k];
            sinew_note_entry(work, own->response, work->places[set.columns.items[own->column]], false, &own->ladder);
        }
    }
}

static void find_a(sinew_differencing *work) {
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
static void find_c(sinew_differencing *work) {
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

void sinew_difference_by_colours(sinew_differencing *work) {
    find_a(work);
    find_c(work);
}
