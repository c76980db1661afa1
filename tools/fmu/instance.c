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

// For the error that the scope holds.
static fmi_status fail(sinew_fmu *fmu) {
    fmu->phase = SINEW_FMU_FAILED;
    log_error(fmu);
    return FMI_ERROR;
}

__attribute__((format(printf, 2, 3))) static fmi_status refuse(sinew_fmu *fmu, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fmu_record(&fmu->scope, SINEW_INVALID, format, arguments);
    va_end(arguments);
    return fail(fmu);
}

static bool allows(sinew_fmu *fmu, const char *action, unsigned phases) {
    if (!fmu) return false;
    if (fmu->phase & phases) return true;
    refuse(fmu, "the FMU cannot %s %s", action, describe_phase(fmu->phase));
    return false;
}

// Only what the instance takes as it opens lasts.
fmi_status sinew_fmu_perform(sinew_fmu *fmu, const char *action, unsigned phases, void (*work)(void *), void *context) {
    if (!allows(fmu, action, phases)) return FMI_ERROR;
    const struct fmu_block *mark = fmu->scope.blocks;
    const sinew_status status = work ? fmu_try(&fmu->scope, work, context) : SINEW_OK;
    fmu_release(&fmu->scope, mark);
    return status == SINEW_OK ? FMI_OK : fail(fmu);
}

fmi_status sinew_fmu_decline(sinew_fmu *fmu, const char *function) {
    return fmu ? refuse(fmu, "this FMU does not offer %s", function) : FMI_ERROR;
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

typedef struct opening {
    sinew_fmu *fmu;
    const char *token, *resources;
} opening;

static void open_instance(void *context) {
    const opening *asked = context;
    sinew_fmu *fmu = asked->fmu;
    if (!asked->resources) fmu_refuse(&fmu->scope, "the FMU needs the path of its resources folder");
    fmu->host.name = fmu_print(&fmu->scope, "%s", fmu->host.name);
    fmu->resources = fmu_resolve(&fmu->scope, path_of(&fmu->scope, asked->resources));
    read_recipe(fmu, asked->token);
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
    if (fmu_try(&fmu->scope, open_instance, &(opening){fmu, token, resources}) == SINEW_OK) {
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
    free(fmu->jacobian);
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
fmi_status sinew_fmu_step(sinew_fmu *fmu, double from, double length) {
    if (!allows(fmu, "step", SINEW_FMU_STEPPING)) return FMI_ERROR;
    const double to = from + length, mismatch = 1e-6 * length + 1e-9 * fabs(to);
    if (!(length >= 0) || !isfinite(to))
        return refuse(fmu, "a step from t = %g must have a positive, finite length, not %g", from, length);
    if (fabs(from - fmu->time) > mismatch)
        return refuse(fmu, "a step cannot begin at t = %.15g, since the FMU is at %.15g", from, fmu->time);
    if (to > fmu->experiment.stop + mismatch)
        return refuse(fmu, "a step cannot end at t = %.15g, past the stop time %.15g", to, fmu->experiment.stop);
    fmu->time = fmax(to, fmu->time);
    if (!sinew_fmu_advance(fmu, fmin(1e-6 * length, 1e-10 * fabs(to)))) {
        fmu->time = from;
        return fail(fmu);
    }
    if (fmu->phase == SINEW_FMU_STOPPED && fmu->logs_events && fmu->host.logger)
        fmu->host.log(&fmu->host, FMI_OK, event_category, "the model has stopped its run");
    return FMI_OK;
}

bool sinew_fmu_stopped(const sinew_fmu *fmu, double *time) {
    *time = fmu->time;
    return fmu->phase == SINEW_FMU_STOPPED;
}

// ---- Variables ----

// How many numbers the reference stands for, of which `left` remain; or 0 after a refusal. In FMI 3.0 a list is one
// variable.
static inline uint32_t width_of(sinew_fmu *fmu, uint32_t reference, size_t left, bool last) {
    const sinew_fmu_variable *variable = reference < fmu->recipe.starts.count ? fmu->variables[reference] : NULL;
    const uint32_t width = variable && fmu->recipe.fmi == 3 ? variable->width : 1;
    if (!variable || (fmu->recipe.fmi == 3 && variable->first != reference))
        refuse(fmu, "no variable has the value reference %u", reference);
    else if (last ? width != left : width > left)
        refuse(fmu, "these variables do not have as many values as the call says");
    else
        return width;
    return 0;
}

// For such a variable, the largest double stands for infinity.
static bool is_unbounded(const sinew_fmu *fmu, uint32_t reference) {
    return isinf(fmu->recipe.starts.items[reference]) && fmu->variables[reference]->causality != SINEW_FMU_CALCULATED;
}

static fmi_status bring_up_to_date(sinew_fmu *fmu, const sinew_fmu_variable *variable) {
    if (variable->causality == SINEW_FMU_TIME) fmu->numbers[variable->first] = fmu->time;
    if (variable->causality != SINEW_FMU_OUTPUT && variable->causality != SINEW_FMU_CALCULATED) return FMI_OK;
    if ((fmu->phase & SINEW_FMU_UNSTARTED) &&
        sinew_fmu_perform(fmu, "be read", SINEW_FMU_UNSTARTED, start, fmu) != FMI_OK)
        return FMI_ERROR;
    return sinew_fmu_find_outputs(fmu) ? FMI_OK : fail(fmu);
}

fmi_status sinew_fmu_get(sinew_fmu *fmu, const uint32_t *references, size_t count, double *numbers, size_t size) {
    if (!fmu) return FMI_ERROR;
    for (size_t k = 0, done = 0; k < count; k++) {
        const uint32_t first = references[k], width = width_of(fmu, first, size - done, k + 1 == count);
        if (width == 0 || bring_up_to_date(fmu, fmu->variables[first]) != FMI_OK) return FMI_ERROR;
        for (uint32_t reference = first; reference < first + width; reference++) {
            const double number = fmu->numbers[reference];
            numbers[done++] = is_unbounded(fmu, reference) ? sinew_shown_start(number) : number;
        }
    }
    return FMI_OK;
}

static fmi_status set_number(sinew_fmu *fmu, uint32_t reference, double number) {
    const sinew_fmu_variable *variable = fmu->variables[reference];
    const bool unstarted = fmu->phase & SINEW_FMU_UNSTARTED;
    if (variable->causality == SINEW_FMU_PARAMETER && !unstarted)
        return refuse(fmu, "the parameter %s cannot change after initialization; export it with --input",
                      variable->name);
    if (variable->causality != SINEW_FMU_PARAMETER && variable->causality != SINEW_FMU_INPUT)
        return refuse(fmu, "%s cannot be set: it is neither a parameter nor an input", variable->name);
    if (isnan(number)) return refuse(fmu, "%s must be a number", variable->name);
    if (fabs(number) == DBL_MAX && is_unbounded(fmu, reference)) number *= INFINITY;
    if (number == fmu->numbers[reference]) return FMI_OK;
    fmu->numbers[reference] = number;
    fmu->known = SINEW_FMU_NOTHING;
    if (unstarted) sinew_fmu_drop_sim(fmu);
    return FMI_OK;
}

fmi_status sinew_fmu_set(sinew_fmu *fmu, const uint32_t *references, size_t count, const double *numbers, size_t size) {
    if (!allows(fmu, "be given values", SINEW_FMU_UNSTARTED | SINEW_FMU_STEPPING)) return FMI_ERROR;
    for (size_t k = 0, done = 0; k < count; k++) {
        const uint32_t width = width_of(fmu, references[k], size - done, k + 1 == count);
        if (width == 0) return FMI_ERROR;
        for (uint32_t item = 0; item < width; item++)
            if (set_number(fmu, references[k] + item, numbers[done++]) != FMI_OK) return FMI_ERROR;
    }
    return FMI_OK;
}
