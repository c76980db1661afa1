// Reading and writing variables between steps.
#include "api/sim.h"
#include "model/bind/bind.h"
#include "model/cells.h"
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
    sinew_value_shape shape;
    const uint32_t *cells;   // by number, and then the further cells of those that the members of a link to many share
    const uint32_t *sources; // the number that each of the further cells holds
    size_t cell_count;
    sinew_variable **variables; // by element
    const uint32_t *unwritable; // one of the cells, or NULL
    bool computed;
    const double *constants; // by number, of one of the model's params; or NULL

    // Of the first number.
    sinew_array *array;
    uint32_t element, component;
} sinew_handle_slot;

typedef struct query {
    sinew_sim *sim;
    const char *text;
    sinew_handle handle;
    double *numbers;
    size_t count;
    sinew_value_shape shape;
} query;

static size_t numbers_in(sinew_value_shape shape) {
    return shape.elements * shape.width;
}

static void check_count(const query *asked, const char *text, sinew_value_shape shape) {
    if (numbers_in(shape) != asked->count)
        sinew_refuse(&asked->sim->model.fault, NULL, "\"%s\" gives %zu numbers, not %zu", text, numbers_in(shape),
                     asked->count);
}

// ---- Expressions ----

static sinew_terms evaluate(query *asked) {
    sinew_model *model = &asked->sim->model;
    sinew_make_ready_for(asked->sim, asked->text);
    sinew_evaluate_shown(&asked->sim->plan);
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, "sinew_get");
    binder.mode = SINEW_FOR_NOW;
    binder.observing = true;
    const sinew_value value = {.text = asked->text, .top_level = true};
    const sinew_selected selected = sinew_bind_selected(&binder, sinew_parse(&model->scratch, &value));
    asked->shape = (sinew_value_shape){selected.terms.unknown ? 0 : selected.inner->count, selected.terms.width,
                                       selected.starts != NULL};
    return selected.terms;
}

static void get(void *context) {
    query *asked = context;
    const sinew_terms terms = evaluate(asked);
    check_count(asked, asked->text, asked->shape);
    for (size_t k = 0; k < asked->count; k++)
        asked->numbers[k] = sinew_constant_at(terms.at[k % terms.width], k / terms.width);
}

sinew_status sinew_get(sinew_sim *sim, const char *expression, double *numbers, size_t count) {
    return sinew_guard_updates(sim, get, &(query){.sim = sim, .text = expression, .numbers = numbers, .count = count});
}

static void get_shape(void *asked) {
    evaluate(asked);
}

sinew_status sinew_get_shape(sinew_sim *sim, const char *expression, sinew_value_shape *shape) {
    query asked = {.sim = sim, .text = expression};
    const sinew_status status = sinew_guard(sim, get_shape, &asked);
    *shape = asked.shape;
    return status;
}

// ---- Finding ----

// The components that the steps after a variable's name pick.
static sinew_terms components_of(const sinew_binder *binder, const sinew_path_walk *walk,
                                 const sinew_variable *variable) {
    sinew_terms terms = sinew_new_terms(binder, variable->width);
    terms.quaternion = variable->field.shape == SINEW_QUAT;
    terms.columns = variable->columns;
    for (uint32_t k = 0; k < terms.width; k++) terms.at[k] = sinew_number_term(binder, k);
    for (size_t k = 1; k < walk->step_count; k++) terms = sinew_bind_postfix(binder, terms, walk->steps[k]);
    for (uint32_t k = 0; k < terms.width; k++)
        if (terms.at[k]->kind != SINEW_NUMBER)
            sinew_refuse_at(binder->model, walk->steps[0], "a handle needs a constant index");
    return terms;
}

static sinew_variable **variables_of(sinew_model *model, const sinew_path_walk *walk, sinew_arena *arena) {
    const sinew_syntax *name = walk->steps[0];
    sinew_variable **variables = SINEW_NEW(arena, sinew_variable *, walk->ref_count);
    sinew_variable *variable = sinew_variable_named(walk->array->table, name->name);
    for (size_t k = 0; k < walk->ref_count; k++) {
        const sinew_array *array = model->graph->arrays.items[walk->refs[k].array];
        if (!array) sinew_refuse_at(model, name, "one of the modules on the way to '%s' is missing", name->name);
        variables[k] = variable = sinew_variable_like(model, array, variable, name);
    }
    return variables;
}

// A path such as gravity.g reaches the first member of a link to many, but stands for them all.
static uint32_t sharers_of(const sinew_array *array, uint32_t element, bool shared) {
    return shared ? sinew_first_child(array, sinew_parent_element(array, element) + 1) - element : 1;
}

static void find_cells(sinew_model *model, sinew_handle_slot *slot, const sinew_path_walk *walk, sinew_terms components,
                       sinew_arena *arena) {
    const bool shared =
        walk->array->is_members && sinew_shared_by_members(model, walk->array->parent, walk->steps[0]->name);
    const size_t count = numbers_in(slot->shape);
    slot->cell_count = 0;
    for (const sinew_ref *ref = walk->refs; ref < walk->refs + walk->ref_count; ref++)
        slot->cell_count +=
            (size_t)components.width * sharers_of(model->graph->arrays.items[ref->array], ref->element, shared);
    uint32_t *cells = SINEW_NEW(arena, uint32_t, slot->cell_count),
             *sources = SINEW_NEW(arena, uint32_t, slot->cell_count - count);
    for (size_t number = 0, further = 0; number < count; number++) {
        const sinew_ref ref = walk->refs[number / components.width];
        const sinew_array *array = model->graph->arrays.items[ref.array];
        const sinew_variable *variable = slot->variables[number / components.width];
        const uint32_t column = sinew_cell_of(variable, (uint32_t)components.at[number % components.width]->number, 0),
                       cell = cells[number] = column + sinew_row_of(array, ref.element);
        for (uint32_t k = 1; k < sharers_of(array, ref.element, shared); k++, further++) {
            cells[count + further] = column + sinew_row_of(array, ref.element + k);
            sources[further] = (uint32_t)number;
        }
        slot->computed |= cell >= model->graph->states_end && model->graph->origins[cell] != SINEW_CONSTANT;
        if (!slot->unwritable && !sinew_program_may_write(model, variable, cell)) slot->unwritable = &cells[number];
    }
    slot->cells = cells;
    slot->sources = sources;
}

// The model's params are folded, and their cells hold nothing.
static const double *constants_of(const sinew_variable *param, sinew_terms components, sinew_arena *arena) {
    double *constants = SINEW_NEW(arena, double, components.width);
    for (uint32_t k = 0; k < components.width; k++) constants[k] = param->constant[(size_t)components.at[k]->number];
    return constants;
}

static void locate(sinew_sim *sim, sinew_handle_slot *slot, sinew_arena *arena) {
    sinew_model *model = &sim->model;
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, "sinew_find");
    const sinew_syntax **steps = NULL, *syntax = sinew_parse(&model->scratch, &slot->path);
    size_t step_count = sinew_path_steps(&model->scratch, syntax, &steps);
    if (step_count == 0)
        sinew_refuse_at(model, syntax, "a handle needs the path of a variable; sinew_get() takes expressions");
    const sinew_path_walk walk = sinew_walk_to_variable(&binder, steps, step_count);
    if (walk.unknown) sinew_refuse_at(model, syntax, "this path leads to no variable");

    const sinew_variable *variable = sinew_variable_named(walk.array->table, walk.steps[0]->name);
    const sinew_terms components = components_of(&binder, &walk, variable);
    const sinew_declaration *declaration = walk.array->declaration;
    slot->shape = (sinew_value_shape){walk.ref_count, components.width, walk.starts != NULL};
    slot->variables = variables_of(model, &walk, arena);
    slot->computed = false;
    slot->unwritable = NULL;
    find_cells(model, slot, &walk, components, arena);
    slot->array = walk.array;
    slot->element = walk.ref_count ? walk.refs[0].element : 0;
    slot->component = components.width ? (uint32_t)components.at[0]->number : 0;
    slot->generation = declaration ? declaration->generation : 0;
    slot->constants = declaration || !variable->constant ? NULL : constants_of(variable, components, arena);
    slot->build = sim->builds;
}

static void find(void *context) {
    query *asked = context;
    sinew_sim *sim = asked->sim;
    sinew_arena *arena = &sim->model.arena;
    sinew_make_ready_for(sim, asked->text);
    sinew_handle_slot *slot = sinew_names_find(sim->handle_names, asked->text);
    if (!slot) {
        sinew_handle_slot found = {.path = {.text = asked->text, .top_level = true}};
        locate(sim, &found, &sim->model.build);
        slot = sinew_duplicate(arena, &found, 1, sizeof found);
        slot->path.text = sinew_copy_text(arena, asked->text, strlen(asked->text));
        SINEW_APPEND(arena, sim->handles, slot);
        slot->index = (uint32_t)sim->handles.count;
        sinew_names_add(arena, &sim->handle_names, &slot->entry, slot->path.text);
    }
    if (slot->build != sim->builds) locate(sim, slot, &sim->model.build);
    asked->handle = (sinew_handle){slot->index, slot->generation};
    asked->shape = slot->shape;
}

sinew_status sinew_find_all(sinew_sim *sim, const char *path, sinew_handle *handle, sinew_value_shape *shape) {
    query asked = {.sim = sim, .text = path};
    const sinew_status status = sinew_guard(sim, find, &asked);
    *handle = asked.handle;
    *shape = asked.shape;
    return status;
}

static void check_one_number(sinew_model *model, const sinew_handle_slot *slot) {
    if (!slot->shape.selection && slot->shape.width == 1) return;
    sinew_refuse_at(model, sinew_parse(&model->scratch, &slot->path), "a handle is for one number%s",
                    slot->shape.selection ? ", not a selection" : ": pick a component, as in .x");
}

static void find_one(void *context) {
    query *asked = context;
    find(asked);
    check_one_number(&asked->sim->model, asked->sim->handles.items[asked->handle.index - 1]);
}

sinew_status sinew_find(sinew_sim *sim, const char *path, sinew_handle *handle) {
    query asked = {.sim = sim, .text = path};
    const sinew_status status = sinew_guard(sim, find_one, &asked);
    *handle = status == SINEW_OK ? asked.handle : (sinew_handle){0};
    return status;
}

const sinew_variable *sinew_find_cells(sinew_sim *sim, const char *path, const uint32_t **cells, size_t *count) {
    query asked = {.sim = sim, .text = path};
    find_one(&asked);
    const sinew_handle_slot *slot = sim->handles.items[asked.handle.index - 1];
    *cells = slot->cells;
    *count = slot->cell_count;
    return *slot->variables;
}

static void relocate(void *context) {
    const query *asked = context;
    locate(asked->sim, asked->sim->handles.items[asked->handle.index - 1], &asked->sim->model.build);
}

static const sinew_handle_slot *slot_of(query *asked) {
    sinew_sim *sim = asked->sim;
    if (asked->handle.index - 1 >= sim->handles.count)
        sinew_refuse(&sim->model.fault, NULL, "the handle is not from sinew_find() on this simulation");
    const sinew_handle_slot *slot = sim->handles.items[asked->handle.index - 1];
    sinew_make_ready_for(sim, slot->path.text);
    sinew_status status = slot->build == sim->builds ? SINEW_OK : sinew_try(&sim->model.fault, relocate, asked);
    if (status == SINEW_FAILED) sinew_raise_again(&sim->model.fault);
    if (status != SINEW_OK || slot->generation != asked->handle.generation)
        sinew_refuse(&sim->model.fault, NULL, "the handle for %s is stale: its module was removed", slot->path.text);
    check_count(asked, slot->path.text, slot->shape);
    return slot;
}

// ---- Reading ----

static void copy_numbers(const sinew_sim *sim, const sinew_handle_slot *slot, double *numbers, size_t count) {
    for (size_t k = 0; k < count; k++)
        numbers[k] = slot->constants ? slot->constants[k] : sim->model.state.cells[slot->cells[k]];
}

static void read_numbers(void *context) {
    query *asked = context;
    const sinew_handle_slot *slot = slot_of(asked);
    if (slot->computed) sinew_evaluate_shown(&asked->sim->plan);
    copy_numbers(asked->sim, slot, asked->numbers, asked->count);
}

// NULL if reading it takes any work.
static const sinew_handle_slot *slot_at_hand(const sinew_sim *sim, sinew_handle handle, size_t count) {
    if (handle.index - 1 >= sim->handles.count || !sim->built || sim->changed) return NULL;
    const sinew_handle_slot *slot = sim->handles.items[handle.index - 1];
    const bool valid =
        slot->build == sim->builds && slot->generation == handle.generation && numbers_in(slot->shape) == count;
    const bool current = sim->plan.evaluated && (sim->plan.shown || !sim->plan.restraint);
    return valid && (!slot->computed || current) ? slot : NULL;
}

sinew_status sinew_read_all(sinew_sim *sim, sinew_handle handle, double *numbers, size_t count) {
    const sinew_handle_slot *slot = slot_at_hand(sim, handle, count);
    if (!slot)
        return sinew_guard(sim, read_numbers,
                           &(query){.sim = sim, .handle = handle, .numbers = numbers, .count = count});
    copy_numbers(sim, slot, numbers, count);
    return SINEW_OK;
}

sinew_status sinew_read(sinew_sim *sim, sinew_handle handle, double *number) {
    return sinew_read_all(sim, handle, number, 1);
}

// ---- Writing ----

void sinew_note_write(sinew_sim *sim) {
    sinew_commit(sim);
    sim->plan.evaluated = sim->timeline.settled = false;
    sinew_restart_solver(&sim->solver);
}

void sinew_note_new_value(sinew_sim *sim, const sinew_variable *variable, uint32_t cell, bool in_every_row) {
    sim->replan |= variable->dormant || (variable->uniform && !in_every_row);
    sim->changed |= variable->settles ||
                    (variable->field.role == SINEW_INPUT && sinew_feed_through_changed(&sim->model, variable, cell));
}

static void store(sinew_sim *sim, const sinew_handle_slot *slot, const double *numbers) {
    sinew_model *model = &sim->model;
    const size_t count = numbers_in(slot->shape), width = slot->shape.width;
    for (size_t k = count; k < slot->cell_count; k++)
        model->state.cells[slot->cells[k]] = numbers[slot->sources[k - count]];
    for (size_t element = 0, k = 0; k < count; element++) {
        const sinew_variable *variable = slot->variables[element];
        bool differs = false;
        for (; k < (element + 1) * width; k++) {
            differs |= model->state.cells[slot->cells[k]] != numbers[k];
            model->state.cells[slot->cells[k]] = numbers[k];
        }
        const bool in_every_row = slot->shape.elements == 1 && slot->cell_count == width * variable->table->rows;
        if (differs) sinew_note_new_value(sim, variable, slot->cells[k - 1], in_every_row);
    }
    sinew_note_write_to(sim, slot->array);
    sinew_note_write(sim);
}

static const char *name_of(sinew_model *model, const sinew_handle_slot *slot, uint32_t cell) {
    return numbers_in(slot->shape) == 1 || slot->constants ? slot->path.text : sinew_cell_name(model, cell, NULL);
}

static void write_numbers(void *context) {
    query *asked = context;
    sinew_model *model = &asked->sim->model;
    const sinew_handle_slot *slot = slot_of(asked);
    if (slot->unwritable)
        sinew_refuse(&model->fault, NULL, "%s cannot be written: it is %s", name_of(model, slot, *slot->unwritable),
                     (*slot->variables)->field.role == SINEW_PARAM
                         ? "a param, which can only be changed by `set`, before the run begins"
                         : "neither a state nor a constant input nor a held value");
    for (size_t element = 0, k = 0; k < asked->count; element++)
        for (; k < (element + 1) * slot->shape.width; k++) {
            const char *objection = sinew_objection_to(slot->variables[element], asked->numbers[k]);
            if (objection) sinew_refuse(&model->fault, NULL, "%s %s", name_of(model, slot, slot->cells[k]), objection);
        }
    store(asked->sim, slot, asked->numbers);
}

sinew_status sinew_write_all(sinew_sim *sim, sinew_handle handle, const double *numbers, size_t count) {
    return sinew_guard(sim, write_numbers,
                       &(query){.sim = sim, .handle = handle, .numbers = (double *)numbers, .count = count});
}

sinew_status sinew_write(sinew_sim *sim, sinew_handle handle, double number) {
    return sinew_write_all(sim, handle, &number, 1);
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
    count -= (*slot->variables)->width > 1;
    if (count < 2 || steps[--count]->kind != SINEW_SYNTAX_FIELD) return false;
    for (const sinew_array *array = slot->array; array->parent; array = array->parent) {
        if (count > 0 && steps[count - 1]->kind == SINEW_SYNTAX_INDEX) count--;
        if (count == 0 || !steps[--count]->name || !sinew_same_text(steps[count]->name, array->name)) return false;
    }
    return count == 0;
}

static bool takes_in_place(sinew_model *model, const sinew_handle_slot *slot, double number) {
    const sinew_variable *variable = *slot->variables;
    const sinew_type *type = variable->table->type;
    return sinew_is_writable(model, variable, *slot->cells) && !sinew_objection_to(variable, number) &&
           !slot->array->is_members && !variable->is_derivative && !variable->table->withholds && !variable->settles &&
           !sinew_hook_of(type, SINEW_ON_CHECK) && spells_out(model, slot);
}

// The latest entry for one number.
typedef struct placed_entry {
    sinew_name entry;
    sinew_value *value;
    size_t room; // for its text
} placed_entry;

static placed_entry *entry_for(sinew_model *model, const sinew_handle_slot *slot) {
    const uintptr_t number[] = {(uintptr_t)slot->array, (uintptr_t)*slot->variables, slot->element, slot->component};
    return sinew_names_make_bytes(&model->build, &model->set_in_place, number, sizeof number, sizeof(placed_entry));
}

// Leaves the model as a new build would have, for the next build and for checkpoints. Nothing else has set this number
// since its latest entry, so that one can be written over, and a loop of these needs no more memory.
static void define(sinew_model *model, const sinew_handle_slot *slot, const sinew_value *entry) {
    placed_entry *latest = entry_for(model, slot);
    const size_t size = strlen(entry->text) + 1;
    if (size <= latest->room && sinew_same_text(latest->value->key, entry->key)) {
        memcpy((char *)latest->value->text, entry->text, size);
        latest->value->place = entry->place, latest->value->key_place = entry->key_place;
        return;
    }
    sinew_declare_override(model, entry);
    sinew_override *override = model->spec->latest_set.declaration->last_override;
    latest->value = (sinew_value *) override->value, latest->room = size;
    sinew_definition definition = {.key = (*slot->variables)->field.name,
                                   .value = override->value,
                                   .elements = sinew_duplicate(&model->build, &slot->element, 1, sizeof slot->element),
                                   .element_count = 1,
                                   .component = (*slot->variables)->width > 1 ? (int)slot->component : -1};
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
    const double number = sinew_constant_at(sinew_bind_constant(&binder, change->entry, 1, NULL).at[0], 0);
    sinew_handle_slot slot = {.path = {.text = change->entry->key, .top_level = true}};
    locate(sim, &slot, &model->scratch);
    check_one_number(model, &slot);
    if (!takes_in_place(model, &slot, number)) return;
    define(model, &slot, change->entry);
    store(sim, &slot, &number);
    change->done = true;
}

bool sinew_set_in_place(sinew_sim *sim, const sinew_value *entry) {
    if (!sim->built || sim->changed || sinew_have_modules_moved(&sim->vacancies) || !sim->timeline.committed ||
        !entry->key || entry->kind != SINEW_TEXT || !entry->text)
        return false;
    setting change = {sim, entry, false};
    const sinew_fault latest = sim->model.fault;
    if (sinew_guard(sim, set_in_place, &change) != SINEW_OK && !sim->model.fault.exhausted) sim->model.fault = latest;
    return change.done;
}
