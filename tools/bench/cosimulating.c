// Usage: cosimulating FOLDER TOKEN STEPS LENGTH INPUT OUTPUT held|driven. Steps the FMI 3.0 FMU `model` that is
// unpacked in the folder, setting and getting the variables with these value references at each step.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *instantiator(const char *, const char *, const char *, bool, bool, bool, bool, void *, size_t, void *,
                           void *, void *);
typedef int accessor(void *, const uint32_t *, size_t, double *, size_t);
typedef int stepper(void *, double, double, bool, bool *, bool *, bool *, double *);
typedef void any_function(void);

static any_function *find(void *library, const char *name) {
    void *address = dlsym(library, name);
    any_function *function = NULL;
    memcpy((void *)&function, (const void *)&address, sizeof address);
    return function;
}

int main(int count, char **words) {
    if (count != 8) return 2;
    char path[4096];
    snprintf(path, sizeof path, "%s/model.so", words[1]);
    void *library = dlopen(path, RTLD_NOW);
    if (!library) return 1;
    snprintf(path, sizeof path, "%s/../../resources", words[1]);
    void *fmu = ((instantiator *)find(library, "fmi3InstantiateCoSimulation"))("bench", words[2], path, false, false,
                                                                               false, false, NULL, 0, NULL, NULL, NULL);
    const long steps = strtol(words[3], NULL, 10);
    const double length = strtod(words[4], NULL), swing = strcmp(words[7], "driven") == 0 ? 1e-3 : 0;
    const uint32_t input = (uint32_t)strtoul(words[5], NULL, 10), output = (uint32_t)strtoul(words[6], NULL, 10);
    accessor *set = (accessor *)find(library, "fmi3SetFloat64"), *get = (accessor *)find(library, "fmi3GetFloat64");
    stepper *step = (stepper *)find(library, "fmi3DoStep");
    int status = ((int (*)(void *, bool, double, double, bool, double))find(library, "fmi3EnterInitializationMode"))(
        fmu, false, 0, 0, true, (double)steps * length);
    status |= ((int (*)(void *))find(library, "fmi3ExitInitializationMode"))(fmu);
    double number = 0, reached = 0;
    bool flags[3];
    for (long k = 0; k < steps && !status; k++) {
        status |= set(fmu, &input, 1, &(double){swing * (double)(k % 100)}, 1);
        status |= step(fmu, (double)k * length, length, true, &flags[0], &flags[1], &flags[2], &reached);
        status |= get(fmu, &output, 1, &number, 1);
    }
    printf("%.17g\n", number);
    return status;
}
