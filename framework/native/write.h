// Scripts written out as C. Nothing in it comes from a model's text but its shape.
#ifndef SINEW_NATIVE_WRITE_H
#define SINEW_NATIVE_WRITE_H

#include "native/script.h"

// Up to this weight each stage is written out, and the cases of a sweep fit the registers well enough to gain.
enum { SINEW_LIGHT_SCRIPT = 450 };

// Start one as `{.plan = plan}`. It is in scratch memory.
typedef struct sinew_writing {
    sinew_plan *plan;
    SINEW_LIST_OF(char) functions;
    SINEW_LIST_OF(const sinew_type_source *) inlined;
    SINEW_LIST_OF(sinew_kernel *) kernels; // for the binding
    const sinew_loaded_plugin *plugin;     // that it includes as "plugin.c", or NULL
} sinew_writing;

// A sinew_kernel named "sinew_piece_NUMBER", whose data is a binding.
void sinew_write_piece(sinew_writing *work, const sinew_script *script, size_t number);
// A sinew_compiled_steps named "sinew_steps". With `folding`, it counts on the constants that are now 0, 1 or -1.
void sinew_write_steps(sinew_writing *work, const sinew_script *rates, bool folding);
const char *sinew_finish_writing(sinew_writing *work);

#endif
