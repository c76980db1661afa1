// Repeated measurements: a module that counts every row ticks once for each of several equal instants.
#include "event/events.h"

typedef struct span {
    size_t first, end;
} span;

static span rows_at(const sinew_model *model, sinew_instants listed, double time) {
    span rows = {0, listed.count};
    while (rows.first < rows.end) {
        const size_t middle = rows.first + (rows.end - rows.first) / 2;
        if (sinew_earlier(listed.times[middle], time, model->run.start))
            rows.first = middle + 1;
        else
            rows.end = middle;
    }
    while (rows.end < listed.count && !sinew_earlier(time, listed.times[rows.end], model->run.start)) rows.end++;
    return rows;
}

// Other columns of the file are other modules, which show the same row. `row` counts from 1, and 0 ends that.
static void show_row(sinew_events *events, sinew_instants listed, span rows, size_t row) {
    const sinew_model_graph *graph = events->model->graph;
    for (size_t id = 1; id < graph->arrays.count; id++)
        for (uint32_t k = 0; graph->arrays.items[id]->instants && k < graph->arrays.items[id]->count; k++) {
            const sinew_instants *other = &graph->arrays.items[id]->instants[k];
            if (other->row && other->count == listed.count && other->times[rows.first] == listed.times[rows.first] &&
                other->times[rows.end - 1] == listed.times[rows.end - 1])
                *other->row = row;
        }
    events->plan->evaluated = false;
}

void sinew_tick_at_other_rows(sinew_events *events, const sinew_cue *cue, double time) {
    if (!cue->naming || !cue->act->array->counts_rows) return;
    const sinew_instants listed = sinew_instants_of(events->model, cue->source, cue->naming);
    const span rows = rows_at(events->model, listed, time);
    if (rows.end - rows.first < 2) return;
    for (size_t row = rows.first; row + 1 < rows.end; row++) {
        show_row(events, listed, rows, row + 1);
        sinew_make_due(events, cue->act, cue->field);
        sinew_run_due(events);
    }
    show_row(events, listed, rows, 0);
}
