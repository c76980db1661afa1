// Every need joins two vertices, but for those of something small that can be repeated, and those of memory that many
// read. Then the second kind are joined too, wherever following would not pay or could change an instant.
#include "base/sort.h"
#include "island/partition.h"
#include "model/nodes/undecided.h"

enum {
    FEW_READERS = 8,
    MOST_REPEATED = 64, // vertices and followed cells, for one need
    UNREPEATABLE = UINT8_MAX,
};

typedef struct facts {
    uint8_t readers;   // up to one more than a few
    uint8_t size;      // of all that goes with repeating it; 0 until that is known
    bool reads_memory; // if it can be repeated
    uint8_t read_by;   // SINEW_TRIGGERED and SINEW_BOUNCES, of the rows that read it with no state in between
} facts;

typedef struct finder {
    sinew_work *work;
    sinew_arena *scratch;
    facts *facts;
    sinew_needs needs;
    sinew_indices waiting;
    sinew_readings readings;
} finder;

static void list_needs(finder *job, uint32_t vertex) {
    job->needs.count = 0;
    sinew_append_needs(job->work, vertex, &job->needs);
}

// ---- What the run needs at all ----

static void reach(finder *job, uint32_t vertex) {
    if (job->work->traits[vertex] & SINEW_NEEDED) return;
    job->work->traits[vertex] |= SINEW_NEEDED;
    SINEW_APPEND(job->scratch, job->waiting, vertex);
}

static void reach_from(finder *job, uint32_t start) {
    for (reach(job, start); job->waiting.count > 0;) {
        list_needs(job, job->waiting.items[--job->waiting.count]);
        for (const sinew_need *need = job->needs.items; need < job->needs.items + job->needs.count; need++) {
            job->facts[need->vertex].readers += job->facts[need->vertex].readers <= FEW_READERS;
            reach(job, need->vertex);
        }
    }
}

// A wire that is checked after each step must be in some island, though only observers read its module.
static void mark_needed(finder *job) {
    sinew_work *work = job->work;
    for (uint32_t row = 0; row < work->row_count; row++)
        if (work->traits[row] & SINEW_HAS_MEMORY) reach_from(job, row);
    const bool conditional = sinew_has_conditions(&work->model->graph->nodes);
    for (size_t k = 0; k < work->planned_count; k++) {
        const sinew_node *wire = work->nodes.items[k];
        const sinew_variable *variable = wire->variable;
        if (!variable || (variable->field.bound == SINEW_ANY && (variable->value || !conditional))) continue;
        for (size_t element = 0; element < wire->count; element++) {
            const uint32_t row = sinew_row_holding(work, variable, wire->targets[element]);
            if (!(work->traits[row] & SINEW_NEEDED)) work->traits[row] |= SINEW_HAS_MEMORY;
            reach_from(job, row);
        }
    }
}

static void mark_read_by(finder *job, uint8_t trait) {
    for (uint32_t row = 0; row < job->work->row_count; row++)
        if (job->work->traits[row] & trait) SINEW_APPEND(job->scratch, job->waiting, row);
    while (job->waiting.count > 0) {
        const uint32_t vertex = job->waiting.items[--job->waiting.count];
        if (job->facts[vertex].read_by & trait) continue;
        job->facts[vertex].read_by |= trait;
        list_needs(job, vertex);
        for (const sinew_need *need = job->needs.items; need < job->needs.items + job->needs.count; need++)
            if (!need->memory) SINEW_APPEND(job->scratch, job->waiting, need->vertex);
    }
}

// ---- Joining ----

// It adds to the list of needs, and leaves that as it was.
static const facts *measure(finder *job, uint32_t vertex, int depth) {
    facts *own = &job->facts[vertex];
    if (own->size) return own;
    own->size = UNREPEATABLE; // also if it turns out to need itself
    if (job->work->traits[vertex] & SINEW_HAS_MEMORY || depth == MOST_REPEATED) return own;
    const size_t first = job->needs.count;
    sinew_append_needs(job->work, vertex, &job->needs);
    size_t size = 1;
    for (size_t k = first; k < job->needs.count && size <= MOST_REPEATED; k++) {
        const sinew_need need = job->needs.items[k];
        const facts *other = need.memory ? NULL : measure(job, need.vertex, depth + 1);
        size += other ? other->size : 1;
        own->reads_memory |= !other || other->reads_memory;
    }
    job->needs.count = first;
    if (size <= MOST_REPEATED) own->size = (uint8_t)size;
    return own;
}

static void join_needs(finder *job, uint32_t vertex) {
    list_needs(job, vertex);
    for (size_t k = 0; k < job->needs.count; k++) {
        const sinew_need need = job->needs.items[k];
        const facts *other = need.memory ? &job->facts[need.vertex] : measure(job, need.vertex, 0);
        const bool separable = need.memory || other->size != UNREPEATABLE;
        if (separable && !need.memory && !other->reads_memory) continue;
        if (separable && other->readers > FEW_READERS)
            SINEW_APPEND(job->scratch, job->readings, (sinew_reading_of_source){vertex, need.vertex});
        else
            sinew_unite(job->work, vertex, need.vertex);
    }
}

// ---- Sources ----

// The readings between different parts, by source and then by reader.
static size_t sort_readings(const finder *job, sinew_keyed *sorted) {
    size_t count = 0;
    for (uint32_t k = 0; k < job->readings.count; k++) {
        const uint64_t reader = sinew_root_of(job->work, job->readings.items[k].reader),
                       source = sinew_root_of(job->work, job->readings.items[k].source);
        if (reader != source) sorted[count++] = (sinew_keyed){source << 32 | reader, k};
    }
    sinew_sort(job->scratch, sorted, count);
    return count;
}

// By root: the traits of all its rows.
static uint8_t *gather_traits(const sinew_work *work) {
    uint8_t *traits = SINEW_NEW(&work->model->scratch, uint8_t, work->count);
    for (uint32_t row = 0; row < work->row_count; row++) traits[sinew_root_of(work, row)] |= work->traits[row];
    return traits;
}

// Two conditions on one crossing must fire in one round, and rest needs better derivatives than dense output has.
static bool must_share_instants(const finder *job, uint32_t reading, uint8_t source_traits) {
    const uint8_t read_by = job->facts[job->readings.items[reading].reader].read_by;
    return read_by & SINEW_BOUNCES || (read_by && source_traits & SINEW_UNFORESEEN);
}

static bool join_unfollowed(const finder *job, const sinew_keyed *sorted, size_t count) {
    const uint8_t *traits = gather_traits(job->work);
    bool joined = false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const uint32_t source = (uint32_t)(sorted[first].key >> 32);
        size_t readers = 0;
        for (; end < count && sorted[end].key >> 32 == source; end++)
            readers += end == first || sorted[end].key != sorted[end - 1].key;
        for (size_t k = first; k < end; k++)
            if (readers <= FEW_READERS || must_share_instants(job, sorted[k].value, traits[source]))
                joined |= sinew_unite(job->work, source, (uint32_t)sorted[k].key);
    }
    return joined;
}

static bool join_reading_sources(const finder *job, const sinew_keyed *sorted, size_t count) {
    bool *is_source = SINEW_NEW(job->scratch, bool, job->work->count), joined = false;
    for (size_t k = 0; k < count; k++) is_source[sorted[k].key >> 32] = true;
    for (size_t k = 0; k < count; k++)
        if (is_source[(uint32_t)sorted[k].key])
            joined |= sinew_unite(job->work, (uint32_t)(sorted[k].key >> 32), (uint32_t)sorted[k].key);
    return joined;
}

static void settle_sources(finder *job) {
    sinew_keyed *sorted = SINEW_NEW(job->scratch, sinew_keyed, job->readings.count);
    size_t count = 0;
    for (bool joined = true; joined;) {
        const sinew_arena mark = *job->scratch;
        count = sort_readings(job, sorted);
        joined = count > 0 && (join_unfollowed(job, sorted, count) || join_reading_sources(job, sorted, count));
        sinew_rewind(job->scratch, mark);
    }
    job->readings.count = 0;
    for (size_t k = 0; k < count; k++)
        if (k == 0 || sorted[k].key != sorted[k - 1].key)
            job->readings.items[job->readings.count++] =
                (sinew_reading_of_source){(uint32_t)sorted[k].key, (uint32_t)(sorted[k].key >> 32)};
}

// What has nothing to step, such as a Require of constants, goes along with the first part that has.
static void join_idle(const finder *job) {
    const sinew_work *work = job->work;
    uint8_t *traits = gather_traits(work);
    for (const sinew_reading_of_source *each = job->readings.items; each < job->readings.items + job->readings.count;
         each++)
        traits[each->reader] |= SINEW_LIVELY;
    uint32_t host = 0;
    while (host < work->row_count && !(traits[host] & SINEW_LIVELY)) host++;
    for (uint32_t row = 0; host < work->row_count && row < work->row_count; row++)
        if ((traits[row] & (SINEW_HAS_MEMORY | SINEW_LIVELY)) == SINEW_HAS_MEMORY) sinew_unite(work, host, row);
}

sinew_readings sinew_find_parts(sinew_work *work) {
    sinew_arena *scratch = &work->model->scratch;
    finder job = {.work = work, .scratch = scratch, .facts = SINEW_NEW(scratch, facts, work->count)};
    mark_needed(&job);
    for (uint32_t vertex = 0; vertex < work->count; vertex++)
        if (work->traits[vertex] & SINEW_NEEDED) join_needs(&job, vertex);
    if (job.readings.count > 0) {
        mark_read_by(&job, SINEW_TRIGGERED);
        mark_read_by(&job, SINEW_BOUNCES);
        settle_sources(&job);
    }
    join_idle(&job);
    for (sinew_reading_of_source *each = job.readings.items; each < job.readings.items + job.readings.count; each++)
        *each = (sinew_reading_of_source){sinew_root_of(work, each->reader), sinew_root_of(work, each->source)};
    return job.readings;
}
