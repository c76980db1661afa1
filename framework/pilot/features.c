// The lookouts of the time, kept in the order of their next sightings.
#include "pilot/pilot.h"

#include "model/nodes/node.h"
#include "model/table.h"
#include "pilot/search.h"
#include "pilot/trace.h"

#include <math.h>

enum {
    CROWD = 64,     // kinks; landing on each of more would cost the square of the model's size
    CHATTER = 1024, // crossings of one lookout, between checks that the run gets on
};

typedef struct post {
    sinew_sighting next;
    double key;     // by which posts are ordered; -inf while the lookout must search anew
    uint32_t place; // in the heap
    uint32_t crossings;
    double counted_from;
} post;

struct sinew_features {
    sinew_signals signals;
    sinew_searcher searcher;
    post *posts;    // by lookout
    uint32_t *heap; // of lookouts, the most urgent first
    uint32_t *first_user, *users, *waiting;
    SINEW_LIST_OF(uint32_t) cells; // signals
    bool crowded;
    double latest; // time asked about
};

// ---- The heap ----

// A tie puts a lookout before those that depend on it.
static bool precedes(const sinew_features *features, uint32_t a, uint32_t b) {
    double first = features->posts[a].key, second = features->posts[b].key;
    return first < second || (first == second && a < b);
}

static void put(sinew_features *features, size_t place, uint32_t lookout) {
    features->heap[place] = lookout;
    features->posts[lookout].place = (uint32_t)place;
}

static void set_key(sinew_features *features, uint32_t lookout, double key) {
    const uint32_t *heap = features->heap;
    size_t place = features->posts[lookout].place, count = features->signals.lookouts.count;
    features->posts[lookout].key = key;
    for (; place > 0 && precedes(features, lookout, heap[(place - 1) / 2]); place = (place - 1) / 2)
        put(features, place, heap[(place - 1) / 2]);
    for (size_t child = 2 * place + 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count && precedes(features, heap[child + 1], heap[child]);
        if (!precedes(features, heap[child], lookout)) break;
        put(features, place, heap[child]);
    }
    put(features, place, lookout);
}

// ---- What depends on what ----

static void list_users(sinew_features *features) {
    sinew_arena *build = &features->signals.model->build;
    const sinew_signal *signals = features->signals.all.items;
    size_t count = features->signals.all.count;
    uint32_t *first = features->first_user = SINEW_NEW(build, uint32_t, count + 1);
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < sinew_operand_count(&signals[k]); j++) first[signals[k].operands[j]]++;
    for (size_t k = 0; k < count; k++) first[k + 1] += first[k];
    features->users = SINEW_NEW(build, uint32_t, first[count]);
    for (uint32_t k = 0; k < count; k++)
        for (size_t j = 0; j < sinew_operand_count(&signals[k]); j++)
            features->users[--first[signals[k].operands[j]]] = k;
    features->waiting = SINEW_NEW(build, uint32_t, count);
}

// Marks with a stamp of 1 the signals that some lookout reads, and lists the cells among them.
static void find_needed(sinew_features *features) {
    sinew_signals *signals = &features->signals;
    signals->stamp = 1;
    for (uint32_t k = (uint32_t)signals->all.count; k-- > 0;) {
        const sinew_signal *signal = &signals->all.items[k];
        if (signal->stamp == 0 && signal->kind < SINEW_ZERO_LOOKOUT) continue;
        if (signal->kind == SINEW_CELL_SIGNAL) SINEW_APPEND(&signals->model->build, features->cells, k);
        for (size_t j = 0; j < sinew_operand_count(signal); j++) signals->all.items[signal->operands[j]].stamp = 1;
    }
}

// Gives a cell or a lookout its value. If that is new, the lookouts that read it must search anew.
static void update(sinew_features *features, uint32_t index, double value) {
    sinew_signal *signals = features->signals.all.items;
    if (signals[index].value == value || (isnan(value) && isnan(signals[index].value))) return;
    signals[index].value = value;
    uint32_t stamp = ++features->signals.stamp;
    features->waiting[0] = index;
    for (size_t count = 1; count > 0;) {
        index = features->waiting[--count];
        for (size_t k = features->first_user[index]; k < features->first_user[index + 1]; k++) {
            sinew_signal *user = &signals[features->users[k]];
            if (user->stamp == stamp) continue;
            user->stamp = stamp;
            if (user->kind == SINEW_OPERATION_SIGNAL)
                features->waiting[count++] = features->users[k];
            else
                set_key(features, user->detail, -INFINITY);
        }
    }
}

static void forget_all(sinew_features *features) {
    for (uint32_t k = 0; k < features->signals.lookouts.count; k++) {
        features->posts[k] = (post){.key = -INFINITY, .counted_from = -INFINITY};
        put(features, k, k);
    }
    features->signals.model->unbroken.from = -INFINITY;
}

sinew_features *sinew_make_features(sinew_model *model, bool controlled) {
    sinew_features *features = SINEW_NEW(&model->build, sinew_features, 1);
    sinew_signals *signals = &features->signals;
    sinew_trace_time(signals, model, controlled);
    if (signals->lookouts.count == 0) return NULL;
    find_needed(features);
    list_users(features);
    size_t kinks = 0;
    for (sinew_lookout *at = signals->lookouts.items; at < signals->lookouts.items + signals->lookouts.count; at++) {
        at->kink &= signals->all.items[at->signal].stamp == 0; // or else it may make another jump
        kinks += at->kink && !at->breaks;
    }
    features->crowded = controlled && kinks > CROWD;
    features->searcher = sinew_make_searcher(signals, controlled);
    features->posts = SINEW_NEW(&model->build, post, signals->lookouts.count);
    features->heap = SINEW_NEW(&model->build, uint32_t, signals->lookouts.count);
    features->latest = INFINITY;
    return features;
}

// ---- Searching anew ----

static void check_progress(sinew_features *features, const sinew_lookout *lookout, post *own, double time) {
    if (++own->crossings % CHATTER != 0) return;
    sinew_model *model = features->signals.model;
    double gained = time - own->counted_from;
    own->counted_from = time;
    if (gained > 1e-8 * (time - model->run.start) + 64.0 * CHATTER * sinew_rounding_near(&features->searcher, time))
        return;
    const sinew_breaks *breaks = lookout->breaks;
    const sinew_place *place = breaks ? sinew_place_of(breaks->array) : NULL;
    const char *name = breaks ? sinew_instance_path(&model->scratch, breaks->array, breaks->element)
                              : sinew_node_name(model, lookout->source.wire, lookout->source.element, &place);
    sinew_raise(&model->fault, SINEW_FAILED, place, "%s switches without end near t = %.15g: %d times in %.3g s", name,
                time, CHATTER, gained);
}

// Error control copes with a kink. All it needs is a sample from each piece, lest one be a pulse.
static sinew_sighting middle_of_next_piece(sinew_features *features, sinew_lookout *lookout, sinew_sighting kink) {
    if (!kink.crossing) return kink;
    sinew_sighting next = sinew_find_crossing(&features->searcher, lookout, kink.closes).next;
    double quarter = (next.closes - kink.closes) / 4;
    return next.crossing ? (sinew_sighting){kink.closes + quarter, next.closes - quarter, false} : next;
}

static void search_anew(sinew_features *features, uint32_t index, double time) {
    sinew_model *model = features->signals.model;
    sinew_lookout *lookout = &features->signals.lookouts.items[index];
    post *own = &features->posts[index];
    bool fresh = own->key == -INFINITY;
    if (!fresh) check_progress(features, lookout, own, time);
    if (features->signals.all.items[lookout->signal].kind == SINEW_PEAK_LOOKOUT) {
        own->next = sinew_find_peak(&features->searcher, lookout, time, fresh);
    } else {
        sinew_outlook outlook = sinew_find_crossing(&features->searcher, lookout, time);
        own->next = outlook.next;
        if (lookout->kink && lookout->breaks)
            own->next.crossing = false;
        else if (lookout->kink && features->crowded)
            own->next = middle_of_next_piece(features, lookout, own->next);
        else if (outlook.settled > model->unbroken.from)
            model->unbroken.from = outlook.settled;
        update(features, lookout->signal, outlook.value);
    }
    double soonest = time + 2 * sinew_rounding_near(&features->searcher, time);
    own->next.opens = fmax(own->next.opens, soonest);
    own->next.closes = fmax(own->next.closes, soonest);
    set_key(features, index, own->next.crossing ? own->next.opens : own->next.closes);
}

sinew_horizon sinew_next_horizon(sinew_features *features, double time, double limit) {
    sinew_model *model = features->signals.model;
    if (time < features->latest) forget_all(features);
    features->latest = time;
    for (size_t k = 0; k < features->cells.count; k++) {
        uint32_t signal = features->cells.items[k];
        update(features, signal, model->cells[features->signals.all.items[signal].detail]);
    }

    const post *first = &features->posts[features->heap[0]];
    for (; first->key == -INFINITY || first->next.opens <= time; first = &features->posts[features->heap[0]])
        search_anew(features, features->heap[0], time);
    sinew_sighting next = first->next;
    model->unbroken.to = next.crossing ? next.opens : INFINITY;
    model->unbroken.known = true;
    if (!next.crossing) return (sinew_horizon){next.closes < limit ? next.closes : limit, false};
    if (limit < next.opens) return (sinew_horizon){limit, false};
    return (sinew_horizon){limit - next.closes <= next.closes - next.opens ? limit : next.closes, true};
}

double sinew_time_after(sinew_features *features, double time) {
    if (!features) return time;
    const sinew_run_settings *run = &features->signals.model->run;
    double ahead = fmax(run->dt > 0 ? run->dt : 1e-3, 1e-9 * (fabs(time) + fabs(run->start)));
    return time + (sinew_next_horizon(features, time, time + ahead).time - time) / 2;
}
