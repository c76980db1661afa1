// The past of the tangents that echoes read, as curves, with seams at the instants between them.
#include "study/gradient/tangents.h"

#include "model/cells.h"
#include "model/table.h"
#include "step/curve.h"

enum { MOST_HALVINGS = 8, LEAST_KEPT = 4096 }; // of a step; and pieces, in case a delay grows

typedef struct seam {
    double time;
    bool jumps;    // the input itself, and not only its tangent or its slope
    double rows[]; // its timing, and the total tangents just before it and just after
} seam;

typedef SINEW_LIST_OF(sinew_curve) curves; // [piece][lane]

typedef struct extreme {
    double time, *row;
} extreme;

struct sinew_past {
    const sinew_following *following;
    const sinew_node *update;
    uint32_t row, cell;
    sinew_fitter fitter;
    curves known, guess;
    SINEW_LIST_OF(seam *) seams;
    extreme *extremes; // by echo: what it reads from before the pieces that are kept
    double *peaks;     // by lane
    double longest;    // that an echo has looked back
    bool guessed;
    double value, *before; // of the input, and its row, just before the present instant
};

uint32_t sinew_followed_cell(const sinew_past *past) {
    return past->cell;
}

static seam *add_seam(sinew_tangents *run, sinew_past *past, double time, bool jumps) {
    seam *added = sinew_take(&run->arena, 1, sizeof *added + 3 * run->width * sizeof(double));
    added->time = time, added->jumps = jumps;
    SINEW_APPEND(&run->arena, past->seams, added);
    return added;
}

static void add_past(sinew_tangents *run, const sinew_following *following) {
    sinew_table *table = following->module.array->table;
    const uint32_t row = sinew_row_of(following->module.array, following->module.element);
    sinew_past *past = SINEW_NEW(&run->arena, sinew_past, 1);
    *past = (sinew_past){.following = following,
                         .update = sinew_table_node(run->model, table, SINEW_UPDATE_NODE, NULL),
                         .row = row,
                         .cell = sinew_cell_of(sinew_variable_named(table, *following->inputs), 0, row),
                         .fitter = sinew_make_fitter(SINEW_HIGHEST_DEGREE),
                         .extremes = SINEW_NEW(&run->arena, extreme, following->echoes.count),
                         .peaks = sinew_new_rows(run, 1, &run->arena),
                         .before = sinew_new_rows(run, 1, &run->arena)};
    for (size_t k = 0; k < following->echoes.count; k++)
        past->extremes[k] = (extreme){NAN, sinew_new_rows(run, 1, &run->arena)};
    sinew_memory_at(run, table, row)->past = past;
    SINEW_APPEND(&run->arena, run->pasts, past);
}

void sinew_begin_pasts(sinew_tangents *run) {
    for (size_t k = 0; k < run->model->graph->followings.count; k++) {
        const sinew_following *following = run->model->graph->followings.items[k];
        const sinew_module *module = &following->module;
        if (following->echoes.count > 0)
            add_past(run, following);
        else if (!following->done)
            sinew_raise(&run->model->fault, SINEW_FAILED, sinew_place_of(module->array),
                        "a gradient cannot follow what %s remembers of its inputs: its type needs sinew_add_echo()",
                        sinew_instance_path(&run->model->scratch, module->array, module->element));
    }
}

// ---- Reading ----

// How many begin at `time` or before it.
static size_t rank_of(const curves *list, size_t lanes, double time) {
    size_t low = 0;
    for (size_t high = list->count / lanes; low < high;) {
        const size_t middle = (low + high) / 2;
        if (list->items[middle * lanes].from <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t seams_up_to(const sinew_past *past, double time) {
    size_t low = 0;
    for (size_t high = past->seams.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (past->seams.items[middle]->time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The latest within reach, but a jump before any other.
static const seam *seam_near(const sinew_past *past, double time, double reach) {
    const seam *found = NULL;
    for (size_t k = seams_up_to(past, time + reach); k-- > 0 && past->seams.items[k]->time >= time - reach;)
        if (!found || past->seams.items[k]->jumps > found->jumps) found = past->seams.items[k];
    return found;
}

static void read_curves(const sinew_tangents *run, const sinew_past *past, double time, double *row) {
    const size_t lanes = run->lanes;
    const bool known = past->known.count > 0 && time <= past->known.items[past->known.count - 1].to;
    const curves *list = known || rank_of(&past->guess, lanes, time) == 0 ? &past->known : &past->guess;
    const size_t rank = rank_of(list, lanes, time);
    if (rank == 0 && time >= run->model->run.start && list->count > 0)
        sinew_raise(&run->model->fault, SINEW_FAILED, sinew_place_of(past->following->module.array),
                    "the delay has grown past what a gradient keeps: twice the longest so far");
    for (size_t lane = 0; rank > 0 && lane < lanes; lane++) {
        const sinew_curve *curve = &list->items[(rank - 1) * lanes + lane];
        row[lane] = time < curve->to ? sinew_curve_at(curve, time) : curve->last;
    }
}

// An extreme at an instant or a kink moves along with that.
static void read_extreme(const sinew_tangents *run, const sinew_past *past, size_t echo, double time, double *row) {
    const seam *near = seam_near(past, time, 1000 * sinew_margin_of(run));
    if (time == past->extremes[echo].time)
        memmove(row, past->extremes[echo].row, run->lanes * sizeof *row);
    else if (near)
        memcpy(row, near->rows + (time < near->time ? 1 : 2) * run->width, run->lanes * sizeof *row);
    else
        read_curves(run, past, time, row);
}

typedef struct echoing {
    sinew_model *model;
    const sinew_past *past;
    const sinew_echo *echo;
} echoing;

static void find_when(void *context, double *time) {
    const echoing *work = context;
    const sinew_table *table = work->past->update->table;
    const sinew_arena mark = work->model->scratch;
    double *slots = SINEW_NEW(&work->model->scratch, double, table->type->slot_count);
    sinew_load_slots(work->model, work->past->update, work->past->row, slots);
    sinew_complete_struct(table->type, work->model->dimensions, slots);
    *time = work->echo->when(slots);
    sinew_rewind(&work->model->scratch, mark);
}

static double when_of(const sinew_tangents *run, const sinew_past *past, size_t echo) {
    double time = NAN;
    find_when(&(echoing){run->model, past, &past->following->echoes.items[echo]}, &time);
    return time;
}

void sinew_nudge_echoes(sinew_tangents *run, sinew_past *past, sinew_differencing *work) {
    const double known = past->known.count ? past->known.items[past->known.count - 1].to : run->model->run.start;
    for (size_t k = 0; k < past->following->echoes.count; k++) {
        const sinew_echo *echo = &past->following->echoes.items[k];
        const double time = when_of(run, past, k);
        if (isnan(time)) continue;
        double *row = sinew_new_rows(run, 1, &run->model->scratch);
        if (echo->is_extreme) {
            read_extreme(run, past, k, time, row);
        } else {
            read_curves(run, past, time, row);
            past->guessed |= time > known + 4 * sinew_margin_of(run);
            past->longest = fmax(past->longest, run->model->state.cells[SINEW_TIME_CELL] - time);
        }
        sinew_add_nudge(run, work, echo->offset, row);
    }
}

// ---- Recording ----

typedef double samples[SINEW_HIGHEST_DEGREE + 1];

static bool fits(const sinew_tangents *run, sinew_past *past, const sinew_curve *curve, size_t lane) {
    past->peaks[lane] = fmax(past->peaks[lane], fabs(curve->terms[0]) + sinew_curve_sweep(curve));
    const double share = run->sim->solver.integrator->controlled ? 10 * run->sim->solver.rtol + 1e-9 : 1e-2;
    const double size = past->peaks[lane] + fabs(run->model->state.cells[past->cell]) / run->scales[lane];
    return !(sinew_curve_tail(&past->fitter, curve) > share * size);
}

static void record(sinew_tangents *run, double from, double to, int halvings) {
    const sinew_arena mark = run->model->scratch;
    const size_t lanes = run->lanes, count = run->pasts.count * lanes;
    const sinew_fitter *fitter = &run->pasts.items[0]->fitter;
    samples *taken = sinew_take(&run->model->scratch, count, sizeof *taken);
    sinew_curve *fitted = SINEW_NEW(&run->model->scratch, sinew_curve, count);
    for (size_t index = 0; index <= fitter->degree; index++) {
        sinew_move_tangents(run, index < fitter->degree ? from + (to - from) * fitter->places[index] : to);
        sinew_sweep_forward(run, SINEW_OF_MEASURES);
        for (size_t k = 0; k < count; k++)
            taken[k][index] = sinew_row_at(run, run->pasts.items[k / lanes]->cell)[k % lanes];
    }
    bool all_fit = true;
    for (size_t k = 0; k < count; k++) {
        fitted[k] = sinew_fit_curve(fitter, from, to, taken[k]);
        all_fit &= fits(run, run->pasts.items[k / lanes], &fitted[k], k % lanes);
    }
    const bool halved = !all_fit && halvings < MOST_HALVINGS && to - from > 64 * sinew_margin_of(run);
    for (size_t k = 0; !halved && k < count; k++)
        SINEW_APPEND(&run->arena, run->pasts.items[k / lanes]->known, fitted[k]);
    sinew_rewind(&run->model->scratch, mark);
    if (!halved) return;
    record(run, from, (from + to) / 2, halvings + 1);
    record(run, (from + to) / 2, to, halvings + 1);
}

void sinew_record_pasts(sinew_tangents *run, double from, double to) {
    if (run->pasts.count > 0) record(run, from, to, 0);
}

bool sinew_has_guessed(sinew_tangents *run) {
    bool guessed = false;
    for (size_t k = 0; k < run->pasts.count; k++) {
        guessed |= run->pasts.items[k]->guessed;
        run->pasts.items[k]->guessed = false;
        run->pasts.items[k]->guess.count = 0;
    }
    return guessed;
}

void sinew_rewind_pasts(sinew_tangents *run, double from) {
    for (size_t k = 0; k < run->pasts.count; k++) {
        sinew_past *past = run->pasts.items[k];
        const size_t kept = run->lanes * rank_of(&past->known, run->lanes, nextafter(from, -INFINITY));
        for (size_t j = kept; j < past->known.count; j++) SINEW_APPEND(&run->arena, past->guess, past->known.items[j]);
        past->known.count = kept;
    }
}

void sinew_forget_pasts(sinew_tangents *run) {
    const size_t lanes = run->lanes;
    for (size_t k = 0; k < run->pasts.count; k++) {
        sinew_past *past = run->pasts.items[k];
        for (size_t echo = 0; echo < past->following->echoes.count; echo++) {
            const double time = past->following->echoes.items[echo].is_extreme ? when_of(run, past, echo) : NAN;
            if (!isnan(time)) read_extreme(run, past, echo, time, past->extremes[echo].row);
            past->extremes[echo].time = time;
        }
        const size_t pieces = past->known.count / lanes,
                     old = rank_of(&past->known, lanes, run->sim->time - 2 * past->longest);
        if (old < pieces / 2 || old < 2 * (size_t)LEAST_KEPT) continue;
        past->known.count -= (old - LEAST_KEPT) * lanes;
        memmove(past->known.items, past->known.items + (old - LEAST_KEPT) * lanes,
                past->known.count * sizeof(sinew_curve));
    }
}

// ---- Seams ----

void sinew_open_seams(sinew_tangents *run) {
    for (size_t k = 0; k < run->pasts.count; k++) {
        sinew_past *past = run->pasts.items[k];
        past->value = run->model->state.cells[past->cell];
        memcpy(past->before, sinew_row_at(run, past->cell), run->width * sizeof(double));
    }
}

static bool differ(double a, double b, double roundoff) {
    return fabs(a - b) > 1e-6 * (fabs(a) + fabs(b)) + roundoff;
}

// Where only the slope jumps, the time of that is where the two sides' totals agree.
static void close_seam(sinew_tangents *run, sinew_past *past, double time, const double *timing) {
    const size_t lanes = run->lanes;
    const double *before = past->before, *after = sinew_row_at(run, past->cell),
                 value = run->model->state.cells[past->cell];
    const double drift = 100 * sinew_margin_of(run) * (fabs(before[lanes]) + fabs(after[lanes]));
    const bool jumps = past->seams.count == 0 || fabs(value - past->value) > 1e-9 * fabs(value) + drift;
    const bool bends = !jumps && differ(before[lanes], after[lanes], 0);
    bool needed = jumps || bends;
    for (size_t lane = 0; lane < lanes; lane++)
        needed |= differ(before[lane], after[lane], 1e-9 * past->peaks[lane]) || (timing && timing[lane] != 0);
    if (!needed) return;
    double *rows = add_seam(run, past, time, jumps)->rows;
    for (size_t lane = 0; lane < lanes; lane++)
        rows[lane] = bends ? (after[lane] - before[lane]) / (before[lanes] - after[lanes]) : timing ? timing[lane] : 0;
    memcpy(rows + run->width, sinew_total_of(run, before, rows), lanes * sizeof *rows);
    memcpy(rows + 2 * run->width, sinew_total_of(run, after, rows), lanes * sizeof *rows);
}

void sinew_close_seams(sinew_tangents *run, double time, const double *(*timing_of)(sinew_tangents *, uint32_t cell)) {
    for (size_t k = 0; k < run->pasts.count; k++)
        close_seam(run, run->pasts.items[k], time, timing_of(run, run->pasts.items[k]->cell));
}

static size_t seams_passed(sinew_tangents *run, const sinew_past *past, size_t echo, double time) {
    sinew_move_model(run, time);
    sinew_evaluate(&run->sim->plan);
    return seams_up_to(past, when_of(run, past, echo));
}

double sinew_next_echoed_seam(sinew_tangents *run, double from, double to) {
    double first = INFINITY;
    for (size_t k = 0; k < run->pasts.count; k++)
        for (size_t echo = 0; echo < run->pasts.items[k]->following->echoes.count; echo++) {
            const sinew_past *past = run->pasts.items[k];
            if (past->following->echoes.items[echo].is_extreme) continue;
            const size_t passed = seams_passed(run, past, echo, from);
            double low = from, high = fmin(to, first);
            if (seams_passed(run, past, echo, high) == passed) continue;
            while (high - low > sinew_margin_of(run) / 4)
                *(seams_passed(run, past, echo, (low + high) / 2) == passed ? &low : &high) = (low + high) / 2;
            first = high;
        }
    return first;
}

// The echo's time less the seam's is a switching function.
static void find_echoed_jump(sinew_tangents *run, const sinew_past *past, size_t echo, double reach) {
    const sinew_node *update = past->update;
    sinew_differencing work = {0};
    double *cells = run->model->state.cells;
    sinew_add_nudge(run, &work, &cells[SINEW_TIME_CELL], sinew_row_at(run, SINEW_TIME_CELL));
    for (const sinew_use *use = update->uses.items; use < update->uses.items + update->uses.count; use++) {
        const uint32_t cell = use->link ? 0 : sinew_cell_of(use->variable, 0, past->row);
        if (cell && use->variable->field.role == SINEW_INPUT)
            sinew_add_nudge(run, &work, &cells[cell], sinew_row_at(run, cell));
    }
    double *row = sinew_difference_lanes(
        run, &work, find_when, &(echoing){run->model, past, &past->following->echoes.items[echo]}, 1, run->lanes + 1);
    const seam *near = seam_near(past, when_of(run, past, echo), reach * fabs(row[run->lanes]));
    if (!near || !near->jumps) return;
    for (size_t lane = 0; lane < run->lanes; lane++) row[lane] -= near->rows[lane];
    sinew_add_cause(run, update, past->row, sinew_timing_of_zero(run, row));
}

void sinew_find_echoed_jumps(sinew_tangents *run, double reach) {
    for (size_t k = 0; k < run->pasts.count; k++)
        for (size_t echo = 0; echo < run->pasts.items[k]->following->echoes.count; echo++)
            if (!run->pasts.items[k]->following->echoes.items[echo].is_extreme)
                find_echoed_jump(run, run->pasts.items[k], echo, reach);
}
