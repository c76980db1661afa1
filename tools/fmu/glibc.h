// The oldest GNU C library that can load a shared object.
#ifndef SINEW_FMU_GLIBC_H
#define SINEW_FMU_GLIBC_H

#include <stddef.h>

// The later of `version`, such as "2.34", and those that the object asks for. The result may point into the object,
// which has been loaded or was built with sinew, and so is sound.
const char *sinew_glibc_needed(const char *object, size_t size, const char *version);

#endif
