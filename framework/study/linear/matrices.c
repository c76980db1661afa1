// Each row of the four matrices is a walk back from a rate or an output, to the states and the inputs.
#include "study/linear/matrices.h"

#include "derive/linearized.h"
#include "plan/group.h"

#include <math.h>
#include <stdlib.h>

// A group is differenced alone, so its edges are as many as the square of what it reads.
enum { WIDEST_GROUP = 12000, MOST_ENTRIES = 100000000 };

// The columns of B follow those of A. A cell may be in several inputs.
typedef struct column {
    uint32_t index, next;
} column;

typedef SINEW_LIST_OF(sinew_matrix_entry) entries;

typedef struct rows {
    sinew_linearization *job;
    sinew_arena arena;
    sinew_linearized *graph;
    uint32_t *first_columns; // by cell, or 0
    SINEW_LIST_OF(column) columns;
    entries row, lists[2][2]; // by whether they are of an output, and by an input
    size_t entry_count;
} rows;

static void add_column(rows *work, uint32_t cell, size_t index) {
    sinew_mark_independent(work->graph, cell);
    SINEW_APPEND(&work->arena, work->columns, (column){(uint32_t)index, work->first_columns[cell]});
    work->first_columns[cell] = (uint32_t)work->columns.count - 1;
}

static void check_width(sinew_model *model, const sinew_pass *pass) {
    for (size_t k = 0; pass->node->member && k < pass->count; k++) {
        const sinew_place *place = NULL;
        const char *name = sinew_node_name(model, pass->node, sinew_pass_element(pass, k), &place);
        if (sinew_group_width(pass->node, sinew_pass_element(pass, k)) > WIDEST_GROUP)
            sinew_raise(&model->fault, SINEW_FAILED, place,
                        "A would be too dense to find: %s reads more than %d numbers", name, WIDEST_GROUP);
    }
}

static void linearize_model(rows *work) {
    const sinew_linearization *job = work->job;
    const sinew_ports *ports = &job->ports;
    sinew_plan *plan = &job->frozen.sim->plan;
    work->graph = sinew_begin_linearizing(plan, ports->spare_cells, SIZE_MAX, true, &work->arena);
    work->first_columns = SINEW_NEW(&work->arena, uint32_t, work->graph->cell_count);
    SINEW_APPEND(&work->arena, work->columns, (column){0});
    for (size_t k = 0; k < job->kept.count; k++) add_column(work, job->kept.items[k] + SINEW_FIRST_STATE, k);
    for (size_t k = 0; k < ports->inputs.count; k++)
        for (size_t j = 0; j < ports->inputs.items[k].count; j++)
            add_column(work, ports->inputs.items[k].cells[j], job->kept.count + k);
    for (const sinew_pass *pass = plan->passes.items; pass < plan->passes.items + plan->passes.count; pass++) {
        if (!pass->needed && ports->outputs.count == 0) continue;
        check_width(plan->model, pass);
        sinew_linearize_pass(work->graph, pass);
    }
    sinew_linearize_nodes(work->graph, &ports->nodes);
    plan->evaluated = false;
    sinew_evaluate(plan);
    sinew_find_weights_of_edges(work->graph, 1e-2);
}

static int by_column(const void *first, const void *second) {
    const sinew_matrix_entry *a = first, *b = second;
    return (a->column > b->column) - (a->column < b->column);
}

static void walk(rows *work, uint32_t cell, uint32_t row) {
    const sinew_linearized *graph = work->graph;
    sinew_walk_back(work->graph, cell, SIZE_MAX);
    work->row.count = 0;
    for (const uint32_t *source = graph->reached.items; source < graph->reached.items + graph->reached.count; source++)
        for (uint32_t next = work->first_columns[*source]; next; next = work->columns.items[next].next)
            SINEW_APPEND(&work->arena, work->row,
                         (sinew_matrix_entry){row, work->columns.items[next].index, graph->adjoints[*source]});
    if (work->row.count > 0) qsort(work->row.items, work->row.count, sizeof *work->row.items, by_column);
}

static void add_row(rows *work, uint32_t cell, uint32_t row, bool of_output) {
    const sinew_linear_model *result = work->job->result;
    sinew_fault *fault = work->arena.fault;
    const char *prefix = of_output ? "" : "the rate of ", *name = (of_output ? result->c : result->a).rows.names[row];
    if (!isfinite(*sinew_address_of(work->graph, cell)))
        sinew_raise(fault, SINEW_FAILED, NULL, "there is no linear model here: %s%s is not finite", prefix, name);
    walk(work, cell, row);
    if ((work->entry_count += work->row.count) > MOST_ENTRIES)
        sinew_raise(fault, SINEW_FAILED, NULL, "the linear model would be too dense: it has over %d entries",
                    MOST_ENTRIES);
    for (size_t k = 0; k < work->row.count;) {
        sinew_matrix_entry entry = work->row.items[k++];
        while (k < work->row.count && work->row.items[k].column == entry.column)
            entry.value += work->row.items[k++].value;
        const bool of_input = entry.column >= work->job->kept.count;
        entry.column -= of_input ? (uint32_t)work->job->kept.count : 0;
        if (!isfinite(entry.value))
            sinew_raise(fault, SINEW_FAILED, NULL,
                        "there is no linear model here: %s%s jumps, or is not finite, as %s moves", prefix, name,
                        (of_input ? result->b : result->a).columns.names[entry.column]);
        if (entry.value != 0) SINEW_APPEND(work->job->lasting, work->lists[of_output][of_input], entry);
    }
}

static void find_rows(void *context) {
    rows *work = context;
    const sinew_linearization *job = work->job;
    linearize_model(work);
    for (uint32_t k = 0; k < job->kept.count; k++) {
        const sinew_variable *state = sinew_variable_of_state(job->frozen.model, job->kept.items[k]);
        add_row(work, state->derivative->cell + (job->kept.items[k] + SINEW_FIRST_STATE - state->cell), k, false);
    }
    for (uint32_t k = 0; k < job->ports.outputs.count; k++) add_row(work, job->ports.outputs.items[k], k, true);
}

void sinew_find_matrices(sinew_linearization *job) {
    sinew_fault *fault = &job->frozen.model->fault;
    rows work = {.job = job, .arena = {.fault = fault}};
    const sinew_status status = sinew_try(fault, find_rows, &work);
    sinew_clear(&work.arena);
    if (status != SINEW_OK) sinew_raise_again(fault);
    sinew_matrix *matrices[2][2] = {{&job->result->a, &job->result->b}, {&job->result->c, &job->result->d}};
    for (size_t k = 0; k < 4; k++) {
        matrices[k / 2][k % 2]->entries = work.lists[k / 2][k % 2].items;
        matrices[k / 2][k % 2]->entry_count = work.lists[k / 2][k % 2].count;
    }
}
