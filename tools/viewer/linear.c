// The page of a linear model: Bode plots, the poles, and the lowest modes in motion.
#include "frame.h"
#include "report.h"
#include "viewer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CHANNELS = 8, MOST_POINTS = 4000, MOST_MODES = 50, MOST_FRAME_BYTES = 15000000 };

static const double SWING = 0.06, TURN = 0.3; // of a mode in motion: over the size of the scene, and in radians

// ---- Plots ----

// Every `stride`th number of a response is of one channel. Unless `anchor` is NaN, the phase at that frequency is a lag
// of less than a turn.
static void add_channel(json *page, const char *label, sinew_response response, size_t stride, bool of_phase,
                        double anchor) {
    const size_t skip = response.count / MOST_POINTS + 1, count = (response.count + skip - 1) / skip;
    double *x = zeroed(2 * count + 1, sizeof *x), *y = x + count, before = NAN;
    bool rises = true;
    for (size_t k = 0; k < count; k++) {
        const double phase = response.phases[k * skip * stride];
        x[k] = response.frequencies[k * skip];
        rises &= k == 0 || x[k] > x[k - 1];
        // A phase runs on past half a turn, and begins as a lag.
        before = isnan(before) ? phase - 360 * (phase > 135) : before + remainder(phase - before, 360);
        y[k] = of_phase ? before : 20 * log10(response.magnitudes[k * skip * stride]);
    }
    double shift = 0;
    for (size_t k = 0; of_phase && k < count && x[k] <= anchor; k++) shift = 360 * ceil(y[k] / 360);
    for (size_t k = 0; k < count; k++) y[k] -= shift;
    add_curve(page, label, x, y, count, count < 10 || !rises);
    free(x);
}

static void plot_response(json *page, const sinew_linear_model *linear, bool of_phase) {
    const sinew_labels inputs = linear->d.columns, outputs = linear->d.rows;
    open_plot(page, "Response", "frequency (Hz)", of_phase ? "phase (degrees)" : "magnitude (dB)", true);
    for (size_t k = 0; k < inputs.count * outputs.count && k < MOST_CHANNELS; k++) {
        sinew_response one = linear->response;
        one.magnitudes += k, one.phases += k;
        add_channel(page, text_of("%s → %s", inputs.names[k / outputs.count], outputs.names[k % outputs.count]), one,
                    inputs.count * outputs.count, of_phase, NAN);
    }
    close_plot(page);
}

// Around the crossovers, since the search covers many more decades.
static void plot_loop(json *page, const char *path, const sinew_margins *margins, bool of_phase) {
    const double lag = margins->gain_frequency > 0 ? margins->gain_frequency : NAN;
    const double low = fmin(lag, margins->phase_frequency) / 100, high = fmax(lag, margins->phase_frequency) * 10;
    sinew_response near = margins->loop;
    for (; near.count > 0 && *near.frequencies < low; near.count--)
        near.frequencies++, near.magnitudes++, near.phases++;
    while (near.count > 0 && near.frequencies[near.count - 1] > high) near.count--;
    open_plot(page, text_of("The loop, opened at %s", path), "frequency (Hz)",
              of_phase ? "phase (degrees)" : "magnitude (dB)", true);
    add_channel(page, NULL, near, 1, of_phase, margins->phase_frequency);
    if (of_phase && !isnan(margins->phase_frequency))
        add_curve(page, "phase margin", &margins->phase_frequency, &(double){margins->phase - 180}, 1, true);
    if (!of_phase && !isnan(lag)) add_curve(page, "gain margin", &lag, &(double){-20 * log10(margins->gain)}, 1, true);
    close_plot(page);
}

static void plot_poles(json *page, const sinew_linear_model *linear) {
    const size_t count = 2 * linear->mode_count;
    double *x = zeroed(2 * count, sizeof *x), *y = x + count, highest = 0;
    for (size_t k = 0; k < count; k++) {
        x[k] = linear->modes[k / 2].real;
        y[k] = k % 2 ? linear->modes[k / 2].imaginary : -linear->modes[k / 2].imaginary;
        highest = fmax(highest, hypot(x[k], y[k]));
    }
    open_plot(page, "Poles", "real part (1/s)", "imaginary part (rad/s)", false);
    add_curve(page, NULL, x, y, count, true);
    add_curve(page, "edge of stability", (double[]){0, 0}, (double[]){-highest, highest}, 2, false);
    // These widen the axis, so that rounding does not look like damping.
    add_curve(page, NULL, (double[]){-1e-3 * highest, 1e-3 * highest}, (double[]){NAN, NAN}, 2, true);
    close_plot(page);
    free(x);
}

// Its first curve is the one that the page moves.
static void plot_shape(json *page, const sinew_shapes *shapes, size_t count) {
    const char *const *names = shapes->columns.names;
    double *x = zeroed(2 * count, sizeof *x), *y = x + count;
    for (size_t k = 0; k < count; k++) x[k] = (double)k;
    open_plot(page, "Shape", text_of("column, from %s to %s", names[0], names[count - 1]), "share of the largest",
              false);
    add_curve(page, NULL, x, y, count, count < 30);
    add_curve(page, NULL, (double[]){NAN, NAN}, (double[]){-1, 1}, 2, true);
    close_plot(page);
    free(x);
}

// ---- Modes in motion ----

typedef struct motion {
    sinew_sim *sim;
    const sinew_shapes *vectors;
    frame_layout layout;
    sinew_handle *handles; // by state
    double *rest;
} motion;

// The numbers of the scene, with the states moved from rest. NULL after a failure.
static const double *look_along(const motion *work, const double *vector, double amount) {
    for (size_t k = 0; k < work->vectors->columns.count; k++)
        if (sinew_write(work->sim, work->handles[k], work->rest[k] + amount * vector[k]) != SINEW_OK) return NULL;
    return sinew_look(work->sim);
}

// Over all that gives the picture its shape: the largest span of the positions; or with `rest`, the largest move from
// there over what is allowed.
static double measure_shape(const sinew_scene *scene, const double *numbers, double *rest, double size) {
    double largest = 0;
    for (const sinew_kind *kind = scene->kinds; kind < scene->kinds + scene->kind_count; kind++)
        for (const sinew_column *column = kind->columns; column < kind->columns + kind->column_count; column++) {
            const bool is_length = strcmp(column->unit, "m") == 0;
            if (column->part != SINEW_IN_SHAPE || !column->varies || !(is_length || rest)) continue;
            for (size_t k = 0; k < column->width * kind->rows; k++) {
                const size_t first = column->first + k / kind->rows * column->stride, at = first + k % kind->rows;
                largest = fmax(largest, rest ? fabs(numbers[at] - rest[at]) / (is_length ? SWING * size : TURN)
                                             : fabs(numbers[at] - numbers[first]));
            }
        }
    return largest;
}

static size_t count_numbers(const sinew_scene *scene) {
    size_t count = 0;
    for (const sinew_kind *kind = scene->kinds; kind < scene->kinds + scene->kind_count; kind++)
        for (const sinew_column *column = kind->columns; column < kind->columns + kind->column_count; column++) {
            const size_t end = column->first + (column->width - 1) * column->stride + kind->rows;
            if (end > count) count = end;
        }
    return count;
}

// A small move along each part of the vector shows how large a one suits the picture.
static bool pack_mode(const motion *work, size_t mode, double *rest, unsigned char *frames) {
    const sinew_scene *scene = work->layout.scene;
    const size_t count = work->vectors->columns.count;
    const double *parts[] = {work->vectors->real + mode * count, work->vectors->imaginary + mode * count};
    const double span = measure_shape(scene, rest, NULL, 0), size = span > 0 ? span : 1;
    double largest = 0, move = 0;
    for (size_t k = 0; k < count; k++) largest = fmax(largest, hypot(parts[0][k], parts[1][k]));
    const double trial = 1e-6 * size / largest;
    for (size_t k = 0; k < 4; k++) {
        const double *numbers = look_along(work, parts[k % 2], k < 2 || move == 0 ? trial : trial / move);
        if (!numbers) return false;
        if (k < 2) move = fmax(move, measure_shape(scene, numbers, rest, size));
        pack_frame(&work->layout, frames + k % 2 * work->layout.size, 0, numbers);
    }
    return true;
}

static bool film_modes(json *page, motion *work, size_t count) {
    const sinew_labels states = work->vectors->columns;
    for (size_t k = 0; k < states.count; k++)
        if (sinew_find(work->sim, states.names[k], &work->handles[k]) != SINEW_OK ||
            sinew_read(work->sim, work->handles[k], &work->rest[k]) != SINEW_OK)
            return false;
    const double *numbers = sinew_look(work->sim);
    if (!numbers) return false;
    const size_t size = work->layout.size, length = count_numbers(work->layout.scene);
    double *rest = memcpy(zeroed(length, sizeof *rest), numbers, length * sizeof *rest);
    unsigned char *frames = zeroed(1 + 2 * count, size);
    describe_scene(page, &work->layout, rest);
    pack_frame(&work->layout, frames, 0, rest);
    bool packed = true;
    for (size_t k = 0; packed && k < count; k++) packed = pack_mode(work, k, rest, frames + (1 + 2 * k) * size);
    json_bytes(page, "frames", frames, (1 + 2 * count) * size);
    free(frames), free(rest);
    return packed && look_along(work, work->vectors->real, 0);
}

static bool has_moving_picture(const sinew_scene *scene) {
    for (const sinew_kind *kind = scene->kinds; kind < scene->kinds + scene->kind_count; kind++)
        for (const sinew_column *column = kind->columns; column < kind->columns + kind->column_count; column++)
            if (column->part == SINEW_IN_SHAPE && column->role == SINEW_STATE && column->varies) return true;
    return false;
}

static void list_modes(json *page, const sinew_linear_model *linear, size_t count, size_t columns) {
    json_open(page, "modes", '[');
    for (size_t k = 0; k < count; k++) {
        const sinew_mode *mode = &linear->modes[k];
        const size_t first = k * linear->shapes.columns.count;
        json_open(page, NULL, '{');
        json_text(page, "label",
                  text_of("%zu: %.5g Hz, damping ratio %.3g", k + 1, mode->frequency,
                          round(mode->damping_ratio * 1e6) / 1e6 + 0.0));
        json_flag(page, "isZero", mode->frequency == 0);
        json_bytes(page, "real", linear->shapes.real + first, columns * sizeof(double));
        json_bytes(page, "imaginary", linear->shapes.imaginary + first, columns * sizeof(double));
        json_close(page, '}');
    }
    json_close(page, ']');
}

// ---- The page ----

static size_t at_most(size_t count, size_t most) {
    return count < most ? count : most;
}

sinew_status write_linear_page(sinew_sim *sim, const char *path, const char *title, const sinew_linear_model *linear,
                               const char *loop, words notes) {
    const sinew_scene *scene = NULL;
    if (sinew_inspect(sim, &scene) != SINEW_OK) return reported(sim, SINEW_FAILED);
    const bool staged = linear->shapes.count > 0 && has_moving_picture(scene);
    const size_t states = linear->vectors.columns.count;
    motion work = {sim, &linear->vectors, lay_out_frame(scene, false), zeroed(states + 1, sizeof(sinew_handle)),
                   zeroed(states + 1, sizeof(double))};
    const size_t modes = at_most(at_most(linear->shapes.count, MOST_MODES),
                                 staged ? MOST_FRAME_BYTES / work.layout.size / 2 + 1 : SIZE_MAX);
    const size_t columns = staged || modes == 0 ? 0 : at_most(linear->shapes.columns.count, MOST_POINTS);
    json page = {0};
    begin_page(&page);
    const bool filmed = !staged || film_modes(&page, &work, modes);
    free(work.handles), free(work.rest);
    list_modes(&page, linear, modes, columns);
    json_open(&page, "plots", '[');
    if (columns > 0) plot_shape(&page, &linear->shapes, columns);
    if (linear->mode_count > 0) plot_poles(&page, linear);
    for (int of_phase = 0; linear->response.count > 0 && of_phase < 2; of_phase++)
        plot_response(&page, linear, of_phase);
    for (int of_phase = 0; loop && of_phase < 2; of_phase++) plot_loop(&page, loop, &linear->margins, of_phase);
    json_close(&page, ']');
    if (linear->response.count > 0 && linear->d.rows.count * linear->d.columns.count > MOST_CHANNELS)
        append(&notes, text_of("Only the first %d responses are plotted.", MOST_CHANNELS));
    if (modes > 0) append(&notes, "The size and the speed of the motion are chosen for the eye.");
    json_texts(&page, "notes", notes.items, notes.count);
    end_page(&page, title);
    const sinew_status status = write_page(sim, page, filmed ? path : NULL);
    return filmed ? status : reported(sim, SINEW_FAILED);
}
