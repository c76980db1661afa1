#include "study/replica.h"

#include "api/islands/islands.h"
#include "base/hash.h"
#include "model/declare/declare.h"
#include "model/declare/registry.h"

#include <math.h>
#include <stdio.h>

enum { MOST_ROWS_IN_LANES = 48 }; // of one table in one case; a larger one fills the lanes by itself

typedef struct sinew_setter {
    sinew_value *value;       // the model's entry of `set`
    sinew_override *override; // that holds it, if it tunes
    char *text;
    const char *unit; // to follow a number, so that the model checks the unit and keeps it
    double *by_case;  // in lanes, the entry names a param that has these numbers
} sinew_setter;

// ---- The measures, as a module that only has probes ----

static void add_probes(void *self, sinew_module *module) {
    (void)self;
    const sinew_value *list = sinew_setting(module, "of");
    for (const sinew_value *item = list->items; item < list->items + list->count; item++)
        sinew_add_probe(module, item, item->key);
}

static const sinew_hook connect_measures = add_probes;
static const sinew_field measures_field = {.name = "of", .unit = "", .doc = "", .role = SINEW_SETTING};
static const sinew_type measures_type = {.api_version = SINEW_API_VERSION,
                                         .slot_count = 1,
                                         .name = "sinew_Measures",
                                         .doc = "",
                                         .fields = &measures_field,
                                         .field_count = 1,
                                         .hooks = {[SINEW_ON_CONNECT] = &connect_measures}};

static void add_measures(sinew_replica *replica) {
    sinew_model *model = &replica->sim->model;
    const sinew_experiment *experiment = replica->experiment;
    const sinew_value items[] = {{.key = "type", .text = measures_type.name},
                                 {.key = "of",
                                  .kind = SINEW_LIST,
                                  .count = (uint32_t)experiment->measures.count,
                                  .items = experiment->measures.items}};
    sinew_register_type(model, &measures_type);
    sinew_declare_module(model, &(sinew_value){.key = "sinew_measures", .kind = SINEW_MAP, .count = 2, .items = items});
    replica->measures = sinew_names_find(model->spec->declarations, "sinew_measures");
}

static sinew_module measuring(sinew_replica *replica) {
    return (sinew_module){
        .model = &replica->sim->model, .array = &replica->measures->array, .moment = SINEW_ON_OBSERVE};
}

typedef struct reading {
    sinew_replica *replica;
    double *rows;
    size_t count;
    const sinew_probe *probe;
    const char *label;
} reading;

static void read_measures(void *context) {
    const reading *job = context;
    const sinew_experiment *experiment = job->replica->experiment;
    sinew_module module = measuring(job->replica);
    sinew_watch *const *watch = job->replica->measures->watches.items;
    for (size_t k = 0; k < job->count; k++) {
        size_t columns = experiment->inputs.count;
        for (size_t j = 0; j < experiment->measures.count; j++) columns += sinew_numbers_in(watch[j]);
        if (columns != experiment->columns.count)
            sinew_refuse(&module.model->fault, NULL,
                         "its measures hold %zu numbers, but those of another case hold %zu",
                         columns - experiment->inputs.count, experiment->columns.count - experiment->inputs.count);
        double *next = job->rows + k * sinew_row_length(experiment) + experiment->inputs.count;
        for (size_t j = 0; j < experiment->measures.count; j++, watch++) {
            sinew_probe_read(&module, &(*watch)->probe, next);
            next += sinew_numbers_in(*watch);
        }
        *next = true;
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): they are written through the job
sinew_status sinew_read_measures(sinew_replica *replica, double *rows, size_t count) {
    return sinew_guard(replica->sim, read_measures, &(reading){.replica = replica, .rows = rows, .count = count});
}

static void find_label(void *context) {
    reading *job = context;
    sinew_module module = measuring(job->replica);
    job->label = sinew_print(&module.model->build, "%s", sinew_probe_label(&module, job->probe, job->count));
}

const char *sinew_measure_label(sinew_replica *replica, size_t measure, size_t index) {
    reading job = {.replica = replica, .count = index, .probe = &replica->measures->watches.items[measure]->probe};
    if (index < job.probe->elements * job.probe->width && sinew_guard(replica->sim, find_label, &job) != SINEW_OK)
        sinew_out_of_memory(replica->experiment->arena->fault);
    return job.label;
}

// ---- Making one ----

static void add_setter(sinew_replica *replica, size_t index) {
    sinew_model *model = &replica->sim->model;
    sinew_setter *setter = &replica->setters[index];
    sinew_value entry = replica->experiment->inputs.items[index].given;
    const sinew_dimension unit = replica->experiment->inputs.items[index].unit;
    setter->unit =
        unit.text ? sinew_print(&model->arena, " + 0 %s", unit.kind == SINEW_WITH_OFFSET ? "K" : unit.text) : "";
    setter->text = SINEW_NEW(&model->arena, char, SINEW_NUMBER_SIZE + 1 + strlen(setter->unit));
    entry.text = sinew_print(&model->scratch, "sinew_input_%zu", index);
    if (replica->lanes) {
        sinew_declare_param(model, &(sinew_value){.key = entry.text, .text = "0"});
        setter->by_case = SINEW_NEW(&model->arena, double, replica->lanes);
        ((sinew_param_slot *)sinew_names_find(model->spec->params, entry.text))->by_case = setter->by_case;
    }
    model->spec->latest_set = (sinew_latest_set){0};
    sinew_declare_override(model, &entry);
    const sinew_latest_set *set = &model->spec->latest_set;
    setter->value = (sinew_value *)(set->run_slot      ? *set->run_slot
                                    : set->declaration ? set->declaration->last_override->value
                                                       : model->spec->dimensions_value);
    if (!replica->experiment->inputs.items[index].tuned || !set->declaration) return;
    setter->override = set->declaration->last_override;
    model->spec->tuned = setter->override->tunes = true;
}

static void fill_replica(void *context) {
    sinew_replica *replica = context;
    sinew_model *model = &replica->sim->model;
    model->prototype = &replica->experiment->sim->model;
    sinew_share_types(model, model->prototype->spec);
    sinew_share_declarations(model, model->prototype->spec);
    add_measures(replica);
    replica->setters = SINEW_NEW(&model->arena, sinew_setter, replica->input_count);
    for (size_t k = 0; k < replica->input_count; k++) add_setter(replica, k);
}

typedef struct direction {
    const sinew_replica *replica;
    const char *subfolder;
} direction;

static void direct_files(void *context) {
    const direction *to = context;
    sinew_files *files = to->replica->sim->spec.files;
    sinew_files_set_folder(files, sinew_files_folder(to->replica->experiment->sim->spec.files));
    sinew_files_set_subfolder(files, to->subfolder);
}

sinew_status sinew_make_replica(sinew_replica *replica, const sinew_experiment *experiment, size_t input_count,
                                uint32_t lanes, const char *folder) {
    sinew_sim *sim = sinew_create();
    *replica = (sinew_replica){.experiment = experiment, .sim = sim, .input_count = input_count, .lanes = lanes};
    if (!sim) experiment->arena->fault->exhausted = true;
    if (!sim) return SINEW_FAILED;
    sim->model.fault.whole = experiment->arena->fault;
    sim->threads = experiment->threads_for_case;
    sim->spec.muted = !folder;
    sim->native = experiment->sim->native;
    sim->native.in_study = true;
    if (!folder) sinew_files_mute(sim->spec.files);
    const sinew_status status = sinew_guard(sim, fill_replica, replica);
    return status == SINEW_OK && folder ? sinew_guard(sim, direct_files, &(direction){replica, folder}) : status;
}

void sinew_raise_from_replica(const sinew_replica *replica, sinew_status status) {
    sinew_fault *fault = replica->experiment->arena->fault;
    fault->status = status;
    snprintf(fault->message, sizeof fault->message, "%s", sinew_error(replica->sim));
    sinew_raise_again(fault);
}

void sinew_open_replica(sinew_replica *replica, const sinew_experiment *experiment, size_t input_count,
                        uint32_t lanes) {
    const sinew_status status = sinew_make_replica(replica, experiment, input_count, lanes, NULL);
    if (!replica->sim) sinew_out_of_memory(experiment->arena->fault);
    if (status != SINEW_OK) sinew_raise_from_replica(replica, status);
}

void sinew_call_in_replica(sinew_replica *replica, void (*work)(void *), void *context) {
    const sinew_status status = sinew_guard(replica->sim, work, context);
    if (status != SINEW_OK) sinew_raise_from_replica(replica, status);
}

void sinew_close_replica(sinew_replica *replica) {
    sinew_destroy(replica->sim);
    replica->sim = NULL;
}

// ---- Cases ----

const char *sinew_input_text(const sinew_input *input, double number, char buffer[SINEW_NUMBER_SIZE + 1]) {
    if (input->texts) return input->texts->items[(size_t)number].text;
    *sinew_print_number(buffer, number) = '\0';
    return isnan(number) ? "0/0" : buffer;
}

// Lanes that are left over repeat the last case.
void sinew_set_cases(sinew_replica *replica, const double *rows, size_t count, size_t stride) {
    sinew_sim *sim = replica->sim;
    sinew_model *model = &sim->model;
    sinew_drop_islands(sim);
    model->cases = replica->lanes ? (uint32_t)(count + -count % SINEW_LANES) : 0;
    for (size_t k = 0; k < replica->input_count; k++) {
        sinew_setter *setter = &replica->setters[k];
        if (setter->override) setter->override->idle = isnan(rows[k]);
        if (!replica->lanes)
            setter->value->text = sinew_input_text(&replica->experiment->inputs.items[k], rows[k], setter->text);
        if (setter->value->text == setter->text)
            memcpy(strchr(setter->text, '\0'), setter->unit, strlen(setter->unit) + 1);
        for (size_t lane = 0; lane < model->cases; lane++)
            setter->by_case[lane] = rows[(lane < count ? lane : count - 1) * stride + k];
    }
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations) declaration->running = false;
    model->running = model->state.stop_requested = sim->stopped = false;
    sim->statistics = (sinew_statistics){0};
    sim->plan.evaluations = 0;
    sim->changed = true;
}

static void prepare_cases(void *context) {
    const sinew_replica *replica = context;
    sinew_make_ready(replica->sim);
    for (size_t k = 0; k < replica->experiment->selections.count; k++)
        sinew_check_selection(&replica->sim->model, &replica->experiment->selections.items[k]);
}

sinew_status sinew_stage_cases(sinew_replica *replica, const double *rows, size_t count, size_t stride) {
    sinew_set_cases(replica, rows, count, stride);
    const sinew_status status = sinew_guard(replica->sim, prepare_cases, replica);
    return status == SINEW_OK && replica->lanes && !sinew_suits_lanes(replica) ? SINEW_INVALID : status;
}

// Alone, fewer rows than make a block add to their sums one after another, as lanes do. More add in another order,
// which matters unless each has a target of its own.
static bool adds_in_order(const sinew_table *table, uint32_t cases) {
    if (table->rows > MOST_ROWS_IN_LANES * cases) return false;
    if (!table->type || table->links.count == 0 || table->rows < SINEW_LANES * cases) return true;
    const sinew_array *first = table->arrays.items[0];
    return table->links.count == 1 && table->arrays.count == 1 && first->is_members && first->parent->count == cases;
}

// Whatever ends a step early or happens between steps would reach the other cases.
bool sinew_suits_lanes(const sinew_replica *replica) {
    const sinew_sim *sim = replica->sim;
    const sinew_timeline *line = &sim->timeline;
    if (sim->spec.one_thread) return false; // whose cases would take turns at one set of statics
    if (sim->solver.integrator->controlled || line->eventful || line->breakpoints || line->observers.count > 0)
        return false;
    for (size_t k = 0; k < sim->model.graph->tables.count; k++) {
        const sinew_table *table = sim->model.graph->tables.items[k];
        if (table->ordered || !adds_in_order(table, sim->model.graph->root.count)) return false;
    }
    return true;
}

// ---- The fingerprint ----

static uint64_t mix_value(uint64_t hash, const sinew_value *value) {
    if (!value) return sinew_mix(hash, 0);
    hash = sinew_mix_text(sinew_mix_text(hash, value->key ? value->key : ""), value->text ? value->text : "");
    for (size_t k = 0; k < value->count; k++) hash = mix_value(hash, &value->items[k]);
    return sinew_mix(hash, 1 + value->kind);
}

uint64_t sinew_replica_fingerprint(const sinew_replica *replica) {
    const sinew_model *model = &replica->sim->model;
    uint64_t hash = mix_value(0, model->spec->dimensions_value);
    for (int k = 0; k < SINEW_RUN_KEY_COUNT; k++) hash = mix_value(hash, model->spec->run_values[k]);
    SINEW_EACH_NAMED(sinew_named_type, named, model->spec->types)
        hash = mix_value(sinew_mix_text(hash, named->name), named->component);
    SINEW_EACH_NAMED(sinew_param_slot, param, model->spec->params) hash = mix_value(hash, param->value);
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations) {
        hash = mix_value(hash, declaration->written);
        for (const sinew_override *override = declaration->overrides; override; override = override->next)
            hash = mix_value(hash, override->value);
    }
    for (size_t k = 0; k < model->spec->orderings.count; k++)
        hash =
            mix_value(mix_value(hash, model->spec->orderings.items[k].first), model->spec->orderings.items[k].second);
    for (size_t id = 1; id < model->graph->arrays.count; id++)
        hash = sinew_mix(hash, model->graph->arrays.items[id]->inputs_hash);
    return hash;
}
