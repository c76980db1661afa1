#include "native/fragment.h"

#include "base/sort.h"

// In products. A shorter fragment would not repay its call.
enum { SHORTEST = 96, LONGEST = 1024 };

static const uint32_t NONE = UINT32_MAX;

// A product, or a pivot with its ratios.
typedef struct task {
    uint32_t product, pivot;
} task;

typedef SINEW_LIST_OF(task) tasks;

typedef struct tile_state {
    uint32_t value;      // among all the steps so far, from 1
    uint32_t last_task;  // that reads it, from 1; or NONE if it must outlast the program
    uint32_t written_by; // the latest fragment of the factoring to do so, from 1
    bool unsaved;
} tile_state;

typedef struct cutting {
    const sinew_elimination *program;
    sinew_arena *scratch;
    sinew_fragments *known;
    uint32_t lanes, width, first_tile; // those before it are constants and entries, and need not be aligned
    tile_state *tiles;
    sinew_cut_program *cut;
    // Of the present fragment.
    SINEW_LIST_OF(sinew_fragment_step) steps;
    SINEW_LIST_OF(uint32_t) written;
    uint32_t steps_before, size;
    size_t first_slot;
} cutting;

// ---- The order ----

static uint32_t *tile_in(uint32_t *by_tile, const sinew_elimination *program, uint32_t slot) {
    return &by_tile[slot / program->width];
}

static void lower_to(uint32_t *number, uint32_t limit) {
    if (*number > limit) *number = limit;
}

static tasks list_tasks(const sinew_elimination *program, sinew_arena *scratch) {
    tasks all = {0};
    for (uint32_t next = 0, pivot = 0; next < program->factoring_count || pivot < program->pivot_count;) {
        const bool divides = pivot < program->pivot_count && program->pivots[pivot].first == next;
        SINEW_APPEND(scratch, all, (task){next, divides ? pivot : NONE});
        next += divides ? program->pivots[pivot++].ratios : 1;
    }
    return all;
}

// The pivots were chosen all over the matrix at once. Here each product waits for the first pivot that needs it, so the
// work on one link comes together. A multiplier may then be read after its tile has moved on, which leaves it as it is.
static tasks order_by_need(const sinew_elimination *program, sinew_arena *scratch) {
    const tasks all = list_tasks(program, scratch);
    const size_t tile_count = program->slot_count / program->width + 1;
    uint32_t *needs = memset(SINEW_NEW(scratch, uint32_t, tile_count), 0xFF, tile_count * sizeof *needs);
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, all.count);
    for (size_t k = all.count; k-- > 0;) {
        const sinew_pivot *pivot = all.items[k].pivot == NONE ? NULL : &program->pivots[all.items[k].pivot];
        const uint32_t first = all.items[k].product,
                       need = pivot ? all.items[k].pivot : *tile_in(needs, program, program->factoring[first].to);
        order[k] = (sinew_keyed){need, (uint32_t)k};
        if (pivot) lower_to(tile_in(needs, program, pivot->slot), need);
        for (uint32_t j = first; j < first + (pivot ? pivot->ratios : 1); j++) {
            lower_to(tile_in(needs, program, program->factoring[j].a), need);
            lower_to(tile_in(needs, program, program->factoring[j].b), need);
            if (!pivot) lower_to(tile_in(needs, program, program->factoring[j].plus), need);
        }
    }
    sinew_sort(scratch, order, all.count);
    const tasks sorted = {SINEW_NEW(scratch, task, all.count), all.count, all.count};
    for (size_t k = 0; k < all.count; k++) sorted.items[k] = all.items[order[k].value];
    return sorted;
}

// ---- Steps ----

static tile_state *tile_of(const cutting *work, uint32_t slot) {
    return &work->tiles[slot / work->width];
}

static uint32_t add_step(cutting *work, sinew_fragment_opcode opcode, uint32_t a, uint32_t b) {
    SINEW_APPEND(work->scratch, work->steps, (sinew_fragment_step){opcode, a, b});
    return (uint32_t)work->steps.count - 1;
}

static uint32_t add_access(cutting *work, sinew_fragment_opcode opcode, uint32_t value, uint32_t slot) {
    SINEW_APPEND(work->scratch, work->cut->slots, slot);
    return add_step(work, opcode, value, 0);
}

static bool is_at_hand(const cutting *work, uint32_t slot) {
    return slot >= work->first_tile && tile_of(work, slot)->value > work->steps_before;
}

static uint32_t read_tile(cutting *work, uint32_t slot) {
    if (slot < SINEW_FIRST_ENTRY) return add_step(work, SINEW_CONSTANT_TILE, slot, 0);
    if (is_at_hand(work, slot)) return tile_of(work, slot)->value - work->steps_before - 1;
    const uint32_t value = add_access(work, SINEW_LOAD_TILE, 0, slot);
    if (slot >= work->first_tile) tile_of(work, slot)->value = work->steps_before + value + 1;
    return value;
}

static uint32_t read_slot(cutting *work, uint32_t slot) {
    if (work->width == 1) return read_tile(work, slot);
    if (slot < SINEW_FIRST_ENTRY) return add_step(work, SINEW_CONSTANT_SLOT, slot, 0);
    return is_at_hand(work, slot) ? add_step(work, SINEW_TAKE_LANE, read_tile(work, slot), slot % work->width)
                                  : add_access(work, SINEW_LOAD_SLOT, 0, slot);
}

static void write_tile(cutting *work, uint32_t slot, uint32_t value) {
    tile_state *own = tile_of(work, slot);
    if (!own->unsaved) SINEW_APPEND(work->scratch, work->written, slot);
    own->value = work->steps_before + value + 1, own->unsaved = true;
    work->size++;
}

static void add_product(cutting *work, sinew_product product) {
    const uint32_t factor = read_slot(work, product.a);
    uint32_t value = add_step(work, SINEW_SCALE_TILE, factor, read_tile(work, product.b));
    if (product.plus != SINEW_ZERO_SLOT) value = add_step(work, SINEW_ADD_TILES, read_tile(work, product.plus), value);
    write_tile(work, product.to, value);
}

static void add_pivot(cutting *work, const sinew_pivot *pivot) {
    const uint32_t inverse = add_step(work, SINEW_INVERT_SLOT, read_slot(work, pivot->slot), 0);
    add_access(work, SINEW_STORE_SLOT, inverse, pivot->inverse);
    tile_of(work, pivot->inverse)->written_by = (uint32_t)work->cut->uses.count + 1;
    for (uint32_t k = 0; k < pivot->ratios; k++) {
        const sinew_product ratio = work->program->factoring[pivot->first + k];
        const uint32_t value = add_step(work, SINEW_SCALE_TILE, inverse, read_tile(work, ratio.b));
        write_tile(work, ratio.to, work->width > 1 ? add_step(work, SINEW_KEEP_LANES, value, ratio.plus) : value);
    }
}

// ---- Fragments ----

static sinew_fragment *find_fragment(const cutting *work) {
    const sinew_arena mark = *work->scratch;
    const size_t steps = work->steps.count * sizeof *work->steps.items, size = sizeof(sinew_fragment) + steps,
                 key_size = offsetof(sinew_fragment, steps) - offsetof(sinew_fragment, lanes) + steps;
    sinew_fragment *made = sinew_take(work->scratch, size, 1);
    *made = (sinew_fragment){.lanes = work->lanes, .width = work->width, .count = (uint32_t)work->steps.count};
    memcpy(made->steps, work->steps.items, steps);
    sinew_fragment *found = sinew_names_find_bytes(work->known->names, &made->lanes, key_size);
    if (found) {
        sinew_rewind(work->scratch, mark);
        return found;
    }
    sinew_names_add_bytes(work->scratch, &work->known->names, &made->entry, &made->lanes, key_size);
    work->known->step_count += made->count;
    return made;
}

static void end_fragment(cutting *work, size_t tasks_done) {
    for (size_t k = 0; k < work->written.count; k++) {
        const uint32_t slot = work->written.items[k];
        tile_state *own = tile_of(work, slot);
        if (own->last_task > tasks_done) add_access(work, SINEW_STORE_TILE, read_tile(work, slot), slot);
        own->unsaved = false, own->written_by = (uint32_t)work->cut->uses.count + 1;
    }
    const sinew_fragment_use use = {find_fragment(work), work->first_slot};
    SINEW_APPEND(work->scratch, work->cut->uses, use);
    work->steps_before += (uint32_t)work->steps.count;
    work->first_slot = work->cut->slots.count;
    work->steps.count = work->written.count = work->size = 0;
}

static void find_last_readers(const cutting *work, tasks order) {
    const sinew_elimination *program = work->program;
    for (uint32_t k = 0; k < order.count; k++) {
        if (order.items[k].pivot != NONE) {
            const sinew_pivot *pivot = &program->pivots[order.items[k].pivot];
            for (uint32_t j = 0; j < pivot->ratios; j++)
                tile_of(work, program->factoring[pivot->first + j].b)->last_task = k + 1;
            continue;
        }
        const sinew_product each = program->factoring[order.items[k].product];
        tile_of(work, each.plus)->last_task = tile_of(work, each.a)->last_task = k + 1;
        tile_of(work, each.b)->last_task = k + 1;
    }
    for (uint32_t k = 0; k < program->substitution_count; k++)
        tile_of(work, program->substitution[k].a)->last_task = NONE;
    for (uint32_t k = 0; k < program->pivot_count + program->left_count; k++) {
        const bool kept = k < program->pivot_count;
        const sinew_pivot *checked = kept ? &program->pivots[k] : &program->dropped[k - program->pivot_count];
        tile_of(work, checked->slot)->last_task = tile_of(work, checked->before)->last_task = NONE;
        for (uint32_t j = 0; j < checked->ratios; j++)
            tile_of(work, program->factoring[checked->first + j].to)->last_task = NONE;
    }
}

// Both cut only where the pattern itself gives a sign, so that the cuts repeat as it does.
static bool cut_factoring(cutting *work, size_t most_steps) {
    const tasks order = order_by_need(work->program, work->scratch);
    find_last_readers(work, order);
    for (size_t k = 0; k < order.count && work->known->step_count <= most_steps; k++) {
        const task each = order.items[k];
        if (each.pivot == NONE)
            add_product(work, work->program->factoring[each.product]);
        else
            add_pivot(work, &work->program->pivots[each.pivot]);
        if (k + 1 == order.count || work->size >= (each.pivot == NONE ? LONGEST : SHORTEST)) end_fragment(work, k + 1);
    }
    return work->known->step_count <= most_steps;
}

static bool cut_substitution(cutting *work, const cutting *factored, size_t most_steps) {
    const sinew_product *products = work->program->substitution;
    const uint32_t count = work->program->substitution_count;
    size_t *met = SINEW_NEW(work->scratch, size_t, factored->cut->uses.count + 1); // by fragment of the factoring
    for (uint32_t k = 0; k < count && work->known->step_count <= most_steps; k++) {
        met[tile_of(factored, products[k].a)->written_by] = work->cut->uses.count + 1;
        add_product(work, products[k]);
        tile_of(work, products[k].to)->last_task = NONE;
        const bool moves_on =
            k + 1 < count && met[tile_of(factored, products[k + 1].a)->written_by] <= work->cut->uses.count;
        if (k + 1 == count || work->size >= (moves_on ? SHORTEST / 2 : LONGEST)) end_fragment(work, k + 1);
    }
    return work->known->step_count <= most_steps;
}

static cutting begin_cutting(cutting like, uint32_t width, sinew_cut_program *cut) {
    like.width = width, like.cut = cut;
    like.tiles = SINEW_NEW(like.scratch, tile_state, like.program->slot_count / width + 1);
    *cut = (sinew_cut_program){0};
    return like;
}

bool sinew_cut_elimination(const sinew_elimination *program, uint32_t lanes, sinew_fragments *known, size_t most_steps,
                           sinew_cut_program cut[2], sinew_arena *scratch) {
    const cutting like = {program, scratch, known, lanes, .first_tile = program->first_tile};
    cutting factoring = begin_cutting(like, program->width, &cut[0]), substitution = begin_cutting(like, 1, &cut[1]);
    const size_t before = known->step_count;
    if (cut_factoring(&factoring, most_steps) && cut_substitution(&substitution, &factoring, most_steps)) return true;
    known->step_count = before;
    return false;
}
