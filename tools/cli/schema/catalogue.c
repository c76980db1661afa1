// The types that a simulation knows, components included, by name.
#include "schema.h"

#include "api/host.h"
#include "model/declare/value.h"
#include <string.h>

bool is_given(const sinew_field *field) {
    return field->role == SINEW_INPUT || field->role == SINEW_STATE || field->role == SINEW_SETTING ||
           field->role == SINEW_LINK;
}

const sinew_field *given_field(const sinew_type *type, const char *name) {
    EACH_FIELD(field, type)
        if (is_given(field) && strcmp(field->name, name) == 0) return field;
    return NULL;
}

static const char *as_written(const sinew_value *value) {
    if (value->kind == SINEW_TEXT) return value->text;
    words items = {0};
    for (size_t k = 0; k < value->count; k++) append(&items, as_written(&value->items[k]));
    return text_of("[%s]", joined(items, ", "));
}

static const sinew_type *type_of_component(const sinew_value *component) {
    static const struct {
        const char *key, *doc;
    } maps[] = {{"params", "a param"}, {"states", "a state's initial value"}, {"vars", "a variable"}};
    const sinew_value *written_links = sinew_entry_of(component, "links");
    words links = {0};
    if (written_links) append_split(&links, as_written(written_links), "[], ");
    size_t most = links.count, count = 0;
    for (size_t k = 0; k < component->count; k++) most += component->items[k].count;

    sinew_field *fields = lasting(most * sizeof *fields);
    for (size_t k = 0; k < links.count; k++)
        fields[count++] = (sinew_field){.name = links.items[k], .role = SINEW_LINK, .required = true};
    for (size_t k = 0; k < LENGTH(maps); k++) {
        const sinew_value *map = sinew_entry_of(component, maps[k].key);
        for (size_t item = 0; map && item < map->count; item++)
            fields[count++] = (sinew_field){.name = map->items[item].key,
                                            .doc = maps[k].doc,
                                            .fallback = as_written(&map->items[item]),
                                            .role = SINEW_INPUT,
                                            .shape = SINEW_VEC};
    }
    sinew_type *type = lasting(sizeof *type);
    *type = (sinew_type){.name = component->key, .doc = "A component", .fields = fields, .field_count = count};
    return type;
}

catalogue list_types(sinew_sim *sim) {
    size_t compiled = 0, count = 0;
    while (sinew_type_at(sim, compiled)) compiled++;
    for (count = compiled; sinew_sim_component_at(sim, count - compiled);) count++;
    const sinew_type **unsorted = lasting(count * sizeof(void *)), **next = lasting(count * sizeof(void *));
    for (size_t k = 0; k < count; k++)
        unsorted[k] =
            k < compiled ? sinew_type_at(sim, k) : type_of_component(sinew_sim_component_at(sim, k - compiled));

    catalogue types = {lasting(count * sizeof(family)), 0};
    for (size_t first = 0; first < count; first++) {
        if (!unsorted[first]) continue;
        family *made = &types.families[types.count++];
        *made = (family){unsorted[first]->name, next, 0};
        for (size_t k = first; k < count; k++) {
            if (!unsorted[k] || strcmp(unsorted[k]->name, made->name) != 0) continue;
            made->forms[made->count++] = unsorted[k];
            unsorted[k] = NULL;
        }
        next += made->count;
    }
    return types;
}
