// A small importer, which knows an FMU only through its description and dlopen.
#ifndef SINEW_TESTS_FMU_HOST_H
#define SINEW_TESTS_FMU_HOST_H

#include "../tools/shell.h"

#include <math.h>

enum { FINE = 0, DISCARDED = 2, FAILED = 3 };

typedef struct fmu {
    int version;
    const char *folder, *description;
    void *library, *instance;
    double time;
    bool stopped;
    char log[4096]; // the latest message
} fmu;

// Exports model.yaml as NAME.fmu, and unpacks it into a folder with awkward letters.
void export_as(const char *name, const char *yaml, const char *options);
// Loads and instantiates what was exported under that name, in whichever version.
fmu *instantiate(const char *name);
// The same, with this before the path in the URI of its resources. With "" it gets the plain path.
fmu *instantiate_from(const char *name, const char *prefix);
// All three in turn, with the model's own start and no stop.
fmu *start(const char *yaml, const char *options);
// NaN leaves the stop open. Returns the status.
int initialize(fmu *self, double begin, double stop);
void release(fmu *self);

typedef void any_function(void);
// Of this FMU's version, in which "FMUState" and the like may be spelt otherwise.
any_function *function_of(const fmu *self, const char *name);
#define CALL(self, name, Parameters, ...) ((int(*) Parameters)function_of(self, name))(__VA_ARGS__)

uint32_t reference_of(const fmu *self, const char *name);
int try_set(fmu *self, const char *name, const double *numbers, size_t count);
void set(fmu *self, const char *name, double number);
double value(fmu *self, const char *name);
int try_step(fmu *self, double length);
// Adds up its steps, as a careless host does.
void advance(fmu *self, int count, double length);

// A forced oscillator that bounces and has every kind of memory, for the integrator that `method` sets in its run.
const char *busy_model(const char *method, const char *push);
#define BUSY_PORTS "--input in.push --output body.s --output late.y --output stats.integral --output hit.fired"

#endif
