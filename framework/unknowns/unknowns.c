// Putting the unknowns into a plan.
#include "unknowns/unknowns.h"

#include "base/sets.h"
#include "base/sort.h"
#include "model/cells.h"
#include "model/nodes/separate.h"
#include "model/nodes/unknown.h"
#include "unknowns/system.h"

enum { BYTES_FOR_UNKNOWN = 600 }; // at the least, with the quantities that lead to its equation

// ---- The equations ----

static void list_declared(sinew_unknowns *system, const sinew_variable *unknown) {
    sinew_model *model = system->model;
    const sinew_variable *guess = sinew_guess_of(unknown), *residual = sinew_residual_variable(unknown);
    for (uint32_t row = 0; row < unknown->table->rows; row++)
        for (uint32_t k = 0; unknown->solved[row] && k < unknown->width; k++) {
            const sinew_equation made = {.unknown = sinew_cell_of(unknown, k, row),
                                         .residual = sinew_cell_of(residual, k, row),
                                         .guess = sinew_cell_of(guess, k, row)};
            if (model->graph->origins[made.guess] == SINEW_UNGIVEN)
                model->state.cells[made.guess] = model->state.cells[made.unknown];
            model->graph->origins[made.guess] = SINEW_CONSTANT;
            SINEW_APPEND(system->arena, system->equations, made);
        }
}

static void list_equations(sinew_unknowns *system, sinew_passes torn) {
    const sinew_model *model = system->model;
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names)
            if (variable->field.zero) list_declared(system, variable);
    for (const sinew_pass *pass = torn.items; pass && pass < torn.items + torn.count; pass++) {
        pass->node->in_equations = true;
        for (size_t k = 0; k < pass->count * pass->node->width; k++) {
            const uint32_t element = sinew_pass_element(pass, k / pass->node->width), component = k % pass->node->width;
            SINEW_APPEND(system->arena, system->equations,
                         (sinew_equation){.unknown = sinew_result_cell(pass->node, element, component)});
        }
    }
}

// ---- The node ----

static void solve(const void *data) {
    sinew_solve_stages((sinew_unknowns *)data);
}

// Its elements are the sets of unknowns that act on each other, so that they say what each reads.
static size_t list_accesses(sinew_unknowns *system) {
    sinew_arena *scratch = &system->model->scratch;
    uint32_t *sets = sinew_join_rows(system);
    for (uint32_t k = 0; k < system->quantities.count; k++) SINEW_EACH_EDGE(edge, system, k)
    if (sinew_quantity_at(system, system->inputs.items[edge])->kind > SINEW_UNKNOWN_QUANTITY &&
        !sinew_quantity_at(system, system->inputs.items[edge])->active &&
        system->starts.items[system->inputs.items[edge] + 1] > system->starts.items[system->inputs.items[edge]])
        sinew_join_sets(sets, k, system->inputs.items[edge]);
    SINEW_LIST_OF(sinew_keyed) found = {0};
    for (uint32_t k = 0; k < system->quantities.count; k++) {
        const uint64_t set = (uint64_t)sinew_set_of(sets, k) << 32;
        const sinew_quantity *own = sinew_quantity_at(system, k);
        if (own->kind == SINEW_UNKNOWN_QUANTITY && own->form == 0)
            SINEW_APPEND(scratch, found, (sinew_keyed){set | own->cell, SINEW_WRITES});
        SINEW_EACH_EDGE(edge, system, k) {
            const sinew_quantity *input = sinew_quantity_at(system, system->inputs.items[edge]);
            if (input->kind != SINEW_KNOWN_QUANTITY || input->cell == SINEW_ZERO_CELL) continue;
            const uint32_t copy = input->cell - system->solving.first_copy;
            SINEW_APPEND(
                scratch, found,
                (sinew_keyed){set | (copy < system->solving.copy_count ? system->solving.sums[copy] : input->cell),
                              SINEW_READS});
        }
    }
    sinew_sort(scratch, found.items, found.count);
    sinew_accesses accesses = {0};
    sinew_quantities starts = {0};
    for (size_t k = 0; k < found.count; k++) {
        const uint64_t key = found.items[k].key;
        if (k == 0 || key >> 32 != found.items[k - 1].key >> 32)
            SINEW_APPEND(system->arena, starts, (uint32_t)accesses.count);
        if (k == 0 || key != found.items[k - 1].key)
            SINEW_APPEND(system->arena, accesses, (sinew_access){(uint32_t)key, found.items[k].value});
    }
    SINEW_APPEND(system->arena, starts, (uint32_t)accesses.count);
    system->solving.starts = starts.items, system->solving.accesses = accesses.items;
    return starts.count - 1;
}

static sinew_pass make_pass(sinew_unknowns *system) {
    sinew_node *node = SINEW_NEW(system->arena, sinew_node, 1);
    system->solving.solve = solve, system->solving.system = system;
    system->solving.cells = system->model->state.cells;
    *node = (sinew_node){.kind = SINEW_SOLVE_NODE, .count = list_accesses(system), .solving = &system->solving};
    return (sinew_pass){node, NULL, node->count, true, false};
}

// ---- The passes around it ----

static void add_elements(sinew_plan *plan, sinew_pass pass, const bool *late, bool wanted) {
    size_t count = 0;
    for (size_t k = 0; k < pass.count; k++) count += late[k] == wanted;
    uint32_t *elements = count > 0 && count < pass.count ? SINEW_NEW(&plan->model->build, uint32_t, count) : NULL;
    for (size_t k = 0, next = 0; elements && k < pass.count; k++)
        if (late[k] == wanted) elements[next++] = sinew_pass_element(&pass, k);
    if (elements) pass.elements = elements, pass.count = count;
    if (count > 0) SINEW_APPEND(&plan->model->build, plan->passes, pass);
}

static bool gives_more_than_rates(const sinew_node *node) {
    for (const sinew_use *use = node->uses.items; use && use < node->uses.items + node->uses.count; use++)
        if (use->kind == SINEW_WRITES && use->variable->read && !use->variable->is_derivative) return true;
    return node->member != NULL;
}

static void arrange_passes(sinew_unknowns *system, sinew_passes passes, bool *const *late) {
    sinew_plan *plan = system->plan;
    plan->passes = (sinew_passes){0};
    for (size_t k = 0; k < passes.count; k++) add_elements(plan, passes.items[k], late[k], false);
    SINEW_APPEND(system->arena, plan->passes, make_pass(system));
    bool *cells = SINEW_NEW(&system->model->scratch, bool, system->model->graph->cell_count);
    for (size_t k = 0; k < system->solving.starts[plan->passes.items[plan->passes.count - 1].count]; k++)
        cells[system->solving.accesses[k].cell] = true;
    const bool *upstream = sinew_mark_upstream(plan, cells);
    for (size_t k = 0; k < plan->passes.count; k++) {
        sinew_pass *pass = &plan->passes.items[k];
        if (upstream[k]) pass->needed = true, pass->full |= gives_more_than_rates(pass->node);
    }
    for (size_t k = 0; k < passes.count; k++) add_elements(plan, passes.items[k], late[k], true);
}

// ---- After a step, or a change ----

// Any other write of such a constant has the model built again.
static void check_assumptions(const sinew_unknowns *system) {
    sinew_model *model = system->model;
    for (const sinew_settled_cell *each = system->assumptions.items;
         each && each < system->assumptions.items + system->assumptions.count; each++) {
        const sinew_place *place = NULL;
        if (model->state.cells[each->cell] == each->number) continue;
        const char *name = sinew_cell_name(model, each->cell, &place);
        sinew_raise(&model->fault, SINEW_FAILED, place,
                    "a module has changed %s from %g, which changes the form of the equations; give it another value "
                    "at the start",
                    name, each->number);
    }
}

static void check_solved(sinew_unknowns *system, sinew_occasion occasion) {
    sinew_evaluate(system->plan);
    if (system->unsolved.block) sinew_blame_unsolved(system, system->unsolved, occasion == SINEW_AT_START);
}

static sinew_correction settle(sinew_projector *projector, sinew_occasion occasion) {
    sinew_unknowns *system = (sinew_unknowns *)projector;
    if (occasion != SINEW_AFTER_STEP) check_assumptions(system);
    system->plan->evaluated = false; // the quantities may be those of a trial
    const sinew_correction shift = sinew_project(system, occasion);
    check_solved(system, occasion);
    if (occasion != SINEW_AFTER_CHANGE && occasion != SINEW_AFTER_KINK) sinew_accept_solution(system);
    system->recently_unsolved.block = NULL;
    return shift;
}

bool sinew_has_invariants(const sinew_plan *plan) {
    return plan->projector && ((const sinew_unknowns *)plan->projector)->projection;
}

bool sinew_solves_through(const sinew_plan *plan, const sinew_law *opaque) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    for (size_t k = 0; system && k < system->quantities.count; k++)
        if (system->quantities.items[k].variant && system->quantities.items[k].variant->opaque == opaque) return true;
    return false;
}

uint32_t sinew_next_invariant(const sinew_plan *plan, size_t *place) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    while (system && *place < system->equations.count) {
        const sinew_equation *each = &system->equations.items[(*place)++];
        if (each->roles[0] == SINEW_INVARIANT && each->residual) return each->residual;
    }
    return 0;
}

double sinew_count_work_of_unknowns(const sinew_plan *plan) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    return 100 * (double)system->stages.count + 2 * (double)system->inputs.count;
}

bool sinew_has_roots(const sinew_plan *plan) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    for (size_t k = 0; system && k < system->stages.count; k++)
        if (!system->stages.items[k].linear) return true;
    return false;
}

sinew_roots sinew_list_roots(const sinew_plan *plan) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    sinew_roots found = {0};
    for (size_t k = 0; k < system->stages.count; k++)
        SINEW_EACH_BLOCK(block, &system->stages.items[k])
            for (uint32_t member = 0; block->roots && member < block->wanted_count; member++)
                if (block->roots[member].guess) SINEW_APPEND(system->arena, found, &block->roots[member]);
    return found;
}

bool sinew_find_roots(sinew_plan *plan) {
    sinew_unknowns *system = (sinew_unknowns *)plan->projector;
    system->following = true, system->undetermined = NULL;
    plan->evaluated = false;
    sinew_evaluate(plan);
    system->following = false;
    return !system->unsolved.block;
}

void sinew_check_solved(const sinew_plan *plan) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    if (system && system->unsolved.block) sinew_blame_unsolved(system, system->unsolved, false);
}

void sinew_blame_fold(const sinew_plan *plan, const sinew_root *root) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    sinew_unsolved lost = {.failure = SINEW_HAS_NO_ROOT, .time = plan->model->state.cells[SINEW_TIME_CELL]};
    for (size_t k = 0; k < system->stages.count; k++)
        SINEW_EACH_BLOCK(block, &system->stages.items[k])
            for (uint32_t member = 0; block->roots && member < block->wanted_count; member++)
                if (root == &block->roots[member]) lost.block = block, lost.unknown = block->members[member];
    sinew_blame_unsolved(system, lost, false);
}

void sinew_explain_unknowns(const sinew_plan *plan) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    if (system && system->recently_unsolved.block) sinew_blame_unsolved(system, system->recently_unsolved, false);
}

sinew_routines sinew_routines_of(const sinew_plan *plan, bool of_stages) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    sinew_routines some = system->routines;
    if (of_stages) some.count = system->stage_routine_count;
    return some;
}

sinew_eliminations sinew_list_eliminations(const sinew_plan *plan, bool of_stages) {
    const sinew_unknowns *system = (const sinew_unknowns *)plan->projector;
    sinew_arena *scratch = &plan->model->scratch;
    sinew_eliminations found = {0};
    sinew_name *seen = NULL;
    for (size_t k = 0; k < system->stages.count + !of_stages; k++) {
        const sinew_equation_blocks *blocks =
            k < system->stages.count ? &system->stages.items[k].blocks : sinew_projection_blocks(system);
        for (size_t j = 0; blocks && j < blocks->homes.count; j++) {
            const sinew_factors *home = blocks->homes.items[j];
            if (sinew_names_find_bytes(seen, &home->program, sizeof(void *))) continue;
            sinew_names_add_bytes(scratch, &seen, SINEW_NEW(scratch, sinew_name, 1), &home->program, sizeof(void *));
            SINEW_APPEND(scratch, found,
                         (sinew_used_elimination){(sinew_elimination *)home->program, (uint32_t)home->lanes});
        }
    }
    return found;
}

void sinew_plan_unknowns(sinew_plan *plan, sinew_orders *orders) {
    sinew_model *model = plan->model;
    sinew_unknowns listed = {.projector = {.project = settle, .note_gaps = sinew_note_gaps},
                             .plan = plan,
                             .model = model,
                             .arena = &model->build};
    plan->passes = orders->running;
    plan->projector = NULL;
    list_equations(&listed, orders->torn);
    if (listed.equations.count == 0) return;
    const sinew_place *place = NULL;
    const double count = (double)listed.equations.count;
    sinew_cell_name(model, listed.equations.items[listed.equations.count / 2].unknown, &place);
    sinew_check_beside(model, BYTES_FOR_UNKNOWN * count, count, "unknowns", place);

    const sinew_arena mark = model->scratch;
    sinew_unknowns *system = sinew_duplicate(&model->build, &listed, 1, sizeof listed);
    system->rules = sinew_make_rules(system->arena);
    bool *const *late = sinew_begin_quantities(system, orders->running);
    if (sinew_separate_switches(model, sinew_late_cells(system))) {
        sinew_rewind(&model->scratch, mark);
        *orders = sinew_order(model);
        sinew_plan_unknowns(plan, orders);
        return;
    }
    sinew_reduce_index(system);
    sinew_find_stages(system);
    sinew_plan_projection(system);
    sinew_end_quantities(system);
    sinew_plan_stages(system);
    arrange_passes(system, orders->running, late);
    plan->projector = &system->projector;
    sinew_rewind(&model->scratch, mark);
}
