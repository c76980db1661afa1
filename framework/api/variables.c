// Reading and writing variables between steps.
#include "api/sim.h"
#include "model/bind/bind.h"
#include "model/declare/declare.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/nodes/feed.h"
#include "model/nodes/give.h"
#include "model/table.h"

typedef struct sinew_handle_slot {
    sinew_name entry;
    sinew_value path;
    uint32_t index;
    uint64_t build; // that the rest belongs to
    uint32_t generation;
    sinew_array *array;
    uint32_t element, component;
    sinew_variable *variable;
    const uint32_t *cells; // several, if the members of a link to many share the value
    size_t count;
    bool computed;
    double constant; // of one of the model's params
} sinew_handle_slot;

typedef struct query {
    sinew_sim *sim;
    const char *text;
    sinew_handle handle;
    double *numbers;
    size_t count;
} query;

static void get(void *context) {
    const query *asked = context;
    sinew_model *model = &asked->sim->model;
    sinew_make_ready(asked->sim);
    sinew_evaluate_shown(&asked->sim->plan);
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, "sinew_get");
    binder.mode = SINEW_FOR_NOW;
    const sinew_value value = {.text = asked->text, .top_level = true};
    sinew_selected selected = sinew_bind_selected(&binder, sinew_parse(&model->scratch, &value));
    size_t width = selected.terms.width, count = selected.terms.unknown ? 0 : selected.inner->count * width;
    if (count != asked->count)
        sinew_refuse(&model->fault, NULL, "\"%s\" gives %zu numbers, not %zu", asked->text, count, asked->count);
    for (size_t k = 0; k < count; k++) asked->numbers[k] = sinew_constant_at(selected.terms.at[k % width], k / width);
}

sinew_status sinew_get(sinew_sim *sim, const char *expression, double *numbers, size_t count) {
    return sinew_guard(sim, get, &(query){.sim = sim, .text = expression, .numbers = numbers, .count = count});
}

// The component that the steps after a variable's name pick.
static uint32_t component_of(const sinew_binder *binder, const sinew_path_walk *walk, const sinew_variable *variable) {
    sinew_terms terms = sinew_new_terms(binder, variable->width);
    terms.quaternion = variable->field.shape == SINEW_QUAT;
    for (uint32_t k = 0; k < terms.width; k++) terms.at[k] = sinew_number_term(binder, k);
    for (size_t k = 1; k < walk->step_count; k++) terms = sinew_bind_postfix(binder, terms, walk->steps[k]);
    if (terms.width != 1)
        sinew_refuse_at(binder->model, walk->steps[0], "a handle is for one number: pick a component, as in .x");
    return (uint32_t)terms.at[0]->number;
}

static void locate(sinew_sim *sim, sinew_handle_slot *slot, sinew_arena *arena) {
    sinew_model *model = &sim->model;
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, "sinew_find");
    const sinew_syntax **steps = NULL, *syntax = sinew_parse(&model->scratch, &slot->path);
    size_t step_count = sinew_path_steps(&model->scratch, syntax, &steps);
    if (step_count == 0)
        sinew_refuse_at(model, syntax, "a handle needs the path of a variable; sinew_get() takes expressions");
    sinew_path_walk walk = sinew_walk_to_variable(&binder, steps, step_count);
    if (walk.starts || walk.unknown) sinew_refuse_at(model, syntax, "a handle is for one number, not a selection");

    const sinew_array *array = slot->array = walk.array;
    slot->variable = sinew_variable_named(array->table, walk.steps[0]->name);
    uint32_t component = component_of(&binder, &walk, slot->variable), first = walk.refs[0].element;
    slot->count = array->is_members ? array->starts[sinew_parent_element(array, first) + 1] - first : 1;
    uint32_t *cells = SINEW_NEW(arena, uint32_t, slot->count);
    for (uint32_t k = 0; k < slot->count; k++)
        cells[k] = sinew_cell_of(slot->variable, component, sinew_row_of(array, first + k));
    slot->cells = cells;
    slot->element = first;
    slot->component = component;
    slot->computed = *cells >= model->graph->states_end && model->graph->origins[*cells] != SINEW_CONSTANT;
    slot->generation = array->declaration ? array->declaration->generation : 0;
    slot->constant = array->declaration ? 0 : slot->variable->constant[component];
    slot->build = sim->builds;
}

static void find(void *context) {
    query *asked = context;
    sinew_sim *sim = asked->sim;
    sinew_arena *arena = &sim->model.arena;
    sinew_make_ready(sim);
    sinew_handle_slot *slot = sinew_names_find(sim->handle_names, asked->text);
    if (!slot) {
        slot = SINEW_NEW(arena, sinew_handle_slot, 1);
        slot->path = (sinew_value){.text = sinew_copy_text(arena, asked->text, strlen(asked->text)), .top_level = true};
        SINEW_APPEND(arena, sim->handles, slot);
        slot->index = (uint32_t)sim->handles.count;
        sinew_names_add(arena, &sim->handle_names, &slot->entry, slot->path.text);
    }
    if (slot->build != sim->builds) locate(sim, slot, &sim->model.build);
    asked->handle = (sinew_handle){slot->index, slot->generation};
}

sinew_status sinew_find(sinew_sim *sim, const char *path, sinew_handle *handle) {
    query asked = {.sim = sim, .text = path};
    sinew_status status = sinew_guard(sim, find, &asked);
    *handle = asked.handle;
    return status;
}

const sinew_variable *sinew_find_cells(sinew_sim *sim, const char *path, const uint32_t **cells, size_t *count) {
    query asked = {.sim = sim, .text = path};
    find(&asked);
    const sinew_handle_slot *slot = sim->handles.items[asked.handle.index - 1];
    *cells = slot->cells;
    *count = slot->count;
    return slot->variable;
}

static void relocate(void *context) {
    const query *asked = context;
    locate(asked->sim, asked->sim->handles.items[asked->handle.index - 1], &asked->sim->model.build);
}

static const sinew_handle_slot *slot_of(query *asked) {
    sinew_sim *sim = asked->sim;
    if (asked->handle.index - 1 >= sim->handles.count)
        sinew_refuse(&sim->model.fault, NULL, "the handle is not from sinew_find() on this simulation");
    sinew_make_ready(sim);
    const sinew_handle_slot *slot = sim->handles.items[asked->handle.index - 1];
    sinew_status status = slot->build == sim->builds ? SINEW_OK : sinew_try(&sim->model.fault, relocate, asked);
    if (status == SINEW_FAILED) sinew_raise_again(&sim->model.fault);
    if (status != SINEW_OK || slot->generation != asked->handle.generation)
        sinew_refuse(&sim->model.fault, NULL, "the handle for %s is stale: its module was removed", slot->path.text);
    return slot;
}

static void read_number(void *context) {
    query *asked = context;
    const sinew_handle_slot *slot = slot_of(asked);
    if (slot->computed) sinew_evaluate_shown(&asked->sim->plan);
    *asked->numbers = slot->generation ? asked->sim->model.state.cells[*slot->cells] : slot->constant;
}

// NULL if reading it takes any work.
static const double *cell_at_hand(const sinew_sim *sim, sinew_handle handle) {
    if (handle.index - 1 >= sim->handles.count || !sim->built || sim->changed) return NULL;
    const sinew_handle_slot *slot = sim->handles.items[handle.index - 1];
    bool valid = slot->build == sim->builds && slot->generation == handle.generation && slot->generation;
    const bool current = sim->plan.evaluated && (sim->plan.shown || !sim->plan.restraint);
    return valid && (!slot->computed || current) ? &sim->model.state.cells[*slot->cells] : NULL;
}

sinew_status sinew_read(sinew_sim *sim, sinew_handle handle, double *number) {
    const double *cell = cell_at_hand(sim, handle);
    if (cell) *number = *cell;
    if (cell) return SINEW_OK;
    return sinew_guard(sim, read_number, &(query){.sim = sim, .handle = handle, .numbers = number});
}

void sinew_note_write(sinew_sim *sim) {
    sinew_commit(sim);
    sim->plan.evaluated = sim->timeline.settled = false;
    sinew_restart_solver(&sim->solver);
}

static void store(sinew_sim *sim, const sinew_handle_slot *slot, double number) {
    sinew_model *model = &sim->model;
    const sinew_variable *variable = slot->variable;
    sim->replan |= (variable->dormant || (variable->even && slot->count < variable->table->rows)) &&
                   model->state.cells[*slot->cells] != number;
    sim->changed |= variable->settles && model->state.cells[*slot->cells] != number;
    for (size_t k = 0; k < slot->count; k++) model->state.cells[slot->cells[k]] = number;
    sim->changed |= sinew_feed_through_changed(model, variable, *slot->cells);
    sinew_note_write(sim);
}

static void write_number(void *context) {
    query *asked = context;
    sinew_sim *sim = asked->sim;
    sinew_model *model = &sim->model;
    const sinew_handle_slot *slot = slot_of(asked);
    const sinew_variable *variable = slot->variable;
    if (!sinew_is_writable(model, variable, *slot->cells))
        sinew_refuse(&model->fault, NULL, "%s cannot be written: it is neither a state nor a constant input",
                     slot->path.text);
    const char *objection = sinew_objection_to(variable, *asked->numbers);
    if (objection) sinew_refuse(&model->fault, NULL, "%s %s", slot->path.text, objection);
    store(sim, slot, *asked->numbers);
}

sinew_status sinew_write(sinew_sim *sim, sinew_handle handle, double number) {
    return sinew_guard(sim, write_number, &(query){.sim = sim, .handle = handle, .numbers = &number});
}

// ---- `set` without a new build ----

typedef struct setting {
    sinew_sim *sim;
    const sinew_value *entry;
    bool done;
} setting;

// A handle may lead through links and count components from their end, but `set` may not.
static bool spells_out(sinew_model *model, const sinew_handle_slot *slot) {
    const sinew_syntax **steps = NULL;
    size_t count = sinew_path_steps(&model->scratch, sinew_parse(&model->scratch, &slot->path), &steps);
    if (steps[count - 1]->kind != SINEW_SYNTAX_FIELD) return false;
    count -= slot->variable->width > 1;
    if (count < 2 || steps[--count]->kind != SINEW_SYNTAX_FIELD) return false;
    for (const sinew_array *array = slot->array; array->parent; array = array->parent) {
        if (count > 0 && steps[count - 1]->kind == SINEW_SYNTAX_INDEX) count--;
        if (count == 0 || !steps[--count]->name || !sinew_same_text(steps[count]->name, array->name)) return false;
    }
    return count == 0;
}

static bool takes_in_place(sinew_model *model, const sinew_handle_slot *slot, double number) {
    const sinew_variable *variable = slot->variable;
    const sinew_type *type = variable->table->type;
    return sinew_is_writable(model, variable, *slot->cells) && !sinew_objection_to(variable, number) &&
           !slot->array->is_members && !variable->is_derivative && !variable->table->withholds && !variable->settles &&
           !sinew_hook_of(type, SINEW_ON_CHECK) && spells_out(model, slot);
}

// Leaves the model as a new build would have, for the next build and for checkpoints.
static void define(sinew_model *model, const sinew_handle_slot *slot, const sinew_value *entry) {
    sinew_declare_override(model, entry);
    sinew_override *override = model->spec->latest_set.declaration->last_override;
    sinew_definition definition = {.key = slot->variable->field.name,
                                   .value = override->value,
                                   .elements = sinew_duplicate(&model->build, &slot->element, 1, sizeof slot->element),
                                   .element_count = 1,
                                   .component = slot->variable->width > 1 ? (int)slot->component : -1};
    sinew_add_definition(model, slot->array, definition, &entry->key_place, NULL);
    override->fresh = false;
}

static void set_in_place(void *context) {
    setting *change = context;
    sinew_sim *sim = change->sim;
    sinew_model *model = &sim->model;
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, "set");
    const sinew_syntax *syntax = sinew_parse(&model->scratch, change->entry);
    if (!sinew_is_plain_number(syntax)) return;
    const double number = sinew_constant_at(sinew_bind_constant(&binder, change->entry, 1).at[0], 0);
    sinew_handle_slot slot = {.path = {.text = change->entry->key, .top_level = true}};
    locate(sim, &slot, &model->scratch);
    if (!takes_in_place(model, &slot, number)) return;
    define(model, &slot, change->entry);
    store(sim, &slot, number);
    change->done = true;
}

bool sinew_set_in_place(sinew_sim *sim, const sinew_value *entry) {
    if (!sim->built || sim->changed || !sim->timeline.committed || !entry->key || entry->kind != SINEW_TEXT ||
        !entry->text)
        return false;
    setting change = {sim, entry, false};
    const sinew_fault latest = sim->model.fault;
    if (sinew_guard(sim, set_in_place, &change) != SINEW_OK && !sim->model.fault.exhausted) sim->model.fault = latest;
    return change.done;
}
