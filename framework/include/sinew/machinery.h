// How the macros of module.h work. Authors of modules need not read this.
//
// Each field macro expands to a tagged tuple, and SINEW_DEFINE_TYPE walks the tuples once for each thing it makes: the
// struct, a writable twin of it, the descriptor's fields, and functions that load the struct from columns and store it
// back. A field's offset in the struct is also its index among a batch's column pointers.
//
// SINEW_DEFINE_UPDATE wraps "load, update, store" in a loop for each dimension count and instruction set. After
// inlining the struct is gone, unused loads are dropped, and the loop vectorises.
//
// A shape expands to a tuple too, whose kind picks one of several macros in each pass.
//
// The descriptor comes before the update and hooks that it points to. So they are tentative definitions: zero unless a
// later macro defines them.
#ifndef SINEW_MACHINERY_H
#define SINEW_MACHINERY_H

#include <sinew/descriptor.h>
#include <sinew/dialect.h>
#include <sinew/draw.h>
#include <sinew/each.h>
#include <sinew/turn.h>
#include <sinew/vet.h>

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier): arguments are types and member names

// ---- Loading and storing one instance ----

typedef struct sinew_cursor {
    double *const *columns;
    const uint32_t *offsets; // NULL in a `one` kernel
    size_t block, lane;
    int dimensions;
    bool full, bare;
    const void *shared; // in a `uniform` kernel, the struct of its first instance; else NULL
} sinew_cursor;

SINEW_INLINE size_t sinew_row(sinew_cursor at, int port) {
    return at.offsets ? at.offsets[port] + at.lane : 0;
}

SINEW_INLINE real sinew_load_real(sinew_cursor at, size_t slot, int port) {
    return at.columns[slot][sinew_row(at, port)];
}

SINEW_INLINE vec sinew_load_vec(sinew_cursor at, size_t slot, int port) {
    vec result = {sinew_load_real(at, slot, port), at.dimensions > 1 ? sinew_load_real(at, slot + 1, port) : 0,
                  at.dimensions > 2 ? sinew_load_real(at, slot + 2, port) : 0, at.dimensions};
    return result;
}

// An address is kept in a cell with this bit set. Without it, it would read as a subnormal number, and be flushed.
#define SINEW_ADDRESS_MARK (UINT64_C(1) << 62)

SINEW_INLINE void *sinew_load_address(sinew_cursor at, size_t slot) {
    uint64_t bits;
    void *address;
    __builtin_memcpy(&bits, &at.columns[slot][sinew_row(at, 0)], sizeof bits);
    bits &= ~SINEW_ADDRESS_MARK;
    __builtin_memcpy(&address, &bits, sizeof address);
    return address;
}

SINEW_INLINE sinew_cursor sinew_for_axial(sinew_cursor at) {
    at.dimensions = at.dimensions == 3 ? 3 : 1;
    return at;
}

SINEW_INLINE axial sinew_load_axial(sinew_cursor at, size_t slot, int port) {
    return sinew_load_vec(sinew_for_axial(at), slot, port);
}

SINEW_INLINE quat sinew_load_quat(sinew_cursor at, size_t slot, int port) {
    quat result = {sinew_load_real(at, slot, port), sinew_load_real(at, slot + 1, port),
                   sinew_load_real(at, slot + 2, port), sinew_load_real(at, slot + 3, port)};
    return result;
}

// The nearest, so that a difference in its real leaves it alone; and 0 for NaN.
SINEW_INLINE int sinew_int_from(real number) {
    return (int)(fabs(number) <= INT32_MAX ? number + copysign(0.5, number) : 0);
}

#ifdef __clang__
#define SINEW_UNROLL
#else
#define SINEW_UNROLL _Pragma("GCC unroll 48") // by itself it stops at 16
#endif

SINEW_INLINE void sinew_load_array(sinew_cursor at, size_t slot, int port, real *numbers, size_t count) {
    SINEW_UNROLL
    for (size_t k = 0; k < count; k++) numbers[k] = sinew_load_real(at, slot + k, port);
}

SINEW_INLINE void sinew_fill_array(real number, real *numbers, size_t count) {
    SINEW_UNROLL
    for (size_t k = 0; k < count; k++) numbers[k] = number;
}

SINEW_INLINE real sinew_fill_real(sinew_cursor at, real number) {
    (void)at;
    return number;
}

SINEW_INLINE vec sinew_fill_vec(sinew_cursor at, real number) {
    vec result = {number, number, number, at.dimensions};
    return result;
}

SINEW_INLINE axial sinew_fill_axial(sinew_cursor at, real number) {
    return sinew_fill_vec(sinew_for_axial(at), number);
}

SINEW_INLINE quat sinew_fill_quat(sinew_cursor at, real number) {
    quat result = {number, number, number, number};
    (void)at;
    return result;
}

SINEW_INLINE real sinew_negate_real(real value) {
    return -value;
}

SINEW_INLINE vec sinew_negate_vec(vec value) {
    return vec_like(value, -value.x, -value.y, -value.z);
}

SINEW_INLINE quat sinew_negate_quat(quat value) {
    quat result = {-value.w, -value.x, -value.y, -value.z};
    return result;
}

SINEW_INLINE void sinew_store_real(sinew_cursor at, size_t slot, bool adding, real value) {
    if (!adding)
        at.columns[slot][sinew_row(at, 0)] = value;
    else if (at.offsets)
        at.columns[slot][at.block * SINEW_LANES + at.lane] = value;
    else
        *at.columns[slot] += value;
}

SINEW_INLINE void sinew_store_vec(sinew_cursor at, size_t slot, bool adding, vec value) {
    sinew_store_real(at, slot, adding, value.x);
    if (at.dimensions > 1) sinew_store_real(at, slot + 1, adding, value.y);
    if (at.dimensions > 2) sinew_store_real(at, slot + 2, adding, value.z);
}

SINEW_INLINE void sinew_store_axial(sinew_cursor at, size_t slot, bool adding, axial value) {
    sinew_store_vec(sinew_for_axial(at), slot, adding, value);
}

SINEW_INLINE void sinew_store_quat(sinew_cursor at, size_t slot, bool adding, quat value) {
    sinew_store_real(at, slot, adding, value.w);
    sinew_store_real(at, slot + 1, adding, value.x);
    sinew_store_real(at, slot + 2, adding, value.y);
    sinew_store_real(at, slot + 3, adding, value.z);
}

SINEW_INLINE void sinew_store_array(sinew_cursor at, size_t slot, bool adding, real sign, const real *numbers,
                                    size_t count) {
    SINEW_UNROLL
    for (size_t k = 0; k < count; k++) sinew_store_real(at, slot + k, adding, sign * numbers[k]);
}

// clang-format off
#define SINEW_SLOT(T, member) (offsetof(T, member) / sizeof(double))

// ---- Shapes ----

// A shape's kind, its sinew_shape, and two things that depend on the kind.
#define SINEW_SHAPE_real (AS_PLAIN, SINEW_REAL, real, )
#define SINEW_SHAPE_vec (AS_PLAIN, SINEW_VEC, vec, )
#define SINEW_SHAPE_axial (AS_PLAIN, SINEW_AXIAL, axial, )
#define SINEW_SHAPE_quat (AS_PLAIN, SINEW_QUAT, quat, )
#define SINEW_SHAPE_int (AS_WHOLE, SINEW_INT, int, )
#define SINEW_SHAPE_bool (AS_WHOLE, SINEW_BOOL, bool, )
#define SINEW_SHAPE__Bool SINEW_SHAPE_bool
#define SINEW_SHAPE_choice(...) (AS_CHOICE, SINEW_CHOICE, int, (__VA_ARGS__))
#define SINEW_SHAPE_array(length) (AS_ARRAY, SINEW_ARRAY, length, 1)
#define SINEW_SHAPE_matrix(rows, columns) (AS_ARRAY, SINEW_MATRIX, rows, columns)
#define SINEW_SHAPE_sized_array(length) (AS_SIZED, SINEW_ARRAY, length, 1)
#define SINEW_SHAPE_sized_matrix(rows, columns) (AS_SIZED, SINEW_MATRIX, rows, columns)

#define SINEW_CODE(shape) SINEW_SECOND_OF(SINEW_SHAPE_##shape)
#define SINEW_SECOND_OF(tuple) SINEW_SECOND tuple
// Expands to job_KIND(code, a, b, ...).
#define SINEW_BY_SHAPE(job, shape, ...) SINEW_BY_TUPLE(job, SINEW_SHAPE_##shape, __VA_ARGS__)
#define SINEW_BY_TUPLE(job, tuple, ...) SINEW_BY_PARTS(job, SINEW_OPEN tuple, __VA_ARGS__)
#define SINEW_BY_PARTS(...) SINEW_BY_KIND(__VA_ARGS__)
#define SINEW_BY_KIND(job, kind, ...) job##_##kind(__VA_ARGS__)

// Its members in the struct. An array has a flat twin, through which it is loaded even where it is const.
#define SINEW_BOUNDS_SINEW_ARRAY(rows, columns) [rows]
#define SINEW_BOUNDS_SINEW_MATRIX(rows, columns) [rows][columns]
#define SINEW_POINTER_SINEW_ARRAY *const
#define SINEW_POINTER_SINEW_MATRIX *const *const
#define SINEW_WHOLE_TYPE(type, values) type
#define SINEW_IN_STRUCT_AS_PLAIN(code, type, b, qualifier, name) qualifier type name;
#define SINEW_IN_STRUCT_AS_WHOLE(code, type, b, qualifier, name) \
    real sinew_real_##name; qualifier SINEW_WHOLE_TYPE(type, code == SINEW_BOOL ? 2 : 0) name;
#define SINEW_IN_STRUCT_AS_CHOICE(code, type, names, qualifier, name) \
    real sinew_real_##name; qualifier SINEW_WHOLE_TYPE(type, SINEW_COUNT names) name;
#define SINEW_IN_STRUCT_AS_ARRAY(code, rows, columns, qualifier, name) \
    union { real sinew_flat_##name[(rows) * (columns)]; qualifier real name SINEW_BOUNDS_##code(rows, columns); };
#define SINEW_IN_STRUCT_AS_SIZED(code, rows, columns, qualifier, name) qualifier real SINEW_POINTER_##code name;

// In a group's struct of columns, which has a pointer in each slot.
#define SINEW_IN_COLUMNS_real(name) *name;
#define SINEW_IN_COLUMNS_vec(name) *name[sizeof(vec) / sizeof(real)];
#define SINEW_IN_COLUMNS_axial SINEW_IN_COLUMNS_vec
#define SINEW_IN_COLUMNS_quat SINEW_IN_COLUMNS_vec
#define SINEW_IN_COLUMNS_AS_PLAIN(code, type, b, name) SINEW_IN_COLUMNS_##type(name)
#define SINEW_IN_COLUMNS_AS_WHOLE(code, type, b, name) *name, *sinew_unused_##name;
#define SINEW_IN_COLUMNS_AS_CHOICE SINEW_IN_COLUMNS_AS_WHOLE
#define SINEW_IN_COLUMNS_AS_ARRAY(code, rows, columns, name) *name SINEW_BOUNDS_##code(rows, columns);
#define SINEW_IN_COLUMNS_AS_SIZED(code, rows, columns, name) *name;

// The slot of its first number.
#define SINEW_FIRST_SLOT(T, shape, name) SINEW_BY_SHAPE(SINEW_FIRST_SLOT, shape, T, name)
#define SINEW_FIRST_SLOT_AS_PLAIN(code, a, b, T, name) SINEW_SLOT(T, name)
#define SINEW_FIRST_SLOT_AS_WHOLE(code, a, b, T, name) (SINEW_SLOT(T, name) - 1)
#define SINEW_FIRST_SLOT_AS_CHOICE SINEW_FIRST_SLOT_AS_WHOLE
#define SINEW_FIRST_SLOT_AS_ARRAY SINEW_FIRST_SLOT_AS_PLAIN
#define SINEW_FIRST_SLOT_AS_SIZED SINEW_FIRST_SLOT_AS_PLAIN

// In the descriptor.
#define SINEW_TEXT_OF(...) #__VA_ARGS__
#define SINEW_IN_FIELD_AS_PLAIN(code, a, b, place) SINEW_DOT(shape) = code
#define SINEW_IN_FIELD_AS_WHOLE(code, a, b, place) SINEW_DOT(shape) = code, SINEW_DOT(member) = place
#define SINEW_IN_FIELD_AS_CHOICE(code, a, names, place) \
    SINEW_IN_FIELD_AS_WHOLE(code, a, b, place), SINEW_DOT(choices) = SINEW_TEXT_OF names
#define SINEW_IN_FIELD_AS_ARRAY(code, a, b, place) SINEW_DOT(shape) = code, SINEW_DOT(rows) = a, SINEW_DOT(columns) = b
#define SINEW_IN_FIELD_AS_SIZED(code, a, b, place) \
    SINEW_IN_FIELD_AS_WHOLE(code, a, b, place), SINEW_DOT(sizes[0]) = #a, SINEW_DOT(sizes[1]) = #b

// In the struct's initialiser: `plain` is that of a real, vec, axial or quat, and `number` that of one real.
#define SINEW_INITIAL_AS_PLAIN(code, type, b, plain, number, ...) plain(type, __VA_ARGS__),
#define SINEW_INITIAL_AS_WHOLE(code, type, b, plain, number, ...) 0, (type)sinew_int_from(number),
#define SINEW_INITIAL_AS_CHOICE SINEW_INITIAL_AS_WHOLE
#define SINEW_INITIAL_AS_ARRAY(...) {{0}},
#define SINEW_INITIAL_AS_SIZED(...) NULL,

// Expands `job(count, ...)` for an array of a fixed size alone.
#define SINEW_IF_ARRAY_AS_PLAIN(...)
#define SINEW_IF_ARRAY_AS_WHOLE(...)
#define SINEW_IF_ARRAY_AS_CHOICE(...)
#define SINEW_IF_ARRAY_AS_ARRAY(code, rows, columns, job, ...) job((size_t)(rows) * (columns), __VA_ARGS__)
#define SINEW_IF_ARRAY_AS_SIZED(...)

// Stores `sign` times the member `link.name`, where `link` is "self->" or "self->body.".
#define SINEW_PUT_AS_PLAIN(code, type, b, slot, adding, sign, link, name) \
    sinew_store_##type(at, slot, adding, sign < 0 ? SINEW_NEGATE_##type(link name) : link name);
#define SINEW_NEGATE_real sinew_negate_real
#define SINEW_NEGATE_vec sinew_negate_vec
#define SINEW_NEGATE_axial sinew_negate_vec
#define SINEW_NEGATE_quat sinew_negate_quat
#define SINEW_PUT_AS_WHOLE(code, a, b, slot, adding, sign, link, name) sinew_store_real(at, slot, adding, sign * (real)link name);
#define SINEW_PUT_AS_CHOICE SINEW_PUT_AS_WHOLE
#define SINEW_PUT_AS_ARRAY(code, rows, columns, slot, adding, sign, link, name) \
    sinew_store_array(at, slot, adding, sign, link sinew_flat_##name, (size_t)(rows) * (columns));
#define SINEW_PUT_AS_SIZED(...) {}

// The constants Type_field_name of a choice.
#define SINEW_NAMES_AS_PLAIN(...)
#define SINEW_NAMES_AS_WHOLE(...)
#define SINEW_NAMES_AS_CHOICE(code, type, names, prefix) enum { SINEW_WORDS(prefix, SINEW_OPEN names) };
#define SINEW_NAMES_AS_ARRAY(...)
#define SINEW_NAMES_AS_SIZED(...)

// ---- The passes over the fields ----

// The struct. In place of a type's name this pass takes the qualifier of what only hooks may write.
#define SINEW_MEMBER_GIVEN(qualifier, role, shape, name, ...) SINEW_BY_SHAPE(SINEW_IN_STRUCT, shape, qualifier, name)
#define SINEW_MEMBER_STATE(qualifier, shape, name, ...) SINEW_BY_SHAPE(SINEW_IN_STRUCT, shape, qualifier, name)
#define SINEW_MEMBER_OUTPUT(qualifier, shape, name, ...) SINEW_BY_SHAPE(SINEW_IN_STRUCT, shape, , name)
#define SINEW_MEMBER_SUM(qualifier, shape, name, ...) SINEW_BY_SHAPE(SINEW_IN_STRUCT, shape, const, name)
#define SINEW_MEMBER_SETTING(...)
#define SINEW_MEMBER_LINK(qualifier, reach, name, ...) struct { SINEW_PORTS(SINEW_MEMBER, (_, name), __VA_ARGS__) } name;
#define SINEW_MEMBER_READ(T, link, shape, name, ...) SINEW_BY_SHAPE(SINEW_IN_STRUCT, shape, const, name)
#define SINEW_MEMBER_ADD(T, link, shape, name, ...) SINEW_BY_SHAPE(SINEW_IN_STRUCT, shape, , name)
#define SINEW_MEMBER_REACT SINEW_MEMBER_READ
#define SINEW_MEMBER_NEEDS(...)

// The struct of columns for a group.
#define SINEW_COLUMN_GIVEN(T, role, shape, name, ...) const real SINEW_BY_SHAPE(SINEW_IN_COLUMNS, shape, name)
#define SINEW_COLUMN_STATE(T, shape, name, ...) const real SINEW_BY_SHAPE(SINEW_IN_COLUMNS, shape, name)
#define SINEW_COLUMN_OUTPUT(T, shape, name, ...) real SINEW_BY_SHAPE(SINEW_IN_COLUMNS, shape, name)
#define SINEW_COLUMN_SUM SINEW_COLUMN_STATE
#define SINEW_COLUMN_SETTING(...)
#define SINEW_COLUMN_LINK(T, reach, name, ...) struct { SINEW_PORTS(SINEW_COLUMN, (T, name), __VA_ARGS__) } name;
#define SINEW_COLUMN_READ SINEW_COLUMN_GIVEN
#define SINEW_COLUMN_ADD(T, link, shape, name, ...) real SINEW_BY_SHAPE(SINEW_IN_COLUMNS, shape, name)
#define SINEW_COLUMN_REACT SINEW_COLUMN_READ
#define SINEW_COLUMN_NEEDS(...)

// The constants of its choices.
#define SINEW_CHOICES_GIVEN(T, role, shape, name, ...) SINEW_BY_SHAPE(SINEW_NAMES, shape, T##_##name##_)
#define SINEW_CHOICES_STATE(...)
#define SINEW_CHOICES_OUTPUT(T, shape, name, ...) SINEW_BY_SHAPE(SINEW_NAMES, shape, T##_##name##_)
#define SINEW_CHOICES_SUM(...)
#define SINEW_CHOICES_SETTING(...)
#define SINEW_CHOICES_LINK(...)

// How many numbers its arrays hold. A kernel of its own pays for a few, which fit in registers.
enum { SINEW_FEW_NUMBERS = 48 };
#define SINEW_PLUS(count, ...) + count // NOLINT(bugprone-macro-parentheses)
#define SINEW_BULK_GIVEN(T, role, shape, ...) SINEW_BY_SHAPE(SINEW_IF_ARRAY, shape, SINEW_PLUS, )
#define SINEW_BULK_STATE(T, shape, ...) SINEW_BY_SHAPE(SINEW_IF_ARRAY, shape, SINEW_PLUS, )
#define SINEW_BULK_OUTPUT SINEW_BULK_STATE
#define SINEW_BULK_SUM SINEW_BULK_STATE
#define SINEW_BULK_SETTING(...)
#define SINEW_BULK_LINK(T, reach, name, ...) SINEW_PORTS(SINEW_BULK, (T, name), __VA_ARGS__)
#define SINEW_BULK_READ SINEW_BULK_GIVEN
#define SINEW_BULK_ADD SINEW_BULK_GIVEN
#define SINEW_BULK_REACT SINEW_BULK_GIVEN
#define SINEW_BULK_NEEDS(...)

// A number for each link, which picks its offset in a block.
#define SINEW_PORT_GIVEN(...)
#define SINEW_PORT_STATE(...)
#define SINEW_PORT_OUTPUT(...)
#define SINEW_PORT_SUM(...)
#define SINEW_PORT_SETTING(...)
#define SINEW_PORT_LINK(T, reach, name, ...) T##_port_##name,

// Whether a slot holds a derivative, which a minimal kernel must store.
#define SINEW_RATE_GIVEN(...)
#define SINEW_RATE_STATE(T, shape, name, rate, ...) || slot == SINEW_SLOT(T, rate)
#define SINEW_RATE_OUTPUT(...)
#define SINEW_RATE_SUM(...)
#define SINEW_RATE_SETTING(...)
#define SINEW_RATE_LINK(...)

// Whether a field is as sinew_is_optional_vector() asks, in a form that the compiler folds.
#define SINEW_IS_OPTIONAL(role, shape, ...) \
    ((role == SINEW_INPUT) & ((SINEW_CODE(shape) == SINEW_VEC) | (SINEW_CODE(shape) == SINEW_AXIAL)) && \
     !SINEW_OPTION(required, __VA_ARGS__) && !SINEW_OPTION(fallback, __VA_ARGS__) && !SINEW_OPTION(inferred, __VA_ARGS__))
#define SINEW_OPTIONAL_GIVEN(T, role, shape, name, ...) || SINEW_IS_OPTIONAL(role, shape, __VA_ARGS__)
#define SINEW_OPTIONAL_STATE(...)
#define SINEW_OPTIONAL_OUTPUT(...)
#define SINEW_OPTIONAL_SUM(...)
#define SINEW_OPTIONAL_SETTING(...)
#define SINEW_OPTIONAL_LINK(...)

#define SINEW_DESCRIBE(role_, name_, ...) \
    SINEW_COMPOSE(sinew_field, SINEW_DOT(name) = name_, SINEW_DOT(role) = role_, __VA_ARGS__),
#define SINEW_ENTRY(T, role, shape, name, member, ...) \
    SINEW_DESCRIBE(role, #name, SINEW_BY_SHAPE(SINEW_IN_FIELD, shape, SINEW_SLOT(T, member)), \
                   SINEW_DOT(slot) = SINEW_FIRST_SLOT(T, shape, member), __VA_ARGS__)
#define SINEW_FIELD_GIVEN(T, role, shape, name, ...) SINEW_ENTRY(T, role, shape, name, name, SINEW_DOT(unit) = __VA_ARGS__)
#define SINEW_FIELD_STATE(T, shape, name, rate, ...) \
    SINEW_ENTRY(T, SINEW_STATE, shape, name, name, SINEW_DOT(derivative) = #rate, SINEW_DOT(unit) = __VA_ARGS__)
#define SINEW_FIELD_OUTPUT(T, shape, name, ...) SINEW_FIELD_GIVEN(T, SINEW_OUTPUT, shape, name, __VA_ARGS__)
#define SINEW_FIELD_SUM(T, shape, name, ...) SINEW_FIELD_GIVEN(T, SINEW_SUM, shape, name, __VA_ARGS__)
#define SINEW_FIELD_SETTING(T, name, ...) SINEW_DESCRIBE(SINEW_SETTING, #name, SINEW_DOT(doc) = __VA_ARGS__)
#define SINEW_FIELD_LINK(T, reach_, name, ...) \
    SINEW_DESCRIBE(SINEW_LINK, #name, SINEW_DOT(reach) = reach_, SINEW_DOT(required) = reach_ < SINEW_ALL, \
                   SINEW_PORTS(SINEW_DOC, (T, name), __VA_ARGS__)) \
    SINEW_PORTS(SINEW_FIELD, (T, name), __VA_ARGS__)
#define SINEW_FIELD_READ(T, link, shape, name, may) SINEW_ENTRY(T, SINEW_READ, shape, name, link.name, SINEW_DOT(optional) = may)
#define SINEW_FIELD_ADD(T, link, shape, name, may) SINEW_ENTRY(T, SINEW_ADD, shape, name, link.name, SINEW_DOT(optional) = may)
#define SINEW_FIELD_REACT(T, link, shape, name, other) \
    SINEW_ENTRY(T, SINEW_ADD, shape, name, link.name, SINEW_DOT(opposes) = SINEW_FIRST_SLOT(T, shape, other.name))
#define SINEW_FIELD_NEEDS(...)
#define SINEW_DOC_READ(...)
#define SINEW_DOC_ADD(...)
#define SINEW_DOC_REACT(...)
#define SINEW_DOC_NEEDS(T, link, text) SINEW_DOT(doc) = text

// The struct's initialiser, in the order of its members.
#define SINEW_OPTION(option, ...) SINEW_LITERAL(sinew_field, SINEW_DOT(unit) = __VA_ARGS__).option
#define SINEW_FROM_COLUMN(type, slot, port) sinew_load_##type(at, slot, port)
#define SINEW_FROM_NUMBER(type, number) sinew_fill_##type(at, number)
#define SINEW_FROM_GIVEN(type, T, role, name, ...) \
    at.bare && SINEW_IS_OPTIONAL(role, type, __VA_ARGS__) ? sinew_fill_##type(at, 0) \
    : at.shared && !SINEW_OPTION(inferred, __VA_ARGS__)   ? ((const T *)at.shared)->name \
                                                          : sinew_load_##type(at, SINEW_SLOT(T, name), 0)
#define SINEW_LOAD_FROM(shape, slot, port) \
    SINEW_BY_SHAPE(SINEW_INITIAL, shape, SINEW_FROM_COLUMN, sinew_load_real(at, slot, port), slot, port)
#define SINEW_LOAD_GIVEN(T, role, shape, name, ...) \
    SINEW_BY_SHAPE(SINEW_INITIAL, shape, SINEW_FROM_GIVEN, sinew_load_real(at, SINEW_FIRST_SLOT(T, shape, name), 0), \
                   T, role, name, __VA_ARGS__)
#define SINEW_LOAD_STATE(T, shape, name, ...) SINEW_LOAD_FROM(shape, SINEW_FIRST_SLOT(T, shape, name), 0)
#define SINEW_LOAD_OUTPUT(T, shape, name, ...) SINEW_BY_SHAPE(SINEW_INITIAL, shape, SINEW_FROM_NUMBER, 0, 0)
#define SINEW_LOAD_SUM SINEW_LOAD_STATE
#define SINEW_LOAD_SETTING(...)
#define SINEW_LOAD_LINK(T, reach, name, ...) {SINEW_PORTS(SINEW_LOAD, (T, name), __VA_ARGS__)},
#define SINEW_LOAD_READ(T, link, shape, name, ...) SINEW_LOAD_FROM(shape, SINEW_FIRST_SLOT(T, shape, link.name), T##_port_##link)
#define SINEW_LOAD_ADD(T, link, shape, name, ...) SINEW_BY_SHAPE(SINEW_INITIAL, shape, SINEW_FROM_NUMBER, 0, -0.0) // adding to -0 is free
#define SINEW_LOAD_REACT SINEW_LOAD_ADD
#define SINEW_LOAD_NEEDS(...)

// The arrays, which an initialiser cannot fill.
#define SINEW_COPY_ARRAY(count, T, flat, port) sinew_load_array(at, SINEW_SLOT(T, flat), port, self.flat, count);
#define SINEW_CLEAR_ARRAY(count, flat) sinew_fill_array(-0.0, self.flat, count);
#define SINEW_ARRAYS_GIVEN(T, role, ...) SINEW_ARRAYS_STATE(T, __VA_ARGS__)
#define SINEW_ARRAYS_STATE(T, shape, name, ...) SINEW_BY_SHAPE(SINEW_IF_ARRAY, shape, SINEW_COPY_ARRAY, T, sinew_flat_##name, 0)
#define SINEW_ARRAYS_OUTPUT(...)
#define SINEW_ARRAYS_SUM SINEW_ARRAYS_STATE
#define SINEW_ARRAYS_SETTING(...)
#define SINEW_ARRAYS_LINK(T, reach, name, ...) SINEW_PORTS(SINEW_ARRAYS, (T, name), __VA_ARGS__)
#define SINEW_ARRAYS_READ(T, link, shape, name, ...) \
    SINEW_BY_SHAPE(SINEW_IF_ARRAY, shape, SINEW_COPY_ARRAY, T, link.sinew_flat_##name, T##_port_##link)
#define SINEW_ARRAYS_ADD(T, link, shape, name, ...) SINEW_BY_SHAPE(SINEW_IF_ARRAY, shape, SINEW_CLEAR_ARRAY, link.sinew_flat_##name)
#define SINEW_ARRAYS_REACT(...)
#define SINEW_ARRAYS_NEEDS(...)

#define SINEW_STORE_GIVEN(...)
#define SINEW_STORE_STATE(...)
#define SINEW_STORE_OUTPUT(T, shape, name, ...) \
    if (at.full || T##_is_rate(SINEW_SLOT(T, name))) \
        SINEW_BY_SHAPE(SINEW_PUT, shape, SINEW_FIRST_SLOT(T, shape, name), false, 1, self->, name)
#define SINEW_STORE_SUM(...)
#define SINEW_STORE_SETTING(...)
#define SINEW_STORE_LINK(T, reach, name, ...) SINEW_PORTS(SINEW_STORE, (T, name), __VA_ARGS__)
#define SINEW_STORE_READ(...)
#define SINEW_STORE_ADD(T, link, shape, name, ...) \
    SINEW_BY_SHAPE(SINEW_PUT, shape, SINEW_FIRST_SLOT(T, shape, link.name), true, 1, self->link., name)
#define SINEW_STORE_REACT(T, link, shape, name, other) \
    if (!at.offsets) SINEW_BY_SHAPE(SINEW_PUT, shape, SINEW_FIRST_SLOT(T, shape, link.name), true, -1, self->other., name)
#define SINEW_STORE_NEEDS(...)

// A size that the model gives, in every pass.
#define SINEW_MEMBER_SIZING(qualifier, name, ...) const int name __attribute__((aligned(sizeof(double))));
#define SINEW_COLUMN_SIZING(T, name, ...) const void *name;
#define SINEW_CHOICES_SIZING(...)
#define SINEW_BULK_SIZING(...) + SINEW_FEW_NUMBERS + 1
#define SINEW_PORT_SIZING(...)
#define SINEW_RATE_SIZING(...)
#define SINEW_OPTIONAL_SIZING(...)
#define SINEW_FIELD_SIZING(T, name, ...) \
    SINEW_DESCRIBE(SINEW_SETTING, #name, SINEW_DOT(shape) = SINEW_SIZE, SINEW_DOT(member) = SINEW_SLOT(T, name), \
                   SINEW_DOT(doc) = __VA_ARGS__)
#define SINEW_LOAD_SIZING(...) 0,
#define SINEW_ARRAYS_SIZING(...)
#define SINEW_STORE_SIZING(...)

// Private data, in every pass.
#define SINEW_MEMBER_PRIVATE(qualifier, type) qualifier type *const data __attribute__((aligned(sizeof(double))));
#define SINEW_COLUMN_PRIVATE(T, type) const void *data;
#define SINEW_CHOICES_PRIVATE(...)
#define SINEW_BULK_PRIVATE(...)
#define SINEW_ARRAYS_PRIVATE(...)
#define SINEW_PORT_PRIVATE(...)
#define SINEW_RATE_PRIVATE(...)
#define SINEW_OPTIONAL_PRIVATE(...)
#define SINEW_FIELD_PRIVATE(T, type) \
    SINEW_DESCRIBE(SINEW_PRIVATE, "(data)", SINEW_DOT(unit) = "", SINEW_DOT(slot) = SINEW_SLOT(T, data), \
                   SINEW_DOT(size) = sizeof(type))
#define SINEW_LOAD_PRIVATE(T, type) (type *)sinew_load_address(at, SINEW_SLOT(T, data)),
#define SINEW_STORE_PRIVATE(...)

// ---- The type ----

#define SINEW_DEFINE_STRUCTS(T, ...) \
    typedef struct T { const real t; SINEW_FIELDS(SINEW_MEMBER, const, __VA_ARGS__) } T; \
    typedef struct { const real t; SINEW_FIELDS(SINEW_MEMBER, , __VA_ARGS__) } T##_writable; \
    typedef struct { const real *t; SINEW_FIELDS(SINEW_COLUMN, T, __VA_ARGS__) } T##_columns; \
    SINEW_FIELDS(SINEW_CHOICES, T, __VA_ARGS__)

#define SINEW_DEFINE_TYPE(T, name_, dimensions_, key_, doc_, ...) \
    SINEW_VET_TYPE(T, doc_, __VA_ARGS__) \
    SINEW_DEFINE_STRUCTS(T, __VA_ARGS__) \
    enum { T##_dimensions = dimensions_, T##_is_bulky = (0 SINEW_FIELDS(SINEW_BULK, T, __VA_ARGS__)) > SINEW_FEW_NUMBERS }; \
    enum { T##_own_port, SINEW_FIELDS(SINEW_PORT, T, __VA_ARGS__) T##_port_count }; \
    SINEW_INLINE bool T##_is_rate(size_t slot) { return slot == 0 SINEW_FIELDS(SINEW_RATE, T, __VA_ARGS__); } \
    SINEW_INLINE bool T##_has_optional(void) { return false SINEW_FIELDS(SINEW_OPTIONAL, T, __VA_ARGS__); } \
    SINEW_INLINE T T##_load(sinew_cursor at, real time) { \
        (void)at; \
        T self = {time, SINEW_FIELDS(SINEW_LOAD, T, __VA_ARGS__)}; \
        SINEW_FIELDS(SINEW_ARRAYS, T, __VA_ARGS__) \
        return self; \
    } \
    SINEW_INLINE void T##_store(sinew_cursor at, const T *self) { \
        (void)at, (void)self; \
        SINEW_FIELDS(SINEW_STORE, T, __VA_ARGS__) \
    } \
    static const sinew_field T##_fields[] = {SINEW_FIELDS(SINEW_FIELD, T, __VA_ARGS__)}; \
    SINEW_PROMISE(sinew_kernels) T##_kernels; \
    SINEW_PROMISE(const sinew_drawn_mark *) T##_marks; \
    SINEW_PROMISE(const char *) T##_switch; \
    SINEW_PROMISE(bool) T##_not_thread_safe; \
    SINEW_PROMISE(sinew_hook) T##_declare_hook, T##_build_hook, T##_connect_hook, T##_init_hook, T##_check_hook, \
        T##_constrain_hook, T##_step_hook, T##_tick_hook, T##_observe_hook, T##_flush_hook, T##_archive_hook, T##_release_hook; \
    SINEW_PROMISE(sinew_tangent) T##_tangent_hook; \
    SINEW_C_LINKAGE __attribute__((weak, visibility("hidden"))) sinew_trace sinew_init_trace_##T; \
    SINEW_C_LINKAGE __attribute__((weak, visibility("hidden"))) sinew_trace sinew_constrain_trace_##T; \
    SINEW_PROMISE(sinew_group_update) T##_group_update_hook; \
    SINEW_PROMISE(sinew_step_limit) T##_step_limit_hook; \
    SINEW_PROMISE(sinew_step_need) T##_step_need_hook; \
    SINEW_PROMISE(sinew_group_check) T##_group_check_hook; \
    SINEW_PROMISE(sinew_near_pairs) T##_near_pairs_hook; \
    SINEW_PROMISE(sinew_switch_pair) T##_switch_pair_hook; \
    SINEW_PROMISE(bool) T##_remembers_pairs; \
    SINEW_C_LINKAGE const sinew_type sinew_type_##T = { \
        SINEW_API_VERSION, sizeof(T) / sizeof(double), name_, doc_, T##_fields, sizeof T##_fields / sizeof *T##_fields, \
        &T##_kernels, &T##_tangent_hook, sinew_init_trace_##T, sinew_constrain_trace_##T, \
        {&T##_declare_hook, &T##_build_hook, &T##_connect_hook, &T##_init_hook, &T##_check_hook, &T##_constrain_hook, \
         &T##_step_hook, &T##_tick_hook, &T##_observe_hook, &T##_flush_hook, &T##_archive_hook, &T##_release_hook}, \
        dimensions_, key_, &T##_group_update_hook, &T##_step_limit_hook, &T##_step_need_hook, \
        &T##_group_check_hook, &T##_near_pairs_hook, &T##_switch_pair_hook, &T##_remembers_pairs, &T##_marks, \
        &T##_switch, &T##_not_thread_safe}; \
    static const sinew_type *const T##_listing __attribute__((used, section("sinew_types"))) = &sinew_type_##T;

#define SINEW_DEFINE_HOOK(T, moment, Self) \
    static void T##_##moment(Self *self, sinew_module *module); \
    static void T##_call_##moment(void *self, sinew_module *module) { T##_##moment((Self *)self, module); } \
    SINEW_FULFIL(sinew_hook, T##_##moment##_hook, T##_call_##moment) \
    static void T##_##moment(Self *self __attribute__((unused)), sinew_module *module __attribute__((unused)))

#define SINEW_DEFINE_FOR_GROUP(T, name, Result, pass_on) \
    static Result T##_##name(const T##_columns *self, sinew_group *group); \
    static Result T##_call_##name(const void *self, sinew_group *group) { pass_on T##_##name((const T##_columns *)self, group); } \
    SINEW_FULFIL(sinew_##name, T##_##name##_hook, T##_call_##name) \
    static Result T##_##name(const T##_columns *self, sinew_group *group)

#define SINEW_DEFINE_TANGENT(T, Self) \
    static void T##_tangent(const Self *self, Self *d, sinew_group *group); \
    static void T##_call_tangent(const void *self, void *d, sinew_group *group) { T##_tangent((const Self *)self, (Self *)d, group); } \
    SINEW_FULFIL(sinew_tangent, T##_tangent_hook, T##_call_tangent) \
    static void T##_tangent(const Self *self __attribute__((unused)), Self *d, sinew_group *group __attribute__((unused)))

// ---- The kernels ----

#ifdef __clang__
#pragma clang fp contract(off)
#pragma clang diagnostic ignored "-Wpass-failed" // an update may call what cannot be vectorised
#define SINEW_EACH_LANE _Pragma("clang loop vectorize(assume_safety) unroll(disable)")
#define SINEW_TARGET_AVX512 __attribute__((target("avx512f,avx512dq,avx512vl"), min_vector_width(512)))
#else
#define SINEW_EACH_LANE _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#define SINEW_TARGET_AVX512 __attribute__((target("avx512f,avx512dq,avx512vl,prefer-vector-width=512")))
#endif
#define SINEW_TARGET_AVX2 __attribute__((target("avx2")))

// Expands `make(..., name, attributes)` for each instruction set, and lists `pick(..., name)` in sinew_isa's order.
#ifdef __x86_64__
#define SINEW_FOR_EACH_ISA(make, ...) \
    make(__VA_ARGS__, baseline, ) make(__VA_ARGS__, avx2, SINEW_TARGET_AVX2) make(__VA_ARGS__, avx512, SINEW_TARGET_AVX512)
#define SINEW_BY_ISA(pick, ...) {pick(__VA_ARGS__, baseline), pick(__VA_ARGS__, avx2), pick(__VA_ARGS__, avx512)}
#else
#define SINEW_FOR_EACH_ISA(make, ...) make(__VA_ARGS__, baseline, )
#define SINEW_BY_ISA(pick, ...) {pick(__VA_ARGS__, baseline)}
#endif

// The same for the kernels of an update. Under a sanitizer or an analyser they stay scalar, so one copy serves for all.
#if defined(__x86_64__) && (defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__clang_analyzer__))
#define SINEW_FOR_EACH_KERNEL_ISA(make, ...) make(__VA_ARGS__, baseline, )
#define SINEW_BY_KERNEL_ISA(pick, ...) {pick(__VA_ARGS__, baseline), pick(__VA_ARGS__, baseline), pick(__VA_ARGS__, baseline)}
#else
#define SINEW_FOR_EACH_KERNEL_ISA SINEW_FOR_EACH_ISA
#define SINEW_BY_KERNEL_ISA SINEW_BY_ISA
#endif

#define SINEW_ISA_NAME(name, isa) name##_##isa
// In a loop too short to be worth vectorising or turning into a library call.
#define SINEW_KEEP_SCALAR(counter) __asm__("" : "+r"(counter))

// Loops that nothing optimises are slower than the library's, and would give a debugger many copies of the update.
#ifdef __OPTIMIZE__
#define SINEW_UNOPTIMISED 0
#else
#define SINEW_UNOPTIMISED 1
#endif

#define SINEW_KERNEL(T, loop, name, attributes, dimensions, full) \
    attributes __attribute__((flatten)) static void T##_##name##_##dimensions##_##full(const void *data) { \
        const sinew_batch *batch = (const sinew_batch *)data; \
        if (T##_dimensions != 0 && T##_dimensions != dimensions) return; \
        if (SINEW_UNOPTIMISED || T##_is_bulky || T##_not_thread_safe) sinew_run_by_fields(batch, dimensions, T##_update_struct); \
        else if (!full && T##_has_optional() && batch->bare) T##_##loop(batch, dimensions, false, true); \
        else T##_##loop(batch, dimensions, full, false); \
    }
#define SINEW_KERNEL_SET(T, loop, name, attributes) \
    SINEW_KERNEL(T, loop, name, attributes, 1, 0) SINEW_KERNEL(T, loop, name, attributes, 1, 1) \
    SINEW_KERNEL(T, loop, name, attributes, 2, 0) SINEW_KERNEL(T, loop, name, attributes, 2, 1) \
    SINEW_KERNEL(T, loop, name, attributes, 3, 0) SINEW_KERNEL(T, loop, name, attributes, 3, 1)
#define SINEW_KERNEL_NAMES(T, name) \
    {{T##_##name##_1_0, T##_##name##_1_1}, {T##_##name##_2_0, T##_##name##_2_1}, {T##_##name##_3_0, T##_##name##_3_1}}
#define SINEW_UNIFORM_KERNELS(T, isa, attributes) \
    SINEW_KERNEL(T, uniformly, uniform_##isa, attributes, 1, 0) SINEW_KERNEL(T, uniformly, uniform_##isa, attributes, 2, 0) \
    SINEW_KERNEL(T, uniformly, uniform_##isa, attributes, 3, 0)
#define SINEW_UNIFORM_NAMES(T, isa) {T##_uniform_##isa##_1_0, T##_uniform_##isa##_2_0, T##_uniform_##isa##_3_0}

// Runs a statement for each instance in the first blocks of `batch`, with the cursor `at` on it, and another
// after each block.
#define SINEW_EACH_IN_BLOCKS(T, count, statement, after) \
    for (size_t block = 0; block < count; block++) { \
        uint32_t offsets[T##_port_count]; \
        for (int port = 0; port < T##_port_count; port++) offsets[port] = batch->offsets[block * T##_port_count + port]; \
        SINEW_EACH_LANE \
        for (size_t lane = 0; lane < SINEW_LANES; lane++) { \
            const sinew_cursor at = {batch->columns, offsets, block, lane, dimensions, full, bare, shared}; \
            statement; \
        } \
        after; \
    }

// A trace is optional. But a weak reference would not draw those of the built-in types out of a static library.
#ifdef SINEW_BUILDING_LIBRARY
#define SINEW_TRACE_LINKAGE
#else
#define SINEW_TRACE_LINKAGE __attribute__((weak, visibility("hidden")))
#endif

// A helper left as a call keeps the loop scalar, and a compiler leaves one that two types share. Hence `flatten`, which
// sees only direct calls.
#define SINEW_DEFINE_UPDATE(T, idle_) \
    SINEW_INLINE __attribute__((flatten)) void T##_update(T *self); \
    __attribute__((unused)) static void T##_update_struct(void *self) { T##_update((T *)self); } \
    SINEW_INLINE void T##_run(sinew_cursor at, real time, bool busy) { \
        T self = T##_load(at, time); \
        if (busy) T##_update(&self); \
        T##_store(at, &self); \
    } \
    SINEW_INLINE void T##_singly(const sinew_batch *batch, int dimensions, bool full, bool bare) { \
        double *const *columns = batch->columns; \
        for (size_t left = batch->count; left > 0; left--, columns += sizeof(T) / sizeof(double)) { \
            const sinew_cursor at = {columns, NULL, 0, 0, dimensions, full, bare, NULL}; \
            T##_run(at, *batch->time, true); \
        } \
    } \
    SINEW_INLINE bool T##_all_idle(const sinew_batch *batch, int dimensions, bool full, bool bare, const T *shared, size_t count, \
                                   bool idle(const T *)) { \
        if (!idle) return false; \
        const real time = *batch->time; \
        int64_t busy[SINEW_LANES] = {0}, any = 0; \
        SINEW_EACH_IN_BLOCKS(T, count, const T self = T##_load(at, time); busy[lane] |= !idle(&self), \
                             SINEW_KEEP_SCALAR(block)) /* or gcc vectorises across blocks, by gathering */ \
        for (size_t lane = 0; lane < SINEW_LANES; lane++) any |= busy[lane]; \
        return !any; \
    } \
    SINEW_INLINE void T##_in_blocks_with(const sinew_batch *batch, int dimensions, bool full, bool bare, const T *shared) { \
        const real time = *batch->time; \
        /* The first block alone gives most busy batches away. */ \
        if (!T##_all_idle(batch, dimensions, full, bare, shared, 1, idle_) || \
            !T##_all_idle(batch, dimensions, full, bare, shared, batch->count, idle_)) \
            SINEW_EACH_IN_BLOCKS(T, batch->count, T##_run(at, time, true), ) \
        else if (!full && batch->idle) \
            *batch->idle = true; \
        else \
            SINEW_EACH_IN_BLOCKS(T, batch->count, T##_run(at, time, false), ) \
    } \
    SINEW_INLINE void T##_in_blocks(const sinew_batch *batch, int dimensions, bool full, bool bare) { \
        T##_in_blocks_with(batch, dimensions, full, bare, NULL); \
    } \
    SINEW_INLINE void T##_uniformly(const sinew_batch *batch, int dimensions, bool full, bool bare) { \
        const sinew_cursor at = {batch->columns, batch->offsets, 0, 0, dimensions, full, bare, NULL}; \
        const T first = T##_load(at, 0); \
        T##_in_blocks_with(batch, dimensions, full, bare, &first); \
    } \
    SINEW_KERNEL_SET(T, singly, one, ) \
    SINEW_FOR_EACH_KERNEL_ISA(SINEW_UNIFORM_KERNELS, T) \
    SINEW_FOR_EACH_KERNEL_ISA(SINEW_KERNEL_SET, T, in_blocks) \
    SINEW_C_LINKAGE SINEW_TRACE_LINKAGE sinew_trace sinew_trace_##T; \
    SINEW_FULFIL(sinew_kernels, T##_kernels, {SINEW_KERNEL_NAMES(T, one), SINEW_BY_KERNEL_ISA(SINEW_KERNEL_NAMES, T), \
                                              SINEW_BY_KERNEL_ISA(SINEW_UNIFORM_NAMES, T), sinew_trace_##T, (sinew_test *)idle_}) \
    SINEW_INLINE __attribute__((flatten)) void T##_update(T *self)
// clang-format on

// ---- Plugins ----

// The linker brackets the section in which each SINEW_MODULE lists itself, so a plugin needs no entry point.
#if !defined(SINEW_BUILDING_LIBRARY) && !defined(SINEW_TRACING)
extern const sinew_type *const __start_sinew_types[] __attribute__((weak, visibility("hidden")));
extern const sinew_type *const __stop_sinew_types[] __attribute__((weak, visibility("hidden")));
SINEW_C_LINKAGE __attribute__((weak, visibility("default")))
const sinew_plugin sinew_plugin_types = {SINEW_API_VERSION, __start_sinew_types, __stop_sinew_types};
#endif

// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)

#endif
