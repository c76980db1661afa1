// Compiled code for the unknowns: the routines that give residuals and partials, and the fragments of eliminations.
#ifndef SINEW_NATIVE_UNKNOWNS_H
#define SINEW_NATIVE_UNKNOWNS_H

#include "native/write.h"
#include "unknowns/compile.h"

// In scratch memory.
typedef struct sinew_unknowns_code {
    sinew_routines routines;
    SINEW_LIST_OF(struct sinew_written_elimination) eliminations;
    bool partial; // there may be more, once this is installed
} sinew_unknowns_code;

// For those that have no code yet. Unless `at_once`, it writes only the part that gains most, which is ready sooner.
sinew_unknowns_code sinew_write_unknowns(sinew_writing *writing, const sinew_plan *plan, bool at_once);
// Without a library, takes the code out again.
void sinew_install_unknowns(const sinew_unknowns_code *code, sinew_model *model, void *library);

#endif
