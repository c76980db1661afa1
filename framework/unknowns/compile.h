// What a compiler can take over from the unknowns. The plan must have some.
#ifndef SINEW_UNKNOWNS_COMPILE_H
#define SINEW_UNKNOWNS_COMPILE_H

#include "plan/plan.h"
#include "solve/elimination.h"
#include "unknowns/routine.h"

typedef struct sinew_used_elimination {
    sinew_elimination *program;
    uint32_t lanes;
} sinew_used_elimination;

typedef SINEW_LIST_OF(sinew_used_elimination) sinew_eliminations;

// These give what runs in every evaluation, or else all. The second is in scratch memory.
sinew_routines sinew_routines_of(const sinew_plan *plan, bool of_stages);
sinew_eliminations sinew_list_eliminations(const sinew_plan *plan, bool of_stages);
// A hash of what a projection would measure and how it would move the states, which it leaves as they are.
uint64_t sinew_hash_projection(const sinew_plan *plan);

#endif
