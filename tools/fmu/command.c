// `sinew export`.
#include "../cli/request.h"
#include "export.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct exporting {
    sinew_sim *sim;
    const request *asked;
    const char *path, *glibc;
    size_t first_file;
    sinew_recipe recipe;
    fmu_scope scope;
} exporting;

static void write_fmu(void *context) {
    exporting *job = context;
    const request *asked = job->asked;
    sinew_recipe *recipe = &job->recipe;
    recipe->model = asked->operands.items[0];
    for (size_t k = 0; k < asked->options[OPTION_SET].count; k++) {
        char *value = text_of("%s", asked->options[OPTION_SET].items[k]);
        const char *path = strsep(&value, "=");
        FMU_APPEND(&job->scope, recipe->sets, (sinew_keyed_text){path, value});
    }
    sinew_choose_ports(&job->scope, job->sim, recipe, asked->options[OPTION_INPUT].items,
                       asked->options[OPTION_OUTPUT].items);
    job->glibc = sinew_package_fmu(&job->scope, job->sim, recipe, job->first_file, job->path);
}

static uint32_t version_named(const char *text) {
    if (!text || strcmp(text, "3") == 0 || strcmp(text, "3.0") == 0) return 3;
    return strcmp(text, "2") == 0 || strcmp(text, "2.0") == 0 ? 2 : 0;
}

static const char *count_of(const sinew_recipe *recipe, sinew_causality causality, const char *thing) {
    uint64_t count = 0;
    for (size_t k = 0; k < recipe->variables.count; k++) count += recipe->variables.items[k].causality == causality;
    return counted(count, thing, "s");
}

// As for a Tracker, the folder that the user names may be a link, but nothing inside it. `inside` is where that begins.
static sinew_status refuse_links(const char *path, size_t inside) {
    for (size_t end = inside + 1; end <= strlen(path); end++) {
        if (path[end] && path[end] != '/') continue;
        const char *part = text_of("%.*s", (int)end, path);
        struct stat about;
        if (lstat(part, &about) == 0 && S_ISLNK(about.st_mode))
            return complain(SINEW_INVALID, "cannot write '%s': '%s' is a symbolic link; remove it, or name its target",
                            path, part);
    }
    return SINEW_OK;
}

sinew_status export_model(sinew_sim *sim, const request *asked) {
    const char *file = option_value(asked, OPTION_FMU), *folder = option_value(asked, OPTION_OUT),
               *version = option_value(asked, OPTION_FMI);
    if (!file) return complain(SINEW_INVALID, "export needs the file to write, as in --fmu model.fmu");
    if (!ends_with(file, ".fmu"))
        return complain(SINEW_INVALID, "the name of an FMU ends in .fmu, and '%s' does not", file);
    exporting job = {.sim = sim,
                     .asked = asked,
                     .path = folder && *file != '/' ? text_of("%s/%s", folder, file) : file,
                     .recipe = {.fmi = version_named(version)}};
    if (job.recipe.fmi == 0) return complain(SINEW_INVALID, "--fmi takes 3.0 or 2.0, not '%s'", version);
    if (refuse_links(job.path, job.path == file ? strlen(file) - 1 : strlen(folder) + 1) != SINEW_OK)
        return SINEW_INVALID;
    while (sinew_input_at(sim, job.first_file)) job.first_file++; // the plugins
    sinew_status status = reported(sim, sinew_mute(sim, SINEW_DISCARD_ROWS));
    if (status == SINEW_OK) status = open_model(sim, asked);
    if (status == SINEW_OK) status = reported(sim, sinew_check_file(sim, job.path));
    if (status == SINEW_OK && (status = fmu_try(&job.scope, write_fmu, &job)) != SINEW_OK)
        fprintf(stderr, "%s%s\n", strncmp(job.scope.message, "error:", strlen("error:")) == 0 ? "sinew: " : "",
                job.scope.message);
    if (status == SINEW_OK && job.recipe.unsaved)
        fprintf(stderr,
                "sinew: warning: this FMU cannot get or set its state, nor show a new input to a tick of the same "
                "instant, since %s may have private data; give it a SINEW_ARCHIVE(%s) hook, which may be empty if "
                "they never change\n",
                job.recipe.unsaved->name, job.recipe.unsaved->name);
    if (status == SINEW_OK)
        printf("exported for FMI %u.0 and glibc %s or later: %s, %s and %s, wrote %s\n", job.recipe.fmi, job.glibc,
               count_of(&job.recipe, SINEW_FMU_PARAMETER, "parameter"), count_of(&job.recipe, SINEW_FMU_INPUT, "input"),
               count_of(&job.recipe, SINEW_FMU_OUTPUT, "output"), job.path);
    fmu_release(&job.scope, NULL);
    return status;
}
