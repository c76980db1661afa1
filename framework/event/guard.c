// Reading and judging conditions.
//
// A condition fires a hair's breadth past the zero of a guard, where the guard's sign is only rounding. So until the
// guard leaves a margin about zero, its rate tells which side it is on. That is how a crossing is never counted twice,
// and how a ball that was just thrown back can land again however soon.
#include "event/events.h"

#include <float.h>

static double read_in_margin(sinew_events *events, sinew_instance instance, double value) {
    const sinew_model *model = events->model;
    bool held = *sinew_memory_of(model, instance, SINEW_PHASE) == SINEW_TRUE;
    uint32_t guard = sinew_boundary_of(model, instance);
    if (!sinew_is_inequality(instance.condition, guard) || sinew_has_dead_band(model, instance)) return 0;
    if (!held && value < 0) return value;
    sinew_find_pushes(&events->contacts);
    double rate = sinew_guard_series(&events->contacts, instance, guard, 1).rate;
    if (held) return rate < 0 ? -DBL_MIN : fmax(value, DBL_MIN);
    return rate <= *sinew_memory_of(model, instance, SINEW_RATE_MARGIN) ? -DBL_MIN : value;
}

static void watch_condition(sinew_events *events, sinew_emitter *emitter, uint32_t index) {
    sinew_model *model = events->model;
    sinew_roster *roster = &events->roster;
    const sinew_condition *condition = &events->triggers->conditions.items[index];
    const sinew_nodes *nodes = &condition->formula->nodes;
    for (size_t k = 0; k < nodes->count; k++)
        sinew_emit_all(emitter, &roster->program, nodes->items[k], NULL, nodes->items[k]->count);
    roster->needs_evaluation |= condition->formula->needs_evaluation;
    const bool lone = condition->guards.count == 1 && condition->alternative_count == 1;
    for (sinew_instance instance = {condition, 0}; instance.element < condition->count; instance.element++) {
        for (uint32_t guard = 0; guard < condition->guards.count; guard++) {
            roster->cells[sinew_guard_index(instance, guard)] = sinew_guard_cell(instance, guard);
            roster->conditions[sinew_guard_index(instance, guard)] = index;
        }
        SINEW_APPEND(&model->build, roster->watched,
                     (sinew_watched){
                         instance, sinew_memory_cell(instance, SINEW_PHASE), sinew_memory_cell(instance, SINEW_MARGIN),
                         lone ? (uint32_t)sinew_guard_index(instance, 0) : UINT32_MAX, condition->logic->kind});
    }
}

void sinew_make_roster(sinew_events *events) {
    sinew_model *model = events->model;
    sinew_emitter emitter = {.model = model, .arena = &model->build, .isa = events->plan->isa};
    events->roster.cells = SINEW_NEW(&model->build, uint32_t, events->triggers->guard_count);
    events->roster.conditions = SINEW_NEW(&model->build, uint32_t, events->triggers->guard_count);
    for (uint32_t k = 0; k < events->triggers->conditions.count; k++) watch_condition(events, &emitter, k);
    sinew_tighten(events->plan, &events->roster.program);
    events->roster.marginal.capacity = events->roster.watched.count;
    events->roster.marginal.items = SINEW_NEW(&model->build, sinew_instance, events->roster.watched.count);
}

void sinew_find_margins(sinew_events *events) {
    sinew_roster *roster = &events->roster;
    const double *cells = events->model->state.cells;
    const sinew_watched *watched = roster->watched.items;
    size_t count = 0;
    for (size_t left = roster->watched.count; left > 0; left--, watched++)
        if ((cells[watched->margin] > 0) & (cells[watched->phase] < SINEW_RESTING))
            roster->marginal.items[count++] = watched->instance;
    roster->marginal.count = count;
}

// Or 0 if it is at rest.
static double margin_of(const sinew_model *model, sinew_instance instance) {
    return *sinew_memory_of(model, instance, SINEW_PHASE) == SINEW_RESTING
               ? 0
               : *sinew_memory_of(model, instance, SINEW_MARGIN);
}

// Those of one condition lie in a row, which is worth a call if they are many.
static void copy_guards(const sinew_events *events, double *guards) {
    const sinew_triggers *triggers = events->triggers;
    const double *cells = events->model->state.cells;
    const uint32_t *places = events->roster.cells;
    if (triggers->guard_count < 8 * triggers->conditions.count) {
        for (size_t k = 0; k < triggers->guard_count; k++) guards[k] = cells[places[k]];
        return;
    }
    for (size_t k = 0; k < triggers->conditions.count; k++) {
        const sinew_condition *own = &triggers->conditions.items[k];
        if (own->count > 0 && own->guards.count > 0)
            memcpy(guards + own->first, cells + places[own->first], own->guards.count * own->count * sizeof *guards);
    }
}

void sinew_read_guards(sinew_events *events, double *guards) {
    const sinew_model *model = events->model;
    const sinew_roster *roster = &events->roster;
    if (roster->needs_evaluation) sinew_evaluate_for_model(events->plan);
    sinew_run_calls(roster->program.items, roster->program.count);
    copy_guards(events, guards);
    if (roster->needs_evaluation) sinew_evaluate(events->plan); // series add the pushes for themselves
    for (size_t k = 0; k < roster->marginal.count; k++) {
        const sinew_instance instance = roster->marginal.items[k];
        double margin = margin_of(model, instance),
               *guard = &guards[sinew_guard_index(instance, sinew_boundary_of(model, instance))];
        if (margin > 0 && fabs(*guard) <= margin) *guard = read_in_margin(events, instance, *guard);
    }
}

bool sinew_any_nan(const sinew_events *events, const double *guards) {
    int found = 0;
    for (size_t k = 0; k < events->triggers->guard_count; k++) found |= isnan(guards[k]);
    return found;
}

// A guard may be NaN on a branch that is not taken. So this asks the whole condition, which follows the guards of its
// first alternative.
sinew_instance sinew_find_undecided(const sinew_events *events) {
    for (size_t k = 0; k < events->roster.watched.count; k++) {
        const sinew_instance instance = events->roster.watched.items[k].instance;
        if (instance.condition->alternative == 0 &&
            isnan(events->model->state.cells[sinew_guard_cell(instance, (uint32_t)instance.condition->guards.count)]))
            return instance;
    }
    return (sinew_instance){0};
}

void sinew_leave_margins(sinew_events *events, const double *guards) {
    const sinew_model *model = events->model;
    for (size_t k = 0; k < events->roster.marginal.count; k++) {
        const sinew_instance instance = events->roster.marginal.items[k];
        const double margin = margin_of(model, instance);
        if (!(margin > 0 && fabs(guards[sinew_guard_index(instance, sinew_boundary_of(model, instance))]) > margin))
            continue;
        if (sinew_has_dead_band(model, instance)) sinew_remember(events, instance, SINEW_RATE_MARGIN, 0);
        sinew_remember(events, instance, SINEW_MARGIN, 0);
    }
}

static bool passes(sinew_logic_kind kind, double guard) {
    if (kind == SINEW_ZERO || kind == SINEW_NOT_ZERO) return kind == SINEW_ZERO ? guard == 0 : fabs(guard) > 0;
    return kind == SINEW_ABOVE ? guard > 0 : guard >= 0;
}

static bool may_hold(const sinew_logic *logic, sinew_instance instance, const double *guards, const double *other) {
    if (logic->kind >= SINEW_BOTH) {
        bool first = may_hold(logic->sides[0], instance, guards, other);
        return first == (logic->kind == SINEW_BOTH) ? may_hold(logic->sides[1], instance, guards, other) : first;
    }
    double a = guards[sinew_guard_index(instance, logic->guard)], b = other[sinew_guard_index(instance, logic->guard)];
    return passes(logic->kind, a) || passes(logic->kind, b) || sinew_side_of(a) * sinew_side_of(b) == -1;
}

bool sinew_may_hold(sinew_instance instance, const double *guards, const double *other) {
    return may_hold(instance.condition->logic, instance, guards, other ? other : guards);
}

static bool judge_rest(sinew_events *events, sinew_instance instance, const double *guards) {
    if (sinew_may_hold(instance, guards, NULL)) return false;
    sinew_remember(events, instance, SINEW_PHASE, SINEW_FALSE);
    return events->released = true;
}

// Alternatives are judged together, since one that turns true fires only if none was true. One at rest does not count.
bool sinew_judge(sinew_events *events, sinew_instance instance, const double *guards) {
    if (*sinew_memory_of(events->model, instance, SINEW_PHASE) == SINEW_RESTING)
        return judge_rest(events, instance, guards);
    const sinew_condition *first = instance.condition - instance.condition->alternative;
    const size_t firings = events->firings.count;
    bool was_true = false;
    for (instance.condition = first; instance.condition < first + first->alternative_count; instance.condition++) {
        const double before = *sinew_memory_of(events->model, instance, SINEW_PHASE);
        if (before == SINEW_RESTING) continue;
        was_true |= before == SINEW_TRUE;
        const bool holds = sinew_may_hold(instance, guards, NULL);
        sinew_remember(events, instance, SINEW_PHASE, holds ? SINEW_TRUE : SINEW_FALSE);
        if (holds && !was_true)
            SINEW_APPEND(&events->model->build, events->firings, (sinew_firing){.instance = instance});
    }
    if (was_true) events->firings.count = firings;
    return events->firings.count > firings;
}

void sinew_judge_phases(sinew_events *events, const double *guards, sinew_phase first, sinew_phase last) {
    const double *cells = events->model->state.cells;
    const sinew_watched *watched = events->roster.watched.items;
    for (size_t left = events->roster.watched.count; left > 0; left--, watched++) {
        const double phase = cells[watched->phase];
        if (watched->lone_guard != UINT32_MAX &&
            (passes(watched->kind, guards[watched->lone_guard]) ? phase >= SINEW_TRUE : phase == SINEW_FALSE))
            continue;
        if (phase >= first && phase <= last) sinew_judge(events, watched->instance, guards);
    }
}
