// Each row of the four matrices is a walk back from a rate or an output, to the states and the inputs.
#include "study/linear/linearization.h"

#include "derive/linearized.h"
#include "model/cells.h"
#include "plan/group.h"
#include "unknowns/unknowns.h"

#include <math.h>
#include <stdlib.h>

// A group is differenced alone, so its edges are as many as the square of what it reads.
enum { WIDEST_GROUP = 12000, MOST_ENTRIES = 100000000 };

static const double BALANCED = 1e-11; // a rate that is this small beside its terms is rounding

// The columns of B follow those of A. A cell may be in several inputs.
typedef struct column {
    uint32_t index, next;
} column;

typedef SINEW_LIST_OF(sinew_matrix_entry) entries;

typedef struct rows {
    sinew_linearization *job;
    bool opens_loop; // the loop's cell is then the only input and output
    sinew_system system;
    sinew_arena arena;
    sinew_linearized *graph;
    uint32_t *first_columns; // by cell, or 0
    SINEW_LIST_OF(column) columns;
    entries row, lists[2][2]; // by whether they are of an output, and by an input
    size_t entry_count;
    double *rates; // by state: zero if it is only rounding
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
    work->graph->strictly = true;
    work->first_columns = SINEW_NEW(&work->arena, uint32_t, work->graph->cell_count);
    SINEW_APPEND(&work->arena, work->columns, (column){0});
    for (size_t k = 0; k < job->kept.count; k++) add_column(work, job->kept.items[k] + SINEW_FIRST_STATE, k);
    for (size_t k = 0; k < job->delays.count; k++) add_column(work, job->delays.items[k].output, job->kept.count + k);
    const size_t first_input = work->system.a.rows.count;
    if (work->opens_loop) sinew_mark_independent(work->graph, ports->loop);
    for (size_t k = 0; !work->opens_loop && k < ports->inputs.count; k++)
        for (size_t j = 0; j < ports->inputs.items[k].count; j++)
            add_column(work, ports->inputs.items[k].cells[j], first_input + k);
    const bool reads_more =
        ports->outputs.count > 0 || job->delays.count > 0 || work->opens_loop || sinew_has_invariants(plan);
    for (const sinew_pass *pass = plan->passes.items; pass < plan->passes.items + plan->passes.count; pass++) {
        if (!pass->needed && !reads_more) continue;
        check_width(plan->model, pass);
        sinew_linearize_pass(work->graph, pass);
    }
    sinew_linearize_nodes(work->graph, &ports->nodes);
    plan->evaluated = false;
    sinew_evaluate(plan);
    sinew_find_weights_of_edges(work->graph, 1e-2);
    for (size_t k = 0; k < job->delays.count; k++) work->graph->first_edges[job->delays.items[k].output] = 0;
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
    const sinew_system *result = &work->system;
    const size_t first_input = result->a.rows.count;
    sinew_fault *fault = work->arena.fault;
    const char *prefix = of_output || row >= work->job->kept.count ? "" : "the rate of ";
    const char *name = (of_output ? result->c : result->a).rows.names[row];
    if (row % 1024 == 0) sinew_note_progress(&work->job->frozen, row / ((double)first_input + 1));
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
        const bool of_input = entry.column >= first_input;
        entry.column -= of_input ? (uint32_t)first_input : 0;
        if (!isfinite(entry.value))
            sinew_raise(fault, SINEW_FAILED, NULL,
                        "there is no linear model here: %s%s jumps, or has no one finite slope, as %s moves", prefix,
                        name, (of_input ? result->b : result->a).columns.names[entry.column]);
        if (entry.value != 0) SINEW_APPEND(work->job->lasting, work->lists[of_output][of_input], entry);
    }
}

// ---- How far from an equilibrium ----

// After the walk from its cell.
static double rate_beyond_rounding(const sinew_linearized *graph, uint32_t cell) {
    double terms = 0;
    for (size_t k = 0; k < graph->reached.count; k++) {
        const uint32_t source = graph->reached.items[k];
        const double term = fabs(graph->adjoints[source] * *sinew_address_of(graph, source));
        if (isfinite(term)) terms += term;
    }
    const double rate = *sinew_address_of(graph, cell);
    return fabs(rate) > BALANCED * terms ? rate : 0;
}

// Positions may move, if that changes no other rate.
static void find_residual(const rows *work) {
    const sinew_linearization *job = work->job;
    const sinew_matrix *a = &work->system.a;
    const size_t count = job->kept.count;
    bool *is_position = SINEW_NEW(&job->frozen.model->scratch, bool, count), is_steady = true;
    for (size_t k = 0; k < count; k++) {
        is_position[k] = sinew_is_position(&job->frozen, job->kept.items[k]);
        is_steady &= is_position[k] || work->rates[k] == 0;
    }
    const bool only_positions = is_steady;
    for (size_t k = 0; is_steady && k < a->entry_count;) {
        const uint32_t row = a->entries[k].row;
        double sum = 0, terms = 0;
        for (; k < a->entry_count && a->entries[k].row == row; k++) {
            const double term =
                a->entries[k].column < count ? a->entries[k].value * work->rates[a->entries[k].column] : 0;
            sum += term, terms += fabs(term);
        }
        is_steady = (row < count && is_position[row]) || fabs(sum) <= BALANCED * terms;
    }
    for (size_t k = 0; !is_steady && k < count; k++)
        if (is_position[k] == only_positions && fabs(work->rates[k]) > fabs(job->result->residual))
            job->result->residual = work->rates[k], job->result->unsteady = a->rows.names[k];
}

// ---- Whole systems ----

// The loop's gain is the opposite of what comes back. From then on its cell is the input, and reads nothing.
static void cut_loop(rows *work) {
    sinew_linearized *graph = work->graph;
    const uint32_t cell = work->job->ports.loop;
    add_row(work, cell, 0, true);
    for (size_t side = 0; side < 2; side++)
        for (size_t k = 0; k < work->lists[true][side].count; k++) work->lists[true][side].items[k].value *= -1;
    graph->first_edges[cell] = work->first_columns[cell] = 0;
    add_column(work, cell, work->system.a.rows.count);
}

// An input that moves a constraint acts through its own rate, for which B and D have no place.
static void check_invariants(rows *work) {
    const sinew_plan *plan = &work->job->frozen.sim->plan;
    const size_t first_input = work->system.a.rows.count;
    size_t next = 0;
    for (uint32_t cell; (cell = sinew_next_invariant(plan, &next));) {
        walk(work, cell, 0);
        double largest = 0;
        for (size_t k = 0; k < work->row.count; k++) largest = fmax(largest, fabs(work->row.items[k].value));
        for (size_t k = 0; k < work->row.count; k++) {
            const sinew_matrix_entry entry = work->row.items[k];
            if (entry.column < first_input || fabs(entry.value) <= BALANCED * largest) continue;
            const sinew_place *place = NULL;
            const char *name = sinew_cell_name(plan->model, cell, &place);
            sinew_raise(work->arena.fault, SINEW_FAILED, place,
                        "there is no linear model from %s: %s ties it to the states, so its rate acts too. Use a force "
                        "in place of a drive, or put a resistor in series with the source",
                        work->system.b.columns.names[entry.column - first_input], name);
        }
    }
}

static void find_rows(void *context) {
    rows *work = context;
    const sinew_linearization *job = work->job;
    linearize_model(work);
    if (work->opens_loop) cut_loop(work);
    check_invariants(work);
    const uint32_t *rate_cells = sinew_find_rate_cells(job->frozen.model, &work->arena);
    work->rates = SINEW_NEW(&work->arena, double, job->kept.count);
    for (uint32_t k = 0; k < job->kept.count; k++) {
        const uint32_t cell = rate_cells[job->kept.items[k] + SINEW_FIRST_STATE];
        add_row(work, cell, k, false);
        work->rates[k] = rate_beyond_rounding(work->graph, cell);
    }
    for (uint32_t k = 0; k < job->delays.count; k++)
        add_row(work, job->delays.items[k].input, (uint32_t)job->kept.count + k, false);
    for (uint32_t k = 0; !work->opens_loop && k < job->ports.outputs.count; k++)
        add_row(work, job->ports.outputs.items[k], k, true);
    sinew_matrix *matrices[2][2] = {{&work->system.a, &work->system.b}, {&work->system.c, &work->system.d}};
    for (size_t k = 0; k < 4; k++) {
        matrices[k / 2][k % 2]->entries = work->lists[k / 2][k % 2].items;
        matrices[k / 2][k % 2]->entry_count = work->lists[k / 2][k % 2].count;
    }
    if (!work->opens_loop && !job->settles) find_residual(work);
}

static sinew_system find_system(sinew_linearization *job, bool opens_loop, sinew_labels inputs, sinew_labels outputs) {
    sinew_model *model = job->frozen.model;
    const char **names = SINEW_NEW(job->lasting, const char *, job->kept.count + job->delays.count);
    const sinew_labels unknowns = {names, job->kept.count + job->delays.count};
    for (size_t k = 0; k < unknowns.count; k++)
        names[k] = k < job->kept.count ? job->result->a.rows.names[k]
                                       : sinew_cell_name(model, job->delays.items[k - job->kept.count].output, NULL);
    rows work = {.job = job,
                 .opens_loop = opens_loop,
                 .system = {.a = {.rows = unknowns, .columns = unknowns},
                            .b = {.rows = unknowns, .columns = inputs},
                            .c = {.rows = outputs, .columns = unknowns},
                            .d = {.rows = outputs, .columns = inputs}},
                 .arena = {.fault = &model->fault}};
    const sinew_status status = sinew_try(&model->fault, find_rows, &work);
    sinew_clear(&work.arena);
    if (status != SINEW_OK) sinew_raise_again(&model->fault);
    return work.system;
}

sinew_system sinew_find_matrices(sinew_linearization *job) {
    return find_system(job, false, job->result->d.columns, job->result->d.rows);
}

sinew_system sinew_open_loop(sinew_linearization *job) {
    const sinew_labels loop = {&job->request->loop, 1};
    return find_system(job, true, loop, loop);
}
