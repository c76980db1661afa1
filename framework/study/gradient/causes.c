// What makes the slopes jump at an instant, and how its time moves.
#include "study/gradient/tangents.h"

#include "model/cells.h"

// A source with jumps, and the partials of their functions.
typedef struct source {
    sinew_switched *switched;
    SINEW_LIST_OF(sinew_switch_column) columns;
    sinew_kept_source kept; // which the columns need for their levels
    sinew_partials partials;
    double *inputs, *values;
} source;

typedef struct sinew_jumps {
    SINEW_LIST_OF(source *) sources;
    sinew_nodes nodes; // theirs
} jumps;

// The switch whose zero is nearest in time.
typedef struct nearest {
    double distance;
    const sinew_node *node;
    uint32_t element;
    const double *timing;
} nearest;

double *sinew_timing_of_zero(const sinew_tangents *run, const double *row) {
    double *timing = sinew_new_rows(run, 1, &run->model->scratch);
    for (size_t lane = 0; lane < run->lanes; lane++) timing[lane] = row[lane] == 0 ? 0 : -row[lane] / row[run->lanes];
    return timing;
}

// ---- Switches ----

// An opaque law announces where it switches, but not whether it jumps there.
static bool may_jump(const sinew_switched *switched, const sinew_graph_switch *own) {
    if (own->kind == SINEW_LEVELS) return switched->levels->kind == SINEW_JUMPS && switched->levels->count > 0;
    return own->kind == SINEW_JUMP || (own->kind == SINEW_KINK && !own->holdable && switched->node->table);
}

// A state that slides on a level takes its rate from that, so a kink in the level is a jump in the rate.
static bool is_plain_kink(const sinew_graph_switch *own) {
    return own->kind == SINEW_KINK && own->holdable && !own->faint;
}

// They stay in scratch memory, below all later marks.
void sinew_list_jumps(sinew_tangents *run) {
    sinew_arena *scratch = &run->model->scratch;
    sinew_switches *all = sinew_list_switches(&run->sim->plan, true);
    jumps *list = run->jumps = SINEW_NEW(scratch, jumps, 1);
    for (size_t k = 0; all && k < all->sources.count; k++) {
        sinew_switched *switched = &all->sources.items[k];
        const bool *wanted = sinew_find_wanted_nodes(switched, scratch);
        source *own = SINEW_NEW(scratch, source, 1);
        *own = (source){.switched = switched, .kept.source = *switched};
        sinew_cells functions = {0};
        bool has_jumps = false;
        for (size_t j = 0; j < switched->pieces.switches.count; j++) {
            const sinew_graph_switch *each = &switched->pieces.switches.items[j];
            if (!wanted[each->node] || !(may_jump(switched, each) || is_plain_kink(each))) continue;
            has_jumps |= !is_plain_kink(each);
            SINEW_APPEND(scratch, own->columns,
                         (sinew_switch_column){*each, &own->kept, .stairs = sinew_has_stairs(each)});
            SINEW_APPEND(scratch, functions, each->function);
        }
        if (functions.count == 0) continue;
        const bool *move = memset(SINEW_NEW(scratch, bool, switched->input_count), true, switched->input_count);
        own->partials =
            sinew_differentiate(&all->rules, &switched->pieces.graph, functions.items, functions.count, move);
        own->inputs = SINEW_NEW(scratch, double, switched->input_count);
        own->values = SINEW_NEW(scratch, double, switched->pieces.graph.nodes.count);
        SINEW_APPEND(scratch, list->sources, own);
        if (has_jumps) SINEW_APPEND(scratch, list->nodes, (sinew_node *)switched->node);
    }
}

const sinew_nodes *sinew_nodes_with_jumps(const sinew_tangents *run) {
    return &run->jumps->nodes;
}

// A comparison with the held time switches with the time itself.
static uint32_t moving_cell(uint32_t cell) {
    return sinew_is_time(cell) ? SINEW_TIME_CELL : cell;
}

static void add_row(const sinew_tangents *run, double *row, uint32_t cell, double weight) {
    const double *tangent = sinew_row_at(run, moving_cell(cell));
    for (size_t lane = 0; weight != 0 && lane <= run->lanes; lane++)
        if (tangent[lane] != 0) row[lane] += weight * tangent[lane];
}

static double gap_to_level(const sinew_switch_column *column, double value) {
    if (column->own.kind != SINEW_LEVELS) {
        const double level = sinew_level_near(column, value);
        return sinew_changes_sides(column, level - 0.25, level + 0.25) ? fabs(value - level) : INFINITY;
    }
    const sinew_breaks *levels = column->kept->source.levels;
    const size_t above = isnan(value) ? 0 : (size_t)sinew_side_of_value(column, value);
    return fmin(above > 0 ? value - levels->values[above - 1] : INFINITY,
                above < levels->count ? levels->values[above] - value : INFINITY);
}

static void consider(sinew_tangents *run, nearest found, const double *row, double reach, nearest *best) {
    if (!(found.distance < best->distance || found.distance <= reach)) return;
    found.timing = sinew_timing_of_zero(run, row);
    if (found.distance <= reach) sinew_add_cause(run, found.node, found.element, found.timing);
    if (found.distance < best->distance) *best = found;
}

// One that slides has a rate of zero, or of rounding.
static bool slides(const sinew_tangents *run, const sinew_switched *switched, const sinew_graph_switch *own,
                   size_t element) {
    const sinew_holds *holds = sinew_holds_of(run);
    for (size_t k = 0; holds && k < holds->members.count && holds->surface_count > 0; k++) {
        const uint32_t index = holds->list.items[holds->members.items[k]].index;
        const sinew_switch_column *column = sinew_column_of(holds->functions, index);
        if (column->kept->source.node == switched->node && column->own.node == own->node &&
            index - column->first == element)
            return true;
    }
    return false;
}

static void evaluate_element(const sinew_tangents *run, source *own, size_t element) {
    const sinew_switched *switched = own->switched;
    for (size_t k = 0; k < switched->input_count; k++) {
        const uint32_t cell = sinew_input_cell(run->model, switched, k, element);
        own->inputs[k] =
            cell ? run->model->state.cells[moving_cell(cell)] : *sinew_input_address(run->model, switched, k, element);
    }
    sinew_evaluate_graph(&switched->pieces.graph, 0, own->inputs, own->values);
}

static void search_element(sinew_tangents *run, source *own, size_t element, double reach, nearest *best) {
    const sinew_switched *switched = own->switched;
    double *row = sinew_new_rows(run, 1, &run->model->scratch);
    evaluate_element(run, own, element);
    for (size_t index = 0, k = 0; index < own->columns.count; index++) {
        const sinew_switch_column *column = &own->columns.items[index];
        memset(row, 0, run->width * sizeof *row);
        for (; k < own->partials.count && own->partials.items[k].result == index; k++)
            add_row(run, row, sinew_input_cell(run->model, switched, own->partials.items[k].input, element),
                    own->values[own->partials.items[k].node]);
        if (column->own.kind == SINEW_JUMP && column->own.faint) continue; // no rate jumps as it is crossed
        if (is_plain_kink(&column->own) && !sinew_slides(&run->sim->plan)) continue;
        const double distance = gap_to_level(column, own->values[column->own.function]) / fabs(row[run->lanes]);
        if (own->values[column->own.taken] != 0 && (distance < best->distance || distance <= reach) &&
            !slides(run, switched, &column->own, element))
            consider(run, (nearest){distance, switched->node, sinew_node_element(switched, element), NULL}, row, reach,
                     best);
    }
}

// A contact at rest ends, with no firing, when another of its guards turns false.
static void search_contacts(sinew_tangents *run, double reach, nearest *best) {
    const sinew_events *events = run->sim->timeline.events;
    for (size_t k = 0; events && k < events->contacts.list.count; k++) {
        const sinew_contact *contact = &events->contacts.list.items[k];
        for (uint32_t guard = 0; guard < contact->instance.condition->guards.count; guard++) {
            const uint32_t cell = sinew_guard_cell(contact->instance, guard);
            const double *row = sinew_row_at(run, cell);
            if (guard != contact->guard && !(guard < 64 && contact->own_guards >> guard & 1))
                consider(run, (nearest){.distance = fabs(run->model->state.cells[cell] / row[run->lanes])}, row, reach,
                         best);
        }
    }
}

void sinew_find_causes(sinew_tangents *run, double reach, bool landed) {
    const jumps *list = run->jumps;
    nearest best = {.distance = landed ? 1e-3 * run->sim->solver.stride.length : 0};
    for (size_t k = 0; k < list->sources.count; k++)
        for (size_t element = 0; element < list->sources.items[k]->switched->count; element++)
            search_element(run, list->sources.items[k], element, reach, &best);
    search_contacts(run, reach, &best);
    if (best.timing && best.distance > reach) sinew_add_cause(run, best.node, best.element, best.timing);
}

// ---- Resting on a jump ----

// An equality has the same value on both sides of its level.
static bool is_on_level(const sinew_switch_column *column, double value) {
    return column->own.faint ? value == 0 : gap_to_level(column, value) == 0;
}

// The terms of a function's tangent cancel if nearby runs rest on the jump too.
static bool moves_function(const sinew_tangents *run, const source *own, size_t element, size_t index, size_t lane) {
    double sum = 0, size = 0;
    for (const sinew_partial *each = own->partials.items; each < own->partials.items + own->partials.count; each++) {
        const uint32_t cell = moving_cell(sinew_input_cell(run->model, own->switched, each->input, element));
        const double weight = own->values[each->node], tangent = sinew_row_at(run, cell)[lane];
        if (each->result == index && weight != 0 && tangent != 0)
            sum += weight * tangent, size += fabs(weight * tangent);
    }
    return !(fabs(sum) <= 1e-6 * size);
}

const bool *sinew_find_lanes_off_jumps(sinew_tangents *run, size_t lanes) {
    bool *off = SINEW_NEW(&run->model->scratch, bool, lanes);
    for (size_t k = 0; k < run->jumps->sources.count; k++) {
        source *own = run->jumps->sources.items[k];
        for (size_t element = 0; element < own->switched->count; element++) {
            evaluate_element(run, own, element);
            for (size_t index = 0; index < own->columns.count; index++) {
                const sinew_switch_column *column = &own->columns.items[index];
                if (is_plain_kink(&column->own) || own->values[column->own.taken] == 0 ||
                    !is_on_level(column, own->values[column->own.function]))
                    continue;
                for (size_t lane = 0; lane < lanes; lane++) off[lane] |= moves_function(run, own, element, index, lane);
            }
        }
    }
    return off;
}

// ---- Surfaces ----

static void find_row_of_function(sinew_tangents *run, const sinew_holds *holds, uint32_t index, double *row) {
    const sinew_switch_column *column = sinew_column_of(holds->functions, index);
    const sinew_kept_source *kept = column->kept;
    const size_t *first = &kept->first_partials[holds->functions->column_of[index] - kept->first_column];
    sinew_evaluate_around(holds, index);
    for (const sinew_partial *partial = &kept->partials.items[first[0]]; partial < &kept->partials.items[first[1]];
         partial++) {
        const double *address = sinew_kept_input(kept, partial->input, index - column->first);
        if (sinew_is_cell(run->model, address))
            add_row(run, row, (uint32_t)(address - run->model->state.cells), kept->values[partial->node]);
    }
}

// The swings before it came to rest were cut short, and their number changes with the inputs.
static _Noreturn void deny_chatter(const sinew_tangents *run, const sinew_holds *holds, uint32_t index) {
    const sinew_switch_column *column = sinew_column_of(holds->functions, index);
    const sinew_switched *switched = &column->kept->source;
    const sinew_place *place = NULL;
    const char *name =
        sinew_node_name(run->model, switched->node, sinew_node_element(switched, index - column->first), &place);
    sinew_deny_derivative(run, 0, place, "%s comes to rest on a switch that acts on its acceleration", name);
}

// A nearby run that is off a surface gets back to it at once, by the effect of one side.
void sinew_keep_to_surfaces(sinew_tangents *run) {
    sinew_holds *holds = sinew_holds_of(run);
    if (!holds || holds->surface_count == 0) return;
    sinew_sweep_forward(run, SINEW_OF_MEASURES);
    run->sim->plan.evaluated = false;
    sinew_evaluate(&run->sim->plan);
    const sinew_surface *surfaces = holds->surfaces.items;
    double *rows = sinew_new_rows(run, holds->surface_count, &run->model->scratch);
    sinew_multipliers *system = &holds->sliding->system;
    for (size_t k = 0; k < holds->surface_count; k++) {
        if (surfaces[k].order > 1) deny_chatter(run, holds, surfaces[k].leader);
        find_row_of_function(run, holds, surfaces[k].leader, rows + k * run->width);
    }
    for (size_t lane = 0; lane < run->lanes; lane++) {
        for (size_t k = 0; k < system->matrix.rows.count; k++)
            system->matrix.rows.items[k].value = k < holds->surface_count ? -rows[k * run->width + lane] : 0;
        sinew_solve_skyline(&system->matrix);
        for (size_t k = 0; k < run->states.count; k++)
            sinew_row_at(run, run->states.items[k])[lane] +=
                sinew_effect_on(system, run->rates[run->states.items[k]], 0);
    }
}

// ---- Jumps that no switch explains ----

// The time of such a jump is found again in a nearby run, by bisection.
typedef struct hidden_jump {
    sinew_tangents *run;
    sinew_differencing work;
    const double *before, *after;
    size_t lane;
    double step; // along that lane
} hidden_jump;

static void look_at(const hidden_jump *jump, double shift, double *slopes) {
    sinew_tangents *run = jump->run;
    double *cells = run->model->state.cells;
    sinew_nudge_along(&jump->work, jump->lane, jump->step);
    for (size_t k = 0; k < run->states.count; k++)
        cells[run->states.items[k]] += shift * jump->before[run->states.items[k] - SINEW_FIRST_STATE];
    cells[SINEW_HELD_TIME_CELL] = cells[SINEW_TIME_CELL] += shift;
    run->sim->plan.evaluated = false;
    sinew_find_model_slopes(run, slopes);
}

static bool is_past(const hidden_jump *jump, double shift, size_t state, double *slopes) {
    look_at(jump, shift, slopes);
    return fabs(slopes[state] - jump->after[state]) < fabs(slopes[state] - jump->before[state]);
}

// Returns how much later it comes, or NaN, and leaves the slopes on its two sides.
static double find_shift(const hidden_jump *jump, size_t state, double *const slopes[2]) {
    enum { WIDENINGS = 24, BISECTIONS = 36 };
    const bool past = is_past(jump, 0, state, slopes[0]);
    double near = 0, far = (past ? -1 : 1) * sinew_margin_of(jump->run);
    for (int k = 0; is_past(jump, far, state, slopes[0]) == past; k++) {
        if (k == WIDENINGS) return NAN;
        near = far, far *= 4;
    }
    for (int k = 0; k < BISECTIONS; k++)
        *(is_past(jump, (near + far) / 2, state, slopes[0]) == past ? &near : &far) = (near + far) / 2;
    look_at(jump, fmin(near, far), slopes[0]);
    look_at(jump, fmax(near, far), slopes[1]);
    return (near + far) / 2;
}

// Gives each state that jumps the time at which it does, and NaN to one that does so twice.
static void find_shifts(const hidden_jump *jump, const bool *jumps_there, double *shifts) {
    const size_t count = jump->run->model_solver.count;
    sinew_arena *scratch = &jump->run->model->scratch;
    bool *left = sinew_duplicate(scratch, jumps_there, count, sizeof *left);
    double *const slopes[2] = {SINEW_NEW(scratch, double, count), SINEW_NEW(scratch, double, count)};
    for (size_t state = 0; state < count; state++) {
        if (!left[state]) continue;
        const double shift = find_shift(jump, state, slopes);
        shifts[state] = NAN;
        for (size_t k = state; k < count; k++)
            if (left[k] && fabs((slopes[1][k] - slopes[0][k]) / (jump->after[k] - jump->before[k]) - 1) < 0.01)
                shifts[k] = shift, left[k] = false;
    }
}

// The two sides are a little apart, so a steady change may have passed for a jump. It goes on, and a jump does not.
static bool keep_sharp_jumps(const hidden_jump *jump, bool *jumps_there) {
    const size_t count = jump->run->model_solver.count;
    sinew_arena *scratch = &jump->run->model->scratch;
    double *const slopes[2] = {SINEW_NEW(scratch, double, count), SINEW_NEW(scratch, double, count)};
    look_at(jump, -1000 * sinew_margin_of(jump->run), slopes[0]);
    look_at(jump, 1000 * sinew_margin_of(jump->run), slopes[1]);
    double noise = 0;
    for (size_t k = 0; k < count; k++) noise = fmax(noise, 1e-11 * fabs(slopes[1][k]));
    bool any = false;
    for (size_t k = 0; k < count; k++) {
        const double drift = fabs(slopes[0][k] - jump->before[k]) + fabs(slopes[1][k] - jump->after[k]);
        any |= jumps_there[k] &= !(drift + noise > 10 * fabs(jump->after[k] - jump->before[k]));
    }
    return any;
}

double sinew_least_tolerance(const sinew_tangents *run, const double *slopes) {
    const double *states = run->model->state.cells + SINEW_FIRST_STATE, span = run->sim->time - run->model->run.start;
    double rounding = 0;
    for (size_t k = 0; k < run->model_solver.count; k++)
        rounding = fmax(rounding, 1e-13 * fabs(states[k]) + 1e-14 * fabs(slopes[k]) * span);
    return rounding;
}

void sinew_pass_hidden_jump(sinew_tangents *run, const double *before, const double *after) {
    const size_t count = run->model_solver.count;
    sinew_arena *scratch = &run->model->scratch;
    bool *jumps_there = SINEW_NEW(scratch, bool, count), any = false;
    const double span = run->sim->time - run->model->run.start;
    const double rounding = sinew_least_tolerance(run, after);
    for (size_t k = 0; k < count; k++)
        any |= jumps_there[k] =
            fabs(after[k] - before[k]) > 1e-4 * (fabs(after[k]) + fabs(before[k])) &&
            fabs(after[k] - before[k]) * span > 1000 * (sinew_tolerance_of(&run->sim->solver, k) + rounding);
    if (!any) return;
    hidden_jump jump = {.run = run, .before = before, .after = after};
    const double time = run->model->state.cells[SINEW_TIME_CELL];
    const bool unbroken = run->model->state.unbroken.known;
    double *const shifts[2] = {SINEW_NEW(scratch, double, count), SINEW_NEW(scratch, double, count)};
    run->model->state.unbroken.known = false;
    sinew_nudge_model(run, &jump.work);
    any = keep_sharp_jumps(&jump, jumps_there);
    for (; any && jump.lane < run->lanes; jump.lane++) {
        for (int side = 0; side < 2; side++) {
            jump.step = (side ? 1 : -1) * run->nudges[jump.lane];
            find_shifts(&jump, jumps_there, shifts[side]);
        }
        run->model->state.cells[SINEW_TIME_CELL] = time; // for a message
        for (size_t k = 0; k < count; k++) {
            const double timing = (shifts[1][k] - shifts[0][k]) / (2 * run->nudges[jump.lane]);
            const sinew_place *place = NULL;
            const char *name =
                isnan(timing) ? sinew_cell_name(run->model, (uint32_t)k + SINEW_FIRST_STATE, &place) : NULL;
            if (name)
                sinew_deny_derivative(run, jump.lane, place,
                                      "the rate of %s jumps there, and not at one time in nearby runs", name);
            sinew_row_at(run, (uint32_t)k + SINEW_FIRST_STATE)[jump.lane] += (before[k] - after[k]) * timing;
        }
    }
    run->model->state.unbroken.known = unbroken;
}
