#include "model/bind/roundoff.h"

#include "model/cells.h"
#include "model/nodes/writers.h"

#include <math.h>

typedef sinew_cell_writer writer;

typedef struct estimator {
    sinew_binder binder;
    sinew_name *views, *results;
    int depth;
} estimator;

// Which of another wire's elements each of the binder's reads.
typedef struct view {
    sinew_name entry;
    const uint32_t *elements;
    bool uniform;
} view;

static const sinew_rounded untimely = {.motion = SINEW_UNTIMELY};

// ---- Who writes a cell ----

// A sample counts as the writer of the variable that it sets.
static void list_writers(sinew_model *model) {
    sinew_writers *writers = model->graph->writers = SINEW_NEW(&model->build, sinew_writers, 1);
    *writers = sinew_find_writers(model, &model->build, SINEW_READ_OUTPUTS);
    model->graph->motions = SINEW_NEW(&model->build, uint8_t, model->graph->variables_end);
    for (size_t k = 0; model->graph->triggers && k < model->graph->triggers->samples.count; k++) {
        const sinew_act *act = model->graph->triggers->samples.items[k];
        for (const sinew_target *at = act->targets; at < act->targets + act->target_count; at++) {
            const sinew_node *wire = at->formula->wire;
            writers->first[at->cell] = writers->first[sinew_result_cell(wire, at->element, at->component)];
        }
    }
}

static writer writer_of(sinew_model *model, uint32_t cell) {
    if (cell < model->graph->sums_end || cell >= model->graph->variables_end) return (writer){0};
    if (model->graph->origins[cell] != SINEW_WIRED &&
        !(model->graph->triggers && model->graph->triggers->samples.count > 0))
        return (writer){0};
    if (!model->graph->writers) list_writers(model);
    const writer found = sinew_writer_of(model->graph->writers, cell);
    return found.node && found.node->kind == SINEW_WIRE_NODE ? found : (writer){0};
}

// ---- What one element depends on ----
// This is found for each cell once, and to any depth, so that only what hangs on the time need be followed.

enum { UNSEEN, WAITING, FIRST_MOTION }; // in the graph's `motions`

typedef struct tracer {
    sinew_model *model;
    sinew_indices waiting; // cells
    sinew_name *seen;      // the operations of the present term
} tracer;

static bool is_time(uint32_t cell) {
    return cell == SINEW_TIME_CELL || cell == SINEW_HELD_TIME_CELL;
}

static bool may_change(const sinew_model *model, const sinew_term *load, uint32_t cell) {
    return cell >= model->graph->variables_end ? load->live : !sinew_holds_still(model, cell);
}

// A wire that has not been seen is put in line, and counts as still for now.
static sinew_motion motion_of_load(tracer *work, const sinew_term *load, uint32_t cell) {
    if (is_time(cell)) return SINEW_RUNNING;
    const writer source = writer_of(work->model, cell);
    if (!source.node || source.node->once)
        return may_change(work->model, load, cell) ? SINEW_UNTIMELY : source.node ? SINEW_SAMPLED : SINEW_STILL;
    const uint8_t known = work->model->graph->motions[cell];
    if (known == UNSEEN) SINEW_APPEND(&work->model->scratch, work->waiting, cell);
    return known == UNSEEN ? SINEW_STILL : known == WAITING ? SINEW_UNTIMELY : (sinew_motion)(known - FIRST_MOTION);
}

static sinew_motion motion_so_far(tracer *work, const sinew_term *term, uint32_t element) {
    if (!term->operands[0])
        return term->cells ? motion_of_load(work, term, term->cells[term->uniform ? 0 : element]) : SINEW_STILL;
    sinew_motion found = SINEW_STILL;
    if (sinew_names_find_bytes(work->seen, (const void *)&term, sizeof(void *))) return found;
    sinew_names_make_bytes(&work->model->scratch, &work->seen, (const void *)&term, sizeof(void *), sizeof(sinew_name));
    for (int k = 0; k < 3 && sinew_exact_operand(term, k) && found != SINEW_UNTIMELY; k++) {
        const sinew_motion own = motion_so_far(work, sinew_exact_operand(term, k), element);
        if (own > found) found = own;
    }
    return found;
}

// Settles the cells that are in line.
static void clear_line(tracer *work) {
    while (work->waiting.count > 0) {
        const size_t waiting = work->waiting.count;
        const uint32_t cell = work->waiting.items[waiting - 1];
        uint8_t *known = &work->model->graph->motions[cell];
        if (*known < FIRST_MOTION) {
            const writer source = writer_of(work->model, cell);
            *known = WAITING, work->seen = NULL;
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only the cells of wires are put in line
            const sinew_motion found = motion_so_far(work, source.node->results[source.component], source.element);
            if (work->waiting.count > waiting && found != SINEW_UNTIMELY) continue;
            *known = (uint8_t)(FIRST_MOTION + found);
        }
        work->waiting.count = waiting - 1;
    }
}

static sinew_motion motion_of(sinew_model *model, const sinew_term *term, uint32_t element) {
    const sinew_arena mark = model->scratch;
    tracer work = {.model = model};
    motion_so_far(&work, term, element);
    clear_line(&work);
    work.seen = NULL;
    const sinew_motion found = motion_so_far(&work, term, element);
    sinew_rewind(&model->scratch, mark);
    return found;
}

// ---- Loads ----

static sinew_rounded estimate(estimator *work, sinew_term *term, const view *through);

static sinew_term *operate(const estimator *work, sinew_opcode opcode, sinew_term *a, sinew_term *b) {
    return sinew_operate(&work->binder, opcode, a, b, NULL);
}

static sinew_term *rounding_of(const estimator *work, sinew_term *value, double offset) {
    sinew_term *size = operate(work, SINEW_OP_ABS, value, NULL);
    if (offset != 0) size = operate(work, SINEW_OP_ADD, size, sinew_number_term(&work->binder, fabs(offset)));
    return operate(work, SINEW_OP_MULTIPLY, size, sinew_number_term(&work->binder, SINEW_ROUNDING));
}

// Follows cells that one wire writes. Elements that are not active read the zero cell, and any element will do for
// them.
static sinew_rounded follow_wire(estimator *work, const uint32_t *cells, bool uniform, writer first) {
    sinew_model *model = work->binder.model;
    size_t count = uniform ? 1 : work->binder.count;
    uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, count + 1);
    for (size_t k = 0; k < count; k++) {
        writer own = cells[k] == SINEW_ZERO_CELL ? first : writer_of(model, cells[k]);
        if (own.node != first.node || own.component != first.component) return untimely;
        elements[k] = own.element;
    }
    elements[count] = uniform;
    view *shared =
        sinew_names_make_bytes(&model->scratch, &work->views, elements, (count + 1) * sizeof *elements, sizeof *shared);
    shared->elements = elements, shared->uniform = uniform;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first cell has a writer
    return estimate(work, first.node->results[first.component], shared);
}

static sinew_rounded estimate_load(estimator *work, const sinew_term *term, const uint32_t *cells, bool uniform) {
    sinew_model *model = work->binder.model;
    size_t count = uniform ? 1 : work->binder.count, first = 0;
    while (first + 1 < count && cells[first] == SINEW_ZERO_CELL) first++;
    sinew_term *value = sinew_load_term(&work->binder, cells, uniform);
    if (is_time(cells[first])) return (sinew_rounded){SINEW_RUNNING, value, rounding_of(work, value, model->run.start)};
    writer source = writer_of(model, cells[first]);
    if (source.node && !source.node->once) {
        const sinew_motion motion = motion_of(model, value, (uint32_t)first);
        if (motion == SINEW_UNTIMELY) return untimely;
        if (motion == SINEW_STILL && count == 1) return (sinew_rounded){SINEW_STILL, value, NULL};
        return follow_wire(work, cells, uniform, source);
    }

    for (size_t k = 0; k < count; k++)
        if (may_change(model, term, cells[k])) return untimely;
    const sinew_rounded sample = source.node ? follow_wire(work, cells, uniform, source) : untimely;
    if (sample.motion == SINEW_TOO_DEEP) return sample;
    if (sample.motion == SINEW_UNTIMELY || !sample.roundoff) return (sinew_rounded){SINEW_STILL, value, NULL};
    return (sinew_rounded){SINEW_SAMPLED, value, sample.roundoff};
}

static sinew_rounded estimate_leaf(estimator *work, sinew_term *term, const view *through) {
    if (!through || term->uniform)
        return term->cells ? estimate_load(work, term, term->cells, term->uniform)
                           : (sinew_rounded){SINEW_STILL,
                                             through ? sinew_number_term(&work->binder, term->number) : term, NULL};
    sinew_arena *scratch = &work->binder.model->scratch;
    size_t count = through->uniform ? 1 : work->binder.count;
    if (term->cells) {
        uint32_t *cells = SINEW_NEW(scratch, uint32_t, count);
        for (size_t k = 0; k < count; k++) cells[k] = term->cells[through->elements[k]];
        return estimate_load(work, term, cells, through->uniform);
    }
    double *data = SINEW_NEW(scratch, double, count);
    for (size_t k = 0; k < count; k++) data[k] = term->data[through->elements[k]];
    return (sinew_rounded){
        SINEW_STILL, through->uniform ? sinew_number_term(&work->binder, *data) : sinew_data_term(&work->binder, data),
        NULL};
}

// ---- Operations ----

sinew_term *sinew_add_roundoffs(const sinew_binder *binder, sinew_term *a, sinew_term *b) {
    return a && b ? sinew_operate(binder, SINEW_OP_ADD, a, b, NULL) : a ? a : b;
}

// By moving the operand that far, which needs no derivative and copes with a kink.
static sinew_term *effect_of(const estimator *work, sinew_opcode opcode, sinew_term *value,
                             const sinew_rounded operands[3], int moved) {
    sinew_term *at[3] = {operands[0].value, operands[1].value, operands[2].value};
    at[moved] = operate(work, SINEW_OP_ADD, at[moved], operands[moved].roundoff);
    sinew_term *other = sinew_operate(&work->binder, opcode, at[0], at[1], at[2]);
    return operate(work, SINEW_OP_ABS, operate(work, SINEW_OP_SUBTRACT, other, value), NULL);
}

static sinew_term *roundoff_of_operation(const estimator *work, sinew_opcode opcode, sinew_term *value,
                                         const sinew_rounded operands[3]) {
    const sinew_binder *binder = &work->binder;
    if (opcode >= SINEW_OP_LESS && opcode <= SINEW_OP_NOT) return NULL;
    if (opcode == SINEW_OP_NEGATE || opcode == SINEW_OP_ABS) return operands[0].roundoff;
    sinew_term *roundoff = rounding_of(work, value, 0), *zero = sinew_number_term(binder, 0);
    if (opcode == SINEW_OP_IF)
        return sinew_add_roundoffs(binder, roundoff,
                                   sinew_operate(binder, opcode, operands[0].value,
                                                 operands[1].roundoff ? operands[1].roundoff : zero,
                                                 operands[2].roundoff ? operands[2].roundoff : zero));
    sinew_jump_kind jump = sinew_jump_of(opcode);
    if (opcode == SINEW_OP_ADD || opcode == SINEW_OP_SUBTRACT || jump == SINEW_SAWTOOTH)
        return sinew_add_roundoffs(binder, roundoff,
                                   sinew_add_roundoffs(binder, operands[0].roundoff, operands[1].roundoff));
    for (int k = 0; k < 3 && jump == SINEW_NO_JUMP; k++)
        if (operands[k].roundoff)
            roundoff = sinew_add_roundoffs(binder, roundoff, effect_of(work, opcode, value, operands, k));
    return roundoff;
}

static sinew_rounded estimate_operation(estimator *work, sinew_term *term, const view *through) {
    sinew_rounded operands[3] = {0}, found = {SINEW_STILL, term, NULL};
    for (int k = 0; k < 3 && sinew_exact_operand(term, k); k++) {
        operands[k] = estimate(work, sinew_exact_operand(term, k), through);
        if (operands[k].motion == SINEW_UNTIMELY) return untimely;
        if (operands[k].motion > found.motion) found.motion = operands[k].motion;
    }
    if (found.motion == SINEW_TOO_DEEP) return found;
    if (through)
        found.value =
            sinew_operate(&work->binder, term->opcode, operands[0].value, operands[1].value, operands[2].value);
    if (found.motion != SINEW_STILL) found.roundoff = roundoff_of_operation(work, term->opcode, found.value, operands);
    return found;
}

// What is still needs no following, unless its value must be built anew for another view.
static sinew_rounded cut_short(const estimator *work, sinew_term *term, const view *through) {
    const sinew_motion motion = motion_of(work->binder.model, term, through ? *through->elements : 0);
    if (motion == SINEW_UNTIMELY) return untimely;
    return (sinew_rounded){motion == SINEW_STILL && !through ? SINEW_STILL : SINEW_TOO_DEEP, term, NULL};
}

typedef struct result {
    sinew_name entry;
    bool begun;
    sinew_rounded found;
} result;

// Each term is estimated once in each view. One that leads back to itself, as a sample may, is untimely there.
static sinew_rounded estimate(estimator *work, sinew_term *term, const view *through) {
    const void *const key[2] = {term, through};
    result *own = sinew_names_make_bytes(&work->binder.model->scratch, &work->results, key, sizeof key, sizeof *own);
    if (own->begun) return own->found;
    own->begun = true, own->found = untimely;
    if (++work->depth > SINEW_DEEPEST_ROUNDOFF)
        own->found = cut_short(work, term, through);
    else
        own->found = (term->operands[0] ? estimate_operation : estimate_leaf)(work, term, through);
    work->depth--;
    if (!through) own->found.value = term;
    return own->found;
}

sinew_rounded sinew_find_roundoff(const sinew_binder *binder, sinew_term *term) {
    estimator work = {.binder = *binder};
    work.binder.active = NULL;
    return estimate(&work, term, NULL);
}
