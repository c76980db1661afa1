#include "event/agenda.h"

// Clocks that follow a module have keys of their own, below those of all periods.
static uint64_t key_of_cue(const sinew_cue *cue) {
    return cue->naming ? (uint64_t)cue->source.array << 32 | cue->source.element : sinew_key_of_number(cue->time);
}

static const sinew_keyed *sort_cues(sinew_model *model, const sinew_cue *cues, size_t count) {
    sinew_keyed *order = SINEW_NEW(&model->build, sinew_keyed, count);
    for (uint32_t k = 0; k < count; k++) order[k] = (sinew_keyed){cues[k].rank, k};
    sinew_sort(&model->scratch, order, count);
    for (size_t k = 0; k < count; k++) order[k].key = key_of_cue(&cues[order[k].value]);
    sinew_sort(&model->scratch, order, count);
    return order;
}

static void sift_down(sinew_agenda *agenda, size_t at) {
    sinew_ticker *heap = agenda->heap, moving = heap[at];
    for (size_t child = 2 * at + 1; child < agenda->ticker_count; at = child, child = 2 * at + 1) {
        if (child + 1 < agenda->ticker_count && heap[child + 1].clock.time < heap[child].clock.time) child++;
        if (moving.clock.time <= heap[child].clock.time) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static double next_tick(const sinew_agenda *agenda) {
    return agenda->ticker_count > 0 ? agenda->heap->clock.time : INFINITY;
}

static double next_alarm(const sinew_agenda *agenda) {
    return agenda->alarms < agenda->alarms_end
               ? agenda->model->graph->triggers->alarms.items[agenda->alarms->value].time
               : INFINITY;
}

// Statistics of no samples would pass for a perfect fit.
static void expect_instant_in_run(sinew_model *model, sinew_instants instants, const sinew_value *value) {
    const sinew_run_settings *run = &model->run;
    for (size_t k = 0; k < instants.count; k++)
        if (!sinew_earlier(instants.times[k], run->start, run->start) &&
            !sinew_earlier(run->end, instants.times[k], run->start))
            return;
    sinew_refuse(&model->fault, &value->place,
                 "nothing would be sampled: the run is from t = %.15g to %.15g, and no instant of '%s' (%.15g to "
                 "%.15g) is in it",
                 run->start, run->end, value->text, instants.count ? instants.times[0] : NAN,
                 instants.count ? instants.times[instants.count - 1] : NAN);
}

sinew_agenda sinew_make_agenda(sinew_model *model, double time) {
    const sinew_triggers *triggers = model->graph->triggers;
    const size_t count = triggers->ticks.count;
    const sinew_keyed *ticks = sort_cues(model, triggers->ticks.items, count);
    SINEW_LIST_OF(sinew_ticker) tickers = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && ticks[end].key == ticks[first].key) end++;
        const sinew_cue *cue = &triggers->ticks.items[ticks[first].value];
        sinew_clock clock = cue->naming ? sinew_follow_instants(model, cue->source, cue->naming, time)
                                        : sinew_make_clock(model->run.start, cue->time, time);
        for (size_t k = first; cue->naming && k < end; k++) {
            const sinew_cue *sampler = &triggers->ticks.items[ticks[k].value];
            if (sampler->act->is_event) continue;
            expect_instant_in_run(model, clock.listed, sampler->naming);
            break;
        }
        SINEW_APPEND(&model->build, tickers, (sinew_ticker){clock, ticks + first, end - first});
    }
    sinew_agenda agenda = {.model = model, .heap = tickers.items, .ticker_count = tickers.count};
    for (size_t k = tickers.count / 2; k-- > 0;) sift_down(&agenda, k);

    agenda.alarms = sort_cues(model, triggers->alarms.items, triggers->alarms.count);
    agenda.alarms_end = agenda.alarms + triggers->alarms.count;
    while (sinew_earlier(next_alarm(&agenda), time, model->run.start)) agenda.alarms++;
    agenda.next = fmin(next_tick(&agenda), next_alarm(&agenda));
    return agenda;
}

// A model that is built again, or resumed, finds the cues of the present instant a second time.
static void take(sinew_model *model, const sinew_cue *cues, uint32_t index, double time, sinew_cue_list *due) {
    double latest = model->state.cells[cues[index].memory];
    if (isnan(latest) || sinew_earlier(latest, time, model->run.start))
        SINEW_APPEND(&model->build, *due, (sinew_keyed){cues[index].rank, index});
}

static void remember(sinew_model *model, const sinew_cue *cues, const sinew_cue_list *due, double time) {
    for (size_t k = 0; k < due->count; k++) model->state.cells[cues[due->items[k].value].memory] = time;
}

void sinew_take_due(sinew_agenda *agenda, double time) {
    sinew_model *model = agenda->model;
    const sinew_cue *ticks = model->graph->triggers->ticks.items, *alarms = model->graph->triggers->alarms.items;
    agenda->due_ticks.count = agenda->due_alarms.count = 0;
    if (sinew_earlier(time, agenda->next, model->run.start)) return;
    size_t clocks = 0;
    for (; !sinew_earlier(time, next_tick(agenda), model->run.start); clocks++) {
        for (size_t k = 0; k < agenda->heap->count; k++)
            take(model, ticks, agenda->heap->cues[k].value, time, &agenda->due_ticks);
        sinew_advance_clock(&agenda->heap->clock);
        sift_down(agenda, 0);
    }
    for (; !sinew_earlier(time, next_alarm(agenda), model->run.start); agenda->alarms++)
        take(model, alarms, agenda->alarms->value, time, &agenda->due_alarms);
    if (clocks > 1) sinew_sort(&model->scratch, agenda->due_ticks.items, agenda->due_ticks.count);
    remember(model, ticks, &agenda->due_ticks, time);
    remember(model, alarms, &agenda->due_alarms, time);
    agenda->next = fmin(next_tick(agenda), next_alarm(agenda));
}
