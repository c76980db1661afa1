// abm4: the Adams-Bashforth predictor and Adams-Moulton corrector of order 4. They need three earlier slopes, each a
// step apart. Until there are, and whenever the step's length changes, rk4 takes the step.
#include "solve/combination.h"
#include "solve/hermite.h"

enum { PAST = 3, RING = PAST + 1, RK4_STAGES = 4 };

// The solver's memory holds these, and a ring of slopes in which the present one follows the past ones.
enum { SPACING, KNOWN, OLDEST };

// The slopes run from the oldest, through the present, to the predicted one.
static const double predictor[] = {-9.0 / 24, 37.0 / 24, -59.0 / 24, 55.0 / 24};
static const double corrector[] = {0, 1.0 / 24, -5.0 / 24, 19.0 / 24, 9.0 / 24};
static const sinew_tableau adams_table = {.order = 4, .stages = 2, .nodes = {0, 1}};

typedef struct scheme {
    const sinew_tableau *table;
    int present; // the index of the slope at the step's start
    sinew_slopes slopes;
    sinew_combination stages[RK4_STAGES];
    sinew_sink *sinks[RK4_STAGES];
} scheme;

typedef struct stepper {
    scheme adams, starter;
    sinew_hermite hermite;
} stepper;

static void add_stage(const sinew_solver *solver, scheme *way, int stage, const double *weights) {
    sinew_combination_aim aim = stage == 0                        ? SINEW_STARTING
                                : stage + 1 == way->table->stages ? SINEW_ENDING
                                                                  : SINEW_MOVING;
    sinew_make_update(&way->stages[stage], solver, &way->slopes, way->present + stage, weights, aim);
    way->sinks[stage] = &way->stages[stage].sink;
}

static void create(sinew_solver *solver) {
    stepper *own = solver->data = SINEW_NEW(solver->problem.arena, stepper, 1);
    const sinew_slopes common = {.states = solver->states, .before = sinew_new_vector(solver)};
    sinew_make_memory(solver, RING);
    own->starter = (scheme){.table = &sinew_rk4_table, .slopes = common};
    for (int k = 0; k < RK4_STAGES; k++) {
        if (k > 0) own->starter.slopes.at[k] = sinew_new_vector(solver);
        add_stage(solver, &own->starter, k, sinew_rk4_table.rows[k + 1]);
    }
    own->adams = (scheme){.table = &adams_table, .present = PAST, .slopes = common};
    own->adams.slopes.at[RING] = own->starter.slopes.at[1];
    add_stage(solver, &own->adams, 0, predictor);
    add_stage(solver, &own->adams, 1, corrector);
}

static void restart(sinew_solver *solver) {
    solver->memory[KNOWN] = 0;
}

static void step(sinew_solver *solver) {
    stepper *own = solver->data;
    double *memory = solver->memory;
    if (solver->stride.length != memory[SPACING]) restart(solver);
    // A checkpoint may hold any number here.
    const size_t oldest = memory[OLDEST] > 0 && memory[OLDEST] < RING ? (size_t)memory[OLDEST] : 0;
    for (size_t k = 0; k < RING; k++) own->adams.slopes.at[k] = sinew_remembered_vector(solver, (oldest + k) % RING);
    own->starter.slopes.at[0] = own->adams.slopes.at[PAST];

    scheme *way = memory[KNOWN] < PAST ? &own->starter : &own->adams;
    const int stages = way->table->stages;
    way->slopes.length = solver->stride.length;
    own->hermite.ready = false;
    sinew_take_stages(solver, way->table, way->sinks, 0, stages);
    if (sinew_blew_up(&way->stages[stages - 1]))
        sinew_blame_blow_up(solver, way->slopes.before, &way->slopes.at[way->present], stages);

    memory[SPACING] = solver->stride.length;
    memory[KNOWN] += memory[KNOWN] < PAST;
    memory[OLDEST] = (double)((oldest + 1) % RING);
}

static void interpolate(sinew_solver *solver, double time) {
    stepper *own = solver->data;
    sinew_interpolate_hermite(solver, &own->hermite, own->adams.slopes.before, time);
}

const sinew_integrator sinew_abm4 = {
    .name = "abm4", .create = create, .restart = restart, .step = step, .interpolate = interpolate};
