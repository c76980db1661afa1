// The detectors of the time, kept in the order of their next windows.
#include "step/breakpoints/breakpoints.h"

#include "model/nodes/node.h"
#include "model/table.h"
#include "step/breakpoints/search.h"

#include <math.h>

enum { CHATTER = 1024 }; // crossings of one detector, between checks that the run gets on

typedef struct post {
    sinew_window next;
    double key;     // by which posts are ordered; -inf while the detector must search anew
    uint32_t place; // in the heap
    uint32_t crossings;
    double counted_from;
} post;

struct sinew_breakpoints {
    sinew_signals signals;
    sinew_searcher searcher;
    post *posts;    // by detector
    uint32_t *heap; // of detectors, the most urgent first
    uint32_t *first_user, *users, *waiting;
    SINEW_LIST_OF(uint32_t) cells; // signals
    double latest;                 // time asked about
};

// ---- The heap ----

// A tie puts a detector before those that depend on it.
static bool precedes(const sinew_breakpoints *breakpoints, uint32_t a, uint32_t b) {
    double first = breakpoints->posts[a].key, second = breakpoints->posts[b].key;
    return first < second || (first == second && a < b);
}

static void put(sinew_breakpoints *breakpoints, size_t place, uint32_t detector) {
    breakpoints->heap[place] = detector;
    breakpoints->posts[detector].place = (uint32_t)place;
}

static void set_key(sinew_breakpoints *breakpoints, uint32_t detector, double key) {
    const uint32_t *heap = breakpoints->heap;
    size_t place = breakpoints->posts[detector].place, count = breakpoints->signals.detectors.count;
    breakpoints->posts[detector].key = key;
    for (; place > 0 && precedes(breakpoints, detector, heap[(place - 1) / 2]); place = (place - 1) / 2)
        put(breakpoints, place, heap[(place - 1) / 2]);
    for (size_t child = 2 * place + 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count && precedes(breakpoints, heap[child + 1], heap[child]);
        if (!precedes(breakpoints, heap[child], detector)) break;
        put(breakpoints, place, heap[child]);
    }
    put(breakpoints, place, detector);
}

// ---- What depends on what ----

static void list_users(sinew_breakpoints *breakpoints) {
    sinew_arena *build = &breakpoints->signals.model->build;
    const sinew_signal *signals = breakpoints->signals.all.items;
    size_t count = breakpoints->signals.all.count;
    uint32_t *first = breakpoints->first_user = SINEW_NEW(build, uint32_t, count + 1);
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < sinew_operand_count(&signals[k]); j++) first[signals[k].operands[j]]++;
    for (size_t k = 0; k < count; k++) first[k + 1] += first[k];
    breakpoints->users = SINEW_NEW(build, uint32_t, first[count]);
    for (uint32_t k = 0; k < count; k++)
        for (size_t j = 0; j < sinew_operand_count(&signals[k]); j++)
            breakpoints->users[--first[signals[k].operands[j]]] = k;
    breakpoints->waiting = SINEW_NEW(build, uint32_t, count);
}

// Marks with a stamp of 1 the signals that some detector reads, and lists the cells among them.
static void find_needed(sinew_breakpoints *breakpoints) {
    sinew_signals *signals = &breakpoints->signals;
    signals->stamp = 1;
    for (uint32_t k = (uint32_t)signals->all.count; k-- > 0;) {
        const sinew_signal *signal = &signals->all.items[k];
        if (signal->stamp == 0 && signal->kind < SINEW_ZERO_DETECTOR) continue;
        if (signal->kind == SINEW_CELL_SIGNAL) SINEW_APPEND(&signals->model->build, breakpoints->cells, k);
        for (size_t j = 0; j < sinew_operand_count(signal); j++) signals->all.items[signal->operands[j]].stamp = 1;
    }
}

// Gives a cell or a detector its value. If that is new, the detectors that read it must search anew.
static void update(sinew_breakpoints *breakpoints, uint32_t index, double value) {
    sinew_signal *signals = breakpoints->signals.all.items;
    if (signals[index].value == value || (isnan(value) && isnan(signals[index].value))) return;
    signals[index].value = value;
    uint32_t stamp = ++breakpoints->signals.stamp;
    breakpoints->waiting[0] = index;
    for (size_t count = 1; count > 0;) {
        index = breakpoints->waiting[--count];
        for (size_t k = breakpoints->first_user[index]; k < breakpoints->first_user[index + 1]; k++) {
            sinew_signal *user = &signals[breakpoints->users[k]];
            if (user->stamp == stamp) continue;
            user->stamp = stamp;
            if (user->kind == SINEW_OPERATION_SIGNAL)
                breakpoints->waiting[count++] = breakpoints->users[k];
            else
                set_key(breakpoints, user->detail, -INFINITY);
        }
    }
}

static void forget_all(sinew_breakpoints *breakpoints) {
    for (uint32_t k = 0; k < breakpoints->signals.detectors.count; k++) {
        breakpoints->posts[k] = (post){.key = -INFINITY, .counted_from = -INFINITY};
        put(breakpoints, k, k);
    }
    breakpoints->signals.model->state.unbroken.from = -INFINITY;
}

sinew_breakpoints *sinew_make_breakpoints(sinew_switches *all) {
    sinew_model *model = all->plan->model;
    sinew_breakpoints *breakpoints = SINEW_NEW(&model->build, sinew_breakpoints, 1);
    sinew_signals *signals = &breakpoints->signals;
    sinew_expand_switches(signals, all);
    if (signals->detectors.count == 0) return NULL;
    find_needed(breakpoints);
    list_users(breakpoints);
    breakpoints->searcher = sinew_make_searcher(signals, all->controlled);
    breakpoints->posts = SINEW_NEW(&model->build, post, signals->detectors.count);
    breakpoints->heap = SINEW_NEW(&model->build, uint32_t, signals->detectors.count);
    breakpoints->latest = INFINITY;
    return breakpoints;
}

// ---- Searching anew ----

static void check_progress(sinew_breakpoints *breakpoints, const sinew_detector *detector, post *own, double time) {
    if (++own->crossings % CHATTER != 0) return;
    sinew_model *model = breakpoints->signals.model;
    double gained = time - own->counted_from;
    own->counted_from = time;
    if (gained > 1e-8 * (time - model->run.start) + 64.0 * CHATTER * sinew_rounding_near(&breakpoints->searcher, time))
        return;
    const sinew_breaks *breaks = detector->breaks;
    const sinew_place *place = breaks ? sinew_place_of(breaks->array) : NULL;
    const char *name = breaks ? sinew_instance_path(&model->scratch, breaks->array, breaks->element)
                              : sinew_node_name(model, detector->source.wire, detector->source.element, &place);
    sinew_raise(&model->fault, SINEW_FAILED, place, "%s switches without end near t = %.15g: %d times in %.3g s", name,
                time, CHATTER, gained);
}

static void search_anew(sinew_breakpoints *breakpoints, uint32_t index, double time) {
    sinew_model *model = breakpoints->signals.model;
    sinew_detector *detector = &breakpoints->signals.detectors.items[index];
    post *own = &breakpoints->posts[index];
    bool fresh = own->key == -INFINITY;
    if (!fresh) check_progress(breakpoints, detector, own, time);
    if (breakpoints->signals.all.items[detector->signal].kind == SINEW_PEAK_DETECTOR) {
        own->next = sinew_find_peak(&breakpoints->searcher, detector, time, fresh);
    } else {
        sinew_forecast forecast = sinew_find_crossing(&breakpoints->searcher, detector, time);
        own->next = forecast.next;
        if (detector->breaks && detector->breaks->kind == SINEW_KINKS)
            own->next.crossing = false; // a table has many, and the solver need not restart at them
        else if (forecast.settled > model->state.unbroken.from)
            model->state.unbroken.from = forecast.settled;
        update(breakpoints, detector->signal, forecast.value);
    }
    double soonest = time + 2 * sinew_rounding_near(&breakpoints->searcher, time);
    own->next.opens = fmax(own->next.opens, soonest);
    own->next.closes = fmax(own->next.closes, soonest);
    set_key(breakpoints, index, own->next.crossing ? own->next.opens : own->next.closes);
}

sinew_horizon sinew_next_horizon(sinew_breakpoints *breakpoints, double time, double limit) {
    sinew_model *model = breakpoints->signals.model;
    if (time < breakpoints->latest) forget_all(breakpoints);
    breakpoints->latest = time;
    for (size_t k = 0; k < breakpoints->cells.count; k++) {
        uint32_t signal = breakpoints->cells.items[k];
        update(breakpoints, signal, model->state.cells[breakpoints->signals.all.items[signal].detail]);
    }

    const post *first = &breakpoints->posts[breakpoints->heap[0]];
    for (; first->key == -INFINITY || first->next.opens <= time; first = &breakpoints->posts[breakpoints->heap[0]])
        search_anew(breakpoints, breakpoints->heap[0], time);
    sinew_window next = first->next;
    model->state.unbroken.to = next.crossing ? next.opens : INFINITY;
    model->state.unbroken.known = true;
    if (!next.crossing) return (sinew_horizon){next.closes < limit ? next.closes : limit, false};
    if (limit < next.opens) return (sinew_horizon){limit, false};
    return (sinew_horizon){limit - next.closes <= next.closes - next.opens ? limit : next.closes, true};
}

double sinew_time_after(sinew_breakpoints *breakpoints, double time) {
    if (!breakpoints) return time;
    const sinew_run_settings *run = &breakpoints->signals.model->run;
    double ahead = fmax(run->dt > 0 ? run->dt : 1e-3, 1e-9 * (fabs(time) + fabs(run->start)));
    return time + (sinew_next_horizon(breakpoints, time, time + ahead).time - time) / 2;
}
