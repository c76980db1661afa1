#include "recipe.h"

#include "base/hash.h"

#include <sinew/module.h>

// ---- Storing ----

// A count is checked against what is left, before anything is allocated for it.
static size_t transfer_count(sinew_archive *archive, size_t count) {
    count = sinew_transfer_whole(archive, count);
    if (archive->restoring && count > archive->end - archive->position) sinew_refuse_as_damaged(archive);
    return count;
}

const char *sinew_transfer_text(sinew_archive *archive, const char *text) {
    const size_t length = transfer_count(archive, archive->restoring ? 0 : strlen(text));
    char *bytes = archive->restoring ? SINEW_NEW(&archive->arena, char, length + 1) : (char *)text;
    sinew_transfer(archive, bytes, length);
    return bytes;
}

static void *transfer_room(sinew_archive *archive, void *items, size_t *count, size_t size) {
    *count = transfer_count(archive, *count);
    return archive->restoring ? sinew_take(&archive->arena, *count, size) : items;
}

static void transfer_pairs(sinew_archive *archive, sinew_pairs *pairs) {
    pairs->items = transfer_room(archive, pairs->items, &pairs->count, sizeof *pairs->items);
    for (sinew_pair *pair = pairs->items; pairs->count > 0 && pair < pairs->items + pairs->count; pair++) {
        pair->key = sinew_transfer_text(archive, pair->key);
        pair->text = sinew_transfer_text(archive, pair->text);
    }
}

static void transfer_variable(sinew_archive *archive, sinew_fmu_variable *variable) {
    variable->name = sinew_transfer_text(archive, variable->name);
    variable->causality = (sinew_causality)sinew_transfer_whole(archive, variable->causality);
    uint32_t *const wholes[] = {&variable->first, &variable->width, &variable->source};
    for (size_t k = 0; k < sizeof wholes / sizeof *wholes; k++) sinew_transfer(archive, wholes[k], sizeof **wholes);
}

void sinew_transfer_recipe(sinew_archive *archive, sinew_recipe *recipe) {
    const char **const texts[] = {&recipe->version, &recipe->token, &recipe->model, &recipe->binaries};
    double *const numbers[] = {&recipe->start, &recipe->end, &recipe->rtol};
    sinew_pairs *const lists[] = {&recipe->files, &recipe->sets, &recipe->helpers, &recipe->wirings, &recipe->outputs};
    sinew_expect_record(archive, "fmu", "recipe");
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) *texts[k] = sinew_transfer_text(archive, *texts[k]);
    if (!sinew_same_text(recipe->version, sinew_version()))
        sinew_refuse(archive->arena.fault, NULL, "this FMU is from sinew %s, but the host has bound it to sinew %s",
                     recipe->version, sinew_version());
    recipe->fmi = (uint32_t)sinew_transfer_whole(archive, recipe->fmi);
    recipe->threads = (uint32_t)sinew_transfer_whole(archive, recipe->threads);
    recipe->plugin_count = (uint32_t)sinew_transfer_whole(archive, recipe->plugin_count);
    recipe->controlled = sinew_transfer_whole(archive, recipe->controlled);
    recipe->labels = sinew_transfer_whole(archive, recipe->labels);
    for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++) sinew_transfer(archive, numbers[k], sizeof(double));
    for (size_t k = 0; k < sizeof lists / sizeof(sinew_pairs *); k++) transfer_pairs(archive, lists[k]);
    recipe->variables.items =
        transfer_room(archive, recipe->variables.items, &recipe->variables.count, sizeof(sinew_fmu_variable));
    for (size_t k = 0; k < recipe->variables.count; k++) transfer_variable(archive, &recipe->variables.items[k]);
    recipe->starts.items = transfer_room(archive, recipe->starts.items, &recipe->starts.count, sizeof(double));
    sinew_transfer(archive, recipe->starts.items, recipe->starts.count * sizeof(double));
}

// ---- Values ----

void sinew_insist(sinew_sim *sim, sinew_status status) {
    if (status != SINEW_OK) sinew_raise_again(&sim->model.fault);
}

static sinew_value entry_of(sinew_pair pair, const sinew_source *option) {
    const sinew_place place = {.source = option};
    return (sinew_value){.key = pair.key, .text = pair.text, .place = place, .key_place = place};
}

void sinew_apply_pairs(sinew_sim *sim, const sinew_pairs *pairs, const sinew_source *option) {
    for (size_t k = 0; k < pairs->count; k++) {
        const sinew_value entry = entry_of(pairs->items[k], option);
        sinew_insist(sim, sinew_set_entry(sim, &entry));
    }
}

sinew_value sinew_value_of(sinew_sim *sim, const char *key, const double *numbers, uint32_t count) {
    sinew_arena *scratch = &sim->model.scratch;
    if (count == 1) {
        char *text = SINEW_NEW(scratch, char, SINEW_NUMBER_SIZE + 1);
        *sinew_print_number(text, *numbers) = '\0';
        return (sinew_value){.key = key, .text = text};
    }
    sinew_value *items = SINEW_NEW(scratch, sinew_value, count);
    for (uint32_t k = 0; k < count; k++) items[k] = sinew_value_of(sim, NULL, &numbers[k], 1);
    return (sinew_value){.key = key, .kind = SINEW_LIST, .count = count, .items = items};
}

// ---- Ports ----

SINEW_MODULE(FmuOutputs, "Holds the probes of an FMU's outputs",
             SETTING(list, "expressions, each named by its key unless that is empty"))

SINEW_CONNECT(FmuOutputs) {
    const sinew_value *list = sinew_setting(module, "list");
    for (const sinew_value *item = list->items; list->count > 0 && item < list->items + list->count; item++)
        sinew_add_probe(module, item, *item->key ? item->key : NULL);
}

static const char outputs_name[] = "_fmu_outputs";

static void add_module(sinew_sim *sim, const char *name, const char *type, sinew_value setting) {
    const sinew_value items[] = {{.key = "type", .text = type}, setting};
    sinew_insist(sim,
                 sinew_module_entry(sim, &(sinew_value){.key = name, .kind = SINEW_MAP, .count = 2, .items = items}));
}

// Every input is a constant of one module, and reaches its place as a wire. So writing it never changes the plan.
static void add_inputs(sinew_sim *sim, const sinew_recipe *recipe, const double *numbers) {
    static const sinew_source option = {.name = "--input", .text = ""};
    sinew_arena *scratch = &sim->model.scratch;
    SINEW_LIST_OF(sinew_value) held = {0};
    for (size_t k = 0; k < recipe->variables.count; k++) {
        const sinew_fmu_variable *input = &recipe->variables.items[k];
        if (input->causality == SINEW_FMU_INPUT)
            SINEW_APPEND(scratch, held,
                         sinew_value_of(sim, sinew_print(scratch, "u%u", input->source), &numbers[input->first], 1));
    }
    if (held.count == 0) return;
    add_module(sim, SINEW_FMU_INPUTS, "Equations",
               (sinew_value){.key = "vars", .kind = SINEW_MAP, .count = (uint32_t)held.count, .items = held.items});
    for (size_t k = 0; k < recipe->helpers.count; k++)
        sinew_insist(sim, sinew_add(sim, recipe->helpers.items[k].key, recipe->helpers.items[k].text));
    sim->model.wired_params = true;
    sinew_apply_pairs(sim, &recipe->wirings, &option);
}

void sinew_add_ports(sinew_sim *sim, const sinew_recipe *recipe, const double *numbers) {
    static const sinew_source option = {.name = "--output", .text = ""};
    add_inputs(sim, recipe, numbers);
    const uint32_t count = (uint32_t)recipe->outputs.count;
    sinew_value *items = SINEW_NEW(&sim->model.scratch, sinew_value, count);
    for (size_t k = 0; k < count; k++) items[k] = entry_of(recipe->outputs.items[k], &option);
    sinew_insist(sim, sinew_register(sim, &sinew_type_FmuOutputs));
    add_module(sim, outputs_name, sinew_type_FmuOutputs.name,
               (sinew_value){.key = "list", .kind = SINEW_MAP, .count = count, .items = items});
    sinew_make_ready(sim);
}

sinew_declaration *sinew_outputs_module(sinew_sim *sim) {
    return sinew_names_find(sim->model.declarations, outputs_name);
}

const char *sinew_output_label(sinew_sim *sim, sinew_watch *watch, size_t index) {
    return sinew_probe_label(&(sinew_module){.model = &sim->model, .array = watch->array}, &watch->probe, index);
}

uint64_t sinew_digest_labels(sinew_sim *sim) {
    const sinew_declaration *outputs = sinew_outputs_module(sim);
    uint64_t digest = 0;
    for (size_t k = 0; k < outputs->watches.count; k++)
        for (size_t index = 0; index < sinew_numbers_in(outputs->watches.items[k]); index++) {
            const sinew_arena mark = sim->model.scratch;
            digest = sinew_mix_text(digest, sinew_output_label(sim, outputs->watches.items[k], index));
            sinew_rewind(&sim->model.scratch, mark);
        }
    return digest;
}
