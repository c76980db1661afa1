// An instant: timed events and conditions that have turned true fire together, then the clocks tick in their order,
// then the conditions that all this made true fire, round after round.
#include "event/events.h"
#include "model/nodes/undecided.h"

enum { MOST_ROUNDS = 10000 };

// Those of conditions, which alone are not `once`, are the roster's.
static void compile_formulas(sinew_model *model, sinew_isa isa) {
    sinew_emitter emitter = {.model = model, .arena = &model->build, .isa = isa};
    for (size_t k = 0; k < model->graph->triggers->formulas.count; k++) {
        sinew_formula *formula = model->graph->triggers->formulas.items[k];
        if (formula->wire->once) formula->program = sinew_emit_nodes(&emitter, &formula->nodes);
    }
}

// Comparisons of the time with constants hold still within a step, and so do constants.
static bool moves_within_steps(const sinew_model *model, const sinew_formula *formula) {
    const sinew_node *wire = formula->wire;
    for (size_t k = 0; k < wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k];
        for (size_t j = 0; j < sinew_load_count(wire, term); j++)
            if (term->cells[j] == SINEW_TIME_CELL || sinew_is_state(model, term->cells[j])) return true;
    }
    return formula->needs_evaluation || formula->nodes.count > 1;
}

sinew_events *sinew_make_events(sinew_solver *solver, sinew_breakpoints *breakpoints, double time) {
    sinew_model *model = solver->plan->model;
    if (!model->graph->triggers) return NULL;
    compile_formulas(model, solver->plan->isa);
    sinew_rank_ticks(model);
    sinew_events *events = SINEW_NEW(&model->build, sinew_events, 1);
    *events = (sinew_events){.model = model,
                             .plan = solver->plan,
                             .solver = solver,
                             .breakpoints = breakpoints,
                             .triggers = model->graph->triggers,
                             .agenda = sinew_make_agenda(model, time),
                             .change_of = SINEW_NEW(&model->build, uint32_t, model->graph->variables_end),
                             .tickings = SINEW_NEW(&model->build, struct sinew_ticking *, model->graph->tables.count),
                             .chatter = {.since = time, .origin = time, .pace = INFINITY}};
    for (size_t k = 0; k < model->graph->triggers->conditions.count; k++)
        events->searching |= moves_within_steps(model, model->graph->triggers->conditions.items[k].formula);
    sinew_prepare_search(events);
    sinew_make_roster(events);
    sinew_make_contacts(&events->contacts, solver);
    sinew_find_sunk(events);
    return events;
}

// ---- Conditions ----

// Comparisons with `t` may read one way at an instant and another way just after it.
static void hold_time(sinew_events *events, double time, bool after) {
    double held = after ? sinew_time_after(events->breakpoints, time) : time;
    if (events->breakpoints && held != events->model->state.cells[SINEW_HELD_TIME_CELL])
        events->plan->evaluated = false;
    if (time != events->model->state.cells[SINEW_TIME_CELL]) events->plan->evaluated = false;
    sinew_set_plan_time(events->plan, time, held);
}

static void drop_released(sinew_events *events) {
    sinew_drop_released(&events->contacts);
    events->released = false;
    events->changed = true;
}

// Judges the conditions that are in a phase from `first` to `last`.
static void judge_phases(sinew_events *events, sinew_phase first, sinew_phase last) {
    double *guards = events->present.values;
    do {
        if (events->released) drop_released(events);
        sinew_find_margins(events);
        sinew_read_guards(events, guards);
        sinew_guard_contacts(&events->contacts, guards, 0);
        sinew_judge_phases(events, guards, first, last);
    } while (events->released);
}

static void judge_all(sinew_events *events, double time, bool after) {
    hold_time(events, time, after);
    judge_phases(events, SINEW_UNSEEN, SINEW_RESTING);
}

// Between rounds `change_of` is free for this. Returns false if another act has one of the targets.
static bool claim_targets(sinew_events *events, const sinew_act *act) {
    for (size_t k = 0; k < act->target_count; k++)
        if (events->change_of[act->targets[k].cell]) return false;
    for (size_t k = 0; k < act->target_count; k++) events->change_of[act->targets[k].cell] = 1;
    return true;
}

// In a stack, a knock can reach a ball from both sides at once. Bounces that are still in touch then take turns.
static void defer_shared_bounces(sinew_events *events) {
    sinew_firing *firings = events->firings.items;
    size_t kept = 0;
    // The alternatives of one event are neighbours in the list, and fire as one.
    for (size_t k = 0; k < events->firings.count; k++)
        if (*sinew_memory_of(events->model, firings[k].instance, SINEW_MARGIN) > 0 &&
            !(kept > 0 && sinew_act_of(firings[kept - 1].instance) == sinew_act_of(firings[k].instance)) &&
            !claim_targets(events, sinew_act_of(firings[k].instance)))
            *sinew_memory_of(events->model, firings[k].instance, SINEW_PHASE) = SINEW_FALSE;
        else
            firings[kept++] = firings[k];
    events->firings.count = kept;
    for (size_t k = 0; k < kept; k++) {
        const sinew_act *act = sinew_act_of(firings[k].instance);
        for (size_t j = 0; j < act->target_count; j++) events->change_of[act->targets[j].cell] = 0;
    }
}

// They must end before a new one is settled against them. But a ball that only settles on a stack is stopped with all
// of it at once, or its knock would be passed down from each ball to the next.
static void end_knocked_contacts(sinew_events *events) {
    events->contacts.tolerated_speed = 2 * sinew_gentle_speed(events);
    judge_phases(events, SINEW_RESTING, SINEW_RESTING);
    events->contacts.tolerated_speed = 0;
}

// Fires the conditions that have turned true, with whatever else is due.
static void fire(sinew_events *events, double time) {
    sinew_forgive_rounding(events);
    defer_shared_bounces(events);
    sinew_note_approaches(events);
    if (events->model->state.cells[SINEW_TIME_CELL] != time) sinew_evaluate(events->plan); // just past a switch
    events->model->state.cells[SINEW_TIME_CELL] = time;
    for (size_t k = 0; k < events->firings.count; k++) {
        sinew_instance instance = events->firings.items[k].instance;
        sinew_make_due(events, sinew_act_of(instance), instance.condition->field);
    }
    sinew_run_due(events);
    if (events->firings.count == 0) return;
    hold_time(events, time, true); // what becomes of a bounce depends on the forces that follow it
    if (events->contacts.list.count > 0) end_knocked_contacts(events);
    sinew_note_departures(events);
    sinew_check_chatter(events, events->firings.items, time);
    events->firings.count = 0;
}

static void fire_until_quiet(sinew_events *events, double time) {
    for (size_t round = 0;; round++) {
        judge_all(events, time, true);
        sinew_leave_margins(events, events->present.values);
        if (events->firings.count == 0) break;
        if (round > MOST_ROUNDS + 2 * events->triggers->guard_count)
            sinew_blame_firing(
                events, events->firings.items[0].instance,
                "events keep causing each other at that instant; make sure that one of them leaves the others' "
                "conditions false, for example with some hysteresis");
        fire(events, time);
        sinew_end_round(events);
    }
    if (events->solver->integrator->controlled) sinew_open_dead_bands(events);
}

// ---- The instant ----

// Those of one rank.
static void run_ticks(sinew_events *events, const sinew_keyed *ticks, size_t count, double time) {
    const sinew_cue *cues = events->triggers->ticks.items;
    for (size_t k = 0; k < count; k++) sinew_tick_at_other_rows(events, &cues[ticks[k].value], time);
    for (size_t k = 0; k < count; k++) sinew_make_due(events, cues[ticks[k].value].act, cues[ticks[k].value].field);
    sinew_run_due(events);
}

static void run_cues(sinew_events *events, double time) {
    sinew_agenda *agenda = &events->agenda;
    sinew_take_due(agenda, time);
    for (size_t k = 0; k < agenda->due_alarms.count; k++) {
        const sinew_cue *cue = &events->triggers->alarms.items[agenda->due_alarms.items[k].value];
        sinew_make_due(events, cue->act, cue->field);
    }
    if (events->firings.count == 0) hold_time(events, time, false);
    fire(events, time);
    if (events->before_ticks) events->before_ticks(events->ticks_context);
    const sinew_keyed *ticks = agenda->due_ticks.items;
    if (agenda->due_ticks.count > 0) hold_time(events, time, false);
    for (size_t first = 0, end = 0; first < agenda->due_ticks.count; first = end) {
        while (end < agenda->due_ticks.count && ticks[end].key == ticks[first].key) end++;
        run_ticks(events, ticks + first, end - first, time);
    }
    sinew_end_round(events);
}

void sinew_end_step(sinew_events *events) {
    events->searched = false;
    if (events->released) drop_released(events);
    if (events->contacts.list.count == 0 || !sinew_correct_drift(&events->contacts)) return;
    events->changed = true;
    sinew_allow_for_correction(events);
}

// A run that failed may be tried again.
static void forget_unfinished(sinew_events *events) {
    for (size_t k = 0; k < events->due.count; k++) events->due.items[k]->causes = 0;
    events->due.count = events->firings.count = 0;
    events->searched = false;
    sinew_end_round(events);
    events->contacts.aimed = false;
    events->contacts.tolerated_speed = 0;
}

// Only once all is quiet, since an event may mend what has just turned NaN.
static void check_decided(sinew_events *events) {
    sinew_find_margins(events);
    sinew_read_guards(events, events->bracket[1].values);
    const sinew_instance found = sinew_find_undecided(events);
    if (found.condition) sinew_blame_undecided(events->model, found.condition->formula->wire, found.element);
}

bool sinew_meet_instant(sinew_events *events, double time, sinew_arrival arrival) {
    sinew_arena mark = events->model->scratch;
    bool watching = events->triggers->conditions.count > 0;
    bool eventful = arrival != SINEW_SMOOTHLY || events->firings.count > 0;
    if (arrival == SINEW_AFRESH) forget_unfinished(events);
    if (watching && arrival == SINEW_AT_JUMP) {
        judge_all(events, time, false);
        judge_all(events, time, true);
    }
    if (events->firings.count > 0 || !sinew_earlier(time, events->agenda.next, events->model->run.start))
        run_cues(events, time);
    if (watching && arrival == SINEW_AFRESH) {
        hold_time(events, time, false);
        judge_phases(events, SINEW_UNSEEN, SINEW_UNSEEN);
    }
    if (watching && (eventful || events->changed)) fire_until_quiet(events, time);
    if (sinew_any_nan(events, events->present.values)) check_decided(events);
    if (events->sunk.count > 0) sinew_check_sunk(events);
    if (eventful || events->changed) hold_time(events, time, false);
    sinew_rewind(&events->model->scratch, mark);
    bool changed = events->changed;
    events->changed = false;
    return changed;
}
