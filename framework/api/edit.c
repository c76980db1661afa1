// The calls that describe and change the model.
#include "api/sim.h"
#include "expr/letter.h"
#include "model/declare/declare.h"
#include "model/declare/registry.h"

#include <math.h>

typedef struct edit {
    sinew_sim *sim;
    void (*declare)(sinew_model *, const sinew_value *);
    const sinew_value *entry;
} edit;

static void note_words(sinew_sim *sim, const char *text) {
    for (size_t length = 0; text && *text; text += length ? length : 1) {
        length = sinew_word_length(text);
        if (length == 0) continue;
        sinew_names_make_bytes(&sim->model.build, &sim->mentioned, text, length, sizeof(sinew_name));
    }
}

static void note_mentions(sinew_sim *sim, const sinew_value *value) {
    if (value->kind == SINEW_TEXT) note_words(sim, value->text);
    for (size_t k = 0; value->kind != SINEW_TEXT && k < value->count; k++) {
        if (value->kind == SINEW_MAP) note_words(sim, value->items[k].key);
        note_mentions(sim, &value->items[k]);
    }
}

static void apply_edit(void *context) {
    const edit *change = context;
    sinew_sim *sim = change->sim;
    if (!change->entry->key) sinew_refuse(&sim->model.fault, NULL, "a name or path is missing");
    change->declare(&sim->model, change->entry);
    sinew_declaration *subject = NULL;
    if (change->declare == sinew_declare_module) subject = sinew_names_find(sim->spec.declarations, change->entry->key);
    if (change->declare == sinew_declare_override) subject = sim->spec.latest_set.declaration;
    sim->grown = true;
    sim->changed |= !sinew_note_arrival(sim, subject);
    if (!sim->built) return;
    sim->mentions_lost++; // in case memory runs out
    note_words(sim, change->entry->key + sinew_word_length(change->entry->key));
    note_mentions(sim, change->entry);
    sim->mentions_lost--;
}

static sinew_status declare(sinew_sim *sim, void (*function)(sinew_model *, const sinew_value *),
                            const sinew_value *entry) {
    return sinew_guard(sim, apply_edit, &(edit){sim, function, entry});
}

sinew_status sinew_param_entry(sinew_sim *sim, const sinew_value *entry) {
    return declare(sim, sinew_declare_param, entry);
}

sinew_status sinew_module_entry(sinew_sim *sim, const sinew_value *entry) {
    return declare(sim, sinew_declare_module, entry);
}

sinew_status sinew_component_entry(sinew_sim *sim, const sinew_value *entry) {
    return declare(sim, sinew_register_component, entry);
}

sinew_status sinew_run_entry(sinew_sim *sim, const sinew_value *entry) {
    return declare(sim, sinew_declare_run, entry);
}

// A change to a model that was running is tried at once and taken back if it is wrong, so that the run can go on.
sinew_status sinew_set_entry(sinew_sim *sim, const sinew_value *entry) {
    if (sinew_set_in_place(sim, entry)) return SINEW_OK;
    bool was_sound = sim->model.running && sim->built && !sim->grown;
    sinew_status status = declare(sim, sinew_declare_override, entry);
    if (status != SINEW_OK || !was_sound || !sim->spec.latest_set.is_running) return status;
    status = sinew_prepare(sim);
    if (status == SINEW_OK) return status;
    sinew_fault refusal = sim->model.fault;
    sinew_retract_override(&sim->model);
    if (sinew_prepare(sim) == SINEW_OK) sim->model.fault = refusal;
    return status;
}

sinew_status sinew_add(sinew_sim *sim, const char *name, const char *type) {
    sinew_value item = {.key = "type", .text = type};
    return sinew_module_entry(sim, &(sinew_value){.key = name, .kind = SINEW_MAP, .count = 1, .items = &item});
}

sinew_status sinew_param(sinew_sim *sim, const char *name, const char *expression) {
    return sinew_param_entry(sim, &(sinew_value){.key = name, .text = expression});
}

sinew_status sinew_set(sinew_sim *sim, const char *path, const char *expression) {
    return sinew_set_entry(sim, &(sinew_value){.key = path, .text = expression});
}

sinew_status sinew_sim_set_option(sinew_sim *sim, const char *path, const char *expression) {
    static const sinew_source option = {.name = "--set", .text = ""};
    const sinew_place place = {.source = &option};
    return sinew_set_entry(sim, &(sinew_value){.key = path, .text = expression, .place = place, .key_place = place});
}

sinew_status sinew_set_number(sinew_sim *sim, const char *path, double number) {
    char text[SINEW_NUMBER_SIZE + 1];
    *sinew_print_number(text, number) = '\0';
    return sinew_set(sim, path, isnan(number) ? "0/0" : text);
}

sinew_status sinew_unset(sinew_sim *sim, const char *path) {
    return declare(sim, sinew_withdraw_overrides, &(sinew_value){.key = path});
}

sinew_status sinew_link(sinew_sim *sim, const char *path, const char *target) {
    return sinew_set(sim, path, target);
}

static void declare_ordering(sinew_model *model, const sinew_value *entry) {
    if (!entry->text) sinew_refuse(&model->fault, NULL, "a name or path is missing");
    sinew_declare_ordering(model, entry->key, entry->text);
}

sinew_status sinew_run_before(sinew_sim *sim, const char *first, const char *second) {
    return declare(sim, declare_ordering, &(sinew_value){.key = first, .text = second});
}

typedef struct request {
    sinew_sim *sim;
    const char *text;
    int number;
} request;

static const sinew_declaration *first_user(const sinew_declaration *declaration) {
    for (size_t k = 0; k < declaration->users.count; k++)
        if (!declaration->users.items[k]->removed) return declaration->users.items[k];
    return NULL;
}

// Only a build knows who uses whom. But the latest will do if it found no user, and no change since has the name in it.
static bool are_users_known(const sinew_sim *sim, const sinew_declaration *declaration) {
    return sim->built && (!sim->grown || (!first_user(declaration) && !sim->mentions_lost &&
                                          !sinew_names_find(sim->mentioned, declaration->name)));
}

static void remove_module(void *context) {
    const request *removal = context;
    sinew_sim *sim = removal->sim;
    sinew_model *model = &sim->model;
    sinew_declaration *declaration = sinew_find_declaration(model, removal->text, NULL);
    // If the build fails, removing what has not yet run may be the cure.
    bool known = are_users_known(sim, declaration) || sinew_prepare(sim) == SINEW_OK;
    if (!known && declaration->running) sinew_raise_again(&model->fault);
    if (known && first_user(declaration))
        sinew_refuse(&model->fault, NULL, "%s cannot be removed while %s links to it or reads it", declaration->name,
                     first_user(declaration)->name);
    if (declaration->running) sinew_flush_below(sim, &declaration->array);
    sinew_release_data(model, &declaration->array);
    sinew_files_release(model->spec->files, declaration);
    sim->changed |= !sinew_note_departure(sim, declaration);
    sinew_undeclare(model, declaration);
}

sinew_status sinew_remove(sinew_sim *sim, const char *name) {
    return sinew_guard(sim, remove_module, &(request){sim, name, 0});
}

static void check_files(void *files) {
    sinew_files_check(files);
}

// If the files cannot be written there, the next build says so.
static void set_folder(void *context) {
    const request *setting = context;
    sinew_sim *sim = setting->sim;
    sinew_files_set_folder(sim->spec.files, setting->text);
    if (sim->built && sinew_try(&sim->model.fault, check_files, sim->spec.files) != SINEW_OK) sim->changed = true;
}

sinew_status sinew_set_output_folder(sinew_sim *sim, const char *folder) {
    return sinew_guard(sim, set_folder, &(request){sim, folder, 0});
}

static void set_threads(void *context) {
    const request *setting = context;
    if (setting->number < 0) sinew_refuse(&setting->sim->model.fault, NULL, "the number of threads cannot be negative");
    setting->sim->threads = setting->number;
    setting->sim->replan = true;
}

sinew_status sinew_set_threads(sinew_sim *sim, int threads) {
    return sinew_guard(sim, set_threads, &(request){sim, NULL, threads});
}
