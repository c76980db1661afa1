#include "model/nodes/watch.h"

#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cells.h"
#include "model/declare/value.h"
#include "model/hooks/hook.h"
#include "model/table.h"

static const char *spell(sinew_model *model, const sinew_syntax **steps, size_t count) {
    const char *text = "";
    for (size_t k = 0; k < count; k++) {
        const sinew_syntax *step = steps[k];
        if (step->name)
            text = sinew_print(&model->build, "%s%s%s", text, step->kind == SINEW_SYNTAX_FIELD ? "." : "", step->name);
        else if (step->kind == SINEW_SYNTAX_INDEX && step->items[1]->kind == SINEW_SYNTAX_NUMBER)
            text = sinew_print(&model->build, "%s[%.0f]", text, step->items[1]->number);
        else
            sinew_refuse_at(model, step, "give this a name for its column, as in {part: \"%s\"}", step->value->text);
    }
    return text;
}

// An element is labelled by its own index, however it was asked for.
static void find_labels(sinew_watch *watch, const sinew_binder *binder, const sinew_syntax *syntax) {
    sinew_model *model = binder->model;
    const sinew_syntax **steps = NULL;
    size_t count = sinew_path_steps(&model->scratch, syntax, &steps);
    if (count == 0 && !watch->named)
        sinew_refuse_at(model, syntax,
                        "an expression needs a name for its column, as in {energy: \"a.kinetic + b.kinetic\"}");
    sinew_path_walk walk = {0};
    if (count > 0 && sinew_begin_path(binder, steps, count, SINEW_TO_VARIABLE, &walk))
        walk = sinew_walk_to_variable(binder, steps, count);
    const sinew_variable *variable =
        walk.array && !walk.unknown ? sinew_variable_named(walk.array->table, walk.steps[0]->name) : NULL;
    watch->probe.unit = variable ? sinew_unit_of(walk.array, variable) : "";
    watch->refs = NULL;
    if (watch->named) return;

    bool indexed = false;
    for (const sinew_syntax **step = steps; variable && step < walk.steps; step++) indexed |= !(*step)->name;
    if (indexed) watch->refs = sinew_duplicate(&model->build, walk.refs, walk.ref_count, sizeof *walk.refs);
    watch->tail = indexed ? spell(model, walk.steps, walk.step_count) : walk.unknown ? "" : spell(model, steps, count);
}

static void find_unit(sinew_model *model, sinew_watch *watch, const sinew_syntax *syntax, sinew_terms terms) {
    const sinew_dimension common = sinew_common_dimension(terms);
    if (sinew_is_conversion(syntax))
        watch->probe.unit = syntax->unit_text;
    else if (common.certainty == SINEW_STATED)
        watch->probe.unit = sinew_spell_dimension(&model->scratch, common);
    watch->probe.unit = sinew_print(&model->build, "%s", watch->probe.unit);
    watch->converted = sinew_is_conversion(syntax);
    watch->is_difference = common.kind == SINEW_DIFFERENCE;
}

static bool is_computed(const sinew_model *model, uint32_t cell) {
    if (cell < model->graph->states_end || cell >= model->graph->variables_end) return false;
    if (model->graph->origins[cell] != SINEW_UNGIVEN) return model->graph->origins[cell] == SINEW_WIRED;
    return sinew_is_computed(sinew_variable_at(model, cell));
}

static bool needs_evaluation(const sinew_model *model, const uint32_t *cells, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (is_computed(model, cells[k])) return true;
    return false;
}

bool sinew_reads_computed(const sinew_model *model, const sinew_nodes *nodes) {
    bool found = false;
    for (size_t k = 0; k < nodes->count; k++) {
        const sinew_node *node = nodes->items[k];
        if (node->starts) found |= needs_evaluation(model, node->sources, node->starts[node->count]);
        for (size_t j = 0; j < node->terms.count; j++)
            found |= needs_evaluation(model, node->terms.items[j]->cells, sinew_load_count(node, node->terms.items[j]));
    }
    return found;
}

static void bind_watch(sinew_model *model, sinew_watch *watch) {
    sinew_arena mark = model->scratch;
    sinew_binder binder = sinew_binder_at(model, watch->array, watch->element, watch->probe.name);
    binder.mode = SINEW_FOR_WIRE;
    binder.observing = true;
    binder.nodes = &watch->nodes;
    watch->nodes = (sinew_nodes){0};
    watch->program = NULL;
    const sinew_syntax *syntax = sinew_parse(&model->scratch, watch->value);
    sinew_selected selected = sinew_bind_selected(&binder, syntax);
    size_t elements = selected.terms.unknown ? 0 : selected.inner->count, width = selected.terms.width;
    if (watch->cells && (elements != watch->probe.elements || width != watch->probe.width))
        sinew_refuse(&model->fault, &watch->value->place,
                     "the number of values in '%s' cannot change once the run has begun", watch->probe.name);
    watch->probe.elements = elements;
    watch->probe.width = width;
    watch->shape = selected.terms;
    watch->shape.at = NULL;
    watch->probe.selection = selected.starts != NULL;

    uint32_t *cells = SINEW_NEW(&model->build, uint32_t, elements * width);
    for (size_t component = 0; component < width && elements > 0; component++) {
        const uint32_t *held = sinew_cells_holding(selected.inner, selected.terms.at[component], watch->value);
        for (size_t k = 0; k < elements; k++) cells[k * width + component] = held[k];
    }
    watch->cells = cells;
    watch->needs_evaluation =
        needs_evaluation(model, cells, elements * width) || sinew_reads_computed(model, &watch->nodes);
    find_labels(watch, &binder, sinew_before_conversion(syntax));
    find_unit(model, watch, syntax, selected.terms);
    sinew_rewind(&model->scratch, mark);
}

const sinew_probe *sinew_add_probe(sinew_module *module, const sinew_value *expression, const char *name) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    sinew_declaration *declaration = module->array->declaration;
    sinew_arena *arena = &declaration->expansion;
    sinew_watch *watch = SINEW_NEW(arena, sinew_watch, 1);
    *watch = (sinew_watch){.array = module->array,
                           .element = module->element,
                           .value = sinew_copy_value(arena, expression, expression->top_level),
                           .named = name != NULL};
    watch->probe.name =
        name ? sinew_copy_text(arena, name, strlen(name)) : sinew_expect_text(arena->fault, watch->value);
    module->model->bindings_to_follow = module->array->count - module->element - 1;
    bind_watch(module->model, watch);
    module->model->bindings_to_follow = 0;
    if (watch->converted && !name) {
        size_t length = sinew_parse(&module->model->scratch, watch->value)->offset;
        while (watch->probe.name[length - 1] == ' ') length--;
        watch->probe.name = sinew_copy_text(arena, watch->probe.name, length);
    }
    SINEW_APPEND(arena, declaration->watches, watch);
    return &watch->probe;
}

const char *sinew_probe_label(sinew_module *module, const sinew_probe *probe, size_t index) {
    const sinew_watch *watch = (const sinew_watch *)probe;
    sinew_model *model = module->model;
    size_t element = index / probe->width;
    const char *label = watch->named ? probe->name : watch->tail;
    const sinew_array *array = watch->refs ? model->graph->arrays.items[watch->refs[element].array] : NULL;
    if (array)
        label = sinew_print(&model->scratch, "%s%s",
                            sinew_instance_path(&model->scratch, array, watch->refs[element].element), label);
    if (probe->selection && (!array || (array->is_members && !array->single)))
        label = sinew_print(&model->scratch, "%s[%zu]", label,
                            array ? sinew_index_of(array, watch->refs[element].element) : element);
    if (probe->width > 1)
        label = sinew_print(&model->scratch, "%s%s", label,
                            sinew_component_suffix(model, watch->shape, (uint32_t)(index % probe->width)));
    return watch->converted && !watch->named ? sinew_print(&model->scratch, "%s [%s]", label, probe->unit) : label;
}

void sinew_connect_all(sinew_model *model) {
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        for (size_t k = 0; k < declaration->watches.count; k++) bind_watch(model, declaration->watches.items[k]);
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        if (array->declaration && !array->declaration->running)
            sinew_call_hook_for_each(model, array, SINEW_ON_CONNECT);
    }
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations) {
        for (size_t k = 0; k < declaration->breaks.count; k++)
            SINEW_APPEND(&model->build, model->graph->breaks, declaration->breaks.items[k]);
        for (size_t k = 0; k < declaration->followings.count; k++)
            SINEW_APPEND(&model->build, model->graph->followings, declaration->followings.items[k]);
    }
}
