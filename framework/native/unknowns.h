// Compiled code for the unknowns: the routines that give residuals and partials, and the fragments of eliminations.
#ifndef SINEW_NATIVE_UNKNOWNS_H
#define SINEW_NATIVE_UNKNOWNS_H

#include "native/write.h"
#include "unknowns/compile.h"

// In scratch memory.
typedef struct sinew_unknowns_code {
    sinew_routines routines;
    SINEW_LIST_OF(struct sinew_written_elimination) eliminations;
} sinew_unknowns_code;

// For those that have no code yet.
sinew_unknowns_code sinew_write_unknowns(sinew_writing *writing, const sinew_plan *plan);
// Without a library, takes the code out again.
void sinew_install_unknowns(const sinew_unknowns_code *code, sinew_model *model, void *library);

#endif
