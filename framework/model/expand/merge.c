#include "model/expand/merge.h"

#include "base/hash.h"
#include "base/sort.h"
#include "model/declare/type.h"
#include "model/table.h"

// The same for one part in all the copies of a component, and 0 for what is in none.
static uint64_t role_of(const sinew_array *array) {
    if (!array->parent->parent) return array->type->component ? (uintptr_t)array->type : 0;
    const uint64_t outer = role_of(array->parent);
    return outer ? sinew_mix_text(outer, array->name) : 0;
}

// Moves the copies of each part up behind the first, so that links between two parts run along consecutive rows.
static void gather_copies(sinew_model *model, sinew_array **arrays, size_t count) {
    const sinew_arena mark = model->scratch;
    sinew_keyed *roles = SINEW_NEW(&model->scratch, sinew_keyed, count),
                *order = SINEW_NEW(&model->scratch, sinew_keyed, count);
    sinew_array **before = sinew_duplicate(&model->scratch, arrays, count, sizeof(sinew_array *));
    for (uint32_t k = 0; k < count; k++) roles[k] = (sinew_keyed){role_of(arrays[k]), k};
    sinew_sort(&model->scratch, roles, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && roles[end].key == roles[first].key) end++;
        const bool many = roles[first].key && end - first >= SINEW_LANES;
        for (size_t k = first; k < end; k++)
            order[roles[k].value] = (sinew_keyed){roles[many ? first : k].value, roles[k].value};
    }
    sinew_sort(&model->scratch, order, count);
    for (size_t k = 0; k < count; k++) arrays[k] = before[order[k].value];
    sinew_rewind(&model->scratch, mark);
}

static void gather_rows(sinew_model *model, sinew_table *table) {
    gather_copies(model, table->arrays.items, table->arrays.count);
    for (uint32_t k = 0, first = 0; k < table->arrays.count; first += table->arrays.items[k++]->count)
        table->arrays.items[k]->first = first;
}

static bool may_merge(const sinew_table *table) {
    if (!table->named || table->off || table->arrays.count != 1 || sinew_member_link(table)) return false;
    return !table->type || (sinew_has_sizes(table->type) && !sinew_hook_of(table->type, SINEW_ON_DECLARE));
}

uint64_t sinew_hash_table(const sinew_table *table) {
    uint64_t hash = sinew_mix_text(0, table->name);
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        const sinew_dimension unit = variable->value ? variable->dimension : (sinew_dimension){0};
        hash = sinew_mix(sinew_mix(sinew_mix(hash, variable->width), variable->columns), variable->constant != NULL);
        hash = sinew_mix(sinew_mix(sinew_mix_bytes(hash, unit.sixths, sizeof unit.sixths), unit.certainty), unit.kind);
    }
    return hash;
}

static bool same_variable(const sinew_variable *a, const sinew_variable *b) {
    if (a->width != b->width || a->columns != b->columns || !a->constant != !b->constant) return false;
    if (!a->value) return true;
    bool same = sinew_same_dimension(a->dimension, b->dimension) && a->dimension_count == b->dimension_count;
    for (size_t k = 0; same && k < a->dimension_count; k++)
        same = sinew_same_dimension(a->dimensions[k], b->dimensions[k]);
    return same;
}

static bool are_alike(const sinew_table *a, const sinew_table *b) {
    bool alike = a->named == b->named && a->variables.count == b->variables.count;
    for (size_t k = 0; alike && k < a->variables.count; k++)
        alike = same_variable(a->variables.items[k], b->variables.items[k]);
    return alike;
}

static const double *join_constants(sinew_model *model, sinew_array *const *arrays, size_t count, size_t index,
                                    size_t rows) {
    const size_t width = arrays[0]->table->variables.items[index]->width;
    double *numbers = SINEW_NEW(&model->build, double, width *rows), *next = numbers;
    for (size_t component = 0; component < width; component++)
        for (size_t k = 0; k < count; next += arrays[k++]->count)
            memcpy(next, arrays[k]->table->variables.items[index]->constant + component * arrays[k]->count,
                   arrays[k]->count * sizeof *next);
    return numbers;
}

// The tables of all but the first are left with no arrays.
static void merge(sinew_model *model, sinew_array **arrays, size_t count) {
    size_t rows = 0;
    for (size_t k = 0; k < count; k++) rows += arrays[k]->count;
    if (rows > INT32_MAX) return;
    gather_copies(model, arrays, count);
    SINEW_EACH_NAMED(sinew_variable, variable, arrays[0]->table->variable_names)
        if (variable->constant) variable->constant = join_constants(model, arrays, count, variable->index, rows);
    for (size_t k = 1; k < count; k++) {
        sinew_table *own = arrays[k]->table;
        SINEW_EACH_NAMED(sinew_variable, variable, arrays[0]->table->variable_names)
            variable->shapes |= own->variables.items[variable->index]->shapes;
        own->arrays.count = 0;
        arrays[k]->table = arrays[0]->table;
        sinew_add_rows(model, arrays[k]);
    }
}

void sinew_merge_tables(sinew_model *model) {
    sinew_table **all = model->graph->tables.items;
    const size_t total = model->graph->tables.count;
    const sinew_arena mark = model->scratch;
    sinew_keyed *order = SINEW_NEW(&model->scratch, sinew_keyed, total);
    sinew_array **alike = SINEW_NEW(&model->scratch, sinew_array *, total);
    size_t count = 0, kept = 0;
    for (uint32_t k = 0; k < total && !model->cases; k++) {
        if (all[k]->arrays.count > SINEW_LANES) gather_rows(model, all[k]);
        if (may_merge(all[k])) order[count++] = (sinew_keyed){sinew_hash_table(all[k]), k};
    }
    sinew_sort(&model->scratch, order, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t size = 0;
        for (; end < count && order[end].key == order[first].key; end++)
            if (end == first || are_alike(alike[0]->table, all[order[end].value]))
                alike[size++] = *all[order[end].value]->arrays.items;
        if (size >= SINEW_LANES) merge(model, alike, size);
    }
    for (size_t k = 0; k < total; k++)
        if (all[k]->arrays.count > 0) (all[kept] = all[k])->id = (uint32_t)kept, kept++;
    model->graph->tables.count = kept;
    sinew_rewind(&model->scratch, mark);
}
