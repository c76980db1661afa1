#include "plan/job.h"

typedef struct phase {
    const sinew_phased_program *program;
    size_t first_task;
} phase;

static void run_task(void *context, size_t index) {
    const phase *current = context;
    const size_t *ends = current->program->task_ends.items, task = current->first_task + index;
    size_t first = task > 0 ? ends[task - 1] : 0;
    sinew_run_calls(current->program->calls.items + first, ends[task] - first);
}

static void run_phases(sinew_pool *pool, const sinew_phased_program *program, bool timed) {
    if (timed) sinew_pool_begin_round(pool);
    phase current = {program, 0};
    for (size_t k = 0; k < program->phase_ends.count; k++) {
        size_t count = program->phase_ends.items[k] - current.first_task;
        sinew_pool_run(count > 1 ? pool : NULL, count, run_task, &current);
        current.first_task += count;
    }
    if (timed) sinew_pool_end_round(pool);
}

static void set_single_stage(sinew_plan *plan) {
    const double *time = &plan->model->state.cells[SINEW_TIME_CELL];
    for (size_t k = 0; k < plan->subdomain_count; k++) plan->subdomains[k] = (sinew_subdomain){*time, plan->sink};
    plan->stage_times = time;
    plan->stage_sinks = &plan->sink;
}

static void run_large(sinew_plan *plan, const sinew_phased_program *program) {
    set_single_stage(plan);
    run_phases(plan->pool, program, program == &plan->minimal && !sinew_can_derive_stages(plan));
}

static inline void run(sinew_plan *plan, const sinew_phased_program *program) {
    if (plan->pool || plan->jobs)
        run_large(plan, program);
    else
        sinew_run_calls(program->calls.items, program->calls.count);
}

static inline void zero_sums(sinew_plan *plan) {
    sinew_model *model = plan->model;
    if (plan->sums_in_use)
        memset(model->state.cells + model->graph->states_end, 0,
               (model->graph->sums_end - model->graph->states_end) * sizeof(double));
}

static void derive_restrained(sinew_plan *plan, sinew_sink *sink) {
    sinew_evaluate(plan);
    plan->restraint->apply(plan->restraint);
    plan->sums_in_use = plan->evaluated = false;
    plan->sink = sink;
    run(plan, &plan->finishing);
    plan->restraint->undo(plan->restraint);
}

__attribute__((noinline)) static void derive_in_general(sinew_plan *plan, sinew_sink *sink) {
    if (plan->restraint) {
        derive_restrained(plan, sink);
        return;
    }
    if (plan->amendment) sinew_evaluate(plan);
    const sinew_phased_program *program = plan->evaluated ? &plan->finishing : &plan->minimal;
    if (!plan->evaluated) zero_sums(plan);
    plan->evaluations += !plan->evaluated;
    plan->sums_in_use = plan->evaluated = false;
    plan->sink = sink;
    run(plan, program);
}

void sinew_derive(sinew_plan *plan, sinew_sink *sink) {
    if (sinew_derives_plainly(plan))
        sinew_derive_plainly(plan, sink);
    else
        derive_in_general(plan, sink);
}

// An evaluation at hand goes unused: its additions came in another order, and observing must not change a bit.
void sinew_derive_stages(sinew_plan *plan, const double *times, sinew_sink *const *sinks) {
    zero_sums(plan);
    plan->evaluations += plan->fused_stages;
    plan->sums_in_use = plan->evaluated = false;
    plan->stage_times = times;
    plan->stage_sinks = sinks;
    run_phases(plan->pool, &plan->fused, true);
}

void sinew_run_jobs(sinew_plan *plan, const bool *chosen, sinew_sink *sink) {
    zero_sums(plan);
    plan->sums_in_use = true; // the jobs that would zero some of them are left out
    plan->sink = sink;
    set_single_stage(plan);
    for (size_t k = 0; k < plan->jobs->list.count; k++)
        if (chosen[k]) sinew_run_calls(&plan->jobs->list.items[k].call, 1);
}

void sinew_evaluate(sinew_plan *plan) {
    if (plan->evaluated && !plan->shown) return;
    plan->shown = false;
    zero_sums(plan);
    plan->evaluations++;
    plan->sums_in_use = plan->evaluated = true;
    run(plan, &plan->full);
    if (plan->amendment) plan->amendment->amend(plan->amendment);
}

void sinew_evaluate_shown(sinew_plan *plan) {
    if (plan->evaluated && plan->shown) return;
    sinew_evaluate(plan);
    if (!plan->restraint) return;
    plan->restraint->show(plan->restraint);
    plan->shown = true;
}
