// Following inputs through the steps, for modules that need their course and not only their present values.
#ifndef SINEW_FOLLOW_H
#define SINEW_FOLLOW_H

#include <sinew/descriptor.h>

enum { SINEW_HIGHEST_DEGREE = 8 };

// An input over a stretch of time, as a series of Chebyshev polynomials. It holds no padding, so it can be kept as is.
typedef struct sinew_curve {
    double from, to;
    double first, last; // its values there
    uint64_t degree;
    double terms[SINEW_HIGHEST_DEGREE + 1];
} sinew_curve;

// Beyond its ends it extrapolates.
static inline double sinew_curve_at(const sinew_curve *curve, double time) {
    if (curve->degree == 0) return curve->terms[0];
    double x = ((time - curve->from) - (curve->to - time)) / (curve->to - curve->from), next = 0, after = 0;
    for (size_t k = curve->degree; k > 0; k--) { // Clenshaw's recurrence
        double sum = (curve->terms[k] - after) + 2 * x * next;
        after = next;
        next = sum;
    }
    return curve->terms[0] + (x * next - after);
}

// Its derivative in time.
SINEW_API sinew_curve sinew_curve_slope(const sinew_curve *curve);

typedef enum sinew_passage_stage {
    SINEW_SETTLING_IN, // the inputs just after `time`: at the start, after a jump, and when a changed run goes on
    SINEW_DEPARTING,   // no inputs: a step is about to begin at `time`. It will not pass `until`.
    SINEW_PASSING,  // one of the curves, in order, of the step that has reached `time`. With an earlier `until` it is
                    // taken again, to there.
    SINEW_ARRIVING, // the inputs just before `time`, where the step ends after all; later curves are void. With
                    // `jump` the solver restarts.
} sinew_passage_stage;

// The follower may lower `until`, and set `jump` and `done`.
typedef struct sinew_passage {
    sinew_passage_stage stage;
    double time, until;
    bool jump; // while settling in: the solver has restarted here
    bool done; // while settling in: the follower needs no more, until the model is built again
    bool controlled;
    double rtol, atol;         // that the curves meet under error control; else a measure of rounding
    double fastest;            // the rate of the fastest mode that an implicit method last found, in 1/s; or 0
    const sinew_curve *curves; // one for each input; at an instant they are constant
} sinew_passage;

// It may change the private data that the update reads, and use the services for any hook.
typedef void sinew_follower(sinew_module *module, sinew_passage *passage, void *data);

// A past value of the first followed input, which the update reads. A gradient can follow only those that are declared.
typedef struct sinew_echo {
    double (*when)(const void *self); // the time that it is from, or NaN for none; just before an instant, if it was
    double *offset;                   // private data: a zero that the update adds to the value
    bool is_extreme;                  // its time is that of a peak or a dip, and moves with it
} sinew_echo;

// In SINEW_CONNECT, after sinew_follow().
SINEW_API void sinew_add_echo(sinew_module *module, sinew_echo echo);

// In SINEW_CONNECT: has `follower` called about these real INPUTs as the run goes. Their names must be literals.
SINEW_API void sinew_follow(sinew_module *module, const char *const *inputs, size_t count, sinew_follower *follower,
                            void *data);

// After that call, in a module whose `output` is the first of those inputs as it was some time ago, which the second
// gives. A study that can take a delay exactly sets `*bypassed` and builds the model again. Until it is cleared, the
// first input must feed through, and the output must equal it.
SINEW_API void sinew_declare_delay(sinew_module *module, const char *output, bool *bypassed);

#endif
