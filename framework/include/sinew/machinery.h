// How the macros of module.h work. Authors of modules need not read this.
//
// Each field macro expands to a tagged tuple, and SINEW_DEFINE_TYPE walks the tuples once for each thing it makes: the
// struct, a writable twin of it, the descriptor's fields, and functions that load the struct from columns and store it
// back. A field's offset in the struct is also its index among a batch's column pointers.
//
// SINEW_DEFINE_UPDATE wraps "load, update, store" in a loop for each dimension count and instruction set. After
// inlining the struct is gone, unused loads are dropped, and the loop vectorises.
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

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier): arguments are types and member names

// ---- Loading and storing one instance ----

typedef struct sinew_cursor {
    double *const *columns;
    const uint32_t *offsets; // NULL in a `one` kernel
    size_t block, lane;
    int dimensions;
    bool full, bare;
    const void *shared; // in an `even` kernel, the struct of its first instance; else NULL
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
    at.dimensions = (int)sinew_width_of(SINEW_AXIAL, at.dimensions);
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

SINEW_INLINE axial sinew_negate_axial(axial value) {
    return sinew_negate_vec(value);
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

// clang-format off
#define SINEW_SLOT(T, member) (offsetof(T, member) / sizeof(double))
#define SINEW_SHAPE_real SINEW_REAL
#define SINEW_SHAPE_vec SINEW_VEC
#define SINEW_SHAPE_axial SINEW_AXIAL
#define SINEW_SHAPE_quat SINEW_QUAT

// ---- The passes over the fields ----

// A name must be no more than that: `P[3]` would make a struct that the columns do not match.
#define SINEW_VET(name) { \
        struct sinew_named { char name; }; \
        SINEW_ASSERT(sizeof(struct sinew_named) == 1, #name ": a field cannot be an array or a pointer; use a vec, several fields or DATA"); \
    }
#define SINEW_VET_GIVEN(T, role, shape, name, ...) SINEW_VET(name)
#define SINEW_VET_STATE(T, shape, name, ...) SINEW_VET(name)
#define SINEW_VET_OUTPUT SINEW_VET_STATE
#define SINEW_VET_SUM SINEW_VET_STATE
#define SINEW_VET_SETTING(...)
#define SINEW_VET_LINK(T, reach, name, ...) SINEW_VET(name) SINEW_PORTS(SINEW_VET, (T, name), __VA_ARGS__)
#define SINEW_VET_READ SINEW_VET_GIVEN
#define SINEW_VET_ADD SINEW_VET_GIVEN
#define SINEW_VET_REACT SINEW_VET_GIVEN
#define SINEW_VET_NEEDS(...)

// The struct. In place of a type's name this pass takes the qualifier of what only hooks may write.
#define SINEW_MEMBER_GIVEN(qualifier, role, shape, name, ...) qualifier shape name;
#define SINEW_MEMBER_STATE(qualifier, shape, name, ...) qualifier shape name;
#define SINEW_MEMBER_OUTPUT(qualifier, shape, name, ...) shape name;
#define SINEW_MEMBER_SUM(qualifier, shape, name, ...) const shape name;
#define SINEW_MEMBER_SETTING(...)
#define SINEW_MEMBER_LINK(qualifier, reach, name, ...) struct { SINEW_PORTS(SINEW_MEMBER, (_, name), __VA_ARGS__) } name;
#define SINEW_MEMBER_READ(T, link, shape, name, ...) const shape name;
#define SINEW_MEMBER_ADD(T, link, shape, name, ...) shape name;
#define SINEW_MEMBER_REACT SINEW_MEMBER_READ
#define SINEW_MEMBER_NEEDS(...)

// The struct of columns for a group, with a pointer in each slot.
#define SINEW_COLUMN_real(name) *name;
#define SINEW_COLUMN_vec(name) *name[sizeof(vec) / sizeof(real)];
#define SINEW_COLUMN_axial SINEW_COLUMN_vec
#define SINEW_COLUMN_quat SINEW_COLUMN_vec
#define SINEW_COLUMN_GIVEN(T, role, shape, name, ...) const real SINEW_COLUMN_##shape(name)
#define SINEW_COLUMN_STATE(T, shape, name, ...) const real SINEW_COLUMN_##shape(name)
#define SINEW_COLUMN_OUTPUT(T, shape, name, ...) real SINEW_COLUMN_##shape(name)
#define SINEW_COLUMN_SUM(T, shape, name, ...) const real SINEW_COLUMN_##shape(name)
#define SINEW_COLUMN_SETTING(...)
#define SINEW_COLUMN_LINK(T, reach, name, ...) struct { SINEW_PORTS(SINEW_COLUMN, (T, name), __VA_ARGS__) } name;
#define SINEW_COLUMN_READ(T, link, shape, name, ...) const real SINEW_COLUMN_##shape(name)
#define SINEW_COLUMN_ADD(T, link, shape, name, ...) real SINEW_COLUMN_##shape(name)
#define SINEW_COLUMN_REACT SINEW_COLUMN_READ
#define SINEW_COLUMN_NEEDS(...)

// A number for each link, which picks its offset in a block.
#define SINEW_PORT_GIVEN(...)
#define SINEW_PORT_STATE(...)
#define SINEW_PORT_OUTPUT(...)
#define SINEW_PORT_SUM(...)
#define SINEW_PORT_SETTING(...)
#define SINEW_PORT_LINK(T, reach, name, ...) T##_port_##name,

// Whether a slot holds a derivative, which a lean kernel must store.
#define SINEW_RATE_GIVEN(...)
#define SINEW_RATE_STATE(T, shape, name, rate, ...) || slot == SINEW_SLOT(T, rate)
#define SINEW_RATE_OUTPUT(...)
#define SINEW_RATE_SUM(...)
#define SINEW_RATE_SETTING(...)
#define SINEW_RATE_LINK(...)

// Whether a field is as sinew_is_optional_vector() asks, in a form that the compiler folds.
#define SINEW_IS_OPTIONAL(role, shape, ...) \
    ((role == SINEW_INPUT) & ((SINEW_SHAPE_##shape == SINEW_VEC) | (SINEW_SHAPE_##shape == SINEW_AXIAL)) && \
     !SINEW_OPTION(required, __VA_ARGS__) && !SINEW_OPTION(fallback, __VA_ARGS__) && !SINEW_OPTION(inferred, __VA_ARGS__))
#define SINEW_OPTIONAL_GIVEN(T, role, shape, name, ...) || SINEW_IS_OPTIONAL(role, shape, __VA_ARGS__)
#define SINEW_OPTIONAL_STATE(...)
#define SINEW_OPTIONAL_OUTPUT(...)
#define SINEW_OPTIONAL_SUM(...)
#define SINEW_OPTIONAL_SETTING(...)
#define SINEW_OPTIONAL_LINK(...)

#define SINEW_DESCRIBE(role_, name_, ...) \
    SINEW_COMPOSE(sinew_field, SINEW_DOT(name) = name_, SINEW_DOT(role) = role_, __VA_ARGS__),
#define SINEW_ENTRY(T, role, shape_, name, member, ...) \
    SINEW_DESCRIBE(role, #name, SINEW_DOT(shape) = SINEW_SHAPE_##shape_, SINEW_DOT(slot) = SINEW_SLOT(T, member), __VA_ARGS__)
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
    SINEW_ENTRY(T, SINEW_ADD, shape, name, link.name, SINEW_DOT(opposes) = SINEW_SLOT(T, other.name))
#define SINEW_FIELD_NEEDS(...)
#define SINEW_DOC_READ(...)
#define SINEW_DOC_ADD(...)
#define SINEW_DOC_REACT(...)
#define SINEW_DOC_NEEDS(T, link, text) SINEW_DOT(doc) = text

// The struct's initialiser, in the order of its members.
#define SINEW_LOAD_OWN(T, shape, name) sinew_load_##shape(at, SINEW_SLOT(T, name), 0),
#define SINEW_OPTION(option, ...) SINEW_LITERAL(sinew_field, SINEW_DOT(unit) = __VA_ARGS__).option
#define SINEW_LOAD_GIVEN(T, role, shape, name, ...) \
    at.bare && SINEW_IS_OPTIONAL(role, shape, __VA_ARGS__) ? sinew_fill_##shape(at, 0) \
    : at.shared && !SINEW_OPTION(inferred, __VA_ARGS__)    ? ((const T *)at.shared)->name \
                                                           : SINEW_LOAD_OWN(T, shape, name)
#define SINEW_LOAD_STATE(T, shape, name, ...) SINEW_LOAD_OWN(T, shape, name)
#define SINEW_LOAD_OUTPUT(T, shape, name, ...) sinew_fill_##shape(at, 0),
#define SINEW_LOAD_SUM(T, shape, name, ...) SINEW_LOAD_OWN(T, shape, name)
#define SINEW_LOAD_SETTING(...)
#define SINEW_LOAD_LINK(T, reach, name, ...) {SINEW_PORTS(SINEW_LOAD, (T, name), __VA_ARGS__)},
#define SINEW_LOAD_READ(T, link, shape, name, ...) sinew_load_##shape(at, SINEW_SLOT(T, link.name), T##_port_##link),
#define SINEW_LOAD_ADD(T, link, shape, name, ...) sinew_fill_##shape(at, -0.0), // adding to -0 is free
#define SINEW_LOAD_REACT SINEW_LOAD_ADD
#define SINEW_LOAD_NEEDS(...)

#define SINEW_STORE_GIVEN(...)
#define SINEW_STORE_STATE(...)
#define SINEW_STORE_OUTPUT(T, shape, name, ...) \
    if (at.full || T##_is_rate(SINEW_SLOT(T, name))) sinew_store_##shape(at, SINEW_SLOT(T, name), false, self->name);
#define SINEW_STORE_SUM(...)
#define SINEW_STORE_SETTING(...)
#define SINEW_STORE_LINK(T, reach, name, ...) SINEW_PORTS(SINEW_STORE, (T, name), __VA_ARGS__)
#define SINEW_STORE_READ(...)
#define SINEW_STORE_ADD(T, link, shape, name, ...) \
    sinew_store_##shape(at, SINEW_SLOT(T, link.name), true, self->link.name);
#define SINEW_STORE_REACT(T, link, shape, name, other) \
    if (!at.offsets) sinew_store_##shape(at, SINEW_SLOT(T, link.name), true, sinew_negate_##shape(self->other.name));
#define SINEW_STORE_NEEDS(...)

// Private data, in every pass.
#define SINEW_VET_PRIVATE(...)
#define SINEW_MEMBER_PRIVATE(qualifier, type) qualifier type *const data __attribute__((aligned(sizeof(double))));
#define SINEW_COLUMN_PRIVATE(T, type) const void *data;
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
    typedef struct { const real *t; SINEW_FIELDS(SINEW_COLUMN, T, __VA_ARGS__) } T##_columns;

#define SINEW_DEFINE_TYPE(T, name_, dimensions_, key_, doc_, ...) \
    SINEW_INLINE void T##_vet(void) { SINEW_FIELDS(SINEW_VET, T, __VA_ARGS__) } \
    SINEW_DEFINE_STRUCTS(T, __VA_ARGS__) \
    enum { T##_dimensions = dimensions_ }; \
    enum { T##_own_port, SINEW_FIELDS(SINEW_PORT, T, __VA_ARGS__) T##_port_count }; \
    SINEW_INLINE bool T##_is_rate(size_t slot) { return slot == 0 SINEW_FIELDS(SINEW_RATE, T, __VA_ARGS__); } \
    SINEW_INLINE bool T##_has_optional(void) { return false SINEW_FIELDS(SINEW_OPTIONAL, T, __VA_ARGS__); } \
    SINEW_INLINE T T##_load(sinew_cursor at, real time) { \
        (void)at; \
        T self = {time, SINEW_FIELDS(SINEW_LOAD, T, __VA_ARGS__)}; \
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
    SINEW_PROMISE(sinew_hook) T##_declare_hook, T##_build_hook, T##_connect_hook, T##_init_hook, T##_check_hook, \
        T##_constrain_hook, T##_step_hook, T##_tick_hook, T##_observe_hook, T##_flush_hook, T##_archive_hook, T##_release_hook; \
    SINEW_PROMISE(sinew_tangent) T##_tangent_hook; \
    SINEW_C_LINKAGE __attribute__((weak, visibility("hidden"))) sinew_trace sinew_init_trace_##T; \
    SINEW_C_LINKAGE __attribute__((weak, visibility("hidden"))) sinew_trace sinew_constrain_trace_##T; \
    SINEW_PROMISE(sinew_group_update) T##_group_update_hook; \
    SINEW_PROMISE(sinew_step_limit) T##_step_limit_hook; \
    SINEW_PROMISE(sinew_step_need) T##_step_need_hook; \
    SINEW_PROMISE(sinew_group_check) T##_group_check_hook; \
    SINEW_C_LINKAGE const sinew_type sinew_type_##T = { \
        SINEW_API_VERSION, sizeof(T) / sizeof(double), name_, doc_, T##_fields, sizeof T##_fields / sizeof *T##_fields, \
        &T##_kernels, &T##_tangent_hook, sinew_init_trace_##T, sinew_constrain_trace_##T, \
        {&T##_declare_hook, &T##_build_hook, &T##_connect_hook, &T##_init_hook, &T##_check_hook, &T##_constrain_hook, \
         &T##_step_hook, &T##_tick_hook, &T##_observe_hook, &T##_flush_hook, &T##_archive_hook, &T##_release_hook}, \
        dimensions_, key_, &T##_group_update_hook, &T##_step_limit_hook, &T##_step_need_hook, \
        &T##_group_check_hook, &T##_marks, &T##_switch}; \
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

#define SINEW_ISA_NAME(name, isa) name##_##isa
// In a loop too short to be worth vectorising or turning into a library call.
#define SINEW_KEEP_SCALAR(counter) __asm__("" : "+r"(counter))

#define SINEW_KERNEL(T, loop, name, attributes, dimensions, full) \
    attributes __attribute__((flatten)) static void T##_##name##_##dimensions##_##full(const void *data) { \
        const sinew_batch *batch = (const sinew_batch *)data; \
        if (T##_dimensions != 0 && T##_dimensions != dimensions) return; \
        if (!full && T##_has_optional() && batch->bare) T##_##loop(batch, dimensions, false, true); \
        else T##_##loop(batch, dimensions, full, false); \
    }
#define SINEW_KERNEL_SET(T, loop, name, attributes) \
    SINEW_KERNEL(T, loop, name, attributes, 1, 0) SINEW_KERNEL(T, loop, name, attributes, 1, 1) \
    SINEW_KERNEL(T, loop, name, attributes, 2, 0) SINEW_KERNEL(T, loop, name, attributes, 2, 1) \
    SINEW_KERNEL(T, loop, name, attributes, 3, 0) SINEW_KERNEL(T, loop, name, attributes, 3, 1)
#define SINEW_KERNEL_NAMES(T, name) \
    {{T##_##name##_1_0, T##_##name##_1_1}, {T##_##name##_2_0, T##_##name##_2_1}, {T##_##name##_3_0, T##_##name##_3_1}}
#define SINEW_EVEN_KERNELS(T, isa, attributes) \
    SINEW_KERNEL(T, evenly, even_##isa, attributes, 1, 0) SINEW_KERNEL(T, evenly, even_##isa, attributes, 2, 0) \
    SINEW_KERNEL(T, evenly, even_##isa, attributes, 3, 0)
#define SINEW_EVEN_NAMES(T, isa) {T##_even_##isa##_1_0, T##_even_##isa##_2_0, T##_even_##isa##_3_0}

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
        if (T##_all_idle(batch, dimensions, full, bare, shared, 1, idle_) && \
            T##_all_idle(batch, dimensions, full, bare, shared, batch->count, idle_)) \
            SINEW_EACH_IN_BLOCKS(T, batch->count, T##_run(at, time, false), ) \
        else \
            SINEW_EACH_IN_BLOCKS(T, batch->count, T##_run(at, time, true), ) \
    } \
    SINEW_INLINE void T##_in_blocks(const sinew_batch *batch, int dimensions, bool full, bool bare) { \
        T##_in_blocks_with(batch, dimensions, full, bare, NULL); \
    } \
    SINEW_INLINE void T##_evenly(const sinew_batch *batch, int dimensions, bool full, bool bare) { \
        const sinew_cursor at = {batch->columns, batch->offsets, 0, 0, dimensions, full, bare, NULL}; \
        const T first = T##_load(at, 0); \
        T##_in_blocks_with(batch, dimensions, full, bare, &first); \
    } \
    SINEW_KERNEL_SET(T, singly, one, ) \
    SINEW_FOR_EACH_ISA(SINEW_EVEN_KERNELS, T) \
    SINEW_FOR_EACH_ISA(SINEW_KERNEL_SET, T, in_blocks) \
    SINEW_C_LINKAGE SINEW_TRACE_LINKAGE sinew_trace sinew_trace_##T; \
    SINEW_FULFIL(sinew_kernels, T##_kernels, {SINEW_KERNEL_NAMES(T, one), SINEW_BY_ISA(SINEW_KERNEL_NAMES, T), \
                                              SINEW_BY_ISA(SINEW_EVEN_NAMES, T), sinew_trace_##T, (sinew_test *)idle_}) \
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
