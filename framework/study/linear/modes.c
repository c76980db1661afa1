#include "study/linear/modes.h"

#include "base/sets.h"
#include "model/cells.h"
#include "study/linear/pencil.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

// A dense search is the quicker for a part of so few states, or so few for each mode that is wanted.
enum { FEW_STATES = 150, STATES_FOR_MODE = SINEW_MOST_MODAL_STATES / SINEW_MOST_LOWEST_MODES };

static const double DOUBTFUL = 0.05; // an error, against its mode
static const double UNSEEN = 1e-9;   // a shape that is this small beside its terms is rounding

typedef struct candidate {
    sinew_mode mode;
    const sinew_modal_part *part;
    size_t index; // in the part's spectrum
} candidate;

typedef struct analysis {
    sinew_linearization *job;
    sinew_arena *scratch;
    SINEW_LIST_OF(sinew_modal_part) parts;
    SINEW_LIST_OF(candidate) candidates;
} analysis;

static const sinew_variable *variable_of(const sinew_linearization *job, size_t index) {
    return sinew_variable_of_state(job->frozen.model, job->kept.items[index]);
}

// ---- Parts ----

// A constraint may join states of one module that A does not.
static uint32_t *join_states(const analysis *work) {
    const sinew_linearization *job = work->job;
    const sinew_matrix *a = &job->result->a;
    uint32_t *sets = sinew_new_sets(work->scratch, a->rows.count);
    for (size_t k = 0; k < a->entry_count; k++) sinew_join_sets(sets, a->entries[k].row, a->entries[k].column);
    for (uint32_t k = 1; sinew_is_constrained(&job->frozen) && k < a->rows.count; k++)
        if (sinew_share_a_module(job->frozen.model, job->kept.items[k - 1] + SINEW_FIRST_STATE,
                                 job->kept.items[k] + SINEW_FIRST_STATE))
            sinew_join_sets(sets, k - 1, k);
    return sets;
}

static void divide(analysis *work) {
    const sinew_matrix *a = &work->job->result->a;
    uint32_t *part_of = join_states(work), *places = SINEW_NEW(work->scratch, uint32_t, a->rows.count);
    for (size_t count = sinew_number_sets(part_of, a->rows.count); count > 0; count--)
        SINEW_APPEND(work->scratch, work->parts, (sinew_modal_part){0});
    sinew_modal_part *parts = work->parts.items;
    if (!parts) return;
    for (size_t k = 0; k < a->rows.count; k++) places[k] = (uint32_t)parts[part_of[k]].a.rows.count++;
    for (size_t k = 0; k < a->entry_count; k++) parts[part_of[a->entries[k].row]].a.entry_count++;
    for (sinew_modal_part *part = parts; part < parts + work->parts.count; part++) {
        part->states = SINEW_NEW(work->scratch, uint32_t, part->a.columns.count = part->a.rows.count);
        part->a.entries = SINEW_NEW(work->scratch, sinew_matrix_entry, part->a.entry_count);
        part->a.entry_count = 0;
    }
    for (uint32_t k = 0; k < a->rows.count; k++) parts[part_of[k]].states[places[k]] = k;
    for (size_t k = 0; k < a->entry_count; k++) {
        const sinew_matrix_entry entry = a->entries[k];
        sinew_matrix *own = &parts[part_of[entry.row]].a;
        ((sinew_matrix_entry *)own->entries)[own->entry_count++] =
            (sinew_matrix_entry){places[entry.row], places[entry.column], entry.value};
    }
}

static bool is_dense(const analysis *work, const sinew_modal_part *part) {
    const size_t wanted = work->job->request->modes;
    return wanted == 0 || part->is_sensitive || part->a.rows.count <= FEW_STATES ||
           part->a.rows.count / STATES_FOR_MODE < wanted;
}

// ---- Constraints ----

// One column of every dense part at a time.
static void find_projectors(const analysis *work) {
    sinew_linearization *job = work->job;
    double *change = SINEW_NEW(work->scratch, double, job->frozen.count);
    sinew_modal_part *first = work->parts.items, *end = first + work->parts.count;
    size_t widest = 0;
    for (sinew_modal_part *part = first; part < end; part++) {
        if (!is_dense(work, part)) continue;
        part->projector = SINEW_NEW(work->scratch, double, part->a.rows.count * part->a.rows.count);
        if (part->a.rows.count > widest) widest = part->a.rows.count;
    }
    for (size_t column = 0; column < widest; column++) {
        memset(change, 0, job->frozen.count * sizeof *change);
        for (const sinew_modal_part *part = first; part < end; part++)
            if (part->projector && column < part->a.rows.count) change[job->kept.items[part->states[column]]] = 1;
        sinew_project_change(&job->frozen, change);
        for (const sinew_modal_part *part = first; part < end; part++)
            for (size_t k = 0, size = part->a.rows.count; part->projector && column < size && k < size; k++)
                part->projector[column * size + k] = change[job->kept.items[part->states[k]]];
    }
}

// Factors the projector as Z W, by elimination on its diagonal. The columns of Z span what is allowed, and W Z = I.
// Both are by columns, and W has as many rows as the projector. Returns the rank, which is the trace.
static size_t factor_projector(double *projector, size_t size, double *z, double *w) {
    double trace = 0;
    for (size_t k = 0; k < size; k++) trace += projector[k * size + k];
    const size_t rank = (size_t)fmin(fmax(round(trace), 0), (double)size);
    for (size_t found = 0; found < rank; found++, z += size, w++) {
        size_t pivot = 0;
        for (size_t k = 1; k < size; k++)
            if (projector[k * size + k] > projector[pivot * size + pivot]) pivot = k;
        memcpy(z, projector + pivot * size, size * sizeof *z);
        for (size_t column = 0; column < size; column++) {
            const double factor = w[column * size] = projector[column * size + pivot] / z[pivot];
            for (size_t k = 0; factor != 0 && k < size; k++) projector[column * size + k] -= factor * z[k];
        }
    }
    return rank;
}

// ---- Eigenvalues ----

double *sinew_combine(const double *matrix, size_t rows, size_t columns, const double *vectors, size_t count,
                      sinew_arena *scratch) {
    double *product = SINEW_NEW(scratch, double, rows *count);
    for (size_t k = 0; k < count; k++)
        for (size_t column = 0; column < columns; column++) {
            const double factor = vectors[k * columns + column];
            for (size_t row = 0; factor != 0 && row < rows; row++)
                product[k * rows + row] += factor * matrix[column * rows + row];
        }
    return product;
}

// A single zero stays within rounding.
void sinew_mend_zeros(const sinew_spectrum *spectrum, size_t count) {
    double *real = spectrum->real, *imaginary = spectrum->imaginary;
    for (size_t k = 0; k < count; k++) {
        const double rate = hypot(real[k], imaginary[k]);
        if (rate < DBL_EPSILON * spectrum->radius) real[k] = imaginary[k] = 0;
        for (size_t j = k + 1; rate > 0 && rate < 2e-7 * spectrum->radius && j < count; j++) {
            if (hypot(real[k] + real[j], imaginary[k] + imaginary[j]) > 1e-5 * rate) continue;
            real[k] = real[j] = imaginary[k] = imaginary[j] = 0;
            break;
        }
    }
}

static void find_all_modes(sinew_modal_part *part, bool with_vectors, sinew_arena *scratch) {
    const size_t size = part->count = part->a.rows.count;
    double *matrix = SINEW_NEW(scratch, double, size *size), *z = NULL;
    for (size_t k = 0; k < part->a.entry_count; k++)
        matrix[part->a.entries[k].column * size + part->a.entries[k].row] = part->a.entries[k].value;
    if (part->projector) {
        double *w = SINEW_NEW(scratch, double, size *size);
        z = SINEW_NEW(scratch, double, size *size);
        const size_t rank = part->count = factor_projector(part->projector, size, z, w);
        matrix = sinew_combine(w, size, size, sinew_combine(matrix, size, size, z, rank, scratch), rank, scratch);
        for (size_t k = 0; k < rank; k++) memmove(matrix + k * rank, matrix + k * size, rank * sizeof *matrix);
    }
    part->spectrum = sinew_find_spectrum(matrix, part->count, with_vectors, scratch);
    sinew_check_spectrum(&part->spectrum, matrix, part->count, scratch);
    if (z && part->spectrum.vectors)
        part->spectrum.vectors = sinew_combine(z, size, part->count, part->spectrum.vectors, part->count, scratch);
    sinew_mend_zeros(&part->spectrum, part->count);
}

static int by_frequency(const void *first, const void *second) {
    const candidate *a = first, *b = second;
    if (a->mode.frequency != b->mode.frequency) return a->mode.frequency < b->mode.frequency ? -1 : 1;
    if (a->mode.real != b->mode.real) return a->mode.real < b->mode.real ? -1 : 1;
    if (a->part != b->part) return a->part < b->part ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void list_candidates(analysis *work, const sinew_modal_part *part) {
    for (size_t k = 0; k < part->count; k++) {
        const double real = part->spectrum.real[k], imaginary = part->spectrum.imaginary[k];
        const double rate = hypot(real, imaginary);
        if (imaginary >= 0)
            SINEW_APPEND(work->scratch, work->candidates,
                         (candidate){{real, imaginary, rate / (2 * M_PI), rate > 0 ? -real / rate : 0}, part, k});
    }
}

// ---- Shapes ----

// The outputs; or else the positions and attitudes; or else, with none of those, every state.
static sinew_matrix choose_columns(const sinew_linearization *job) {
    const sinew_linear_model *result = job->result;
    if (result->c.rows.count > 0) return result->c;
    const char **names = SINEW_NEW(job->lasting, const char *, job->kept.count);
    sinew_matrix_entry *entries = SINEW_NEW(&job->frozen.model->scratch, sinew_matrix_entry, job->kept.count);
    uint32_t count = 0;
    for (int every = 0; every < 2 && count == 0; every++)
        for (uint32_t k = 0; k < job->kept.count; k++) {
            if (!every && !sinew_is_position(&job->frozen, job->kept.items[k])) continue;
            names[count] = result->a.rows.names[k];
            entries[count] = (sinew_matrix_entry){count, k, 1};
            count++;
        }
    return (sinew_matrix){{names, count}, result->a.rows, entries, count};
}

// The first of those that tie.
static double complex largest_of(const double complex *numbers, size_t count) {
    double complex largest = 0;
    for (size_t k = 0; k < count; k++)
        if (cabs(numbers[k]) > (1 + 1e-9) * cabs(largest)) largest = numbers[k];
    return largest;
}

// Against the largest entry that the vector has in the same variable, so that a node is not taken for the shape.
static bool is_seen(const sinew_linearization *job, sinew_matrix columns, const double complex *vector,
                    const double complex *shape) {
    sinew_arena *scratch = &job->frozen.model->scratch;
    double *peaks = SINEW_NEW(scratch, double, job->frozen.count);
    double *terms = SINEW_NEW(scratch, double, columns.rows.count);
    for (size_t k = 0; k < job->kept.count; k++) {
        double *peak = &peaks[variable_of(job, k)->cell - SINEW_FIRST_STATE];
        *peak = fmax(*peak, cabs(vector[k]));
    }
    for (size_t k = 0; k < columns.entry_count; k++)
        terms[columns.entries[k].row] += fabs(columns.entries[k].value) *
                                         peaks[variable_of(job, columns.entries[k].column)->cell - SINEW_FIRST_STATE];
    for (size_t k = 0; k < columns.rows.count; k++)
        if (cabs(shape[k]) > UNSEEN * terms[k]) return true;
    return false;
}

static sinew_shapes new_shapes(sinew_labels columns, size_t count, sinew_arena *arena) {
    return (sinew_shapes){columns, count, SINEW_NEW(arena, double, count *columns.count),
                          SINEW_NEW(arena, double, count *columns.count)};
}

static void store_row(const sinew_shapes *shapes, size_t row, const double complex *numbers, double complex unit) {
    for (size_t k = 0, at = row * shapes->columns.count; k < shapes->columns.count; k++, at++) {
        const double complex number = numbers[k] == unit ? 1 : numbers[k] / unit;
        ((double *)shapes->real)[at] = creal(number), ((double *)shapes->imaginary)[at] = cimag(number);
    }
}

static void find_shapes(const analysis *work, size_t count) {
    const sinew_linearization *job = work->job;
    sinew_linear_model *result = job->result;
    const sinew_matrix columns = choose_columns(job);
    result->shapes = new_shapes(columns.rows, count, job->lasting);
    result->vectors = new_shapes(result->a.rows, count, job->lasting);
    for (size_t row = 0; row < count; row++) {
        const sinew_arena mark = *work->scratch;
        const candidate *own = &work->candidates.items[row];
        const size_t size = own->part->a.rows.count;
        const double *real = own->part->spectrum.vectors + own->index * size;
        double complex *vector = SINEW_NEW(work->scratch, double complex, job->kept.count);
        double complex *shape = SINEW_NEW(work->scratch, double complex, columns.rows.count);
        for (size_t k = 0; k < size; k++)
            vector[own->part->states[k]] = real[k] + (own->mode.imaginary > 0 ? I * real[size + k] : 0);
        sinew_add_product(columns, vector, shape);
        const bool seen = is_seen(job, columns, vector, shape);
        const double complex unit = seen ? largest_of(shape, columns.rows.count) : largest_of(vector, job->kept.count);
        if (seen) store_row(&result->shapes, row, shape, unit);
        store_row(&result->vectors, row, vector, unit);
        sinew_rewind(work->scratch, mark);
    }
}

// ---- The whole ----

static const char *blame_rounding(const analysis *work, const sinew_modal_part *part, const char *detail) {
    return sinew_print(work->job->lasting,
                       "rounding decides those of %s and the states that it is coupled to%s. That comes of many equal "
                       "poles in one loop, or of a flow that carries a disturbance through many states",
                       work->job->result->a.rows.names[*part->states], detail);
}

// Beside the fastest, a slow mode may always lose its digits. Returns NULL unless one has lost more than that.
static const char *describe_doubt(const analysis *work, size_t count) {
    for (const candidate *own = work->candidates.items; own < work->candidates.items + count; own++) {
        const sinew_spectrum *spectrum = &own->part->spectrum;
        const double rate = 2 * M_PI * own->mode.frequency, error = spectrum->errors ? spectrum->errors[own->index] : 0;
        if (error > DOUBTFUL * rate && error > 1e-5 * spectrum->radius)
            return blame_rounding(work, own->part,
                                  sinew_print(work->scratch, ", and one of %.3g/s may be off by %.2g/s", rate, error));
    }
    return NULL;
}

static const char *find_candidates(analysis *work, bool with_vectors) {
    sinew_linearization *job = work->job;
    if (job->result->has_delays) return "a model with a delay has infinitely many";
    if (job->request->modes == 0 && job->kept.count > SINEW_MOST_MODAL_STATES)
        return sinew_print(job->lasting, "there are %zu states; past %d, ask for the lowest with --modes N",
                           job->kept.count, SINEW_MOST_MODAL_STATES);
    divide(work);
    if (work->parts.count > 0 && sinew_is_constrained(&job->frozen)) find_projectors(work);
    for (size_t k = 0; k < work->parts.count; k++) {
        sinew_modal_part *part = &work->parts.items[k];
        sinew_note_progress(&job->frozen, (double)k / (double)work->parts.count);
        if (!is_dense(work, part)) sinew_find_lowest_modes(job, part, job->request->modes);
        if (part->is_sensitive && part->a.rows.count > SINEW_MOST_MODAL_STATES) return blame_rounding(work, part, "");
        if (part->is_sensitive && sinew_is_constrained(&job->frozen)) find_projectors(work);
        if (is_dense(work, part)) find_all_modes(part, with_vectors, work->scratch);
        if (part->spectrum.problem) return sinew_print(job->lasting, "%s", part->spectrum.problem);
        list_candidates(work, part);
    }
    const size_t found = work->candidates.count, wanted = job->request->modes;
    if (found > 0) qsort(work->candidates.items, found, sizeof *work->candidates.items, by_frequency);
    return found > 0 ? describe_doubt(work, wanted > 0 && wanted < found ? wanted : found) : NULL;
}

void sinew_find_modes(sinew_linearization *job, size_t shaped) {
    sinew_linear_model *result = job->result;
    analysis work = {.job = job, .scratch = &job->frozen.model->scratch};
    const sinew_arena mark = *work.scratch;
    const size_t wanted = job->request->modes;
    result->why_no_modes = find_candidates(&work, shaped > 0);
    if (result->why_no_modes && wanted > 0)
        sinew_raise(work.scratch->fault, SINEW_FAILED, NULL, "found no modes: %s", result->why_no_modes);
    const size_t found = result->why_no_modes ? 0 : work.candidates.count;
    result->mode_count = wanted > 0 && wanted < found ? wanted : found;
    sinew_mode *modes = SINEW_NEW(job->lasting, sinew_mode, result->mode_count);
    for (size_t k = 0; k < result->mode_count; k++) modes[k] = work.candidates.items[k].mode;
    result->modes = modes;
    if (shaped > 0) find_shapes(&work, shaped < found ? shaped : found);
    sinew_rewind(work.scratch, mark);
}
