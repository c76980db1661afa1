// For models larger than the cache: the calls of an evaluation, each with the memory that it touches. From these the
// plan makes programs that go through memory once for several evaluations, and ask for it ahead of need.
#ifndef SINEW_PLAN_JOB_H
#define SINEW_PLAN_JOB_H

#include "plan/plan.h"
#include "plan/schedule.h"

enum { SINEW_PATCH_ROWS = 128 };

// A stretch of SINEW_PATCH_ROWS rows of one variable, or as many cells of an intermediate result.
typedef struct sinew_touch {
    uint32_t patch; // numbers them all
    uint32_t cell;  // its first
    const sinew_variable *variable;
    sinew_access_kind kind;
} sinew_touch;

typedef struct sinew_job {
    sinew_call call;
    const char *data, *data_end; // what the call reads of the plan itself
    uint32_t phase, tile;
    bool adds;
    const sinew_touch *touches;
    size_t touch_count;
} sinew_job;

typedef struct sinew_jobs {
    SINEW_LIST_OF(sinew_job) list;
    uint32_t *first_patch; // by region
    uint32_t patch_count;
} sinew_jobs;

// NULL for a model that stays in the cache anyway, or that has a group, which one stage must finish before the next.
sinew_jobs *sinew_make_jobs(sinew_plan *plan);
// Adds a call of the minimal program, made from some units, whose data was taken from the plan's arena since `data`.
void sinew_add_job(sinew_plan *plan, sinew_call call, const sinew_unit *first, const sinew_unit *end, const char *data);
sinew_touch sinew_touch_of(const sinew_plan *plan, uint32_t cell, sinew_access_kind kind);
// As sinew_derive(), but with only the jobs that are `chosen`, and on this thread.
void sinew_run_jobs(sinew_plan *plan, const bool *chosen, sinew_sink *sink);

// A job's turn in one of several evaluations.
typedef struct sinew_turn {
    const sinew_job *job;
    uint32_t stage, phase;
} sinew_turn;

// The program that takes the turns in order.
sinew_phased_program sinew_program_of_turns(sinew_plan *plan, const sinew_turn *turns, size_t count);

// Prefetching, for models larger than the last cache too. NULL for others.
typedef struct sinew_prefetcher sinew_prefetcher;
sinew_prefetcher *sinew_make_prefetcher(sinew_plan *plan, const sinew_turn *turns, size_t count);
// The call to make before a turn, in a task that ends before `task_end`. It runs nothing if there is nothing to fetch.
sinew_call sinew_prefetch_before(sinew_prefetcher *prefetcher, size_t turn, size_t task_end);

#endif
