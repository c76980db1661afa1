// Settling the variables that the model names: how many numbers each has, and the values of constant params.
#ifndef SINEW_MODEL_EXPAND_SETTLE_H
#define SINEW_MODEL_EXPAND_SETTLE_H

#include "model/bind/term.h"

// Returns whether the variable is settled. If the binder is itself settling one, it must then try again later.
bool sinew_await_settling(const sinew_binder *binder, sinew_variable *variable, const sinew_syntax *name);
// The shape of the variable's value, with a width of 0 if none shows it. It appends to `needs` what must be settled
// first.
sinew_terms sinew_shape_written(sinew_model *model, sinew_variable *variable, sinew_variables *needs);
// Those from the `first` on. Call once the model is linked.
void sinew_settle_tables(sinew_model *model, size_t first);

#endif
