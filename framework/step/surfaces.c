// Deciding which jumps slide. All that lie on a level are made to. Their shares must then lie between the sides, or
// else be at a side with the motion leading that way. An active-set method finds which are at a side, and those are let
// go.
#include "step/sliding.h"

#include "base/sort.h"

typedef struct candidate {
    uint32_t index;
    double level;
    double tilts[2]; // the same for functions whose gradients are parallel
    bool reversed;
    int slid; // the order of the surface on which it did, or 0
} candidate;

typedef SINEW_LIST_OF(candidate) candidates;

static double side_beside(const sinew_switch_column *column, double level, bool above) {
    return sinew_side_of_value(column, level + (above ? 0.25 : -0.25));
}

static void add_candidates(const sinew_holds *holds, sinew_switch_kind kind, const double *values, const double *bands,
                           candidates *found) {
    const sinew_functions *functions = holds->functions;
    for (const sinew_switch_column *column = functions->columns.items;
         column < functions->columns.items + functions->columns.count; column++)
        for (size_t k = 0; column->own.kind == kind && column->own.holdable && k < column->kept->source.count; k++) {
            const size_t index = column->first + k;
            const sinew_hold *hold = sinew_hold_of(holds, index);
            const double level = sinew_level_near(column, values[index]);
            const bool on_level = fabs(values[index] - level) <= bands[index];
            const bool held =
                hold && !hold->lapsed && (on_level || fabs(values[index] - hold->value) <= hold->band + bands[index]);
            const bool carried = held && hold->offset != 0;
            const int slid = held && hold->surface ? holds->surfaces.items[hold->surface - 1].order : 0;
            if (!(slid || carried || on_level) ||
                side_beside(column, level, false) == side_beside(column, level, true) ||
                (column->stairs && bands[index] > 0.01))
                continue;
            SINEW_APPEND(&holds->functions->plan->model->scratch, *found,
                         (candidate){.index = (uint32_t)index, .level = level, .slid = slid});
        }
}

// A kink does not slide, but it may lie on the surface of a jump that does.
static candidates find_candidates(const sinew_holds *holds, const double *values, const double *bands) {
    candidates found = {0};
    add_candidates(holds, SINEW_JUMP, values, bands, &found);
    if (found.count > 0) add_candidates(holds, SINEW_KINK, values, bands, &found);
    return found;
}

static bool is_kink(const sinew_holds *holds, size_t index) {
    return sinew_column_of(holds->functions, index)->own.kind == SINEW_KINK;
}

// From sums over the gradient, with weights that are as good as random. One that has no gradient is dropped.
static void find_tilts(sinew_sliding *sliding, candidates *found) {
    size_t kept = 0;
    sinew_forget_gradients(sliding);
    for (size_t k = 0; k < found->count; k++) {
        candidate own = found->items[k];
        double sums[3] = {0};
        sliding->terms.count = 0;
        sinew_find_gradient(sliding, own.index, 0);
        for (size_t at = 0; at < sliding->terms.count; at++)
            for (int j = 0; j < 3; j++)
                sums[j] += sliding->terms.items[at].weight * cos(sqrt(1 + j) * sliding->terms.items[at].cell);
        own.tilts[0] = sums[1] / sums[0], own.tilts[1] = sums[2] / sums[0];
        own.reversed = sums[0] < 0;
        if (isfinite(own.tilts[0])) found->items[kept++] = own;
    }
    found->count = kept;
}

static bool are_parallel(const candidate *a, const candidate *b) {
    return fabs(a->tilts[0] - b->tilts[0]) + fabs(a->tilts[1] - b->tilts[1]) <=
           1e-11 * (fabs(a->tilts[0]) + fabs(a->tilts[1]));
}

// Switches on one surface, as `v > 0` and `v < 0` are, turn together. Returns the leader of each, by candidate.
static const uint32_t *find_leaders(const candidates *found, sinew_arena *scratch) {
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, found->count);
    uint32_t *leaders = SINEW_NEW(scratch, uint32_t, found->count);
    for (uint32_t k = 0; k < found->count; k++)
        order[k] = (sinew_keyed){sinew_key_of_number(found->items[k].tilts[0]), k};
    sinew_sort(scratch, order, found->count);
    for (size_t first = 0, end = 0; first < found->count; first = end) {
        uint32_t leader = order[end++].value;
        for (; end < found->count && are_parallel(&found->items[leader], &found->items[order[end].value]); end++)
            if (order[end].value < leader) leader = order[end].value;
        for (size_t k = first; k < end; k++) leaders[order[k].value] = leader;
    }
    return leaders;
}

static void add_surface(sinew_holds *holds, const candidate *leader) {
    holds->surfaces.count = holds->surface_count++;
    SINEW_APPEND(&holds->functions->plan->model->build, holds->surfaces,
                 (sinew_surface){.leader = leader->index, .order = 1, .was_second = leader->slid == 2});
    SINEW_APPEND(&holds->functions->plan->model->build, holds->surfaces, (sinew_surface){0});
}

static void make_surfaces(sinew_holds *holds, candidates *found, const double *values, const double *bands) {
    const uint32_t *leaders = find_leaders(found, &holds->functions->plan->model->scratch);
    holds->sliding->products.count = 0;
    for (uint32_t k = 0; k < found->count; k++) {
        const candidate *own = &found->items[k], *leader = &found->items[leaders[k]];
        if (is_kink(holds, leader->index)) continue;
        const sinew_switch_column *column = sinew_column_of(holds->functions, own->index);
        const sinew_hold *former = sinew_hold_of(holds, own->index);
        const bool has_arrived = own->slid || fabs(values[own->index] - own->level) <= bands[own->index] / 1000 ||
                                 (former && !former->lapsed && former->offset != 0);
        if (own == leader) add_surface(holds, own);
        sinew_hold *hold = sinew_hold_switch(holds, own->index, values[own->index]);
        hold->surface = own == leader ? (uint32_t)holds->surface_count : sinew_hold_of(holds, leader->index)->surface;
        hold->band = bands[own->index], hold->has_arrived = has_arrived;
        for (int upper = 0; upper < 2; upper++)
            hold->sides[upper] = side_beside(column, own->level, upper != (own->reversed != leader->reversed));
    }
}

// How far it is from sliding; infinite if neither side leads onto it.
static double excess_of(const sinew_surface *surface) {
    if (surface->bound) return 0;
    return !(surface->response < 0) || isnan(surface->share) ? INFINITY
                                                             : fabs(surface->share - 0.5) - (0.5 - SINEW_SUM_NOISE);
}

// A switch that acts on its function's acceleration makes it swing about the level, ever faster as the swings die away.
// Like a bounce, it comes to rest once they are negligible beside the widest, or within its band. Swings of a few
// hundred bands lose less each time than a step may err, so those count too if they were once far wider.
//
// One that `slides` at first order is left so, unless that is by a root of the little that it is off its level.
static bool has_died_away(sinew_sliding *sliding, size_t surface, bool slides, double rtol) {
    const sinew_hold *hold = sinew_hold_of(sliding->holds, sliding->holds->surfaces.items[surface].leader);
    const sinew_monomial *effects = &sliding->products.items[surface];
    sliding->flow.steep = false;
    sinew_add_effects(sliding, effects, -effects->added);
    const sinew_series lower = sinew_series_of_function(sliding, hold->index);
    sinew_add_effects(sliding, effects, 1);
    const sinew_series upper = sinew_series_of_function(sliding, hold->index);
    sinew_add_effects(sliding, effects, effects->added - 1);
    const double speed = fmax(fabs(lower.rate), fabs(upper.rate));
    const double fastest = sliding->speeds[hold->index] = fmax(sliding->speeds[hold->index], slides ? 0 : speed);
    if (!(lower.curve > upper.curve)) return false;
    const double height = speed * speed / (lower.curve - upper.curve);
    if (slides) return sliding->flow.steep && height <= 1000 * hold->band;
    return speed <= sqrt(SINEW_NEGLIGIBLE_SHARE * rtol) * fastest ||
           height <= (speed < fastest / 10 ? 1000 : 1) * hold->band;
}

// Returns whether there are any.
static bool raise_orders(sinew_holds *holds, double rtol) {
    bool any = false;
    for (size_t k = 0; k < holds->surface_count; k++) {
        sinew_surface *surface = &holds->surfaces.items[k];
        if (surface->order == 2) continue;
        surface->order = 2; // for the series
        if (has_died_away(holds->sliding, k, !(excess_of(surface) > 0 || surface->was_second), rtol))
            any = true;
        else
            surface->order = 1;
    }
    return any;
}

// It stays held on the side that it is leaving for, where that is known, so that rounding cannot show the other.
static void let_go(sinew_holds *holds, const sinew_surface *surface) {
    const bool unsure = !(surface->response <= 0 && islessgreater(surface->share, 0.5));
    for (size_t k = surface->first_member; k < surface[1].first_member; k++) {
        sinew_hold *hold = &holds->list.items[holds->members.items[k]];
        const sinew_switch_column *column = sinew_column_of(holds->functions, hold->index);
        const double level = sinew_level_near(column, hold->value), side = hold->sides[surface->share > 0.5];
        const double target = level + copysign(fmax(hold->band, 4 * DBL_EPSILON * fabs(level)) + 1e-300,
                                               side == side_beside(column, level, true) ? 1 : -1);
        const bool early = surface->response == 0 && !hold->has_arrived;
        hold->lapsed = unsure || early || (surface->order == 1 && is_kink(holds, hold->index));
        hold->sides[0] = hold->sides[1] = side;
        hold->offset = target - hold->value;
    }
}

// Bounding one changes the loads on its neighbours, so they wait for the next round.
static bool is_worst_nearby(const sinew_holds *holds, size_t index, const double *excesses) {
    const sinew_skyline *matrix = &holds->sliding->system.matrix;
    bool worst = true;
    for (size_t k = matrix->rows.items[index].first; k < index; k++) worst &= excesses[k] < excesses[index];
    for (size_t k = index + 1; k < holds->surface_count && matrix->rows.items[k].first <= index; k++)
        worst &= excesses[k] <= excesses[index];
    return worst;
}

// One that has no effect on its own function goes where the others take it. So while they are undecided, it is bound
// to a side, from which it may yet be freed. Returns whether there are any.
static bool bound_passive(sinew_holds *holds) {
    bool any = false;
    for (size_t k = 0; holds->surface_count > 1 && k < holds->surface_count; k++) {
        sinew_surface *surface = &holds->surfaces.items[k];
        if (surface->bound || surface->response != 0 || !islessgreater(surface->share, 0.5) ||
            !sinew_hold_of(holds, surface->leader)->has_arrived)
            continue;
        surface->bound = surface->share > 0.5 ? 1 : -1, any = true;
    }
    return any;
}

// Returns whether there are any.
static bool bound_worst(sinew_holds *holds) {
    sinew_surface *surfaces = holds->surfaces.items;
    double *excesses = SINEW_NEW(&holds->sliding->model->scratch, double, holds->surface_count);
    bool any = false;
    for (size_t k = 0; k < holds->surface_count; k++) excesses[k] = excess_of(&surfaces[k]);
    for (size_t k = 0; k < holds->surface_count; k++)
        if (excesses[k] > 0 && is_worst_nearby(holds, k, excesses))
            surfaces[k].bound = surfaces[k].share > 0.5 ? 1 : -1, any = true;
    return any;
}

// The first whose motion now leads against its side, since others were bound. If that has happened before, it may
// depend on one that is free, as two frictions on one body do, and so goes to its other side instead.
static bool free_first(sinew_holds *holds) {
    for (sinew_surface *each = holds->surfaces.items; each < holds->surfaces.items + holds->surface_count; each++) {
        if (!(each->bound * each->residual < 0)) continue;
        each->bound = each->freed ? -each->bound : 0;
        each->freed = !each->freed;
        return true;
    }
    return false;
}

// Of those that are bound, or else of those that neither side leads onto. Returns whether there are any.
static bool let_go_of_all(sinew_holds *holds, bool bound) {
    sinew_surface *surfaces = holds->surfaces.items;
    const size_t count = holds->surface_count;
    uint32_t *numbers = SINEW_NEW(&holds->sliding->model->scratch, uint32_t, count + 1), kept = 0;
    for (size_t k = 0; k < count; k++)
        if (bound ? surfaces[k].bound != 0 : isinf(excess_of(&surfaces[k])))
            let_go(holds, &surfaces[k]);
        else
            numbers[k + 1] = ++kept;
    for (size_t k = 0; k < count; k++)
        if (numbers[k + 1]) surfaces[numbers[k + 1] - 1] = surfaces[k];
    for (size_t k = 0; k < holds->list.count; k++) holds->list.items[k].surface = numbers[holds->list.items[k].surface];
    holds->surface_count = kept;
    if (kept < count) holds->sliding->products.count = 0;
    return kept < count;
}

// They matter only on a surface of second order.
static void drop_kinks(sinew_holds *holds) {
    bool any = false;
    for (sinew_hold *hold = holds->list.items; hold < holds->list.items + holds->list.count; hold++)
        if (hold->surface && holds->surfaces.items[hold->surface - 1].order == 1 && is_kink(holds, hold->index))
            any = hold->lapsed = true;
    if (any) sinew_renew_holds(holds);
}

// `chances` keeps the method from going round in circles.
static void choose_surfaces(sinew_holds *holds, double rtol) {
    size_t chances = 8 + 4 * holds->surface_count;
    do {
        sinew_renew_holds(holds);
        if (holds->surface_count == 0) return;
        sinew_evaluate(holds->functions->plan);
    } while (raise_orders(holds, rtol) || bound_passive(holds) || let_go_of_all(holds, false) || bound_worst(holds) ||
             (chances > 0 && chances-- && free_first(holds)) || let_go_of_all(holds, true));
}

sinew_settlement sinew_find_surfaces(sinew_holds *holds, const double *values, const double *bands, double rtol) {
    sinew_plan *plan = holds->functions->plan;
    const sinew_arena mark = plan->model->scratch;
    candidates found = find_candidates(holds, values, bands);
    const size_t former_count = holds->surface_count;
    if (found.count > 0) sinew_evaluate(plan), find_tilts(sinew_sliding_of(holds), &found);
    holds->surface_count = 0;
    for (size_t k = 0; k < holds->list.count; k++) holds->list.items[k].lapsed |= holds->list.items[k].surface != 0;
    if (found.count > 0) make_surfaces(holds, &found, values, bands);
    choose_surfaces(holds, rtol);
    drop_kinks(holds);
    bool changed = holds->surface_count != former_count, stops = false;
    for (size_t k = 0; k < found.count && !is_kink(holds, found.items[k].index); k++) {
        const sinew_hold *hold = sinew_hold_of(holds, found.items[k].index);
        const int order = hold && hold->surface ? holds->surfaces.items[hold->surface - 1].order : 0;
        changed |= (hold && !hold->surface) || order != found.items[k].slid;
        stops |= order == 2 && found.items[k].slid < 2;
    }
    sinew_rewind(&plan->model->scratch, mark);
    if (stops) sinew_stop_on_surfaces(holds->sliding);
    return stops ? SINEW_STOPPED : changed ? SINEW_CHANGED : SINEW_UNCHANGED;
}
