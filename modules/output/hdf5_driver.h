// A file driver for HDF5, under which the file can be read whenever the process dies.
//
// HDF5 overwrites its metadata in the order of their addresses and the superblock last, so for a while they lead to
// what is not there yet. Its mode for concurrent readers orders them, but marks the file as open, and a default reader
// refuses a marked file. So files keep the earliest format, whose marks no reader heeds. This driver holds back each
// change to their metadata until HDF5 has closed the file, and then makes the changes in an order that is always safe.
#ifndef SINEW_OUTPUT_HDF5_DRIVER_H
#define SINEW_OUTPUT_HDF5_DRIVER_H

#include "hdf5_library.h"

typedef enum sinew_hdf5_purpose {
    SINEW_HDF5_READ,
    SINEW_HDF5_CREATE, // in an empty file
    SINEW_HDF5_EXTEND,
    SINEW_HDF5_SHRINK,
} sinew_hdf5_purpose;

typedef struct sinew_hdf5_failure {
    const char *cause; // NULL if there was none
    bool of_system;    // and not of what the file holds
} sinew_hdf5_failure;

// Opens the file for `work`, which runs as under sinew_hdf5_try(), and closes it. Datasets take their new lengths
// last, and the oldest dataset last of all. A failure leaves the file readable.
sinew_hdf5_failure sinew_hdf5_visit(sinew_module *module, const sinew_hdf5 *library, int descriptor,
                                    sinew_hdf5_purpose purpose, void (*work)(void *context, hid_t file), void *context);

#endif
