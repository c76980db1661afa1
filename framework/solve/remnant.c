#include "solve/remnant.h"

#include "plan/dependence.h"

#include <float.h>
#include <sinew/vec.h>

enum { SMALL_WAIT = 4, LARGE_WAIT = 16, JUMP_WAIT = 64 }; // steps between looks, by the model's size, and at a jump

static const double FADED = 0.03;  // of a state's peak
static const double FAINT = 1e4;   // times `atol`
static const double SHRINK = 0.99; // of the small states, to see whether their slopes shrink with them
static const double DEEP = 1e-3;   // times `atol`: as its tolerance falls past this, a remnant may retire

static void forget(const sinew_solver *solver, sinew_remnants *own) {
    for (size_t k = 0; k < solver->count; k++) own->atols[k] = INFINITY;
    own->any = false;
}

// Ahead of a wave, the rounding in a large network of modules passes for remnants, and would hold up every step.
static bool is_large_network(const sinew_model *model) {
    enum { MOST_STATES = 512 };
    size_t states = 0;
    for (size_t k = 0; k < model->tables.count; k++) {
        const sinew_table *table = model->tables.items[k];
        SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
            if (variable->field.role == SINEW_STATE && sinew_has_update(table->type))
                states += (size_t)variable->width * table->rows;
    }
    return states > MOST_STATES;
}

// What starts faint counts as faded. What rises from 0, as ahead of a wave, does not.
sinew_remnants *sinew_make_remnants(sinew_solver *solver) {
    if (is_large_network(solver->plan->model)) return NULL;
    sinew_remnants *own = SINEW_NEW(&solver->plan->model->build, sinew_remnants, 1);
    double **vectors[] = {&own->atols, &own->peaks, &own->here, &own->slopes, &own->shrunk_slopes};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) *vectors[k] = sinew_new_vector(solver);
    own->crossed = SINEW_NEW(&solver->plan->model->build, bool, 2 * solver->count);
    own->retired = own->crossed + solver->count;
    for (size_t k = 0; k < solver->count; k++)
        if (solver->states[k] != 0 && fabs(solver->states[k]) < FAINT * solver->atol) own->peaks[k] = INFINITY;
    forget(solver, own);
    return own;
}

static bool has_faded(const sinew_solver *solver, const sinew_remnants *own, size_t state) {
    const double size = fabs(own->here[state]);
    return size > 0 && size < FADED * own->peaks[state] && SINEW_ATOL_SHARE * size < solver->atol;
}

// Finds the slopes as they are, and with the small states shrunk and the rest rounded anew; unless no state has faded.
static bool probe(sinew_solver *solver, sinew_remnants *own) {
    bool any = false;
    for (size_t k = 0; k < solver->count; k++) {
        own->crossed[k] |= signbit(own->here[k]) != signbit(solver->states[k]) && own->here[k] != 0;
        own->here[k] = solver->states[k];
        own->peaks[k] = larger(fabs(own->here[k]), own->peaks[k]);
        own->retired[k] &= has_faded(solver, own, k) || own->here[k] == 0;
        any |= has_faded(solver, own, k) && !own->retired[k];
    }
    if (!any) return false;
    sinew_find_slopes(solver, solver->stride.from, own->slopes);
    for (size_t k = 0; k < solver->count; k++) {
        const bool small = has_faded(solver, own, k) || fabs(own->here[k]) < FAINT * solver->atol;
        solver->states[k] *= small ? SHRINK : 1 + 16 * DBL_EPSILON * sinew_scatter(k);
    }
    solver->plan->evaluated = false;
    sinew_find_slopes(solver, solver->stride.from, own->shrunk_slopes);
    sinew_set_states(solver, own->here);
    return true;
}

// The part of a slope that is not in proportion to the small states, or to a product of two, comes from larger states,
// from rounding or from a jump. Steps that followed a state below that would stay short for ever.
static double foreign_slope(const sinew_remnants *own, size_t state) {
    const double shrunk = own->shrunk_slopes[state], expected = SHRINK * own->slopes[state];
    return smaller(fabs(shrunk - expected), fabs(shrunk - SHRINK * expected)) / (1 - SHRINK);
}

static bool is_growing(const sinew_remnants *own, size_t state) {
    return !own->crossed[state] && (own->slopes[state] > 0) == (own->here[state] > 0);
}

// Whether all that still moves is dying away.
static bool is_coming_to_rest(const sinew_solver *solver, const sinew_remnants *own) {
    for (size_t k = 0; k < solver->count; k++) {
        const bool still = own->length * fabs(own->slopes[k]) <= 1e-14 * fabs(own->here[k]);
        if (!still && !own->retired[k] && (isinf(own->atols[k]) || is_growing(own, k))) return false;
    }
    return true;
}

// Only a trial shows whether a module reads the time.
static bool is_timeless(sinew_solver *solver, sinew_remnants *own) {
    if (!own->autonomous) return false;
    const double end = solver->plan->model->run.end;
    sinew_stride stride = solver->stride;
    solver->stride.held_time = end;
    sinew_find_slopes(solver, end, own->shrunk_slopes);
    solver->stride = stride;
    solver->plan->evaluated = false;
    return memcmp(own->slopes, own->shrunk_slopes, solver->count * sizeof(double)) == 0;
}

// Following a remnant down to underflow takes thirty times the steps of its fall to `atol`. So one whose rate of decay
// cannot change is let go. The candidates are marked with a negative tolerance.
static void retire(sinew_solver *solver, sinew_remnants *own) {
    if (!own->traits) {
        own->traits = SINEW_NEW(&solver->plan->model->build, uint8_t, solver->count);
        own->autonomous = sinew_find_dependence(solver->plan, own->traits);
    }
    bool linear = true, ringing = true; // the second is a vibration among modules that nothing steers
    for (size_t k = 0; k < solver->count; k++) {
        if (isinf(own->atols[k])) continue;
        linear &= !(own->traits[k] & SINEW_CURVED);
        ringing &= !(own->traits[k] & SINEW_OF_WIRES) && own->crossed[k];
    }
    const bool settled = linear || ((ringing || is_coming_to_rest(solver, own)) && is_timeless(solver, own));
    for (size_t k = 0; k < solver->count; k++) {
        if (own->atols[k] > 0) continue;
        own->retired[k] = settled && !is_growing(own, k);
        own->atols[k] = own->retired[k] ? INFINITY : -own->atols[k];
    }
}

static void look(sinew_solver *solver, sinew_remnants *own) {
    if (!probe(solver, own)) {
        if (own->any) forget(solver, own);
        return;
    }
    const double deep = DEEP * solver->atol;
    bool any_passing = own->any = false;
    for (size_t k = 0; k < solver->count; k++) {
        const double move = own->length * fabs(own->slopes[k]), foreign = own->length * foreign_slope(own, k);
        const double atol = SINEW_ATOL_SHARE * (fabs(own->here[k]) + move) + foreign + SINEW_LEAST_ATOL;
        const bool followed = has_faded(solver, own, k) && !own->retired[k] && atol < solver->atol &&
                              (isfinite(own->atols[k]) || foreign < 0.01 * move);
        const bool passing = followed && atol < deep && own->atols[k] >= deep && atol > 1e-3 * deep;
        own->atols[k] = passing ? -atol : followed ? atol : INFINITY;
        own->any |= followed, any_passing |= passing;
    }
    if (any_passing) retire(solver, own);
}

// The stiff methods' own following of what fades must pause too.
static void let_jump(sinew_solver *solver, sinew_remnants *own) {
    for (size_t k = 0; solver->atols && k < solver->count; k++)
        if (isfinite(own->atols[k])) solver->atols[k] = solver->atol, solver->peaks[k] = 0;
    forget(solver, own);
    own->wait = JUMP_WAIT;
}

void sinew_step_with_remnants(sinew_solver *solver, void (*step)(void *solver)) {
    sinew_remnants *own = solver->remnants;
    if (!own) {
        step(solver);
        return;
    }
    if (own->any || --own->wait <= 0) {
        look(solver, own);
        own->wait = solver->count <= SINEW_FEW_STATES ? SMALL_WAIT : LARGE_WAIT;
    }
    const sinew_stride whole = solver->stride;
    const uint64_t rejections = solver->statistics->rejected_steps;
    sinew_fault *fault = &solver->plan->model->fault;
    if (!own->any) {
        step(solver);
    } else if (sinew_try(fault, step, solver) != SINEW_OK) {
        // No step is short enough to meet a remnant's tolerance where a force sets in with a jump.
        if (fault->exhausted) sinew_raise_again(fault);
        let_jump(solver, own);
        solver->stride = whole;
        sinew_restart_solver(solver);
        step(solver);
    }
    own->length = solver->stride.length;
    // The steps may also creep up to such a jump without ever failing.
    const double age = whole.from - solver->plan->model->run.start;
    if (own->any && solver->statistics->rejected_steps > rejections && own->length < 1e-10 * age) let_jump(solver, own);
    if (own->wait > LARGE_WAIT && own->length > 1e-7 * age) own->wait = 0;
}
