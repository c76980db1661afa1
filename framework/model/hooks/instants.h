// Lists of instants that modules offer, which `every` may name in place of a period.
#ifndef SINEW_MODEL_HOOKS_INSTANTS_H
#define SINEW_MODEL_HOOKS_INSTANTS_H

#include "model/bind/term.h"

typedef struct sinew_instants {
    const double *times;
    size_t count;
    size_t *row; // or NULL: see sinew_offer_rows()
} sinew_instants;

// The module that the value names, for each of the binder's elements; or NULL if it names none, and so is a period.
const sinew_ref *sinew_bind_instants(const sinew_binder *binder, const sinew_value *value);
// Once every module is connected. One that offers none is refused, at the value that named it.
sinew_instants sinew_instants_of(sinew_model *model, sinew_ref source, const sinew_value *value);

#endif
