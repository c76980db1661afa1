// Stands in for what needs sparse factors, in a build without them.
#include "study/linear/modes.h"

static _Noreturn void refuse(const sinew_linearization *job, const char *what) {
    sinew_refuse_without_sundials(job->lasting->fault, what);
}

void sinew_find_lowest_modes(sinew_linearization *job, sinew_modal_part *part, size_t wanted) {
    (void)part, (void)wanted;
    refuse(job, "--modes");
}

sinew_response sinew_find_response(sinew_linearization *job, const sinew_system *system, const double *frequencies,
                                   size_t count) {
    (void)system, (void)frequencies, (void)count;
    refuse(job, "a frequency response");
}

sinew_margins sinew_find_loop_margins(sinew_linearization *job, const sinew_system *open) {
    (void)open;
    refuse(job, "--loop");
}

void sinew_release_transfer(sinew_linearization *job) {
    (void)job;
}
