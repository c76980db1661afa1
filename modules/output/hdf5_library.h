// libhdf5, loaded only when a model asks for it: loading it takes longer than a whole small run.
#ifndef SINEW_OUTPUT_HDF5_LIBRARY_H
#define SINEW_OUTPUT_HDF5_LIBRARY_H

// Keeps the headers' constants from calling into the library, which is not linked.
#define H5private_H
#define _H5private_H // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): its name in older versions
#include <hdf5.h>
#include <sinew/services.h>

// clang-format off
#define SINEW_HDF5_FUNCTIONS(X) \
    X(H5open) X(H5Eget_auto2) X(H5Eset_auto2) X(H5Ewalk2) X(H5Idec_ref) \
    X(H5Pcreate) X(H5Pset_chunk) X(H5Pset_obj_track_times) X(H5Pset_libver_bounds) \
    X(H5FDregister) X(H5Pset_driver) \
    X(H5Fcreate) X(H5Fopen) X(H5Fclose) X(H5Dcreate2) X(H5Dopen2) X(H5Dset_extent) X(H5Dwrite) X(H5Dclose) \
    X(H5Dread) X(H5Dget_space) X(H5Sget_simple_extent_ndims) \
    X(H5Screate) X(H5Screate_simple) X(H5Sselect_hyperslab) \
    X(H5Tcopy) X(H5Tset_size) X(H5Tset_cset) X(H5Acreate2) X(H5Awrite)
#define SINEW_HDF5_VARIABLES(X) \
    X(H5T_NATIVE_DOUBLE_g) X(H5T_C_S1_g) X(H5P_CLS_FILE_ACCESS_ID_g) X(H5P_CLS_DATASET_CREATE_ID_g)
// clang-format on

// A pointer to each of the above, under its own name.
typedef struct sinew_hdf5 {
#define SINEW_POINTER_TO(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses): it declares the name
    SINEW_HDF5_FUNCTIONS(SINEW_POINTER_TO)
    SINEW_HDF5_VARIABLES(SINEW_POINTER_TO)
#undef SINEW_POINTER_TO
} sinew_hdf5;

void sinew_hdf5_load(sinew_module *module, const sinew_place *place, sinew_hdf5 *library);

// Runs `work`, which may call HDF5 without checking the results but must not call a service.
// Returns false if HDF5 met an error, and then `complaint` describes the first.
enum { SINEW_HDF5_COMPLAINT_SIZE = 400 };
bool sinew_hdf5_try(const sinew_hdf5 *library, void (*work)(void *), void *context,
                    char complaint[SINEW_HDF5_COMPLAINT_SIZE]);

#endif
