// Laws in which the members of a link to many act on each other.
#ifndef SINEW_GROUP_H
#define SINEW_GROUP_H

#include <sinew/descriptor.h>

// In place of SINEW_UPDATE, for a type with a link to many whose members act on each other. It gets all `group->count`
// members of one instance, and `self` holds columns: self->k[member], self->body.s[axis][member]. Every vec has three
// axes; those beyond the model's read as zero. It must be pure too, but has services of its own.
#define SINEW_UPDATE_GROUP(Name) SINEW_DEFINE_FOR_GROUP(Name, group_update, void, )

// The next three get the same columns, in any type with a link to many, and write none of them.

// Returns how long the members can go on at their present rates with nothing coming and going unseen, or
// INFINITY. Error control keeps within that, as seen from both ends of a step, unless it knows the law's switches. If
// the hook reads any wires, it gets `group->rates`.
#define SINEW_LIMIT_STEP(Name) SINEW_DEFINE_FOR_GROUP(Name, step_limit, real, return )
// Returns the longest fixed step that resolves what the members may meet in the next `group->ahead` seconds, which may
// be INFINITY, and sets `group->culprit`. A run fails before it takes a longer step.
#define SINEW_NEED_STEP(Name) SINEW_DEFINE_FOR_GROUP(Name, step_need, real, return )
// Returns what is wrong with the members as a whole, to follow the module's name, or NULL. It runs at the start, unless
// a wire or an event may yet change what it reads.
#define SINEW_CHECK_GROUP(Name) SINEW_DEFINE_FOR_GROUP(Name, group_check, const char *, return )

// ---- Switches between pairs ----
// With these two, error control finds on its dense output where each pair of a SINEW_UPDATE_GROUP begins and ceases to
// act. Within a step it may hold the switches, so that the law is smooth: while `group->held` is not NULL, exactly the
// pairs in `group->records` act, each by the law for a positive second function if it is `held`, or else by the other.

// Lists in ascending order the pairs that may act in some stretch of time, and sets `group->near_count`. Over that,
// each number is self + x*drifts, give or take its `reaches`, as x goes from -1 to 1. NULL asks for a shorter stretch.
#define SINEW_NEAR_PAIRS(Name) SINEW_DEFINE_FOR_GROUP(Name, near_pairs, const sinew_pair *, return )
// Gives the switching functions of `group->pair`, and how far rounding may move them. Give them in the unit of its
// numbers, if it has any: error control does not chase those far below the rounding of the first.
#define SINEW_SWITCH_PAIR(Name) SINEW_DEFINE_FOR_GROUP(Name, switch_pair, sinew_pair_switches, return )

// Gives such a group three numbers for each pair that acts, which start at zero. The update reads them in
// `group->records`. They go into checkpoints, and outlive changes to the model.
//
// Under error control they are states, and the update writes their derivatives to `group->record_rates`. Under fixed
// steps it advances them itself by `group->elapsed`: whenever sinew_new_records() gives it room, it writes there what
// they have become, in ascending order, and sets `group->new_record_count`. Those from the last evaluation of each step
// are kept.
#define SINEW_REMEMBERS_PAIRS(Name) SINEW_FULFIL(bool, Name##_remembers_pairs, true)
// Room for so many; or NULL if none are wanted now, or memory runs out.
SINEW_API sinew_pair_record *sinew_new_records(sinew_group *group, size_t most);

// Whether any member has the variable that this column of an optional port stands for.
SINEW_API bool sinew_group_has(const sinew_group *group, const double *column);

// ---- Working memory and threads ----
// The memory is for speed alone. It can be forgotten between any two calls, and sees trial states in any order, so
// no bit of a result may depend on what it holds. These services always return, and give NULL if memory runs out.

// The instance's working data: `size` zeroed bytes at the first call, and the same bytes afterwards.
SINEW_API void *sinew_group_data(sinew_group *group, size_t size);
// Zeroed memory that lasts as long as the working data.
SINEW_API void *sinew_group_allocate(sinew_group *group, size_t count, size_t size);
// Calls work(context, 0 ... count - 1), in any order and on any threads, and waits. `work` may call no service.
SINEW_API void sinew_group_share(sinew_group *group, size_t count, void (*work)(void *context, size_t part),
                                 void *context);

#endif
