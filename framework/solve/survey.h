// Features in the states: jumps, kinks and pulses that nothing foretells. So each error-controlled step is surveyed
// afterwards, and taken again shorter if it may have passed a whole piece of a derivative's law without a sample.
#ifndef SINEW_SOLVE_SURVEY_H
#define SINEW_SOLVE_SURVEY_H

#include "solve/solver.h"

typedef struct sinew_survey sinew_survey;

// From the model's build; NULL if no derivative has such features.
sinew_survey *sinew_make_survey(sinew_solver *solver);
// Shortens the solver's stride to what the survey allows.
void sinew_aim_step(const sinew_survey *survey);
// If the latest step passed two switches, a kink or a peak, this undoes it and returns true. The next is aimed between
// or at them.
bool sinew_take_back_step(sinew_survey *survey);

#endif
