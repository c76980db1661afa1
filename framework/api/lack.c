// Whether a simulation is slow for want of an optional feature.
#include "api/host.h"
#include "api/sim.h"

#if defined(__x86_64__) && !defined(SINEW_WITH_SLEEF)
static const bool lacks_sleef = true;
#else
static const bool lacks_sleef = false;
#endif

static bool gains_by_sleef(const sinew_term *term) {
    static const char *const names[] = {"sin", "cos", "tan", "atan", "atan2", "tanh", "exp", "cbrt"};
    for (size_t k = 0; term->kind == SINEW_OPERATION && k < sizeof names / sizeof *names; k++)
        if (sinew_same_text(sinew_operations[term->opcode].name, names[k])) return true;
    return false;
}

const char *sinew_sim_foresee_lack(const sinew_sim *sim) {
    enum { LARGE_ARRAY = 256 };
    for (size_t index = 0; lacks_sleef && index < sim->model.graph->nodes.count; index++) {
        const sinew_node *node = sim->model.graph->nodes.items[index];
        for (size_t k = 0; !node->once && node->count >= LARGE_ARRAY && k < node->terms.count; k++)
            if (gains_by_sleef(node->terms.items[k]))
                return "sin, exp and their kin are quicker in large arrays with SLEEF: install libsleef-dev, and build "
                       "with -Dsleef=enabled";
    }
    return NULL;
}

const char *sinew_sim_lack(const sinew_sim *sim) {
    return sim->model.fault.lack;
}
