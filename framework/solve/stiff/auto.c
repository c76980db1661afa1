// `auto`: dop853, with spells of a stiff method (Radau on a small model, else bdf) for as long as they save work.
//
// Stiffness only prompts a trial. The stiff method then lives on credit: it earns what the explicit method would have
// spent on the same time, and pays for what it does. A trial that ends in a loss makes the next one wait for several
// times as much explicit work, so that losses stay a small part of any run.
//
// Where events or ticks cut the steps of a large model far short, dopri5 stands in for dop853, at under half the work.
#include "solve/explicit.h"
#include "solve/stiff/implicit.h"

enum {
    EXPLICIT_EVALUATIONS = 12, // in a step
    STIFF_CHECKS = 8,          // more than the calm ones, to prompt a trial
    CALM_STEPS = 8,            // between checks while there is no sign of stiffness
    LEAST_STEPS_LEFT = 200,    // explicit ones, for a trial to be worth setting up
    MOST_STRAIN = 16,
    WALL_STEPS = 200, // stiff ones, that it may take to get past a wall
    FIRST_PATIENCE = 2,
    MANY_STATES = 128, // in a smaller model, evaluations are too cheap for the order to matter
    CUT_STEPS = 8,     // more than the others, to change it
};

// At tight tolerances a stiff mode costs accuracy, and holds the step, well before it costs stability. So a step looks
// stiff from this share of the limit, or where the fastest mode is so many times quicker than the solution.
static const double STIFF_SHARE = 0.25, STIFF_RATIO = 30;
static const double LEAST_GROWTH = 1.15; // of the latest step over the mean

typedef struct switcher {
    sinew_solver explicit, implicit, low_order; // the last two are created when first needed
    sinew_solver *current;
    const sinew_integrator *method; // the implicit one
    double evaluation_work;

    // While explicit.
    double latest_start; // of a step
    int cut_steps;
    int unchecked, stiff_checks;
    double reach;        // step*eigenvalue in the steps that looked stiff
    double pace;         // work for each second of those steps
    double wait;         // work to do before the next trial
    double strain;       // rejections lately, beyond three in four steps
    uint64_t rejections; // that it has counted
    double patience;     // the wait for each unit of loss
    bool rescued;        // from a failure, and no spell has paid since

    // In a spell.
    double credit, profit, counted;
    int grace;                      // steps for which it needs no credit
    double granted_at, steps_since; // the latest grant of credit
} switcher;

static void create(sinew_solver *solver) {
    switcher *own = solver->data = SINEW_NEW(solver->problem.arena, switcher, 1);
    own->current = &own->explicit;
    own->evaluation_work = solver->problem.calls->count_work(solver);
    own->patience = FIRST_PATIENCE;
    own->method = solver->count <= SINEW_FEW_STATES ? &sinew_radau : &sinew_bdf;
    sinew_create_inner_solver(&own->explicit, &sinew_dop853, solver);
}

static void release(sinew_solver *solver) {
    switcher *own = solver->data;
    if (!own) return;
    sinew_release_solver(&own->explicit);
    sinew_release_solver(&own->implicit);
    sinew_release_solver(&own->low_order);
}

static void restart(sinew_solver *solver) {
    sinew_solver *current = ((switcher *)solver->data)->current;
    current->integrator->restart(current);
}

static void take_step(void *solver) {
    ((sinew_solver *)solver)->integrator->step(solver);
}

// ---- Stiff spells ----

static sinew_implicit_report report_of(const switcher *own) {
    return ((const sinew_implicit *)own->method->table)->report(&own->implicit);
}

static double start_work(const switcher *own) {
    return report_of(own).start_work + 30 * EXPLICIT_EVALUATIONS * own->evaluation_work;
}

// For the explicit method, at its latest pace.
static double work_left(const switcher *own, double time) {
    return (own->explicit.problem.end - time) * own->pace;
}

static void grant_credit(switcher *own, double time) {
    own->credit = start_work(own);
    own->granted_at = time;
    own->steps_since = 0;
}

// While a transient dies away the steps keep growing, and a spell that loses now will soon pay. And where
// they barely move the time, explicit ones could not.
static bool shows_promise(const switcher *own, double time) {
    if (own->rescued && own->implicit.stride.length < 100 * sinew_shortest_step(&own->implicit)) return true;
    return own->implicit.stride.length * own->steps_since > LEAST_GROWTH * (time - own->granted_at) &&
           own->profit <= 0 && -own->profit < work_left(own, time) / 8;
}

static void begin_spell(switcher *own, double time) {
    own->stiff_checks = 0;
    sinew_check_memory(own->explicit.problem.fault);
    if (!own->method->step) {
        sinew_note_lack(own->explicit.problem.fault,
                        "this model seems stiff, and at its size the stiff method needs SUNDIALS: install "
                        "libsundials-dev and libsuitesparse-dev, and build with -Dsundials=enabled");
        own->wait = INFINITY;
        return;
    }
    if (!own->implicit.integrator) sinew_create_inner_solver(&own->implicit, own->method, &own->explicit);
    if (!own->rescued && work_left(own, time) < 2 * start_work(own)) {
        own->wait = work_left(own, time) / 4; // too little to win back the start
        return;
    }
    own->current = &own->implicit;
    own->profit = 0;
    grant_credit(own, time);
    own->current->integrator->restart(own->current);
}

static void end_spell(switcher *own) {
    const bool paid = own->profit > 0;
    own->wait = paid ? 0 : own->patience * fmax(-own->profit, start_work(own));
    own->patience = paid ? FIRST_PATIENCE : 2 * own->patience;
    own->rescued &= !paid;
    own->current = &own->explicit;
    own->rejections = own->current->statistics->rejected_steps;
    own->current->integrator->restart(own->current);
    sinew_set_explicit_step_size(own->current, 0);
}

// If it fails, the explicit method gets a turn, unless it has failed already.
static bool step_implicitly(switcher *own, sinew_stride stride) {
    sinew_solver *solver = &own->implicit;
    const uint64_t evaluations = *solver->problem.evaluations;
    solver->stride = stride;
    if (sinew_try(solver->problem.fault, take_step, solver) != SINEW_OK) {
        if (own->rescued || solver->problem.fault->exhausted) sinew_raise_again(solver->problem.fault);
        end_spell(own);
        own->rescued = true;
        return false;
    }
    const sinew_implicit_report report = report_of(own);
    // The explicit method's estimate misses a mode that is at rest.
    if (own->profit == 0 && !own->rescued)
        own->reach = fmax(own->reach, fmin(report.eigenvalue * sinew_explicit_step_size(&own->explicit),
                                           sinew_explicit_stability_limit(&own->explicit)));
    const double explicit_steps = solver->stride.length * report.eigenvalue / own->reach;
    const double spared = explicit_steps * EXPLICIT_EVALUATIONS - (double)(*solver->problem.evaluations - evaluations);
    const double gain = spared * own->evaluation_work - (report.work - own->counted), most = start_work(own);
    own->counted = report.work;
    own->profit += gain;
    own->steps_since++;
    own->grace = own->grace > 0 && own->profit <= 0 ? own->grace - 1 : 0;
    own->credit = own->credit + gain < most ? own->credit + gain : most;
    return true;
}

// ---- Explicit steps ----

static void check_stiffness(switcher *own) {
    sinew_solver *solver = &own->explicit;
    const double limit = sinew_explicit_stability_limit(solver), length = solver->stride.length;
    const double reach = sinew_explicit_eigenvalue(solver) * length;
    const bool cut_short = length < sinew_explicit_step_size(solver) / 4;
    if (solver->problem.end - solver->stride.to > LEAST_STEPS_LEFT * length &&
        (reach > STIFF_SHARE * limit ||
         (!cut_short && reach > STIFF_RATIO * sinew_explicit_motion_rate(solver) * length))) {
        own->stiff_checks++;
        own->pace = EXPLICIT_EVALUATIONS * own->evaluation_work / length;
        own->reach = own->stiff_checks == 1 ? fmin(reach, limit) : 0.75 * own->reach + 0.25 * fmin(reach, limit);
    } else if (own->stiff_checks > 0 && !cut_short) {
        own->stiff_checks--;
    }
    own->unchecked = 0;
}

// Nonlinear equations can turn stiff all at once, as when a diode cuts off a coil. Explicit steps would bounce off that
// wall for ever, and their own estimate does not see it. The signs are steps at the rounding of the time, or
// rejections.
static void check_wall(switcher *own) {
    const sinew_solver *solver = own->current;
    own->strain = fmax(own->strain + (double)(solver->statistics->rejected_steps - own->rejections) - 0.75, 0);
    own->rejections = solver->statistics->rejected_steps;
    if (isinf(own->wait) || (own->strain < MOST_STRAIN && solver->tolerance->time_error == 0)) return;
    own->strain = 0;
    own->pace = EXPLICIT_EVALUATIONS * own->evaluation_work / solver->stride.length;
    own->reach = sinew_explicit_stability_limit(solver);
    own->stiff_checks = STIFF_CHECKS;
    own->grace = WALL_STEPS;
}

// `advance` is how much of the latest step was used.
static void choose_order(switcher *own, double advance) {
    const bool low = own->current == &own->low_order;
    const bool cut = advance * (low ? 1.5 : 8) < sinew_explicit_step_size(own->current);
    own->cut_steps += cut ? own->cut_steps < CUT_STEPS : -(own->cut_steps > 0);
    if (own->cut_steps != (low ? 0 : CUT_STEPS)) return;
    if (!own->low_order.integrator) sinew_create_inner_solver(&own->low_order, &sinew_dopri5, &own->explicit);
    own->current = low ? &own->explicit : &own->low_order;
    own->current->integrator->restart(own->current);
}

// A model can be so stiff that no explicit step moves the time, so a failure gives the stiff method one chance.
static bool step_explicitly(switcher *own, sinew_stride stride) {
    sinew_solver *solver = own->current;
    const uint64_t evaluations = *solver->problem.evaluations;
    solver->stride = stride;
    if (own->rescued || isinf(own->wait)) {
        take_step(solver);
    } else if (sinew_try(solver->problem.fault, take_step, solver) != SINEW_OK) {
        own->rescued = true;
        own->reach = sinew_explicit_stability_limit(solver);
        begin_spell(own, stride.from);
        return false;
    }
    own->wait -= (double)(*solver->problem.evaluations - evaluations) * own->evaluation_work;
    if (solver != &own->low_order && own->wait <= 0 && (own->stiff_checks > 0 || ++own->unchecked == CALM_STEPS))
        check_stiffness(own);
    if (solver->problem.iterates) check_wall(own);
    return true;
}

// A switch waits for the next step, since the latest may yet be interpolated.
static void step(sinew_solver *solver) {
    switcher *own = solver->data;
    const double time = solver->stride.from;
    if (own->current == &own->implicit && own->credit < 0 && own->grace == 0) {
        if (shows_promise(own, time))
            grant_credit(own, time);
        else
            end_spell(own);
    }
    if (own->stiff_checks >= STIFF_CHECKS) begin_spell(own, time);
    if (own->current != &own->implicit && solver->count >= MANY_STATES && time > own->latest_start)
        choose_order(own, time - own->latest_start);
    own->latest_start = time;
    for (bool done = false; !done;) {
        own->current->longest_step = solver->longest_step;
        done = (own->current == &own->implicit ? step_implicitly : step_explicitly)(own, solver->stride);
    }
    solver->stride = own->current->stride;
    solver->fastest = own->implicit.fastest;
}

static void interpolate(sinew_solver *solver, double time) {
    sinew_solver *current = ((switcher *)solver->data)->current;
    current->integrator->interpolate(current, time);
}

const sinew_integrator sinew_auto = {.name = "auto",
                                     .controlled = true,
                                     .create = create,
                                     .release = release,
                                     .restart = restart,
                                     .step = step,
                                     .interpolate = interpolate};
