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

    double growing;        // the size of the fastest eigenvalue that grows, or 0
    double checked_length; // of the step at the latest look; 0 asks for another
    int wait;
} sinew_review;

sinew_review sinew_make_review(const sinew_jacobian *jacobian);
// It overwrites the states, and tells the tolerance that the step is accepted.
void sinew_review_step(sinew_review *own, const sinew_taken *step);

#endif
