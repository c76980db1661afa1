// Running a coupled model: inputs, outputs and snapshots.
#include "api/couple/coupling.h"

#include "base/hash.h"

#include <stdlib.h>

typedef struct exchange {
    sinew_sim *sim;
    void (*work)(struct exchange *job, sinew_coupling *coupling);
    bool was_paused;
    const double *inputs;
    double *outputs;
    double time, slack;
    bool stopped;
    const void *given; // a snapshot
    void *made;        // from malloc
    size_t size;
} exchange;

// ---- Pauses ----

void sinew_forget_pause(sinew_sim *sim) {
    sim->paused = false;
    sim->before_cues = NULL;
    if (!sim->coupling) return;
    sinew_lookahead *ahead = &sim->coupling->ahead;
    ahead->open = ahead->brief = ahead->expects_change = false;
    sinew_forget_unticked(ahead);
}

static void end_open_step(void *ahead) {
    sinew_end_open_step(ahead);
}

sinew_status sinew_end_pause(sinew_sim *sim) {
    sim->paused = false;
    const sinew_status status = sinew_guard(sim, end_open_step, &sim->coupling->ahead);
    sinew_forget_pause(sim);
    return status;
}

static void read_inputs(sinew_sim *sim, sinew_coupling *coupling) {
    for (size_t k = 0; k < coupling->input_count; k++)
        sinew_pass_on(sim, sinew_read(sim, coupling->handles[k], &coupling->applied[k]));
}

// Other calls may have changed anything since the latest of these.
static void do_work(void *context) {
    exchange *job = context;
    sinew_coupling *coupling = sinew_coupling_of(job->sim);
    if (!job->was_paused) {
        sinew_make_ready(job->sim);
        read_inputs(job->sim, coupling);
        coupling->time = job->sim->time;
        coupling->slack = 0;
    }
    job->work(job, coupling);
}

// A call that is refused leaves the run as it was, unless it is the model that turns out wrong.
static sinew_status perform(exchange *job) {
    sinew_sim *sim = job->sim;
    job->was_paused = sim->paused;
    sim->paused = false;
    const sinew_status status = sinew_guard_updates(sim, do_work, job);
    sim->paused = status == SINEW_OK || (status == SINEW_INVALID && job->was_paused && sim->built && !sim->changed);
    if (sim->paused) return status;
    sinew_forget_pause(sim);
    sim->plan.evaluated = sim->timeline.settled = false;
    return status;
}

// ---- Inputs and outputs ----

static bool has_new_input(sinew_sim *sim, const sinew_coupling *coupling, const double *inputs) {
    bool found = false;
    for (size_t k = 0; inputs && k < coupling->input_count; k++) {
        if (isnan(inputs[k])) sinew_refuse(&sim->model.fault, NULL, "input %zu is not a number", k);
        found |= inputs[k] != coupling->applied[k];
    }
    return found;
}

// Setting an input to what it was changes no step. A new value holds from its instant on, so the ticks there run again.
static void apply_inputs(sinew_sim *sim, sinew_coupling *coupling, const double *inputs) {
    if (!has_new_input(sim, coupling, inputs)) return;
    const bool unticked = sinew_untick(&coupling->ahead);
    for (size_t k = 0; k < coupling->input_count; k++) {
        if (!unticked && inputs[k] == coupling->applied[k]) continue;
        sinew_end_open_step(&coupling->ahead);
        coupling->applied[k] = inputs[k];
        sinew_pass_on(sim, sinew_write(sim, coupling->handles[k], inputs[k]));
        sim->timeline.jumped = coupling->ahead.expects_change = true;
    }
    if (unticked) sinew_tick_again(&coupling->ahead);
}

static void advance(exchange *job, sinew_coupling *coupling) {
    sinew_sim *sim = job->sim;
    if (!(job->slack >= 0) || isnan(job->time) ||
        sinew_precedes(sim, job->time + job->slack + coupling->slack, coupling->time))
        sinew_refuse(&sim->model.fault, NULL, "the run is at t = %.15g, and cannot advance to %.15g with a slack of %g",
                     coupling->time, job->time, job->slack);
    apply_inputs(sim, coupling, job->inputs);
    job->stopped = !sinew_advance_to(&coupling->ahead, job->time, job->slack);
    coupling->time = job->stopped ? sim->time : fmin(job->time, sim->model.run.end);
    coupling->slack = job->slack;
}

sinew_status sinew_advance(sinew_sim *sim, const double *inputs, double time, double slack, bool *stopped) {
    exchange job = {.sim = sim, .work = advance, .inputs = inputs, .time = time, .slack = slack};
    const sinew_status status = perform(&job);
    *stopped = job.stopped;
    return status;
}

static void prepare_to_read(const exchange *job, sinew_coupling *coupling) {
    sinew_sim *sim = job->sim;
    apply_inputs(sim, coupling, job->inputs);
    if (!coupling->ahead.open) sinew_set_plan_time(&sim->plan, sim->time, sim->time);
}

static void read_outputs(exchange *job, sinew_coupling *coupling) {
    sinew_sim *sim = job->sim;
    prepare_to_read(job, coupling);
    double *output = job->outputs;
    for (size_t k = 0; k < coupling->outputs->watches.count; k++) {
        sinew_watch *watch = coupling->outputs->watches.items[k];
        sinew_compute_watch(sim, watch);
        for (size_t index = 0; index < sinew_numbers_in(watch); index++)
            *output++ = sim->model.state.cells[watch->cells[index]];
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): read_outputs() writes them
sinew_status sinew_read_outputs(sinew_sim *sim, const double *inputs, double *outputs) {
    return perform(&(exchange){.sim = sim, .work = read_outputs, .inputs = inputs, .outputs = outputs});
}

static void read_jacobian(exchange *job, sinew_coupling *coupling) {
    prepare_to_read(job, coupling);
    sinew_differentiate_outputs(job->sim, job->outputs);
}

// NOLINTNEXTLINE(readability-non-const-parameter): read_jacobian() writes it
sinew_status sinew_read_jacobian(sinew_sim *sim, const double *inputs, double *jacobian) {
    return perform(&(exchange){.sim = sim, .work = read_jacobian, .inputs = inputs, .outputs = jacobian});
}

// ---- Snapshots: a checkpoint, and then how to get from it to the host's time ----

// It holds no padding, so it can be kept as it is.
typedef struct bookmark {
    double time, slack;
    uint64_t behind;                // the checkpoint is from the start of the fixed step, or from before the ticks
    uint64_t brief, expects_change; // as in sinew_lookahead
    uint64_t stopping;              // a module has asked for a stop
    uint64_t check;
} bookmark;

static uint64_t check_of(const bookmark *mark) {
    return sinew_mix_bytes(0, mark, offsetof(bookmark, check));
}

static void catch_up(sinew_lookahead *ahead, const bookmark *mark) {
    ahead->expects_change = mark->brief;
    if (mark->behind) sinew_advance_to(ahead, mark->time, mark->slack);
    ahead->expects_change = mark->expects_change;
}

static bookmark mark_place(const sinew_coupling *coupling) {
    const sinew_lookahead *ahead = &coupling->ahead;
    return (bookmark){.time = coupling->time,
                      .slack = coupling->slack,
                      .behind = (ahead->open && !ahead->sim->solver.integrator->controlled) || sinew_can_untick(ahead),
                      .brief = ahead->brief,
                      .expects_change = ahead->expects_change};
}

static void take_snapshot(exchange *job, sinew_coupling *coupling) {
    sinew_sim *sim = job->sim;
    sinew_lookahead *ahead = &coupling->ahead;
    bookmark mark = mark_place(coupling);
    const bool unticked = sinew_can_untick(ahead);
    if (!unticked) sinew_leave_open_step(ahead);
    mark.stopping = sim->model.state.stop_requested;
    mark.check = check_of(&mark);
    const sinew_status status = unticked ? SINEW_OK : sinew_save_to_memory(sim, &job->made, &job->size);
    if (!unticked) catch_up(ahead, &mark);
    sinew_pass_on(sim, status);

    if (unticked) job->size = ahead->unticked_size;
    char *bytes = realloc(job->made, job->size + sizeof mark);
    if (!bytes) sinew_out_of_memory(&sim->model.fault);
    job->made = unticked ? memcpy(bytes, ahead->unticked, job->size) : bytes;
    memcpy(bytes + job->size, &mark, sizeof mark);
    job->size += sizeof mark;
}

sinew_status sinew_take_snapshot(sinew_sim *sim, void **bytes, size_t *size) {
    exchange job = {.sim = sim, .work = take_snapshot};
    const sinew_status status = perform(&job);
    if (status != SINEW_OK) free(job.made);
    *bytes = status == SINEW_OK ? job.made : NULL;
    *size = status == SINEW_OK ? job.size : 0;
    return status;
}

static void restore_snapshot(exchange *job, sinew_coupling *coupling) {
    sinew_sim *sim = job->sim;
    bookmark mark = {0}, before = mark_place(coupling);
    const size_t size = job->size - sizeof mark;
    if (job->given && job->size > sizeof mark) memcpy(&mark, (const char *)job->given + size, sizeof mark);
    if (mark.check != check_of(&mark)) sinew_refuse(&sim->model.fault, NULL, "the snapshot is cut short or damaged");
    sinew_leave_open_step(&coupling->ahead);
    const sinew_status status = sinew_resume_from_memory(sim, job->given, size);
    if (status == SINEW_INVALID) catch_up(&coupling->ahead, &before);
    sinew_pass_on(sim, status);

    sinew_forget_unticked(&coupling->ahead);
    sim->model.state.stop_requested = mark.stopping;
    coupling->time = mark.time;
    coupling->slack = mark.slack;
    read_inputs(sim, coupling);
    catch_up(&coupling->ahead, &mark);
}

sinew_status sinew_restore_snapshot(sinew_sim *sim, const void *bytes, size_t size) {
    return perform(&(exchange){.sim = sim, .work = restore_snapshot, .given = bytes, .size = size});
}
