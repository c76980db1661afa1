// Each state, and each output that a switch reads, is fitted by a quartic through the step's dense output. Spans of the
// step then halve for as long as interval arithmetic leaves doubt about a lookout. Positions in the step count in
// quarters of it.
#include "pilot/pilot.h"

#include "pilot/course.h"
#include "pilot/patch.h"
#include "pilot/trace.h"

#include <math.h>

enum {
    DEGREE = SINEW_QUARTIC_DEGREE,
    MOST_SPANS = 512,   // in one step
    BLIND_STEPS = 1000, // in a run with features that the survey cannot be sure of
    MOST_CREDIT = 256,  // steps taken again for a poor fit; each step earns a quarter of one
    MOST_KINKS = 2,     // patches with one in a step; landing on more would cost the square of a crowd's size
    MOST_STAIRS = 4096, // in one step; finer ones are noise, for error control to judge
    NOISE = 100,        // tolerances; a state that moves less in a step is taken to hold still
};

static const double finest = 0x1p-36; // span
static const double margin = 0x1p-8;  // a kink this near an end of the step does no harm

// For a pulse, in the logarithm of its height.
typedef struct climb {
    double valley, crest, summit; // the last is a position
} climb;

struct sinew_survey {
    sinew_solver *solver;
    sinew_signals signals;
    double longest;        // step
    double stop;           // where a step that was taken back should have ended; a method may need several to get there
    sinew_course *courses; // by signal
    SINEW_LIST_OF(sinew_quartic) cells;
    uint32_t *quartic_of; // by the signal of a cell
    sinew_patches patches;
    climb *climbs; // by lookout
    bool outputs;  // some cells are computed, so that sampling them takes an evaluation
    bool landing;  // `stop` is at a kink
    uint64_t stiff_steps;
    double credit; // noise never fits, however short the step

    // Within one step.
    sinew_interval times;
    const sinew_patch *patch;
    double kink; // the position of the first
    size_t spans;
    double crossing, end; // positions of the first crossing, and for the step to end at; infinite until found
};

static void prepare_courses(sinew_survey *survey) {
    sinew_model *model = survey->signals.model;
    survey->courses = SINEW_NEW(&model->build, sinew_course, survey->signals.all.count);
    survey->quartic_of = SINEW_NEW(&model->build, uint32_t, survey->signals.all.count);
    for (uint32_t k = 0; k < survey->signals.all.count; k++) {
        const sinew_signal *signal = &survey->signals.all.items[k];
        if (signal->kind == SINEW_NUMBER_SIGNAL) survey->courses[k] = sinew_still_course(signal->value);
        if (signal->kind != SINEW_CELL_SIGNAL) continue;
        survey->quartic_of[k] = (uint32_t)survey->cells.count;
        survey->outputs |= signal->moving && !sinew_is_state(model, signal->detail);
        SINEW_APPEND(&model->build, survey->cells, (sinew_quartic){.signal = k});
    }
}

sinew_survey *sinew_make_survey(sinew_solver *solver) {
    if (!solver->integrator->controlled) return NULL;
    sinew_model *model = solver->plan->model;
    sinew_survey found = {.solver = solver, .longest = INFINITY, .stop = -INFINITY, .credit = MOST_CREDIT};
    bool whole = sinew_trace_states(&found.signals, model);
    if (whole && found.signals.lookouts.count == 0) return NULL;
    prepare_courses(&found);
    found.patches = sinew_make_patches(&found.signals, &whole);
    found.climbs = SINEW_NEW(&model->build, climb, found.signals.lookouts.count);
    if (!whole || found.outputs) found.longest = (model->run.end - model->run.start) / BLIND_STEPS;
    return sinew_duplicate(&model->build, &found, 1, sizeof found);
}

void sinew_aim_step(const sinew_survey *survey) {
    sinew_stride *stride = &survey->solver->stride;
    const double shortest = 4 * sinew_shortest_step(survey->solver);
    double end = stride->from + fmax(survey->longest, shortest);
    if (survey->stop > stride->from + shortest) end = fmin(end, survey->stop);
    if (stride->to - end <= fmax(shortest, end == survey->stop ? 0 : 1e-6 * survey->longest) || isinf(end)) return;
    stride->to = end;
    stride->length = end - stride->from;
}

// ---- The courses of the signals ----

static void move_to(sinew_survey *survey, double position) {
    sinew_solver *solver = survey->solver;
    const sinew_stride *stride = &solver->stride;
    const double time =
        position == DEGREE ? stride->to : stride->from + (stride->to - stride->from) * position / DEGREE;
    (survey->outputs ? sinew_evaluate_within : solver->integrator->interpolate)(solver, time);
}

static uint32_t cell_of(const sinew_survey *survey, const sinew_quartic *quartic) {
    return survey->signals.all.items[quartic->signal].detail;
}

static double noise_in(const sinew_solver *solver, double value) {
    return NOISE * (solver->atol + solver->rtol * fabs(value));
}

// Error control has not vouched for an output, which may turn sharply between its samples. Returns whether one does.
static bool find_misfits(sinew_survey *survey) {
    static const double checks[] = {0.382, 3.618};
    const sinew_model *model = survey->signals.model;
    bool found = false;
    for (size_t check = 0; check < sizeof checks / sizeof *checks; check++) {
        move_to(survey, checks[check]);
        for (sinew_quartic *own = survey->cells.items; own < survey->cells.items + survey->cells.count; own++) {
            if (sinew_is_state(model, cell_of(survey, own)) || own->misfit > 0) continue;
            const double value = model->cells[cell_of(survey, own)],
                         error = fabs(value - sinew_quartic_at(own, checks[check]));
            const sinew_interval range = sinew_quartic_course(own, 0, DEGREE).range;
            if (!(error > 1e-3 * (range.high - range.low) + noise_in(survey->solver, value))) continue;
            own->misfit = 16 * error;
            found = true;
        }
    }
    move_to(survey, DEGREE);
    return found;
}

static void fit_cells(sinew_survey *survey) {
    const sinew_model *model = survey->signals.model;
    const sinew_stride *stride = &survey->solver->stride;
    sinew_quartic *const cells = survey->cells.items, *const end = cells + survey->cells.count;
    for (int point = 0; point <= DEGREE; point++) {
        move_to(survey, point);
        for (sinew_quartic *own = cells; own < end; own++) own->terms[point] = model->cells[cell_of(survey, own)];
    }
    for (sinew_quartic *own = cells; own < end; own++) {
        own->misfit = 0;
        sinew_fit_quartic(own, noise_in(survey->solver, own->terms[0]));
    }

    // What switches with the time alone does so between steps.
    survey->times = (sinew_interval){stride->from, stride->to};
    if (model->unbroken.known && model->unbroken.from < stride->to && model->unbroken.to > stride->from)
        survey->times =
            (sinew_interval){fmax(stride->from, model->unbroken.from), fmin(stride->to, model->unbroken.to)};
}

static void enclose(sinew_survey *survey, double from, double to) {
    const double start = survey->times.low, rate = (survey->times.high - start) / DEGREE;
    survey->courses[SINEW_THE_TIME] = sinew_time_course(start + rate * from, start + rate * to);
    survey->courses[SINEW_THE_TIME].slope = (sinew_interval){rate, rate};
    for (size_t k = 0; k < survey->patch->signal_count; k++) {
        const uint32_t index = survey->patch->signals[k];
        if (survey->signals.all.items[index].kind == SINEW_CELL_SIGNAL)
            survey->courses[index] = sinew_quartic_course(&survey->cells.items[survey->quartic_of[index]], from, to);
        else
            sinew_enclose_signal(&survey->signals, index, survey->courses, to - from);
    }
}

// ---- The search ----

typedef struct findings {
    size_t doubts; // a lookout that surely crosses one level, once, counts 1; any other doubt counts more
    bool crossed, kinked, too_fine;
} findings;

static const sinew_signal *lookout_at(const sinew_survey *survey, size_t index) {
    return &survey->signals.all.items[survey->signals.lookouts.items[survey->patch->lookouts[index]].signal];
}

static findings examine(const sinew_survey *survey) {
    findings found = {0};
    for (size_t k = 0; k < survey->patch->lookout_count; k++) {
        const sinew_signal *lookout = lookout_at(survey, k);
        const sinew_course *course = &survey->courses[lookout->operands[0]];
        if (lookout->kind == SINEW_PEAK_LOOKOUT) {
            if (!sinew_is_monotone(course) &&
                course->range.high > fmax(course->range.low, SINEW_NEGLIGIBLE) + SINEW_SHOULDER)
                found.doubts += 2;
        } else if (sinew_may_cross(lookout, course)) {
            double levels = sinew_levels_between(lookout, course->first, course->last);
            found.doubts += levels == 1 && sinew_is_monotone(course) ? 1 : 2;
            found.crossed |= levels > 0;
            found.kinked |= levels > 0 && survey->signals.lookouts.items[survey->patch->lookouts[k]].kink;
            found.too_fine |= levels > MOST_STAIRS;
        }
    }
    return found;
}

static void follow_climbs(sinew_survey *survey, double from, double to) {
    for (size_t k = 0; k < survey->patch->lookout_count; k++) {
        if (lookout_at(survey, k)->kind != SINEW_PEAK_LOOKOUT) continue;
        const sinew_course *course = &survey->courses[lookout_at(survey, k)->operands[0]];
        const double height = fmax(course->last, SINEW_NEGLIGIBLE);
        climb *own = &survey->climbs[survey->patch->lookouts[k]];
        if (from == 0) own->valley = own->crest = fmax(course->first, SINEW_NEGLIGIBLE);
        if (own->crest > fmax(own->valley, height) + SINEW_PROMINENCE)
            survey->end = fmin(survey->end, own->summit);
        else if (height < own->valley)
            own->valley = own->crest = height;
        else if (height > own->crest)
            own->crest = height, own->summit = to;
    }
}

// Crossings that only rounding parts are one.
static void note_crossing(sinew_survey *survey, double position) {
    const sinew_stride *stride = &survey->solver->stride;
    const double least =
        fmax(8 * finest, 32 * DEGREE * sinew_shortest_step(survey->solver) / (stride->to - stride->from));
    if (isinf(survey->crossing)) survey->crossing = position;
    if (position - survey->crossing > least) survey->end = fmin(survey->end, (survey->crossing + position) / 2);
}

static void search(sinew_survey *survey, double from, double to) {
    if (isfinite(survey->end) || ++survey->spans > MOST_SPANS) return;
    enclose(survey, from, to);
    findings found = examine(survey);
    bool alone =
        found.doubts == 1 && !found.kinked && to == DEGREE && isinf(survey->crossing); // no other crossing can follow
    if (found.too_fine) return;
    if (found.doubts > 0 && !alone && to - from > finest) {
        search(survey, from, (from + to) / 2);
        search(survey, (from + to) / 2, to);
        return;
    }
    if (found.crossed) note_crossing(survey, to);
    if (found.kinked) survey->kink = fmin(survey->kink, to);
    follow_climbs(survey, from, to);
}

// Whether a poor fit leaves a lookout in doubt.
static bool is_any_in_doubt(sinew_survey *survey) {
    for (size_t k = 0; k < survey->patches.count; k++) {
        survey->patch = &survey->patches.items[k];
        enclose(survey, 0, DEGREE);
        if (examine(survey).doubts > 1) return true;
    }
    return false;
}

static void ignore_misfits(sinew_survey *survey) {
    for (sinew_quartic *own = survey->cells.items; own < survey->cells.items + survey->cells.count; own++)
        if (own->misfit > 0) *own = (sinew_quartic){.signal = own->signal, .terms = {own->terms[0]}};
}

static bool is_inside(const sinew_survey *survey, double position) {
    const sinew_stride *stride = &survey->solver->stride;
    return (stride->to - stride->from) * fmin(position, DEGREE - position) / DEGREE >
           8 * sinew_shortest_step(survey->solver);
}

// At some places in a step, an explicit method's estimate is blind to a kink, and passes thousands of tolerances.
static bool wants_landing(sinew_survey *survey) {
    const sinew_solver *solver = survey->solver;
    const bool implicit = solver->statistics->stiff_steps != survey->stiff_steps;
    survey->stiff_steps = solver->statistics->stiff_steps;
    return !implicit && !(survey->landing && solver->stride.to == survey->stop);
}

// The position at which the step should have ended; infinite if it may stand.
static double find_end(sinew_survey *survey) {
    const sinew_stride *stride = &survey->solver->stride;
    fit_cells(survey);
    survey->credit = fmin(survey->credit + 0.25, MOST_CREDIT);
    if (survey->outputs && find_misfits(survey)) {
        if (survey->credit >= 1 && stride->to - stride->from > 1e-6 * survey->longest && is_any_in_doubt(survey)) {
            survey->credit--;
            return DEGREE / 2.0;
        }
        ignore_misfits(survey);
    }
    double end = INFINITY, kink = INFINITY;
    size_t kinks = 0;
    for (size_t k = 0; k < survey->patches.count; k++) {
        survey->patch = &survey->patches.items[k];
        survey->spans = 0;
        survey->crossing = survey->end = survey->kink = INFINITY;
        search(survey, 0, DEGREE);
        if (is_inside(survey, survey->end)) end = fmin(end, survey->end);
        kinks += isfinite(survey->kink) != 0;
        if (survey->kink > margin) kink = fmin(kink, survey->kink);
    }
    survey->landing = wants_landing(survey) && kinks <= MOST_KINKS && kink < fmin(end, DEGREE - margin);
    return survey->landing ? kink : end;
}

bool sinew_take_back_step(sinew_survey *survey) {
    if (survey->patches.count == 0) return false;
    const double end = find_end(survey);
    if (!is_inside(survey, end)) return false;
    const sinew_stride stride = survey->solver->stride;
    survey->stop = stride.from + (stride.to - stride.from) * end / DEGREE;
    sinew_undo_step(survey->solver, stride.from);
    return true;
}
