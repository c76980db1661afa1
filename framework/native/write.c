#include "native/write.h"

#include "model/cells.h"
#include "native/binding.h"

#include <math.h>
#include <sinew/elementary.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) static void say(sinew_writing *work, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (int k = 0; k < length && k < (int)sizeof line - 1; k++)
        SINEW_APPEND(&work->plan->model->scratch, work->functions, line[k]);
}

static bool in_lanes(const sinew_writing *work) {
    return work->plan->model->cases > 0;
}

// ---- Actions ----

static void note_source(sinew_writing *work, const sinew_type_source *source) {
    for (size_t k = 0; k < work->inlined.count; k++)
        if (work->inlined.items[k]->type == source->type) return;
    SINEW_APPEND(&work->plan->model->scratch, work->inlined, source);
    if (source->plugin) work->plugin = source->plugin;
}

static void write_update(sinew_writing *work, const sinew_action *action) {
    sinew_model *model = work->plan->model;
    const sinew_type *type = action->source->type;
    // A plugin may call what cannot be vectorised, and must not hold up the rest.
    const char *apart = action->source->plugin && in_lanes(work) ? "} PLAN_EACH_CASE {\n" : "";
    if (sinew_is_inlined(action->source)) {
        note_source(work, action->source);
        say(work, "%sPLAN_INLINE_UPDATE(%s, %d, %d", apart, type->tag, model->dimensions, action->full);
    } else {
        say(work, "PLAN_CALL_UPDATE(%zu", work->kernels.count);
        SINEW_APPEND(&model->scratch, work->kernels, type->update->one[model->dimensions - 1][action->full]);
    }
    for (uint32_t k = 0; k < type->slot_count; k++)
        if (action->slots[k] == SINEW_NO_SLOT)
            say(work, ", 0");
        else
            say(work, ", &PLAN_V(%u)", action->slots[k]);
    say(work, ")\n%s", apart);
}

static void write_action(sinew_writing *work, const sinew_action *action, bool uniform) {
    const uint32_t *slots = action->slots;
    const char *law = sinew_operations[action->opcode].law;
    if (action->source)
        write_update(work, action);
    else if (law)
        say(work, "PLAN_INLINE_OPERATION(%u, %u, %u, %u, %s)\n", slots[0], slots[1], slots[2], slots[3], law);
    else
        say(work, "PLAN_CALL_%s(%u, %u, %u, %u, %d)\n", uniform ? "ONCE" : "OPERATION", slots[0], slots[1], slots[2],
            slots[3], action->opcode);
}

// ---- Pieces ----

// A slot lives from its first action to its last, so that few are live at once.
void sinew_write_piece(sinew_writing *work, const sinew_script *script, size_t number) {
    size_t *first = SINEW_NEW(&work->plan->model->scratch, size_t, 2 * script->slots.count),
           *last = first + script->slots.count;
    for (size_t k = 1; k <= script->actions.count; k++) {
        const sinew_action *action = &script->actions.items[k - 1];
        for (const uint32_t *slot = action->slots; slot < action->slots + sinew_slot_count_of(action); slot++) {
            if (*slot == SINEW_NO_SLOT) continue;
            first[*slot] = first[*slot] ? first[*slot] : k;
            last[*slot] = k;
        }
    }
    say(work, "PLAN_PIECE(%zu) {\nPLAN_BEGIN_PIECE\n", number);
    for (size_t k = 1; k <= script->actions.count; k++) {
        const sinew_action *action = &script->actions.items[k - 1];
        const uint32_t *end = action->slots + sinew_slot_count_of(action);
        for (const uint32_t *slot = action->slots; slot < end; slot++) {
            if (*slot == SINEW_NO_SLOT || first[*slot] != k) continue;
            say(work, "PLAN_%s(%u)\n", script->slots.items[*slot].input ? "LOAD" : "LOCAL", *slot);
            first[*slot] = 0;
        }
        write_action(work, action, false);
        for (const uint32_t *slot = action->slots; slot < end; slot++) {
            if (*slot == SINEW_NO_SLOT || last[*slot] != k) continue;
            if (script->slots.items[*slot].written && script->slots.items[*slot].cell)
                say(work, "PLAN_STORE(%u)\n", *slot);
            last[*slot] = 0;
        }
    }
    say(work, "}\n\n");
}

// ---- Steps ----

typedef enum slot_kind { TIME, STATE, SUM, COMPUTED, TEMPORARY, GIVEN, FOLDED } slot_kind;

static slot_kind kind_of(const sinew_model *model, const sinew_slot *slot) {
    if (!slot->cell) return slot->written ? TEMPORARY : GIVEN;
    const ptrdiff_t cell = slot->home - model->cells;
    if (cell == SINEW_TIME_CELL || cell == SINEW_HELD_TIME_CELL) return TIME;
    if (cell >= SINEW_FIRST_STATE && cell < model->sums_end) return cell < model->states_end ? STATE : SUM;
    return slot->written ? COMPUTED : GIVEN;
}

// These three make operations vanish without changing a bit, and are too common to be a value that someone is varying.
static bool is_foldable(const sinew_model *model, const sinew_slot *slot) {
    if (!slot->cell || !(fabs(*slot->home) == 1 || (*slot->home == 0 && !signbit(*slot->home)))) return false;
    const uint32_t cell = (uint32_t)(slot->home - model->cells);
    if (cell == SINEW_ZERO_CELL || cell >= model->variables_end) return cell == SINEW_ZERO_CELL;
    return sinew_stays_constant(sinew_variable_at(model, cell));
}

static bool is_same_in_all(const sinew_model *model, const sinew_script *rates, size_t slot) {
    for (size_t other = 1; other < model->cases; other++)
        if (sinew_bits_of(*rates[other].slots.items[slot].home) != sinew_bits_of(*rates->slots.items[slot].home))
            return false;
    return true;
}

static const slot_kind *kinds_of(sinew_model *model, const sinew_script *rates, bool folding) {
    slot_kind *kinds = SINEW_NEW(&model->scratch, slot_kind, rates->slots.count);
    for (size_t k = 0; k < rates->slots.count; k++) {
        const sinew_slot *slot = &rates->slots.items[k];
        kinds[k] = kind_of(model, slot);
        if (folding && kinds[k] == GIVEN && is_foldable(model, slot) && is_same_in_all(model, rates, k))
            kinds[k] = FOLDED;
    }
    return kinds;
}

// A library's function of the time alone is called once for all the cases.
static void write_rates(sinew_writing *work, const sinew_script *rates, const slot_kind *kinds) {
    sinew_model *model = work->plan->model;
    bool *uniform = SINEW_NEW(&model->scratch, bool, rates->slots.count);
    for (size_t k = 0; k < rates->slots.count; k++)
        uniform[k] =
            kinds[k] == TIME || (kinds[k] == GIVEN && !rates->slots.items[k].cell && is_same_in_all(model, rates, k));
    for (size_t k = 0; k < rates->actions.count; k++) {
        const sinew_action *action = &rates->actions.items[k];
        const uint32_t *slots = action->slots;
        if (!action->source) uniform[*slots] = uniform[slots[1]] && uniform[slots[2]] && uniform[slots[3]];
        write_action(work, action, in_lanes(work) && !action->source && uniform[*slots]);
    }
}

static void write_stages(sinew_writing *work, const sinew_script *rates, const slot_kind *kinds) {
    const double *held_time = &work->plan->model->cells[SINEW_HELD_TIME_CELL];
    const sinew_slot *slots = rates->slots.items;
    const uint32_t stages = work->plan->fused_stages;
    say(work, "PLAN_EACH_STAGE(%u, %u) {\n", stages, rates->weight <= SINEW_LIGHT_SCRIPT ? stages : 1);
    for (size_t k = 0; k < rates->slots.count; k++)
        if (kinds[k] == TIME) say(work, "PLAN_TIME(%zu, %d)\n", k, slots[k].home == held_time);
    say(work, "PLAN_EACH_CASE {\n");
    for (size_t k = 0; k < rates->slots.count; k++) {
        if (kinds[k] == TIME) say(work, "PLAN_V(%zu) = time%zu;\n", k, k);
        if (kinds[k] == SUM || kinds[k] == FOLDED)
            say(work, "PLAN_V(%zu) = %d;\n", k, kinds[k] == SUM ? 0 : (int)*slots[k].home);
    }
    write_rates(work, rates, kinds);
    for (size_t k = 0; k < rates->flows.count; k++)
        say(work, "PLAN_ADVANCE(%u, %u)\n", rates->flows.items[k].state, rates->flows.items[k].rate);
    say(work, "}\n}\nPLAN_END_STAGES\n");
}

void sinew_write_steps(sinew_writing *work, const sinew_script *rates, bool folding) {
    const slot_kind *kinds = kinds_of(work->plan->model, rates, folding);
    const size_t count = rates->slots.count;
    say(work, "PLAN_STEPS {\nbool failed = false;\nPLAN_EACH_GROUP(%zu) {\n", count);
    for (size_t k = 0; k < count; k++) {
        const sinew_slot *slot = &rates->slots.items[k];
        const bool loaded = slot->input && kinds[k] != TIME && kinds[k] != SUM;
        if (kinds[k] == FOLDED)
            say(work, "PLAN_FOLD(%zu, %d)\n", k, (int)*slot->home);
        else
            say(work, "PLAN_%s(%zu)\n", kinds[k] == STATE ? "STATE" : loaded ? "LOAD" : "LOCAL", k);
    }
    say(work, "PLAN_UNLESS_FAILED(SINEW_OUTDATED)\n");
    write_stages(work, rates, kinds);
    for (size_t k = 0; k < rates->flows.count; k++) say(work, "PLAN_CHECK_FINITE(%u)\n", rates->flows.items[k].state);
    say(work, "PLAN_UNLESS_FAILED(SINEW_BLEW_UP)\n");
    for (size_t k = 0; k < rates->flows.count; k++) say(work, "PLAN_STORE_STATE(%u)\n", rates->flows.items[k].state);
    for (size_t k = 0; k < count && !in_lanes(work); k++)
        if (kinds[k] == COMPUTED) say(work, "PLAN_STORE(%zu)\n", k);
    say(work, "}\nreturn SINEW_STEPPED;\n}\n\n");
}

// ---- The file ----

// The plugin comes last, where its macros can reach nothing else.
const char *sinew_finish_writing(sinew_writing *work) {
    sinew_arena *scratch = &work->plan->model->scratch;
    const char *functions = sinew_copy_text(scratch, work->functions.items, work->functions.count);
    work->functions.count = 0;
    say(work, "#define PLAN_ISA %d\n#define PLAN_IN_LANES %d\n#include \"native/prelude.h\"\n", work->plan->isa,
        in_lanes(work));
    for (size_t k = 0; k < work->inlined.count; k++) {
        const sinew_type_source *source = work->inlined.items[k];
        bool included = !source->carried;
        for (size_t j = 0; j < k; j++) included |= work->inlined.items[j]->carried == source->carried;
        if (!included) say(work, "#include \"%s\"\n", source->carried);
        if (source->plugin) say(work, "SINEW_DECLARE_ONCE(%s);\n", source->type->tag);
    }
    return sinew_print(scratch, "%.*s\n%s%s", (int)work->functions.count, work->functions.items, functions,
                       work->plugin ? "#include \"plugin.c\"\n" : "");
}
