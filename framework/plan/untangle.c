// Kahn's algorithm over the single elements of an apparent cycle. Each wave of elements that are ready makes passes.
#include "base/sort.h"
#include "plan/order.h"

enum { MOST_NAMED = 12 };

typedef struct item {
    uint32_t member, element;
    uint32_t waits;    // reads of cells that are still to be written
    uint32_t on_trail; // while looking for the cycle: its position, from 1
    bool torn;
} item;

typedef struct reader {
    uint32_t item, next; // `next` counts from 1
} reader;

typedef struct untangling {
    const sinew_tangle *tangle;
    item *items;
    size_t count;
    SINEW_LIST_OF(reader) readers;
    sinew_accesses accesses;
} untangling;

static const sinew_access *accesses_of(untangling *work, uint32_t index, const sinew_access **end) {
    const sinew_tangle *tangle = work->tangle;
    work->accesses.count = 0;
    sinew_list_accesses(tangle->model, tangle->members[work->items[index].member].node, work->items[index].element,
                        tangle->starting, &tangle->model->scratch, &work->accesses);
    *end = work->accesses.count ? work->accesses.items + work->accesses.count : work->accesses.items;
    return work->accesses.items;
}

static void count_waits(untangling *work) {
    const sinew_tangle *tangle = work->tangle;
    const sinew_access *end = NULL;
    for (uint32_t k = 0; k < work->count; k++)
        for (const sinew_access *access = accesses_of(work, k, &end); access < end; access++)
            tangle->writers_left[access->cell] += access->kind != SINEW_READS;
    for (uint32_t k = 0; k < work->count; k++)
        for (const sinew_access *access = accesses_of(work, k, &end); access < end; access++) {
            if (access->kind != SINEW_READS || tangle->writers_left[access->cell] == 0) continue;
            SINEW_APPEND(&tangle->model->scratch, work->readers, (reader){k, tangle->first_reader[access->cell]});
            tangle->first_reader[access->cell] = (uint32_t)work->readers.count;
            work->items[k].waits++;
        }
}

// Appends to `ready` the items that waited only for this one, and returns the new count.
static size_t release(untangling *work, uint32_t index, sinew_keyed *ready, size_t count) {
    const sinew_tangle *tangle = work->tangle;
    const sinew_access *end = NULL;
    for (const sinew_access *access = accesses_of(work, index, &end); access < end; access++) {
        if (access->kind == SINEW_READS || --tangle->writers_left[access->cell] > 0) continue;
        for (uint32_t *next = &tangle->first_reader[access->cell]; *next; *next = work->readers.items[*next - 1].next) {
            uint32_t waiting = work->readers.items[*next - 1].item;
            if (!work->items[waiting].torn && --work->items[waiting].waits == 0)
                ready[count++] = (sinew_keyed){waiting, waiting};
        }
    }
    return count;
}

static void add_passes(const untangling *work, const sinew_keyed *wave, size_t count, sinew_passes *passes) {
    sinew_arena *build = &work->tangle->model->build;
    uint32_t *elements = SINEW_NEW(build, uint32_t, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t member = work->items[wave[first].value].member;
        for (; end < count && work->items[wave[end].value].member == member; end++)
            elements[end] = work->items[wave[end].value].element;
        sinew_pass pass = work->tangle->members[member];
        pass.elements = elements + first;
        pass.count = end - first;
        SINEW_APPEND(build, *passes, pass);
    }
}

// Every item that is left waits for another that is left, so following them comes round. Returns where the ring begins.
static size_t trace_cycle(untangling *work, uint32_t *trail, size_t *length) {
    const sinew_tangle *tangle = work->tangle;
    uint32_t *writer_of = tangle->first_reader, index = 0;
    const sinew_access *end = NULL;
    for (uint32_t k = (uint32_t)work->count; k-- > 0;) {
        if (work->items[k].waits == 0) continue;
        index = k;
        for (const sinew_access *access = accesses_of(work, k, &end); access < end; access++)
            if (access->kind != SINEW_READS) writer_of[access->cell] = k;
    }
    while (!work->items[index].on_trail) {
        trail[(*length)++] = index;
        work->items[index].on_trail = (uint32_t)*length;
        const sinew_access *access = accesses_of(work, index, &end);
        while (access->kind != SINEW_READS || tangle->writers_left[access->cell] == 0) access++;
        index = writer_of[access->cell];
    }
    return work->items[index].on_trail - 1;
}

_Noreturn static void refuse_cycle(untangling *work) {
    sinew_model *model = work->tangle->model;
    uint32_t *trail = SINEW_NEW(&model->scratch, uint32_t, work->count);
    size_t length = 0, first = trace_cycle(work, trail, &length), named = 0;
    const sinew_place *blamed = NULL, *place = NULL;
    const char *text = "", *previous = "", *opening = NULL;
    bool ordered = false;
    for (size_t k = first; k < length; k++) {
        const sinew_node *node = work->tangle->members[work->items[trail[k]].member].node;
        ordered |= node->kind == SINEW_ORDER_NODE;
        if (named > MOST_NAMED) continue;
        const char *name = sinew_node_name(model, node, work->items[trail[k]].element, &place);
        if (!blamed && !node->table) blamed = place;
        if (sinew_same_text(name, previous) ||
            (node->kind == SINEW_ORDER_NODE && opening && sinew_same_text(name, opening)))
            continue;
        if (!opening) opening = name;
        text = sinew_print(&model->scratch, "%s%s -> ", text, named++ < MOST_NAMED ? name : "...");
        previous = name;
    }
    const char *advice = work->tangle->starting ? "give one of these initial values a number" : "break it with a state";
    sinew_refuse(&model->fault, blamed ? blamed : place, "a cycle, in which each needs the next: %s%s; %s", text,
                 opening, ordered ? "run_before cannot go against the flow of data, nor in a circle" : advice);
}

static bool may_tear(const untangling *work, const item *own) {
    const sinew_tangle *tangle = work->tangle;
    const sinew_node *node = tangle->members[own->member].node;
    return own->waits > 0 && node->variable && !node->once &&
           (!tangle->starting || tangle->torn_cells[node->targets[own->element]]);
}

// Takes out every wire that still waits. Those that only follow a loop are then simply solved after it. A cycle through
// run_before stays. Returns the count of what is ready.
static size_t tear_wires(untangling *work, sinew_keyed *ready, size_t count, size_t *torn_count) {
    const sinew_tangle *tangle = work->tangle;
    sinew_keyed *torn = SINEW_NEW(&tangle->model->scratch, sinew_keyed, work->count);
    for (uint32_t k = 0; k < work->count; k++)
        if (work->items[k].waits > 0 && tangle->members[work->items[k].member].node->kind == SINEW_ORDER_NODE)
            return count;
    for (uint32_t k = 0; k < work->count; k++) {
        item *own = &work->items[k];
        if (!may_tear(work, own)) continue;
        tangle->torn_cells[tangle->members[own->member].node->targets[own->element]] = own->torn = true;
        own->waits = 0;
        torn[(*torn_count)++] = (sinew_keyed){k, k};
    }
    if (!tangle->starting) add_passes(work, torn, *torn_count, tangle->torn);
    for (size_t k = 0; k < *torn_count; k++) count = release(work, torn[k].value, ready, count);
    return count;
}

// Returns the count of what was ready.
static size_t run_waves(untangling *work, sinew_keyed *ready, size_t first, size_t count, sinew_passes *passes) {
    for (size_t end = count; first < end; first = end, end = count) {
        sinew_sort(&work->tangle->model->scratch, ready + first, end - first);
        add_passes(work, ready + first, end - first, passes);
        for (size_t k = first; k < end; k++) count = release(work, ready[k].value, ready, count);
    }
    return count;
}

void sinew_untangle(const sinew_tangle *tangle, sinew_passes *passes) {
    sinew_arena *scratch = &tangle->model->scratch, mark = *scratch;
    untangling work = {.tangle = tangle};
    for (size_t k = 0; k < tangle->count; k++) work.count += tangle->members[k].count;
    work.items = SINEW_NEW(scratch, item, work.count);
    for (uint32_t member = 0, k = 0; member < tangle->count; member++)
        for (uint32_t element = 0; element < tangle->members[member].count; element++)
            work.items[k++] = (item){.member = member, .element = element};
    count_waits(&work);

    sinew_keyed *ready = SINEW_NEW(scratch, sinew_keyed, work.count);
    size_t count = 0;
    for (uint32_t k = 0; k < work.count; k++)
        if (work.items[k].waits == 0) ready[count++] = (sinew_keyed){k, k};
    count = run_waves(&work, ready, 0, count, passes);
    size_t torn = 0;
    if (count < work.count && tangle->torn)
        count = run_waves(&work, ready, count, tear_wires(&work, ready, count, &torn), passes);
    if (count + torn < work.count) refuse_cycle(&work);
    sinew_rewind(scratch, mark);
}
