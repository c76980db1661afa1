// Choosing the pivots, and recording the factoring.
#include "solve/elimination.h"

#include "base/hash.h"
#include "base/heap.h"
#include "base/machine.h"
#include "solve/pivoting.h"
#include "solve/substitution.h"

#include <math.h>

// The rows that define something go first, unless they would fill in more than this, as those of a hub would. Then come
// the other diagonals. What they leave is mostly rounding, in a matrix whose rows depend on each other.
enum { MOST_FILL_OF_DEFINITION = 4096 };
// Fill is counted in panels, with tiles or without, so that the pivots are the same either way. This is a whole one.
enum { PANEL = 24 };
typedef enum rank { CHEAP_DEFINITION, ON_DIAGONAL, OFF_DIAGONAL, NO_PIVOT } rank;

// Of the largest in its row.
static const double least_diagonal = 1e-4, least_off_diagonal = 0.1;

typedef struct element {
    double value, size; // rounding errors are in proportion to the second
    uint32_t row, column, next_in_row, next_in_column;
    uint32_t tile, before;
    bool cancels;
} element;

typedef struct tile {
    uint32_t slot;
    uint32_t ratio; // once its row has the pivot: among the ratios' tiles, from 1
    bool owns_slot;
} tile;

typedef struct column_place {
    uint32_t lane, next; // in its tiles; the ring of the columns in its panel
    uint32_t share;      // of its panel
} column_place;

// The pivot's row, divided by it.
typedef struct ratio {
    double value, size;
    uint32_t column, tile; // the second among the ratios' tiles
} ratio;

typedef struct ratio_tile {
    uint32_t slot, kept; // a bit for each column
    uint32_t target;     // an element in the tile that is being updated
    bool stale;          // it has numbers in columns that are done
} ratio_tile;

typedef struct line {
    uint32_t first, count; // of its elements; the count leaves out those in lines that are done. A row's is of shares.
    bool done;
} line;

typedef struct eliminating {
    const sinew_pattern *pattern;
    sinew_arena *arena;
    SINEW_LIST_OF(element) elements; // from 1
    SINEW_LIST_OF(tile) tiles;       // likewise
    column_place *places;
    uint32_t width;
    uint32_t *lookup;
    size_t lookup_size;
    line *rows, *columns;
    double room; // for products; 0 until it matters
    sinew_heap queue;
    uint64_t *keys; // by row: its latest in the queue
    uint32_t slot_count;
    SINEW_LIST_OF(sinew_product) products;
    SINEW_LIST_OF(sinew_pivot) pivots;
    sinew_triangular_factors factors;
    SINEW_LIST_OF(ratio) ratios;
    SINEW_LIST_OF(ratio_tile) ratio_tiles;
} eliminating;

// ---- Panels ----

static uint32_t panel_of(const sinew_pattern *pattern, uint32_t column) {
    return pattern->panels && column < pattern->wanted_count ? pattern->panels[column] : column;
}

// A tile costs the same however little of it is used.
static void place_columns(eliminating *work, bool alone) {
    const sinew_pattern *pattern = work->pattern;
    column_place *places = work->places = SINEW_NEW(work->arena, column_place, pattern->column_count);
    uint32_t *others = SINEW_NEW(work->arena, uint32_t, pattern->column_count), panels = 0, largest = 1;
    for (uint32_t k = 0; k < pattern->column_count; k++) {
        panels += k < pattern->wanted_count && panel_of(pattern, k) == k;
        if (panel_of(pattern, k) != k && ++others[panel_of(pattern, k)] == largest) largest++;
    }
    const bool pays = alone && 3 * panels <= 2 * pattern->wanted_count;
    work->width = !pays ? 1 : largest > SINEW_LANES / 2 ? SINEW_LANES : SINEW_LANES / 2;
    work->slot_count =
        (pattern->slot_count + 2 * (work->width - 1)) / work->width * work->width; // past any entry's tile
    for (uint32_t k = 0; k < pattern->column_count; k++) {
        const uint32_t first = pays ? panel_of(pattern, k) : k, latest = first == k ? k : places[first].next;
        places[k] = (column_place){first == k ? 0 : places[latest].lane + 1, latest,
                                   PANEL / (1 + others[panel_of(pattern, k)])};
        places[first].next = k;
    }
}

static uint32_t new_tile_slot(eliminating *work) {
    return (work->slot_count += work->width) - work->width;
}

// ---- Elements ----

static uint32_t *place_of(const eliminating *work, uint32_t row, uint32_t column) {
    for (size_t k = sinew_mix(row / 8, column / 8) + (size_t)(row % 8 * 8 + column % 8);; k += 61) {
        uint32_t *place = &work->lookup[k & (work->lookup_size - 1)];
        if (!*place || (work->elements.items[*place].row == row && work->elements.items[*place].column == column))
            return place;
    }
}

static void make_lookup(eliminating *work, size_t count) {
    while (work->lookup_size < 4 * count) work->lookup_size *= 2;
    work->lookup = SINEW_NEW(work->arena, uint32_t, work->lookup_size);
    for (uint32_t k = 1; k < work->elements.count; k++) {
        const element *each = &work->elements.items[k];
        if (!work->rows[each->row].done && !work->columns[each->column].done)
            *place_of(work, each->row, each->column) = k;
    }
}

static uint32_t tile_for(eliminating *work, uint32_t row, uint32_t column) {
    for (uint32_t other = work->places[column].next; other != column; other = work->places[other].next) {
        const uint32_t beside = work->columns[other].done ? 0 : *place_of(work, row, other);
        if (beside) return work->elements.items[beside].tile;
    }
    SINEW_APPEND(work->arena, work->tiles, (tile){0});
    return (uint32_t)work->tiles.count - 1;
}

static element *element_at(eliminating *work, uint32_t row, uint32_t column) {
    if (2 * work->elements.count > work->lookup_size) make_lookup(work, work->elements.count);
    uint32_t *place = place_of(work, row, column);
    if (!*place) {
        line *across = &work->rows[row], *down = &work->columns[column];
        const element made = {.row = row,
                              .column = column,
                              .next_in_row = across->first,
                              .next_in_column = down->first,
                              .tile = tile_for(work, row, column)};
        *place = (uint32_t)work->elements.count;
        SINEW_APPEND(work->arena, work->elements, made);
        across->first = down->first = *place;
        across->count += work->places[column].share, down->count++;
    }
    return &work->elements.items[*place];
}

static uint32_t slot_of(const eliminating *work, const element *own) {
    return work->tiles.items[own->tile].slot + work->places[own->column].lane;
}

static void add_number(element *sum, double value, double size, const ratio *by) {
    sum->value += value * by->value;
    sum->size = fmax(sum->size, fmax(size * fabs(by->value), fabs(value) * by->size));
}

// A slot is shared until something is added to it.
static void add_product(eliminating *work, tile *sum, uint32_t factor, uint32_t other) {
    if (sum->slot == SINEW_ZERO_SLOT && factor == SINEW_ONE_SLOT) {
        sum->slot = other;
        return;
    }
    const sinew_product product = {sum->owns_slot ? sum->slot : new_tile_slot(work), sum->slot, factor, other};
    SINEW_APPEND(work->arena, work->products, product);
    sum->slot = product.to, sum->owns_slot = true;
}

// A column that is alone in its panel needs no unit vector, since nothing reads the rest of its tiles.
static void add_to_element(eliminating *work, const element *sum, uint32_t factor, uint32_t other) {
    const bool swaps = other == SINEW_ONE_SLOT && work->places[sum->column].next == sum->column;
    add_product(work, &work->tiles.items[sum->tile], swaps ? other : factor, swaps ? factor : other);
}

// ---- The choice ----

static bool stands_out(const eliminating *work, const element *candidate) {
    return fabs(candidate->value) > sinew_least_pivot(work->pattern->rows[candidate->row].redundant) * candidate->size;
}

static uint64_t key_of(rank order, uint64_t fill, uint32_t row) {
    return (uint64_t)order << 62 | (fill < 1U << 30 ? fill : (1U << 30) - 1) << 32 | row;
}

static uint64_t fill_of(const eliminating *work, uint32_t row, uint32_t column) {
    const uint32_t across = work->rows[row].count, down = work->columns[column].count, own = work->places[column].share;
    return across > own && down > 0 ? (uint64_t)(across - own) * (down - 1) : 0;
}

static uint64_t key_of_diagonal(const eliminating *work, uint32_t row) {
    const uint64_t fill = fill_of(work, row, work->pattern->rows[row].diagonal);
    const bool cheap = row >= work->pattern->equation_count && fill <= (uint64_t)PANEL * MOST_FILL_OF_DEFINITION;
    return key_of(cheap ? CHEAP_DEFINITION : ON_DIAGONAL, fill, row);
}

// Returns the row's key in the queue.
static uint64_t choose_in_row(const eliminating *work, uint32_t row, uint32_t *chosen) {
    const element *elements = work->elements.items;
    const uint32_t diagonal = work->pattern->rows[row].diagonal;
    *chosen = work->columns[diagonal].done ? 0 : *place_of(work, row, diagonal);
    if (row >= work->pattern->equation_count && slot_of(work, &elements[*chosen]) == SINEW_MINUS_ONE_SLOT)
        return key_of_diagonal(work, row);
    double largest = 0;
    for (uint32_t k = work->rows[row].first; k; k = elements[k].next_in_row)
        if (!work->columns[elements[k].column].done && stands_out(work, &elements[k]))
            largest = fmax(largest, fabs(elements[k].value));
    if (stands_out(work, &elements[*chosen]) && fabs(elements[*chosen].value) >= least_diagonal * largest)
        return key_of_diagonal(work, row);
    uint64_t best = key_of(NO_PIVOT, 0, row);
    for (uint32_t k = work->rows[row].first; k; k = elements[k].next_in_row) {
        const uint64_t key = key_of(OFF_DIAGONAL, fill_of(work, row, elements[k].column), row);
        if (key < best && !work->columns[elements[k].column].done && stands_out(work, &elements[k]) &&
            fabs(elements[k].value) >= least_off_diagonal * largest)
            best = key, *chosen = k;
    }
    return best;
}

static void enqueue(eliminating *work, uint64_t key) {
    sinew_push_heap(work->arena, &work->queue, work->keys[(uint32_t)key] = key);
}

// ---- One pivot ----

static bool has_done_column(const eliminating *work, uint32_t column) {
    for (uint32_t other = work->places[column].next; other != column; other = work->places[other].next)
        if (work->columns[other].done) return true;
    return false;
}

static void list_ratios(eliminating *work, const element *pivot) {
    const ratio inverse = {.value = -1 / pivot->value, .size = 1 / fabs(pivot->value)};
    work->ratios.count = work->ratio_tiles.count = 0;
    for (uint32_t k = work->rows[pivot->row].first; k; k = work->elements.items[k].next_in_row) {
        const element *each = &work->elements.items[k];
        if (work->columns[each->column].done) continue;
        tile *home = &work->tiles.items[each->tile];
        if (!home->ratio) {
            SINEW_APPEND(work->arena, work->ratio_tiles,
                         (ratio_tile){.slot = home->slot, .stale = has_done_column(work, each->column)});
            home->ratio = (uint32_t)work->ratio_tiles.count;
        }
        work->ratio_tiles.items[home->ratio - 1].kept |= 1U << work->places[each->column].lane;
        element made = {0};
        add_number(&made, each->value, each->size, &inverse);
        SINEW_APPEND(work->arena, work->ratios, (ratio){made.value, made.size, each->column, home->ratio - 1});
        work->columns[each->column].count--;
    }
}

static void divide_row(eliminating *work, uint32_t inverse) {
    for (size_t k = 0; k < work->ratio_tiles.count; k++) {
        ratio_tile *each = &work->ratio_tiles.items[k];
        const sinew_product product = {new_tile_slot(work), each->kept, inverse, each->slot};
        SINEW_APPEND(work->arena, work->products, product);
        each->slot = product.to, each->stale = false;
    }
}

// The columns of a tile that are done hold multipliers, which must last.
static void update_row(eliminating *work, element multiplier, uint32_t factor, bool may_cancel) {
    work->rows[multiplier.row].count -= work->places[multiplier.column].share;
    for (const ratio *each = work->ratios.items; each && each < work->ratios.items + work->ratios.count; each++) {
        element *sum = element_at(work, multiplier.row, each->column);
        ratio_tile *from = &work->ratio_tiles.items[each->tile];
        if (from->stale || (may_cancel && !sum->cancels)) work->tiles.items[sum->tile].owns_slot = false;
        if (may_cancel && !sum->cancels) sum->cancels = true, sum->before = slot_of(work, sum);
        add_number(sum, multiplier.value, multiplier.size, each);
        from->target = (uint32_t)(sum - work->elements.items);
    }
    for (size_t k = 0; k < work->ratio_tiles.count; k++) {
        const ratio_tile *each = &work->ratio_tiles.items[k];
        add_to_element(work, &work->elements.items[each->target], factor, each->slot);
    }
}

static sinew_pivot note_of(const eliminating *work, const element *pivot, uint32_t row) {
    return (sinew_pivot){
        .slot = slot_of(work, pivot), .before = pivot->before, .redundant = work->pattern->rows[row].redundant};
}

static void pivot_on(eliminating *work, element pivot, rank order) {
    const bool plain = pivot.row >= work->pattern->equation_count && slot_of(work, &pivot) == SINEW_MINUS_ONE_SLOT;
    sinew_elimination_step made = {pivot.row, pivot.column, plain ? SINEW_ONE_SLOT : new_tile_slot(work),
                                   .first_lower = (uint32_t)work->factors.terms.count};
    sinew_pivot note = note_of(work, &pivot, pivot.row);
    note.inverse = made.inverse, note.first = (uint32_t)work->products.count;
    work->rows[pivot.row].done = work->columns[pivot.column].done = true;
    list_ratios(work, &pivot);
    if (!plain) divide_row(work, made.inverse);
    note.ratios = (uint32_t)work->products.count - note.first;
    if (!plain) SINEW_APPEND(work->arena, work->pivots, note);
    for (uint32_t k = work->columns[pivot.column].first; k; k = work->elements.items[k].next_in_column) {
        const element multiplier = work->elements.items[k];
        const uint32_t row = multiplier.row, factor = slot_of(work, &multiplier);
        if (work->rows[row].done) continue;
        SINEW_APPEND(work->arena, work->factors.terms, (sinew_factor_term){factor, row});
        update_row(work, multiplier, factor, !plain);
        // A long row is not looked through again at each change.
        enqueue(work,
                order == OFF_DIAGONAL ? key_of(order, work->rows[row].count / 2, row) : key_of_diagonal(work, row));
    }
    made.first_upper = (uint32_t)work->factors.terms.count;
    for (size_t k = 0; k < work->ratios.count; k++) {
        const ratio *each = &work->ratios.items[k];
        const uint32_t slot = work->ratio_tiles.items[each->tile].slot + work->places[each->column].lane;
        SINEW_APPEND(work->arena, work->factors.terms, (sinew_factor_term){slot, each->column});
    }
    made.end = (uint32_t)work->factors.terms.count;
    SINEW_APPEND(work->arena, work->factors.steps, made);
}

// A pivot leaves a dense block, which takes a third of its side cubed to eliminate. It takes less if its rows repeat
// each other, so that counts only once many such pivots have been found.
static void check_room(eliminating *work, const element *pivot) {
    enum { MOST_PRODUCTS = 1000000000, ALWAYS_FITTING = 1000000, MANY = 8 };
    const double across = (double)work->rows[pivot->row].count / PANEL, down = work->columns[pivot->column].count;
    const double done = (double)work->products.count, block = across * down;
    const double products = done + (done > MANY * block ? fmin(across, down) * block / 3 : block);
    if (products < ALWAYS_FITTING) return;
    // The list takes twice its size as it grows.
    if (work->room == 0) work->room = fmin((double)sinew_machine_memory() / (2 * sizeof(sinew_product)), MOST_PRODUCTS);
    if (products > work->room)
        sinew_refuse(work->arena->fault, &work->arena->fault->working_on,
                     "the model is too large: its %u unknowns are so closely coupled that solving for them takes over "
                     "%.2g operations, and there is room for %.2g",
                     work->pattern->equation_count, products, work->room);
}

static void find_pivots(eliminating *work) {
    for (uint32_t row = 0; row < work->pattern->row_count; row++) enqueue(work, key_of_diagonal(work, row));
    while (work->queue.count > 0) {
        const uint64_t hoped = sinew_pop_heap(&work->queue);
        const uint32_t row = (uint32_t)hoped;
        if (work->rows[row].done || work->keys[row] != hoped) continue;
        uint32_t chosen = 0;
        const uint64_t key = choose_in_row(work, row, &chosen);
        if (key >> 62 == NO_PIVOT) {
            work->keys[row] = key;
        } else if (key > hoped) {
            enqueue(work, key);
        } else {
            check_room(work, &work->elements.items[chosen]);
            pivot_on(work, work->elements.items[chosen], (rank)(hoped >> 62));
        }
    }
}

// ---- The whole ----

static void list_dropped_rows(const eliminating *work, sinew_elimination *program) {
    SINEW_LIST_OF(sinew_pivot) dropped = {0};
    for (uint32_t row = 0; row < work->pattern->row_count; row++) {
        if (work->rows[row].done) continue;
        const uint32_t diagonal = work->pattern->rows[row].diagonal;
        const uint32_t left = work->columns[diagonal].done ? 0 : *place_of(work, row, diagonal);
        sinew_pivot note = note_of(work, &work->elements.items[left], row);
        note.first = row;
        SINEW_APPEND(work->arena, dropped, note);
    }
    program->dropped_count = (uint32_t)dropped.count;
    // Any other element may become a pivot too. What redundant rows leave is semidefinite, so its diagonal will do.
    for (uint32_t k = 0; k < program->dropped_count; k++) {
        const uint32_t row = dropped.items[k].first;
        for (uint32_t j = work->rows[row].first; j && !dropped.items[k].redundant;
             j = work->elements.items[j].next_in_row)
            if (!work->columns[work->elements.items[j].column].done)
                SINEW_APPEND(work->arena, dropped, note_of(work, &work->elements.items[j], row));
    }
    program->dropped = dropped.items, program->left_count = (uint32_t)dropped.count;
}

sinew_elimination sinew_eliminate(const sinew_pattern *pattern, const double *numbers, bool alone,
                                  sinew_arena *scratch) {
    eliminating work = {.pattern = pattern,
                        .arena = scratch,
                        .lookup_size = 16,
                        .rows = SINEW_NEW(scratch, line, pattern->row_count),
                        .columns = SINEW_NEW(scratch, line, pattern->column_count),
                        .keys = SINEW_NEW(scratch, uint64_t, pattern->row_count)};
    SINEW_APPEND(scratch, work.elements, (element){0});
    SINEW_APPEND(scratch, work.tiles, (tile){0});
    place_columns(&work, alone);
    const uint32_t first_tile = work.slot_count;
    make_lookup(&work, pattern->entry_count);
    for (const sinew_pattern_entry *entry = pattern->entries; entry < pattern->entries + pattern->entry_count;
         entry++) {
        element *sum = element_at(&work, entry->row, entry->column);
        add_number(sum, numbers[entry->slot], fabs(numbers[entry->slot]), &(ratio){.value = 1, .size = 1});
        add_to_element(&work, sum, entry->slot, SINEW_ONE_SLOT - work.places[entry->column].lane);
    }
    find_pivots(&work);
    sinew_elimination program = {.width = work.width,
                                 .first_tile = first_tile,
                                 .first_of_vector = work.slot_count,
                                 .slot_count = work.slot_count,
                                 .factoring = work.products.items,
                                 .factoring_count = (uint32_t)work.products.count,
                                 .pivots = work.pivots.items,
                                 .pivot_count = (uint32_t)work.pivots.count,
                                 .equation_count = pattern->equation_count,
                                 .wanted_count = pattern->wanted_count};
    list_dropped_rows(&work, &program);
    sinew_record_substitution(pattern, &work.factors, &program, scratch);
    return program;
}

size_t sinew_elimination_size(const sinew_elimination *program) {
    return ((size_t)program->factoring_count + program->substitution_count) * sizeof(sinew_product) +
           ((size_t)program->pivot_count + program->left_count) * sizeof(sinew_pivot) +
           (2 * (size_t)program->free_count + program->equation_count + program->wanted_count) * sizeof(uint32_t);
}

static const void *move_list(char **next, const void *items, size_t count, size_t size) {
    const void *moved = count > 0 ? memcpy(*next, items, count * size) : *next;
    *next += count * size;
    return moved;
}

void sinew_move_elimination(sinew_elimination *program, void *bytes) {
    char *next = bytes;
    program->factoring = move_list(&next, program->factoring, program->factoring_count, sizeof(sinew_product));
    program->substitution = move_list(&next, program->substitution, program->substitution_count, sizeof(sinew_product));
    program->pivots = move_list(&next, program->pivots, program->pivot_count, sizeof(sinew_pivot));
    program->dropped = move_list(&next, program->dropped, program->left_count, sizeof(sinew_pivot));
    program->free_columns = move_list(&next, program->free_columns, program->free_count, sizeof(uint32_t));
    program->free_slots = move_list(&next, program->free_slots, program->free_count, sizeof(uint32_t));
    program->equation_slots = move_list(&next, program->equation_slots, program->equation_count, sizeof(uint32_t));
    program->wanted_slots = move_list(&next, program->wanted_slots, program->wanted_count, sizeof(uint32_t));
}
