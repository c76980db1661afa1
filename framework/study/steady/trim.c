// Trimming is the search for the nearest equilibrium of a larger model. In that, each input is wired to a state, whose
// rate is the error in one target. So its derivatives are exact, and an input may be anything that takes a wire.
#include "study/steady/trim.h"

#include "model/cells.h"
#include "study/frozen.h"

#define TRIMMER "sinew_trim"

typedef struct trimming {
    sinew_sim *sim;
    const sinew_steady_request *request;
    size_t count;
    double *values;     // of the inputs
    const char **names; // of their states
    const char **errors;
    double *states; // of the model, in the user's order
    size_t state_count;
    size_t wired; // inputs, so far
    bool added;
} trimming;

static size_t length_of(const char *const *list) {
    size_t count = 0;
    while (list && list[count]) count++;
    return count;
}

static void read_input(const trimming *work, size_t index) {
    sinew_sim *sim = work->sim;
    const char *path = work->request->trim[index];
    const uint32_t *cells = NULL;
    const sinew_variable *variable = sinew_find_cells(sim, path, &cells, &(size_t){0});
    if (variable->field.role == SINEW_STATE || !sinew_is_settable(variable))
        sinew_refuse(&sim->model.fault, NULL, "%s is %s, and only an input or a param can be trimmed", path,
                     variable->field.role == SINEW_STATE ? "a state" : "computed");
    for (size_t k = 0; k < index; k++)
        if (sinew_same_text(path, work->request->trim[k]))
            sinew_refuse(&sim->model.fault, NULL, "'%s' is asked for twice", path);
    sinew_pass_on(sim, sinew_get(sim, path, &work->values[index], 1));
}

static const char *read_target(sinew_sim *sim, const char *text) {
    sinew_arena *scratch = &sim->model.scratch;
    const char *sign = sinew_find_assignment(text);
    if (!sign) sinew_refuse(&sim->model.fault, NULL, "a target is EXPR=VALUE, such as car.v=30, and '%s' is not", text);
    const char *sides[] = {sinew_copy_text(scratch, text, (size_t)(sign - text)), sign + 1};
    for (size_t k = 0; k < 2; k++) sinew_pass_on(sim, sinew_get(sim, sides[k], &(double){0}, 1));
    return sinew_print(scratch, "( %s ) - ( %s )", sides[0], sides[1]);
}

// ---- The states, from one build to the next ----

// Those of the trimmer come last, and are the inputs.
static void save_states(trimming *work) {
    sinew_model *model = &work->sim->model;
    const sinew_state_list list = sinew_list_states(model);
    work->state_count = list.count - work->wired;
    work->states = SINEW_NEW(&model->scratch, double, list.count);
    for (size_t k = 0; k < list.count; k++) work->states[k] = model->state.cells[list.items[k] + SINEW_FIRST_STATE];
    memcpy(work->values, work->states + work->state_count, work->wired * sizeof *work->values);
}

static void restore_states(const trimming *work) {
    sinew_model *model = &work->sim->model;
    sinew_make_ready(work->sim);
    if (!work->states) return;
    const sinew_state_list list = sinew_list_states(model);
    if (list.count != work->state_count + work->wired)
        sinew_refuse(&model->fault, NULL, "trimming cannot change the number of states");
    for (size_t k = 0; k < work->state_count; k++)
        model->state.cells[list.items[k] + SINEW_FIRST_STATE] = work->states[k];
    sinew_note_write(work->sim);
}

// ---- The larger model ----

static void add_trimmer(trimming *work) {
    sinew_sim *sim = work->sim;
    sinew_arena *scratch = &sim->model.scratch;
    sinew_value *starts = SINEW_NEW(scratch, sinew_value, 2 * work->count), *rates = starts + work->count;
    for (size_t k = 0; k < work->count; k++) {
        char *text = SINEW_NEW(scratch, char, SINEW_NUMBER_SIZE + 1);
        sinew_print_number(text, work->values[k]);
        starts[k] = (sinew_value){.key = work->names[k], .text = text};
        rates[k] = (sinew_value){.key = work->names[k], .text = work->errors[k]};
    }
    const sinew_value keys[] = {{.key = "type", .text = "Equations"},
                                {.key = "states", .kind = SINEW_MAP, .count = (uint32_t)work->count, .items = starts},
                                {.key = "der", .kind = SINEW_MAP, .count = (uint32_t)work->count, .items = rates}};
    sinew_pass_on(
        sim, sinew_module_entry(sim, &(sinew_value){.key = TRIMMER, .kind = SINEW_MAP, .count = 3, .items = keys}));
    work->added = sim->spec.wired_params = true;
    for (; work->wired < work->count; work->wired++)
        sinew_pass_on(sim, sinew_set(sim, work->request->trim[work->wired],
                                     sinew_print(scratch, TRIMMER ".%s", work->names[work->wired])));
}

// Leaves the inputs at their values.
static void remove_trimmer(trimming *work, bool wired_params) {
    sinew_sim *sim = work->sim;
    sinew_start_afresh(sim);
    for (; work->wired > 0; work->wired--) {
        const char *path = work->request->trim[work->wired - 1];
        sinew_pass_on(sim, sinew_unset(sim, path));
        sinew_pass_on(sim, sinew_set_number(sim, path, work->values[work->wired - 1]));
    }
    if (work->added) sinew_pass_on(sim, sinew_remove(sim, TRIMMER));
    work->added = false;
    sim->spec.wired_params = wired_params;
}

static void search(trimming *work, sinew_goal goal) {
    sinew_frozen frozen = sinew_freeze(work->sim, "trim");
    sinew_begin_stage(&frozen, 0.5);
    sinew_search_equilibrium(&frozen, goal);
    save_states(work);
}

static void search_with_trimmer(void *context) {
    add_trimmer(context);
    restore_states(context);
    search(context, SINEW_ROOT);
}

static void search_as_it_is(void *context) {
    search(context, SINEW_NEAREST);
}

// Returns whether it succeeds, and raises what is no mere failure of the search.
static bool attempt(trimming *work, void (*way)(void *)) {
    sinew_fault *fault = &work->sim->model.fault;
    const bool wired_params = work->sim->spec.wired_params;
    const sinew_status status = sinew_try(fault, way, work);
    const char *message = sinew_print(&work->sim->model.scratch, "%s", fault->message);
    const bool stopped = work->sim->stopped;
    remove_trimmer(work, wired_params);
    if (status != SINEW_INVALID && !stopped) return status == SINEW_OK;
    memcpy(fault->message, message, strlen(message) + 1);
    fault->status = status;
    sinew_raise_again(fault);
}

// A start that is slack or flat may give Newton's method no hold, so the second try is from the model's equilibrium.
void sinew_trim(sinew_sim *sim, const sinew_steady_request *request) {
    sinew_arena *scratch = &sim->model.scratch;
    const size_t count = length_of(request->trim), targets = length_of(request->targets);
    if (count != targets)
        sinew_refuse(&sim->model.fault, NULL, "trimming needs as many inputs as targets, and has %zu and %zu", count,
                     targets);
    if (count == 0) return;
    if (sim->model.running) sinew_refuse(&sim->model.fault, NULL, "a model is trimmed before it runs; reset it first");
    trimming work = {.sim = sim,
                     .request = request,
                     .count = count,
                     .values = SINEW_NEW(scratch, double, count),
                     .names = SINEW_NEW(scratch, const char *, count),
                     .errors = SINEW_NEW(scratch, const char *, count)};
    for (size_t k = 0; k < count; k++) {
        read_input(&work, k);
        work.names[k] = sinew_print(scratch, TRIMMER "%zu", k);
        work.errors[k] = read_target(sim, request->targets[k]);
    }
    if (!attempt(&work, search_with_trimmer) &&
        !(attempt(&work, search_as_it_is) && attempt(&work, search_with_trimmer)))
        sinew_raise(&sim->model.fault, SINEW_FAILED, NULL,
                    "found no equilibrium that meets the targets: they may be out of reach, or not depend on what is "
                    "trimmed. If they can be met, start nearer");
    restore_states(&work);
}
