#include "model/cells.h"
#include "model/hooks/following.h"
#include "model/table.h"
#include "study/linear/linearization.h"
#include "study/steady/trim.h"
#include "study/sweep/axes.h"

#include "model/nodes/purity.h"

#include <math.h>

enum { MOST_FREQUENCIES = 1000000, MOST_NUMBERS = 100000000, PLOTTED_SHAPES = 12, PLOTTED_FREQUENCIES = 400 };

// ---- States ----

static bool is_at_rest(const sinew_frozen *frozen, uint32_t of_state) {
    const sinew_variable *variable = sinew_variable_of_state(frozen->model, of_state);
    const uint32_t row = sinew_row_of_cell(variable, of_state + SINEW_FIRST_STATE);
    for (uint32_t k = 0; k < variable->width; k++) {
        const uint32_t state = sinew_cell_of(variable, k, row) - SINEW_FIRST_STATE, partner = frozen->partners[state];
        const bool is_position = variable->derivative->field.role == SINEW_STATE;
        if (frozen->solver.states[is_position ? partner : state] != 0) return false;
    }
    return true;
}

static void keep_states(sinew_linearization *work) {
    const sinew_frozen *frozen = &work->frozen;
    const sinew_state_list all = sinew_list_states(frozen->model);
    for (size_t k = 0; k < all.count; k++)
        if (sinew_is_moving(frozen, all.items[k]) ||
            (frozen->kinds[all.items[k]] == SINEW_FIXED && !is_at_rest(frozen, all.items[k])))
            SINEW_APPEND(&frozen->model->scratch, work->kept, all.items[k]);
}

static void label(sinew_linearization *work) {
    sinew_model *model = work->frozen.model;
    const char **names = SINEW_NEW(work->lasting, const char *, work->kept.count);
    for (size_t k = 0; k < work->kept.count; k++) {
        const sinew_arena mark = model->scratch;
        const char *name = sinew_cell_name(model, work->kept.items[k] + SINEW_FIRST_STATE, NULL);
        names[k] = sinew_copy_text(work->lasting, name, strlen(name));
        sinew_rewind(&model->scratch, mark);
    }
    const sinew_labels states = {names, work->kept.count};
    const sinew_labels inputs = {work->ports.input_names.items, work->ports.input_names.count};
    const sinew_labels outputs = {work->ports.output_names.items, work->ports.output_names.count};
    *work->result = (sinew_linear_model){.a = {.rows = states, .columns = states},
                                         .b = {.rows = states, .columns = inputs},
                                         .c = {.rows = outputs, .columns = states},
                                         .d = {.rows = outputs, .columns = inputs}};
}

// ---- Delays ----

static uint32_t cell_named(const sinew_module *module, const char *name) {
    return sinew_cell_of(sinew_variable_named(module->array->table, name), 0,
                         sinew_row_of(module->array, module->element));
}

static void list_delays(sinew_linearization *work) {
    sinew_model *model = work->frozen.model;
    sinew_evaluate(&work->sim->plan);
    work->delays.count = 0;
    for (size_t k = 0; k < model->graph->followings.count; k++) {
        const sinew_following *each = model->graph->followings.items[k];
        const double time = each->delayed ? model->state.cells[cell_named(&each->module, each->inputs[1])] : 0;
        if (time == 0) continue;
        SINEW_APPEND(
            &model->scratch, work->delays,
            (sinew_delay){cell_named(&each->module, each->inputs[0]), cell_named(&each->module, each->delayed), time});
    }
    work->result->has_delays = work->delays.count > 0;
}

// ---- Frequencies ----

typedef struct frequencies {
    const double *items;
    size_t count;
} frequencies;

static size_t channels_of(const sinew_linearization *work) {
    return work->ports.inputs.count * work->ports.outputs.count;
}

static frequencies read_frequencies(const sinew_linearization *work) {
    static const sinew_source option = {.name = "--frequencies", .text = ""};
    sinew_fault *fault = work->lasting->fault;
    const sinew_value given = {
        .key = option.name, .text = work->request->frequencies, .top_level = true, .place = {.source = &option}};
    frequencies list = {0};
    if (!given.text) return list;
    if (channels_of(work) == 0) sinew_refuse(fault, NULL, "--frequencies needs an --input and an --output");
    list.items = sinew_list_numbers(work->sim, &given, MOST_FREQUENCIES, &list.count);
    for (size_t k = 0; k < list.count; k++)
        if (!(list.items[k] >= 0 && isfinite(list.items[k])))
            sinew_refuse(fault, NULL, "a frequency must be finite and not negative, and %g is not", list.items[k]);
    if ((double)list.count * (double)channels_of(work) > MOST_NUMBERS)
        sinew_refuse(fault, NULL, "the response would have over %d rows", MOST_NUMBERS);
    return list;
}

// From a tenth of the lowest mode or crossover to ten times the highest.
static frequencies choose_frequencies(const sinew_linearization *work) {
    const sinew_linear_model *result = work->result;
    double low = INFINITY, high = 0;
    for (size_t k = 0; k < result->mode_count + 2; k++) {
        const double each = k < result->mode_count    ? result->modes[k].frequency
                            : k == result->mode_count ? result->margins.gain_frequency
                                                      : result->margins.phase_frequency;
        if (each > 0) low = fmin(low, each / 10), high = fmax(high, each * 10);
    }
    const size_t count = high > 0 && channels_of(work) <= MOST_FREQUENCIES / PLOTTED_FREQUENCIES &&
                                 work->kept.count <= SINEW_MOST_MODAL_STATES
                             ? PLOTTED_FREQUENCIES
                             : 0;
    double *items = SINEW_NEW(&work->sim->model.scratch, double, count);
    for (size_t k = 0; k < count; k++) items[k] = low * pow(high / low, (double)k / (PLOTTED_FREQUENCIES - 1));
    return (frequencies){items, count};
}

// ---- The call ----

static void check_modes(const sinew_linearization *work) {
    sinew_fault *fault = work->lasting->fault;
    const size_t wanted = work->request->modes, states = work->kept.count;
    if (wanted > 0 && work->result->has_delays)
        sinew_refuse(fault, NULL,
                     "a model with a delay has no list of modes; leave out --modes, or take the delay out");
    const size_t fitting = MOST_NUMBERS / (states + work->ports.outputs.count + 1);
    const size_t most = fitting < SINEW_MOST_LOWEST_MODES ? fitting : SINEW_MOST_LOWEST_MODES;
    if (states > SINEW_MOST_MODAL_STATES && wanted > most)
        sinew_refuse(fault, NULL, "at most %zu modes can be found among %zu states", most, states);
}

static void check_smooth(sinew_sim *sim) {
    if (sim->plan.restraint)
        sinew_raise(&sim->model.fault, SINEW_FAILED, NULL,
                    "there is no linear model here: an event holds something at rest against its condition");
    if (sinew_slides(&sim->plan))
        sinew_raise(&sim->model.fault, SINEW_FAILED, NULL,
                    "there is no linear model here: a state slides along a switch");
}

static void analyse(sinew_linearization *work, frequencies asked) {
    const sinew_linear_request *request = work->request;
    sinew_linear_model *result = work->result;
    sinew_begin_stage(&work->frozen, 0.1);
    const sinew_system system = sinew_find_matrices(work);
    if (!result->has_delays) result->a = system.a, result->b = system.b, result->c = system.c, result->d = system.d;
    sinew_begin_stage(&work->frozen, request->loop || request->frequencies ? 0.1 : 0.99);
    sinew_find_modes(work, request->modes > 0 ? request->modes : request->for_plots ? PLOTTED_SHAPES : 0);
    if (request->loop) {
        sinew_begin_stage(&work->frozen, 0.1);
        const sinew_system open = sinew_open_loop(work);
        sinew_begin_stage(&work->frozen, request->frequencies ? 0.5 : 0.99);
        result->margins = sinew_find_loop_margins(work, &open);
    }
    if (!request->frequencies && request->for_plots && channels_of(work) > 0) asked = choose_frequencies(work);
    sinew_begin_stage(&work->frozen, 0.99);
    if (asked.count > 0) result->response = sinew_find_response(work, &system, asked.items, asked.count);
}

static void linearize(void *context) {
    sinew_linearization *work = context;
    const sinew_linear_request *request = work->request;
    sinew_sim *sim = work->sim;
    work->settles = request->steady || sinew_goal_of(&request->search) != SINEW_STABLE;
    sinew_clear(work->lasting);
    sinew_make_ready(sim);
    if (request->frequencies || request->loop) sinew_bypass_delays(sim, true);
    sinew_trim(sim, &request->search);
    sinew_make_ready(sim);
    work->ports = sinew_open_ports(sim, request, work->lasting);
    const frequencies asked = read_frequencies(work);
    work->frozen = sinew_freeze(sim, "linearize");
    check_smooth(sim);
    keep_states(work);
    label(work);
    list_delays(work);
    check_modes(work);
    sinew_output **outputs = request->write_files ? sinew_claim_linear_files(work) : NULL;
    if (work->settles) {
        sinew_begin_stage(&work->frozen, 0.5);
        sinew_move_to_equilibrium(&work->frozen, sinew_goal_of(&request->search));
        check_smooth(sim);
        list_delays(work);
    }
    analyse(work, asked);
    sinew_check_statics(&sim->model);
    if (outputs) sinew_write_linear_files(work, outputs);
}

sinew_status sinew_linearize(sinew_sim *sim, const sinew_linear_request *request, sinew_linear_model *result) {
    const sinew_linear_request plain = {0};
    sinew_linearization work = {
        .sim = sim, .request = request ? request : &plain, .result = result, .lasting = &sim->description};
    const sinew_status status = sinew_guard_updates(sim, linearize, &work);
    sinew_release_transfer(&work);
    sinew_bypass_delays(sim, false);
    sinew_files_release(sim->spec.files, result);
    if (status != SINEW_OK) *result = (sinew_linear_model){0};
    return status;
}
