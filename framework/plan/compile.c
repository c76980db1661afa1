// From the schedule's units to the plan's programs.

#include "plan/constrain.h"
#include "plan/finish.h"
#include "plan/group.h"
#include "plan/idle.h"
#include "plan/job.h"

#include <sinew/elementary.h>

// Returns how many of the units at `first` one call takes.
static size_t join_units(const sinew_model *model, const sinew_unit *first, const sinew_unit *end,
                         sinew_block *blocks) {
    const sinew_node *node = first->pass->node;
    const uint32_t cases = model->cases;
    size_t count = 0;
    const sinew_unit *unit = first;
    for (; unit < end && count < SINEW_MOST_BLOCKS && sinew_run_together(first, unit) && unit->pass == first->pass;
         unit++) {
        if (unit->count != first->count || unit->gathered != first->gathered) break;
        // A call adds link by link, but a case alone adds instance by instance.
        if (cases && node->table->links.count > 1 && unit->first / cases != first->first / cases) break;
        if (unit->count > 1 && (unit->first - first->first > SINEW_WIDEST_SPAN - SINEW_LANES ||
                                !sinew_links_alike(node->table, first->first, unit->first)))
            break;
        blocks[count++] = (sinew_block){unit->first, unit->repeated};
    }
    return count;
}

// Makes the minimal and the full call from the units at `first`, and returns the first that it left.
static const sinew_unit *emit_update(sinew_plan *plan, sinew_emitter *emitter, const sinew_unit *first,
                                     const sinew_unit *end, bool skippable, sinew_call calls[2]) {
    const sinew_node *node = first->pass->node;
    sinew_block blocks[SINEW_MOST_BLOCKS];
    sinew_block_batch *batch = NULL;
    const size_t count = join_units(emitter->model, first, end, blocks);
    if (first->count == 1)
        sinew_emit_rows(emitter, node, blocks, count, calls);
    else
        batch = sinew_emit_blocks(emitter, node, blocks, count, first->gathered, first->phase % 2 == 0, calls);
    if (skippable) calls[0] = sinew_skip_when_idle(plan, first, first + count, calls[0], batch);
    return first + count;
}

void sinew_emit_whole_update(sinew_plan *plan, const sinew_node *node, sinew_program *program) {
    sinew_emitter emitter = {.model = plan->model, .arena = &plan->arena, .isa = plan->isa};
    const sinew_pass pass = {.node = (sinew_node *)node, .count = node->count};
    const sinew_units units = sinew_schedule_pass(plan->model, &pass);
    for (const sinew_unit *unit = units.items; units.count > 0 && unit < units.items + units.count;) {
        sinew_call calls[2];
        unit = emit_update(plan, &emitter, unit, units.items + units.count, false, calls);
        sinew_append_call(&plan->arena, program, 0, calls[0]);
    }
}

sinew_additions sinew_list_additions(sinew_emitter *emitter, const sinew_pass *pass) {
    const sinew_units units = sinew_schedule_pass(emitter->model, pass);
    sinew_additions list = {0};
    for (size_t first = 0, count = 0; first < units.count; first += count) {
        const sinew_unit *unit = &units.items[first];
        sinew_block blocks[SINEW_MOST_BLOCKS];
        count = unit->count == 1 ? 1 : join_units(emitter->model, unit, units.items + units.count, blocks);
        if (unit->count == 1)
            sinew_list_row_additions(emitter->model, pass->node, unit->first, &list);
        else
            sinew_list_block_additions(emitter, pass->node, blocks, count, unit->gathered, &list);
    }
    return list;
}

static size_t last_of(const size_t *ends, size_t count) {
    return count > 0 ? ends[count - 1] : 0;
}

void sinew_append_to_task(sinew_plan *plan, sinew_phased_program *program, sinew_call call) {
    sinew_append_call(&plan->arena, &program->calls, last_of(program->task_ends.items, program->task_ends.count), call);
}

void sinew_end_task(sinew_plan *plan, sinew_phased_program *program, bool end_phase) {
    if (program->calls.count > last_of(program->task_ends.items, program->task_ends.count))
        SINEW_APPEND(&plan->arena, program->task_ends, program->calls.count);
    if (end_phase && program->task_ends.count > last_of(program->phase_ends.items, program->phase_ends.count))
        SINEW_APPEND(&plan->arena, program->phase_ends, program->task_ends.count);
}

static void find_unknowns(const void *data) {
    const sinew_solving *solving = data;
    for (uint32_t k = 0; k < solving->copy_count; k++)
        solving->cells[solving->first_copy + k] = solving->cells[solving->sums[k]];
    solving->solve(solving->system);
}

static const sinew_unit *emit(sinew_plan *plan, sinew_emitter *emitter, const sinew_unit *unit, const sinew_unit *end,
                              const bool *skippable) {
    const sinew_pass *pass = unit->pass;
    sinew_node_kind kind = pass->node->kind;
    const sinew_unit *next = unit + 1;
    const char *data = plan->arena.next;
    sinew_call calls[2];
    if (kind == SINEW_ORDER_NODE) return next;
    plan->grouped |= sinew_runs_alone(pass->node);
    if (kind == SINEW_FINISH_NODE)
        next = sinew_emit_finishing(plan, unit, end, skippable, calls);
    else if (kind == SINEW_UPDATE_NODE)
        next = emit_update(plan, emitter, unit, end, skippable[pass->node->table->id], calls);
    else if (kind == SINEW_SOLVE_NODE)
        calls[0] = calls[1] = (sinew_call){find_unknowns, pass->node->solving};
    else if (kind == SINEW_GROUP_NODE)
        calls[0] = calls[1] = sinew_emit_group(emitter, plan, pass->node, unit->first);
    else
        calls[0] = calls[1] = sinew_emit_expression(emitter, pass->node, unit->elements, unit->count);
    const sinew_call enough = calls[pass->full];
    if (pass->needed && plan->jobs) sinew_add_job(plan, enough, unit, next, data);
    if (pass->needed && !plan->jobs) sinew_append_to_task(plan, &plan->minimal, enough);
    sinew_append_to_task(plan, kind == SINEW_FINISH_NODE ? &plan->finishing : &plan->full, calls[1]);
    return next;
}

static bool is_alike(const sinew_model *model, const sinew_variable *variable) {
    const sinew_table *table = variable->table;
    if (!sinew_stays_constant(variable) || table->rows <= SINEW_LANES || !sinew_has_update(table->type)) return false;
    for (uint32_t component = 0; component < variable->width; component++) {
        const double *column = &model->state.cells[sinew_cell_of(variable, component, 0)];
        if (memcmp(column, column + 1, (table->rows - 1) * sizeof *column) != 0) return false;
    }
    return true;
}

static bool stays_zero(const sinew_model *model, const sinew_variable *variable) {
    if (!sinew_stays_constant(variable)) return false;
    const double *cells = &model->state.cells[variable->cell];
    for (size_t k = 0; k < (size_t)variable->width * variable->table->stride; k++)
        if (sinew_bits_of(cells[k]) != 0) return false;
    return true;
}

// Marks those that the plan will count on.
static void find_constants(const sinew_model *model, sinew_table *table) {
    table->bare = table->law != NULL;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        table->bare = table->bare && (!sinew_is_optional_vector(&variable->field) || stays_zero(model, variable));
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        variable->uniform = variable->alike = is_alike(model, variable);
        variable->dormant = (table->bare && sinew_is_optional_vector(&variable->field)) ||
                            (variable->enables && stays_zero(model, variable));
    }
}

static void emit_units(sinew_plan *plan, const sinew_units *units) {
    sinew_model *model = plan->model;
    sinew_emitter *emitters = SINEW_NEW(&model->scratch, sinew_emitter, plan->subdomain_count + 1);
    for (size_t k = 0; k <= plan->subdomain_count; k++)
        emitters[k] = (sinew_emitter){.model = model,
                                      .arena = &plan->arena,
                                      .isa = plan->isa,
                                      .time = plan->jobs ? &plan->subdomains[k].time : NULL};
    const bool *skippable = sinew_find_skippable(plan);
    for (const sinew_unit *unit = units->items, *end = unit + units->count; unit < end;) {
        sinew_arena mark = model->scratch;
        uint32_t subdomain = plan->subdomain_of[unit->tile], phase = unit->phase;
        // Growing by steps to the size of its neighbour's would leave each smaller one behind.
        if (subdomain > 0 && !emitters[subdomain].workspace)
            sinew_workspace(&emitters[subdomain], emitters[subdomain - 1].workspace_size);
        unit = emit(plan, &emitters[subdomain], unit, end, skippable);
        sinew_rewind(&model->scratch, mark);
        bool end_phase = unit == end || unit->phase != phase;
        if (!end_phase && plan->subdomain_of[unit->tile] == subdomain) continue;
        end_phase = end_phase || sinew_runs_alone(unit->pass->node);
        sinew_end_task(plan, &plan->minimal, end_phase);
        sinew_end_task(plan, &plan->full, end_phase);
        sinew_end_task(plan, &plan->finishing, end_phase);
    }
    sinew_tighten(plan, &plan->minimal.calls);
}

static sinew_phased_program minimal_program_of_jobs(sinew_plan *plan) {
    size_t count = plan->jobs->list.count;
    sinew_turn *turns = SINEW_NEW(&plan->model->scratch, sinew_turn, count);
    for (size_t k = 0; k < count; k++)
        turns[k] = (sinew_turn){&plan->jobs->list.items[k], 0, plan->jobs->list.items[k].phase};
    return sinew_program_of_turns(plan, turns, count);
}

void sinew_clear_plan(sinew_plan *plan) {
    sinew_clear(&plan->arena);
    sinew_clear(&plan->notes);
    plan->minimal = plan->full = plan->finishing = plan->fused = (sinew_phased_program){0};
    plan->turning = (sinew_program){0};
    memset(&plan->limiters, 0, sizeof plan->limiters);
}

void sinew_compile_plan(sinew_plan *plan) {
    sinew_model *model = plan->model;
    sinew_arena mark = model->scratch;
    sinew_clear_plan(plan);
    plan->sums_in_use = true;
    plan->evaluated = plan->grouped = false;
    plan->translation = (sinew_translation){0};
    plan->stepper = NULL;
    for (size_t k = 0; k < model->graph->tables.count; k++) find_constants(model, model->graph->tables.items[k]);
    sinew_find_constraints(plan);

    sinew_schedule schedule = sinew_make_schedule(model, plan->passes);
    plan->subdomain_count = schedule.subdomain_count;
    plan->subdomain_of = sinew_duplicate(&plan->arena, schedule.subdomain_of, model->graph->tile_count + 1,
                                         sizeof *schedule.subdomain_of);
    plan->subdomains = sinew_take_aligned(&plan->arena, plan->subdomain_count, sizeof *plan->subdomains);
    plan->jobs = sinew_make_jobs(plan);
    emit_units(plan, &schedule.units);
    sinew_add_plain_limiters(plan);
    sinew_rewind(&model->scratch, mark);
    if (plan->jobs) plan->minimal = minimal_program_of_jobs(plan);
    sinew_rewind(&model->scratch, mark);
    sinew_fuse_stages(plan, plan->fused_stages);
    model->planned = true;
}
