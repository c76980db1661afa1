// The edges through the unknowns, by the implicit function theorem. A block's unknowns answer to the changes that its
// residuals would have if they stood still, so each quantity in a block has a second cell for that change.
#include "derive/local.h"
#include "model/cells.h"
#include "unknowns/system.h"

typedef struct sinew_implicit_function {
    sinew_unknowns *system;
    sinew_evaluation evaluation;
    double **inverses; // by the quantity that is a block's first unknown, or NULL
    uint32_t first_edges;
    sinew_cells targets; // of those
} implicit;

size_t sinew_count_implicit_cells(const sinew_plan *plan) {
    return plan->projector ? 2 * ((const sinew_unknowns *)plan->projector)->quantities.count : 0;
}

static uint32_t cell_of(const sinew_linearized *graph, const implicit *own, uint32_t quantity) {
    const sinew_quantity *it = sinew_quantity_at(own->system, quantity);
    if (it->kind <= SINEW_UNKNOWN_QUANTITY && it->form == 0) return it->cell;
    return (uint32_t)(graph->cell_count - 2 * own->system->quantities.count) + quantity;
}

static uint32_t second_cell_of(const sinew_linearized *graph, const implicit *own, uint32_t quantity) {
    return (uint32_t)(graph->cell_count - own->system->quantities.count) + quantity;
}

// The members of the block have places, if it is the second cell that is wanted.
static uint32_t source_of(const sinew_linearized *graph, const implicit *own, uint32_t quantity) {
    if (!own->system->places[quantity]) return cell_of(graph, own, quantity);
    return sinew_quantity_at(own->system, quantity)->kind == SINEW_UNKNOWN_QUANTITY
               ? SINEW_ZERO_CELL
               : second_cell_of(graph, own, quantity);
}

static bool add(sinew_linearized *graph, implicit *own, uint32_t target, const uint32_t *sources, const double *weights,
                size_t count) {
    const bool added = sinew_add_edges(graph, target, sources, weights, count);
    if (added && weights) SINEW_APPEND(graph->arena, own->targets, target);
    return added;
}

static void add_quantity(sinew_linearized *graph, implicit *own, uint32_t quantity) {
    sinew_unknowns *system = own->system;
    const uint32_t first = system->starts.items[quantity], count = system->starts.items[quantity + 1] - first;
    uint32_t *sources = SINEW_NEW(graph->arena, uint32_t, count);
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t input = system->inputs.items[first + k];
        sources[k] = source_of(graph, own, input);
        system->wanted_edges[first + k] |= system->places[input] || graph->traits[sources[k]] & SINEW_DEPENDENT;
    }
    add(graph, own, source_of(graph, own, quantity), sources, system->partials + first, count);
}

static void add_block(sinew_linearized *graph, implicit *own, const uint32_t *members, uint32_t count) {
    const sinew_unknowns *system = own->system;
    const sinew_equation_block *block = system->block_of[*members];
    const size_t size = block->wanted_count;
    uint32_t *sources = SINEW_NEW(graph->arena, uint32_t, size);
    for (uint32_t k = 0; k < count; k++) system->places[members[k]] = 1;
    for (size_t k = size; k < count; k++) add_quantity(graph, own, members[k]);
    for (size_t k = 0; k < size; k++) sources[k] = source_of(graph, own, block->rows[k].residual);
    for (uint32_t k = 0; k < count; k++) system->places[members[k]] = 0;
    if (!add(graph, own, cell_of(graph, own, *members), sources, NULL, size)) return;
    graph->complete &= size <= graph->widest;
    if (size > graph->widest) return;
    double *inverse = own->inverses[*members] = SINEW_NEW(graph->arena, double, size *size);
    for (size_t k = 0; k < size; k++)
        add(graph, own, cell_of(graph, own, members[k]), sources, inverse + k * size, size);
    for (size_t k = size; k < count; k++) add_quantity(graph, own, members[k]);
}

// A sum has so far the edges of the terms that come before the unknowns.
static void add_copies(sinew_linearized *graph, implicit *own) {
    const sinew_solving *solving = &own->system->solving;
    for (uint32_t k = 0; k < solving->copy_count; k++)
        for (uint32_t next = graph->first_edges[solving->sums[k]]; next; next = graph->edges.items[next].next) {
            const sinew_edges edges = graph->edges.items[next];
            add(graph, own, solving->first_copy + k, edges.sources, edges.weights, edges.count);
        }
}

static void check_settled(const sinew_linearized *graph, const sinew_unknowns *system) {
    for (size_t k = 0; k < system->assumptions.count; k++) {
        const sinew_settled_cell settled = system->assumptions.items[k];
        const sinew_place *place = NULL;
        if (!(graph->traits[settled.cell] & SINEW_DEPENDENT)) continue;
        const char *name = sinew_cell_name(system->model, settled.cell, &place);
        sinew_refuse(&system->model->fault, place,
                     "there is no derivative by %s at %g, where the equations change their form", name, settled.number);
    }
}

implicit *sinew_add_implicit_function(sinew_linearized *graph, const sinew_node *node) {
    sinew_unknowns *system = node->solving->system;
    const sinew_arena mark = system->model->scratch;
    implicit *own = SINEW_NEW(graph->arena, implicit, 1);
    *own = (implicit){system, .inverses = SINEW_NEW(graph->arena, double *, system->quantities.count),
                      .first_edges = (uint32_t)graph->edges.count};
    check_settled(graph, system);
    add_copies(graph, own);
    const sinew_components *all = &system->components;
    sinew_quantities goals = {all->vertices, all->starts[all->count], 0};
    for (uint32_t k = 0; k < all->count; k++) {
        const uint32_t *members = &all->vertices[all->starts[k]];
        if (system->block_of[*members])
            add_block(graph, own, members, all->starts[k + 1] - all->starts[k]);
        else if (sinew_quantity_at(system, *members)->kind != SINEW_KNOWN_QUANTITY)
            add_quantity(graph, own, *members);
    }
    goals = sinew_collect(system, goals, NULL);
    for (size_t k = 0; k < goals.count; k++) sinew_prepare_partials(system, goals.items[k]);
    own->evaluation = sinew_plan_evaluation(system, goals, NULL, graph->arena);
    sinew_rewind(&system->model->scratch, mark);
    return own;
}

static void invert(sinew_unknowns *system, const sinew_equation_block *block, double *inverse) {
    const size_t size = block->wanted_count;
    double *column = SINEW_NEW(&system->model->scratch, double, size);
    for (size_t row = 0; row < size; row++) {
        sinew_solve_for_unit_row(block, row, column);
        sinew_take_least_norm(system, block, column);
        for (size_t k = 0; k < size; k++) inverse[k * size + row] = column[k];
    }
}

void sinew_weigh_implicit_function(sinew_linearized *graph, const implicit *own) {
    sinew_unknowns *system = own->system;
    const sinew_arena mark = system->model->scratch;
    sinew_run_evaluation(own->evaluation);
    for (sinew_unknown_stage *stage = system->stages.items; stage < system->stages.items + system->stages.count;
         stage++) {
        sinew_equation_block *first = stage->blocks.list.items, *end = first + stage->blocks.list.count;
        for (sinew_equation_block *block = first; block < end; block++) {
            sinew_take_partials(system, block);
            sinew_load_block(system, &stage->blocks, block);
        }
        sinew_factor_blocks(system, &stage->blocks, false);
        for (const sinew_equation_block *block = first; block < end; block++)
            if (own->inverses[*block->members]) invert(system, block, own->inverses[*block->members]);
    }
    for (size_t k = 0; graph->closely && k < own->targets.count; k++) {
        const sinew_edges *edges = &graph->edges.items[own->first_edges + k];
        for (uint32_t j = 0; j < edges->count; j++)
            graph->traits[own->targets.items[k]] |= graph->traits[edges->sources[j]] & SINEW_MOVING;
    }
    sinew_rewind(&system->model->scratch, mark);
}
