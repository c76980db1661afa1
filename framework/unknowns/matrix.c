// The matrices of blocks. Each computed quantity keeps a row of its own, so a matrix is as sparse as the model, and the
// elimination finds the cheap way through: on a tree of joints, from the leaves in. Blocks of one shape share their
// pivots, and are factored in vector lanes.
#include "base/hash.h"
#include "base/sort.h"
#include "model/cells.h"
#include "unknowns/system.h"

enum { FEWEST_IN_LANES = 3 };

// Of each entry, which moves no root. Where rounding leaves a direction undetermined, as it does the potential behind
// diodes that all block, no pivot is then so small that rounding throws the unknowns far along it. What it
// leaves in a root is noise, so a jitter draws it anew.
static const double newton_scatter = 1e-12;

typedef struct sinew_shape_of_block {
    sinew_name entry;
    sinew_pattern pattern;
    size_t unplaced;       // blocks that have no factors yet
    sinew_factors *latest; // or NULL
    size_t lanes_taken;    // of those
} shape;

typedef struct sinew_own_factors {
    sinew_factors factors;
    sinew_elimination program;
    void *bytes;
    size_t size, slot_count;
} own_factors;

// ---- Patterns ----

void sinew_prepare_partials(sinew_unknowns *system, uint32_t quantity) {
    const sinew_quantity *own = sinew_quantity_at(system, quantity);
    const uint32_t first = system->starts.items[quantity];
    if (own->result) sinew_find_partials(own->variant, own->result, system->wanted_edges + first);
    SINEW_EACH_EDGE(edge, system, quantity) {
        if (!system->wanted_edges[edge]) continue;
        if (!own->result) system->partials[edge] = own->subtracts && edge > first ? -1 : 1;
        system->wanted_edges[edge] =
            own->result &&
            !sinew_is_fixed_partial(own->variant, own->result->partials[edge - first], &system->partials[edge]);
    }
}

typedef struct listing {
    SINEW_LIST_OF(sinew_pattern_entry) entries;
    sinew_quantities edges;
} listing;

static void list_definition(sinew_unknowns *system, listing *work, uint32_t quantity, uint32_t row) {
    sinew_arena *scratch = &system->model->scratch;
    const uint32_t *places = system->places;
    SINEW_APPEND(scratch, work->entries, (sinew_pattern_entry){row, places[quantity] - 1, SINEW_MINUS_ONE_SLOT});
    SINEW_EACH_EDGE(edge, system, quantity) system->wanted_edges[edge] = places[system->inputs.items[edge]] > 0;
    sinew_prepare_partials(system, quantity);
    SINEW_EACH_EDGE(edge, system, quantity) {
        const uint32_t place = places[system->inputs.items[edge]];
        const double number = system->wanted_edges[edge] ? NAN : system->partials[edge];
        if (!place || number == 0) continue;
        const uint32_t slot = number == 1    ? SINEW_ONE_SLOT
                              : number == -1 ? SINEW_MINUS_ONE_SLOT
                                             : SINEW_FIRST_ENTRY + (uint32_t)work->edges.count;
        SINEW_APPEND(scratch, work->entries, (sinew_pattern_entry){row, place - 1, slot});
        if (slot >= SINEW_FIRST_ENTRY) SINEW_APPEND(scratch, work->edges, edge);
    }
}

sinew_pattern sinew_pattern_of(sinew_unknowns *system, const sinew_equation_block *block, const uint32_t **edges) {
    sinew_arena *scratch = &system->model->scratch;
    sinew_row_plan *rows = SINEW_NEW(scratch, sinew_row_plan, (size_t)block->row_count + block->member_count);
    uint32_t *places = system->places, count = 0;
    listing work = {0};
    for (uint32_t k = 0; k < block->member_count; k++) places[block->members[k]] = k + 1;
    for (; count < block->row_count; count++) {
        const sinew_equation_row *row = &block->rows[count];
        rows[count] = (sinew_row_plan){places[row->unknown] ? places[row->unknown] - 1 : 0,
                                       system->equations.items[row->equation].on_states};
        if (places[row->residual])
            SINEW_APPEND(scratch, work.entries,
                         (sinew_pattern_entry){count, places[row->residual] - 1, SINEW_ONE_SLOT});
    }
    for (uint32_t k = 0; k < block->member_count; k++) {
        if (sinew_quantity_at(system, block->members[k])->kind == SINEW_UNKNOWN_QUANTITY) continue;
        rows[count].diagonal = k;
        list_definition(system, &work, block->members[k], count++);
    }
    for (uint32_t k = 0; k < block->member_count; k++) places[block->members[k]] = 0;
    *edges = work.edges.items;
    return (sinew_pattern){count,
                           block->row_count,
                           block->member_count,
                           block->wanted_count,
                           (uint32_t)work.entries.count,
                           SINEW_FIRST_ENTRY + (uint32_t)work.edges.count,
                           work.entries.items,
                           rows,
                           NULL};
}

// The unknowns of one module, such as a joint's force and torque, act on the same things.
static const uint32_t *find_panels(const sinew_unknowns *system, const sinew_equation_block *block) {
    sinew_arena *scratch = &system->model->scratch;
    uint32_t *panels = SINEW_NEW(scratch, uint32_t, block->wanted_count);
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, block->wanted_count);
    size_t count = 0;
    for (uint32_t k = 0; k < block->wanted_count; k++) {
        const sinew_quantity *own = sinew_quantity_at(system, block->members[panels[k] = k]);
        const sinew_variable *variable = sinew_variable_at(system->model, own->cell);
        if (own->kind == SINEW_UNKNOWN_QUANTITY && variable && variable->field.zero)
            order[count++] =
                (sinew_keyed){(uint64_t)variable->table->id << 32 | sinew_row_of_cell(variable, own->cell), k};
    }
    sinew_sort(scratch, order, count);
    for (size_t k = 0, first = 0; k < count; k++) {
        if (order[k].key != order[first].key || k - first == SINEW_LANES) first = k;
        panels[order[k].value] = order[first].value;
    }
    return panels;
}

static shape *shape_of(sinew_unknowns *system, sinew_equation_blocks *blocks, sinew_pattern pattern) {
    const size_t head = offsetof(sinew_pattern, entries), entries = pattern.entry_count * sizeof *pattern.entries,
                 rows = pattern.row_count * sizeof *pattern.rows,
                 size = head + entries + rows + pattern.wanted_count * sizeof *pattern.panels;
    char *key = memcpy(sinew_take(&system->model->scratch, size, 1), &pattern, head);
    if (entries > 0) memcpy(key + head, pattern.entries, entries);
    memcpy(key + head + entries, pattern.rows, rows);
    memcpy(key + head + entries + rows, pattern.panels, size - head - entries - rows);
    shape *found = sinew_names_make_bytes(system->arena, &blocks->shapes, key, size, sizeof *found);
    key = (char *)found->entry.hh.key;
    found->pattern = pattern;
    found->pattern.entries = (const void *)(key + head), found->pattern.rows = (const void *)(key + head + entries);
    found->pattern.panels = (const void *)(key + head + entries + rows);
    return found;
}

void sinew_shape_blocks(sinew_unknowns *system, sinew_equation_blocks *blocks) {
    sinew_arena *scratch = &system->model->scratch;
    sinew_take(scratch, 1, 1); // so that rewinding keeps a chunk
    const sinew_arena mark = *scratch;
    for (sinew_equation_block *block = blocks->list.items; block < blocks->list.items + blocks->list.count; block++) {
        sinew_pattern pattern = sinew_pattern_of(system, block, &block->edges);
        pattern.panels = find_panels(system, block);
        block->edges =
            sinew_duplicate(system->arena, block->edges, pattern.slot_count - SINEW_FIRST_ENTRY, sizeof *block->edges);
        block->shape = shape_of(system, blocks, pattern);
        block->shape->unplaced++;
        sinew_rewind(scratch, mark);
    }
}

static size_t count_entries(const sinew_equation_block *block) {
    return block->shape->pattern.slot_count - SINEW_FIRST_ENTRY;
}

void sinew_locate_partials(const sinew_unknowns *system, const sinew_equation_blocks *blocks,
                           double *const *partial_homes) {
    for (sinew_equation_block *block = blocks->list.items; block < blocks->list.items + blocks->list.count; block++) {
        block->partials = SINEW_NEW(system->arena, double *, count_entries(block));
        for (size_t k = 0; k < count_entries(block); k++) {
            const uint32_t edge = block->edges[k];
            block->partials[k] = partial_homes[edge] ? partial_homes[edge] : &system->partials[edge];
        }
    }
}

void sinew_take_partials(const sinew_unknowns *system, const sinew_equation_block *block) {
    for (size_t k = 0; k < count_entries(block); k++) *block->partials[k] = system->partials[block->edges[k]];
}

// ---- Factors ----

static double *new_slots(sinew_arena *arena, size_t count, size_t lanes) {
    double *slots = sinew_take_aligned(arena, count * lanes, sizeof(double));
    sinew_set_constant_slots(slots, lanes);
    return slots;
}

static sinew_elimination eliminate_home(const sinew_unknowns *system, const sinew_equation_block *block, bool alone,
                                        double **numbers) {
    sinew_arena *scratch = &system->model->scratch;
    const sinew_pattern *pattern = &block->shape->pattern;
    *numbers = new_slots(scratch, pattern->slot_count, 1);
    for (uint32_t k = SINEW_FIRST_ENTRY; k < pattern->slot_count; k++)
        (*numbers)[k] = block->home.factors ? block->home.slots[k * block->home.factors->lanes]
                                            : *block->partials[k - SINEW_FIRST_ENTRY];
    return sinew_eliminate(pattern, *numbers, alone, scratch);
}

static const sinew_elimination *first_program(const sinew_unknowns *system, const sinew_equation_block *block,
                                              bool alone) {
    const sinew_arena mark = system->model->scratch;
    double *numbers = NULL;
    sinew_elimination program = eliminate_home(system, block, alone, &numbers);
    sinew_move_elimination(&program, sinew_take(system->arena, sinew_elimination_size(&program), 1));
    sinew_rewind(&system->model->scratch, mark);
    return sinew_duplicate(system->arena, &program, 1, sizeof program);
}

static void find_home(const sinew_unknowns *system, sinew_equation_blocks *blocks, sinew_equation_block *block) {
    shape *own = block->shape;
    if (!own->latest || own->lanes_taken == own->latest->lanes) {
        const size_t lanes = own->unplaced >= FEWEST_IN_LANES ? SINEW_LANES : 1;
        const sinew_elimination *program =
            own->latest ? own->latest->program : first_program(system, block, lanes == 1);
        const sinew_factors made = {program, new_slots(system->arena, program->slot_count, lanes), lanes,
                                    .stale = true};
        own->latest = sinew_duplicate(system->arena, &made, 1, sizeof made);
        own->lanes_taken = 0;
        sinew_request_compilation(system->plan);
        SINEW_APPEND(system->arena, blocks->homes, own->latest);
    }
    block->home = (sinew_lane){own->latest, own->latest->slots + own->lanes_taken++};
    block->unchecked = true;
    own->unplaced--;
}

void sinew_load_block(const sinew_unknowns *system, sinew_equation_blocks *blocks, sinew_equation_block *block) {
    if (!block->home.factors) find_home(system, blocks, block);
    const size_t lanes = block->home.factors->lanes, count = count_entries(block);
    double *const *partials = block->partials, *slots = block->home.slots + SINEW_FIRST_ENTRY * lanes;
    size_t same = 0;
    while (!block->newton && same < count && slots[same * lanes] == *partials[same]) same++;
    const bool changed = same < count;
    for (size_t k = same; !block->newton && k < count; k++) slots[k * lanes] = *partials[k];
    const double scatter = block->redraws % 2 ? -newton_scatter : newton_scatter;
    const uint64_t seed = system->projector.jitter + block->redraws / 2;
    for (size_t k = 0; block->newton && k < count; k++)
        slots[k * lanes] = *partials[k] * (1 + scatter * sinew_uniform_from(sinew_mix(seed, k)));
    block->home.factors->stale |= changed;
    block->unchecked |= changed;
}

static bool is_finite(const sinew_equation_block *block) {
    double nan_check = 0;
    for (uint32_t k = SINEW_FIRST_ENTRY; k < block->shape->pattern.slot_count; k++)
        nan_check += 0 * block->home.slots[k * block->home.factors->lanes];
    return nan_check == 0;
}

static bool pivots_hold(const sinew_unknowns *system, const sinew_equation_block *block, bool strictly) {
    return sinew_pivots_hold(block->home.factors->program, block->home.slots, block->home.factors->lanes, strictly,
                             system->plan->isa);
}

static void fill_and_factor(const sinew_unknowns *system, const sinew_equation_block *block,
                            const sinew_factors *factors, const double *numbers) {
    memcpy(factors->slots, numbers, block->shape->pattern.slot_count * sizeof *numbers);
    sinew_factor_slots(factors->program, factors->slots, 1, system->plan->isa);
}

static sinew_lane borrow_factors(const sinew_unknowns *system, const sinew_equation_block *block) {
    sinew_arena *scratch = &system->model->scratch;
    double *numbers = NULL;
    own_factors *made = SINEW_NEW(scratch, own_factors, 1);
    made->program = eliminate_home(system, block, true, &numbers);
    made->factors = (sinew_factors){&made->program, new_slots(scratch, made->program.slot_count, 1), .lanes = 1};
    fill_and_factor(system, block, &made->factors, numbers);
    return (sinew_lane){&made->factors, made->factors.slots};
}

void sinew_factor_blocks(sinew_unknowns *system, sinew_equation_blocks *blocks, bool strictly) {
    for (size_t k = 0; k < blocks->homes.count; k++) {
        sinew_factors *home = blocks->homes.items[k];
        if (home->stale) sinew_factor_slots(home->program, home->slots, home->lanes, system->plan->isa);
        home->stale = false;
    }
    blocks->borrowed = false;
    for (sinew_equation_block *block = blocks->list.items; block < blocks->list.items + blocks->list.count; block++) {
        if (block->unchecked) {
            const bool hold = pivots_hold(system, block, strictly);
            block->broken = !hold && !is_finite(block);
            block->outgrown = !hold && !block->broken;
            block->unchecked = false;
        }
        block->now = block->outgrown ? borrow_factors(system, block) : block->home;
        blocks->borrowed |= block->outgrown;
    }
}

static void give_own_factors(const sinew_unknowns *system, sinew_equation_blocks *blocks, sinew_equation_block *block) {
    const sinew_arena mark = system->model->scratch;
    double *numbers = NULL;
    const sinew_elimination program = eliminate_home(system, block, true, &numbers);
    if (!block->own)
        SINEW_APPEND(system->arena, blocks->homes, &(block->own = SINEW_NEW(system->arena, own_factors, 1))->factors);
    own_factors *own = block->own;
    const size_t size = sinew_elimination_size(&program);
    if (size > own->size) own->bytes = sinew_take(system->arena, own->size = size + own->size / 2, 1);
    if (program.slot_count > own->slot_count)
        own->factors.slots = new_slots(system->arena, own->slot_count = program.slot_count + own->slot_count / 2, 1);
    own->program = program;
    sinew_move_elimination(&own->program, own->bytes);
    own->factors = (sinew_factors){&own->program, own->factors.slots, .lanes = 1};
    fill_and_factor(system, block, &own->factors, numbers);
    sinew_factors *left = block->home.factors;
    if (left != &own->factors && left->lanes == 1) left->abandoned = true;
    block->home = (sinew_lane){&own->factors, own->factors.slots};
    block->outgrown = false;
    sinew_request_compilation(system->plan);
    sinew_rewind(&system->model->scratch, mark);
}

bool sinew_renew_pivots(sinew_unknowns *system, sinew_equation_blocks *blocks) {
    bool renewed = false;
    for (sinew_equation_block *block = blocks->list.items; block < blocks->list.items + blocks->list.count; block++) {
        if (!block->outgrown &&
            (block->broken || block->home.factors->program->dropped_count == 0 || pivots_hold(system, block, true)))
            continue;
        give_own_factors(system, blocks, block);
        renewed = true;
    }
    size_t kept = 0;
    for (size_t k = 0; renewed && k < blocks->homes.count; k++)
        if (!blocks->homes.items[k]->abandoned) blocks->homes.items[kept++] = blocks->homes.items[k];
    if (renewed) blocks->homes.count = kept;
    return renewed;
}

// ---- Solving ----

static void clear_vector(const sinew_factors *factors) {
    const sinew_elimination *program = factors->program;
    memset(factors->slots + program->first_of_vector * factors->lanes, 0,
           (program->slot_count - program->first_of_vector) * factors->lanes * sizeof(double));
}

void sinew_clear_vectors(const sinew_equation_blocks *blocks) {
    for (size_t k = 0; k < blocks->homes.count; k++) clear_vector(blocks->homes.items[k]);
    for (size_t k = 0; blocks->borrowed && k < blocks->list.count; k++)
        if (blocks->list.items[k].outgrown) clear_vector(blocks->list.items[k].now.factors);
}

static void substitute(const sinew_unknowns *system, const sinew_factors *factors) {
    sinew_substitute(factors->program, factors->slots, factors->lanes, system->plan->isa);
}

void sinew_substitute_blocks(const sinew_unknowns *system, const sinew_equation_blocks *blocks) {
    for (size_t k = 0; k < blocks->homes.count; k++) substitute(system, blocks->homes.items[k]);
    for (size_t k = 0; blocks->borrowed && k < blocks->list.count; k++)
        if (blocks->list.items[k].outgrown) substitute(system, blocks->list.items[k].now.factors);
}

// From the slots `from` to the slots `to`, in the block's lane alone.
static void apply(const sinew_equation_block *block, bool transposed, const uint32_t *from, const double *given,
                  size_t given_count, const uint32_t *to, double *found, size_t found_count) {
    const sinew_factors *factors = block->now.factors;
    for (uint32_t slot = factors->program->first_of_vector; slot < factors->program->slot_count; slot++)
        *sinew_slot_in(block, slot) = 0;
    for (size_t k = 0; k < given_count; k++) *sinew_slot_in(block, from[k]) = given[k];
    sinew_substitute_lane(factors->program, block->now.slots, factors->lanes, transposed);
    for (size_t k = 0; k < found_count; k++) found[k] = *sinew_slot_in(block, to[k]);
}

void sinew_solve_block(const sinew_equation_block *block, const double *right_side, double *solution) {
    const sinew_elimination *program = block->now.factors->program;
    apply(block, false, program->equation_slots, right_side, block->row_count, program->wanted_slots, solution,
          block->wanted_count);
}

void sinew_solve_for_unit_row(const sinew_equation_block *block, size_t row, double *solution) {
    const sinew_elimination *program = block->now.factors->program;
    apply(block, false, &program->equation_slots[row], &(double){1}, 1, program->wanted_slots, solution,
          block->wanted_count);
}

void sinew_weigh_equations(const sinew_unknowns *system, const sinew_equation_block *block, size_t row,
                           double *weights) {
    const sinew_elimination *program = block->now.factors->program;
    for (size_t k = 0; k < program->dropped_count; k++) {
        if (program->dropped[k].first != row) continue;
        apply(block, true, &program->equation_slots[row], &(double){1}, 1, program->equation_slots, weights,
              block->row_count);
        return;
    }
    double *motion = SINEW_NEW(&system->model->scratch, double, block->wanted_count);
    sinew_solve_for_unit_row(block, row, motion);
    apply(block, true, program->wanted_slots, motion, block->wanted_count, program->equation_slots, weights,
          block->row_count);
}

static double square_of(const double *vector, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++) sum += vector[k] * vector[k];
    return sum;
}

// Least squares by conjugate gradients, over the free columns. Every iterate solves the equations.
void sinew_take_least_norm(const sinew_unknowns *system, const sinew_equation_block *block, double *solution) {
    const sinew_elimination *program = block->now.factors->program;
    const size_t count = block->wanted_count, free_count = program->free_count;
    if (free_count == 0) return;
    const sinew_arena mark = system->model->scratch;
    double *change = SINEW_NEW(&system->model->scratch, double, count + 2 * free_count), *slope = change + count,
           *direction = slope + free_count, previous = INFINITY;
    const double enough = 1e-28 * square_of(solution, count);
    for (size_t round = 0; round < 2 * free_count + 2; round++) {
        apply(block, true, program->wanted_slots, solution, count, program->free_slots, slope, free_count);
        const double square = square_of(slope, free_count);
        if (!(square > enough)) break;
        for (size_t k = 0; k < free_count; k++) direction[k] = slope[k] + square / previous * direction[k];
        apply(block, false, program->free_slots, direction, free_count, program->wanted_slots, change, count);
        double along = 0;
        for (size_t k = 0; k < count; k++) along += change[k] * solution[k];
        along /= square_of(change, count);
        for (size_t k = 0; k < count; k++) solution[k] -= along * change[k];
        previous = square;
    }
    sinew_rewind(&system->model->scratch, mark);
}
