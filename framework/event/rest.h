// Rest: the limit of an event that fires ever faster.
//
// Such an event throws the states back from the zero of a guard, by less each time. In the limit its jumps merge into a
// steady push in the same direction, just strong enough to keep the guard at zero. A contact is a condition in that
// phase. Its push is added to the derivatives in every evaluation, and it ends when it would have to pull.
#ifndef SINEW_EVENT_REST_H
#define SINEW_EVENT_REST_H

#include "plan/propagation.h"
#include "step/multipliers.h"
#include "step/problem.h"
#include "step/series.h"

// One element of a condition.
typedef struct sinew_instance {
    const sinew_condition *condition;
    uint32_t element;
} sinew_instance;

enum { SINEW_MOST_PUSHED = 12 };

// What a guard's rate and curve get from the derivative of one state.
typedef struct sinew_linear_term {
    uint32_t state, rate; // cells
    double of_rate, of_curve;
} sinew_linear_term;

// A state that the event writes.
typedef struct sinew_pushed {
    uint32_t state;
    const sinew_target *source; // NULL if the hook writes it
    double gradient;            // of the guard's derivative, by the state's
    double direction;
    double unpushed; // the state's derivative, while the solver takes the pushed one
} sinew_pushed;

typedef struct sinew_contact {
    sinew_instance instance;
    uint32_t guard, cell; // the cell in which an evaluation leaves it
    uint32_t index;       // of the guard among all
    uint32_t margin;      // the cell of its memory
    uint32_t count;       // of the pushed states
    uint32_t term_count;  // or 0 if the guard is not that simple
    int order;            // of the guard's derivative that the push acts on: 1 for a level at a limit, 2 for a ball
    bool overflows;       // the event writes more states than can be pushed
    bool straight;        // the direction holds until an input changes
    uint64_t own_guards;  // the other guards that the event itself moves, which say nothing at rest
    double load;          // how much of that derivative the push cancels
    double size;          // of a simple guard
    sinew_linear_term terms[SINEW_MOST_MET];
    double gain;   // what a push along `direction` does to that derivative; negative
    double offset; // while solving: what is added to that derivative
    double top;    // while spreading: that derivative as it was
    sinew_pushed pushed[SINEW_MOST_PUSHED];
} sinew_contact;

// A contact that pushes one state, and feels only that state's derivative, as a ball on a level floor does.
typedef struct sinew_plain_contact {
    uint32_t state, rate; // cells
    double weight;        // of that derivative in the guard's
    double unpushed;
} sinew_plain_contact;

typedef struct sinew_contacts {
    sinew_restraint restraint; // first, so that the plan's calls can get back from it
    sinew_solver *solver;
    sinew_flow flow;
    SINEW_LIST_OF(sinew_contact) list;
    SINEW_LIST_OF(sinew_plain_contact) plain; // the same in brief, if all are plain and apart; else empty
    SINEW_LIST_OF(size_t) stacked;            // the contacts by the rows of `stack`; empty if that has no factors
    sinew_multipliers stack;
    double *no_pushes;
    sinew_propagation *propagation; // made when a push is first read back
    const uint32_t *positions;      // by the cell of a velocity, or 0
    double *impacts;                // by the cell of a phase: the fastest crossing, under error control
    double tolerated_speed;         // a knock up to this ends no contact
    uint64_t solved_for;            // the plan's evaluation that the pushes belong to
    bool aimed;                     // no input has changed since the directions were found
    bool apart;                     // none feels another's push
    bool classified;                // `apart` was found for the present list
} sinew_contacts;

// Finds those that the conditions' memories say are resting.
void sinew_make_contacts(sinew_contacts *contacts, sinew_solver *solver);
// Evaluates the plan and finds the pushes. Series need this first.
void sinew_find_pushes(sinew_contacts *contacts);
void sinew_clear_pushes(sinew_contacts *contacts);
// Gives it a row, whose value is left for the caller. Its load is minus that multiplier.
size_t sinew_add_contact_row(const sinew_contacts *contacts, const sinew_contact *contact, sinew_multipliers *system);
// The pushes must be zero. Leaves no factors if the contacts share nothing, are too tangled, or some are redundant.
void sinew_factor_stack(sinew_contacts *contacts);
// Whether the model reads an output that is a state's derivative, as a Body's `a` is.
bool sinew_reads_pushes(const sinew_model *model);
// Brings all that reads such outputs to what it is with the pushes, which must have been found. Those stay unpushed.
void sinew_spread_pushes(sinew_contacts *contacts);
// As a restraint's `show`.
void sinew_show_pushes(sinew_restraint *restraint);
// Begins a contact with the states that the event can push. Returns false if there are none, or too many.
bool sinew_find_pushed(const sinew_contacts *contacts, sinew_instance instance, uint32_t guard, sinew_contact *contact);
// Finds the direction, while all pushes are zero. If the event's jump does not lead back from the boundary, returns
// false and goes straight against the gradient.
bool sinew_aim(sinew_contacts *contacts, sinew_contact *contact);
// Both, at any time. Returns false if the event could not hold that guard.
bool sinew_plan_contact(sinew_contacts *contacts, sinew_instance instance, uint32_t guard, sinew_contact *contact);
// Whether the event's jump takes all of the guard's rate or more, and whether it takes more.
bool sinew_stops(const sinew_contact *contact);
bool sinew_reverses(const sinew_contact *contact);
// A distance from a guard's zero, and a rate, that count as none. Each is the run's `atol`, or else follows the guard's
// own scale: the size of its terms, its impacts so far, and the acceleration that presses on it.
double sinew_negligible_gap(const sinew_contacts *contacts, sinew_instance instance, sinew_series series);
double sinew_negligible_rate(const sinew_contacts *contacts, sinew_instance instance, sinew_series series);
// The size of the velocities in the guard's rate.
double sinew_speed_scale(const sinew_contacts *contacts, const sinew_contact *contact);
void sinew_add_contact(sinew_contacts *contacts, const sinew_contact *contact);
// Takes out the contacts whose phase has become false.
void sinew_drop_released(sinew_contacts *contacts);
// Brings the guards' rates to zero, by jumps in the directions of the pushes.
void sinew_stop_contacts(sinew_contacts *contacts);
// After a step: takes out the error that it left in the contacts. Returns whether the states changed.
bool sinew_correct_drift(sinew_contacts *contacts);
// Replaces each contact's guard by one that is positive while it lasts. `span` is the time since they were corrected.
void sinew_guard_contacts(sinew_contacts *contacts, double *guards, double span);
void sinew_copy_contact_guards(const sinew_contacts *contacts, double *guards, const double *from);

static inline uint32_t sinew_memory_cell(sinew_instance instance, sinew_memory_slot slot) {
    return instance.condition->memory[instance.element] + slot * instance.condition->memory_stride;
}

static inline double *sinew_memory_of(const sinew_model *model, sinew_instance instance, sinew_memory_slot slot) {
    return &model->state.cells[sinew_memory_cell(instance, slot)];
}

static inline uint32_t sinew_boundary_of(const sinew_model *model, sinew_instance instance) {
    return (uint32_t)*sinew_memory_of(model, instance, SINEW_BOUNDARY);
}

static inline size_t sinew_guard_index(sinew_instance instance, size_t guard) {
    return instance.condition->first + guard * instance.condition->count + instance.element;
}

static inline double *sinew_impact_of(const sinew_contacts *contacts, sinew_instance instance) {
    return &contacts->impacts[sinew_memory_cell(instance, SINEW_PHASE)];
}

// Where an evaluation leaves a guard.
static inline uint32_t sinew_guard_cell(sinew_instance instance, uint32_t guard) {
    const sinew_node *wire = instance.condition->formula->wire;
    return wire->targets[instance.element] + guard * wire->stride;
}

static inline sinew_act *sinew_act_of(sinew_instance instance) {
    return &instance.condition->acts[instance.condition->formula->wire->elements[instance.element]];
}

static inline sinew_series sinew_guard_series(sinew_contacts *contacts, sinew_instance instance, uint32_t guard,
                                              int order) {
    return sinew_series_of(&contacts->flow, instance.condition->formula->wire, guard, instance.element, order);
}

// How far from zero rounding alone may put a guard.
static inline double sinew_noise_of(sinew_series series) {
    return 4 * SINEW_ROUNDING * series.size + 1e-300;
}

#endif
