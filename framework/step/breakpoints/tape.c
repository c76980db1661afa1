#include "step/breakpoints/tape.h"

#include <float.h>
#include <math.h>

typedef struct sinew_tape_entry {
    sinew_opcode opcode;
    uint32_t out, a, b;
} entry;

sinew_tape sinew_make_tape(sinew_signals *signals) {
    sinew_arena *build = &signals->model->build;
    size_t count = signals->all.count;
    return (sinew_tape){.signals = signals,
                        .entries = SINEW_NEW(build, entry, count),
                        .values = SINEW_NEW(build, double, count),
                        .courses = SINEW_NEW(build, sinew_course, count)};
}

static uint32_t new_slot(sinew_tape *tape, double value) {
    tape->values[tape->slot_count] = value;
    tape->courses[tape->slot_count] = sinew_still_course(value);
    return tape->slot_count++;
}

static uint32_t load(sinew_tape *tape, uint32_t index);

static uint32_t load_operation(sinew_tape *tape, sinew_signal *signal) {
    uint32_t a = load(tape, signal->operands[0]), slot = 0;
    if (signal->opcode == SINEW_OP_IF) {
        slot = load(tape, signal->operands[tape->values[a] != 0 ? 1 : 2]);
    } else {
        uint32_t b = load(tape, signal->operands[1]), c = load(tape, signal->operands[2]);
        const double *values = tape->values;
        slot = new_slot(tape,
                        signal->moving ? 0 : sinew_operations[signal->opcode].scalar(values[a], values[b], values[c]));
        if (signal->moving) tape->entries[tape->entry_count++] = (entry){signal->opcode, slot, a, b};
    }
    signal->value = tape->values[slot];
    return slot;
}

static uint32_t load(sinew_tape *tape, uint32_t index) {
    sinew_signal *signal = &tape->signals->all.items[index];
    if (index == SINEW_THE_TIME) return 0;
    if (signal->stamp == tape->signals->stamp) return signal->slot;
    signal->stamp = tape->signals->stamp;
    signal->slot =
        signal->kind == SINEW_OPERATION_SIGNAL ? load_operation(tape, signal) : new_slot(tape, signal->value);
    return signal->slot;
}

void sinew_load_tape(sinew_tape *tape, uint32_t signal) {
    tape->signals->stamp++;
    tape->entry_count = 0;
    tape->slot_count = 1;
    tape->result = load(tape, signal);
}

bool sinew_tape_moves(const sinew_tape *tape) {
    return tape->entry_count > 0 || tape->result == 0;
}

double sinew_tape_at(const sinew_tape *tape, double time) {
    double *values = tape->values;
    values[0] = time;
    for (const entry *at = tape->entries; at < tape->entries + tape->entry_count; at++)
        values[at->out] = sinew_operations[at->opcode].scalar(values[at->a], values[at->b], 0);
    return values[tape->result];
}

sinew_course sinew_tape_over(const sinew_tape *tape, double from, double to) {
    sinew_course *courses = tape->courses;
    courses[0] = sinew_time_course(from, to);
    for (const entry *at = tape->entries; at < tape->entries + tape->entry_count; at++)
        courses[at->out] = sinew_enclose(at->opcode, &courses[at->a], &courses[at->b], to - from);
    return courses[tape->result];
}

// Errors pass through an operation as slopes do, so they travel in their place.
double sinew_tape_noise(const sinew_tape *tape, double time) {
    sinew_course *courses = tape->courses;
    courses[0] = sinew_still_course(time);
    for (const entry *at = tape->entries; at < tape->entries + tape->entry_count; at++) {
        sinew_course *out = &courses[at->out];
        *out = sinew_enclose(at->opcode, &courses[at->a], &courses[at->b], 0);
        double error = out->slope.high + DBL_EPSILON * fabs(out->first);
        out->slope = (sinew_interval){-error, error};
    }
    return isfinite(courses[tape->result].slope.high) ? courses[tape->result].slope.high : 0;
}
