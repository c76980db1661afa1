// What a step has passed without ending there. A kink of the model is a jump in the slopes of its tangents, so their
// steps end on every crossing. And a condition may have just touched its boundary.
#include "study/gradient/tangents.h"

#include "model/cells.h"

enum { POINTS = 5, REFINEMENTS = 6, MOST_CROSSINGS = 100000 };

typedef struct sinew_scan {
    size_t function_count, count; // the guards follow the locator's vector
    sinew_reading readings[POINTS], spare;
    sinew_shaker shaker;
    double *bands;
    double *slopes[3];
    double latest_instant;
    double read_until; // the far side of that, which the near side of the next must not precede
} scan;

// A guard or a switching function that turns back within its band of zero.
typedef struct graze {
    double time;
    size_t index;
} graze;

static void compute_guards(const sinew_tangents *run, double *guards) {
    const sinew_events *events = run->sim->timeline.events;
    if (!events || events->triggers->guard_count == 0) return;
    if (events->roster.needs_evaluation) sinew_evaluate_for_model(events->plan);
    sinew_run_calls(events->roster.program.items, events->roster.program.count);
    for (size_t k = 0; k < events->triggers->guard_count; k++)
        guards[k] = run->model->state.cells[events->roster.cells[k]];
}

static void compute(void *context, double *values) {
    const sinew_tangents *run = context;
    if (sinew_locator_of(run)) sinew_compute_functions(&sinew_locator_of(run)->functions, values);
    compute_guards(run, values + run->scan->function_count);
}

static void read_at(sinew_tangents *run, sinew_reading *reading, double time) {
    sinew_move_model(run, reading->time = time);
    compute(run, reading->values);
}

void sinew_begin_scan(sinew_tangents *run) {
    const sinew_sim *sim = run->sim;
    scan *own = run->scan = SINEW_NEW(&run->arena, scan, 1);
    own->function_count = sinew_locator_of(run) ? sinew_locator_of(run)->functions.length : 0;
    own->count = own->function_count + (sim->timeline.events ? sim->timeline.events->triggers->guard_count : 0);
    for (size_t k = 0; k < POINTS; k++) own->readings[k] = sinew_new_reading(own->count, &run->arena);
    own->spare = sinew_new_reading(own->count, &run->arena);
    own->shaker = (sinew_shaker){&run->sim->solver, compute, run, own->count, .generous = true};
    own->bands = SINEW_NEW(&run->arena, double, own->count);
    own->latest_instant = sim->time, own->read_until = sim->time + sinew_margin_of(run);
    for (size_t k = 0; k < 3; k++) own->slopes[k] = SINEW_NEW(&run->arena, double, run->model_solver.count);
}

// ---- Grazes ----

static bool may_graze(const sinew_tangents *run, size_t index, double bend) {
    const sinew_locator *locator = sinew_locator_of(run);
    if (index >= run->scan->function_count) return bend < 0;
    if (index >= locator->functions.count) return false;
    const sinew_switch_column *column = sinew_column_of(&locator->functions, index);
    const sinew_hold *hold = sinew_hold_of(&locator->holds, index);
    return column->own.kind == SINEW_JUMP && !column->stairs && !(hold && (hold->surface || hold->offset != 0));
}

// By parabolas through ever nearer points. It leaves the model and `spare` there.
static double find_turn(sinew_tangents *run, size_t index, double time, double width) {
    const sinew_stride *stride = &run->sim->solver.stride;
    sinew_reading *spare = &run->scan->spare;
    for (int round = 0; round < REFINEMENTS; round++) {
        const double middle = fmin(fmax(time, stride->from + width), stride->to - width);
        double values[3];
        for (int k = 0; k < 3; k++) read_at(run, spare, middle + (k - 1) * width), values[k] = spare->values[index];
        const double bend = values[0] - 2 * values[1] + values[2];
        if (bend != 0) time = middle - width * (values[2] - values[0]) / (2 * bend);
        width /= 4;
    }
    read_at(run, spare, time);
    return time;
}

// Whether the condition is false, and would hold if that guard passed zero.
static bool decides(const sinew_tangents *run, size_t guard) {
    const sinew_events *events = run->sim->timeline.events;
    const sinew_instance instance = sinew_comparison_at(events, guard).instance;
    double *guards = run->scan->spare.values + run->scan->function_count;
    guards[guard] = -DBL_MIN;
    const bool held = sinew_may_hold(instance, guards, NULL);
    double *other = sinew_duplicate(&run->model->scratch, guards, events->triggers->guard_count, sizeof *guards);
    other[guard] = DBL_MIN;
    return !held && sinew_may_hold(instance, guards, other) &&
           *sinew_memory_of(run->model, instance, SINEW_PHASE) != SINEW_RESTING;
}

// The step may end a little before the turn, where the condition has turned true.
static double time_of_graze(sinew_tangents *run, size_t index, const sinew_reading *three) {
    scan *own = run->scan;
    const sinew_stride *stride = &run->sim->solver.stride;
    const double a = three[0].values[index], b = three[1].values[index], c = three[2].values[index];
    const double bend = a - 2 * b + c, place = (a - c) / (2 * bend), width = three[1].time - three[0].time;
    if (!(fabs(place) <= 1.25 && fabs(b - bend * place * place / 2) < 0.25 * fabs(bend)) ||
        !may_graze(run, index, bend))
        return INFINITY;
    const double time = find_turn(run, index, three[1].time + place * width, width / 2),
                 value = own->spare.values[index];
    if (!(time >= stride->from && time <= stride->to && time > own->latest_instant + 1e-3 * width)) return INFINITY;
    if (!(fabs(value) < 1e-3 * fabs(bend)) ||
        (index >= own->function_count && !decides(run, index - own->function_count)))
        return INFINITY;
    sinew_find_bands(&own->shaker, 1, own->bands);
    const double band = 4 * own->bands[index] + 1e-12 * fabs(bend);
    if (time > run->sim->time) read_at(run, &own->spare, run->sim->time);
    return fabs(value) <= band && (time <= run->sim->time || fabs(own->spare.values[index]) <= band)
               ? fmin(time, run->sim->time)
               : INFINITY;
}

static graze find_graze(sinew_tangents *run) {
    scan *own = run->scan;
    const sinew_stride *stride = &run->sim->solver.stride;
    graze first = {INFINITY, 0};
    for (size_t k = 0; k < POINTS; k++)
        read_at(run, &own->readings[k], sinew_time_of_node(stride, (double)k / (POINTS - 1)));
    for (size_t index = 0; index < own->count; index++)
        for (size_t k = 0; k + 2 < POINTS; k++) {
            const double time = time_of_graze(run, index, &own->readings[k]);
            if (isinf(time)) continue;
            if (index >= own->function_count && time < first.time) first = (graze){time, index - own->function_count};
            if (index >= own->function_count) continue;
            const sinew_switch_column *column = sinew_column_of(&sinew_locator_of(run)->functions, index);
            const sinew_place *place = NULL;
            const char *name =
                sinew_node_name(run->model, column->kept->source.node,
                                sinew_node_element(&column->kept->source, index - column->first), &place);
            sinew_note_graze(run, sinew_copy_text(&run->arena, name, strlen(name)), place);
        }
    return first;
}

// It matters only to an input that moves the guard.
static void check_graze(sinew_tangents *run, graze found) {
    const sinew_events *events = run->sim->timeline.events;
    const sinew_act *act = sinew_act_of(sinew_comparison_at(events, found.index).instance);
    sinew_move_model(run, found.time);
    sinew_find_bands(&run->scan->shaker, 1, run->scan->bands);
    sinew_sweep_forward(run, SINEW_OF_ALL);
    const double *row = sinew_row_at(run, events->roster.cells[found.index]);
    for (size_t lane = 0; lane < run->lanes; lane++)
        if (fabs(row[lane]) * run->scales[lane] > 1000 * run->scan->bands[run->scan->function_count + found.index])
            sinew_deny_derivative(
                run, lane, sinew_place_of(act->array),
                "the condition of %s only grazes its boundary, so the least change decides whether it fires",
                sinew_instance_path(&run->model->scratch, act->array, act->element));
}

// ---- Crossings ----

static bool crosses(const sinew_locator *locator, size_t index, const sinew_reading *a, const sinew_reading *b) {
    const sinew_switch_column *column = sinew_column_of(&locator->functions, index);
    const bool breaks = column->own.kind == SINEW_LEVELS ? column->kept->source.levels->kind != SINEW_LANDMARKS
                                                         : column->own.kind <= SINEW_KINK && !column->own.faint;
    return breaks && !sinew_hold_of(&locator->holds, index) &&
           sinew_changes_sides(column, a->values[index], b->values[index]) &&
           (sinew_is_taken(column, index, a) || sinew_is_taken(column, index, b));
}

// The first between two times, or infinity.
static double next_crossing(sinew_tangents *run, double from, double to) {
    sinew_locator *locator = sinew_locator_of(run);
    sinew_reading *a = &run->scan->readings[0], *b = &run->scan->readings[1];
    if (!locator) return INFINITY;
    read_at(run, a, from);
    for (size_t point = 1; point < POINTS; point++) {
        read_at(run, b, point + 1 < POINTS ? from + (to - from) * (double)point / (POINTS - 1) : to);
        double first = INFINITY;
        for (uint32_t index = 0; index < locator->functions.count; index++) {
            if (!crosses(locator, index, a, b)) continue;
            sinew_crossing crossing = {index, {a->time, b->time}, {a->values[index], b->values[index]}};
            sinew_narrow_crossing(locator, &crossing);
            read_at(run, b, first = crossing.times[1]);
        }
        if (isfinite(first)) return first;
        sinew_reading *spare = a;
        a = b, b = spare;
    }
    return INFINITY;
}

// In tolerances for each second. A state that is passing zero has next to none, and must not drown out the rest.
static double change_between(const sinew_tangents *run, const double *a, const double *b, double least) {
    const double span = run->sim->time - run->model->run.start;
    double largest = 0;
    for (size_t k = 0; k < run->states.count; k++) {
        const size_t state = run->states.items[k] - SINEW_FIRST_STATE;
        const double allowed =
            sinew_tolerance_of(&run->sim->solver, state) + least + 5e-8 * span * (fabs(a[state]) + fabs(b[state]));
        largest = fmax(largest, fabs(a[state] - b[state]) / allowed);
    }
    return largest;
}

static void find_slopes_at(sinew_tangents *run, double time, double *slopes) {
    sinew_move_model(run, time);
    sinew_find_model_slopes(run, slopes);
}

// No switch tells of a jump in an opaque law, at a pole as in x/sqrt(x*x), or on the cut of atan2.
// A smooth change halves with the interval, and a jump does not.
static double next_hidden_jump(sinew_tangents *run, double from, double to) {
    double *low = run->scan->slopes[0], *middle = run->scan->slopes[1], *high = run->scan->slopes[2];
    find_slopes_at(run, from, low);
    find_slopes_at(run, to, high);
    const double least = sinew_least_tolerance(run, high);
    while (change_between(run, low, high, least) * (to - run->model->run.start) > 1000) {
        if (to - from <= sinew_margin_of(run) / 4) return to;
        find_slopes_at(run, (from + to) / 2, middle);
        const double left = change_between(run, low, middle, least), right = change_between(run, middle, high, least);
        if (!(fmax(left, right) > 0.7 * change_between(run, low, high, least))) break; // by the same tolerances
        double **kept = left > right ? &high : &low, *spare = *kept;
        *(left > right ? &to : &from) = (from + to) / 2;
        *kept = middle, middle = spare;
    }
    return INFINITY;
}

static double next_break(sinew_tangents *run, double from, double to) {
    if (!(from < to)) return INFINITY;
    double first = next_crossing(run, from, to);
    first = fmin(first, sinew_next_echoed_seam(run, from, fmin(first, to)));
    return fmin(first, next_hidden_jump(run, from, fmin(first - 2 * sinew_margin_of(run), to)));
}

void sinew_cross_step(sinew_tangents *run, bool at_instant) {
    scan *own = run->scan;
    const double end = run->sim->time, margin = sinew_margin_of(run);
    double from = run->sim->solver.stride.from;
    graze grazing = {INFINITY, 0};
    sinew_note_graze(run, NULL, NULL);
    if (own->count > 0) grazing = find_graze(run);
    own->read_until = fmax(own->read_until, own->latest_instant + margin);
    for (size_t count = 0;; count++) {
        const double time = next_break(run, fmax(from, own->read_until), at_instant ? end - margin : end);
        if (isfinite(grazing.time) && grazing.time <= time) {
            sinew_advance_tangents(run, from, grazing.time, false);
            check_graze(run, grazing);
            from = grazing.time, grazing.time = INFINITY;
            continue;
        }
        if (isinf(time)) break;
        if (count == MOST_CROSSINGS)
            sinew_raise(&run->model->fault, SINEW_FAILED, NULL,
                        "at t = %.9g one step passes over %d switches, which a gradient cannot follow", time,
                        MOST_CROSSINGS);
        sinew_advance_tangents(run, from, time, true);
        sinew_move_model(run, fmax(time - margin, own->read_until));
        sinew_open_instant(run, true, false);
        sinew_move_model(run, own->read_until = time + margin);
        sinew_close_instant(run, false);
        own->latest_instant = from = time;
    }
    sinew_advance_tangents(run, from, end, at_instant);
    if (!at_instant) return;
    sinew_move_model(run, fmin(fmax(end - margin, own->read_until), end));
    own->latest_instant = end, own->read_until = end + margin;
}
