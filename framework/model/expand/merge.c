#include "model/expand/merge.h"

#include "base/hash.h"
#include "base/sort.h"
#include "model/declare/type.h"
#include "model/table.h"

static bool may_merge(const sinew_table *table) {
    if (!table->named || table->off || table->arrays.count != 1 || sinew_member_link(table)) return false;
    return !table->type || (sinew_has_sizes(table->type) && !sinew_hook_of(table->type, SINEW_ON_DECLARE));
}

static uint64_t hash_of(const sinew_table *table) {
    uint64_t hash = sinew_mix_text(0, table->name);
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        const sinew_dimension unit = variable->value ? variable->dimension : (sinew_dimension){0};
        hash = sinew_mix(sinew_mix(hash, variable->width), variable->constant != NULL);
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

static const double *join_constants(sinew_model *model, sinew_table *const *tables, size_t count, size_t index,
                                    size_t rows) {
    const size_t width = tables[0]->variables.items[index]->width;
    double *numbers = SINEW_NEW(&model->build, double, width *rows), *next = numbers;
    for (size_t component = 0; component < width; component++)
        for (size_t k = 0; k < count; next += tables[k++]->rows)
            memcpy(next, tables[k]->variables.items[index]->constant + component * tables[k]->rows,
                   tables[k]->rows * sizeof *next);
    return numbers;
}

// The others are left with no arrays.
static void merge(sinew_model *model, sinew_table *const *tables, size_t count) {
    size_t rows = 0;
    for (size_t k = 0; k < count; k++) rows += tables[k]->rows;
    if (rows > INT32_MAX) return;
    SINEW_EACH_NAMED(sinew_variable, variable, tables[0]->variable_names)
        if (variable->constant) variable->constant = join_constants(model, tables, count, variable->index, rows);
    for (size_t k = 1; k < count; k++) {
        sinew_array *array = tables[k]->arrays.items[0];
        SINEW_EACH_NAMED(sinew_variable, variable, tables[0]->variable_names)
            variable->shapes |= tables[k]->variables.items[variable->index]->shapes;
        array->table = tables[0];
        sinew_add_rows(model, array);
        tables[k]->arrays.count = 0;
    }
}

void sinew_merge_tables(sinew_model *model) {
    sinew_table **all = model->graph->tables.items;
    const size_t total = model->graph->tables.count;
    const sinew_arena mark = model->scratch;
    sinew_keyed *order = SINEW_NEW(&model->scratch, sinew_keyed, total);
    sinew_table **alike = SINEW_NEW(&model->scratch, sinew_table *, total);
    bool *dropped = SINEW_NEW(&model->scratch, bool, total);
    size_t count = 0, kept = 0;
    for (uint32_t k = 0; k < total && !model->cases; k++)
        if (may_merge(all[k])) order[count++] = (sinew_keyed){hash_of(all[k]), k};
    sinew_sort(&model->scratch, order, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t size = 0;
        for (; end < count && order[end].key == order[first].key; end++)
            if (end == first || are_alike(alike[0], all[order[end].value])) alike[size++] = all[order[end].value];
        if (size >= SINEW_LANES) merge(model, alike, size);
        for (size_t k = 0; k < size; k++) dropped[alike[k]->id] = alike[k]->arrays.count == 0;
    }
    for (size_t k = 0; k < total; k++)
        if (!dropped[k]) (all[kept] = all[k])->id = (uint32_t)kept, kept++;
    model->graph->tables.count = kept;
    sinew_rewind(&model->scratch, mark);
}
