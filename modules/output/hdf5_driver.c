#include "hdf5_driver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE = 4096,    // a signal can cut a write short only between two pages
    NODE_LEVEL = 5, // the place in a B-tree's node of its height above the leaves, one byte
    MOST_LEVELS = 256,
    BUCKETS = 1 << 14,
};

typedef struct held_write {
    int turn;
    haddr_t address;
    size_t size;
    unsigned char *bytes;
    size_t next; // in its bucket
} held_write;

typedef struct visit {
    H5FD_t file; // first, as HDF5 requires
    const sinew_hdf5 *library;
    int descriptor;
    sinew_hdf5_purpose purpose;
    void (*work)(void *context, hid_t file);
    void *context;
    haddr_t size, end; // of the file, and of the space that HDF5 has taken in it
    haddr_t fresh;     // from here on the space was taken in this visit, so nothing on the disk leads to it
    held_write *held;
    size_t held_count, longest;
    size_t *buckets; // by the page that a held write begins in: its index plus 1, or 0
    int error;       // an errno. HDF5 is not told of a failed write, as it could then not close the file.
} visit;

// ---- The disk ----

static void read_bytes(visit *job, haddr_t address, size_t size, unsigned char *bytes) {
    size_t done = 0;
    for (ssize_t count = 1; done < size && (count > 0 || (count < 0 && errno == EINTR));) {
        count = pread(job->descriptor, bytes + done, size - done, (off_t)(address + done));
        if (count < 0 && errno != EINTR) job->error = errno;
        if (count > 0) done += (size_t)count;
    }
    memset(bytes + done, 0, size - done);
}

static void write_bytes(visit *job, haddr_t address, size_t size, const unsigned char *bytes) {
    for (size_t done = 0; done < size && !job->error;) {
        const ssize_t count = pwrite(job->descriptor, bytes + done, size - done, (off_t)(address + done));
        if (count < 0 && errno != EINTR) job->error = errno;
        if (count > 0) done += (size_t)count;
    }
}

// ---- Writes that are held back ----

// The superblock says how far the file reaches, a dataset's B-tree where its chunks are, and its header how many rows
// count. Each must cover what the next one needs. A node that splits gives up chunks only once its parent leads to
// their new place.
static int turn_of(const visit *job, H5FD_mem_t type, const unsigned char *bytes) {
    if (type == H5FD_MEM_SUPER) return 0;
    if (type == H5FD_MEM_BTREE) return MOST_LEVELS - bytes[NODE_LEVEL];
    return type == H5FD_MEM_OHDR && job->purpose == SINEW_HDF5_SHRINK ? -1 : MOST_LEVELS + 1;
}

static size_t *bucket_of(const visit *job, haddr_t page) {
    return &job->buckets[page % BUCKETS];
}

// The one at that address, or else a new one; NULL without memory.
static held_write *held_at(visit *job, haddr_t address) {
    if (!job->buckets) job->buckets = calloc(BUCKETS, sizeof *job->buckets);
    if (!job->buckets) return NULL;
    size_t *bucket = bucket_of(job, address / PAGE);
    for (size_t k = *bucket; k > 0; k = job->held[k - 1].next)
        if (job->held[k - 1].address == address) return &job->held[k - 1];
    held_write *held = realloc(job->held, (job->held_count + 1) * sizeof *held);
    if (!held) return NULL;
    job->held = held;
    held[job->held_count] = (held_write){.address = address, .next = *bucket};
    *bucket = ++job->held_count;
    return &held[*bucket - 1];
}

static void hold(visit *job, H5FD_mem_t type, haddr_t address, size_t size, const unsigned char *bytes) {
    unsigned char *copy = malloc(size);
    held_write *held = copy ? held_at(job, address) : NULL;
    if (!held) {
        free(copy);
        job->error = ENOMEM;
        return;
    }
    free(held->bytes);
    *held = (held_write){turn_of(job, type, bytes), address, size, memcpy(copy, bytes, size), held->next};
    if (size > job->longest) job->longest = size;
}

// Copies what it has of these bytes of the file.
static void overlay(const held_write *held, haddr_t address, size_t size, unsigned char *bytes) {
    const haddr_t first = held->address > address ? held->address : address;
    const haddr_t held_end = held->address + held->size, end = held_end < address + size ? held_end : address + size;
    if (first < end) memcpy(bytes + (first - address), held->bytes + (first - held->address), end - first);
}

static int compare_turns(const void *a, const void *b) {
    const held_write *first = a, *second = b;
    if (first->turn != second->turn) return first->turn - second->turn;
    return (first->address < second->address) - (first->address > second->address);
}

// Those of one turn in one page are made at once, so that datasets keep one length.
static void commit(visit *job) {
    if (job->end > job->size && ftruncate(job->descriptor, (off_t)job->end) != 0) job->error = errno;
    if (job->held_count > 0) qsort(job->held, job->held_count, sizeof *job->held, compare_turns);
    for (size_t k = 0, count = 0; k < job->held_count; k += count) {
        const held_write *held = job->held + k;
        const haddr_t end = held->address + held->size;
        count = 1;
        while (k + count < job->held_count && held[count].turn == held->turn &&
               held[count].address / PAGE == (end - 1) / PAGE)
            count++;
        const haddr_t first = held[count - 1].address;
        unsigned char page[PAGE];
        if (count > 1) {
            read_bytes(job, first, end - first, page);
            for (size_t j = 0; j < count; j++) overlay(&held[j], first, end - first, page);
        }
        write_bytes(job, first, end - first, count > 1 ? page : held->bytes);
    }
}

// ---- What HDF5 calls ----

// The name is the visit's address, since nothing else that reaches here can be read without the library's functions.
static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t most) {
    (void)flags, (void)access, (void)most;
    void *job = NULL;
    return sscanf(name, "%p", &job) == 1 ? job : NULL;
}

static herr_t close_file(H5FD_t *file) {
    (void)file;
    return 0;
}

static haddr_t allocate(H5FD_t *file, H5FD_mem_t type, hid_t transfer, hsize_t size) {
    (void)transfer;
    visit *job = (visit *)file;
    const haddr_t left = PAGE - job->end % PAGE;
    const haddr_t address = type != H5FD_MEM_DRAW && size > left && size <= PAGE ? job->end + left : job->end;
    if (address < job->fresh) job->fresh = address;
    job->end = address + size;
    return address;
}

// Space is never used twice: after a kill, a node that was half split may still lead to it.
static herr_t abandon(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, hsize_t size) {
    (void)file, (void)type, (void)transfer, (void)address, (void)size;
    return 0;
}

static haddr_t get_end(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    return ((const visit *)file)->end;
}

static herr_t set_end(H5FD_t *file, H5FD_mem_t type, haddr_t end) {
    (void)type;
    ((visit *)file)->end = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    return ((const visit *)file)->size;
}

static herr_t read_file(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size, void *bytes) {
    (void)type, (void)transfer;
    visit *job = (visit *)file;
    read_bytes(job, address, size, bytes);
    const haddr_t earliest = address > job->longest ? address - job->longest : 0;
    for (haddr_t page = earliest / PAGE; job->buckets && page * PAGE < address + size; page++)
        for (size_t k = *bucket_of(job, page); k > 0; k = job->held[k - 1].next)
            overlay(&job->held[k - 1], address, size, bytes);
    return 0;
}

// New rows go out at once, since they lie past their dataset's length. Shrinking blanks rows that still count.
static herr_t write_file(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size,
                         const void *bytes) {
    (void)transfer;
    visit *job = (visit *)file;
    if (address >= job->fresh || (type == H5FD_MEM_DRAW && job->purpose == SINEW_HDF5_EXTEND))
        write_bytes(job, address, size, bytes);
    else
        hold(job, type, address, size, bytes);
    return 0;
}

// It takes no locks, or someone who looks at the file would fail the run.
static const H5FD_class_t driver_class = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
    .value = 511, // the last of those that are for private use
#endif
    .name = "sinew",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_STRONG,
    .open = open_file,
    .close = close_file,
    .alloc = allocate,
    .free = abandon,
    .get_eoa = get_end,
    .set_eoa = set_end,
    .get_eof = get_size,
    .read = read_file,
    .write = write_file,
    .fl_map = H5FD_FLMAP_DEFAULT,
};

// ---- A visit ----

static void open_and_work(void *context) {
    visit *job = context;
    const sinew_hdf5 *hdf5 = job->library;
    char name[32];
    snprintf(name, sizeof name, "%p", context);
    const hid_t driver = hdf5->H5FDregister(&driver_class), access = hdf5->H5Pcreate(*hdf5->H5P_CLS_FILE_ACCESS_ID_g);
    hdf5->H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18);
    hid_t file = H5I_INVALID_HID;
    if (hdf5->H5Pset_driver(access, driver, NULL) >= 0)
        file = job->purpose == SINEW_HDF5_CREATE
                   ? hdf5->H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                   : hdf5->H5Fopen(name, job->purpose == SINEW_HDF5_READ ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access);
    if (file >= 0) job->work(job->context, file);
    hdf5->H5Fclose(file);
    hdf5->H5Idec_ref(access);
    hdf5->H5Idec_ref(driver);
}

sinew_hdf5_failure sinew_hdf5_visit(sinew_module *module, const sinew_hdf5 *library, int descriptor,
                                    sinew_hdf5_purpose purpose, void (*work)(void *context, hid_t file),
                                    void *context) {
    struct stat status = {0};
    if (purpose != SINEW_HDF5_CREATE && fstat(descriptor, &status) != 0)
        return (sinew_hdf5_failure){strerror(errno), true};
    visit job = {.library = library,
                 .descriptor = descriptor,
                 .purpose = purpose,
                 .work = work,
                 .context = context,
                 .size = (haddr_t)status.st_size,
                 .fresh = HADDR_MAX};
    char complaint[SINEW_HDF5_COMPLAINT_SIZE];
    const bool done = sinew_hdf5_try(library, open_and_work, &job, complaint);
    if (done && !job.error && purpose != SINEW_HDF5_READ) commit(&job);
    for (size_t k = 0; k < job.held_count; k++) free(job.held[k].bytes);
    free(job.held);
    free(job.buckets);
    if (job.error == ENOMEM) sinew_fail_for_memory(module);
    if (job.error) return (sinew_hdf5_failure){strerror(job.error), true};
    return (sinew_hdf5_failure){done ? NULL : sinew_format(module, "HDF5 reports: %s", complaint), false};
}
