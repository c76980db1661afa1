// From the work of a plan to scripts.
#ifndef SINEW_NATIVE_TRANSCRIBE_H
#define SINEW_NATIVE_TRANSCRIBE_H

#include "native/script.h"

// About how many nodes a call would add to a script; 0 unless it works on single numbers, and can be inlined.
size_t sinew_weight_of(const sinew_model *model, sinew_call call);
void sinew_transcribe_call(sinew_script *script, sinew_call call);

// Scripts that find all the rates: one, or one for each group of a sweep's cases. Those differ only in their homes.
typedef struct sinew_rates {
    sinew_script *scripts;
    size_t count; // 0 if the plan cannot be written so
} sinew_rates;

// Each starts as a copy of the settings in `like`, and may have up to `most_nodes`.
sinew_rates sinew_transcribe_rates(sinew_plan *plan, const sinew_script *like, size_t most_nodes);

#endif
