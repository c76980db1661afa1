// sweep.csv. While it is incomplete, a note beside it says which sweep it belongs to, so that only that one resumes it.
// It is a draft until a case has succeeded, if it would replace another.
#ifndef SINEW_STUDY_SWEEP_LEDGER_H
#define SINEW_STUDY_SWEEP_LEDGER_H

#include "study/experiment.h"

#include <stdio.h>

typedef struct sinew_ledger {
    const sinew_experiment *experiment;
    const char *path, *note_path; // NULL without an output folder, and then it is not opened
    sinew_lock lock;
    int folder;
    FILE *file;
    const char ***fields; // by input and place: its texts, quoted
    char *line, *old_line;
    size_t line_size;
    off_t length; // of the rows that are whole
    bool resuming, is_draft;
} sinew_ledger;

// Refuses a file that cannot be written, and touches nothing.
void sinew_plan_ledger(sinew_ledger *ledger, const sinew_experiment *experiment);
void sinew_open_ledger(sinew_ledger *ledger);
// Completes the next row, whose inputs are filled in, from the interrupted sweep. Call it until it returns false.
bool sinew_recall_row(sinew_ledger *ledger, uint64_t index, double *row);
// Cuts off what was not recalled. New rows may then follow.
void sinew_end_recall(sinew_ledger *ledger);
void sinew_write_rows(sinew_ledger *ledger, uint64_t first, const double *rows, size_t count);
// Returns once the rows are on the disk.
void sinew_sync_ledger(const sinew_ledger *ledger);
// Raises nothing, and may follow a failure.
void sinew_close_ledger(sinew_ledger *ledger, bool complete);

#endif
