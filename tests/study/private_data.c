// Gradients by a setting, wherever a module keeps it.
#include "support.h"

#include <math.h>
#include <sinew/fit.h>
#include <sinew/module.h>
#include <stdlib.h>

typedef struct kept {
    double *gain, twice;
    float narrow;
} kept;

#define KEEPER(Name, ...)                                                                                              \
    SINEW_MODULE(Name, "Multiplies by a setting", INPUT(real, u, "any", "input"), SETTING(by, "factor", REQUIRED),     \
                 OUTPUT(real, y, "any", "product"), DATA(kept))                                                        \
    SINEW_UPDATE(Name) {                                                                                               \
        self->y = self->u * (self->data->gain ? *self->data->gain : self->data->narrow);                               \
    }                                                                                                                  \
    SINEW_CONNECT(Name) {                                                                                              \
        kept *own = sinew_data(module, sizeof *own);                                                                   \
        const double by = sinew_number(module, sinew_setting(module, "by"));                                           \
        __VA_ARGS__;                                                                                                   \
    }

static double global;

static double *from_heap(sinew_module *module) {
    double *number = malloc(sizeof *number);
    if (!number) sinew_fail_for_memory(module);
    return number;
}

KEEPER(InStruct, own->twice = by, own->gain = &own->twice)
KEEPER(Allocated, *(own->gain = sinew_allocate(module, 1, sizeof by)) = by)
KEEPER(Archived, *(own->gain = from_heap(module)) = by)
KEEPER(OnHeap, *(own->gain = from_heap(module)) = by, own->twice = 2 * by)
KEEPER(Global, *(own->gain = &global) = by)
KEEPER(Narrow, own->narrow = (float)by)

SINEW_ARCHIVE(Archived) {
    sinew_keep(module, ((kept *)sinew_data(module, sizeof(kept)))->gain, sizeof(double));
}

SINEW_RELEASE(Archived) {
    free(((kept *)sinew_data(module, sizeof(kept)))->gain);
}

SINEW_RELEASE(OnHeap) {
    free(((kept *)sinew_data(module, sizeof(kept)))->gain);
}

// Its ticks change memory that no archive keeps.
SINEW_MODULE(Adder, "Adds up samples", INPUT(real, u, "any", "input"), EVERY(every, "period"),
             HELD(real, y, "any", "sum"), DATA(kept))

SINEW_CONNECT(Adder) {
    ((kept *)sinew_data(module, sizeof(kept)))->gain = sinew_allocate(module, 1, sizeof(double));
}

SINEW_TICK(Adder) {
    self->y = *self->data->gain += self->u;
}

#define DECAY "  k: {type: %s, by: p, u: e.x}\n  e: {type: Equations, states: {x: 1}, der: {x: -k.y + q}}\n"

static sinew_sim *with_type(const sinew_type *type, const char *modules) {
    sinew_sim *sim = load(format("params: {p: 2, q: 0}\nrun: {end: 1}\nmodules:\n%s", modules));
    if (type) OK(sim, sinew_register(sim, type));
    return sim;
}

static sinew_status differentiate(sinew_sim *sim, const char *measure, const char *by, double *slope) {
    sinew_derivatives found;
    const sinew_gradient_request request = {.measure = (const sinew_named_text[]){{"y", measure}, {NULL, NULL}},
                                            .by = (const char *const[]){by, NULL}};
    const sinew_status status = sinew_gradient(sim, &request, &found);
    if (status == SINEW_OK) *slope = found.derivatives[0];
    return status;
}

static double slope_of(sinew_sim *sim, const char *measure, const char *by) {
    double slope = NAN;
    OK(sim, differentiate(sim, measure, by, &slope));
    return slope;
}

Test(kept_settings, are_followed_in_a_rate_and_in_an_equation) {
    const sinew_type *types[] = {&sinew_type_InStruct, &sinew_type_Allocated, &sinew_type_Archived};
    for (size_t k = 0; k < 3; k++) {
        NEAR(slope_of(with_type(types[k], format(DECAY, types[k]->name)), "e.x", "p"), -exp(-2), 1e-7);
        const char *solved = format("  k: {type: %s, by: p, u: e.z}\n  e: {type: Equations, states: {x: 0}, "
                                    "unknowns: {z: 1}, zero: {z: k.y - 1}, der: {x: z}}\n",
                                    types[k]->name);
        NEAR(slope_of(with_type(types[k], solved), "e.x + e.z", "p"), -0.5, 1e-7); // z = 1/p
    }
}

Test(kept_settings, that_cannot_be_seen_are_refused_and_others_are_not) {
    const sinew_type *types[] = {&sinew_type_OnHeap, &sinew_type_Global, &sinew_type_Narrow};
    for (size_t k = 0; k < 3; k++) {
        sinew_sim *sim = with_type(types[k], format(DECAY, types[k]->name));
        cr_assert_eq(differentiate(sim, "e.x", "p", &(double){0}), SINEW_FAILED, "%s", types[k]->name);
        CONTAINS(sinew_error(sim), "it moves a setting of k");
        NEAR(slope_of(sim, "e.x", "q"), (1 - exp(-2)) / 2, 1e-7);
    }
}

Test(kept_settings, allocated_memory_that_ticks_change_is_followed) {
    sinew_sim *sim = with_type(&sinew_type_Adder, "  k: {type: Adder, u: p*p, every: 0.3}\n");
    NEAR(slope_of(sim, "k.y", "p"), 4 * 4, 1e-7);
}

Test(kept_settings, of_the_built_in_types) {
    NEAR(slope_of(with_type(NULL, "  f: {type: TransferFunction, u: 1, num: [1], den: [1, p]}\n"), "f.y", "p"),
         exp(-2) / 2 - (1 - exp(-2)) / 4, 1e-7);
    sinew_sim *disc =
        load("dimensions: 2\nparams: {r: 0.5}\nrun: {end: 1}\nmodules:\n"
             "  b: {type: RigidBody, m: 1, circles: [[0, 0, r]]}\n  q: {type: Torque, body: b, torque: 1}\n");
    NEAR(slope_of(disc, "b.omega", "r"), -4 / 0.125, 1e-6); // omega = 2/r^2
    write_file("cam.csv", "0,0\n1,1\n");
    const char *refused[] = {"  f: {type: Table, file: cam.csv, period: p, u: 3.5}\n",
                             "  f: {type: Stats, u: t, start: p/4}\n"};
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim = with_type(NULL, refused[k]);
        cr_assert_eq(differentiate(sim, k ? "f.mean" : "f.y", "p", &(double){0}), SINEW_FAILED);
        CONTAINS(sinew_error(sim), "a place where a module's law breaks");
    }
}
