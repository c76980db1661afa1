// The tangents over an instant. It is taken in stages: its switches, and then each batch of acts.
//
// A *timing* is the tangent of the time at which something happens. Each stage has one or more, and the jump in a
// state's slope takes that of the causes that reach it.
#include "study/gradient/tangents.h"

#include "model/cells.h"
#include "plan/constrain.h"
#include "unknowns/unknowns.h"

enum { NO_TIMING = 0, MIXED = INT32_MAX }; // the others are places in the list, from 1

typedef struct sinew_instant {
    const sinew_frame **frames; // of the ticks, by table
    bool open;
    double far_side;               // the time at which the model was read after the latest step
    SINEW_LIST_OF(double) timings; // rows
    double *cells, *slopes;        // before the stage
    uint32_t *marks, *earlier;     // by cell: the timing of its jump in this stage, and in the latest that it had one
    uint32_t common, latest;       // the timing of all this stage's causes, and of the latest stage that had any
    bool of_switches, wrote_states;
    size_t contacts, surfaces;
    double *stop; // the timing of what has stopped the run
    const char *grazed;
    const sinew_place *grazed_place;
} instant;

// ---- Timings ----

static const double *timing_at(const sinew_tangents *run, uint32_t id) {
    return run->instant->timings.items + (id - 1) * run->width;
}

static bool agree(const sinew_tangents *run, const double *a, const double *b, size_t lane) {
    const double roundoff = 100 * sinew_margin_of(run) / run->scales[lane];
    return fabs(a[lane] - b[lane]) <= 1e-6 * (fabs(a[lane]) + fabs(b[lane])) + roundoff;
}

static uint32_t id_of(sinew_tangents *run, const double *timing) {
    instant *own = run->instant;
    uint32_t id = 1;
    for (; id <= own->timings.count / run->width; id++) {
        size_t lane = 0;
        while (lane < run->lanes && agree(run, timing_at(run, id), timing, lane)) lane++;
        if (lane == run->lanes) return id;
    }
    for (size_t lane = 0; lane < run->width; lane++) SINEW_APPEND(&run->arena, own->timings, timing[lane]);
    return id;
}

static uint32_t merged(uint32_t a, uint32_t b) {
    return a == NO_TIMING || a == b ? b : b == NO_TIMING ? a : MIXED;
}

static void mark(instant *own, uint32_t cell, uint32_t id) {
    own->marks[cell] = merged(own->marks[cell], id);
}

void sinew_add_cause(sinew_tangents *run, const sinew_node *node, uint32_t element, const double *timing) {
    instant *own = run->instant;
    const uint32_t id = id_of(run, timing);
    sinew_accesses accesses = {0};
    if (node) sinew_list_accesses(run->model, node, element, false, &run->model->scratch, &accesses);
    for (size_t k = 0; k < accesses.count; k++)
        if (accesses.items[k].kind != SINEW_READS) mark(own, accesses.items[k].cell, id);
    own->common = merged(own->common, id);
}

// Two timings met here. This names a lane in which some of the instant's differ.
static _Noreturn void deny_order(const sinew_tangents *run, uint32_t cell) {
    const size_t count = run->instant->timings.count / run->width;
    size_t lane = 0;
    while (lane + 1 < run->lanes && agree(run, timing_at(run, 1), timing_at(run, (uint32_t)count), lane)) lane++;
    const sinew_place *place = NULL;
    const char *name =
        cell < run->model->graph->variables_end ? sinew_cell_name(run->model, cell, &place) : "a condition";
    sinew_deny_derivative(run, lane, place,
                          "two things happen there at once that both act on %s, and it decides which comes first; move "
                          "one of them a little",
                          name);
}

static bool has_jumped(double before, double after) {
    return fabs(after - before) > 1e-8 * (fabs(after) + fabs(before));
}

static void spread_marks(sinew_tangents *run, const double *cells) {
    instant *own = run->instant;
    const sinew_passes *passes = &run->sim->plan.passes;
    sinew_accesses accesses = {0};
    for (size_t index = 0; index < passes->count; index++)
        for (size_t k = 0; k < passes->items[index].count; k++) {
            accesses.count = 0;
            sinew_list_accesses(run->model, passes->items[index].node, sinew_pass_element(&passes->items[index], k),
                                true, &run->model->scratch, &accesses);
            uint32_t id = NO_TIMING;
            for (const sinew_access *each = accesses.items; each && each < accesses.items + accesses.count; each++)
                if (each->kind == SINEW_READS && has_jumped(own->cells[each->cell], cells[each->cell]))
                    id = merged(id, own->marks[each->cell]);
            for (size_t j = 0; id != NO_TIMING && j < accesses.count; j++)
                if (accesses.items[j].kind != SINEW_READS) mark(own, accesses.items[j].cell, id);
        }
}

// Or NULL if nothing is known to have caused it.
static const double *timing_of_cell(sinew_tangents *run, uint32_t cell) {
    const instant *own = run->instant;
    const uint32_t id = own->earlier[cell] ? own->earlier[cell] : own->latest == MIXED ? NO_TIMING : own->latest;
    if (id == MIXED) deny_order(run, cell);
    return id ? timing_at(run, id) : NULL;
}

// ---- The end of a stage ----

void sinew_note_graze(sinew_tangents *run, const char *name, const sinew_place *place) {
    run->instant->grazed = name, run->instant->grazed_place = place;
}

static void add_saltations(sinew_tangents *run, const double *slopes) {
    const instant *own = run->instant;
    for (size_t k = 0; k < run->states.count; k++) {
        const uint32_t state = run->states.items[k];
        const double before = own->slopes[state - SINEW_FIRST_STATE], after = slopes[state - SINEW_FIRST_STATE];
        const uint32_t id =
            own->common == MIXED && own->marks[run->rates[state]] ? own->marks[run->rates[state]] : own->common;
        if (before == after || (id == MIXED && !has_jumped(before, after))) continue;
        if (id == MIXED) deny_order(run, state);
        for (size_t lane = 0; lane < run->lanes; lane++) {
            const double timing = timing_at(run, id)[lane];
            if (!isfinite(timing) || (own->grazed && timing != 0 && fabs(after - before) > 1e-2 * fabs(after + before)))
                sinew_deny_derivative(run, lane, own->grazed_place, "%s only grazes its switch",
                                      own->grazed ? own->grazed : "the motion");
            // A state that stops on a fixed level must be left with no tangent, not with rounding.
            double *tangent = &sinew_row_at(run, state)[lane];
            const double sum = *tangent + (before - after) * timing;
            *tangent = fabs(sum) < 1e-13 * fabs(*tangent) ? 0 : sum;
        }
    }
}

static void project(void *context, double *states) {
    sinew_tangents *run = context;
    sinew_events *events = run->sim->timeline.events;
    const sinew_saved_cells saved = sinew_save_cells(run);
    run->sim->plan.evaluated = false;
    if (events) events->contacts.aimed = false;
    sinew_constrain(&run->sim->plan, SINEW_IN_STUDY);
    if (events && events->contacts.list.count > 0) sinew_stop_contacts(&events->contacts);
    for (size_t k = 0; k < run->states.count; k++)
        states[k] = run->model->state.cells[run->states.items[k]] - saved.cells[run->states.items[k]];
    sinew_restore_cells(run, &saved);
}

// The run has put what was written back on its constraints, and stopped the contacts that came to rest.
static void project_tangents(sinew_tangents *run) {
    sinew_differencing work = {0};
    sinew_nudge_model(run, &work);
    const double *rows = sinew_difference_lanes(run, &work, project, run, run->states.count, run->lanes);
    for (size_t k = 0; k < run->states.count; k++)
        for (size_t lane = 0; lane < run->lanes; lane++)
            sinew_row_at(run, run->states.items[k])[lane] += rows[k * run->width + lane];
}

// The slopes after such a jump are not yet known here, so it cannot be moved in time.
static void check_no_jerk(sinew_tangents *run) {
    double *moves = SINEW_NEW(&run->model->scratch, double, run->states.count), largest = 0;
    project(run, moves);
    for (size_t k = 0; k < run->states.count; k++)
        largest = fmax(largest, fabs(run->model->state.cells[run->states.items[k]]));
    for (size_t k = 0; k < run->states.count; k++) {
        const sinew_place *place = NULL;
        if (fabs(moves[k]) <= 1e-5 * largest) continue;
        const char *name = sinew_cell_name(run->model, run->states.items[k], &place);
        sinew_raise(&run->model->fault, SINEW_FAILED, place,
                    "at t = %.15g a kink in a drive makes %s jump, and derivatives by the time of that cannot be found",
                    run->sim->time, name);
    }
}

static size_t count_contacts(const sinew_tangents *run) {
    return run->sim->timeline.events ? run->sim->timeline.events->contacts.list.count : 0;
}

// A step may end a rounding error short of a table's row. The states stay behind, which must throw off nothing that
// slides.
static void look_after(sinew_tangents *run) {
    if (sinew_holds_of(run) && sinew_holds_of(run)->list.count > 0) {
        sinew_evaluate(&run->sim->plan);
        sinew_holds_of(run)->stepping = true;
    }
    run->sim->plan.evaluated = false;
    run->instant->far_side = fmax(run->instant->far_side, run->sim->time + sinew_margin_of(run));
    sinew_set_plan_time(&run->sim->plan, run->instant->far_side,
                        sinew_time_after(run->sim->timeline.breakpoints, run->sim->time));
}

static void begin_stage(sinew_tangents *run, const double *slopes) {
    instant *own = run->instant;
    memcpy(own->cells, run->model->state.cells, run->model->graph->cell_count * sizeof *own->cells);
    memcpy(own->slopes, slopes, run->model_solver.count * sizeof *slopes);
    memset(own->marks, 0, run->model->graph->cell_count * sizeof *own->marks);
    own->common = NO_TIMING;
    own->of_switches = own->wrote_states = false;
    own->contacts = count_contacts(run);
}

static void pass_hidden_jump(sinew_tangents *run, const double *slopes) {
    const sinew_saved_cells saved = sinew_save_cells(run);
    memcpy(run->model->state.cells, run->instant->cells, run->model->graph->cell_count * sizeof(double));
    sinew_pass_hidden_jump(run, run->instant->slopes, slopes);
    sinew_restore_cells(run, &saved);
}

// With the model just after it.
static void end_stage(sinew_tangents *run) {
    instant *own = run->instant;
    const sinew_plan *plan = &run->sim->plan;
    const double *cells = run->model->state.cells;
    double *slopes = SINEW_NEW(&run->model->scratch, double, run->model_solver.count);
    sinew_find_model_slopes(run, slopes);
    sinew_evaluate_shown(&run->sim->plan);
    if (own->common == MIXED) spread_marks(run, cells);
    if (own->common != NO_TIMING) add_saltations(run, slopes);
    if (own->common == NO_TIMING && own->of_switches) pass_hidden_jump(run, slopes);
    for (size_t cell = 0; own->common != NO_TIMING && cell < run->model->graph->cell_count; cell++)
        if (has_jumped(own->cells[cell], cells[cell]))
            own->earlier[cell] = own->common == MIXED ? own->marks[cell] : own->common;
    if (own->common != NO_TIMING) own->latest = own->common;
    const bool constrained = plan->constraints.count + plan->quaternions.count + count_contacts(run) > 0;
    if (sinew_has_invariants(plan) && own->common != NO_TIMING && !own->wrote_states) check_no_jerk(run);
    if (sinew_has_invariants(plan) || count_contacts(run) > own->contacts ||
        (run->sim->timeline.events && own->wrote_states && constrained))
        project_tangents(run);
    sinew_keep_to_surfaces(run);
    begin_stage(run, slopes);
}

// ---- The instant ----

void sinew_open_instant(sinew_tangents *run, bool switches, bool landed) {
    instant *own = run->instant;
    const sinew_arena mark = run->model->scratch;
    own->open = true;
    own->timings.count = own->latest = 0;
    memset(own->earlier, 0, run->model->graph->cell_count * sizeof *own->earlier);
    if (switches || run->pasts.count > 0) {
        sinew_sweep_forward(run, SINEW_OF_ALL);
    } else {
        sinew_find_model_slopes(run, run->slopes);
        sinew_evaluate_shown(&run->sim->plan);
    }
    // A sliver of a step may end before the far side of the latest instant, whose jumps must not count again.
    if (run->model->state.cells[SINEW_TIME_CELL] >= own->far_side) {
        begin_stage(run, run->slopes);
        sinew_open_seams(run);
    }
    const double reach = 100 * sinew_margin_of(run);
    if (switches) sinew_find_echoed_jumps(run, reach);
    if (switches) sinew_find_causes(run, reach, landed);
    own->of_switches = switches;
    sinew_rewind(&run->model->scratch, mark);
}

static size_t count_surfaces(const sinew_tangents *run) {
    return sinew_locator_of(run) ? sinew_locator_of(run)->holds.surface_count : 0;
}

void sinew_close_instant(sinew_tangents *run, bool ends_step) {
    instant *own = run->instant;
    if (!own->open && count_surfaces(run) == own->surfaces) return;
    const sinew_arena mark = run->model->scratch;
    if (ends_step && own->open) sinew_follow_pairs(run, own->slopes);
    const sinew_saved_cells saved = sinew_save_cells(run);
    if (ends_step) look_after(run);
    if (!own->open) sinew_open_instant(run, false, false);
    end_stage(run);
    if (run->pasts.count > 0) sinew_sweep_forward(run, SINEW_OF_MEASURES);
    const double time = ends_step ? run->sim->time : run->model->state.cells[SINEW_TIME_CELL] - sinew_margin_of(run);
    sinew_close_seams(run, time, timing_of_cell);
    sinew_open_seams(run);
    if (ends_step && sinew_precedes(run->sim, time, run->model->run.end)) sinew_forget_pasts(run);
    sinew_restore_cells(run, &saved);
    sinew_restart_variation(run);
    sinew_rewind(&run->model->scratch, mark);
    own->open = false;
    own->surfaces = count_surfaces(run);
}

// Ends the stage before, and finds the tangents of what the next will read.
static void begin_writing(sinew_tangents *run) {
    if (run->instant->open) sinew_follow_pairs(run, run->instant->slopes);
    const sinew_saved_cells saved = sinew_save_cells(run);
    look_after(run);
    if (run->instant->open)
        end_stage(run);
    else
        sinew_open_instant(run, false, false);
    sinew_restore_cells(run, &saved);
    sinew_sweep_forward(run, SINEW_OF_ALL);
}

// Each new seed costs new sweeps, so the variable's other rows are taken along.
static void seed_variable(sinew_tangents *run, uint32_t cell) {
    if (run->is_seed[cell]) return;
    const sinew_variable *variable = sinew_variable_at(run->model, cell);
    const uint32_t first = cell - (cell - variable->cell) % variable->table->stride;
    for (uint32_t other = first; other < first + variable->table->rows; other++)
        if (other == cell || sinew_holds_still(run->model, other)) sinew_add_seed(run, other);
}

// The tangent of a state is kept at a fixed time, where it has its slope from before the stage.
static void make_writes(sinew_tangents *run, const sinew_writes *writes) {
    instant *own = run->instant;
    for (size_t k = 0; k < writes->count; k++) {
        const sinew_pending_write *write = &writes->items[k];
        const bool is_state = sinew_is_state(run->model, write->cell);
        const double slope = is_state ? own->slopes[write->cell - SINEW_FIRST_STATE] : 0;
        mark(own, write->cell, id_of(run, write->timing));
        own->wrote_states |= is_state;
        for (size_t lane = 0; lane < run->lanes; lane++) {
            const double tangent = sinew_row_at(run, write->cell)[lane] =
                write->total[lane] - slope * write->timing[lane];
            if (tangent != 0) seed_variable(run, write->cell);
            if (isfinite(tangent)) continue;
            const sinew_place *place = NULL;
            const char *name = sinew_cell_name(run->model, write->cell, &place);
            sinew_deny_derivative(run, lane, place, "the new value of %s jumps, or its event only grazes", name);
        }
    }
}

void sinew_pass_step_hooks(sinew_companion *companion) {
    sinew_tangents *run = (sinew_tangents *)companion;
    const sinew_timeline *line = &run->sim->timeline;
    if (run->lanes == 0) return;
    const sinew_arena mark = run->model->scratch;
    const double *still = sinew_new_rows(run, 1, &run->model->scratch);
    sinew_writes writes = {0};
    begin_writing(run);
    for (const sinew_frame *frame = line->step_hooks.items; frame < line->step_hooks.items + line->step_hooks.count;
         frame++)
        for (size_t k = 0; k < frame->node->table->arrays.count; k++) {
            sinew_array *array = frame->node->table->arrays.items[k];
            for (uint32_t element = 0; sinew_needs_steps(array) && element < array->count; element++)
                sinew_difference_hook(run, frame, (sinew_module){run->model, array, element, SINEW_ON_STEP, NULL},
                                      still, &writes);
        }
    make_writes(run, &writes);
    sinew_rewind(&run->model->scratch, mark);
}

// ---- Acts ----

static void pass_act(sinew_tangents *run, const sinew_act *act, const double *timing, sinew_writes *writes) {
    instant *own = run->instant;
    sinew_add_cause(run, NULL, 0, timing);
    for (const sinew_target *target = act->targets; target && target < act->targets + act->target_count; target++) {
        const sinew_node *wire = target->formula->wire;
        const double *row = sinew_row_at(run, wire->targets[target->element] + target->component * wire->stride);
        SINEW_APPEND(&run->model->scratch, *writes,
                     (sinew_pending_write){target->cell, sinew_total_of(run, row, timing), timing});
    }
    if (!act->hook) return;
    const sinew_frame **frame = &own->frames[act->hook->table->id];
    if (!*frame) {
        const sinew_frame made = sinew_lasting_frame(run->model, act->hook, &run->arena);
        *frame = sinew_duplicate(&run->arena, &made, 1, sizeof made);
    }
    run->sim->timeline.events->acting = act;
    if (sinew_difference_hook(run, *frame, (sinew_module){run->model, act->array, act->element, SINEW_ON_TICK, NULL},
                              timing, writes))
        memcpy(own->stop, timing, run->lanes * sizeof *timing);
}

// A guard may be crossing zero, or else a jump of this instant has taken it across.
static const double *timing_of_firing(sinew_tangents *run, sinew_instance instance) {
    const instant *own = run->instant;
    uint32_t id = NO_TIMING;
    for (uint32_t guard = 0; guard < instance.condition->guards.count; guard++) {
        const uint32_t cell = sinew_guard_cell(instance, guard);
        const double *row = sinew_row_at(run, cell);
        if (fabs(run->model->state.cells[cell]) < 100 * sinew_margin_of(run) * fabs(row[run->lanes]))
            return sinew_timing_of_zero(run, row);
        id = merged(id, own->earlier[cell]);
    }
    if (id == NO_TIMING) id = own->latest;
    if (id == MIXED) deny_order(run, sinew_guard_cell(instance, 0));
    if (id != NO_TIMING) return sinew_duplicate(&run->model->scratch, timing_at(run, id), run->width, sizeof(double));
    return sinew_timing_of_zero(run,
                                sinew_row_at(run, sinew_guard_cell(instance, sinew_boundary_of(run->model, instance))));
}

// A clock's tick moves by as many periods as it is from the start.
static void pass_cues(sinew_tangents *run, const sinew_cue_list *due, bool of_clocks, sinew_writes *writes) {
    const sinew_triggers *triggers = run->model->graph->triggers;
    for (size_t k = 0; k < due->count; k++) {
        const uint32_t index = due->items[k].value;
        const sinew_cue *cue = of_clocks ? &triggers->ticks.items[index] : &triggers->alarms.items[index];
        if (!cue->act->causes || sinew_precedes(run->sim, run->model->state.cells[cue->memory], run->sim->time))
            continue;
        const double *row = run->cue_rows + (index + (of_clocks ? 0 : triggers->ticks.count)) * run->width;
        const double times = !of_clocks    ? 1
                             : cue->naming ? 0
                                           : round((run->sim->time - run->model->run.start) / cue->time);
        double *timing = sinew_new_rows(run, 1, &run->model->scratch);
        for (size_t lane = 0; lane < run->lanes; lane++) timing[lane] = times * row[lane];
        pass_act(run, cue->act, timing, writes);
    }
}

static void pass_acts(void *context) {
    sinew_tangents *run = context;
    const sinew_events *events = run->sim->timeline.events;
    const sinew_arena mark = run->model->scratch;
    sinew_writes writes = {0};
    begin_writing(run);
    for (size_t k = 0; k < events->firings.count; k++) {
        const sinew_instance instance = events->firings.items[k].instance;
        const bool repeats = k > 0 && sinew_act_of(events->firings.items[k - 1].instance) == sinew_act_of(instance);
        if (!repeats) pass_act(run, sinew_act_of(instance), timing_of_firing(run, instance), &writes);
    }
    pass_cues(run, &events->agenda.due_alarms, false, &writes);
    pass_cues(run, &events->agenda.due_ticks, true, &writes);
    make_writes(run, &writes);
    sinew_rewind(&run->model->scratch, mark);
}

// ---- The ends of the run ----

void sinew_begin_instants(sinew_tangents *run) {
    const sinew_model_graph *graph = run->model->graph;
    sinew_events *events = run->sim->timeline.events;
    instant *own = run->instant = SINEW_NEW(&run->arena, instant, 1);
    *own = (instant){.far_side = -INFINITY,
                     .frames = SINEW_NEW(&run->arena, const sinew_frame *, graph->tables.count),
                     .cells = SINEW_NEW(&run->arena, double, graph->cell_count),
                     .slopes = SINEW_NEW(&run->arena, double, run->model_solver.count),
                     .marks = SINEW_NEW(&run->arena, uint32_t, graph->cell_count),
                     .earlier = SINEW_NEW(&run->arena, uint32_t, graph->cell_count),
                     .stop = sinew_new_rows(run, 1, &run->arena)};
    sinew_list_jumps(run);
    if (events) events->before_acts = pass_acts, events->acts_context = run;
    if (run->pasts.count + count_surfaces(run) + count_contacts(run) == 0) return;
    const sinew_saved_cells saved = sinew_save_cells(run);
    look_after(run);
    sinew_open_instant(run, false, false);
    own->contacts = 0;
    sinew_restore_cells(run, &saved);
    sinew_close_instant(run, true);
}

const double *sinew_final_timing(sinew_tangents *run) {
    const sinew_triggers *triggers = run->model->graph->triggers;
    if (sinew_is_stopping(run->sim)) return run->instant->stop;
    const double *timing = run->cue_rows + (triggers ? triggers->ticks.count + triggers->alarms.count : 0) * run->width;
    if (run->pasts.count == 0) return timing;
    run->instant->far_side = -INFINITY;
    sinew_open_instant(run, false, false);
    run->instant->latest = id_of(run, timing);
    sinew_close_seams(run, run->sim->time, timing_of_cell);
    return timing;
}
