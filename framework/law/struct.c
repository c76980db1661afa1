// The module's struct, made from slots by its descriptor.
#include "law/law.h"

#include <alloca.h>
#include <sinew/elementary.h>
#include <sinew/machinery.h>

static int whole_in(const sinew_field *field, const double *slots) {
    int number = 0;
    if (field->shape == SINEW_BOOL) return *(const unsigned char *)&slots[field->member];
    memcpy(&number, &slots[field->member], sizeof number);
    return number;
}

static int whole_from(const sinew_field *field, double number) {
    return field->shape == SINEW_BOOL ? sinew_int_from(number) != 0 : sinew_int_from(number);
}

static void put_address(double *slot, const double *address) {
    memcpy(slot, (const void *)&address, sizeof address);
}

// The pointers to a matrix's rows follow its numbers.
static void point_to_array(const sinew_field *field, double *slots) {
    double *numbers = &slots[field->slot], *rows = numbers + (size_t)field->rows * field->columns;
    for (size_t row = 0; field->shape == SINEW_MATRIX && row < field->rows; row++)
        put_address(&rows[row], numbers + row * field->columns);
    put_address(&slots[field->member], field->shape == SINEW_MATRIX ? rows : numbers);
}

void sinew_fill_member(const sinew_field *field, double *slots) {
    if (sinew_is_array(field->shape)) {
        point_to_array(field, slots);
        return;
    }
    const int number = field->shape == SINEW_SIZE ? (int)field->rows : whole_from(field, slots[field->slot]);
    slots[field->member] = 0;
    if (field->shape == SINEW_BOOL)
        *(unsigned char *)&slots[field->member] = (unsigned char)number;
    else
        memcpy(&slots[field->member], &number, sizeof number);
}

bool sinew_has_members(const sinew_type *type) {
    for (size_t k = 0; k < type->field_count; k++)
        if (type->fields[k].member) return true;
    return false;
}

void sinew_complete_struct(const sinew_type *type, int dimensions, double *slots) {
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const int64_t width = sinew_slots_of(field, dimensions);
        double *own = &slots[field->slot];
        if (field->member) sinew_fill_member(field, slots);
        if (field->role == SINEW_PRIVATE) *own = sinew_from_bits(sinew_bits_of(*own) & ~SINEW_ADDRESS_MARK);
        if (field->shape != SINEW_VEC && field->shape != SINEW_AXIAL) continue;
        for (int64_t k = width; k < SINEW_MAX_DIMENSIONS; k++) own[k] = 0;
        memcpy(&own[SINEW_MAX_DIMENSIONS], &width, sizeof width);
    }
}

void sinew_collect_members(const sinew_type *type, double *slots) {
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (sinew_is_whole(field->shape) && whole_in(field, slots) != whole_from(field, slots[field->slot]))
            slots[field->slot] = whole_in(field, slots);
}

// ---- The kernel, which does as those of machinery.h ----

static void load(const sinew_type *type, sinew_cursor at, double *slots) {
    int port = 0;
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const size_t count = sinew_slots_of(field, at.dimensions);
        port += field->role == SINEW_LINK;
        if (sinew_is_result(field))
            sinew_fill_array(field->role == SINEW_ADD ? -0.0 : 0, &slots[field->slot], count);
        else
            sinew_load_array(at, field->slot, field->role == SINEW_READ ? port : 0, &slots[field->slot], count);
    }
}

static void store(const sinew_type *type, sinew_cursor at, const double *slots) {
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (sinew_is_result(field) && !(field->opposes && at.offsets))
            sinew_store_array(at, field->slot, field->role == SINEW_ADD, field->opposes ? -1 : 1,
                              &slots[field->opposes ? field->opposes : field->slot],
                              sinew_slots_of(field, at.dimensions));
}

void sinew_run_by_fields(const sinew_batch *batch, int dimensions, void (*update)(void *self)) {
    const sinew_type *type = batch->type;
    double *slots = alloca(type->slot_count * sizeof *slots);
    size_t ports = 1;
    for (size_t k = 0; k < type->field_count; k++) ports += type->fields[k].role == SINEW_LINK;
    for (size_t k = 0; k < batch->count; k++)
        for (size_t lane = 0; lane < (batch->offsets ? SINEW_LANES : 1); lane++) {
            const sinew_cursor at = {.columns = batch->columns + (batch->offsets ? 0 : k * type->slot_count),
                                     .offsets = batch->offsets ? batch->offsets + k * ports : NULL,
                                     .block = k,
                                     .lane = lane,
                                     .dimensions = dimensions};
            slots[0] = *batch->time;
            load(type, at, slots);
            sinew_complete_struct(type, dimensions, slots);
            update(slots);
            sinew_collect_members(type, slots);
            store(type, at, slots);
        }
}
