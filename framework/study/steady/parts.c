// States are in one part if a derivative of one reads the other. That is told from the cells that each element of the
// plan touches: the Jacobian's pattern would miss a switch, whose derivative is zero, and a sum that is too wide for
// it. What does not move, such as a shared anchor, joins nothing.
#include "base/sets.h"
#include "model/cells.h"
#include "model/nodes/pairs.h"
#include "model/table.h"
#include "plan/group.h"
#include "study/steady/search.h"
#include "unknowns/unknowns.h"

enum { READ_BY_USER = 1, READ_WIDELY = 2, COLLIDES = 4, FED = 8, OPAQUE = 16 };

// A forest of the cells that move, in which 0 is none of them.
typedef struct forest {
    sinew_model *model;
    uint32_t *parents;
    uint8_t *marks; // of each tree, at its root
    bool *needed;   // for the derivative of a moving state
    bool *touched;  // it depends on contacts in a way that the proof by energy does not see
    sinew_accesses accesses;
} forest;

static uint32_t root_of(const forest *work, uint32_t cell) {
    return sinew_set_of(work->parents, cell);
}

static uint32_t join(const forest *work, uint32_t a, uint32_t b) {
    a = root_of(work, a), b = root_of(work, b);
    if (a == 0 || b == 0) return a + b;
    work->marks[a] = work->marks[b] |= work->marks[a];
    return work->parents[a > b ? a : b] = a > b ? b : a;
}

// Lists what the element touches, and returns whether it writes a needed cell.
static bool is_needed(forest *work, const sinew_node *node, size_t element) {
    work->accesses.count = 0;
    sinew_list_accesses(work->model, node, element, false, &work->model->scratch, &work->accesses);
    for (size_t k = 0; k < work->accesses.count; k++)
        if (work->accesses.items[k].kind != SINEW_READS && work->needed[work->accesses.items[k].cell]) return true;
    return false;
}

static void join_accesses(const forest *work, uint8_t marks) {
    const sinew_access *first = work->accesses.items, *end = first + work->accesses.count;
    uint32_t root = 0;
    for (const sinew_access *at = first; at < end; at++)
        if (at->kind == SINEW_READS) root = join(work, root, at->cell);
    work->marks[root] |= marks;
    for (const sinew_access *at = first; at < end; at++)
        if (at->kind != SINEW_READS && work->needed[at->cell])
            work->parents[at->cell] = root = join(work, root, at->cell);
}

// Passes on what contacts have touched, and returns whether the element reads any of that.
static bool spread_touch(const forest *work, bool touches) {
    const sinew_access *first = work->accesses.items, *end = first + work->accesses.count;
    bool reads = false;
    for (const sinew_access *at = first; at < end; at++) reads |= at->kind == SINEW_READS && work->touched[at->cell];
    for (const sinew_access *at = first; (touches || reads) && at < end; at++)
        work->touched[at->cell] |= at->kind != SINEW_READS;
    return reads;
}

static bool is_users(const sinew_node *node) {
    const sinew_table *table = node->member ? node->member->table : node->table;
    return node->terms.count > 0 || (table && table->type && !table->arrays.items[0]->type->built_in);
}

static uint8_t marks_of(const forest *work, const sinew_node *node, size_t element, bool complete) {
    const size_t width = node->member   ? sinew_group_width(node, element)
                         : node->pairs  ? node->pairs->column_length
                         : node->starts ? node->starts[element + 1] - node->starts[element]
                                        : 0;
    const bool users = is_users(node), wide = !complete && width > SINEW_WIDEST_STEADY_ROW;
    const bool reads_touched = spread_touch(work, wide);
    const bool opaque = users ? wide || reads_touched : wide && !node->member;
    const bool feeds = node->table && sinew_may_feed(work->model, node, (uint32_t)element);
    return users * READ_BY_USER + wide * READ_WIDELY + (node->member != NULL) * COLLIDES + feeds * FED +
           opaque * OPAQUE;
}

static void join_passes(forest *work, const sinew_passes *passes, bool complete) {
    for (size_t left = passes->count; left > 0; left--) {
        const sinew_pass *pass = &passes->items[left - 1];
        for (size_t k = 0; pass->needed && k < pass->count; k++)
            for (size_t j = is_needed(work, pass->node, sinew_pass_element(pass, k)) ? work->accesses.count : 0;
                 j-- > 0;)
                work->needed[work->accesses.items[j].cell] |= work->accesses.items[j].kind == SINEW_READS;
    }
    for (const sinew_pass *pass = passes->items; pass < passes->items + passes->count; pass++)
        for (size_t k = 0; pass->needed && k < pass->count; k++) {
            const size_t element = sinew_pass_element(pass, k);
            if (is_needed(work, pass->node, element))
                join_accesses(work, marks_of(work, pass->node, element, complete));
        }
}

// The push that keeps an event at rest joins what its condition reads.
static void join_contacts(forest *work) {
    const sinew_triggers *triggers = work->model->graph->triggers;
    for (size_t k = 0; triggers && k < triggers->conditions.count; k++)
        for (sinew_instance at = {&triggers->conditions.items[k], 0}; at.element < at.condition->count; at.element++) {
            if (*sinew_memory_of(work->model, at, SINEW_PHASE) != SINEW_RESTING) continue;
            is_needed(work, at.condition->formula->wire, at.element);
            join_accesses(work, 0);
        }
}

bool sinew_is_contact_state(const sinew_frozen *frozen, size_t state) {
    const sinew_table *table = sinew_variable_of_state(frozen->model, state)->table;
    return table->type && *table->type->step_limit && table->arrays.items[0]->type->built_in;
}

static void describe(sinew_search *search, sinew_subsystem *part, size_t state) {
    const sinew_frozen *frozen = search->frozen;
    const sinew_variable *variable = sinew_variable_of_state(frozen->model, state);
    const bool velocity = frozen->kinds[state] == SINEW_VELOCITY;
    part->count++;
    part->has_bodies |= velocity;
    part->has_first_order |= frozen->kinds[state] == SINEW_FIRST_ORDER;
    part->turns |= velocity && frozen->partners[state] == state;
    part->slips |= variable->table->type && *variable->table->type->step_limit;
    part->is_solid |= variable->field.shape == SINEW_VEC;
    part->is_partial = part->is_wide |= search->jacobian.pattern.is_cut[state];
    part->is_opaque |= search->jacobian.pattern.is_cut[state];
    if (frozen->kinds[state] == SINEW_POSITION) part->reach = fmax(part->reach, fabs(search->start[state]));
    search->is_attitude[state] = variable->field.shape == SINEW_QUAT;
    search->part_of[state] = part;
    search->variables[state] = variable->cell;
}

void sinew_find_subsystems(sinew_search *search) {
    const sinew_frozen *frozen = search->frozen;
    sinew_model *model = frozen->model;
    const sinew_arena mark = model->scratch;
    forest work = {model,
                   SINEW_NEW(&model->scratch, uint32_t, model->graph->cell_count),
                   SINEW_NEW(&model->scratch, uint8_t, model->graph->cell_count),
                   SINEW_NEW(&model->scratch, bool, model->graph->cell_count),
                   SINEW_NEW(&model->scratch, bool, model->graph->cell_count),
                   {0}};
    const uint32_t *rates = sinew_find_rate_cells(model, &model->scratch);
    for (uint32_t k = 0, cell = SINEW_FIRST_STATE; k < search->count; k++, cell++)
        if (sinew_is_moving(frozen, k)) {
            work.needed[rates[work.parents[cell] = cell]] = true;
            work.touched[cell] = frozen->kinds[k] == SINEW_FIRST_ORDER && sinew_is_contact_state(frozen, k);
        }
    join_passes(&work, &frozen->sim->plan.passes, search->jacobian.pattern.complete);
    join_contacts(&work);
    for (uint32_t k = 0, cell = SINEW_FIRST_STATE; k < search->count; k++, cell++)
        if (sinew_is_moving(frozen, k)) join(&work, cell, rates[cell]);

    // Each root is the first state of its tree.
    for (uint32_t k = 0, cell = SINEW_FIRST_STATE; k < search->count; k++, cell++)
        search->part_count += work.parents[cell] == cell;
    sinew_subsystem *next = search->parts = SINEW_NEW(&model->build, sinew_subsystem, search->part_count);
    for (uint32_t k = 0, cell = SINEW_FIRST_STATE; k < search->count; k++, cell++) {
        if (!sinew_is_moving(frozen, k)) continue;
        const uint32_t root = root_of(&work, cell), marks = work.marks[root];
        if (root == cell)
            *next = (sinew_subsystem){.has_own_laws = marks & READ_BY_USER,
                                      .is_fed = marks & FED,
                                      .is_wide = marks & READ_WIDELY,
                                      .is_opaque = marks & OPAQUE,
                                      .collides = marks & COLLIDES,
                                      .rate = 1,
                                      .reach = 1};
        describe(search, root == cell ? next++ : search->part_of[root - SINEW_FIRST_STATE], k);
    }
    size_t place = 0;
    for (uint32_t cell; (cell = sinew_next_projected_state(&frozen->sim->plan, &place));)
        if (search->part_of[cell - SINEW_FIRST_STATE]) search->part_of[cell - SINEW_FIRST_STATE]->is_constrained = true;
    uint32_t *states = SINEW_NEW(&model->build, uint32_t, search->count);
    EACH_PART(search, part) part->states = states, states += part->count, part->count = 0;
    for (uint32_t k = 0; k < search->count; k++) {
        sinew_subsystem *part = search->part_of[k];
        if (part && part->states) part->states[part->count++] = k;
    }
    sinew_rewind(&model->scratch, mark);
}
