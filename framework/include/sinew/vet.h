// Checks of a declaration. They come before all that it expands to, so that the compiler's first error names the slip.
// Authors of modules need not read this.
#ifndef SINEW_VET_H
#define SINEW_VET_H

#include <sinew/dialect.h>
#include <sinew/each.h>

// NOLINTBEGIN(bugprone-macro-parentheses): arguments are types and member names
// clang-format off
#define SINEW_INSIST(condition, text) __extension__ SINEW_ASSERT(condition, text);
#define SINEW_IS_TEXT(item) (__builtin_strncmp(#item, "\"", 1) == 0 || __builtin_strncmp(#item, "(", 1) == 0)

#define SINEW_VET_TYPE(T, doc, ...) \
    SINEW_INSIST(!SINEW_IS_TUPLE(doc), "after the name " #T " comes a description in quotes, and then the fields") \
    SINEW_INLINE void T##_vet(void) { SINEW_FIELDS(SINEW_VET, T, __VA_ARGS__) }

// A name must be no more than that: `P[3]` would make a struct that the columns do not match.
#define SINEW_VET_NAME(name) { \
        SINEW_INSIST(!SINEW_IS_TEXT(name), "write the name of a field without quotes, after its shape: INPUT(real, k, ...)") \
        struct sinew_named { char name; }; \
        SINEW_INSIST(sizeof(struct sinew_named) == 1, #name ": a name cannot be an array or a pointer; use the shape array(n) or matrix(m, n), or DATA") \
    }
#define SINEW_VET_SHAPE(shape, name) \
    SINEW_INSIST(SINEW_IS_TUPLE(SINEW_SHAPE_##shape), #shape " is not a shape; use real, vec, int, bool, choice(a, b), array(n) or matrix(m, n)") \
    SINEW_VET_NAME(name)
#define SINEW_VET_VARIABLE(shape, name, unit, doc, ...) \
    SINEW_VET_SHAPE(shape, name) \
    SINEW_INSIST(__builtin_strcmp(#name, "t") != 0, "t is the time, which every module has as self->t; choose another name") \
    SINEW_INSIST(SINEW_IS_TEXT(unit) && SINEW_IS_TEXT(doc), #name " needs a unit and then a description, each in quotes, before any option")

#define SINEW_VET_GIVEN(T, role, shape, name, ...) SINEW_VET_VARIABLE(shape, name, __VA_ARGS__, , )
#define SINEW_VET_STATE(T, shape, name, rate, ...) \
    SINEW_INSIST(!SINEW_IS_TEXT(rate), "the state " #name " needs the name of its derivative before its unit: STATE(real, s, v, ...)") \
    SINEW_VET_VARIABLE(shape, name, __VA_ARGS__, , )
#define SINEW_VET_OUTPUT(T, shape, name, ...) SINEW_VET_VARIABLE(shape, name, __VA_ARGS__, , )
#define SINEW_VET_SUM SINEW_VET_OUTPUT
#define SINEW_VET_SETTING(...)
#define SINEW_VET_SIZING(T, name, ...) SINEW_VET_NAME(name)
#define SINEW_VET_PRIVATE(...)
#define SINEW_VET_LINK(T, reach, name, ...) SINEW_VET_NAME(name) SINEW_PORTS(SINEW_VET_PORT, (T, name), __VA_ARGS__)
#define SINEW_VET_READ(...) SINEW_INSIST(0, "READ, ADD, REACT and NEEDS belong inside a link: LINK(body, READ(vec, s), ADD(vec, f))")
#define SINEW_VET_ADD SINEW_VET_READ
#define SINEW_VET_REACT SINEW_VET_READ
#define SINEW_VET_NEEDS SINEW_VET_READ
#define SINEW_VET_STRANGER(T, text) \
    SINEW_INSIST(sizeof text > 1, "the fields of " #T " have a comma too many") \
    SINEW_INSIST(0, text " is not a field; use INPUT, STATE, OUTPUT, SUM, HELD, SETTING or LINK, with any option inside its brackets")
#define SINEW_VET_CROWDED(T, text) SINEW_INSIST(0, "the fields of " #T " need a comma between them, and no semicolon")

#define SINEW_VET_PORT_READ(T, link, shape, name, ...) SINEW_VET_SHAPE(shape, name)
#define SINEW_VET_PORT_ADD SINEW_VET_PORT_READ
#define SINEW_VET_PORT_REACT SINEW_VET_PORT_READ
#define SINEW_VET_PORT_NEEDS(...)
#define SINEW_VET_PORT_STRANGER(T, link, ...) \
    SINEW_INSIST(0, "the link " #link " takes a list of ports and nothing else: LINK(" #link ", READ(vec, s), ADD(vec, f))")
#define SINEW_VET_PORT_GIVEN SINEW_VET_PORT_STRANGER
#define SINEW_VET_PORT_STATE SINEW_VET_PORT_STRANGER
#define SINEW_VET_PORT_OUTPUT SINEW_VET_PORT_STRANGER
#define SINEW_VET_PORT_SUM SINEW_VET_PORT_STRANGER
#define SINEW_VET_PORT_CROWDED(T, link, ...) SINEW_INSIST(0, "the ports of the link " #link " need a comma between them")
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

#endif
