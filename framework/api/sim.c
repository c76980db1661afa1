// Making and freeing a simulation, and its types.
#include "api/islands/islands.h"

#include "base/arithmetic.h"
#include "base/machine.h"
#include "model/build.h"
#include "model/declare/registry.h"
#include "model/nodes/purity.h"

#include <stdlib.h>

const char *sinew_version(void) {
    return SINEW_VERSION;
}

sinew_status sinew_guard(sinew_sim *sim, void (*work)(void *), void *context) {
    if (sim->model.fault.exhausted) sinew_note_exhaustion(&sim->model.fault);
    if (sim->model.fault.exhausted || sim->unusable) return SINEW_FAILED;
    if (sim->paused && sinew_end_pause(sim) != SINEW_OK) return sim->model.fault.status;
    sinew_arena mark = sim->model.scratch;
    const unsigned outer = sinew_begin_arithmetic();
    const size_t plugins = sim->plugins.count; // the work may load more
    for (size_t k = 0; k < plugins; k++) sinew_begin_watching(sim->plugins.items[k].statics);
    sinew_status status = sinew_try(&sim->model.fault, work, context);
    for (size_t k = 0; k < plugins; k++) sinew_end_watching(sim->plugins.items[k].statics);
    sinew_end_arithmetic(outer);
    sinew_rewind(&sim->model.scratch, mark);
    return status;
}

typedef struct evaluation {
    sinew_model *model;
    void (*work)(void *);
    void *context;
} evaluation;

static void evaluate_and_check(void *context) {
    const evaluation *job = context;
    sinew_fault *fault = &job->model->fault;
    const sinew_status status = sinew_try(fault, job->work, job->context);
    if (status == SINEW_OK || !sinew_blames_purity(fault)) sinew_check_statics(job->model);
    if (status != SINEW_OK) sinew_raise_again(fault);
}

sinew_status sinew_guard_updates(sinew_sim *sim, void (*work)(void *), void *context) {
    if (!sim->spec.has_statics) return sinew_guard(sim, work, context);
    return sinew_guard(sim, evaluate_and_check, &(evaluation){&sim->model, work, context});
}

static void initialise(void *context) {
    sinew_sim *sim = context;
    sim->plan = (sinew_plan){.model = &sim->model, .isa = sinew_machine_isa()};
    sim->plan.arena.fault = sim->plan.notes.fault = sim->description.fault = sim->findings.fault = &sim->model.fault;
    sim->jit = (sinew_jit){.lock = PTHREAD_MUTEX_INITIALIZER};
    sim->native = (sinew_native){.jit = &sim->jit};
    sim->model.spec = &sim->spec;
    sim->model.graph = &sim->graph;
    sinew_init_model(&sim->model);
    // Rewinding keeps this first chunk, so small calls need not allocate.
    sim->model.scratch.chunk_size = 32768;
    sinew_take(&sim->model.scratch, 1, 1);
}

sinew_sim *sinew_create(void) {
    sinew_sim *sim = calloc(1, sizeof *sim);
    if (!sim || sinew_try(&sim->model.fault, initialise, sim) == SINEW_OK) return sim;
    sim->unusable = true;
    if (!sim->model.fault.exhausted) return sim;
    sinew_destroy(sim);
    return NULL;
}

void sinew_set_logger(sinew_sim *sim, sinew_logger *logger, void *context) {
    sim->spec.log.write = logger;
    sim->spec.log.context = context;
}

void sinew_destroy(sinew_sim *sim) {
    if (!sim) return;
    sinew_forget_pause(sim);
    sinew_flush(sim);
    sinew_drop_islands(sim);
    sinew_release_solver(&sim->solver);
    sinew_pool_destroy(sim->plan.pool);
    sinew_clear_plan(&sim->plan);
    sinew_clear(&sim->description);
    sinew_clear(&sim->findings);
    sinew_free_modules(&sim->model);
    sinew_close_jit(&sim->jit);
    sinew_close_plugins(&sim->plugins);
    sinew_clear(&sim->model.arena);
    free(sim);
}

const char *sinew_error(const sinew_sim *sim) {
    return sim->model.fault.message;
}

sinew_arena *sinew_sim_arena(sinew_sim *sim) {
    return &sim->model.arena;
}

sinew_files *sinew_sim_files(sinew_sim *sim) {
    return sim->spec.files;
}

const sinew_plugins *sinew_sim_plugins(const sinew_sim *sim) {
    return &sim->plugins;
}

void sinew_sim_set_origin(sinew_sim *sim, sinew_place place) {
    sim->spec.origin = place;
}

const char *sinew_output_at(const sinew_sim *sim, size_t index) {
    return sinew_files_output_at(sim->spec.files, index);
}

typedef struct type_request {
    sinew_sim *sim;
    const char *name;
    const sinew_type *type;
} type_request;

static void register_type(void *context) {
    const type_request *request = context;
    sinew_register_type(&request->sim->model, request->type);
}

sinew_status sinew_register(sinew_sim *sim, const sinew_type *type) {
    return sinew_guard(sim, register_type, &(type_request){sim, NULL, type});
}

static void load_plugin(void *context) {
    const type_request *request = context;
    sinew_open_plugin(&request->sim->model, &request->sim->plugins, request->name);
}

sinew_status sinew_load_plugin(sinew_sim *sim, const char *path) {
    return sinew_guard(sim, load_plugin, &(type_request){sim, path, NULL});
}

const sinew_type *sinew_type_at(const sinew_sim *sim, size_t index) {
    SINEW_EACH_NAMED(sinew_named_type, named, sim->spec.types)
        if (named->type && !named->hidden && index-- == 0) return named->type;
    return NULL;
}

const sinew_value *sinew_sim_component_at(const sinew_sim *sim, size_t index) {
    SINEW_EACH_NAMED(sinew_named_type, named, sim->spec.types)
        if (named->component && index-- == 0) return named->component;
    return NULL;
}

static void find_type(void *context) {
    type_request *request = context;
    request->type = sinew_type_named(&request->sim->model, request->name, NULL)->type;
    if (!request->type)
        sinew_refuse(&request->sim->model.fault, NULL, "%s is a component, not a type written in C", request->name);
}

sinew_status sinew_find_type(sinew_sim *sim, const char *name, const sinew_type **type) {
    type_request request = {sim, name, NULL};
    sinew_status status = sinew_guard(sim, find_type, &request);
    *type = request.type;
    return status;
}

static void find_opacity(void *context) {
    type_request *request = context;
    sinew_model *model = &request->sim->model;
    const int dimensions = request->type->dimensions ? request->type->dimensions : SINEW_MAX_DIMENSIONS;
    SINEW_EACH_NAMED(sinew_named_type, named, model->spec->types)
        if (named->type == request->type) request->name = sinew_reason_for_opacity(model, named, dimensions);
}

sinew_status sinew_why_opaque(sinew_sim *sim, const sinew_type *type, const char **reason) {
    type_request request = {sim, NULL, type};
    sinew_status status = sinew_guard(sim, find_opacity, &request);
    *reason = request.name;
    return status;
}
