// The derivatives of a host's outputs by its inputs: one walk back from each output.
#include "api/couple/coupling.h"

#include "derive/linearized.h"

typedef struct differentiation {
    sinew_sim *sim;
    sinew_arena arena;
    double *jacobian;
} differentiation;

static sinew_linearized *linearize_outputs(differentiation *job, const uint32_t *input_cells) {
    sinew_plan *plan = &job->sim->plan;
    const sinew_coupling *coupling = job->sim->coupling;
    sinew_linearized *graph = sinew_begin_linearizing(plan, 0, SIZE_MAX, true, &job->arena);
    for (size_t k = 0; k < coupling->input_count; k++) sinew_mark_independent(graph, input_cells[k]);
    for (size_t k = 0; k < plan->passes.count; k++) sinew_linearize_pass(graph, &plan->passes.items[k]);
    sinew_evaluate_shown(plan);
    for (size_t port = 0; port < coupling->outputs->watches.count; port++) {
        sinew_watch *watch = coupling->outputs->watches.items[port];
        sinew_linearize_nodes(graph, &watch->nodes);
        sinew_compute_watch(job->sim, watch);
    }
    sinew_find_weights_of_edges(graph, 1e-2);
    return graph;
}

static void differentiate(void *context) {
    differentiation *job = context;
    const sinew_coupling *coupling = job->sim->coupling;
    const uint32_t *input_cells = sinew_find_input_cells(job->sim, &job->arena);
    sinew_linearized *graph = linearize_outputs(job, input_cells);
    double *entry = job->jacobian;
    for (size_t port = 0; port < coupling->outputs->watches.count; port++) {
        const sinew_watch *watch = coupling->outputs->watches.items[port];
        for (size_t index = 0; index < sinew_numbers_in(watch); index++) {
            sinew_walk_back(graph, watch->cells[index], SIZE_MAX);
            for (size_t k = 0; k < coupling->input_count; k++)
                *entry++ = graph->is_reached[input_cells[k]] ? graph->adjoints[input_cells[k]] : 0;
        }
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): differentiate() writes it
void sinew_differentiate_outputs(sinew_sim *sim, double *jacobian) {
    differentiation job = {sim, {.fault = &sim->model.fault}, jacobian};
    const sinew_status status = sinew_try(&sim->model.fault, differentiate, &job);
    sinew_clear(&job.arena);
    sinew_pass_on(sim, status);
}
