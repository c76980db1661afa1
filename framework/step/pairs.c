#include "step/pairs.h"

#include "derive/linearized.h"
#include "solve/tolerance.h"
#include "step/panel.h"
#include "step/quadrature.h"

#include <float.h>
#include <sinew/machinery.h>

enum { DEGREE = SINEW_PANEL_POINTS - 1, FUNCTIONS = 2, UNRECORDED = INT32_MAX };
enum { CROWD = 4 }; // crossings in a panel, that prompt a trial of passing
enum { FIRST_CREDIT = 8, MOST_CREDIT = 64, MOST_PATIENCE = 1024 }; // in steps
static const double LOOK_AHEAD = 4; // in half panels: how near a pair must be, to get a slot while they are passed

// What a group reads at one time.
typedef struct snapshot {
    double time, **columns;
    sinew_pair_record *records; // in scratch memory
} snapshot;

typedef struct watched_group {
    sinew_group_call *call;
    snapshot at[SINEW_PANEL_POINTS];
    double **middles, **drifts, **reaches; // of the latest panel, by slot
} watched_group;

typedef struct watched_pair {
    watched_group *group;
    sinew_pair members;
    uint32_t record;
    double bands[FUNCTIONS]; // by how much each function may be on the wrong side, as rounding could have put it there
} watched_pair;

typedef SINEW_LIST_OF(watched_pair) watched_pairs;

struct sinew_pair_locator {
    sinew_solver *solver;
    SINEW_LIST_OF(watched_group) groups;
    bool needs_evaluation;
    bool settled, landed; // the sides are known; the latest step ended on a crossing, and they have not been since
    sinew_switched_pairs switched; // by that crossing
    double landing;                // of the present step, or infinity
    // Passing lives on credit: it earns the step that each crossing would have cost, and pays for its own.
    bool passing;
    int credit, wait, patience;
    uint64_t rejections, stiff_steps; // the counts before the present step
    sinew_quadrature quadrature;
};

// ---- Setting up ----

// The columns that stay still are shared with `still`, or else with one of zeros.
static double **new_columns(const sinew_group_call *call, double *const *still) {
    double **columns = SINEW_NEW(call->arena, double *, call->type->slot_count);
    double *zeros = SINEW_NEW(call->arena, double, still ? 1 : call->group.count);
    for (size_t slot = 0; slot < call->type->slot_count; slot++)
        columns[slot] = call->moves[slot] ? SINEW_NEW(call->arena, double, call->group.count)
                        : still           ? still[slot]
                                          : zeros;
    return columns;
}

// The call is its own, so that no observer disturbs its working data.
static void watch_group(sinew_pair_locator *locator, const sinew_node *node, uint32_t instance) {
    sinew_model *model = locator->solver->plan->model;
    sinew_emitter emitter = {.model = model, .arena = &model->build, .isa = locator->solver->plan->isa};
    sinew_group_call *call = (sinew_group_call *)sinew_emit_group(&emitter, NULL, node, instance).data;
    if (!call) return;
    watched_group group = {.call = call,
                           .middles = new_columns(call, call->columns),
                           .drifts = new_columns(call, NULL),
                           .reaches = new_columns(call, NULL)};
    for (int k = 0; k <= DEGREE; k++) group.at[k].columns = new_columns(call, call->columns);
    locator->needs_evaluation |= call->computed;
    SINEW_APPEND(&model->build, locator->groups, group);
}

sinew_pair_locator *sinew_make_pair_locator(sinew_solver *solver) {
    const sinew_passes *passes = &solver->plan->passes;
    sinew_pair_locator made = {.solver = solver, .landing = INFINITY, .patience = 1, .quadrature = {.solver = solver}};
    for (size_t index = 0; solver->integrator->controlled && index < passes->count; index++) {
        const sinew_pass *pass = &passes->items[index];
        for (size_t k = 0; sinew_has_pair_switches(pass->node) && k < pass->count; k++)
            watch_group(&made, pass->node, sinew_pass_element(pass, k));
    }
    return made.groups.count > 0 ? sinew_duplicate(&solver->plan->model->build, &made, 1, sizeof made) : NULL;
}

#define EACH_GROUP(locator, group)                                                                                     \
    for (watched_group * (group) = (locator)->groups.items;                                                            \
         (group) < (locator)->groups.items + (locator)->groups.count; (group)++)

static sinew_arena *scratch_of(const sinew_pair_locator *locator) {
    return &locator->solver->plan->model->scratch;
}

// ---- Reading ----

static void gather(sinew_pair_locator *locator) {
    if (locator->needs_evaluation) sinew_evaluate(locator->solver->plan);
    EACH_GROUP(locator, group) sinew_gather_group(group->call);
}

static void take_snapshots(sinew_pair_locator *locator, int point, double time) {
    sinew_move_within(locator->solver, time);
    gather(locator);
    EACH_GROUP(locator, group) {
        const sinew_group_call *call = group->call;
        snapshot *own = &group->at[point];
        own->time = time;
        own->columns[0] = &own->time;
        for (size_t slot = 1; slot < call->type->slot_count; slot++)
            if (call->moves[slot]) memcpy(own->columns[slot], call->columns[slot], call->group.count * sizeof(double));
        memcpy(own->records, call->pairs.memory->records.items,
               call->pairs.memory->records.count * sizeof *own->records);
    }
}

// Those of the call itself, as it was last gathered.
static snapshot present_of(const watched_group *group) {
    const sinew_group_call *call = group->call;
    return (snapshot){call->group.time, call->columns, call->pairs.memory->records.items};
}

static sinew_pair_record record_of(const watched_pair *pair, const snapshot *at) {
    return pair->record == UNRECORDED ? (sinew_pair_record){pair->members.first, pair->members.second, {0}}
                                      : at->records[pair->record];
}

static sinew_pair_switches switches_of(const watched_pair *pair, const snapshot *at) {
    sinew_group_call *call = pair->group->call;
    const sinew_pair_record record = record_of(pair, at);
    call->group.time = at->time;
    call->group.pair = &record;
    const sinew_pair_switches found = (*call->type->switch_pair)(at->columns, &call->group);
    call->group.pair = NULL;
    return found;
}

// Where the function was as the step began.
static bool was_positive(const watched_pair *pair, size_t function) {
    return pair->record != UNRECORDED && pair->group->call->pairs.memory->sides[function].items[pair->record];
}

// Positive while it is still on that side, but for its band.
static double margin_of(const watched_pair *pair, size_t function, double value) {
    if (function > 0 && !was_positive(pair, 0)) return 1;
    return (was_positive(pair, function) ? value : -value) + pair->bands[function];
}

// ---- The pairs of a panel ----

// As a line and a parabola, and the rest with a margin that is wide enough for what the readings have missed.
static void bound_column(const watched_group *group, size_t slot) {
    const double *at[SINEW_PANEL_POINTS];
    double places[SINEW_PANEL_POINTS];
    for (int k = 0; k <= DEGREE; k++) at[k] = group->at[k].columns[slot], places[k] = sinew_time_in_panel(-1, 1, k);
    double *middles = group->middles[slot], *drifts = group->drifts[slot], *reaches = group->reaches[slot];
    const size_t count = group->call->group.count;
    SINEW_EACH_LANE
    for (size_t member = 0; member < count; member++) {
        const double drift = (at[DEGREE][member] - at[0][member]) / 2, mean = at[0][member] + drift;
        const double bow = at[DEGREE / 2][member] - mean;
        double rest = 0;
#pragma GCC unroll 5
        for (int k = 1; k < DEGREE; k++)
            rest = larger(rest, fabs(at[k][member] - mean - places[k] * drift - (1 - places[k] * places[k]) * bow));
        middles[member] = mean + bow / 2;
        drifts[member] = drift;
        reaches[member] = fabs(bow) / 2 + 16 * rest;
    }
}

// Appends those that are near or have a record. Returns false if the group needs narrower bounds.
static bool add_pairs(watched_group *group, double *const *middles, watched_pairs *pairs) {
    sinew_group_call *call = group->call;
    const sinew_pair_memory *memory = call->pairs.memory;
    call->group.drifts = group->drifts, call->group.reaches = group->reaches;
    const sinew_pair *near = (*call->type->near_pairs)(middles, &call->group);
    sinew_check_memory(&call->model->fault);
    if (!near) return false;
    const sinew_pair *end = near + call->group.near_count;
    for (uint32_t record = 0; near < end || record < memory->records.count;) {
        const sinew_pair_record *own = record < memory->records.count ? &memory->records.items[record] : NULL;
        const uint64_t near_rank = near < end ? (uint64_t)near->first << 32 | near->second : UINT64_MAX,
                       own_rank = own ? (uint64_t)own->first << 32 | own->second : UINT64_MAX;
        const bool recorded = own && own_rank <= near_rank;
        SINEW_APPEND(
            &call->model->scratch, *pairs,
            (watched_pair){
                group, recorded ? (sinew_pair){own->first, own->second} : *near, recorded ? record : UNRECORDED, {0}});
        record += recorded;
        near += near_rank <= own_rank;
    }
    return true;
}

static bool list_pairs(sinew_pair_locator *locator, watched_pairs *pairs) {
    EACH_GROUP(locator, group) {
        for (size_t slot = 1; slot < group->call->type->slot_count; slot++)
            if (group->call->moves[slot]) bound_column(group, slot);
        if (!add_pairs(group, group->middles, pairs)) return false;
    }
    return true;
}

// ---- Scanning a step ----

typedef struct scan {
    sinew_pair_locator *locator;
    watched_pairs pairs;
    sinew_panel panel; // of their margins
    size_t passed;     // crossings, so far in the step
} scan;

static const watched_pair *pair_at(const scan *work, size_t index) {
    return &work->pairs.items[index / FUNCTIONS];
}

static double band_at(const scan *work, size_t index) {
    return pair_at(work, index)->bands[index % FUNCTIONS];
}

static void give_reading(void *context, sinew_reading *reading, double time) {
    (void)context;
    reading->time = time;
}

static void read_margins(scan *work) {
    const watched_group *any = work->locator->groups.items;
    sinew_panel *panel = &work->panel;
    *panel =
        sinew_make_panel(FUNCTIONS * work->pairs.count, work->locator->solver->plan->isa, scratch_of(work->locator));
    for (size_t index = 0; index < work->pairs.count; index++) {
        watched_pair *pair = &work->pairs.items[index];
        sinew_pair_switches found[SINEW_PANEL_POINTS];
        for (int k = 0; k <= DEGREE; k++) found[k] = switches_of(pair, &pair->group->at[k]);
        for (size_t function = 0; function < FUNCTIONS; function++) {
            pair->bands[function] = DBL_MIN;
            for (int k = 0; k <= DEGREE; k++)
                pair->bands[function] = larger(pair->bands[function], found[k].roundings[function]);
            for (int k = 0; k <= DEGREE; k++)
                panel->at[k].values[FUNCTIONS * index + function] =
                    margin_of(pair, function, found[k].values[function]);
        }
    }
    panel->at[0].time = any->at[0].time;
    sinew_read_panel(panel, any->at[DEGREE].time, give_reading, NULL);
}

// A pair that acts is in the solver's sight. Any other may be about to dive through its zero and come out on the far
// side, unless it has only just left.
static bool may_begin_on_zero(const scan *work, const watched_pair *pair) {
    const sinew_switched_pairs *switched = &work->locator->switched;
    if (was_positive(pair, 0)) return true;
    for (size_t k = 0; work->panel.at[0].time == work->locator->solver->stride.from && k < switched->count; k++)
        if (switched->items[k].call == pair->group->call &&
            switched->items[k].pair.record.first == pair->members.first &&
            switched->items[k].pair.record.second == pair->members.second)
            return true;
    return false;
}

// Whether the readings show every crossing that rounding does not hide.
static bool is_resolved(scan *work) {
    sinew_panel *panel = &work->panel;
    for (size_t index = 0; index < panel->count; index++) {
        if (!(panel->low[index] <= 0 && panel->high[index] >= 0)) continue;
        const double band = band_at(work, index),
                     error = panel->error[index] = larger(panel->error[index] - 16 * band, 0);
        double low = INFINITY, high = -INFINITY;
        for (int k = 0; k <= DEGREE; k++)
            low = smaller(low, panel->at[k].values[index]), high = larger(high, panel->at[k].values[index]);
        if (high - low <= band) continue;
        if (!sinew_shows_zeros(panel, index, true) || fabs(panel->at[DEGREE].values[index]) < error ||
            (fabs(panel->at[0].values[index]) < error && !may_begin_on_zero(work, pair_at(work, index))))
            return false;
    }
    return true;
}

// While they are passed, it still has to stop for a pair that has no slot for its states.
static bool ends_step(const scan *work, size_t index) {
    const watched_pair *pair = pair_at(work, index);
    return !work->locator->passing || (pair->record == UNRECORDED && pair->group->call->pairs.slots);
}

// The least of some margins, in bands.
static double least_margin(const scan *work, const sinew_cells *indices, const double *values) {
    double least = INFINITY;
    for (const uint32_t *index = indices->items; index < indices->items + indices->count; index++) {
        const watched_pair *pair = pair_at(work, *index);
        const snapshot now = present_of(pair->group);
        const double margin =
            values ? values[*index]
                   : margin_of(pair, *index % FUNCTIONS, switches_of(pair, &now).values[*index % FUNCTIONS]);
        least = smaller(least, margin / band_at(work, *index));
    }
    return least;
}

typedef struct sought {
    const scan *work;
    const sinew_cells *indices;
} sought;

static sinew_trial_point probe_margins(void *context, double time) {
    const sought *own = context;
    sinew_move_within(own->work->locator->solver, time);
    gather(own->work->locator);
    const double margin = least_margin(own->work, own->indices, NULL);
    return (sinew_trial_point){margin, margin < 0, fabs(margin) < 0.5};
}

// Returns a time between two readings at which the first of those functions is just past zero.
static double narrow(const scan *work, const sinew_cells *indices, const sinew_reading *a, const sinew_reading *b) {
    double times[2] = {a->time, b->time};
    double values[2] = {least_margin(work, indices, a->values), least_margin(work, indices, b->values)};
    if (values[0] <= 0) return a->time;
    sinew_narrow_bracket(&work->locator->solver->stride, times, values, 0, probe_margins, &(sought){work, indices});
    return times[1];
}

// Returns whether the step ends within the panel.
static bool pass_panel(scan *work, sinew_step_verdict *verdict) {
    sinew_pair_locator *locator = work->locator;
    const sinew_panel *panel = &work->panel;
    const double earliest = locator->solver->stride.from + sinew_shortest_step(locator->solver);
    for (const sinew_reading *a = panel->at, *b = a + 1; b <= panel->at + DEGREE; a++, b++) {
        sinew_cells ending = {0};
        bool returns = false;
        for (uint32_t index = 0; index < panel->count; index++) {
            if (b->values[index] <= 0 && ends_step(work, index)) SINEW_APPEND(scratch_of(locator), ending, index);
            returns |= a->values[index] <= 0 && b->values[index] > 2 * band_at(work, index) && index % FUNCTIONS == 0;
            work->passed += a->values[index] > 0 && b->values[index] <= 0;
        }
        if (returns && locator->passing && a->time > earliest)
            return *verdict = (sinew_step_verdict){a->time, false}, true;
        if (ending.count == 0) continue;
        verdict->end = locator->landing = fmin(fmax(narrow(work, &ending, a, b), earliest), verdict->end);
        for (size_t index = 0; !locator->passing && index < panel->count; index++)
            work->passed += b->values[index] > 0 && panel->at[DEGREE].values[index] <= 0;
        return true;
    }
    return false;
}

static _Noreturn void give_up(const sinew_pair_locator *locator) {
    sinew_solver *solver = locator->solver;
    sinew_interpolate(solver, solver->stride.from);
    sinew_raise(&solver->plan->model->fault, SINEW_FAILED,
                sinew_place_of(locator->groups.items->call->pairs.members->parent),
                "contacts cannot be followed at t = %.15g, since something swings too often within one step; keep the "
                "steps short with both run.dt and 'integrator: auto'",
                solver->stride.from);
}

static sinew_step_verdict scan_step(scan *work, double end) {
    sinew_pair_locator *locator = work->locator;
    const sinew_stride *stride = &locator->solver->stride;
    sinew_step_verdict verdict = {end, true};
    double from = stride->from, width = INFINITY;
    take_snapshots(locator, 0, from);
    const sinew_arena mark = *scratch_of(locator);
    for (size_t panels = 0; from < end; panels++) {
        if (panels > SINEW_MOST_PANELS) give_up(locator);
        const double to = from + 1.01 * width < end ? from + width : end;
        sinew_rewind(scratch_of(locator), mark);
        work->pairs = (watched_pairs){0};
        for (int k = 1; k <= DEGREE; k++) take_snapshots(locator, k, sinew_time_in_panel(from, to, k));
        const bool listed = list_pairs(locator, &work->pairs);
        if (listed) read_margins(work);
        if (!(listed && is_resolved(work)) && !sinew_is_finest(stride, from, to)) {
            width = (to - from) / 2;
            continue;
        }
        if (listed && pass_panel(work, &verdict)) break;
        EACH_GROUP(locator, group) {
            const snapshot last = group->at[DEGREE];
            group->at[DEGREE] = group->at[0], group->at[0] = last;
            group->at[0].columns[0] = &group->at[0].time;
        }
        width = 2 * (to - from), from = to;
    }
    return verdict;
}

// ---- Holding or passing ----

static bool is_accurate(sinew_pair_locator *locator, double end) {
    locator->quadrature.summed = 0;
    return locator->solver->statistics->stiff_steps != locator->stiff_steps ||
           sinew_quadrature_agrees(&locator->quadrature, end);
}

// A held law may run wild past its crossing, and the step's tolerances with it. The dense output errs by a share of
// those that grows with the time.
static bool suits_landing(sinew_pair_locator *locator, double end) {
    const double most = 10; // tolerances
    sinew_solver *solver = locator->solver;
    const double share = (end - solver->stride.from) / solver->stride.length, times[] = {solver->stride.from, end};
    double *allowed = SINEW_NEW(scratch_of(locator), double, solver->count);
    for (size_t index = 0; index < 2; index++) {
        sinew_move_within(solver, times[index]);
        for (size_t k = 0; k < solver->count; k++) allowed[k] = larger(allowed[k], sinew_tolerance_of(solver, k));
    }
    sinew_move_within(solver, solver->stride.to);
    for (size_t k = 0; k < solver->count; k++)
        if (share * sinew_tolerance_of(solver, k) > most * allowed[k]) return false;
    return true;
}

static sinew_step_verdict judge(sinew_pair_locator *locator, sinew_step_verdict verdict, size_t crossings) {
    const double from = locator->solver->stride.from, length = verdict.end - from;
    if (crossings == 0 || length < 64 * sinew_shortest_step(locator->solver)) return verdict;
    if (locator->passing)
        return is_accurate(locator, verdict.end) ? verdict : (sinew_step_verdict){from + length / 2, false};
    return suits_landing(locator, verdict.end) ? verdict : (sinew_step_verdict){verdict.end + length / 16, false};
}

// A trial that makes no profit doubles the wait for the next.
static void keep_accounts(sinew_pair_locator *locator, size_t crossings) {
    if (!locator->passing) {
        locator->wait -= crossings >= CROWD && locator->wait >= 0;
        locator->credit = locator->wait < 0 ? FIRST_CREDIT : -1;
        return;
    }
    const double attempts = 1 + (double)(locator->solver->statistics->rejected_steps - locator->rejections);
    locator->credit = (int)fmin(locator->credit + (double)crossings - attempts, MOST_CREDIT);
    if (locator->credit == MOST_CREDIT) locator->patience = 1;
    if (locator->credit < 0 && locator->patience < MOST_PATIENCE) locator->patience *= 2;
    locator->wait = locator->patience;
}

sinew_step_verdict sinew_locate_pairs(sinew_pair_locator *locator, double end) {
    const sinew_arena mark = *scratch_of(locator);
    EACH_GROUP(locator, group)
    for (int k = 0; k <= DEGREE; k++)
        group->at[k].records =
            SINEW_NEW(scratch_of(locator), sinew_pair_record, group->call->pairs.memory->records.count);
    scan work = {.locator = locator};
    sinew_step_verdict verdict = scan_step(&work, end);
    if (verdict.stands) verdict = judge(locator, verdict, work.passed);
    sinew_rewind(scratch_of(locator), mark);
    keep_accounts(locator, verdict.stands ? work.passed : 0);
    return verdict;
}

// ---- Between the steps ----

static void scale_bounds(const watched_group *group, double factor) {
    for (size_t slot = 1; slot < group->call->type->slot_count; slot++)
        for (size_t k = 0; group->call->moves[slot] && k < group->call->group.count; k++) {
            group->drifts[slot][k] = factor > 0 ? factor * group->drifts[slot][k] : 0;
            group->reaches[slot][k] = factor > 0 ? factor * group->reaches[slot][k] : 0;
        }
}

// Returns whether a state has changed. A pair's states start at zero, and in some directions stay as mere rounding, so
// they get a floor.
static bool settle_group(sinew_pair_locator *locator, watched_group *group) {
    const sinew_pair_store *store = &group->call->pairs;
    const bool looks_ahead = locator->passing && store->slots;
    watched_pairs near = {0};
    scale_bounds(group, looks_ahead ? LOOK_AHEAD : 0);
    if (!add_pairs(group, group->call->columns, &near)) {
        scale_bounds(group, 0);
        add_pairs(group, group->call->columns, &near);
    }
    sinew_listed_pair *listed = SINEW_NEW(scratch_of(locator), sinew_listed_pair, near.count);
    double *roundings = SINEW_NEW(scratch_of(locator), double, near.count);
    const snapshot now = present_of(group);
    size_t count = 0;
    for (const watched_pair *pair = near.items; pair && pair < near.items + near.count; pair++) {
        const sinew_pair_switches found = switches_of(pair, &now);
        const bool acts = found.values[0] > 0, keeps = acts && store->slots && pair->record != UNRECORDED;
        listed[count] = (sinew_listed_pair){record_of(pair, &now),
                                            keeps ? store->memory->slots.items[pair->record] : SINEW_NO_SLOT,
                                            {acts, found.values[1] > 0}};
        if (locator->landed && acts != was_positive(pair, 0))
            SINEW_APPEND(&store->model->build, locator->switched, (sinew_switched_pair){group->call, listed[count]});
        roundings[count] = found.roundings[0];
        count += acts || looks_ahead;
    }
    const bool changed = sinew_list_pairs(store, listed, count);
    for (size_t k = 0; k < count; k++)
        for (uint32_t number = 0; listed[k].slot != SINEW_NO_SLOT && number < SINEW_PAIR_NUMBERS; number++)
            sinew_declare_noise(locator->solver,
                                sinew_slot_cell(store, store->slots, listed[k].slot, number) - SINEW_FIRST_STATE,
                                roundings[k] / 16);
    return changed;
}

sinew_switched_pairs sinew_settle_pairs(sinew_pair_locator *locator) {
    if (locator->settled) return (sinew_switched_pairs){0};
    locator->switched.count = 0;
    bool changed = false;
    sinew_note_move(locator->solver);
    gather(locator);
    EACH_GROUP(locator, group) changed |= settle_group(locator, group);
    sinew_note_move(locator->solver);
    if (changed) sinew_restart_solver(locator->solver);
    locator->settled = true, locator->landed = false;
    return locator->switched;
}

static void hold(sinew_pair_locator *locator, bool held) {
    EACH_GROUP(locator, group) group->call->pairs.memory->holder = held ? group->call->model : NULL;
}

void sinew_open_paired_step(sinew_pair_locator *locator, bool may_pass) {
    sinew_solver *solver = locator->solver;
    const sinew_arena mark = *scratch_of(locator);
    const bool passing = may_pass && locator->credit > 0;
    if (passing != locator->passing) sinew_unsettle_pairs(locator);
    locator->passing = passing;
    if (!locator->settled) sinew_set_plan_time(solver->plan, solver->stride.from, solver->stride.held_time);
    sinew_settle_pairs(locator);
    sinew_rewind(scratch_of(locator), mark);
    hold(locator, !passing);
    locator->landing = INFINITY;
    locator->rejections = solver->statistics->rejected_steps;
    locator->stiff_steps = solver->statistics->stiff_steps;
}

bool sinew_lands_on_pair(const sinew_pair_locator *locator, double time) {
    return time >= locator->landing;
}

bool sinew_close_paired_step(sinew_pair_locator *locator, double time) {
    hold(locator, false);
    locator->landed = sinew_lands_on_pair(locator, time);
    locator->settled &= !locator->passing && !locator->landed;
    locator->landing = INFINITY;
    locator->switched.count = 0;
    return locator->landed;
}

void sinew_unsettle_pairs(sinew_pair_locator *locator) {
    hold(locator, false);
    locator->settled = false;
}
