#include "model/expand/form.h"

#include "model/bind/path.h"
#include "model/declare/registry.h"
#include "model/declare/type.h"
#include "model/declare/value.h"
#include "model/expand/override.h"
#include "model/expand/template.h"
#include "model/table.h"

// Whether the entry, its structure or `set` gives the key. A path starts at the array's name, and perhaps an index.
static bool gives_key(const sinew_array *array, const char *key) {
    if (sinew_entry_of(array->written, key) || sinew_template_link_named(array, key)) return true;
    for (const sinew_pending *pending = array->pending; pending; pending = pending->next) {
        const sinew_path_walk *walk = &pending->walk;
        size_t step = walk->step_count > 1 && walk->steps[1]->kind != SINEW_SYNTAX_FIELD ? 2 : 1;
        if (step < walk->step_count && walk->steps[step]->name && sinew_same_text(walk->steps[step]->name, key))
            return true;
    }
    return false;
}

static bool has_key(const sinew_type *type, const char *key) {
    return type->key && key ? sinew_same_text(type->key, key) : type->key == key;
}

sinew_named_type *sinew_choose_form(sinew_model *model, const sinew_array *array, sinew_named_type *first) {
    if (!first->type) return first;
    const sinew_type *wanted = first->type;
    for (const sinew_named_type *form = first; form; form = form->next_form)
        if (form->type->key ? gives_key(array, form->type->key) : wanted->key && !gives_key(array, wanted->key))
            wanted = form->type;
    const char *served = NULL;
    for (sinew_named_type *form = first; form; form = form->next_form) {
        int dimensions = form->type->dimensions;
        if (!has_key(form->type, wanted->key)) continue;
        if (dimensions == 0 || dimensions == model->dimensions) return form;
        served = sinew_print(&model->scratch, "%s%s%d", served ? served : "", served ? " or " : "", dimensions);
    }
    const sinew_field *key = wanted->key ? sinew_field_named(wanted, wanted->key) : NULL;
    bool explained = key && key->role == SINEW_LINK && key->doc;
    sinew_refuse(&model->fault, sinew_place_of(array), "%s, of type %s%s, needs%s 'dimensions' to be %s, but it is %d",
                 sinew_array_path(&model->scratch, array), first->name,
                 key ? sinew_print(&model->scratch, " with '%s'", key->name) : "",
                 explained ? sinew_print(&model->scratch, " %s, and so", key->doc) : "", served, model->dimensions);
}

void sinew_refuse_key_of_other_form(sinew_model *model, const sinew_array *array, const char *key,
                                    const sinew_place *place) {
    const sinew_type *own = array->table->type;
    for (const sinew_named_type *form = own ? sinew_type_named_by(model, array->type, own->name, place) : NULL; form;
         form = form->next_form) {
        const sinew_type *other = form->type;
        if (other->key && !has_key(own, other->key) && (!other->dimensions || other->dimensions == model->dimensions) &&
            sinew_field_named(other, key))
            sinew_refuse(&model->fault, place, "%s takes '%s' only with '%s'", own->name, key, other->key);
    }
}

void sinew_consider_form_keys(sinew_model *model, const sinew_array *array, sinew_suggestion *suggestion) {
    const sinew_type *own = array->table->type;
    for (const sinew_named_type *form = own ? sinew_type_named_by(model, array->type, own->name, NULL) : NULL; form;
         form = form->next_form) {
        const sinew_type *other = form->type;
        if (other->key && !sinew_field_named(own, other->key) &&
            (!other->dimensions || other->dimensions == model->dimensions))
            sinew_consider(suggestion, other->key);
    }
}
