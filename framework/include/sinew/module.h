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
#ifndef SINEW_MODULE_H
#define SINEW_MODULE_H

#include <sinew/elementary.h>
#include <sinew/follow.h>
#include <sinew/machinery.h>
#include <sinew/services.h>
#include <sinew/vec.h>

// Defines the struct `Name`, which has the fields below and the time `t`, and the descriptor `sinew_type_Name`.
#define SINEW_MODULE(Name, doc, ...) SINEW_DEFINE_TYPE(Name, #Name, 0, NULL, doc, __VA_ARGS__)
// Likewise, for one of several forms of the type that models call `name`. It serves only that many `dimensions`, unless
// that is 0. A form with a `key` serves the instances that give the key, and one with NULL serves the rest.
#define SINEW_FORM(Name, name, dimensions, key, doc, ...)                                                              \
    SINEW_DEFINE_TYPE(Name, name, dimensions, key, doc, __VA_ARGS__)

// ---- Fields ----
// `shape` is real, vec, axial or quat. After the name come a unit, a description and any options.

// A constant or a wire.
#define INPUT(shape, name, ...) (GIVEN, SINEW_INPUT, shape, name, __VA_ARGS__)
// Integrated over time. `derivative` is another variable: an output, an input, a sum or a state declared later.
#define STATE(shape, name, derivative, ...) (STATE, shape, name, derivative, __VA_ARGS__)
// Written by the update.
#define OUTPUT(shape, name, ...) (OUTPUT, shape, name, __VA_ARGS__)
// The total of what other modules ADD to it.
#define SUM(shape, name, ...) (SUM, shape, name, __VA_ARGS__)
// Memory, written by SINEW_INIT, SINEW_STEP and SINEW_TICK.
#define HELD(shape, name, ...) (GIVEN, SINEW_HELD, shape, name, __VA_ARGS__)
// A number that the module finds for itself: SINEW_CONNECT writes it through sinew_own(), and then it never changes.
#define FIXED(shape, name, ...) HELD(shape, name, __VA_ARGS__, SINEW_DOT(fixed) = true)
// `self->data` points to the instance's private data, of this type. Hooks may change it; the update only reads it.
#define DATA(type) (PRIVATE, type)
// Text, a list, a map or an unevaluated expression, for sinew_setting(). It takes a description and options.
#define SETTING(name, ...) (SETTING, name, __VA_ARGS__)
// The setting that gives values to the child array of this name, whose type is `Type` unless it names another.
#define TEMPLATE(name, Type, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(child_type) = #Type)

// Settings that make the module tick: at start + n*period, at a time or a list of times, and as a condition turns true.
// A DEFAULT sees the module's own variables and links: WHEN(full, "the level reaches the brim", DEFAULT(level > brim)).
#define EVERY(name, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(timing) = SINEW_EVERY)
#define AT(name, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(timing) = SINEW_AT)
#define WHEN(name, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(timing) = SINEW_WHEN)
// A setting that maps paths to the values that they get at each tick: DEFAULT([body.v: -e*body.v]).
#define ASSIGNS(name, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(timing) = SINEW_ASSIGNS)

// Another module, of any type that has the variables listed.
#define LINK(name, ...) (LINK, SINEW_ONE, name, __VA_ARGS__)
// Also takes a selection or a list, and runs the update for each member.
#define LINK_EACH(name, ...) (LINK, SINEW_EACH, name, __VA_ARGS__)
// As LINK_EACH. Left out, it means every module at this level or below that fits.
#define LINK_ALL(name, ...) (LINK, SINEW_ALL, name, __VA_ARGS__)
// As LINK_ALL, but two modules of this type may not both find the same member.
#define LINK_ALL_ONCE(name, ...) (LINK, SINEW_ALL_ONCE, name, __VA_ARGS__)
#define READ(shape, name) (READ, shape, name, false)
// Starts each update at zero; what the update leaves in it is added to the target's SUM.
#define ADD(shape, name) (ADD, shape, name, false)
// Gets the opposite of what the update adds to the same variable through the link `other`, by Newton's third law.
#define REACT(shape, name, other) (REACT, shape, name, other)
// Ports that a target need not have. Without the variable the first reads zero, and what the second adds is dropped.
#define MAY_READ(shape, name) (READ, shape, name, true)
#define MAY_ADD(shape, name) (ADD, shape, name, true)
// Says what the link is for, to those who get it wrong: NEEDS("a body that can turn").
#define NEEDS(text) (NEEDS, text)

// ---- Options ----

#define REQUIRED SINEW_DOT(required) = true
#define DEFAULT(...) SINEW_DOT(fallback) = #__VA_ARGS__
#define NOT_NEGATIVE SINEW_DOT(bound) = SINEW_NOT_NEGATIVE
#define POSITIVE SINEW_DOT(bound) = SINEW_POSITIVE
// While this HELD real is positive it replaces run.dt. Of several, the smallest counts.
#define STEP_SIZE SINEW_DOT(timing) = SINEW_STEP_SIZE
// Has `sinew check` list the instances where this input is 0: ZERO_MEANS("fixed").
#define ZERO_MEANS(word) SINEW_DOT(zero_means) = word
// No longer an option. This names a member that does not exist, so that the compiler's error says what to do.
#define SELDOM SINEW_DOT(SELDOM_is_found_from_the_law_now_so_delete_it_see_CHANGELOG) = true
// This input must be the derivative of that one, wherever a wire moves it. The run fails if it is not.
// A real one that the model leaves out is wired to that derivative, where it is known; ask sinew_is_wired().
#define RATE_OF(input) SINEW_DOT(rate_of) = #input
// The model may give this vec as a symmetric 3 by 3 matrix. It then holds the diagonal, and that input yz, zx and xy.
#define OFF_DIAGONAL(input) SINEW_DOT(off_diagonal) = #input
// SINEW_INIT gives this input or state its value when the model does not.
#define INFERRED SINEW_DOT(inferred) = true
// All that an output of an opaque law, or a value from an opaque SINEW_INIT, depends on: FROM(b0.s, b1.s, l0). The
// scheduler can then compute it early, so that a model may feed it back into the module's other inputs. Those may hold
// NaN in the early run. A trace shows this by itself.
#define FROM(...) SINEW_DOT(from) = #__VA_ARGS__
// A TEMPLATE must give this variable, if the children's type has it.
#define INSISTS_ON(variable) SINEW_DOT(insists_on) = #variable
// What SINEW_BUILD gives to the children of a TEMPLATE, so that editors do not ask for it: SUPPLIES(b0, b1, l0).
#define SUPPLIES(...) SINEW_DOT(supplies) = #__VA_ARGS__

// FROM lists count this input only for the instances where the sinew_test holds, so the rest break cycles. The test
// sees the private data and the inputs that stay constant, and NaN for all else.
#define FEEDS_THROUGH_IF(test) SINEW_DOT(feeds_through) = test

// ---- The law ----

// Computes the outputs and what to add through links. It must be pure: it runs at trial states, on any thread,
// sometimes twice and sometimes not at all.
#define SINEW_UPDATE(Name) SINEW_DEFINE_UPDATE(Name, NULL)
// Likewise, for a costly law that is often out of play, as a contact is. `bool idle(const Name *self)` says that it
// would leave every output and addition at zero. Where that holds for a whole batch of instances, it is skipped.
#define SINEW_UPDATE_UNLESS(Name, idle) SINEW_DEFINE_UPDATE(Name, idle)

// In place of SINEW_UPDATE, for a type with a link to many whose members act on each other. It gets all `group->count`
// members of one instance, and `self` holds columns: self->k[member], self->body.s[axis][member]. Every vec has three
// axes; those beyond the model's read as zero. It must be pure too, but has services of its own.
#define SINEW_UPDATE_GROUP(Name) SINEW_DEFINE_FOR_GROUP(Name, group_update, void, )

// The exact derivatives of an opaque update. `self` holds its inputs and results. `d` is the same struct with a change
// in each input and in `t`; give it the changes of the results, to first order. They start at zero. A NaN, as at a
// kink, asks for differences in its place.
#define SINEW_TANGENT(Name) SINEW_DEFINE_TANGENT(Name, Name)
// The same for a SINEW_UPDATE_GROUP. Both hold columns, and those of `self` only what the update reads.
#define SINEW_TANGENT_GROUP(Name) SINEW_DEFINE_TANGENT(Name, Name##_columns)

// These three get the same columns, in any type with a link to many, and write none of them.

// Returns how long the members can go on at their present rates with nothing coming and going unseen, or
// INFINITY. Error control keeps within that, as seen from both ends of a step.
#define SINEW_LIMIT_STEP(Name) SINEW_DEFINE_FOR_GROUP(Name, step_limit, real, return )
// Returns the longest fixed step that resolves what the members may meet in the next `group->ahead` seconds, which may
// be INFINITY, and sets `group->culprit`. A run fails before it takes a longer step.
#define SINEW_NEED_STEP(Name) SINEW_DEFINE_FOR_GROUP(Name, step_need, real, return )
// Returns what is wrong with the members as a whole, to follow the module's name, or NULL. It runs at the start, unless
// a wire or an event may yet change what it reads.
#define SINEW_CHECK_GROUP(Name) SINEW_DEFINE_FOR_GROUP(Name, group_check, const char *, return )

// The law switches where this expression of the module's variables and links crosses zero, as "height - body.s.y" does.
// Error control takes a step again if it crossed and came back. Several go in a list, as in "[a, b]".
#define SINEW_SWITCH_AT_ZERO(Name, expression) SINEW_FULFIL(const char *, Name##_switch, expression)

// ---- Hooks with `self` and `module` ----

// Once at the start: writes the HELD and INFERRED variables.
#define SINEW_INIT(Name) SINEW_DEFINE_HOOK(Name, init, Name##_writable)
// Once the inputs and states have their first values: may call sinew_fail().
#define SINEW_CHECK(Name) SINEW_DEFINE_HOOK(Name, check, const Name)
// Moves the states to the nearest that the inputs allow, after an event or the program has changed something. It is an
// error if it would move them far at the start. Its trace may show that it does nothing while some input is zero. It is
// then skipped while that is so in every instance; and if that input is wired, a far move after a step is an error too.
#define SINEW_CONSTRAIN(Name) SINEW_DEFINE_HOOK(Name, constrain, Name##_writable)
// After each accepted step: may write HELD variables and states.
#define SINEW_STEP(Name) SINEW_DEFINE_HOOK(Name, step, Name##_writable)
// When an EVERY, AT or WHEN says so: may write HELD variables and states.
#define SINEW_TICK(Name) SINEW_DEFINE_HOOK(Name, tick, Name##_writable)

// ---- Hooks with `module` alone, in the order they run; services.h says what each may do ----

// Once for a whole array: adds variables that the model names.
#define SINEW_DECLARE(Name) SINEW_DEFINE_HOOK(Name, declare, void)
// Makes child arrays.
#define SINEW_BUILD(Name) SINEW_DEFINE_HOOK(Name, build, void)
// Once every module exists: adds probes, claims files and asks to observe.
#define SINEW_CONNECT(Name) SINEW_DEFINE_HOOK(Name, connect, void)
#define SINEW_OBSERVE(Name) SINEW_DEFINE_HOOK(Name, observe, void)
// When a run returns, fails or is flushed, and before the module is removed: writes what is buffered.
#define SINEW_FLUSH(Name) SINEW_DEFINE_HOOK(Name, flush, void)
// When a checkpoint is saved, and when it is resumed: passes the private data that change to sinew_keep().
#define SINEW_ARCHIVE(Name) SINEW_DEFINE_HOOK(Name, archive, void)
// Last, if the instance has private data, and even if another hook failed: frees what no service gave.
#define SINEW_RELEASE(Name) SINEW_DEFINE_HOOK(Name, release, void)

#endif
