#include "plan/group.h"

#include "model/declare/type.h"
#include "model/table.h"

#include <math.h>
#include <sinew/services.h>

typedef sinew_stretch stretch;
typedef sinew_stretches stretches;

// ---- Running ----

static void show_records(sinew_group_call *call) {
    const sinew_pair_memory *memory = call->pairs.memory;
    sinew_group *group = &call->group;
    const bool held = memory->holder == call->model;
    sinew_read_pair_slots(&call->pairs);
    group->records = memory->records.items;
    group->record_count = held || sinew_remembers_pairs(call->type) ? memory->records.count : 0;
    group->held = held ? memory->sides[1].items : NULL;
    group->record_rates = call->pairs.slots ? memory->rates.items : NULL;
    group->elapsed = call->pairs.slots ? 0 : fmax(group->time - memory->time, 0);
    if (group->record_rates) memset(group->record_rates, 0, group->record_count * sizeof *group->record_rates);
}

void sinew_gather_group(sinew_group_call *call) {
    call->group.time = call->model->state.cells[SINEW_TIME_CELL];
    if (call->pairs.memory) show_records(call);
    for (size_t k = 0; k < call->reads.count; k++) {
        const stretch part = call->reads.items[k];
        for (size_t j = 0; j < part.count; j++) part.buffer[j] = part.cells[j];
    }
}

// To the cells, or to their changes. A vacant slot stays as it is.
static void give_record_rates(const sinew_group_call *call, double *cells, size_t stride) {
    const sinew_pair_store *store = &call->pairs;
    const sinew_variable *rates = store->slots->derivative;
    for (uint32_t k = 0; k < rates->width; k++) {
        double *column = cells + sinew_cell_of(rates, k, 0) * stride;
        for (uint32_t member = store->first; member < store->first + store->count; member++)
            column[sinew_row_of(store->members, member) * stride] = 0;
    }
    for (size_t k = 0; k < call->group.record_count; k++)
        for (uint32_t number = 0; number < SINEW_PAIR_NUMBERS; number++)
            cells[sinew_slot_cell(store, rates, store->memory->slots.items[k], number) * stride] =
                call->group.record_rates[k][number];
}

static bool advances_records(const sinew_group_call *call) {
    return sinew_remembers_pairs(call->type) && !call->pairs.slots;
}

static bool is_drafting(const sinew_group_call *call) {
    return advances_records(call) && call->plan && call->plan->drafting;
}

static void run_group(const void *data) {
    sinew_group_call *call = (sinew_group_call *)data;
    call->group.new_record_count = 0;
    sinew_gather_group(call);
    for (size_t k = 0; k < call->results.count; k++)
        memset(call->results.items[k], 0, call->group.count * sizeof(double));
    (*call->type->group_update)(call->columns, &call->group);
    if (is_drafting(call)) {
        call->pairs.memory->spare.count = call->group.new_record_count;
        call->draft_time = call->group.time;
    }
    if (call->pairs.slots) give_record_rates(call, call->model->state.cells, 1);
    for (size_t k = 0; k < call->writes.count; k++) {
        const stretch part = call->writes.items[k];
        for (size_t j = 0; j < part.count; j++) part.cells[j] = part.buffer[j];
    }
    for (size_t k = 0; k < call->adds.count; k++) {
        const stretch part = call->adds.items[k];
        for (size_t j = 0; j < part.count; j++) part.cells[j] += part.buffer[j];
    }
}

// ---- Tangents ----

static double *change_of(const sinew_group_call *call, sinew_group_changes changes, const double *cell) {
    return changes.cells + (size_t)(cell - call->model->state.cells) * changes.stride;
}

double **sinew_gather_group_changes(sinew_group_call *call, sinew_group_changes changes) {
    sinew_model *model = call->model;
    double **columns = SINEW_NEW(&model->scratch, double *, call->type->slot_count);
    for (size_t slot = 0; slot < call->type->slot_count; slot++)
        if (call->columns[slot]) columns[slot] = SINEW_NEW(&model->scratch, double, call->group.count);
    *columns[0] = *change_of(call, changes, &model->state.cells[SINEW_TIME_CELL]);
    for (const stretches *list = &call->reads; list; list = list == &call->reads ? &call->in_place : NULL)
        for (const stretch *part = list->items; part && part < list->items + list->count; part++)
            for (size_t j = 0; j < part->count; j++)
                columns[part->slot][part->member + j] = *change_of(call, changes, part->cells + j);
    return columns;
}

static void gather_record_changes(sinew_group_call *call, sinew_group_changes changes) {
    const sinew_pair_store *store = &call->pairs;
    sinew_pair_numbers *found = SINEW_NEW(&call->model->scratch, sinew_pair_numbers, call->group.record_count);
    for (size_t k = 0; k < call->group.record_count; k++)
        for (uint32_t number = 0; number < SINEW_PAIR_NUMBERS; number++)
            found[k][number] =
                changes.cells[sinew_slot_cell(store, store->slots, store->memory->slots.items[k], number) *
                              changes.stride];
    call->group.record_changes = (const sinew_pair_numbers *)found;
}

static void give_changes(const sinew_group_call *call, sinew_group_changes changes, const stretches *results,
                         double *const *columns) {
    for (const stretch *part = results->items; part && part < results->items + results->count; part++)
        for (size_t j = 0; j < part->count; j++) {
            double *change = change_of(call, changes, part->cells + j);
            *change = (results == &call->adds ? *change : 0) + columns[part->slot][part->member + j];
        }
}

void sinew_run_group_tangent(sinew_call whole, sinew_group_changes changes) {
    sinew_group_call *call = (sinew_group_call *)whole.data;
    sinew_gather_group(call);
    double **columns = sinew_gather_group_changes(call, changes);
    if (call->pairs.slots) gather_record_changes(call, changes);
    sinew_tangent_of(call->type)(call->columns, columns, &call->group);
    call->group.record_changes = NULL;
    give_changes(call, changes, &call->writes, columns);
    give_changes(call, changes, &call->adds, columns);
    if (call->pairs.slots) give_record_rates(call, changes.cells, changes.stride);
}

// ---- Records of pairs, under fixed steps ----

bool sinew_records_pairs(const sinew_plan *plan) {
    for (size_t k = 0; k < plan->limiters.count; k++)
        if (advances_records(plan->limiters.items[k])) return true;
    return false;
}

void sinew_record_pairs(sinew_plan *plan, bool drafted) {
    if (!sinew_records_pairs(plan)) return;
    plan->evaluated = false;
    plan->drafting = true;
    if (!drafted) sinew_evaluate(plan);
    plan->evaluated = plan->drafting = false;
    for (size_t k = 0; k < plan->limiters.count; k++) {
        sinew_group_call *call = plan->limiters.items[k];
        if (isnan(call->draft_time)) continue; // as when nothing needs its results
        call->pairs.memory->time = call->draft_time;
        call->draft_time = NAN;
        sinew_adopt_spare_records(call->pairs.memory);
    }
}

// ---- What groups have to say about the step ----

static void gather_limiters(sinew_plan *plan) {
    plan->evaluated = false;
    sinew_evaluate(plan);
    plan->evaluated = false;
    for (size_t k = 0; k < plan->limiters.count; k++) sinew_gather_group(plan->limiters.items[k]);
}

bool sinew_limiters_read_wires(const sinew_plan *plan) {
    for (size_t k = 0; k < plan->limiters.count; k++)
        if (plan->limiters.items[k]->rates) return true;
    return false;
}

void sinew_note_nudged_values(sinew_plan *plan) {
    gather_limiters(plan);
    for (size_t k = 0; k < plan->limiters.count; k++) {
        const sinew_group_call *call = plan->limiters.items[k];
        for (size_t slot = 1; call->rates && slot < call->type->slot_count; slot++)
            if (call->rates[slot]) memcpy(call->rates[slot], call->columns[slot], call->group.count * sizeof(double));
    }
}

static void find_rates(sinew_group_call *call, double nudge) {
    for (size_t slot = 1; slot < call->type->slot_count; slot++)
        for (size_t k = 0; call->rates[slot] && k < call->group.count; k++)
            call->rates[slot][k] = (call->rates[slot][k] - call->columns[slot][k]) / nudge;
}

static bool has_limit(const sinew_group_call *call, bool of_all) {
    const bool has_switches = sinew_switches_pairs(call->type) || sinew_is_traced(call->pairs.members->table->law);
    return *call->type->step_limit && (of_all || !has_switches);
}

bool sinew_limits_steps(const sinew_plan *plan) {
    for (size_t k = 0; k < plan->limiters.count; k++)
        if (has_limit(plan->limiters.items[k], false)) return true;
    return false;
}

double sinew_find_step_limit(sinew_plan *plan, double nudge, bool of_all) {
    double shortest = INFINITY;
    gather_limiters(plan);
    for (size_t k = 0; k < plan->limiters.count; k++) {
        sinew_group_call *call = plan->limiters.items[k];
        if (call->rates) find_rates(call, nudge);
        if (has_limit(call, of_all)) shortest = fmin(shortest, (*call->type->step_limit)(call->columns, &call->group));
    }
    return shortest;
}

static double need_of(sinew_group_call *call, double ahead) {
    call->group.ahead = ahead;
    return *call->type->step_need ? (*call->type->step_need)(call->columns, &call->group) : INFINITY;
}

static const char *path_of(const sinew_group_call *call) {
    return sinew_instance_path(&call->model->scratch, call->pairs.members->parent, call->pairs.instance);
}

static const char *path_of_culprit(const sinew_group_call *call) {
    const uint32_t member = call->pairs.first + (uint32_t)call->group.culprit;
    return sinew_member_path(call->model, call->pairs.members->table, sinew_row_of(call->pairs.members, member));
}

// Down to two figures, so that the step that is named will do.
static double rounded_down(double step) {
    const double unit = pow(10, floor(log10(step)) - 1);
    return step > 0 ? floor(step / unit) * unit : 0;
}

static bool falls_short(double need, double step) {
    return need < step * (1 - 1e-9);
}

double sinew_step_for_all(sinew_plan *plan) {
    double step = INFINITY;
    gather_limiters(plan);
    for (size_t k = 0; k < plan->limiters.count; k++) step = fmin(step, need_of(plan->limiters.items[k], INFINITY));
    return step;
}

bool sinew_step_suits_all(sinew_plan *plan, double step) {
    return !falls_short(sinew_step_for_all(plan), step);
}

void sinew_check_step_need(sinew_plan *plan, double step, double nudge) {
    if (nudge != 0) gather_limiters(plan);
    for (size_t k = 0; k < plan->limiters.count; k++) {
        sinew_group_call *call = plan->limiters.items[k];
        if (call->rates) find_rates(call, nudge);
        const double need = need_of(call, 2 * step); // twice, since the members may gather speed
        if (falls_short(need, step))
            sinew_raise(&call->model->fault, SINEW_FAILED, sinew_place_of(call->pairs.members->parent),
                        "a fixed step of %g cannot resolve what %s does to %s at t = %.9g; make run.dt %.2g or less, "
                        "or leave the steps to error control",
                        step, path_of(call), path_of_culprit(call), call->group.time, rounded_down(need));
    }
}

void sinew_check_groups(sinew_plan *plan) {
    if (plan->limiters.count > 0) gather_limiters(plan);
    for (size_t k = 0; k < plan->limiters.count; k++) {
        sinew_group_call *call = plan->limiters.items[k];
        if (!*call->type->group_check || call->wired || call->assigned) continue;
        const char *fault = (*call->type->group_check)(call->columns, &call->group);
        if (fault)
            sinew_refuse(&call->model->fault, sinew_place_of(call->pairs.members->parent), "%s %s", path_of(call),
                         fault);
    }
}

// ---- Wiring ----

size_t sinew_group_width(const sinew_node *node, size_t instance) {
    size_t width = 0;
    for (size_t k = 0; k < node->member->uses.count; k++)
        if (node->member->uses.items[k].kind == SINEW_READS && node->member->uses.items[k].slot)
            width += node->member->uses.items[k].width;
    return width * (node->array->starts[instance + 1] - node->array->starts[instance]);
}

// Members that lack an optional port are in no stretch.
static double *make_column(sinew_group_call *call, const sinew_use *use, uint32_t component) {
    const size_t count = call->group.count;
    stretches *list = use->kind == SINEW_READS ? &call->reads : use->kind == SINEW_ADDS ? &call->adds : &call->writes;
    const size_t first = list->count;
    for (uint32_t k = 0; k < count && component < use->width; k++) {
        uint32_t row = sinew_row_of(call->pairs.members, call->pairs.first + k);
        const sinew_variable *variable = sinew_reach_of(call->model, use, &row);
        if (variable->absent || use->kind == SINEW_DISCARDED) continue;
        call->wired |= use->kind == SINEW_READS && variable->wired;
        call->moves[use->slot + component] |=
            use->kind == SINEW_READS && (variable->field.role == SINEW_STATE || sinew_is_computed(variable));
        call->computed |= use->kind == SINEW_READS && sinew_is_computed(variable);
        call->assigned |= use->kind == SINEW_READS && variable->assigned;
        double *cell = &call->model->state.cells[sinew_cell_of(variable, component, row)];
        stretch *last = list->count > first ? &list->items[list->count - 1] : NULL;
        if (last && last->cells + last->count == cell && last->member + last->count == k)
            last->count++;
        else
            SINEW_APPEND(call->arena, *list, (stretch){cell, NULL, k, 1, use->slot + component});
    }
    if (use->kind == SINEW_READS && list->count > first && list->items[first].count == count) {
        SINEW_APPEND(call->arena, call->in_place, list->items[--list->count]);
        return list->items[first].cells;
    }
    double *column = SINEW_NEW(call->arena, double, count);
    if (list->count == first) SINEW_APPEND(call->arena, call->absent, column);
    for (size_t k = first; k < list->count; k++) list->items[k].buffer = column + list->items[k].member;
    if (use->kind != SINEW_READS) SINEW_APPEND(call->arena, call->results, column);
    return column;
}

static void make_columns(sinew_group_call *call, const sinew_node *member) {
    call->columns = SINEW_NEW(call->arena, double *, call->type->slot_count);
    call->moves = SINEW_NEW(call->arena, bool, call->type->slot_count);
    call->columns[0] = &call->group.time;
    for (const sinew_use *use = member->uses.items; use < member->uses.items + member->uses.count; use++)
        for (uint32_t axis = 0;
             axis < (use->shape == SINEW_VEC || use->shape == SINEW_AXIAL ? SINEW_MAX_DIMENSIONS : use->width); axis++)
            if (use->slot && (use->kind == SINEW_READS || sinew_has_group_update(call->type)))
                call->columns[use->slot + axis] = make_column(call, use, axis);
}

static void add_limiter(sinew_plan *plan, sinew_group_call *call) {
    SINEW_APPEND(call->arena, plan->limiters, call);
    if (!call->wired || !*call->type->step_limit) return;
    call->group.rates = call->rates = SINEW_NEW(call->arena, double *, call->type->slot_count);
    for (size_t slot = 1; slot < call->type->slot_count; slot++)
        if (call->columns[slot]) call->rates[slot] = SINEW_NEW(call->arena, double, call->group.count);
}

static void run_nothing(const void *data) {
    (void)data;
}

sinew_call sinew_emit_group(sinew_emitter *emitter, sinew_plan *plan, const sinew_node *node, uint32_t instance) {
    const size_t count = node->array->starts[instance + 1] - node->array->starts[instance];
    if (count == 0) return (sinew_call){run_nothing, NULL};
    sinew_group_call *call = SINEW_NEW(emitter->arena, sinew_group_call, 1);
    *call = (sinew_group_call){.group = {.count = count, .dimensions = emitter->model->dimensions, .isa = emitter->isa},
                               .type = node->member->table->type,
                               .model = emitter->model,
                               .arena = emitter->arena,
                               .plan = plan,
                               .pairs = sinew_pair_store_of(emitter->model, node->array, instance),
                               .draft_time = NAN};
    make_columns(call, node->member);
    if (plan && sinew_has_group_hooks(call->type) && !call->pairs.members->table->off) add_limiter(plan, call);
    return (sinew_call){run_group, call};
}

void sinew_add_plain_limiters(sinew_plan *plan) {
    sinew_model *model = plan->model;
    sinew_emitter emitter = {.model = model, .arena = &plan->arena, .isa = plan->isa};
    for (size_t k = 0; k < model->graph->nodes.count; k++) {
        const sinew_node *node = model->graph->nodes.items[k];
        if (node->kind != SINEW_UPDATE_NODE || node->early || !sinew_has_group_hooks(node->table->type)) continue;
        for (size_t j = 0; j < node->table->arrays.count; j++) {
            const sinew_node group = {.array = node->table->arrays.items[j], .member = node};
            for (uint32_t instance = 0; group.array->count > 0 && instance < group.array->parent->count; instance++)
                sinew_emit_group(&emitter, plan, &group, instance);
        }
    }
}

// ---- Services ----

// No fault may leave an evaluation, since a solver from another library can be the caller.
static void *allocate_from(sinew_arena *arena, sinew_model *model, size_t count, size_t size) {
    void *memory = sinew_take_or_null(arena, count, size);
    if (!memory) __atomic_store_n(&model->state.stop_requested, true, __ATOMIC_RELAXED);
    return memory;
}

void *sinew_group_allocate(sinew_group *group, size_t count, size_t size) {
    sinew_group_call *call = (sinew_group_call *)group;
    return allocate_from(call->arena, call->model, count, size);
}

sinew_pair_record *sinew_new_records(sinew_group *group, size_t most) {
    sinew_group_call *call = (sinew_group_call *)group;
    sinew_pair_memory *memory = call->pairs.memory;
    if (!is_drafting(call)) return NULL;
    if (memory->spare.items && most <= memory->spare.capacity) return memory->spare.items;
    memory->arena.fault = &call->model->fault;
    memory->spare.items = allocate_from(&memory->arena, call->model, 2 * most + 1, sizeof(sinew_pair_record));
    memory->spare.capacity = memory->spare.items ? 2 * most : 0;
    return memory->spare.items;
}

bool sinew_group_has(const sinew_group *group, const double *column) {
    const sinew_group_call *call = (const sinew_group_call *)group;
    for (size_t k = 0; k < call->absent.count; k++)
        if (call->absent.items[k] == column) return false;
    return true;
}

void *sinew_group_data(sinew_group *group, size_t size) {
    sinew_group_call *call = (sinew_group_call *)group;
    if (!call->data) call->data = sinew_group_allocate(group, 1, size);
    return call->data;
}

void sinew_group_share(sinew_group *group, size_t count, void (*work)(void *context, size_t part), void *context) {
    const sinew_plan *plan = ((sinew_group_call *)group)->plan;
    sinew_pool_run(plan && count > 1 ? plan->pool : NULL, count, work, context);
}
