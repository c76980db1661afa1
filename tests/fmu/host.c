#include "host.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void export_as(const char *name, const char *yaml, const char *options) {
    if (yaml) write_file("model.yaml", yaml);
    shell(0, format("sinew export model.yaml --fmu %s.fmu %s; /usr/bin/python3 -m zipfile -e %s.fmu 'é %%41 %s'", name,
                    options, name, name));
}

any_function *function_of(const fmu *self, const char *name) {
    char *symbol = (char *)format("fmi%d%s", self->version, name), *part = strstr(symbol, "FMUState");
    if (part && self->version == 2) part[strlen("FMU")] = 's';
    if (self->version == 2 && (part = strstr(symbol, "Deserialize"))) part[strlen("De")] = 'S';
    void *address = dlsym(self->library, symbol);
    cr_assert(address, "the FMU lacks %s", symbol);
    any_function *function = NULL;
    memcpy((void *)&function, (const void *)&address, sizeof address);
    return function;
}

static const char *text_after(const fmu *self, const char *part) {
    CONTAINS(self->description, part);
    const char *text = strstr(self->description, part) + strlen(part);
    return format("%.*s", (int)strcspn(text, "\""), text);
}

static void log_third(void *environment, int status, const char *category, const char *message) {
    fmu *self = environment;
    snprintf(self->log, sizeof self->log, "%d %s: %s", status, category, message);
}

static void log_second(void *environment, const char *name, int status, const char *category, const char *pattern,
                       ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(message, sizeof message, pattern, arguments);
    va_end(arguments);
    cr_assert_str_eq(name, "one");
    log_third(environment, status, category, message);
}

static void *make_instance(fmu *self, const char *resources) {
    if (self->version == 3)
        return ((void *(*)(const char *, const char *, const char *, bool, bool, bool, bool, void *, size_t, void *,
                           __typeof__(log_third) *, void *))function_of(self, "InstantiateCoSimulation"))(
            "one", text_after(self, "instantiationToken=\""), resources, false, false, false, false, NULL, 0, self,
            log_third, NULL);
    const struct {
        __typeof__(log_second) *logger;
        void *unused[3], *environment;
    } callbacks = {.logger = log_second, .environment = self};
    return ((void *(*)(const char *, int, const char *, const char *, const void *, int, int))function_of(
        self, "Instantiate"))("one", 1, text_after(self, "guid=\""), resources, &callbacks, 0, 0);
}

fmu *instantiate(const char *name) {
    return instantiate_from(name, NULL);
}

fmu *instantiate_from(const char *name, const char *prefix) {
    fmu *self = calloc(1, sizeof *self);
    self->folder = scratch_path(format("é %%41 %s", name));
    self->description = read_file(format("%s/modelDescription.xml", self->folder));
    self->version = *text_after(self, "fmiVersion=\"") - '0';
    glob_t found;
    cr_assert_eq(
        glob(format("%s/binaries/*/%s.so", self->folder, text_after(self, "modelIdentifier=\"")), 0, NULL, &found), 0);
    self->library = dlopen(found.gl_pathv[0], RTLD_NOW | RTLD_LOCAL);
    globfree(&found);
    cr_assert(self->library, "%s", dlerror());
    if (!prefix) prefix = self->version == 2 ? "file://" : "";
    self->instance =
        make_instance(self, *prefix ? format("%s%s/%%C3%%A9%%20%%2541%%20%s/resources", prefix, scratch_path(""), name)
                                    : format("%s/resources/", self->folder));
    cr_assert(self->instance, "%s", self->log);
    return self;
}

int initialize(fmu *self, double begin, double stop) {
    self->time = begin;
    if (self->version == 3) {
        CALL(self, "EnterInitializationMode", (void *, bool, double, double, bool, double), self->instance, false, 0,
             begin, !isnan(stop), stop);
    } else {
        CALL(self, "SetupExperiment", (void *, int, double, double, int, double), self->instance, 0, 0, begin,
             !isnan(stop), stop);
        CALL(self, "EnterInitializationMode", (void *), self->instance);
    }
    return CALL(self, "ExitInitializationMode", (void *), self->instance);
}

fmu *start(const char *yaml, const char *options) {
    export_as("model", yaml, options);
    fmu *self = instantiate("model");
    cr_assert_eq(initialize(self, 0, NAN), FINE, "%s", self->log);
    return self;
}

void release(fmu *self) {
    ((void (*)(void *))function_of(self, "FreeInstance"))(self->instance);
    dlclose(self->library);
    free(self);
}

uint32_t reference_of(const fmu *self, const char *name) {
    return (uint32_t)strtoul(text_after(self, format(" name=\"%s\" valueReference=\"", name)), NULL, 10);
}

int try_set(fmu *self, const char *name, const double *numbers, size_t count) {
    const uint32_t reference = reference_of(self, name);
    if (self->version == 2)
        return CALL(self, "SetReal", (void *, const uint32_t *, size_t, const double *), self->instance, &reference, 1,
                    numbers);
    return CALL(self, "SetFloat64", (void *, const uint32_t *, size_t, const double *, size_t), self->instance,
                &reference, 1, numbers, count);
}

void set(fmu *self, const char *name, double number) {
    cr_assert_eq(try_set(self, name, &number, 1), FINE, "%s", self->log);
}

double value(fmu *self, const char *name) {
    const uint32_t reference = reference_of(self, name);
    double number = NAN;
    const int status = self->version == 2
                           ? CALL(self, "GetReal", (void *, const uint32_t *, size_t, double *), self->instance,
                                  &reference, 1, &number)
                           : CALL(self, "GetFloat64", (void *, const uint32_t *, size_t, double *, size_t),
                                  self->instance, &reference, 1, &number, 1);
    cr_assert_eq(status, FINE, "%s", self->log);
    return number;
}

int try_step(fmu *self, double length) {
    const double from = self->time;
    if (self->version == 3)
        return CALL(self, "DoStep", (void *, double, double, bool, bool *, bool *, bool *, double *), self->instance,
                    from, length, true, &(bool){false}, &self->stopped, &(bool){false}, &self->time);
    const int status = CALL(self, "DoStep", (void *, double, double, int), self->instance, from, length, 1);
    int stopped = 0;
    self->time += length;
    if (status == DISCARDED) {
        CALL(self, "GetBooleanStatus", (void *, int, int *), self->instance, 3, &stopped);
        CALL(self, "GetRealStatus", (void *, int, double *), self->instance, 2, &self->time);
    }
    self->stopped = stopped;
    return status;
}

void advance(fmu *self, int count, double length) {
    while (count-- > 0) cr_assert_eq(try_step(self, length), FINE, "%s", self->log);
}

const char *busy_model(const char *method, const char *push) {
    return format("params: {k: 90}\nrun: {end: 2, %s}\nmodules:\n"
                  "  in: {type: Equations, vars: {push: '%s'}}\n"
                  "  body: {type: Body, m: 1, s: 1}\n"
                  "  late: {type: Delay, u: in.push, delay: 0.25}\n"
                  "  pull: {type: Force, body: body, f: in.push + late.y - k*body.s}\n"
                  "  hit: {type: Event, when: body.s < -0.5, set: {body.v: -0.9*body.v}}\n"
                  "  stats: {type: Stats, u: body.s^2 + in.push}\n",
                  method, push);
}
