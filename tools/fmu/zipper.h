// Zip archives. This is a shared object of its own, so that only `sinew export` takes the time to load libzip.
#ifndef SINEW_FMU_ZIPPER_H
#define SINEW_FMU_ZIPPER_H

#include <sinew/value.h>

enum { SINEW_ZIP_ERROR_SIZE = 200 };

typedef struct sinew_zipped {
    void *bytes; // from malloc, or NULL after a failure
    size_t size;
    char error[SINEW_ZIP_ERROR_SIZE];
} sinew_zipped;

typedef void sinew_zipper(const sinew_source *files, size_t count, sinew_zipped *result);
SINEW_API sinew_zipper sinew_zip;

#endif
