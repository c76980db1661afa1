// The block triangular form. Each unknown is matched with an equation, and depends on all that this reads. What then
// forms a cycle must be solved together.
#include "base/sort.h"
#include "unknowns/system.h"

// ---- Matching ----

typedef struct matching {
    sinew_unknowns *system;
    uint32_t *row_of;       // by quantity, from 1
    uint32_t *stamps;       // by quantity: the latest search to reach it
    uint32_t *reached_from; // by quantity: the row whose residual led to it
    uint32_t stamp;
    sinew_quantities queue;
} matching;

static void reach(matching *work, uint32_t quantity, uint32_t row) {
    if (work->stamps[quantity] == work->stamp || !sinew_quantity_at(work->system, quantity)->active) return;
    work->stamps[quantity] = work->stamp;
    work->reached_from[quantity] = row;
    SINEW_APPEND(&work->system->model->scratch, work->queue, quantity);
}

// Looks for `wanted`; or without that, for any free unknown, by way of the rows that have taken the others.
static uint32_t search(matching *work, uint32_t row, uint32_t wanted) {
    const sinew_unknowns *system = work->system;
    work->stamp++, work->queue.count = 0;
    reach(work, system->rows.items[row].residual, row);
    for (size_t next = 0; next < work->queue.count; next++) {
        const uint32_t quantity = work->queue.items[next], taker = work->row_of[quantity];
        const bool is_unknown = sinew_quantity_at(system, quantity)->kind == SINEW_UNKNOWN_QUANTITY;
        if (is_unknown && !taker && (!wanted || quantity == wanted)) return quantity;
        if (taker && !wanted) reach(work, system->rows.items[taker - 1].residual, taker - 1);
        SINEW_EACH_EDGE(edge, system, quantity) reach(work, system->inputs.items[edge], work->reached_from[quantity]);
    }
    return 0;
}

static void augment(const matching *work, uint32_t unknown) {
    while (unknown) {
        const uint32_t row = work->reached_from[unknown], given_up = work->system->rows.items[row].unknown;
        work->system->rows.items[row].unknown = unknown;
        work->row_of[unknown] = row + 1;
        unknown = given_up;
    }
}

// Any pairing gives true blocks, and a better one gives smaller blocks. Returns by quantity its row, from 1.
static const uint32_t *match(sinew_unknowns *system) {
    sinew_arena *scratch = &system->model->scratch;
    const size_t count = system->quantities.count;
    matching work = {system,
                     SINEW_NEW(scratch, uint32_t, count),
                     SINEW_NEW(scratch, uint32_t, count),
                     SINEW_NEW(scratch, uint32_t, count),
                     0,
                     {0}};
    sinew_equation_row *rows = system->rows.items;
    for (uint32_t k = 0; k < system->rows.count; k++) {
        const uint32_t own = rows[k].unknown;
        if (!work.row_of[own] && (system->equations.items[rows[k].equation].on_states || search(&work, k, own)))
            work.row_of[own] = k + 1;
        else
            rows[k].unknown = 0;
    }
    for (uint32_t k = 0; k < system->rows.count; k++)
        if (!rows[k].unknown) augment(&work, search(&work, k, 0));
    for (uint32_t k = 0, next = 0; k < system->rows.count; k++) {
        if (rows[k].unknown) continue;
        while (work.row_of[next] || sinew_quantity_at(system, next)->kind != SINEW_UNKNOWN_QUANTITY) next++;
        work.row_of[rows[k].unknown = next] = k + 1;
    }
    return work.row_of;
}

// ---- Blocks ----

static sinew_components find_components(const sinew_unknowns *system, const uint32_t *row_of) {
    sinew_arena *scratch = &system->model->scratch;
    const uint32_t count = (uint32_t)system->quantities.count;
    uint32_t *starts = SINEW_NEW(scratch, uint32_t, count + 1), end = 0;
    uint32_t *targets = SINEW_NEW(scratch, uint32_t, system->inputs.count + system->rows.count);
    bool *roots = SINEW_NEW(scratch, bool, count);
    for (uint32_t k = 0; k < count; starts[++k] = end) {
        SINEW_EACH_EDGE(edge, system, k) targets[end++] = system->inputs.items[edge];
        if ((roots[k] = row_of[k] > 0)) targets[end++] = system->rows.items[row_of[k] - 1].residual;
    }
    return sinew_find_components(system->arena, (sinew_digraph){count, starts, targets}, roots);
}

// The unknowns come first, and then the rest by rank.
static sinew_equation_block block_of(const sinew_unknowns *system, uint32_t *members, uint32_t count,
                                     const uint32_t *row_of) {
    sinew_arena *scratch = &system->model->scratch, mark = *scratch;
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, count);
    uint32_t unknowns = 0;
    for (uint32_t k = 0; k < count; k++) {
        const uint64_t late = system->rows.count + 1 + sinew_quantity_at(system, members[k])->rank;
        order[k] = (sinew_keyed){row_of[members[k]] ? row_of[members[k]] : late, members[k]};
        unknowns += row_of[members[k]] > 0;
    }
    sinew_sort(scratch, order, count);
    for (uint32_t k = 0; k < count; k++) members[k] = order[k].value;
    sinew_rewind(scratch, mark);
    sinew_equation_row *rows = SINEW_NEW(system->arena, sinew_equation_row, unknowns);
    for (uint32_t k = 0; k < unknowns; k++) rows[k] = system->rows.items[row_of[members[k]] - 1];
    return (sinew_equation_block){
        .rows = rows, .members = members, .row_count = unknowns, .member_count = count, .wanted_count = unknowns};
}

static bool is_linear(const sinew_unknowns *system, const sinew_equation_block *block) {
    bool linear = true;
    for (uint32_t k = 0; k < block->member_count; k++) system->places[block->members[k]] = 1;
    for (uint32_t k = block->wanted_count; linear && k < block->member_count; k++) {
        const sinew_quantity *own = sinew_quantity_at(system, block->members[k]);
        bool *inside = &system->wanted_edges[system->starts.items[block->members[k]]];
        if (own->kind != SINEW_RESULT_QUANTITY) continue;
        SINEW_EACH_EDGE(edge, system, block->members[k])
        system->wanted_edges[edge] = system->places[system->inputs.items[edge]];
        linear = sinew_is_linear(own->variant, own->result, inside);
    }
    for (uint32_t k = 0; k < block->member_count; k++) system->places[block->members[k]] = 0;
    return linear;
}

static void prepare_for_newton(sinew_unknowns *system, const sinew_equation_block *block, const uint32_t *row_of) {
    bool guessed = false;
    for (uint32_t k = 0; k < block->row_count; k++)
        guessed |= system->equations.items[block->rows[k].equation].guess != 0;
    if (!guessed) sinew_refuse_nonlinear_loop(system, block);
    for (sinew_equation_row *row = (sinew_equation_row *)block->rows; row < block->rows + block->row_count; row++)
        if (!row->size)
            row->size = system->rows.items[row_of[row->unknown] - 1].size =
                sinew_residual_of(system, &system->equations.items[row->equation], SINEW_ORDERS + row->order);
}

// Each level has a stage for its linear blocks, and one for the rest.
static void add_to_stage(sinew_unknowns *system, sinew_equation_block block, uint32_t level, const uint32_t *row_of) {
    const bool linear = is_linear(system, &block);
    while (system->stages.count < 2 * (size_t)level)
        SINEW_APPEND(system->arena, system->stages, (sinew_unknown_stage){.linear = system->stages.count % 2 == 0});
    SINEW_APPEND(system->arena, system->stages.items[2 * level - 1 - linear].blocks.list, block);
    if (!linear) prepare_for_newton(system, &block, row_of);
}

void sinew_find_stages(sinew_unknowns *system) {
    sinew_complete_quantities(system);
    sinew_use_cutsets(system);
    const uint32_t *row_of = match(system);
    const sinew_components all = system->components = find_components(system, row_of);
    uint32_t *levels = SINEW_NEW(&system->model->scratch, uint32_t, system->quantities.count);
    for (uint32_t index = 0; index < all.count; index++) {
        uint32_t *members = &all.vertices[all.starts[index]], level = 0;
        const uint32_t count = all.starts[index + 1] - all.starts[index];
        for (uint32_t k = 0; k < count; k++) {
            SINEW_EACH_EDGE(edge, system, members[k])
            if (levels[system->inputs.items[edge]] > level) level = levels[system->inputs.items[edge]];
            const uint32_t residual = row_of[members[k]] ? system->rows.items[row_of[members[k]] - 1].residual : 0;
            if (levels[residual] > level) level = levels[residual];
        }
        if (count > 1 || row_of[*members])
            add_to_stage(system, block_of(system, members, count, row_of), ++level, row_of);
        for (uint32_t k = 0; k < count; k++) levels[members[k]] = level;
    }
}

// ---- What each stage computes ----

static void plan_stage(sinew_unknowns *system, sinew_unknown_stage *stage, bool *done, bool *moving,
                       double **partial_homes) {
    sinew_arena *scratch = &system->model->scratch;
    sinew_quantities goals = {0}, parts[2] = {0};
    sinew_shape_blocks(system, &stage->blocks);
    for (const sinew_equation_block *block = stage->blocks.list.items;
         block < stage->blocks.list.items + stage->blocks.list.count; block++)
        for (uint32_t k = 0; k < block->row_count; k++) {
            SINEW_APPEND(scratch, goals, block->rows[k].residual);
            SINEW_APPEND(scratch, goals, block->rows[k].size);
            moving[block->rows[k].unknown] = true;
            system->block_of[*block->members] = block;
        }
    const sinew_quantities needed = sinew_collect(system, goals, done);
    for (const uint32_t *each = needed.items; each < needed.items + needed.count; each++) {
        SINEW_EACH_EDGE(edge, system, *each) moving[*each] |= moving[system->inputs.items[edge]];
        done[*each] = !moving[*each];
        SINEW_APPEND(scratch, parts[stage->linear || moving[*each]], *each);
    }
    for (size_t k = 0; k < needed.count; k++) moving[needed.items[k]] = false;
    for (const sinew_equation_block *block = stage->blocks.list.items;
         block < stage->blocks.list.items + stage->blocks.list.count; block++)
        for (uint32_t k = 0; k < block->row_count; k++) moving[block->rows[k].unknown] = false;
    stage->before = sinew_plan_evaluation(system, parts[0], NULL, system->arena);
    stage->within = sinew_plan_evaluation(system, parts[1], partial_homes, system->arena);
    sinew_locate_partials(system, &stage->blocks, partial_homes);
    sinew_make_room_to_solve(system, stage);
}

void sinew_plan_stages(sinew_unknowns *system) {
    sinew_arena *scratch = &system->model->scratch;
    bool *done = SINEW_NEW(scratch, bool, system->quantities.count),
         *moving = SINEW_NEW(scratch, bool, system->quantities.count);
    double **partial_homes = SINEW_NEW(scratch, double *, system->inputs.count);
    const sinew_arena mark = *scratch;
    system->block_of = SINEW_NEW(system->arena, const sinew_equation_block *, system->quantities.count);
    size_t kept = 0;
    for (size_t k = 0; k < system->stages.count; k++) {
        if (system->stages.items[k].blocks.list.count == 0) continue;
        system->stages.items[kept] = system->stages.items[k];
        plan_stage(system, &system->stages.items[kept++], done, moving, partial_homes);
        sinew_rewind(scratch, mark);
    }
    system->stages.count = kept;
    system->stage_routine_count = system->routines.count;
}
