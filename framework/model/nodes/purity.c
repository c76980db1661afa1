#include "model/nodes/purity.h"

#include "base/hash.h"
#include "model/cells.h"
#include "model/declare/type.h"
#include "model/hooks/statics.h"
#include "model/nodes/update.h"

#include <math.h>

enum { MOST_ROWS = 16 };

static const char advice[] =
    "An update runs at trial states, on any thread and any number of times, so keep memory in a "
    "STATE, a HELD or DATA, and change it in a hook. If a static is only work space, mark the type "
    "SINEW_NOT_THREAD_SAFE";

void sinew_check_statics(sinew_model *model) {
    if (!model->spec->has_statics) return;
    SINEW_EACH_NAMED(sinew_named_type, named, model->spec->types) {
        const char *write = sinew_describe_write(named->statics, &model->scratch);
        if (write) sinew_raise(&model->fault, SINEW_FAILED, NULL, "%s. %s", write, advice);
    }
}

bool sinew_blames_purity(const sinew_fault *fault) {
    return strstr(fault->message, advice);
}

// At rest, an update may write only the zero that is there already. So what may vary in a run is moved a little, as it
// would be for a Jacobian.
static void nudge_slots(sinew_model *model, const sinew_node *update, uint32_t own_row, double *slots) {
    for (const sinew_use *use = update->uses.items; use < update->uses.items + update->uses.count; use++) {
        uint32_t row = own_row;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        if (use->kind != SINEW_READS || variable->absent || sinew_is_whole(variable->field.shape)) continue;
        for (uint32_t k = 0, slot = use->slot; k < use->width; k++, slot++)
            if (!sinew_holds_still(model, sinew_cell_of(variable, k, row)))
                slots[slot] += 1e-7 * slot * (slots[slot] != 0 ? fabs(slots[slot]) : 1);
    }
}

typedef struct trial {
    const sinew_type *type;
    int dimensions;
    double *first, *second; // slots
} trial;

static void run_twice(void *context) {
    const trial *job = context;
    sinew_run_update(job->type, job->dimensions, job->first);
    sinew_run_update(job->type, job->dimensions, job->second);
}

// With `statics`, it blames the type for any that it writes.
static bool gives_one_answer(sinew_model *model, const sinew_node *update, uint32_t row, sinew_statics *statics,
                             bool nudged) {
    const sinew_type *type = update->table->type;
    trial job = {type, model->dimensions, SINEW_NEW(&model->scratch, double, type->slot_count), NULL};
    sinew_load_slots(model, update, row, job.first);
    if (nudged) nudge_slots(model, update, row, job.first);
    job.second = sinew_duplicate(&model->scratch, job.first, type->slot_count, sizeof(double));
    if (statics)
        sinew_forbid_writes(statics, type, run_twice, &job);
    else
        run_twice(&job);
    return sinew_mix_bytes(0, job.first, type->slot_count * sizeof(double)) ==
           sinew_mix_bytes(0, job.second, type->slot_count * sizeof(double));
}

void sinew_check_purity(sinew_model *model, sinew_table *table) {
    const sinew_arena mark = model->scratch;
    const sinew_array *array = table->arrays.items[0];
    sinew_statics *statics = sinew_is_thread_bound(table->type) ? NULL : array->type->statics;
    const sinew_node *update = sinew_table_node(model, table, SINEW_UPDATE_NODE, NULL);
    bool repeats = true;
    for (uint32_t row = 0; row < table->rows; row += table->rows / MOST_ROWS + 1) {
        repeats &= gives_one_answer(model, update, row, statics, false);
        if (array->type->statics) repeats &= gives_one_answer(model, update, row, statics, true);
    }
    const char *write = sinew_describe_write(statics, &model->scratch);
    if (write) sinew_refuse(&model->fault, sinew_place_of(array), "%s. %s", write, advice);
    if (!repeats)
        sinew_refuse(&model->fault, sinew_place_of(array),
                     "the update of %s is not pure: it gives two answers for one input. %s", table->name, advice);
    sinew_rewind(&model->scratch, mark);
}
