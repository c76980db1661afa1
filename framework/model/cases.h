// Several cases of a sweep in one model. The root has an element for each, and every instance has a row for each, side
// by side, so that a vector lane is a case. Each case then computes the same bits as it would alone.
#ifndef SINEW_MODEL_CASES_H
#define SINEW_MODEL_CASES_H

#include "model/model.h"

// Refuses the model, because its cases differ in more than their numbers. They must run one by one.
_Noreturn void sinew_refuse_lanes(sinew_model *model);
// Completes a param of the model, once it is folded.
void sinew_settle_cases(sinew_model *model, sinew_variable *param);
// Numbers a table's rows with the case innermost, all in one tile.
void sinew_arrange_cases(sinew_model *model, sinew_table *table);

#endif
