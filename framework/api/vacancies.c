#include "api/vacancies.h"

#include "api/sim.h"
#include "expr/letter.h"
#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/declare/declare.h"
#include "model/declare/type.h"
#include "model/expand/expand.h"
#include "model/nodes/give.h"
#include "model/table.h"
#include "plan/constrain.h"

#include <sinew/elementary.h>

enum { FEWEST_SPARES = 16, LEAST_TURNOVER = 1024 };

typedef struct sinew_vacant_rows {
    sinew_table *table;
    bool possible;
    sinew_row_ref *members; // the rows of links to all that act on each row, which begin at `starts`
    uint32_t *starts;
    SINEW_LIST_OF(sinew_array *) arrays; // that are vacant
    size_t following;                    // how many of those are copies of the twin
    sinew_array *twin, *newest;
} vacant_rows;

// ---- Which instances can come and go ----

static bool has_only_plain_hooks(const sinew_type *type) {
    for (sinew_moment moment = 0; moment < SINEW_MOMENT_COUNT; moment++)
        if (sinew_hook_of(type, moment) && moment != SINEW_ON_CHECK && moment != SINEW_ON_CONSTRAIN) return false;
    // A limit on the step is that of some member, so a copy of a member leaves it as it is.
    if (sinew_has_group_hooks(type) && *type->group_check) return false;
    return !sinew_has_group_update(type) && !sinew_is_thread_bound(type);
}

// Its rows keep all that they have in their cells.
static bool is_plain(const sinew_table *table) {
    if (!table->type || !has_only_plain_hooks(table->type) || table->ordered || table->withholds) return false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->hidden || variable->field.rate_of || variable->field.zero) return false;
    return true;
}

// Like Gravity: it treats all alike, starts each from zero, and passes on nothing that it learns from one.
static bool acts_on_each_alone(sinew_model *model, const sinew_array *members) {
    const sinew_table *table = members->table;
    if (!has_only_plain_hooks(table->type) || table->links.count > 1 || table->ordered ||
        members->declaration->users.count > 0)
        return false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        const bool input = variable->field.role == SINEW_INPUT;
        if (variable->hidden || (input ? !sinew_shared_by_members(model, members->parent, variable->field.name)
                                       : members->values[variable->index] != NULL))
            return false;
    }
    return true;
}

// Counts the members of each row, or with `places` stores them. An explicit link counts as a use, so it is left out.
static void list_members(sinew_model *model, vacant_rows *rows, uint32_t *places) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        const sinew_link_slot *link = array->is_members ? sinew_member_link(array->table) : NULL;
        if (!link || link->field.reach < SINEW_ALL || array->parent->parent != &model->graph->root) continue;
        bool reaches = false;
        for (uint32_t element = 0; element < array->count; element++) {
            const uint32_t row = sinew_row_of(array, element);
            const sinew_row_ref target = link->targets[row];
            if (target.table != rows->table->id) continue;
            reaches = true;
            if (places)
                rows->members[places[target.row]++] = (sinew_row_ref){array->table->id, row};
            else
                rows->starts[target.row + 1]++;
        }
        if (reaches && !places) rows->possible &= acts_on_each_alone(model, array);
    }
}

// Or NULL if the table can have none.
static vacant_rows *rows_of(sinew_sim *sim, sinew_table *table) {
    sinew_model *model = &sim->model;
    if (!table) return NULL;
    if (!sim->vacancies.by_table)
        sim->vacancies.by_table = SINEW_NEW(&model->build, vacant_rows *, model->graph->tables.count);
    vacant_rows *rows = sim->vacancies.by_table[table->id];
    if (rows) return rows->possible ? rows : NULL;
    rows = SINEW_NEW(&model->build, vacant_rows, 1);
    rows->table = table;
    rows->possible = is_plain(table) && table->links.count == 0 && table->named->table == table && !table->type->key;
    if (rows->possible) {
        rows->starts = SINEW_NEW(&model->build, uint32_t, table->rows + 1);
        list_members(model, rows, NULL);
        for (uint32_t row = 0; row < table->rows; row++) rows->starts[row + 1] += rows->starts[row];
        rows->members = SINEW_NEW(&model->build, sinew_row_ref, rows->starts[table->rows]);
        list_members(model, rows, sinew_duplicate(&model->scratch, rows->starts, table->rows, sizeof *rows->starts));
    }
    sim->vacancies.by_table[table->id] = rows;
    return rows->possible ? rows : NULL;
}

// A live module by itself, with no wire, which nothing names.
static bool stands_alone(const sinew_model *model, const sinew_array *array) {
    if (!array || array->parent != &model->graph->root || array->counted) return false;
    const sinew_declaration *declaration = array->declaration;
    if (declaration->removed || declaration->spare || declaration->users.count > 0) return false;
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names)
        for (uint32_t k = 0; variable->wired && k < variable->width; k++)
            if (model->graph->origins[sinew_cell_of(variable, k, sinew_row_of(array, 0))] == SINEW_WIRED) return false;
    return true;
}

// Islands, and what a viewer or a host is shown, are made from the rows.
static bool allows_vacancies(const sinew_sim *sim) {
    return sim->built && !sim->changed && sim->model.running && !sim->solver.integrator->controlled &&
           !sim->timeline.inspection && !sim->coupling && !sim->model.cases && sim->spec.orderings.count == 0;
}

// ---- Twins ----

static bool find_twin(const sinew_model *model, vacant_rows *rows) {
    if (stands_alone(model, rows->twin)) return true;
    rows->following = 0;
    rows->twin = rows->newest;
    for (size_t k = rows->table->arrays.count; !stands_alone(model, rows->twin);
         rows->twin = rows->table->arrays.items[k])
        if (k-- == 0) return false;
    return true;
}

static bool is_kept(const sinew_variable *variable, bool of_member) {
    const sinew_role role = variable->field.role;
    return role == SINEW_STATE || role == SINEW_HELD || (role == SINEW_INPUT && !of_member);
}

// From `source`, or with NULL from zero. Returns whether that changed anything.
static bool copy_row(sinew_sim *sim, const sinew_table *table, uint32_t row, const uint32_t *source) {
    double *cells = sim->model.state.cells;
    bool changed = false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t k = 0; k < variable->width && is_kept(variable, table->links.count > 0); k++) {
            const double number = source ? cells[sinew_cell_of(variable, k, *source)] : 0;
            double *cell = &cells[sinew_cell_of(variable, k, row)];
            if (sinew_bits_of(*cell) == sinew_bits_of(number)) continue;
            *cell = number;
            changed = true;
            sinew_note_new_value(sim, variable, sinew_cell_of(variable, k, row), false);
        }
    return changed;
}

static bool copy_twin(sinew_sim *sim, const vacant_rows *rows, sinew_array *vacant) {
    const uint32_t from = sinew_row_of(rows->twin, 0), to = sinew_row_of(vacant, 0);
    bool changed = copy_row(sim, rows->table, to, &from);
    for (uint32_t k = 0; k < rows->starts[to + 1] - rows->starts[to]; k++) {
        const sinew_row_ref member = rows->members[rows->starts[to] + k];
        changed |= copy_row(sim, sim->model.graph->tables.items[member.table], member.row,
                            &rows->members[rows->starts[from] + k].row);
    }
    vacant->name = rows->twin->name; // so that a message names what the user knows
    vacant->written = rows->twin->written;
    return changed;
}

// Copies stay copies, unless the program has written to the twin. The first of them shows whether it has.
void sinew_follow_twins(sinew_sim *sim) {
    for (size_t id = 0; sim->vacancies.count > 0 && id < sim->model.graph->tables.count; id++) {
        vacant_rows *rows = sim->vacancies.by_table[id];
        if (!rows || rows->arrays.count == 0) continue;
        if (!find_twin(&sim->model, rows)) {
            sim->changed = true;
            return;
        }
        if (rows->following > 0 && copy_twin(sim, rows, rows->arrays.items[0])) rows->following = 1;
        while (rows->following < rows->arrays.count) copy_twin(sim, rows, rows->arrays.items[rows->following++]);
    }
}

// ---- Leaving ----

static void vacate(sinew_sim *sim, vacant_rows *rows, sinew_array *array) {
    SINEW_APPEND(&sim->model.build, rows->arrays, array);
    sim->vacancies.count++;
}

bool sinew_vacate_row(sinew_sim *sim, sinew_declaration *declaration) {
    sinew_array *array = &declaration->array;
    vacant_rows *rows = allows_vacancies(sim) && array->serial ? rows_of(sim, array->table) : NULL;
    // Rows that do no work must not come to outnumber the rest by much.
    if (!rows || !stands_alone(&sim->model, array) ||
        rows->arrays.count > FEWEST_SPARES + 2 * (rows->table->rows - rows->arrays.count))
        return false;
    vacate(sim, rows, array);
    sim->vacancies.moved = true;
    sim->builds++; // so that handles are looked up again
    return true;
}

bool sinew_vacate_spares(sinew_sim *sim, sinew_declarations spares) {
    for (size_t k = 0; k < spares.count; k++) {
        vacant_rows *rows = rows_of(sim, spares.items[k]->array.table);
        if (!rows || !find_twin(&sim->model, rows)) return false;
        vacate(sim, rows, &spares.items[k]->array);
    }
    sinew_follow_twins(sim);
    return true;
}

// ---- Arriving ----

bool sinew_await_row(sinew_sim *sim, sinew_declaration *declaration) {
    sinew_declarations *arrivals = &sim->vacancies.arrivals;
    if (!allows_vacancies(sim) || !declaration || !declaration->written || declaration->array.serial) return false;
    if (!declaration->arriving) SINEW_APPEND(&sim->model.build, *arrivals, declaration);
    return sim->vacancies.moved = declaration->arriving = true;
}

typedef struct admission {
    sinew_sim *sim;
    sinew_declarations *spares;
    bool done;
} admission;

// A state may start from the states and constants of other modules. Anything else needs the order of a build.
static bool run_starting_wires(sinew_sim *sim, const sinew_array *array, size_t first) {
    sinew_model *model = &sim->model;
    sinew_nodes *nodes = &model->graph->nodes;
    for (; first < nodes->count; first++) {
        const sinew_node *wire = nodes->items[first];
        if (wire->kind != SINEW_WIRE_NODE || !wire->once || !wire->variable) return false;
        for (size_t k = 0; k < wire->terms.count; k++) {
            const sinew_term *term = wire->terms.items[k];
            if (term->kind != SINEW_LOAD || *term->cells == SINEW_ZERO_CELL) continue;
            const sinew_variable *read = sinew_variable_at(model, *term->cells);
            if (!read || sinew_is_computed(read)) return false;
            if (read->table == array->table && sinew_row_of_cell(read, *term->cells) == sinew_row_of(array, 0))
                return false;
        }
        for (uint32_t k = 0; k < wire->width; k++)
            model->state.cells[*wire->targets + k * wire->stride] = sinew_evaluate_element(model, wire, 0, k);
        sinew_check_wire(model, wire, SINEW_INVALID);
    }
    return true;
}

static bool give_values(sinew_sim *sim, const vacant_rows *rows, sinew_array *array) {
    sinew_model *model = &sim->model;
    const uint32_t row = sinew_row_of(array, 0);
    const size_t node_count = model->graph->nodes.count, cell_count = model->graph->cell_count;
    SINEW_LIST_OF(double) before = {0};
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names)
        for (uint32_t k = 0; k < variable->width && is_kept(variable, false); k++) {
            const uint32_t cell = sinew_cell_of(variable, k, row);
            SINEW_APPEND(&model->scratch, before, model->state.cells[cell]);
            model->state.cells[cell] = 0;
            model->graph->origins[cell] = SINEW_UNGIVEN;
        }
    sinew_give_array(model, array);
    if (model->graph->cell_count != cell_count || !run_starting_wires(sim, array, node_count)) return false;
    model->graph->nodes.count = node_count;
    const double *old = before.items;
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names)
        for (uint32_t k = 0; old && k < variable->width && is_kept(variable, false); k++)
            if (sinew_bits_of(*old++) != sinew_bits_of(model->state.cells[sinew_cell_of(variable, k, row)]))
                sinew_note_new_value(sim, variable, sinew_cell_of(variable, k, row), false);
    for (const sinew_row_ref *member = rows->members + rows->starts[row];
         member < rows->members + rows->starts[row + 1]; member++)
        copy_row(sim, model->graph->tables.items[member->table], member->row, NULL);
    return true;
}

static void declare_spares(const admission *job, const vacant_rows *rows) {
    sinew_model *model = &job->sim->model;
    const size_t count =
        FEWEST_SPARES + (rows->table->arrays.count - rows->arrays.count) / 2 + job->sim->vacancies.arrivals.count;
    for (size_t k = 0; k < count; k++)
        SINEW_APPEND(&model->scratch, *job->spares, sinew_declare_spare(model, rows->table->name, k));
}

// What has left is freed only by a build, so there must be one now and then.
static bool is_build_due(const sinew_sim *sim) {
    const sinew_model *model = &sim->model;
    return sim->vacancies.turnover > LEAST_TURNOVER + model->graph->arrays.count + model->graph->cell_count / 32;
}

static bool admit(const admission *job, sinew_declaration *declaration) {
    sinew_sim *sim = job->sim;
    sinew_model *model = &sim->model;
    sinew_array *array = &declaration->array;
    vacant_rows *rows = rows_of(sim, sinew_shape_alone(model, declaration));
    if (!rows) return false;
    if (rows->arrays.count == 0 || is_build_due(sim)) {
        if (find_twin(model, rows)) declare_spares(job, rows);
        return false;
    }
    sinew_expand_in_place_of(model, array, rows->arrays.items[--rows->arrays.count]);
    if (rows->following > rows->arrays.count) rows->following = rows->arrays.count;
    sim->vacancies.count--;
    sim->vacancies.turnover++;
    rows->newest = array;
    for (sinew_override *override = declaration->overrides; override; override = override->next)
        override->fresh = false;
    SINEW_APPEND(&model->build, sim->vacancies.admitted, declaration);
    return give_values(sim, rows, array);
}

static void check_row(sinew_sim *sim, sinew_table *table, uint32_t row) {
    if (!sinew_hook_of(table->type, SINEW_ON_CHECK)) return;
    sinew_model *model = &sim->model;
    sinew_evaluate(&sim->plan);
    const sinew_frame frame = sinew_new_frame(model, sinew_table_node(model, table, SINEW_HOOK_NODE, NULL));
    sinew_run_frame_hook(&frame, row, SINEW_ON_CHECK);
}

static void check_instance(sinew_sim *sim, const sinew_array *array) {
    const vacant_rows *rows = rows_of(sim, array->table);
    const uint32_t row = sinew_row_of(array, 0);
    check_row(sim, array->table, row);
    for (uint32_t k = rows->starts[row]; k < rows->starts[row + 1]; k++)
        check_row(sim, sim->model.graph->tables.items[rows->members[k].table], rows->members[k].row);
}

static void admit_all(void *context) {
    admission *job = context;
    sinew_sim *sim = job->sim;
    const sinew_declarations arrivals = sim->vacancies.arrivals;
    if (sim->mentions_lost) return;
    // One that has no row yet cannot be read, and a param's name may now mean a module.
    for (size_t k = 0; k < arrivals.count; k++)
        if (arrivals.items[k]->removed || sinew_names_find(sim->mentioned, arrivals.items[k]->name) ||
            sinew_names_find(sim->spec.params, arrivals.items[k]->name))
            return;
    if (sim->replan) sinew_compile_plan(&sim->plan);
    for (size_t k = 0; k < arrivals.count; k++)
        if (!admit(job, arrivals.items[k])) return;
    sinew_follow_twins(sim);
    if (sim->changed) return;
    if (sim->replan) sinew_compile_plan(&sim->plan);
    sim->plan.evaluated = false;
    sinew_constrain(&sim->plan, SINEW_AFTER_CHANGE);
    for (size_t k = 0; k < arrivals.count; k++) check_instance(sim, &arrivals.items[k]->array);
    job->done = true;
}

// Whatever is wrong with an arrival, the new build will find it too, and say so.
bool sinew_admit_arrivals(sinew_sim *sim, sinew_declarations *spares) {
    admission job = {sim, spares, false};
    const sinew_fault latest = sim->model.fault;
    sinew_try(&sim->model.fault, admit_all, &job);
    sinew_check_memory(&sim->model.fault);
    sim->model.fault = latest;
    if (!job.done) return false;
    sim->vacancies.arrivals.count = 0;
    sim->vacancies.moved = sim->grown = false;
    sim->mentioned = NULL;
    sim->plan.evaluated = sim->timeline.settled = false;
    sinew_restart_solver(&sim->solver);
    return true;
}

bool sinew_may_see_vacancies(sinew_sim *sim, const char *expression) {
    if (!sinew_are_rows_stale(&sim->vacancies)) return false;
    for (size_t length = 0; expression && *expression; expression += length ? length : 1) {
        length = sinew_word_length(expression);
        const sinew_declaration *named =
            sinew_names_find(sim->spec.declarations, sinew_copy_text(&sim->model.scratch, expression, length));
        if (named && named->array.members) return true;
    }
    return false;
}
