#include "study/sweep/ledger.h"

#include "base/folder.h"
#include "base/hash.h"
#include "base/replace.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <unistd.h>

static const char file_name[] = "sweep.csv";
enum { BUFFER_SIZE = 1 << 16, NOTE_SIZE = 128 };

_Noreturn static void fail_to_write(const sinew_ledger *ledger, const char *path, const char *cause) {
    sinew_raise(ledger->experiment->arena->fault, SINEW_FAILED, NULL, "cannot write '%s': %s", path, cause);
}

void sinew_plan_ledger(sinew_ledger *ledger, const sinew_experiment *experiment) {
    sinew_arena *arena = experiment->arena;
    *ledger = (sinew_ledger){.experiment = experiment,
                             .folder = -1,
                             .path = sinew_findings_path(experiment, file_name),
                             .note_path = sinew_findings_path(experiment, "sweep.unfinished"),
                             .fields = SINEW_NEW(arena, const char **, experiment->inputs.count),
                             .line_size = (experiment->columns.count + 2) * (SINEW_NUMBER_SIZE + 1)};
    for (size_t k = 0; k < experiment->inputs.count; k++) {
        const sinew_value *texts = experiment->inputs.items[k].texts;
        if (texts) ledger->fields[k] = SINEW_NEW(arena, const char *, texts->count);
        for (size_t place = 0; texts && place < texts->count; place++) {
            ledger->fields[k][place] = sinew_csv_field(arena, texts->items[place].text);
            ledger->line_size += strlen(ledger->fields[k][place]);
        }
    }
    for (size_t k = 0; k < experiment->columns.count; k++)
        ledger->line_size += 2 * strlen(experiment->columns.items[k]);
    ledger->line = SINEW_NEW(arena, char, ledger->line_size + BUFFER_SIZE);
    ledger->old_line = SINEW_NEW(arena, char, ledger->line_size);
}

// ---- Text ----

static char *print_header(const sinew_ledger *ledger, char *end) {
    const sinew_experiment *experiment = ledger->experiment;
    end = stpcpy(end, "case,");
    for (size_t k = 0; k < experiment->columns.count; k++)
        end = stpcpy(stpcpy(end, sinew_csv_field(experiment->arena, experiment->columns.items[k])), ",");
    return stpcpy(end, "status\n");
}

static char *print_inputs(const sinew_ledger *ledger, char *end, uint64_t index, const double *row) {
    end = sinew_print_number(end, (double)index);
    for (size_t k = 0; k < ledger->experiment->inputs.count; k++) {
        *end++ = ',';
        end = ledger->fields[k] ? stpcpy(end, ledger->fields[k][(size_t)row[k]]) : sinew_print_number(end, row[k]);
    }
    return end;
}

static char *print_row(const sinew_ledger *ledger, char *end, uint64_t index, const double *row) {
    const sinew_experiment *experiment = ledger->experiment;
    const bool ok = sinew_case_ok(experiment, row);
    end = print_inputs(ledger, end, index, row);
    for (size_t k = experiment->inputs.count; k < experiment->columns.count; k++) {
        *end++ = ',';
        if (ok) end = sinew_print_number(end, row[k]);
    }
    return stpcpy(end, ok ? ",ok\n" : ",failed\n");
}

// A write that fails is cut back, so that the file holds only whole rows.
static void write_out(sinew_ledger *ledger, const char *end) {
    const int file = fileno(ledger->file);
    for (const char *next = ledger->line; next < end;) {
        const ssize_t written = pwrite(file, next, (size_t)(end - next), ledger->length + (next - ledger->line));
        const int error = errno;
        if (written < 0 && error != EINTR)
            fail_to_write(ledger, ledger->path, strerror(ftruncate(file, ledger->length) == 0 ? error : errno));
        if (written > 0) next += written;
    }
    ledger->length += end - ledger->line;
}

// ---- Resuming ----

static uint64_t mix_file(uint64_t hash, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    return sinew_mix(sinew_mix(sinew_mix(hash, (uint64_t)status.st_size), (uint64_t)status.st_mtim.tv_sec),
                     (uint64_t)status.st_mtim.tv_nsec);
}

// Rows from before a module was compiled anew may be of another law.
static const char *note_of(const sinew_experiment *experiment) {
    uint64_t hash = mix_file(sinew_mix(experiment->fingerprint, experiment->track), "/proc/self/exe");
    Dl_info program = {0}, found;
    dladdr((const void *)getauxval(AT_PHDR), &program); // NOLINT(performance-no-int-to-ptr)
    SINEW_EACH_NAMED(sinew_named_type, named, experiment->sim->spec.types)
        if (named->type && dladdr(named->type, &found) && found.dli_fbase != program.dli_fbase)
            hash = mix_file(hash, found.dli_fname);
    return sinew_print(experiment->arena, "The same sweep will finish %s.\n%016" PRIx64 "\n", file_name, hash);
}

static bool has_note(const sinew_ledger *ledger, const char *note) {
    char found[NOTE_SIZE] = "";
    FILE *file = fopen(ledger->note_path, "re");
    if (!file) return false;
    const size_t size = fread(found, 1, sizeof found - 1, file);
    fclose(file);
    return size > 0 && sinew_same_text(found, note);
}

// Whether the file's next line is the one in `line`.
static bool confirm_line(sinew_ledger *ledger, const char *end) {
    ledger->resuming = sinew_same_text(ledger->old_line, ledger->line);
    if (ledger->resuming) ledger->length += end - ledger->line;
    return ledger->resuming;
}

static bool read_line(sinew_ledger *ledger) {
    return ledger->resuming = ledger->resuming && fgets(ledger->old_line, (int)ledger->line_size, ledger->file);
}

static const char *scan_measure(const char *text, double *number) {
    const size_t length = strcspn(text, ",");
    if (sinew_scan_number(text, text + length, number) == text)
        *number = *text == 'i' ? INFINITY : *text == '-' ? -INFINITY : NAN;
    return text + length;
}

// A row counts only if writing it again would give the same text.
bool sinew_recall_row(sinew_ledger *ledger, uint64_t index, double *row) {
    const sinew_experiment *experiment = ledger->experiment;
    if (!read_line(ledger)) return false;
    const char *next =
        ledger->old_line +
        strnlen(ledger->old_line, (size_t)(print_inputs(ledger, ledger->line, index, row) - ledger->line));
    for (size_t k = experiment->inputs.count; k < experiment->columns.count; k++)
        next = scan_measure(next + (*next == ','), &row[k]);
    row[experiment->columns.count] = sinew_same_text(next, ",ok\n");
    return confirm_line(ledger, print_row(ledger, ledger->line, index, row));
}

void sinew_end_recall(sinew_ledger *ledger) {
    if (ftruncate(fileno(ledger->file), ledger->length) != 0) fail_to_write(ledger, ledger->path, strerror(errno));
}

// ---- The file ----

// The lock on the name keeps out the runs of this machine, and this one the sweeps of others that share the folder.
static void adopt_file(sinew_ledger *ledger, int file) {
    ledger->file = file < 0 ? NULL : fdopen(file, "r");
    const int error = errno;
    if (!ledger->file && file >= 0) close(file);
    if (!ledger->file) fail_to_write(ledger, ledger->path, strerror(error));
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        fail_to_write(ledger, ledger->path, "another sweep is writing it");
}

void sinew_sync_ledger(const sinew_ledger *ledger) {
    if (fdatasync(fileno(ledger->file)) != 0 && errno != EINVAL) fail_to_write(ledger, ledger->path, strerror(errno));
}

// No note may vouch for the rows of another sweep, so the old one goes first and the new one comes last.
static void publish(sinew_ledger *ledger) {
    const char *note = note_of(ledger->experiment);
    sinew_sync_ledger(ledger);
    unlink(ledger->note_path);
    if (sinew_folder_publish_draft(ledger->folder, file_name) != 0)
        fail_to_write(ledger, ledger->path, strerror(errno));
    ledger->is_draft = false;
    const int error = sinew_replace_file(ledger->note_path, note, strlen(note));
    if (error) fail_to_write(ledger, ledger->note_path, strerror(error));
}

// A file with other names, which may lie outside the folder, is left to them.
void sinew_open_ledger(sinew_ledger *ledger) {
    sinew_files *files = ledger->experiment->sim->spec.files;
    sinew_files_lock_path(files, ledger->path, &ledger->lock);
    ledger->folder = sinew_folder_open(sinew_files_folder(files));
    if (ledger->folder < 0) fail_to_write(ledger, ledger->path, strerror(errno));
    struct stat old = {0};
    if (fstatat(ledger->folder, file_name, &old, AT_SYMLINK_NOFOLLOW) == 0) {
        adopt_file(ledger, sinew_folder_open_file(ledger->folder, file_name, O_RDWR));
        ledger->resuming = old.st_nlink == 1 && has_note(ledger, note_of(ledger->experiment));
        if (read_line(ledger) && confirm_line(ledger, print_header(ledger, ledger->line))) return;
        fclose(ledger->file);
    }
    ledger->is_draft = true;
    adopt_file(ledger, sinew_folder_create_draft(ledger->folder, file_name));
    write_out(ledger, print_header(ledger, ledger->line));
    if (old.st_size == 0) publish(ledger);
}

void sinew_write_rows(sinew_ledger *ledger, uint64_t first, const double *rows, size_t count) {
    const sinew_experiment *experiment = ledger->experiment;
    bool succeeded = false;
    for (size_t k = 0; k < count;) {
        char *end = ledger->line;
        for (; k < count && end - ledger->line < BUFFER_SIZE; k++) {
            const double *row = rows + k * sinew_row_length(experiment);
            end = print_row(ledger, end, first + k, row);
            succeeded |= sinew_case_ok(experiment, row);
        }
        write_out(ledger, end);
    }
    if (ledger->is_draft && succeeded) publish(ledger);
}

void sinew_close_ledger(sinew_ledger *ledger, bool complete) {
    if (complete) unlink(ledger->note_path);
    if (ledger->is_draft) sinew_folder_discard_draft(ledger->folder, file_name);
    if (ledger->file) fclose(ledger->file);
    if (ledger->experiment && ledger->folder >= 0) close(ledger->folder);
    sinew_drop_lock(&ledger->lock);
}
