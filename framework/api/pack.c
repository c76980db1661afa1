// The calls of pack.h.
#include "api/sim.h"

#include <sinew/pack.h>

typedef struct packing {
    sinew_sim *sim;
    const char *name, *path;
} packing;

sinew_status sinew_get_settings(sinew_sim *sim, sinew_settings *settings) {
    const sinew_status status = sinew_prepare(sim);
    if (status != SINEW_OK) return status;
    const sinew_run_settings *run = &sim->model.run;
    *settings = (sinew_settings){.start = run->start,
                                 .end = run->end,
                                 .dt = run->dt,
                                 .rtol = run->rtol,
                                 .controlled = sim->solver.integrator->controlled,
                                 .threads = sim->threads};
    return SINEW_OK;
}

const char *sinew_input_at(const sinew_sim *sim, size_t index) {
    SINEW_EACH_NAMED(const sinew_name, input, sinew_files_inputs(sim->spec.files))
        if (index-- == 0) return input->hh.key;
    return NULL;
}

sinew_plugin_info sinew_plugin_at(const sinew_sim *sim, size_t index) {
    if (index >= sim->plugins.count) return (sinew_plugin_info){0};
    return (sinew_plugin_info){sim->plugins.items[index].object, sim->plugins.items[index].library};
}

static void substitute(void *context) {
    const packing *asked = context;
    sinew_model *model = &asked->sim->model;
    if (*asked->path != '/')
        sinew_refuse(&model->fault, NULL, "the substitute for '%s' needs an absolute path, not '%s'", asked->name,
                     asked->path);
    sinew_files_substitute(model->spec->files, asked->name, asked->path);
}

sinew_status sinew_substitute_file(sinew_sim *sim, const char *name, const char *path) {
    return sinew_guard(sim, substitute, &(packing){sim, name ? name : "", path ? path : ""});
}

static void mute_files(void *context) {
    sinew_sim *sim = context;
    if (sim->builds > 0) sinew_refuse(&sim->model.fault, NULL, "a model can be muted only before it is first prepared");
    sinew_files_mute(sim->spec.files);
}

sinew_status sinew_mute(sinew_sim *sim, sinew_muting muting) {
    const sinew_status status = sinew_guard(sim, mute_files, sim);
    if (status == SINEW_OK) sim->spec.muted = muting == SINEW_SKIP_WRITERS;
    return status;
}
