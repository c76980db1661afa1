// What follows an accepted implicit step: a sample of the rounding noise now and then, and a look for a mode that
// grows. Error control cannot see one that is still below the tolerance, and steps that are long for it would damp it.
#ifndef SINEW_SOLVE_STIFF_REVIEW_H
#define SINEW_SOLVE_STIFF_REVIEW_H

#include "solve/stiff/jacobian.h"

// The step, and what the method can do with what it has at hand.
typedef struct sinew_taken {
    const double *before, *after;
    double time, length, gamma; // the time at its end
    void *method;
    void (*resolve)(void *method, double *vector); // multiplies by the inverse of I - gamma J
    void (*go_back)(void *method, double part);    // sets the states to the dense output, that part of it from its end
} sinew_taken;

typedef struct sinew_review {
    sinew_solver *solver;
    double *vectors[3];
    uint32_t *parts; // by state: its connected part of the Jacobian
    size_t part_count;
    struct sinew_products *products; // by part
    double *rate_noise;              // by state, in a model with unknowns; else NULL

    double growing;        // the size of the fastest eigenvalue that grows, or 0
    double checked_length; // of the step at the latest look; 0 asks for another
    int wait;
} sinew_review;

sinew_review sinew_make_review(const sinew_jacobian *jacobian);
// A very stiff state can meet its tolerance while its rate is far off between the ends of steps, and so are the
// unknowns that give the rate. Such is the voltage behind a diode that blocks a coil. So with unknowns, rates have a
// tolerance too.
double sinew_allowed_rate_error(const sinew_review *own, size_t state, double length, const double *weights);
// What Newton's method may leave in a rate, however brief the step. A diode turns off within far less current than a
// tolerance may be, and an iterate on the wrong side of that is no start for the next step.
double sinew_allowed_rate_residual(const sinew_review *own, size_t state, double rate, const double *weights);
// It overwrites the states, and tells the tolerance that the step is accepted.
void sinew_review_step(sinew_review *own, const sinew_taken *step);

#endif
