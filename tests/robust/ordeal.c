#include "ordeal.h"

#include "mishap.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FILES = 12, MOST_BYTES = 1 << 18, SECONDS_ALLOWED = 60, MOST_COMPLAINTS = 12 };

typedef struct file {
    char name[256], bytes[MOST_BYTES];
    size_t size;
} file;

typedef struct folder {
    file files[MOST_FILES];
    size_t count;
} folder;

typedef struct trial {
    mishap plan;
    size_t room; // if not 0, no file may grow beyond it
    bool succeeded, runs_on;
    char error[400];
} trial;

static trial *latest; // shared with the process that makes it
static folder before, complete, found;

// ---- Files ----

static bool has_ending(const char *name, const char *ending) {
    return strlen(name) >= strlen(ending) && strcmp(name + strlen(name) - strlen(ending), ending) == 0;
}

static void read_folder(folder *into) {
    into->count = 0;
    DIR *listing = opendir("out");
    for (const struct dirent *entry; listing && into->count < MOST_FILES && (entry = readdir(listing));) {
        if (*entry->d_name == '.') continue;
        file *next = &into->files[into->count++];
        strcpy(next->name, entry->d_name); // NOLINT(clang-analyzer-security.insecureAPI.strcpy): they are of one size
        const int descriptor = openat(dirfd(listing), next->name, O_RDONLY);
        next->size = (size_t)read(descriptor, next->bytes, MOST_BYTES);
        cr_assert_lt(next->size, MOST_BYTES + has_ending(next->name, ".h5"));
        close(descriptor);
    }
    if (listing) closedir(listing);
}

static void restore_folder(void) {
    char path[300];
    read_folder(&found);
    for (size_t k = 0; k < found.count; k++) unlink(strcat(strcpy(path, "out/"), found.files[k].name)); // NOLINT
    rmdir("out");
    for (const file *old = before.files; old < before.files + before.count; old++) {
        mkdir("out", 0777);
        FILE *stream = fopen(strcat(strcpy(path, "out/"), old->name), "w"); // NOLINT
        cr_assert(stream && fwrite(old->bytes, 1, old->size, stream) == old->size && fclose(stream) == 0);
    }
}

static const file *file_named(const folder *within, const char *name) {
    for (size_t k = 0; k < within->count; k++)
        if (strcmp(within->files[k].name, name) == 0) return &within->files[k];
    return NULL;
}

static bool begins(const file *part, const file *whole) {
    return whole && part->size <= whole->size && memcmp(part->bytes, whole->bytes, part->size) == 0;
}

static bool equals(const file *a, const file *b) {
    return a && begins(a, b) && a->size == b->size;
}

// HDF5's bytes depend on the visits to the file, so those files are judged by whether they can be resumed.
static const char *missing_file(const char *ending) {
    read_folder(&found);
    for (const file *wanted = complete.files; wanted < complete.files + complete.count; wanted++) {
        const file *got = file_named(&found, wanted->name);
        if (!has_ending(wanted->name, ending)) continue;
        if (!got || !(equals(got, wanted) || has_ending(got->name, ".h5"))) return wanted->name;
    }
    return NULL;
}

// A kill, or a disk that cannot even cut a file back, may leave part of a row.
static const char *damaged_file(bool abrupt) {
    read_folder(&found);
    for (const file *got = found.files; got < found.files + found.count; got++) {
        const file *old = file_named(&before, got->name), *whole = file_named(&complete, got->name);
        if (equals(got, old) || equals(got, whole) || has_ending(got->name, ".h5")) continue;
        if (has_ending(got->name, ".unfinished") || (abrupt && has_ending(got->name, ".part"))) continue;
        const bool ends_row = got->size == 0 || got->bytes[got->size - 1] == '\n';
        if (!has_ending(got->name, ".csv") || !(begins(got, whole) || begins(got, old)) || !(ends_row || abrupt))
            return got->name;
    }
    return file_named(&before, "run.ckpt") && !file_named(&found, "run.ckpt") ? "run.ckpt" : NULL;
}

// ---- One trial ----

bool note_failure(sinew_sim *sim) {
    if (*latest->error) return false;
    snprintf(latest->error, sizeof latest->error, "%.399s", sinew_error(sim));
    return latest->plan.kind == BAD_DISK && !latest->plan.lasting;
}

static long count_descriptors(void) {
    long count = 0;
    for (int descriptor = 0; descriptor < 64; descriptor++) count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static void perform(library_use *use) {
    const long descriptors = count_descriptors();
    arrange_mishap(&latest->plan);
    sinew_sim *sim = sinew_create();
    if (!sim) strcpy(latest->error, "out of memory"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    if (sim && sinew_set_output_folder(sim, "out") != SINEW_OK) note_failure(sim);
    latest->succeeded = !*latest->error && use(sim);
    if (sim && !latest->succeeded && latest->plan.kind == NO_MEMORY) latest->runs_on = sinew_step(sim, 1) == SINEW_OK;
    sinew_destroy(sim);
    arrange_mishap(NULL);
    latest->plan.held += count_descriptors() - descriptors;
}

// Returns the status of its process.
static int perform_apart(library_use *use, trial given) {
    memcpy(latest, &given, sizeof given);
    const pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_ALLOWED);
        signal(SIGXFSZ, SIG_IGN);
        if (given.room) setrlimit(RLIMIT_FSIZE, &(struct rlimit){given.room, given.room});
        perform(use);
        _exit(0);
    }
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return status;
}

static const char *cause_of(const trial *given) {
    if (given->room) return strerror(EFBIG);
    return given->plan.kind == NO_MEMORY ? "out of memory" : strerror(given->plan.kind == BAD_DISK ? EIO : EAGAIN);
}

static const char *complaint_about(library_use *use, trial given) {
    restore_folder();
    const int status = perform_apart(use, given);
    const bool killed = WIFEXITED(status) && WEXITSTATUS(status) == KILLED_STATUS;
    if (status != 0 && !killed) return format("it crashed or hung, with status %d", status);
    if (!killed && latest->plan.held != 0) return format("it kept %ld things: %s", latest->plan.held, latest->error);
    if (*latest->error && !strstr(latest->error, cause_of(&given))) return format("it said: %s", latest->error);
    if (!killed && !*latest->error && latest->plan.lost_data) return "a lost write went unreported";
    if (latest->runs_on) return "it ran on without memory";
    const char *name = latest->succeeded ? missing_file("") : damaged_file(killed || given.plan.lasting);
    if (name) return format("%s is wrong after '%.90s'", name, latest->error);
    if (latest->succeeded || given.plan.kind == NO_MEMORY) return NULL;
    const bool saved = equals(file_named(&found, "run.ckpt"), file_named(&complete, "run.ckpt"));
    if (saved) return (name = missing_file(".csv")) ? format("the checkpoint was saved before %s", name) : NULL;
    if (perform_apart(use, (trial){.plan.at = SIZE_MAX}) != 0 || !latest->succeeded)
        return format("doing it again failed: %s", latest->error);
    return (name = missing_file("")) ? format("%s is wrong after doing it again", name) : NULL;
}

// ---- All of them ----

static void judge(library_use *use, trial given) {
    static const char *const kinds[] = {"memory", "thread", "disk", "kill"};
    static int complaints;
    const char *complaint = complaint_about(use, given);
    cr_expect_null(complaint, "%s %zu%s: %s", given.room ? "room" : kinds[given.plan.kind],
                   given.room ? given.room : given.plan.at, given.plan.lasting ? " on" : "", complaint);
    if (complaint) cr_assert_lt(++complaints, MOST_COMPLAINTS);
}

static bool is_first_visit(const uint64_t *sites, size_t chance) {
    size_t first = chance;
    while (first > 0 && sites[first - 1] != sites[chance]) first--;
    return first == 0;
}

static void *shared(size_t size) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static size_t fail_in_turn(library_use *use, mishap_kind kind) {
    uint64_t *sites = shared(MOST_CHANCES * sizeof *sites);
    restore_folder();
    perform_apart(use, (trial){.plan = {.kind = kind, .at = SIZE_MAX, .sites = sites}});
    const size_t chances = latest->plan.chances;
    cr_assert_lt(chances, MOST_CHANCES);
    const bool every = getenv("SINEW_EVERY_MISHAP");
    const size_t stride = SANITIZED && !every ? 4 : 1; // a sanitized process takes long to fork
    size_t trials = 0, places = 0;
    for (size_t at = 0; at < chances; at++) {
        if (!every && kind == NO_MEMORY && !is_first_visit(sites, at)) continue;
        if (places++ % stride != 0) continue;
        judge(use, (trial){.plan = {.kind = kind, .at = at}});
        if (kind != KILLED && (every || kind != NO_MEMORY || trials % 8 == 0))
            judge(use, (trial){.plan = {.kind = kind, .at = at, .lasting = true}});
        trials++;
    }
    return chances;
}

// In this process, so that the libraries that it needs are loaded.
static void perform_unhindered(library_use *use, folder *result) {
    memcpy(latest, &(trial){.plan.at = SIZE_MAX}, sizeof *latest);
    if (use) perform(use);
    cr_assert(!use || latest->succeeded, "%s", latest->error);
    read_folder(result);
}

void put_through_ordeal(library_use *earlier, library_use *use) {
    cr_assert_eq(chdir(scratch_path("")), 0);
    latest = shared(sizeof *latest);
    perform_unhindered(earlier, &before);
    perform_unhindered(use, &complete);
    cr_assert_gt(fail_in_turn(use, NO_MEMORY), 100);
    cr_assert_gt(fail_in_turn(use, BAD_DISK), 5);
    fail_in_turn(use, KILLED);
    fail_in_turn(use, NO_THREAD);
    for (size_t room = 1; room < MOST_BYTES; room += room / 2 + 1)
        judge(use, (trial){.plan = {.kind = BAD_DISK, .at = SIZE_MAX}, .room = room});
}
