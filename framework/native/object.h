// What can be told of a shared object from its bytes.
#ifndef SINEW_NATIVE_OBJECT_H
#define SINEW_NATIVE_OBJECT_H

#include <sinew/value.h>

// The loader would crash on such a file.
bool sinew_is_cut_short(const sinew_source *object);
// Of one that has been loaded. A second copy of its code would have variables of its own, which the hooks never write.
bool sinew_has_variables(const sinew_source *object);

#endif
