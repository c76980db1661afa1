// Writing the pages that stand alone: a recorded run, or a table.
#include "pack.h"
#include "plots.h"
#include "report.h"

#include <stdlib.h>

sinew_status check_page(sinew_sim *sim, const char *path) {
    return reported(sim, sinew_check_file(sim, path));
}

sinew_status write_page(sinew_sim *sim, json page, const char *path) {
    const sinew_status status = path ? reported(sim, sinew_write_file(sim, path, page.bytes, page.size)) : SINEW_OK;
    free(page.bytes);
    return status;
}

// ---- A run ----

sinew_status begin_recording(sinew_sim *sim, recording **made) {
    const sinew_status status = reported(sim, start_recording(sim, made));
    if (status == SINEW_OK) sinew_spectate(sim, spectator_for(*made));
    return status;
}

sinew_status finish_recording(sinew_sim *sim, recording *record, const char *path, const char *title,
                              const char *failure) {
    sinew_spectate(sim, (sinew_spectator){0});
    return write_page(sim, page_of_recording(record, title, failure), path);
}

// ---- A table ----

sinew_status write_table_page(sinew_sim *sim, const char *path, const char *title, number_table table) {
    json page = {0};
    begin_page(&page);
    json_open(&page, "tables", '[');
    json_open(&page, NULL, '{');
    json_text(&page, "name", title);
    json_texts(&page, "labels", table.labels, table.columns);
    json_count(&page, "seen", table.rows);
    json_count(&page, "x", table.x);
    describe_numbers(&page, table.numbers, table.rows, table.columns, EXACT);
    json_close(&page, '}');
    json_close(&page, ']');
    end_page(&page, title);
    return write_page(sim, page, path);
}
