// Compiling a plugin's C file a second time, as its trace.
#ifndef SINEW_NATIVE_TRACING_H
#define SINEW_NATIVE_TRACING_H

#include "native/compiler.h"

// Makes the object file `trace` of `source`, which gave the object file `compiled` as C. Returns NULL, or else why the
// plugin can have no trace, to follow "it".
const char *sinew_compile_trace(sinew_compiler *with, const char *source, const char *compiled, const char *trace);

#endif
