// Write a module: declare its variables and links once, then give the law for one instance.
//
//     SINEW_MODULE(Thruster, "Pushes a body upward",
//         INPUT(real, thrust, "N", "force", REQUIRED),
//         LINK(body, ADD(vec, f)))
//
//     SINEW_UPDATE(Thruster) {
//         self->body.f = upward(self->body.f, self->thrust);
//     }
//
// The framework runs that law over many instances at once, in one, two or three dimensions.
//
// This file has what most modules need. The rest comes with it, from the headers that services.h lists.
#ifndef SINEW_MODULE_H
#define SINEW_MODULE_H

#include <sinew/elementary.h>
#include <sinew/machinery.h>
#include <sinew/services.h>
#include <sinew/vec.h>

// Defines the struct `Name`, which has the fields below and the time `t`, and the descriptor `sinew_type_Name`.
#define SINEW_MODULE(Name, doc, ...) SINEW_DEFINE_TYPE(Name, #Name, 0, NULL, doc, __VA_ARGS__)

// ---- Fields ----
// After the name come a unit, a description and any options. `shape` is one of
//   real, vec, axial, quat
//   array(4), matrix(2, 3)                 self->x[i], self->A[i][j]
//   sized_array(n), sized_matrix(n, m)     the same, where each size is a GIVEN_SIZE or a number
//   int, bool
//   choice(dry, wet)                       an int, which equals Name_field_dry or Name_field_wet

// A constant or a wire.
#define INPUT(shape, name, ...) (GIVEN, SINEW_INPUT, shape, name, __VA_ARGS__)
// Integrated over time. `derivative` is another variable: an output, an input, a sum or a state declared later.
#define STATE(shape, name, derivative, ...) (STATE, shape, name, derivative, __VA_ARGS__)
// Written by the update.
#define OUTPUT(shape, name, ...) (OUTPUT, shape, name, __VA_ARGS__)
// The total of what other modules ADD to it.
#define SUM(shape, name, ...) (SUM, shape, name, __VA_ARGS__)
// Whatever holds `residual`, an output or a sum of the same shape, at zero. A value given to it is the first guess.
#define UNKNOWN(shape, name, residual, ...) INPUT(shape, name, __VA_ARGS__, SINEW_DOT(zero) = #residual)
// Memory, written by SINEW_INIT, SINEW_STEP and SINEW_TICK.
#define HELD(shape, name, ...) (GIVEN, SINEW_HELD, shape, name, __VA_ARGS__)
// The int `self->name`, which sized arrays name. The model gives it, or else it follows from the values of those
// arrays.
#define GIVEN_SIZE(name, ...) (SIZING, name, __VA_ARGS__)

// Another module, of any type that has the variables listed.
#define LINK(name, ...) (LINK, SINEW_ONE, name, __VA_ARGS__)
// Also takes a selection or a list, and runs the update for each member.
#define LINK_EACH(name, ...) (LINK, SINEW_EACH, name, __VA_ARGS__)
// As LINK_EACH. Left out, it means every module at this level or below that fits.
#define LINK_ALL(name, ...) (LINK, SINEW_ALL, name, __VA_ARGS__)
#define READ(shape, name) (READ, shape, name, false)
// Starts each update at zero; what the update leaves in it is added to the target's SUM.
#define ADD(shape, name) (ADD, shape, name, false)
// Gets the opposite of what the update adds to the same variable through the link `other`, by Newton's third law.
#define REACT(shape, name, other) (REACT, shape, name, other)
// Says what the link is for, to those who get it wrong: NEEDS("a body that can turn").
#define NEEDS(text) (NEEDS, text)

// ---- Options ----

#define REQUIRED SINEW_DOT(required) = true
#define DEFAULT(...) SINEW_DOT(fallback) = #__VA_ARGS__
#define NOT_NEGATIVE SINEW_DOT(bound) = SINEW_NOT_NEGATIVE
#define POSITIVE SINEW_DOT(bound) = SINEW_POSITIVE
// No longer an option. This names a member that does not exist, so that the compiler's error says what to do.
#define SELDOM SINEW_DOT(SELDOM_is_found_from_the_law_now_so_delete_it_see_CHANGELOG) = true
// An UNKNOWN is a plain input, with no equation, where the model gives it; or where it leaves out that other input.
#define UNLESS_GIVEN SINEW_DOT(unless_given) = true
#define ONLY_WITH(input) SINEW_DOT(only_with) = #input
// Names the likely cause, for when the equations do not determine this UNKNOWN.
#define IF_UNDETERMINED(text) SINEW_DOT(if_undetermined) = text
// SINEW_INIT gives this input or state its value when the model does not.
#define INFERRED SINEW_DOT(inferred) = true

// ---- The law ----

// Computes the outputs and what to add through links. It must be pure: it runs at trial states, on any thread,
// sometimes twice and sometimes not at all.
#define SINEW_UPDATE(Name) SINEW_DEFINE_UPDATE(Name, NULL)

// ---- Hooks, which get `self` and the `module` that services.h takes ----

// Once at the start: writes the HELD and INFERRED variables.
#define SINEW_INIT(Name) SINEW_DEFINE_HOOK(Name, init, Name##_writable)
// Once the inputs and states have their first values: may call sinew_fail().
#define SINEW_CHECK(Name) SINEW_DEFINE_HOOK(Name, check, const Name)
// After each accepted step: may write HELD variables and states.
#define SINEW_STEP(Name) SINEW_DEFINE_HOOK(Name, step, Name##_writable)

#endif
