#include "model/cells.h"
#include "study/eigen.h"
#include "study/linear/matrices.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

// ---- States ----

static bool is_at_rest(const sinew_frozen *frozen, const sinew_variable *variable, uint32_t row) {
    for (uint32_t k = 0; k < variable->width; k++) {
        const uint32_t state = sinew_cell_of(variable, k, row) - SINEW_FIRST_STATE, partner = frozen->partners[state];
        const bool is_position = variable->derivative->field.role == SINEW_STATE;
        if (frozen->solver.states[is_position ? partner : state] != 0) return false;
    }
    return true;
}

static void keep_states(sinew_linearization *work, const sinew_array *array, uint32_t element) {
    const sinew_frozen *frozen = &work->frozen;
    const sinew_table *table = array->table;
    for (size_t k = 0; table && !array->members && k < table->variables.count; k++) {
        const sinew_variable *variable = table->variables.items[k];
        for (uint32_t part = 0; variable->field.role == SINEW_STATE && part < variable->width; part++) {
            const uint32_t row = sinew_row_of(array, element);
            const uint32_t state = sinew_cell_of(variable, part, row) - SINEW_FIRST_STATE;
            if (sinew_is_moving(frozen, state) ||
                (frozen->kinds[state] == SINEW_FIXED && !is_at_rest(frozen, variable, row)))
                SINEW_APPEND(&frozen->model->scratch, work->kept, state);
        }
    }
}

static void keep_below(sinew_linearization *work, const sinew_array *array, uint32_t parent_element) {
    const uint32_t end = sinew_first_child(array, parent_element + 1);
    for (uint32_t element = sinew_first_child(array, parent_element); element < end; element++) {
        keep_states(work, array, element);
        if (array->members) keep_below(work, array->members, element);
        SINEW_EACH_NAMED(sinew_array, child, array->children) keep_below(work, child, element);
    }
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

// ---- Modes ----

static int by_frequency(const void *first, const void *second) {
    const sinew_mode *a = first, *b = second;
    if (a->frequency != b->frequency) return a->frequency < b->frequency ? -1 : 1;
    return (a->real > b->real) - (a->real < b->real);
}

// Free motion is a double zero, which rounding splits into two small opposites. A single zero stays within rounding.
static void mend_zeros(const sinew_spectrum *spectrum, size_t size) {
    double *real = spectrum->real, *imaginary = spectrum->imaginary;
    for (size_t k = 0; k < size; k++) {
        const double rate = hypot(real[k], imaginary[k]);
        if (rate < DBL_EPSILON * spectrum->radius) real[k] = imaginary[k] = 0;
        for (size_t j = k + 1; rate > 0 && rate < 2e-7 * spectrum->radius && j < size; j++) {
            if (hypot(real[k] + real[j], imaginary[k] + imaginary[j]) > 1e-5 * rate) continue;
            real[k] = real[j] = imaginary[k] = imaginary[j] = 0;
            break;
        }
    }
}

static void find_modes(sinew_linearization *work) {
    sinew_linear_model *result = work->result;
    sinew_arena *scratch = &work->frozen.model->scratch;
    const size_t size = work->kept.count;
    if (size > SINEW_MOST_MODAL_STATES) {
        result->why_no_modes =
            sinew_print(work->lasting, "there are %zu states, and past %d a dense search for them would take too long",
                        size, SINEW_MOST_MODAL_STATES);
        return;
    }
    double *matrix = SINEW_NEW(scratch, double, size *size);
    for (size_t k = 0; k < result->a.entry_count; k++)
        matrix[result->a.entries[k].column * size + result->a.entries[k].row] = result->a.entries[k].value;
    const sinew_spectrum spectrum = sinew_find_spectrum(matrix, size, work->lasting);
    if ((result->why_no_modes = spectrum.problem)) return;
    mend_zeros(&spectrum, size);
    sinew_mode *modes = SINEW_NEW(work->lasting, sinew_mode, size);
    for (size_t k = 0; k < size; k++) {
        const double real = spectrum.real[k], imaginary = spectrum.imaginary[k], rate = hypot(real, imaginary);
        if (imaginary >= 0)
            modes[result->mode_count++] = (sinew_mode){real, imaginary, rate / (2 * M_PI), rate > 0 ? -real / rate : 0};
    }
    qsort(modes, result->mode_count, sizeof *modes, by_frequency);
    result->modes = modes;
}

// ---- The call ----

typedef struct call {
    sinew_sim *sim;
    const sinew_linear_request *request;
    sinew_linear_model *result;
} call;

static void linearize(void *context) {
    const call *asked = context;
    sinew_sim *sim = asked->sim;
    sinew_model *model = &sim->model;
    sinew_linearization work = {.lasting = &sim->description, .result = asked->result};
    sinew_clear(work.lasting);
    sinew_make_ready(sim);
    work.ports = sinew_open_ports(sim, asked->request->inputs, asked->request->outputs, work.lasting);
    work.frozen = sinew_freeze(sim, "linearize");
    if (sim->plan.restraint)
        sinew_raise(&model->fault, SINEW_FAILED, NULL,
                    "there is no linear model here: an event holds something at rest against its condition");
    if (sinew_slides(&sim->plan))
        sinew_raise(&model->fault, SINEW_FAILED, NULL, "there is no linear model here: a state slides along a switch");
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        if (declaration->written) keep_below(&work, &declaration->array, 0);
    label(&work);
    sinew_output **outputs = asked->request->write_files ? sinew_claim_linear_files(model, work.result) : NULL;
    if (asked->request->steady) sinew_move_to_equilibrium(&work.frozen);
    sinew_find_matrices(&work);
    find_modes(&work);
    if (outputs) sinew_write_linear_files(model, outputs, work.result, work.lasting);
}

sinew_status sinew_linearize(sinew_sim *sim, const sinew_linear_request *request, sinew_linear_model *result) {
    const sinew_linear_request plain = {0};
    const sinew_status status = sinew_guard(sim, linearize, &(call){sim, request ? request : &plain, result});
    sinew_files_release(sim->spec.files, result);
    if (status != SINEW_OK) *result = (sinew_linear_model){0};
    return status;
}
