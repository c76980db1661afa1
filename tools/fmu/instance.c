// The life of an instance, and its variables.
#include "instance.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char error_category[] = "logStatusError", event_category[] = "logEvents";

// ---- Calls ----

static void log_error(const sinew_fmu *fmu) {
    if (fmu->logs_errors && fmu->host.logger) fmu->host.log(&fmu->host, FMI_ERROR, error_category, fmu->scope.message);
}

static const char *describe_phase(sinew_fmu_phase phase) {
    switch (phase) {
    case SINEW_FMU_INSTANTIATED: return "before initialization";
    case SINEW_FMU_INITIALIZING: return "during initialization";
    case SINEW_FMU_STEPPING: return "once it is initialized";
    case SINEW_FMU_STOPPED: return "once the model has stopped";
    case SINEW_FMU_TERMINATED: return "once it is terminated";
    default: return "after an error, until it is reset or given a state";
    }
}

// Only what the instance takes as it opens lasts.
static bool try_and_tidy(fmu_scope *scope, void (*work)(void *), void *context) {
    const struct fmu_block *mark = scope->blocks;
    const sinew_status status = fmu_try(scope, work, context);
    if (scope->blocks != mark) fmu_release(scope, mark);
    return status == SINEW_OK;
}

fmi_status sinew_fmu_perform(sinew_fmu *fmu, const char *action, unsigned phases, void (*work)(void *), void *context) {
    if (!fmu) return FMI_ERROR;
    if (!(fmu->phase & phases))
        snprintf(fmu->scope.message, sizeof fmu->scope.message, "the FMU cannot %s %s", action,
                 describe_phase(fmu->phase));
    else if (!work || try_and_tidy(&fmu->scope, work, context))
        return FMI_OK;
    fmu->phase = SINEW_FMU_FAILED;
    log_error(fmu);
    return FMI_ERROR;
}

typedef struct call {
    sinew_fmu *fmu;
    const char *text, *resources;
    const uint32_t *references;
    size_t count, size;
    double *gotten;
    const double *given;
} call;

static void decline(void *context) {
    const call *asked = context;
    fmu_refuse(&asked->fmu->scope, "this FMU does not offer %s", asked->text);
}

fmi_status sinew_fmu_decline(sinew_fmu *fmu, const char *function) {
    return sinew_fmu_perform(fmu, "", SINEW_FMU_ANY_PHASE, decline, &(call){.fmu = fmu, .text = function});
}

fmi_status sinew_fmu_set_logging(sinew_fmu *fmu, bool on, const char *const *categories, size_t count) {
    if (!fmu) return FMI_ERROR;
    if (count == 0) fmu->logs_errors = fmu->logs_events = on;
    for (size_t k = 0; k < count; k++) {
        const char *category = categories && categories[k] ? categories[k] : "";
        if (strcmp(category, error_category) == 0)
            fmu->logs_errors = on;
        else if (strcmp(category, event_category) == 0)
            fmu->logs_events = on;
        else
            return sinew_fmu_decline(fmu, "that category of log");
    }
    return FMI_OK;
}

// ---- Opening ----

static void read_recipe(sinew_fmu *fmu, const char *token) {
    const char *path = fmu_print(&fmu->scope, "%s/recipe", fmu->resources);
    sinew_unpack_recipe(&fmu->scope, fmu_read_file(&fmu->scope, path), &fmu->recipe);
    if (fmu->recipe.fmi != fmu->host.fmi)
        fmu_refuse(&fmu->scope, "this FMU is for FMI %u.0, not %u.0", fmu->recipe.fmi, fmu->host.fmi);
    if (!token || strcmp(token, fmu->recipe.token) != 0)
        fmu_refuse(&fmu->scope, "the token %.100s is not this FMU's, which is %s", token ? token : "(none)",
                   fmu->recipe.token);
}

// A plugin takes its services from a host that offers sinew's names to all, and not from the engine.
static void check_services(sinew_fmu *fmu) {
    const char *(*version)(void) = NULL;
    void *address = dlsym(RTLD_DEFAULT, "sinew_version");
    memcpy((void *)&version, (const void *)&address, sizeof address);
    if (version && strcmp(version(), sinew_version()) != 0)
        fmu_refuse(&fmu->scope, "the plugins of this FMU need sinew %s, but the host has loaded sinew %s",
                   sinew_version(), version());
}

static void load_objects(sinew_fmu *fmu) {
    fmu_scope *scope = &fmu->scope;
    for (size_t k = 0; k < fmu->recipe.plugin_count; k++) {
        const char *folder = fmu_print(scope, "%s/../%s/plugin%zu", fmu->resources, fmu->recipe.binaries, k + 1);
        check_services(fmu);
        FMU_APPEND(scope, fmu->plugins, fmu_print(scope, "%s/plugin.so", folder));
        FMU_APPEND(scope, fmu->objects, NULL);
        fmu->objects.items[k] = dlopen(fmu_print(scope, "%s/bridge.so", folder), RTLD_NOW | RTLD_LOCAL);
        if (!fmu->objects.items[k]) fmu_refuse(&fmu->scope, "cannot load a plugin: %s", dlerror());
    }
}

static void lay_out(sinew_fmu *fmu) {
    fmu_scope *scope = &fmu->scope;
    const sinew_recipe *recipe = &fmu->recipe;
    const sinew_fmu_variable *last = &recipe->variables.items[recipe->variables.count - 1];
    fmu->numbers = FMU_NEW(scope, double, recipe->starts.count);
    fmu->origins = FMU_NEW(scope, double, recipe->starts.count);
    fmu->variables = FMU_NEW(scope, const sinew_fmu_variable *, recipe->starts.count);
    fmu->outputs = FMU_NEW(scope, double, recipe->output_count);
    fmu->first_output = recipe->variables.items;
    for (const sinew_fmu_variable *variable = recipe->variables.items; variable <= last; variable++) {
        for (uint32_t k = 0; k < variable->width; k++) fmu->variables[variable->first + k] = variable;
        fmu->first_output += variable->causality != SINEW_FMU_OUTPUT; // they come last
    }
    for (size_t k = 0, first = SINEW_FMU_FIRST_INPUT; k < recipe->inputs.count;
         first += recipe->inputs.items[k++].width)
        recipe->inputs.items[k].starts = &fmu->origins[first];
}

static const char *after_own_host(const char *path) {
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, HOST_NAME_MAX);
    const char *const names[] = {"localhost", own};
    for (size_t k = 0; strncmp(path, "//", 2) == 0 && k < sizeof names / sizeof *names; k++) {
        const size_t length = strlen(names[k]);
        if (sinew_same_letters(path + 2, names[k], length) && path[2 + length] == '/') return path + 2 + length;
    }
    return path;
}

// FMI 2.0 gives a file URI (RFC 8089) and 3.0 a path, and hosts that know both mix them up.
static const char *path_of(fmu_scope *scope, const char *location) {
    static const char scheme[] = "file:";
    if (!sinew_same_letters(location, scheme, strlen(scheme))) return location;
    char *path = FMU_NEW(scope, char, strlen(location)), *end = path;
    for (const char *c = after_own_host(location + strlen(scheme)); *c; c++) {
        const bool escape = *c == '%' && strspn(c + 1, "0123456789abcdefABCDEF") >= 2;
        *end++ = (char)(escape ? strtol((char[]){c[1], c[2], '\0'}, NULL, 16) : *c);
        if (escape) c += 2;
    }
    return path;
}

static void open_instance(void *context) {
    const call *asked = context;
    sinew_fmu *fmu = asked->fmu;
    if (!asked->resources) fmu_refuse(&fmu->scope, "the FMU needs the path of its resources folder");
    fmu->host.name = fmu_print(&fmu->scope, "%s", fmu->host.name);
    fmu->resources = fmu_resolve(&fmu->scope, path_of(&fmu->scope, asked->resources));
    read_recipe(fmu, asked->text);
    load_objects(fmu);
    lay_out(fmu);
}

// Errors are logged until the host says otherwise, since the standard wants a reason for each.
sinew_fmu *sinew_fmu_open(const sinew_fmu_host *host, const char *token, const char *resources) {
    sinew_fmu *fmu = calloc(1, sizeof *fmu);
    if (!fmu) {
        if (host->logger) host->log(host, FMI_ERROR, error_category, "out of memory");
        return NULL;
    }
    fmu->host = *host;
    fmu->logs_errors = true;
    fmu->logs_events = host->logging;
    if (fmu_try(&fmu->scope, open_instance, &(call){.fmu = fmu, .text = token, .resources = resources}) == SINEW_OK) {
        sinew_fmu_reset(fmu);
        return fmu;
    }
    log_error(fmu);
    sinew_fmu_close(fmu);
    return NULL;
}

void sinew_fmu_close(sinew_fmu *fmu) {
    if (!fmu) return;
    sinew_fmu_drop_sim(fmu);
    for (size_t k = fmu->objects.count; k-- > 0;)
        if (fmu->objects.items[k]) dlclose(fmu->objects.items[k]);
    fmu_release(&fmu->scope, NULL);
    free(fmu);
}

const sinew_fmu_host *sinew_fmu_host_of(const sinew_fmu *fmu) {
    return &fmu->host;
}

// ---- Phases ----

fmi_status sinew_fmu_reset(sinew_fmu *fmu) {
    if (!fmu) return FMI_ERROR;
    fmu->phase = SINEW_FMU_INSTANTIATED;
    memcpy(fmu->numbers, fmu->recipe.starts.items, fmu->recipe.starts.count * sizeof(double));
    return sinew_fmu_set_up(fmu, NAN, fmu->recipe.run.start, NAN);
}

// The solvers scale their work to the length of the run, and hosts write 1e99 and the like for a run with no end. So
// with a stop that is far off, or none, the run first aims to last as long as the model's own.
static double first_end(const sinew_recipe *recipe, double start, double stop) {
    const double length = recipe->run.end - recipe->run.start,
                 far = isfinite(length) && length > 0 ? 1e3 * length : 1e6;
    return stop - start <= far ? stop : recipe->run.end + (start - recipe->run.start);
}

fmi_status sinew_fmu_set_up(sinew_fmu *fmu, double tolerance, double start, double stop) {
    if (sinew_fmu_perform(fmu, "be set up", SINEW_FMU_INSTANTIATED, NULL, NULL) != FMI_OK) return FMI_ERROR;
    const sinew_recipe *recipe = &fmu->recipe;
    fmu->experiment =
        (sinew_fmu_experiment){.start = start,
                               .rtol = recipe->run.controlled && tolerance > 0 ? tolerance : recipe->run.rtol,
                               .stop = stop,
                               .end = first_end(recipe, start, stop)};
    fmu->time = start;
    sinew_fmu_drop_sim(fmu);
    return FMI_OK;
}

static fmi_status enter(sinew_fmu *fmu, sinew_fmu_phase phase, fmi_status status) {
    if (status == FMI_OK) fmu->phase = phase;
    return status;
}

fmi_status sinew_fmu_enter_initialization(sinew_fmu *fmu) {
    return enter(fmu, SINEW_FMU_INITIALIZING,
                 sinew_fmu_perform(fmu, "begin initialization", SINEW_FMU_INSTANTIATED, NULL, NULL));
}

static void start(void *fmu) {
    sinew_fmu_start(fmu);
}

fmi_status sinew_fmu_exit_initialization(sinew_fmu *fmu) {
    return enter(fmu, SINEW_FMU_STEPPING,
                 sinew_fmu_perform(fmu, "end initialization", SINEW_FMU_INITIALIZING, start, fmu));
}

// Hosts terminate an instance as they tidy up, also after an error.
fmi_status sinew_fmu_terminate(sinew_fmu *fmu) {
    return enter(fmu, SINEW_FMU_TERMINATED,
                 sinew_fmu_perform(fmu, "terminate", SINEW_FMU_ANY_PHASE & ~SINEW_FMU_UNSTARTED, NULL, NULL));
}

// A host that adds up its steps drifts from the model's instants. The slack is far more than that, and far too little
// to matter.
static void step(void *context) {
    const call *asked = context;
    sinew_fmu *fmu = asked->fmu;
    const double from = asked->given[0], length = asked->given[1], to = from + length;
    const double mismatch = 1e-6 * length + 1e-9 * fabs(to);
    if (!(length >= 0) || !isfinite(to))
        fmu_refuse(&fmu->scope, "a step from t = %g must have a positive, finite length, not %g", from, length);
    if (fabs(from - fmu->time) > mismatch)
        fmu_refuse(&fmu->scope, "a step cannot begin at t = %.15g, since the FMU is at %.15g", from, fmu->time);
    if (to > fmu->experiment.stop + mismatch)
        fmu_refuse(&fmu->scope, "a step cannot end at t = %.15g, past the stop time %.15g", to, fmu->experiment.stop);
    fmu->time = fmax(to, fmu->time);
    sinew_fmu_advance(fmu, fmin(1e-6 * length, 1e-10 * fabs(to)));
}

fmi_status sinew_fmu_step(sinew_fmu *fmu, double from, double length) {
    const fmi_status status = sinew_fmu_perform(fmu, "step", SINEW_FMU_STEPPING, step,
                                                &(call){.fmu = fmu, .given = (const double[]){from, length}});
    if (status == FMI_OK && fmu->phase == SINEW_FMU_STOPPED && fmu->logs_events && fmu->host.logger)
        fmu->host.log(&fmu->host, FMI_OK, event_category, "the model has stopped its run");
    if (status != FMI_OK && fmu) fmu->time = from;
    return status;
}

bool sinew_fmu_stopped(const sinew_fmu *fmu, double *time) {
    *time = fmu->time;
    return fmu->phase == SINEW_FMU_STOPPED;
}

// ---- Variables ----

// Returns how many numbers the reference stands for: in FMI 3.0 a list is one variable.
static uint32_t width_of(const call *asked, size_t index, size_t done) {
    sinew_fmu *fmu = asked->fmu;
    const uint32_t reference = asked->references[index];
    const sinew_fmu_variable *variable = reference < fmu->recipe.starts.count ? fmu->variables[reference] : NULL;
    if (!variable || (fmu->recipe.fmi == 3 && variable->first != reference))
        fmu_refuse(&fmu->scope, "no variable has the value reference %u", reference);
    const uint32_t width = fmu->recipe.fmi == 3 ? variable->width : 1;
    if (index + 1 < asked->count ? done + width > asked->size : done + width != asked->size)
        fmu_refuse(&fmu->scope, "these variables do not have %zu values in all", asked->size);
    return width;
}

// For such a variable, the largest double stands for infinity.
static bool is_unbounded(const sinew_fmu *fmu, uint32_t reference) {
    return isinf(fmu->recipe.starts.items[reference]) && fmu->variables[reference]->causality != SINEW_FMU_CALCULATED;
}

static void get_numbers(void *context) {
    const call *asked = context;
    sinew_fmu *fmu = asked->fmu;
    for (size_t k = 0, done = 0; k < asked->count; k++) {
        const uint32_t width = width_of(asked, k, done), first = asked->references[k];
        const sinew_causality causality = fmu->variables[first]->causality;
        if (causality == SINEW_FMU_OUTPUT || causality == SINEW_FMU_CALCULATED) sinew_fmu_find_outputs(fmu);
        if (causality == SINEW_FMU_TIME) fmu->numbers[first] = fmu->time;
        for (uint32_t reference = first; reference < first + width; reference++)
            asked->gotten[done++] =
                is_unbounded(fmu, reference) ? sinew_shown_start(fmu->numbers[reference]) : fmu->numbers[reference];
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): get_numbers() writes them
fmi_status sinew_fmu_get(sinew_fmu *fmu, const uint32_t *references, size_t count, double *numbers, size_t size) {
    return sinew_fmu_perform(
        fmu, "be read", SINEW_FMU_ANY_PHASE, get_numbers,
        &(call){.fmu = fmu, .references = references, .count = count, .gotten = numbers, .size = size});
}

static void set_number(sinew_fmu *fmu, uint32_t reference, double number) {
    const sinew_fmu_variable *variable = fmu->variables[reference];
    const bool unstarted = fmu->phase & SINEW_FMU_UNSTARTED;
    if (variable->causality == SINEW_FMU_PARAMETER && !unstarted)
        fmu_refuse(&fmu->scope, "the parameter %s cannot change after initialization; export it with --input",
                   variable->name);
    if (variable->causality != SINEW_FMU_PARAMETER && variable->causality != SINEW_FMU_INPUT)
        fmu_refuse(&fmu->scope, "%s cannot be set: it is neither a parameter nor an input", variable->name);
    if (isnan(number)) fmu_refuse(&fmu->scope, "%s must be a number", variable->name);
    if (is_unbounded(fmu, reference) && fabs(number) == DBL_MAX) number *= INFINITY;
    if (number == fmu->numbers[reference]) return;
    fmu->numbers[reference] = number;
    fmu->outputs_known = false;
    if (unstarted) sinew_fmu_drop_sim(fmu);
}

static void set_numbers(void *context) {
    const call *asked = context;
    for (size_t k = 0, done = 0; k < asked->count; k++)
        for (uint32_t item = 0, width = width_of(asked, k, done); item < width; item++)
            set_number(asked->fmu, asked->references[k] + item, asked->given[done++]);
}

fmi_status sinew_fmu_set(sinew_fmu *fmu, const uint32_t *references, size_t count, const double *numbers, size_t size) {
    return sinew_fmu_perform(
        fmu, "be given values", SINEW_FMU_UNSTARTED | SINEW_FMU_STEPPING, set_numbers,
        &(call){.fmu = fmu, .references = references, .count = count, .given = numbers, .size = size});
}
