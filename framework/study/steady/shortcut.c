// Whether long steps, which follow no path, have led where the model's own motion would.
#include "solve/stiff/implicit.h"
#include "study/steady/descent.h"

enum { PROJECTIONS = 4 };

// Steps are in units of 1/rate, and sizes are relative.
static const double NEUTRAL_STEP = 1e12, NOTICEABLE = 1e-3;

bool sinew_is_linear(sinew_descent *descent) {
    sinew_frozen *frozen = descent->frozen;
    double *near = descent->move, *far = descent->correction, *slopes[] = {descent->slopes, near, far};
    for (int power = -3; power <= 12; power += 3) {
        for (int place = 0; place < 3; place++) {
            const double distance = place * pow(10, power);
            for (size_t k = 0; k < descent->count; k++)
                descent->trial[k] =
                    descent->states[k] + sinew_is_moving(frozen, k) * distance * sinew_scatter(k) / descent->weights[k];
            sinew_frozen_slopes(frozen, descent->trial, slopes[place]);
        }
        const double change = sinew_relative_size(descent, far);
        for (size_t k = 0; k < descent->count; k++) far[k] += descent->slopes[k] - 2 * near[k];
        if (!(sinew_relative_size(descent, far) <= 1e-11 * change)) return false;
    }
    return true;
}

static double first_order_size(sinew_descent *descent, const double *change) {
    for (size_t k = 0; k < descent->count; k++)
        descent->move[k] = descent->frozen->kinds[k] == SINEW_FIRST_ORDER ? change[k] : 0;
    return sinew_relative_size(descent, descent->move);
}

// A very long implicit step lets through only what lies along the neutral modes. A conserved sum gets nothing from the
// slopes anywhere, so what is left of them shows that the way matters. Free bodies are stopped by rule, and left out.
static bool drives_neutral_mode(sinew_descent *descent, const double *states) {
    double *drive = descent->correction;
    sinew_frozen_slopes(descent->frozen, states, drive);
    const double whole = fmax(first_order_size(descent, drive), NOTICEABLE * sinew_relative_size(descent, drive));
    double before = 0, left = 0;
    for (int round = 0; round < PROJECTIONS; round++) {
        if (!sinew_solve_step(descent, drive)) return false;
        before = left;
        left = first_order_size(descent, drive);
    }
    return left > NOTICEABLE * whole && fabs(left - before) < 0.01 * left;
}

void sinew_check_shortcut(sinew_descent *descent, const double *from) {
    const sinew_frozen *frozen = descent->frozen;
    if (!descent->linear.exact || !memchr(frozen->kinds, SINEW_FIRST_ORDER, descent->count)) return;
    for (size_t k = 0; k < descent->count; k++) {
        if (frozen->kinds[k] == SINEW_VELOCITY && frozen->partners[k] == k) return; // an attitude is first order too
        descent->move[k] = from[k] - descent->states[k];
    }
    if (sinew_relative_size(descent, descent->move) < NOTICEABLE) return;
    sinew_examine_descent(descent);
    if (!sinew_factor_step(descent, NEUTRAL_STEP / descent->rate)) return;
    for (size_t k = 0; k < descent->count; k++) descent->trial[k] = (from[k] + descent->states[k]) / 2;
    if (drives_neutral_mode(descent, from) || drives_neutral_mode(descent, descent->trial))
        sinew_raise(&frozen->model->fault, SINEW_FAILED, NULL,
                    "where this model comes to rest depends on its path, which steady could not follow to the end; "
                    "run it instead");
}
