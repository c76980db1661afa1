#include "model/nodes/purity.h"

#include "base/hash.h"
#include "model/declare/type.h"
#include "model/nodes/update.h"

enum { MOST_ROWS = 16 };

static const char advice[] =
    "An update runs at trial states, on any thread and any number of times, so keep memory in a "
    "STATE, a HELD or DATA, and change it in a hook. If a static is only work space, mark the type "
    "SINEW_NOT_THREAD_SAFE";

void sinew_note_statics(sinew_statics statics) {
    for (size_t k = 0; k < statics.count; k++)
        statics.items[k].digest = sinew_mix_bytes(0, statics.items[k].address, statics.items[k].size);
}

// Or NULL.
static const char *find_written(sinew_statics statics) {
    for (size_t k = 0; k < statics.count; k++)
        if (statics.items[k].digest != sinew_mix_bytes(0, statics.items[k].address, statics.items[k].size))
            return statics.items[k].name;
    return NULL;
}

void sinew_check_statics(sinew_model *model) {
    const char *written = find_written(model->spec->hookless_statics);
    if (written)
        sinew_raise(&model->fault, SINEW_FAILED, NULL,
                    "a plugin's update is not pure: it has written the static variable '%s'. %s", written, advice);
}

static bool gives_one_answer(sinew_model *model, const sinew_node *update, uint32_t row) {
    const sinew_type *type = update->table->type;
    double *first = SINEW_NEW(&model->scratch, double, type->slot_count);
    sinew_load_slots(model, update, row, first);
    double *second = sinew_duplicate(&model->scratch, first, type->slot_count, sizeof *first);
    sinew_run_update(type, model->dimensions, first);
    sinew_run_update(type, model->dimensions, second);
    return sinew_mix_bytes(0, first, type->slot_count * sizeof *first) ==
           sinew_mix_bytes(0, second, type->slot_count * sizeof *second);
}

void sinew_check_purity(sinew_model *model, sinew_table *table) {
    const sinew_arena mark = model->scratch;
    const sinew_array *array = table->arrays.items[0];
    const sinew_statics statics = array->type->statics;
    const sinew_node *update = sinew_table_node(model, table, SINEW_UPDATE_NODE, NULL);
    sinew_note_statics(statics);
    const char *fault = NULL;
    for (uint32_t row = 0; row < table->rows; row += table->rows / MOST_ROWS + 1)
        if (!gives_one_answer(model, update, row)) fault = "gives two answers for one input";
    const char *written = find_written(statics);
    if (written && !sinew_is_thread_bound(table->type))
        fault = sinew_print(&model->scratch, "writes the static variable '%s'", written);
    if (fault)
        sinew_refuse(&model->fault, sinew_place_of(array), "the update of %s is not pure: it %s. %s", table->name,
                     fault, advice);
    sinew_rewind(&model->scratch, mark);
}
