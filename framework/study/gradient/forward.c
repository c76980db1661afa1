// The tangents of computed cells: forward accumulation along the edges of the linearised graph, in vector lanes. The
// pushes that keep a state on a switch or a contact at rest are not in the graph, so with those the evaluation is
// differenced.
#include "plan/group.h"
#include "study/gradient/tangents.h"

#include "derive/local.h"
#include "model/cells.h"
#include "solve/stiff/quad.h"

static const double LENGTHENING = 100, LONGEST_NUDGE = 1e-6;

typedef struct term {
    const double *source, *weight;
} term;

// What one element gives to one cell. Its terms follow those of the sum before it.
typedef struct sum {
    double *target;
    uint32_t count;
    bool adds;
} sum;

// Sums, and then a pass that has a memory.
typedef struct stage {
    size_t edge_end, sum_end, term_end;
    const sinew_pass *pass; // or NULL
} stage;

typedef void adder(const sum *first, const sum *end, const term *terms, size_t lanes);

typedef struct sinew_sweep {
    sinew_linearized *graph;
    SINEW_LIST_OF(term) terms;
    SINEW_LIST_OF(sum) sums;
    SINEW_LIST_OF(stage) stages;
    adder *add_up;
    bool reads_computed; // or else the weights need no evaluation
} sweep;

// ---- Differences ----

// NOLINTNEXTLINE(readability-non-const-parameter): it is moved later
void sinew_add_nudge(const sinew_tangents *run, sinew_differencing *work, double *input, const double *row) {
    SINEW_APPEND(&run->model->scratch, work->inputs, (sinew_perturbation){input, *input, 0});
    SINEW_APPEND(&run->model->scratch, work->rows, row);
}

void sinew_nudge_model(const sinew_tangents *run, sinew_differencing *work) {
    double *cells = run->model->state.cells;
    sinew_add_nudge(run, work, &cells[SINEW_TIME_CELL], sinew_row_at(run, SINEW_TIME_CELL));
    for (const sinew_cells *list = &run->states; list; list = list == &run->states ? &run->seeds : NULL)
        for (size_t k = 0; k < list->count; k++)
            sinew_add_nudge(run, work, &cells[list->items[k]], sinew_row_at(run, list->items[k]));
}

void sinew_nudge_along(const sinew_differencing *work, size_t lane, double step) {
    for (size_t k = 0; k < work->inputs.count; k++)
        *work->inputs.items[k].input = work->inputs.items[k].base + step * work->rows.items[k][lane];
}

// Whether slopes differ from others, or from zero, by over this share of some result in a step.
static bool differ(const sinew_black_box *box, const double *slopes, const double *others, double step, double share) {
    for (size_t k = 0; k < box->count; k++)
        if (!(fabs(slopes[k] - (others ? others[k] : 0)) * step <= share * box->sizes[k])) return true;
    return false;
}

// A step that suits a small input may be lost in the results, as it is in 1 + d. Longer ones then replace it, for as
// long as rounding explains how they differ.
static void lengthen_nudge(const sinew_black_box *box, const sinew_differencing *work, double step, double *slopes,
                           double *trial) {
    while (LENGTHENING * step < LONGEST_NUDGE && !differ(box, slopes, NULL, step, 1e-9)) {
        sinew_difference_along(box, work->inputs.items, work->inputs.count, LENGTHENING * step, trial);
        if (differ(box, slopes, trial, step, 1e-12)) return;
        memcpy(slopes, trial, box->count * sizeof *slopes);
        step *= LENGTHENING;
    }
}

double *sinew_difference_lanes(const sinew_tangents *run, const sinew_differencing *work,
                               void (*function)(void *, double *), void *context, size_t count, size_t lanes) {
    sinew_arena *scratch = &run->model->scratch;
    double *rows = sinew_new_rows(run, count, scratch), *slopes = SINEW_NEW(scratch, double, 2 * count);
    const sinew_black_box box = sinew_open_black_box(function, context, count, scratch);
    for (size_t k = 0; work->states && k < count; k++)
        box.sizes[k] += fabs(work->states[k]) / (run->model->run.end - run->model->run.start);
    for (size_t lane = 0; lane < lanes; lane++) {
        bool moves = false;
        for (size_t k = 0; k < work->inputs.count; k++)
            moves |= (work->inputs.items[k].change = work->rows.items[k][lane]) != 0;
        if (!moves) continue;
        sinew_difference_along(&box, work->inputs.items, work->inputs.count, run->nudges[lane], slopes);
        if (lane < run->lanes) lengthen_nudge(&box, work, run->nudges[lane], slopes, slopes + count);
        for (size_t k = 0; k < count; k++) rows[k * run->width + lane] = slopes[k];
    }
    return rows;
}

sinew_saved_cells sinew_save_cells(const sinew_tangents *run) {
    const sinew_plan *plan = &run->sim->plan;
    return (sinew_saved_cells){
        sinew_duplicate(&run->model->scratch, run->model->state.cells, run->model->graph->cell_count, sizeof(double)),
        plan->evaluated, plan->shown, plan->sums_in_use,
        sinew_locator_of(run) && sinew_locator_of(run)->holds.stepping};
}

void sinew_restore_cells(const sinew_tangents *run, const sinew_saved_cells *saved) {
    sinew_plan *plan = &run->sim->plan;
    memcpy(run->model->state.cells, saved->cells, run->model->graph->cell_count * sizeof(double));
    plan->evaluated = saved->evaluated, plan->shown = saved->shown, plan->sums_in_use = saved->sums_in_use;
    if (sinew_locator_of(run)) sinew_locator_of(run)->holds.stepping = saved->stepping;
    if (run->sim->timeline.events) run->sim->timeline.events->contacts.aimed = false;
}

// ---- Evaluations ----

void sinew_find_model_slopes(sinew_tangents *run, double *slopes) {
    const double *cells = run->model->state.cells;
    run->model_solver.stride.held_time = cells[SINEW_HELD_TIME_CELL];
    sinew_find_slopes(&run->model_solver, cells[SINEW_TIME_CELL], slopes);
}

static void evaluate(sinew_tangents *run, sinew_sweep_kind kind) {
    const sinew_triggers *triggers = run->model->graph->triggers;
    sinew_evaluate_shown(&run->sim->plan);
    if (kind == SINEW_OF_MEASURES) sinew_compute_measures(run);
    for (size_t k = 0; kind == SINEW_OF_ALL && triggers && k < triggers->formulas.count; k++)
        if (triggers->formulas.items[k]->program) sinew_run_program(triggers->formulas.items[k]->program);
}

static bool is_outside_graph(const sinew_tangents *run) {
    const sinew_plan *plan = &run->sim->plan;
    if (plan->restraint || sinew_slides(plan) || run->solves_with_memory) return true;
    const sinew_holds *holds = plan->amendment ? sinew_holds_of(run) : NULL;
    for (size_t k = 0; holds && k < holds->list.count; k++)
        if (holds->list.items[k].offset != 0) return true;
    return false;
}

typedef struct evaluation {
    sinew_tangents *run;
    sinew_sweep_kind kind;
    struct sinew_images *images;
} evaluation;

static void evaluate_nudged(void *context, double *results) {
    const evaluation *work = context;
    sinew_tangents *run = work->run;
    sinew_write_images(run, work->images);
    run->sim->plan.evaluated = false;
    if (run->sim->timeline.events) run->sim->timeline.events->contacts.aimed = false;
    if (work->kind == SINEW_OF_RATES) {
        sinew_find_model_slopes(run, results);
        return;
    }
    evaluate(run, work->kind);
    memcpy(results, run->model->state.cells, run->model->graph->cell_count * sizeof *results);
}

// Returns the rows of the slopes, or of all cells. The held switches stay held, however far a nudge takes them.
static const double *difference_evaluation(sinew_tangents *run, sinew_sweep_kind kind, size_t lanes) {
    evaluate(run, kind);
    const sinew_saved_cells saved = sinew_save_cells(run);
    if (sinew_locator_of(run)) sinew_locator_of(run)->holds.stepping = true;
    evaluation job = {run, kind, NULL};
    sinew_differencing work = {.states = kind == SINEW_OF_RATES ? run->model_solver.states : NULL};
    sinew_nudge_model(run, &work);
    sinew_nudge_memories(run, &work, &job.images);
    const double *rows =
        sinew_difference_lanes(run, &work, evaluate_nudged, &job,
                               kind == SINEW_OF_RATES ? run->model_solver.count : run->model->graph->cell_count, lanes);
    sinew_write_images(run, job.images);
    sinew_restore_cells(run, &saved);
    return rows;
}

// With no `rows`, they become zero.
static void set_computed_rows(sinew_tangents *run, const double *rows) {
    for (uint32_t cell = run->model->graph->states_end; cell < run->model->graph->cell_count; cell++)
        for (size_t lane = 0; !run->is_seed[cell] && lane <= run->lanes; lane++)
            sinew_row_at(run, cell)[lane] = rows ? rows[cell * run->width + lane] : 0;
    run->differenced = rows != NULL;
}

// ---- Adding up ----

// A jump does not matter to a lane that does not move it, nor where it is multiplied by zero.
static __attribute__((noinline)) void add_up_with_care(const sum *own, const term *terms, size_t first_lane) {
    for (size_t lane = first_lane; lane < first_lane + SINEW_QUAD; lane++) {
        double total = own->adds ? own->target[lane] : 0;
        for (const term *each = terms; each < terms + own->count; each++)
            if (*each->weight != 0 && each->source[lane] != 0) total += *each->weight * each->source[lane];
        own->target[lane] = total;
    }
}

SINEW_INLINE void add_up(const sum *first, const sum *end, const term *terms, size_t lanes) {
    for (const sum *own = first; own < end; terms += own++->count)
        for (size_t lane = 0; lane < lanes; lane += SINEW_QUAD) {
            sinew_quad total = own->adds ? SINEW_QUAD_AT(own->target + lane) : (sinew_quad){0};
            for (const term *each = terms; each < terms + own->count; each++)
                total += *each->weight * SINEW_QUAD_AT(each->source + lane);
            if (isnan((total[0] + total[2]) + (total[1] + total[3])))
                add_up_with_care(own, terms, lane);
            else
                SINEW_QUAD_AT(own->target + lane) = total;
        }
}

#define MAKE_ADD_UP(name, isa, target)                                                                                 \
    static target void name##_##isa(const sum *first, const sum *end, const term *terms, size_t lanes) {               \
        add_up(first, end, terms, lanes);                                                                              \
    }
SINEW_FOR_EACH_ISA(MAKE_ADD_UP, add_up)

static adder *const ADDERS[] = SINEW_BY_ISA(SINEW_ISA_NAME, add_up);

// ---- Making a sweep ----

void sinew_add_seed(sinew_tangents *run, uint32_t cell) {
    if (run->is_seed[cell]) return;
    run->is_seed[cell] = true;
    SINEW_APPEND(&run->arena, run->seeds, cell);
    memset((void *)run->sweeps, 0, sizeof run->sweeps);
}

static void add_accesses(sinew_model *model, const sinew_node *node, uint32_t own_row, sinew_accesses *accesses) {
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        uint32_t row = own_row;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        for (uint32_t j = 0; use->kind <= SINEW_ADDS && !variable->absent && j < use->width; j++)
            SINEW_APPEND(&model->scratch, *accesses, (sinew_access){sinew_cell_of(variable, j, row), use->kind});
    }
}

static sinew_accesses accesses_of(sinew_model *model, const sinew_pass *pass) {
    const sinew_node *node = pass->node;
    sinew_accesses accesses = {0};
    for (size_t k = 0; k < pass->count; k++) {
        const uint32_t element = sinew_pass_element(pass, k);
        if (!node->member) add_accesses(model, node, element, &accesses);
        for (uint32_t j = node->member ? node->array->starts[element] : 0;
             node->member && j < node->array->starts[element + 1]; j++)
            add_accesses(model, node->member, sinew_row_of(node->array, j), &accesses);
    }
    return accesses;
}

static void add_pass(sinew_tangents *run, sweep *own, const sinew_pass *pass) {
    if (pass->node->table ? !sinew_remembers(run, pass->node->table) : !sinew_is_followed_by_pairs(pass->node)) {
        sinew_linearize_pass(own->graph, pass);
        return;
    }
    const sinew_accesses accesses = accesses_of(run->model, pass);
    for (size_t k = 0; k < accesses.count; k++)
        if (accesses.items[k].kind != SINEW_READS) sinew_mark_independent(own->graph, accesses.items[k].cell);
    SINEW_APPEND(&run->arena, own->stages, (stage){.edge_end = own->graph->edges.count, .pass = pass});
}

// By cell: the sweep is for it.
static bool *mark_results(const sinew_tangents *run, sinew_sweep_kind kind) {
    const size_t count = run->cell_count;
    const sinew_declaration *measures = run->request->replica->measures;
    bool *wanted = memset(SINEW_NEW(&run->model->scratch, bool, count), kind == SINEW_OF_ALL, count);
    for (size_t k = 0; kind == SINEW_OF_RATES && k < run->states.count; k++)
        wanted[run->rates[run->states.items[k]]] = true;
    for (size_t k = 0; kind == SINEW_OF_MEASURES && k < run->pasts.count; k++)
        wanted[sinew_followed_cell(run->pasts.items[k])] = true;
    for (size_t k = 0; kind == SINEW_OF_MEASURES && k < measures->watches.count; k++) {
        const sinew_watch *watch = measures->watches.items[k];
        for (size_t j = 0; j < sinew_numbers_in(watch); j++) wanted[watch->cells[j]] = true;
    }
    return wanted;
}

static void linearize(sinew_tangents *run, sweep *own, sinew_sweep_kind kind) {
    sinew_plan *plan = &run->sim->plan;
    const sinew_triggers *triggers = run->model->graph->triggers;
    const sinew_declaration *measures = run->request->replica->measures;
    sinew_linearized *graph = own->graph = sinew_begin_linearizing(plan, 0, SIZE_MAX, true, &run->arena);
    graph->for_steps = kind == SINEW_OF_RATES;
    if (kind != SINEW_OF_RATES) sinew_mark_independent(graph, SINEW_TIME_CELL);
    for (uint32_t cell = SINEW_FIRST_STATE; cell < graph->cell_count; cell++)
        if (run->is_seed[cell]) sinew_mark_independent(graph, cell);
    for (const sinew_pass *pass = plan->passes.items; pass && pass < plan->passes.items + plan->passes.count; pass++)
        if (pass->needed || kind != SINEW_OF_RATES) add_pass(run, own, pass);
    for (size_t k = 0; kind == SINEW_OF_MEASURES && k < measures->watches.count; k++)
        sinew_linearize_nodes(graph, &measures->watches.items[k]->nodes);
    for (size_t k = 0; kind == SINEW_OF_ALL && triggers && k < triggers->formulas.count; k++)
        if (triggers->formulas.items[k]->program) sinew_linearize_nodes(graph, &triggers->formulas.items[k]->nodes);
    SINEW_APPEND(&run->arena, own->stages, (stage){.edge_end = graph->edges.count});
}

// By edges: the cell that they lead from, or the zero cell if nothing that is wanted depends on it.
static const uint32_t *find_targets(const sinew_tangents *run, const sweep *own, bool *wanted) {
    const sinew_linearized *graph = own->graph;
    uint32_t *targets = SINEW_NEW(&run->model->scratch, uint32_t, graph->edges.count);
    for (uint32_t cell = 0; cell < graph->cell_count; cell++)
        for (uint32_t next = graph->first_edges[cell]; next; next = graph->edges.items[next].next) targets[next] = cell;
    for (size_t k = 0; k + 1 < own->stages.count; k++) {
        const sinew_accesses accesses = accesses_of(run->model, own->stages.items[k].pass);
        for (size_t j = 0; j < accesses.count; j++) wanted[accesses.items[j].cell] = true;
    }
    for (size_t k = graph->edges.count; k-- > 1;) {
        if (!wanted[targets[k]]) targets[k] = SINEW_ZERO_CELL;
        for (uint32_t j = 0; targets[k] && j < graph->edges.items[k].count; j++)
            wanted[graph->edges.items[k].sources[j]] = true;
    }
    return targets;
}

static void add_sum(sinew_tangents *run, sweep *own, uint32_t cell, const sinew_edges *edges, bool *written) {
    sum made = {sinew_row_at(run, cell), 0, written[cell]};
    for (uint32_t k = 0; k < edges->count; k++) {
        if (!(own->graph->traits[edges->sources[k]] & SINEW_DEPENDENT)) continue;
        SINEW_APPEND(&run->arena, own->terms, (term){sinew_row_at(run, edges->sources[k]), &edges->weights[k]});
        made.count++;
    }
    SINEW_APPEND(&run->arena, own->sums, made);
    written[cell] = true;
}

static bool reads_computed(const sinew_tangents *run, const sweep *own) {
    for (size_t k = 0; k < own->graph->locals.count; k++) {
        const sinew_local_function *local = own->graph->locals.items[k];
        if (local->own_nodes == 0) return true;
        for (size_t j = 0; j < local->count * local->input_count; j++) {
            const uint32_t cell = local->cells[j];
            if (cell >= run->model->graph->states_end && !run->is_seed[cell] &&
                (cell >= run->model->graph->variables_end || !sinew_holds_still(run->model, cell)))
                return true;
        }
    }
    return own->stages.count > 1;
}

static sweep *make_sweep(sinew_tangents *run, sinew_sweep_kind kind) {
    const sinew_arena mark = run->model->scratch;
    sweep *own = SINEW_NEW(&run->arena, sweep, 1);
    own->add_up = ADDERS[run->sim->plan.isa];
    linearize(run, own, kind);
    own->reads_computed = kind != SINEW_OF_RATES || reads_computed(run, own);
    const uint32_t *targets = find_targets(run, own, mark_results(run, kind));
    bool *written = SINEW_NEW(&run->model->scratch, bool, own->graph->cell_count);
    size_t edges = 1;
    for (stage *each = own->stages.items; each < own->stages.items + own->stages.count; each++) {
        for (; edges < each->edge_end; edges++)
            if (targets[edges]) add_sum(run, own, targets[edges], &own->graph->edges.items[edges], written);
        const sinew_accesses accesses = each->pass ? accesses_of(run->model, each->pass) : (sinew_accesses){0};
        for (size_t k = 0; k < accesses.count; k++)
            if (accesses.items[k].kind == SINEW_ADDS && !written[accesses.items[k].cell])
                add_sum(run, own, accesses.items[k].cell, &(sinew_edges){0}, written);
        each->sum_end = own->sums.count, each->term_end = own->terms.count;
    }
    sinew_rewind(&run->model->scratch, mark);
    return own;
}

// ---- Sweeping ----

// `flat` is as the graph has it.
static void add_along_edges(sinew_tangents *run, sinew_sweep_kind kind, bool weighed, const sinew_nodes *flat,
                            size_t lanes) {
    if (run->differenced) set_computed_rows(run, NULL);
    if (!run->sweeps[kind]) run->sweeps[kind] = make_sweep(run, kind), weighed = false;
    const sweep *own = run->sweeps[kind];
    if (!weighed || own->graph->flat != flat) {
        own->graph->flat = flat;
        if (own->reads_computed) evaluate(run, kind);
        sinew_find_weights_of_edges(own->graph, 1e-2);
    }
    stage done = {0};
    for (size_t k = 0; k < own->stages.count; done = own->stages.items[k++]) {
        const stage *next = &own->stages.items[k];
        if (next->sum_end > done.sum_end)
            own->add_up(own->sums.items + done.sum_end, own->sums.items + next->sum_end,
                        done.term_end ? own->terms.items + done.term_end : own->terms.items, lanes);
        if (next->pass)
            (next->pass->node->member ? sinew_pass_groups : sinew_difference_updates)(run, next->pass, lanes);
    }
}

// A motion may stop exactly on a jump, as it does under the rate -(v > c). The jump then matters only to the lanes
// that move it off. The others have the slopes of the side that it is on.
static void accumulate(sinew_tangents *run, sinew_sweep_kind kind, bool weighed, size_t lanes) {
    add_along_edges(run, kind, weighed, NULL, lanes);
    run->slopeless = run->sweeps[kind]->graph->slopeless;
    if (!run->slopeless || !run->jumps || sinew_nodes_with_jumps(run)->count == 0) return;
    const sinew_arena mark = run->model->scratch;
    const size_t count = run->cell_count * run->width;
    const double *strict = sinew_duplicate(&run->model->scratch, run->rows, count, sizeof *strict);
    add_along_edges(run, SINEW_OF_ALL, false, sinew_nodes_with_jumps(run), lanes);
    const bool *off = sinew_find_lanes_off_jumps(run, lanes);
    if (kind != SINEW_OF_ALL) add_along_edges(run, kind, false, sinew_nodes_with_jumps(run), lanes);
    for (size_t lane = 0; lane < lanes; lane++)
        for (size_t at = lane; off[lane] && at < count; at += run->width) run->rows[at] = strict[at];
    sinew_rewind(&run->model->scratch, mark);
}

void sinew_sweep_forward(sinew_tangents *run, sinew_sweep_kind kind) {
    const sinew_arena mark = run->model->scratch;
    sinew_evaluate(&run->sim->plan);
    const sinew_saved_cells saved = sinew_save_cells(run);
    sinew_find_model_slopes(run, run->slopes);
    sinew_restore_cells(run, &saved);
    for (size_t k = 0; k < run->states.count; k++)
        sinew_row_at(run, run->states.items[k])[run->lanes] = run->slopes[run->states.items[k] - SINEW_FIRST_STATE];
    if (is_outside_graph(run))
        set_computed_rows(run, difference_evaluation(run, kind, run->lanes + 1));
    else
        accumulate(run, kind, false, run->lanes + 1);
    sinew_rewind(&run->model->scratch, mark);
}

void sinew_find_tangent_slopes(sinew_tangents *run, bool again, double *slopes) {
    const size_t lanes = run->lanes;
    if (!is_outside_graph(run)) {
        accumulate(run, SINEW_OF_RATES, again, lanes);
        for (size_t k = 0; k < run->states.count; k++, slopes += lanes) {
            const double *row = sinew_row_at(run, run->rates[run->states.items[k]]);
            for (size_t lane = 0; lane < lanes; lane++) slopes[lane] = row[lane];
        }
        return;
    }
    const sinew_arena mark = run->model->scratch;
    const double *rows = difference_evaluation(run, SINEW_OF_RATES, lanes);
    for (size_t k = 0; k < run->states.count; k++)
        memcpy(slopes + k * lanes, rows + (run->states.items[k] - SINEW_FIRST_STATE) * run->width,
               lanes * sizeof *rows);
    sinew_rewind(&run->model->scratch, mark);
}
