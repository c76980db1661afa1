// From parts to islands.
#include "base/hash.h"
#include "base/machine.h"
#include "base/sort.h"
#include "island/partition.h"
#include "model/hooks/following.h"
#include "model/hooks/hook.h"
#include "model/nodes/watch.h"
#include "model/table.h"
#include "step/switches.h"

#include <math.h>

enum {
    // In vertices. Each event costs a step of its whole island; smooth parts need only fit in the cache.
    ROUGH_WEIGHT = 128,
    ROUGH_PARTS = 8,
    SMOOTH_WEIGHT = 4096,
    MOST_ISLANDS = 4096, // roughly; beyond that they grow
};

// Parts are alike if they are of the same arrays. If that makes too many kinds, as among modules that were written one
// by one, the same types and formulas will do; and failing that, anything.
enum { BY_ARRAYS, BY_FORM, BY_NOTHING, LIKENESS_COUNT };
static const size_t most_kinds[LIKENESS_COUNT] = {32, 1024, SIZE_MAX};

typedef struct part {
    uint64_t kinds[LIKENESS_COUNT]; // hashes
    size_t weight;
    uint32_t island;
    bool rough, is_source;
} part;

typedef struct batching {
    sinew_partition *made;
    sinew_work *work;
    sinew_arena *scratch;
    uint32_t *part_of; // by root, from 1
    SINEW_LIST_OF(part) parts;
} batching;

// ---- Models that stay whole ----

static bool sees_every_step(const sinew_array *array) {
    return array->type && !array->type->built_in && sinew_hook_of(array->table->type, SINEW_ON_STEP) &&
           sinew_needs_steps(array);
}

// A user's module that sets the step or is told of each one is promised those of the whole model. One that reads probes
// as it runs may read anything.
static bool is_divisible(const sinew_model *model) {
    if (model->graph->triggers && model->graph->triggers->step_settings.count > 0) return false;
    for (size_t id = 1; id < model->graph->arrays.count; id++)
        if (sees_every_step(model->graph->arrays.items[id])) return false;
    for (size_t k = 0; k < model->graph->followings.count; k++)
        if (!model->graph->followings.items[k]->module.array->type->built_in) return false;
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        for (size_t k = 0; k < declaration->watches.count; k++) {
            const sinew_type *type = declaration->watches.items[k]->array->table->type;
            if (sinew_hook_of(type, SINEW_ON_STEP) || sinew_hook_of(type, SINEW_ON_TICK)) return false;
        }
    return true;
}

static bool has_room(const sinew_model *model) {
    static const double copies = 3, always_available = 256e6;
    const double bytes = copies * model->bytes_needed;
    return bytes < always_available || bytes < (double)sinew_machine_memory();
}

static bool is_one_part(const sinew_work *work) {
    uint32_t root = UINT32_MAX;
    for (uint32_t row = 0; row < work->row_count; row++) {
        if (!(work->traits[row] & SINEW_LIVELY)) continue;
        if (root != UINT32_MAX && sinew_root_of(work, row) != root) return false;
        root = sinew_root_of(work, row);
    }
    return true;
}

// ---- Which parts are alike ----

static part *part_at(const batching *job, uint32_t vertex) {
    const uint32_t index = job->part_of[sinew_root_of(job->work, vertex)];
    return index && job->work->traits[vertex] & SINEW_NEEDED ? &job->parts.items[index - 1] : NULL;
}

static bool has_sides(const sinew_pieces *pieces) {
    for (size_t k = 0; k < pieces->switches.count; k++)
        if (pieces->switches.items[k].kind <= SINEW_LEVELS && !pieces->switches.items[k].faint) return true;
    return false;
}

static void mark_switches(const sinew_work *work, sinew_plan *plan) {
    const sinew_arena mark = work->model->scratch;
    const sinew_switches *all = sinew_list_switches(plan, true);
    for (size_t k = 0; all && k < all->sources.count; k++) {
        const sinew_switched *source = &all->sources.items[k];
        const sinew_node *node = source->node;
        for (size_t own = 0, count = has_sides(&source->pieces) ? source->count : 0; own < count; own++) {
            const uint32_t element = sinew_node_element(source, own);
            work->traits[node->table ? work->table_firsts[node->table->id] + element
                                     : sinew_vertex_writing(work, node->targets[element])] |= SINEW_ROUGH;
        }
    }
    sinew_rewind(&work->model->scratch, mark);
}

static void count_in(const batching *job, part *own, uint32_t vertex) {
    own->rough |= (job->work->traits[vertex] & SINEW_ROUGH) != 0;
    own->weight++;
}

static void describe_elements(const batching *job, size_t index) {
    const sinew_node *node = job->work->nodes.items[index];
    uint64_t form = sinew_mix(node->kind, node->width);
    for (size_t k = 0; k < node->terms.count; k++) {
        const sinew_term *term = node->terms.items[k];
        form = sinew_mix(form, term->kind == SINEW_OPERATION ? 2 + term->opcode : term->kind == SINEW_LOAD);
    }
    for (uint32_t vertex = job->work->node_firsts[index]; vertex < job->work->node_firsts[index + 1]; vertex++) {
        part *own = part_at(job, vertex);
        if (!own) continue;
        own->kinds[BY_FORM] += form;
        count_in(job, own, vertex);
    }
}

static void describe_rows(const batching *job, const sinew_table *table) {
    const uint64_t type = sinew_mix_text(0, table->name);
    for (size_t k = 0; k < table->arrays.count; k++) {
        const sinew_array *array = table->arrays.items[k];
        for (uint32_t element = 0; element < array->count; element++) {
            const uint32_t row = sinew_vertex_of(job->work, array, element);
            part *own = part_at(job, row);
            if (!own) continue;
            own->kinds[BY_ARRAYS] += sinew_mix(0, array->id);
            own->kinds[BY_FORM] += type;
            count_in(job, own, row);
        }
    }
}

static void describe_parts(batching *job, const sinew_readings *readings) {
    const sinew_work *work = job->work;
    const sinew_model *model = work->model;
    for (uint32_t row = 0; row < work->row_count; row++) {
        uint32_t *index = &job->part_of[sinew_root_of(work, row)];
        if (*index || !(work->traits[row] & SINEW_HAS_MEMORY)) continue;
        SINEW_APPEND(job->scratch, job->parts, (part){0});
        *index = (uint32_t)job->parts.count;
    }
    for (size_t k = 0; k < model->graph->tables.count; k++) describe_rows(job, model->graph->tables.items[k]);
    for (size_t k = 0; k < work->nodes.count; k++) describe_elements(job, k);
    for (const sinew_reading_of_source *each = readings->items; each < readings->items + readings->count; each++) {
        part *reader = &job->parts.items[job->part_of[each->reader] - 1];
        for (int k = 0; k < BY_NOTHING; k++) reader->kinds[k] += sinew_mix(1, each->source);
        job->parts.items[job->part_of[each->source] - 1].is_source = true;
    }
}

// Returns how many kinds there are. Sources come first.
static size_t sort_parts(const batching *job, int likeness, sinew_keyed *order) {
    for (uint32_t k = 0; k < job->parts.count; k++) {
        const part *own = &job->parts.items[k];
        order[k] = (sinew_keyed){own->is_source ? 0 : sinew_mix(own->rough, own->kinds[likeness]) | 1, k};
    }
    sinew_sort(job->scratch, order, job->parts.count);
    size_t kinds = 1;
    for (size_t k = 1; k < job->parts.count; k++) kinds += order[k].key != order[k - 1].key;
    return kinds;
}

// ---- Filling the islands ----

// How much of an island it takes.
static double share_of(const part *own) {
    if (!own->rough) return (double)own->weight / SMOOTH_WEIGHT;
    return fmax((double)own->weight / ROUGH_WEIGHT, 1.0 / ROUGH_PARTS);
}

static void fill_islands(const batching *job, bool may_stay_whole) {
    sinew_partition *made = job->made;
    sinew_keyed *order = SINEW_NEW(job->scratch, sinew_keyed, job->parts.count);
    size_t kinds = 0;
    for (int likeness = 0; (kinds = sort_parts(job, likeness, order)) > most_kinds[likeness];) likeness++;
    // The whole has the same lanes and threads, with no copy.
    if (may_stay_whole && kinds == 1 && !job->parts.items->rough) return;
    double total = 0, filled = 0;
    for (size_t k = 0; k < job->parts.count; k++) total += fmin(share_of(&job->parts.items[k]), 1);
    const double room = exp2(ceil(log2(fmax(total / MOST_ISLANDS, 1))));
    for (size_t k = 0; k < job->parts.count; k++) {
        part *own = &job->parts.items[order[k].value];
        if (k == 0 || own->is_source || order[k].key != order[k - 1].key || filled >= room) {
            SINEW_APPEND(job->scratch, made->islands, (sinew_batch_of_parts){.is_source = own->is_source});
            filled = 0;
        }
        filled += fmin(share_of(own), 1);
        own->island = (uint32_t)made->islands.count - 1;
        made->islands.items[own->island].weight += own->weight;
        made->islands.items[own->island].may_be_cut |=
            own->rough &&
            (own->weight >= SINEW_LARGE_PART || (own->weight >= SINEW_LEAST_CUT && 2 * own->weight > job->work->count));
    }
}

sinew_partition sinew_make_partition(sinew_plan *plan, sinew_division how) {
    sinew_model *model = plan->model;
    const bool may_stay_whole = !how.even_one && how.depth == 0;
    sinew_partition made = {0};
    if (!is_divisible(model)) return made;
    sinew_work *work = &made.work;
    *work = sinew_list_work(model, how.with_fixtures);
    if ((may_stay_whole && is_one_part(work)) || (!how.even_one && !has_room(model))) return made;
    sinew_connect_work(work);
    sinew_readings readings = sinew_find_parts(work);
    if (may_stay_whole && is_one_part(work)) return made;
    for (; how.depth > 0 && readings.count > 0; readings.count--) // a patch has ghosts of its sources
        sinew_unite(work, readings.items[readings.count - 1].reader, readings.items[readings.count - 1].source);

    batching job = {&made, work, &model->scratch, SINEW_NEW(&model->scratch, uint32_t, work->count), {0}};
    mark_switches(work, plan);
    describe_parts(&job, &readings);
    fill_islands(&job, may_stay_whole);
    if (may_stay_whole && made.islands.count < 2) return (sinew_partition){.work = *work};
    made.island_of = SINEW_NEW(&model->scratch, uint32_t, work->row_count);
    for (uint32_t row = 0; row < work->row_count; row++) {
        if (!(work->traits[row] & SINEW_HAS_MEMORY)) continue;
        made.island_of[row] = part_at(&job, row)->island;
        SINEW_APPEND(&model->scratch, made.islands.items[made.island_of[row]].rows, row);
    }
    for (size_t k = how.depth > 0 ? made.islands.count : 0; k-- > 0;)
        if (made.islands.items[k].may_be_cut) sinew_cut_into_patches(&made, k, how);
    return made;
}
