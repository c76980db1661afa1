// Which of an array's definitions holds for which of its elements.
#include "model/expand/definition.h"
#include "model/table.h"

#include <stdlib.h>

const sinew_definition *sinew_first_with_key(const sinew_definition *list, const char *key) {
    while (list && !sinew_same_text(list->key, key)) list = list->older;
    return list;
}

static int compare_elements(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

typedef struct sinew_choice {
    struct sinew_choice *next;
    const sinew_definition *list;
    const char *key;
    const sinew_definition **by_element;
} choice;

static const choice *choose_for_all(sinew_model *model, sinew_array *array, const sinew_definition *list,
                                    const char *key) {
    for (const choice *known = array->choices; known; known = known->next)
        if (known->list == list && sinew_same_text(known->key, key)) return known;
    choice made = {array->choices, list, sinew_copy_text(&model->build, key, strlen(key)),
                   SINEW_NEW(&model->build, const sinew_definition *, array->count)};
    for (list = sinew_first_with_key(list, key); list;
         list = list->elements ? sinew_first_with_key(list->older, key) : NULL)
        for (size_t k = 0; k < (list->elements ? list->element_count : array->count); k++) {
            const sinew_definition **chosen = &made.by_element[list->elements ? list->elements[k] : k];
            if (!*chosen) *chosen = list;
        }
    return array->choices = sinew_duplicate(&model->build, &made, 1, sizeof made);
}

const sinew_definition *sinew_definition_at(sinew_model *model, sinew_array *array, const sinew_definition *list,
                                            const char *key, uint32_t element) {
    enum { MOST_WALKED = 16 };
    const sinew_definition *each = list;
    for (int walked = 0; each; each = each->older, walked++) {
        if (walked == MOST_WALKED && element < array->count)
            return choose_for_all(model, array, list, key)->by_element[element];
        if (sinew_same_text(each->key, key) &&
            (!each->elements ||
             bsearch(&element, each->elements, each->element_count, sizeof element, compare_elements)))
            break;
    }
    return each;
}

const sinew_value *sinew_shared_setting(sinew_model *model, const sinew_array *array, const char *key) {
    const sinew_definition *definition = sinew_first_with_key(array->definitions, key);
    if (definition && definition->elements)
        sinew_refuse(&model->fault, &definition->value->key_place, "'%s' must be the same for every element of %s", key,
                     array->name);
    return definition ? definition->value : NULL;
}

const bool *sinew_each_piece(sinew_model *model, sinew_array *array, const sinew_definition *list, const char *key,
                             int component, sinew_piece_visitor *visit, void *context) {
    bool *claimed = SINEW_NEW(&model->scratch, bool, array->count);
    size_t left = array->count;
    for (list = sinew_first_with_key(list, key); list && left > 0; list = sinew_first_with_key(list->older, key)) {
        if (list->component >= 0 && list->component != component) continue;
        sinew_arena mark = model->scratch;
        size_t offered = list->elements ? list->element_count : array->count, count = 0;
        uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, offered);
        for (uint32_t k = 0; k < offered; k++) {
            uint32_t element = list->elements ? list->elements[k] : k;
            if (!claimed[element]) elements[count++] = element;
            claimed[element] = true;
        }
        left -= count;
        sinew_binder binder = {.model = model,
                               .array = array,
                               .elements = elements,
                               .count = count,
                               .key = key,
                               .defining = sinew_variable_named(array->table, key),
                               .inside = list->inside,
                               .fresh = list->fresh,
                               .nodes = &model->graph->nodes};
        if (count > 0) visit(context, list, &binder);
        sinew_rewind(&model->scratch, mark);
    }
    return claimed;
}

sinew_binder sinew_chunk_of(const sinew_binder *binder, size_t first, size_t most) {
    sinew_binder chunk = *binder;
    chunk.elements += first;
    chunk.count = binder->count - first < most ? binder->count - first : most;
    return chunk;
}
