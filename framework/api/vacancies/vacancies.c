#include "api/vacancies/vacancies.h"

#include "api/sim.h"
#include "api/vacancies/families.h"
#include "base/sets.h"
#include "base/sort.h"
#include "expr/letter.h"
#include "model/build.h"
#include "model/cells.h"
#include "model/declare/declare.h"
#include "model/nodes/give.h"
#include "model/table.h"
#include "plan/constrain.h"

#include <sinew/elementary.h>

enum { FEW_VACANCIES = 16, LEAST_TURNOVER = 1024 };

// What a viewer or a host is shown is made from the rows.
static bool allows_vacancies(const sinew_sim *sim) {
    return sim->built && !sim->changed && sim->model.running && !sim->timeline.inspection && !sim->coupling &&
           !sim->model.cases && sim->spec.orderings.count == 0;
}

static size_t count_removed(const sinew_family *family) {
    size_t count = 0;
    for (size_t k = 0; k < family->arrays.count; k++) count += family->arrays.items[k]->declaration->removed;
    return count;
}

// ---- The numbers of a family ----

typedef struct kept_cell {
    const sinew_variable *variable;
    uint32_t cell;
    double number;
} kept_cell;

typedef SINEW_LIST_OF(kept_cell) kept_cells;

static void list_row(sinew_model *model, const sinew_table *table, uint32_t row, bool inputs, kept_cells *list) {
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        const sinew_role role = variable->field.role;
        if (role == SINEW_OUTPUT || role == SINEW_SUM || (role == SINEW_INPUT && !inputs)) continue;
        for (uint32_t k = 0; k < variable->width; k++) {
            const uint32_t cell = sinew_cell_of(variable, k, row);
            SINEW_APPEND(&model->scratch, *list, (kept_cell){variable, cell, model->state.cells[cell]});
        }
    }
}

// In the same order for all of a kind.
static kept_cells list_cells(sinew_model *model, const sinew_family *family) {
    kept_cells list = {0};
    for (size_t k = 0; k < family->arrays.count; k++) {
        const sinew_array *array = family->arrays.items[k];
        for (uint32_t element = 0; !array->members && element < array->count; element++)
            list_row(model, array->table, sinew_row_of(array, element), true, &list);
    }
    for (size_t k = 0; k < family->members.count; k++)
        list_row(model, model->graph->tables.items[family->members.items[k].table], family->members.items[k].row, false,
                 &list);
    return list;
}

static void note_changes(sinew_sim *sim, kept_cells before) {
    for (size_t k = 0; k < before.count; k++) {
        const kept_cell old = before.items[k];
        if (sinew_bits_of(old.number) != sinew_bits_of(sim->model.state.cells[old.cell]))
            sinew_note_new_value(sim, old.variable, old.cell, false);
    }
    sim->plan.evaluated = sim->timeline.settled = false;
}

// ---- Twins ----

static bool find_twin(sinew_family_kind *kind) {
    if (kind->twin && !kind->twin->vacant) return true;
    kind->twin = kind->newest;
    for (size_t k = kind->all.count; !kind->twin || kind->twin->vacant; kind->twin = kind->all.items[k])
        if (k-- == 0) return false;
    return true;
}

static void copy_twin(sinew_sim *sim, const sinew_family *twin, const sinew_family *vacant) {
    sinew_model *model = &sim->model;
    const sinew_arena mark = model->scratch;
    const kept_cells from = list_cells(model, twin), to = list_cells(model, vacant);
    for (size_t k = 0; k < to.count && k < from.count; k++) {
        model->state.cells[to.items[k].cell] = from.items[k].number;
        model->graph->origins[to.items[k].cell] = model->graph->origins[from.items[k].cell];
    }
    note_changes(sim, to);
    for (size_t k = 0; k < vacant->arrays.count; k++) vacant->arrays.items[k]->successor = twin->arrays.items[k];
    sinew_rewind(&model->scratch, mark);
}

bool sinew_follow_twins(sinew_sim *sim) {
    const sinew_family_index *index = sim->vacancies.index;
    for (size_t k = 0; k < index->kinds.count; k++) {
        sinew_family_kind *kind = index->kinds.items[k];
        if (kind->vacant.count > 0 && !find_twin(kind)) return false;
        while (kind->following < kind->vacant.count) copy_twin(sim, kind->twin, kind->vacant.items[kind->following++]);
    }
    sim->vacancies.outdated = false;
    sinew_restart_solver(&sim->solver);
    return !sim->changed;
}

void sinew_note_write_to(sinew_sim *sim, const sinew_array *array) {
    const sinew_family *family = array->declaration ? array->declaration->family : NULL;
    if (!family || !family->kind || family->kind->twin != family) return;
    family->kind->following = 0;
    sim->vacancies.outdated = true;
}

// ---- Leaving ----

bool sinew_note_departure(sinew_sim *sim, sinew_declaration *declaration) {
    if (!allows_vacancies(sim) || !declaration->array.serial) return false;
    SINEW_APPEND(&sim->model.build, sim->vacancies.departures, declaration);
    sim->builds++; // so that handles are looked up again
    return true;
}

static bool vacate(sinew_sim *sim, sinew_family *family) {
    sinew_family_kind *kind = family->kind;
    if (family->vacant) return true;
    if (!kind || count_removed(family) < family->arrays.count) return false;
    family->vacant = true;
    SINEW_APPEND(&sim->model.build, kind->vacant, family);
    sim->vacancies.count++;
    if (kind->twin == family) kind->twin = NULL, kind->following = 0;
    return true;
}

// ---- Names ----

// Gives the name to put in place of a module's, or NULL to leave it.
typedef const char *renamer(void *context, sinew_declaration *named);

static const char *rename_in_text(sinew_model *model, const char *text, renamer *rename, void *context) {
    const char *done = "", *rest = text;
    for (size_t at = 0, length = 0; text[at]; at += length ? length : 1) {
        length = sinew_word_length(text + at);
        if (length == 0 || (at > 0 && text[at - 1] == '.')) continue;
        sinew_declaration *named =
            sinew_names_find(model->spec->declarations, sinew_copy_text(&model->scratch, text + at, length));
        const char *name = named ? rename(context, named) : NULL;
        if (!name) continue;
        done = sinew_print(&model->scratch, "%s%.*s%s", done, (int)(text + at - rest), rest, name);
        rest = text + at + length;
    }
    return *done ? sinew_print(&model->scratch, "%s%s", done, rest) : text;
}

// A copy in scratch memory.
static sinew_value rename_in(sinew_model *model, sinew_value value, renamer *rename, void *context) {
    if (value.kind == SINEW_TEXT) value.text = rename_in_text(model, value.text, rename, context);
    sinew_value *items = SINEW_NEW(&model->scratch, sinew_value, value.count);
    for (size_t k = 0; k < value.count; k++) items[k] = rename_in(model, value.items[k], rename, context);
    value.items = items;
    return value;
}

bool sinew_may_see_vacancies(sinew_sim *sim, const char *expression) {
    if (!sinew_are_rows_stale(&sim->vacancies)) return false;
    for (size_t length = 0; expression && *expression; expression += length ? length : 1) {
        length = sinew_word_length(expression);
        const sinew_declaration *named =
            sinew_names_find(sim->spec.declarations, sinew_copy_text(&sim->model.scratch, expression, length));
        if (named && sinew_finds_members(named->array.members)) return true;
    }
    return false;
}

// ---- The values of an arrival ----

// A state may start from the family's own wires, and from the states and constants of any module. Anything else needs
// the order of a build. What is still to be found is NaN.
static bool can_run(const sinew_model *model, const sinew_family *home, const sinew_node *wire) {
    for (size_t k = 0; k < wire->terms.count; k++)
        for (size_t j = 0; j < sinew_load_count(wire, wire->terms.items[k]); j++) {
            const uint32_t cell = wire->terms.items[k]->cells[j];
            if (cell == SINEW_ZERO_CELL) continue;
            if (!sinew_variable_at(model, cell) || isnan(model->state.cells[cell])) return false;
            if (sinew_is_state(model, cell) || sinew_holds_still(model, cell)) continue;
            if (model->graph->origins[cell] != SINEW_WIRED || sinew_family_at(model, cell) != home) return false;
        }
    return true;
}

static void write_targets(sinew_model *model, const sinew_node *wire, bool known) {
    for (uint32_t element = 0; element < wire->count; element++)
        for (uint32_t k = 0; k < wire->width; k++)
            model->state.cells[wire->targets[element] + k * wire->stride] =
                known ? sinew_evaluate_element(model, wire, element, k) : (double)NAN;
}

// It reorders the list.
static bool find_starts(sinew_model *model, const sinew_family *home, sinew_nodes wires) {
    for (size_t k = 0; k < wires.count; k++) write_targets(model, wires.items[k], false);
    for (size_t before = 0; before != wires.count;) {
        before = wires.count;
        for (size_t k = wires.count; k-- > 0;) {
            if (!can_run(model, home, wires.items[k])) continue;
            write_targets(model, wires.items[k], true);
            sinew_check_wire(model, wires.items[k], SINEW_INVALID);
            wires.items[k] = wires.items[--wires.count];
        }
    }
    for (size_t k = 0; k < wires.count; k++)
        if (wires.items[k]->once) return false;
    return true;
}

// Only with rows can its wires be bound. Returns whether they are those that the home has, and its values are known.
static bool try_out(sinew_sim *sim, const sinew_family *family, sinew_family *home) {
    sinew_model *model = &sim->model;
    const kept_cells before = list_cells(model, home);
    for (size_t k = 0; k < before.count; k++) {
        model->state.cells[before.items[k].cell] = 0;
        model->graph->origins[before.items[k].cell] = SINEW_UNGIVEN;
    }
    const sinew_nodes wires = sinew_give_newcomers(model, family->arrays.items, home->arrays.items, home->arrays.count);
    const uint64_t wiring = home->wiring;
    home->wiring = 0;
    for (size_t k = 0; k < wires.count; k++) sinew_describe_wire(sim->vacancies.index, home, wires.items[k]);
    const bool fits = !home->bound && home->wiring == wiring;
    home->wiring = wiring, home->bound = false;
    if (fits && find_starts(model, home, wires)) {
        note_changes(sim, before);
        return true;
    }
    for (size_t k = 0; k < before.count; k++) model->state.cells[before.items[k].cell] = before.items[k].number;
    home->kind->following = 0;
    return false;
}

// ---- Arriving ----

bool sinew_note_arrival(sinew_sim *sim, sinew_declaration *declaration) {
    if (!declaration || !declaration->written || declaration->array.serial) return false;
    declaration->added_at = sim->time;
    if (!allows_vacancies(sim)) return false;
    if (declaration->arrival) return true;
    SINEW_APPEND(&sim->model.build, sim->vacancies.arrivals, declaration);
    declaration->arrival = (uint32_t)sim->vacancies.arrivals.count;
    return true;
}

static void move_in(sinew_sim *sim, const sinew_family *family, sinew_family *home) {
    sinew_family_kind *kind = home->kind;
    sinew_adopt_newcomers(&sim->model, family->arrays.items, home->arrays.items, home->arrays.count);
    for (size_t k = 0; k < home->arrays.count; k++) {
        sinew_array *array = home->arrays.items[k] = family->arrays.items[k];
        sinew_declaration *declaration = array->declaration;
        if (array != &declaration->array) continue;
        declaration->family = home;
        declaration->arrival = 0;
        for (sinew_override *override = declaration->overrides; override; override = override->next)
            override->fresh = false;
        SINEW_APPEND(&sim->model.build, sim->vacancies.admitted, declaration);
    }
    home->vacant = false;
    kind->newest = home;
    kind->vacant.count--;
    if (kind->following > kind->vacant.count) kind->following = kind->vacant.count;
    sim->vacancies.count--;
    sim->vacancies.turnover++;
}

// Returns the family that has taken them in, or NULL.
static sinew_family *admit(sinew_sim *sim, sinew_declarations modules) {
    sinew_model *model = &sim->model;
    const sinew_family_index *index = sim->vacancies.index;
    sinew_shape_newcomers(model, modules);
    sinew_family *family = SINEW_NEW(&model->scratch, sinew_family, 1), *home = NULL;
    family->arrays.items = model->graph->arrays.items + index->array_count;
    family->arrays.count = model->graph->arrays.count - index->array_count;
    for (size_t k = 0; k < modules.count; k++) modules.items[k]->family = family;
    sinew_describe_arrays(index, family);
    for (size_t k = 0; k < modules.count; k++) modules.items[k]->family = NULL;
    for (size_t k = 0; !family->bound && !home && k < index->kinds.count; k++) {
        sinew_family_kind *kind = index->kinds.items[k];
        if (kind->all.items[0]->shape != family->shape) continue;
        kind->arrivals++;
        kind->full = kind->vacant.count == 0;
        if (!kind->full && try_out(sim, family, kind->vacant.items[kind->vacant.count - 1]))
            move_in(sim, family, home = kind->vacant.items[kind->vacant.count - 1]);
    }
    return home;
}

typedef struct joining {
    uint32_t *sets, own;
} joining;

static const char *join_arrival(void *context, sinew_declaration *named) {
    const joining *job = context;
    if (named->arrival) sinew_join_sets(job->sets, job->own, named->arrival - 1);
    return NULL;
}

// By their first members, and in their own order within each family.
static const sinew_keyed *sort_into_families(sinew_model *model, sinew_declarations arrivals) {
    joining job = {sinew_new_sets(&model->scratch, arrivals.count), 0};
    for (; job.own < arrivals.count; job.own++) {
        const sinew_declaration *own = arrivals.items[job.own];
        rename_in(model, *own->written, join_arrival, &job);
        for (const sinew_override *override = own->overrides; override; override = override->next)
            rename_in(model, *override->value, join_arrival, &job);
    }
    sinew_keyed *order = SINEW_NEW(&model->scratch, sinew_keyed, arrivals.count);
    for (uint32_t k = 0; k < arrivals.count; k++) order[k] = (sinew_keyed){sinew_set_of(job.sets, k), k};
    sinew_sort(&model->scratch, order, arrivals.count);
    return order;
}

static bool admit_all(sinew_sim *sim, sinew_families *homes) {
    sinew_model *model = &sim->model;
    const sinew_declarations arrivals = sim->vacancies.arrivals;
    for (size_t k = 0; k < arrivals.count; k++) // a param's name may now mean a module
        if (arrivals.items[k]->removed || sinew_names_find(sim->spec.params, arrivals.items[k]->name)) return false;
    const sinew_keyed *order = sort_into_families(model, arrivals);
    for (size_t first = 0, end = 0; first < arrivals.count; first = end) {
        const sinew_arena mark = model->scratch;
        sinew_declarations modules = {0};
        for (; end < arrivals.count && order[end].key == order[first].key; end++)
            SINEW_APPEND(&model->scratch, modules, arrivals.items[order[end].value]);
        sinew_family *home = admit(sim, modules);
        if (!home) return false;
        sinew_rewind(&model->scratch, mark);
        SINEW_APPEND(&model->scratch, *homes, home);
    }
    return true;
}

static void check_row(sinew_sim *sim, sinew_table *table, uint32_t row) {
    if (!sinew_hook_of(table->type, SINEW_ON_CHECK)) return;
    sinew_model *model = &sim->model;
    sinew_evaluate(&sim->plan);
    const sinew_frame frame = sinew_new_frame(model, sinew_table_node(model, table, SINEW_HOOK_NODE, NULL));
    sinew_run_frame_hook(&frame, row, SINEW_ON_CHECK);
}

static void check_family(sinew_sim *sim, const sinew_family *family) {
    for (size_t k = 0; k < family->arrays.count; k++) {
        const sinew_array *array = family->arrays.items[k];
        for (uint32_t element = 0; !array->members && element < array->count; element++)
            check_row(sim, array->table, sinew_row_of(array, element));
    }
    for (size_t k = 0; k < family->members.count; k++)
        check_row(sim, sim->model.graph->tables.items[family->members.items[k].table], family->members.items[k].row);
}

// What has left is freed only by a build, so there must be one now and then. Nor must rows that do no work come to
// outnumber the rest by much.
static bool is_build_due(const sinew_sim *sim) {
    const sinew_family_index *index = sim->vacancies.index;
    for (size_t k = 0; k < index->kinds.count; k++)
        if (3 * index->kinds.items[k]->vacant.count > FEW_VACANCIES + 2 * index->kinds.items[k]->all.count) return true;
    return sim->vacancies.turnover > LEAST_TURNOVER + index->array_count + sim->model.graph->cell_count / 32;
}

static void move_modules(void *context) {
    sinew_sim *sim = context;
    sinew_vacancies *vacancies = &sim->vacancies;
    sinew_families homes = {0};
    if (!vacancies->index) vacancies->index = sinew_index_families(&sim->model);
    for (size_t k = 0; k < vacancies->departures.count; k++)
        if (!vacate(sim, vacancies->departures.items[k]->family)) return;
    if (sim->mentions_lost || !admit_all(sim, &homes) || is_build_due(sim) || !sinew_follow_twins(sim)) return;
    if (sim->replan) sinew_compile_plan(&sim->plan);
    sinew_constrain(&sim->plan, SINEW_AFTER_CHANGE);
    for (size_t k = 0; k < homes.count; k++) check_family(sim, homes.items[k]);
    for (size_t k = 0; k < sim->timeline.bounded_wires.count; k++) {
        sinew_evaluate(&sim->plan);
        sinew_check_wire(&sim->model, sim->timeline.bounded_wires.items[k], SINEW_INVALID);
    }
    vacancies->arrivals.count = vacancies->departures.count = 0;
}

// Whatever is wrong with an arrival, the new build will find it too, and say so.
bool sinew_move_modules(sinew_sim *sim) {
    const sinew_fault latest = sim->model.fault;
    sinew_try(&sim->model.fault, move_modules, sim);
    sinew_check_memory(&sim->model.fault);
    sim->model.fault = latest;
    if (sinew_have_modules_moved(&sim->vacancies)) return false;
    sim->grown = false;
    sim->mentioned = NULL;
    return true;
}

// ---- Spares ----

typedef struct copying {
    sinew_model *model;
    const sinew_family *family;
    size_t number;
} copying;

static const char *name_spare(void *context, sinew_declaration *named) {
    const copying *job = context;
    return named->family == job->family ? sinew_print(&job->model->scratch, "%s_spare_%zu", named->name, job->number)
                                        : NULL;
}

static const sinew_value *copy_entry(copying *job, const sinew_value *entry) {
    sinew_value copy = rename_in(job->model, *entry, name_spare, job);
    copy.key = rename_in_text(job->model, entry->key, name_spare, job);
    return sinew_duplicate(&job->model->scratch, &copy, 1, sizeof copy);
}

static void copy_family(sinew_sim *sim, const sinew_family *family, size_t number, sinew_declarations *spares) {
    sinew_model *model = &sim->model;
    copying job = {model, family, number};
    for (size_t k = 0; k < family->arrays.count; k++) {
        const sinew_declaration *original = family->arrays.items[k]->declaration;
        if (family->arrays.items[k] != &original->array) continue;
        const sinew_value *entry = copy_entry(&job, original->written);
        sinew_declare_module(model, entry);
        sinew_declaration *spare = sinew_names_find(model->spec->declarations, entry->key);
        SINEW_APPEND(&model->scratch, *spares, spare);
        spare->added_at = sim->time;
        for (const sinew_override *override = original->overrides; override; override = override->next)
            sinew_declare_override(model, copy_entry(&job, override->value));
    }
}

// A kind that is full grows with the demand, but by about half at most. One that has room gives up half of it.
static size_t count_spares(const sinew_sim *sim, const sinew_family_kind *kind) {
    const size_t live = kind->all.count - kind->vacant.count, demand = kind->arrivals + sim->vacancies.arrivals.count;
    const size_t wanted = FEW_VACANCIES + (!kind->full         ? kind->vacant.count / 2
                                           : live < 4 * demand ? live / 2
                                                               : 2 * demand);
    return wanted < live ? wanted : live - 1;
}

void sinew_declare_spares(sinew_sim *sim, sinew_declarations *spares) {
    const sinew_family_index *index = sim->vacancies.index;
    for (size_t k = 0; index && k < index->kinds.count; k++) {
        sinew_family_kind *kind = index->kinds.items[k];
        if (kind->arrivals == 0 || !find_twin(kind) || count_removed(kind->twin) > 0) continue;
        for (size_t number = count_spares(sim, kind); number-- > 0;) copy_family(sim, kind->twin, number, spares);
    }
}
