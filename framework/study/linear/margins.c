// The crossovers of a loop's gain L. The search climbs in frequency, by steps over which the Taylor series of L shows
// little change. A pole makes the higher terms large from afar, so no resonance is stepped over.
#include "study/linear/transfer.h"

#include <float.h>
#include <math.h>

enum { ORDER = 8, SUBSTEPS = 8, MOST_SAMPLES = 2000000 };

static const double CHANGE = 0.15, SHORTEST_STEP = 1e-9;
static const double FIRST_SKIP = 1e-6;             // past a pole, or what rounding hides beside one
static const double LOWEST = 1e-13, HIGHEST = 1e3; // frequencies, over the bound on the poles
static const double LEAST_GAIN = 1e-9; // a phase crossover beyond this, or its inverse, cannot be told from rounding

typedef struct sample {
    double rate;
    double complex terms[ORDER + 1]; // of L, in powers of the relative change of the rate
} sample;

typedef struct search {
    sinew_transfer transfer;
    double complex *vectors[ORDER + 1];
    sinew_margins margins;
    SINEW_LIST_OF(double) frequencies, magnitudes, phases;
} search;

// Gives up to `order` further terms, and with `steady_delays` as if their phases did not turn. At a pole L is NaN.
static sample expand_gain(search *work, double rate, int order, bool steady_delays) {
    sinew_transfer *transfer = &work->transfer;
    sample found = {.rate = rate};
    if (!sinew_factor_transfer(transfer, rate)) return (sample){rate, {NAN}};
    sinew_take_column(transfer->system.d, 0, found.terms);
    sinew_take_column(transfer->system.b, 0, work->vectors[0]);
    for (int power = 0; power <= order; power++) {
        double complex *vector = work->vectors[power];
        for (size_t k = 0; power > 0 && k < transfer->size; k++) {
            const bool is_state = isnan(transfer->delays[k]);
            double complex factor = transfer->diagonal[k];
            vector[k] = is_state ? -factor * work->vectors[power - 1][k] : 0;
            for (int j = 1; !is_state && !steady_delays && j <= power; j++)
                vector[k] -= (factor *= I * rate * transfer->delays[k] / j) * work->vectors[power - j][k];
        }
        sinew_solve_transfer(transfer, vector);
        sinew_add_product(transfer->system.c, vector, &found.terms[power]);
    }
    return found;
}

// ---- Crossovers ----

typedef double crossing(double complex gain);

static double excess_of(double complex gain) {
    return log(cabs(gain));
}

static double turn_of(double complex gain) {
    return creal(gain) < 0 ? cimag(gain) / cabs(gain) : NAN;
}

static bool crosses(crossing *side, double complex a, double complex b) {
    return (side(a) < 0 && side(b) >= 0) || (side(a) > 0 && side(b) <= 0);
}

// By the Illinois form of false position.
static sample locate(search *work, crossing *side, sample a, sample b) {
    double at_a = side(*a.terms), at_b = side(*b.terms);
    for (int round = 0; round < 60 && fabs(at_b) > DBL_EPSILON && fabs(b.rate - a.rate) > 1e-14 * b.rate; round++) {
        const sample next = expand_gain(work, b.rate - at_b * (b.rate - a.rate) / (at_b - at_a), 0, false);
        const double at_next = side(*next.terms);
        if (!isfinite(at_next)) break;
        if (at_next * at_b < 0)
            a = b, at_a = at_b;
        else
            at_a /= 2;
        b = next, at_b = at_next;
    }
    return b;
}

// The gain below which a phase crossover would not count.
static double least_gain(const search *work) {
    return fmax(fmin(work->margins.gain, 1 / work->margins.gain), LEAST_GAIN);
}

static bool is_nearer(const search *work, double gain) {
    return fmin(gain, 1 / gain) > least_gain(work) * (1 + 1e-9);
}

static void note_phase_crossover(search *work, const sample *at) {
    if (!(fabs(turn_of(*at->terms)) < 1e-6) || !is_nearer(work, cabs(*at->terms))) return;
    work->margins.gain = 1 / cabs(*at->terms);
    work->margins.gain_frequency = at->rate / (2 * M_PI);
}

static void look_between(search *work, const sample *a, const sample *b) {
    if (crosses(excess_of, *a->terms, *b->terms)) {
        const sample at = locate(work, excess_of, *a, *b);
        const double margin = sinew_phase_of(-*at.terms);
        if (fabs(margin) < fabs(work->margins.phase))
            work->margins.phase = margin, work->margins.phase_frequency = at.rate / (2 * M_PI);
    }
    const double gain = cabs(*b->terms);
    if (crosses(turn_of, *a->terms, *b->terms) && is_nearer(work, gain < 1 ? fmin(2 * gain, 1) : fmax(gain / 2, 1))) {
        const sample at = locate(work, turn_of, *a, *b);
        note_phase_crossover(work, &at);
    }
}

// ---- Steps ----

// Relative. It ends just after any crossover that the series foresees, so that two cannot hide each other.
static double choose_step(const search *work, const sample *from) {
    const double size = fmax(cabs(*from->terms), least_gain(work));
    double step = 1;
    for (int power = 1; power <= ORDER; power++)
        step = fmin(step, CHANGE * pow(size / cabs(from->terms[power]), 1.0 / power));
    for (int k = 1; k < SUBSTEPS; k++) {
        double complex gain = 0;
        for (int power = ORDER; power >= 0; power--) gain = gain * (step * k / SUBSTEPS) + from->terms[power];
        if (crosses(excess_of, *from->terms, gain) ||
            (crosses(turn_of, *from->terms, gain) && fabs(turn_of(gain)) > 1e-6))
            return fmax(step * k / SUBSTEPS, SHORTEST_STEP);
    }
    return fmax(step, SHORTEST_STEP);
}

// Of the poles, with the loop open or closed, and the rates of the delays.
static double bound_rates(const sinew_transfer *transfer, sinew_arena *scratch) {
    const sinew_system *system = &transfer->system;
    double *scales = SINEW_NEW(scratch, double, transfer->size), bound = sinew_balance(system->a, scales, scratch);
    double input = 0, output = 0;
    for (size_t k = 0; k < system->b.entry_count; k++)
        input = fmax(input, fabs(system->b.entries[k].value) / scales[system->b.entries[k].row]);
    for (size_t k = 0; k < system->c.entry_count; k++)
        output += fabs(system->c.entries[k].value) * scales[system->c.entries[k].column];
    bound += input * output;
    for (size_t k = 0; k < transfer->size; k++)
        if (transfer->delays[k] > 0) bound = fmax(bound, 1 / transfer->delays[k]);
    return bound > 0 ? bound : 1;
}

sinew_margins sinew_find_loop_margins(sinew_linearization *job, const sinew_system *open) {
    sinew_arena *scratch = &job->frozen.model->scratch, mark = *scratch;
    search work = {.transfer = sinew_make_transfer(job, open), .margins = {INFINITY, INFINITY, NAN, NAN, {0}}};
    if (work.transfer.size == 0 && open->d.entry_count == 0)
        sinew_refuse(scratch->fault, NULL, "no loop passes through %s here: a change in it does not come back to it",
                     job->request->loop);
    for (int k = 0; k <= ORDER; k++) work.vectors[k] = SINEW_NEW(scratch, double complex, work.transfer.size);
    const double bound = bound_rates(&work.transfer, scratch);
    sample before = expand_gain(&work, 0, 0, false);
    note_phase_crossover(&work, &before);
    double skip = FIRST_SKIP;
    for (double rate = LOWEST * bound; rate < HIGHEST * bound;) {
        sinew_note_progress(&job->frozen, log(rate / (LOWEST * bound)) / log(HIGHEST / LOWEST));
        // A delay turns the phase for ever, which stops mattering once the gain is far too small.
        const sample next = expand_gain(&work, rate, ORDER, cabs(*before.terms) < least_gain(&work) / 8);
        if (!isfinite(cabs(*next.terms))) {
            rate *= 1 + skip;
            skip = fmin(2 * skip, 1);
            continue;
        }
        skip = FIRST_SKIP;
        look_between(&work, &before, &next);
        SINEW_APPEND(job->lasting, work.frequencies, rate / (2 * M_PI));
        SINEW_APPEND(job->lasting, work.magnitudes, cabs(*next.terms));
        SINEW_APPEND(job->lasting, work.phases, sinew_phase_of(*next.terms));
        if (work.frequencies.count > MOST_SAMPLES)
            sinew_raise(scratch->fault, SINEW_FAILED, NULL,
                        "the loop has too many crossovers to search: they still go on at %.3g Hz", rate / (2 * M_PI));
        rate *= 1 + choose_step(&work, &next);
        before = next;
    }
    work.margins.loop =
        (sinew_response){work.frequencies.items, work.frequencies.count, work.magnitudes.items, work.phases.items};
    sinew_rewind(scratch, mark);
    return work.margins;
}
