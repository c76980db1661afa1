#include "recording.h"

#include "frame.h"
#include "page.h"
#include "plots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Frames take the usual bytes if that gives enough of them, and never more than the most.
enum { USUAL_FRAME_BYTES = 3000000, MOST_FRAME_BYTES = 10000000, PLOT_BYTES = 3000000 };
enum { FEWEST_FRAMES = 4, ENOUGH_FRAMES = 400, MOST_FRAMES = 2400 };

struct recording {
    sinew_sim *sim;
    frame_layout layout;
    plots *plots;
    json page; // begun at once, since constants are those of the start
    unsigned char *frames;
    size_t count, capacity; // of frames on the period; there is room for a closing one too
    bool closed;
    double start, period, latest;
};

void begin_page(json *page) {
    json_raw(page, (const char *)page_head);
    json_open(page, NULL, '{');
}

void end_page(json *page, const char *title) {
    json_text(page, "title", title);
    json_close(page, '}');
    json_raw(page, (const char *)page_tail);
}

static size_t frames_to_keep(size_t size) {
    double wanted = fmin(fmax(USUAL_FRAME_BYTES / (double)size, ENOUGH_FRAMES), MOST_FRAMES);
    return (size_t)fmax(fmin(wanted, MOST_FRAME_BYTES / (double)size), FEWEST_FRAMES) / 2 * 2;
}

// A run may stop long before its end, so frames begin closer than would fit, as far as that is cheap.
static double first_period(const recording *record, double duration) {
    double step = record->layout.scene->step, size = (double)record->layout.size;
    if (isinf(duration)) return step > 0 ? step : 1e-4;
    double period = duration / (double)(record->capacity - 1);
    double closest = step > 0 ? step * (1 + size / 400) : period * size / 30000;
    for (int k = 0; k < 6 && period / 2 >= closest; k++) period /= 2;
    return step > 0 ? step * fmax(ceil(period / step), 1) : period > 0 ? period : 1;
}

static void drop_every_other_frame(recording *record) {
    size_t size = record->layout.size;
    record->count /= 2;
    for (size_t k = 1; k < record->count; k++) memcpy(record->frames + k * size, record->frames + 2 * k * size, size);
    record->period *= 2;
}

static double next_due(const recording *record) {
    return record->start + (double)record->count * record->period;
}

static double take_frame(void *context, double time) {
    recording *record = context;
    const double *numbers = sinew_look(record->sim);
    if (!numbers) return INFINITY;
    // A run that ends on the period shows that instant again, as its close.
    if (record->count > 0 && time - record->latest <= 1e-9 * record->period) return next_due(record);
    record->latest = time;
    if (record->layout.scene->log_count == 0) add_states(record->plots, time, numbers);
    if (record->count == record->capacity) drop_every_other_frame(record);
    pack_frame(&record->layout, record->frames + record->count * record->layout.size, time, numbers);
    record->closed = time < next_due(record) - record->period / 2;
    record->count += !record->closed;
    return next_due(record);
}

static void take_row(void *context, size_t log, const double *row) {
    add_row(((recording *)context)->plots, log, row);
}

sinew_status start_recording(sinew_sim *sim, recording **made) {
    const sinew_scene *scene = NULL;
    const sinew_status status = sinew_inspect(sim, &scene);
    if (status != SINEW_OK) return status;
    const double *numbers = sinew_look(sim);
    if (!numbers) return SINEW_FAILED;

    sinew_progress at = sinew_get_progress(sim);
    recording *record = zeroed(1, sizeof *record);
    *record = (recording){sim, lay_out_frame(scene, false), make_plots(scene, PLOT_BYTES), .start = at.time};
    record->capacity = frames_to_keep(record->layout.size);
    record->frames = zeroed(record->capacity + 1, record->layout.size);
    record->period = first_period(record, at.end - at.time);
    begin_page(&record->page);
    describe_scene(&record->page, &record->layout, numbers);
    *made = record;
    return SINEW_OK;
}

sinew_spectator spectator_for(recording *record) {
    return (sinew_spectator){take_frame, take_row, record, false};
}

json page_of_recording(recording *record, const char *title, const char *failure) {
    json page = record->page;
    json_text(&page, "error", failure);
    json_number(&page, "period", record->period);
    json_bytes(&page, "frames", record->frames, (record->count + record->closed) * record->layout.size);
    free(record->frames);
    describe_plots(&page, record->plots);
    free_plots(record->plots);
    free(record);
    end_page(&page, title);
    return page;
}
