#include "model/nodes/update.h"

#include "model/declare/type.h"
#include "model/hooks/statics.h"

typedef struct tracing {
    sinew_model *model;
    sinew_law law;
} tracing;

static void trace(void *context) {
    tracing *job = context;
    sinew_model *model = job->model;
    job->law = sinew_trace_law(job->law.type, job->law.subject, job->law.dimensions, &model->arena, &model->scratch);
}

static const sinew_law *law_of(sinew_model *model, sinew_named_type *named, sinew_subject subject, int dimensions) {
    const sinew_law **kept = &named->laws[subject][dimensions - 1];
    if (*kept) return *kept;
    tracing job = {model, {.type = named->type, .subject = subject, .dimensions = dimensions}};
    if (named->statics && subject != SINEW_OF_UPDATE) // the trace is checked against the hook itself
        sinew_allow_writes(named->statics, &model->fault, trace, &job);
    else
        trace(&job);
    if (named->untraced) job.law.opaque = named->untraced;
    return *kept = sinew_duplicate(&model->arena, &job.law, 1, sizeof job.law);
}

const char *sinew_reason_for_opacity(sinew_model *model, sinew_named_type *named, int dimensions) {
    if (sinew_has_group_update(named->type)) return "acts on a whole group at once";
    if (sinew_has_sizes(named->type) && !named->next_size) // only a model can have it traced
        return named->untraced || named->type->update->trace || !sinew_has_update(named->type)
                   ? named->untraced
                   : "was built without its trace";
    if (named->next_size) named = named->next_size;
    return sinew_has_update(named->type) ? law_of(model, named, SINEW_OF_UPDATE, dimensions)->opaque : NULL;
}

static bool *new_slots(sinew_model *model, const sinew_table *table) {
    return SINEW_NEW(&model->scratch, bool, table->type->slot_count);
}

static void find_enabling_inputs(sinew_model *model, const sinew_table *table, const sinew_law *constraint) {
    const sinew_arena mark = model->scratch;
    SINEW_EACH_NAMED(sinew_variable, input, table->variable_names) {
        if (input->field.role != SINEW_INPUT || !input->field.slot) continue;
        bool *zero = new_slots(model, table);
        memset(zero + input->field.slot, true, input->width);
        input->enables = sinew_is_traced(constraint) && sinew_is_idle(constraint, zero, &model->scratch);
    }
    sinew_rewind(&model->scratch, mark);
}

void sinew_find_laws(sinew_model *model) {
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        sinew_table *table = model->graph->tables.items[k];
        if (table->rows == 0 || !table->type) continue;
        sinew_named_type *named = table->named;
        if (sinew_has_update(table->type)) table->law = law_of(model, named, SINEW_OF_UPDATE, model->dimensions);
        if (sinew_hook_of(table->type, SINEW_ON_INIT))
            table->init_law = law_of(model, named, SINEW_OF_INIT, model->dimensions);
        if (sinew_hook_of(table->type, SINEW_ON_CONSTRAIN))
            find_enabling_inputs(model, table, law_of(model, named, SINEW_OF_CONSTRAINT, model->dimensions));
    }
}

// ---- What a node does with each field ----

static bool init_depends_on(const sinew_table *table, const char *link, const char *name) {
    bool writes = false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        if (!sinew_is_initialised(variable)) continue;
        if (!variable->field.from || sinew_from_lists(variable->field.from, link, name)) return true;
        writes = true;
    }
    return !writes;
}

static bool depends_on(const sinew_node *node, const char *link, const char *name) {
    if (node->kind == SINEW_INIT_NODE)
        return sinew_is_traced(node->table->init_law) || init_depends_on(node->table, link, name);
    return !node->early || sinew_is_traced(node->table->law) || sinew_from_lists(node->early->field.from, link, name);
}

static sinew_access_kind own_access(const sinew_node *node, const sinew_variable *variable) {
    sinew_role role = variable->field.role;
    if (node->kind == SINEW_HOOK_NODE)
        return role == SINEW_STATE || (role == SINEW_HELD && !variable->field.fixed) ? SINEW_WRITES : SINEW_READS;
    if (node->kind == SINEW_FINISH_NODE)
        return role == SINEW_STATE || role == SINEW_SUM || variable->is_derivative ? SINEW_READS : SINEW_DISCARDED;
    if (role == SINEW_PRIVATE) return SINEW_READS;
    if (node->kind == SINEW_INIT_NODE && sinew_is_initialised(variable)) return SINEW_WRITES;
    if (node->kind == SINEW_INIT_NODE && (role == SINEW_SUM || role == SINEW_OUTPUT)) return SINEW_HIDDEN;
    if (role == SINEW_OUTPUT) return variable->early == node->early ? SINEW_WRITES : SINEW_DISCARDED;
    return depends_on(node, NULL, variable->field.name) ? SINEW_READS : SINEW_HIDDEN;
}

static void add_ports(sinew_model *model, sinew_node *node, sinew_link_slot *link) {
    const bool adds = node->kind == SINEW_UPDATE_NODE && !node->early && !node->table->off;
    for (uint32_t port = 0; port < link->port_count; port++) {
        const sinew_field *field = &link->ports[port];
        sinew_use use = {.link = link,
                         .port = port,
                         .slot = field->slot,
                         .shape = field->shape,
                         .width = sinew_width_of(field, model->dimensions)};
        if (field->role == SINEW_ADD)
            use.kind = adds ? SINEW_ADDS : SINEW_DISCARDED;
        else
            use.kind = depends_on(node, link->field.name, field->name) ? SINEW_READS : SINEW_HIDDEN;
        SINEW_APPEND(&model->build, node->uses, use);
    }
}

sinew_node *sinew_table_node(sinew_model *model, sinew_table *table, sinew_node_kind kind,
                             const sinew_variable *early) {
    sinew_node *node = SINEW_NEW(&model->build, sinew_node, 1);
    *node = (sinew_node){
        .kind = kind, .count = table->rows, .once = kind == SINEW_INIT_NODE, .table = table, .early = early};
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.slot > 0 || kind == SINEW_FINISH_NODE || // the rest are not in the struct
            (kind == SINEW_UPDATE_NODE && sinew_is_pair_slot(variable)))
            SINEW_APPEND(&model->build, node->uses,
                         (sinew_use){.variable = variable,
                                     .slot = variable->field.slot,
                                     .width = variable->width,
                                     .shape = variable->field.shape,
                                     .kind = own_access(node, variable)});
    for (size_t k = 0; kind != SINEW_FINISH_NODE && k < table->links.count; k++)
        add_ports(model, node, &table->links.items[k]);
    return node;
}

// ---- What a traced law reads ----

static bool any_in(const bool *slots, const sinew_use *use) {
    return memchr(slots + use->slot, true, use->width) != NULL;
}

// By slot: the results that a run of the update provides.
static bool *slots_provided(sinew_model *model, const sinew_node *update) {
    bool *slots = new_slots(model, update->table);
    for (const sinew_use *use = update->uses.items; use < update->uses.items + update->uses.count; use++)
        if (use->kind == SINEW_WRITES || use->kind == SINEW_ADDS) memset(slots + use->slot, true, use->width);
    return slots;
}

static const bool *reads_of(sinew_model *model, const sinew_law *law, const bool *results) {
    bool *reads = SINEW_NEW(&model->scratch, bool, law->type->slot_count);
    sinew_find_reads(law, results, NULL, NULL, reads, &model->scratch);
    return reads;
}

static const bool *reads_of_output(sinew_model *model, const sinew_variable *output) {
    bool *results = new_slots(model, output->table);
    memset(results + output->field.slot, true, output->width);
    return reads_of(model, output->table->law, results);
}

void sinew_hide_unread(sinew_model *model, sinew_node *update, const sinew_law *law) {
    const bool *reads = reads_of(model, law, slots_provided(model, update));
    for (sinew_use *use = update->uses.items; use < update->uses.items + update->uses.count; use++)
        if (use->kind == SINEW_READS && !any_in(reads, use)) use->kind = SINEW_HIDDEN;
}

// Whether anything but the solver writes it, at the start or later.
static bool has_writer(const sinew_variable *variable) {
    return sinew_is_computed(variable) || variable->started || variable->assigned || sinew_is_initialised(variable);
}

// By use: whether an update may have to wait for it.
static const bool *find_waits(sinew_model *model, const sinew_node *update) {
    bool *waits = SINEW_NEW(&model->scratch, bool, update->uses.count);
    for (uint32_t own_row = 0; own_row < update->count; own_row++) {
        if (own_row > 0 && sinew_links_alike(update->table, own_row - 1, own_row)) continue;
        for (size_t k = 0; k < update->uses.count; k++) {
            uint32_t row = own_row;
            const sinew_use *use = &update->uses.items[k];
            waits[k] |= use->kind == SINEW_READS && has_writer(sinew_reach_of(model, use, &row));
        }
    }
    return waits;
}

static bool wait_alike(const sinew_node *update, const bool *waits, const bool *some, const bool *others) {
    for (size_t k = 0; k < update->uses.count; k++)
        if (waits[k] && any_in(some, &update->uses.items[k]) != any_in(others, &update->uses.items[k])) return false;
    return true;
}

// ---- Early runs ----

// An output that is also a derivative would make two runs of one in every evaluation, so it waits for a split.
static bool may_run_early(const sinew_variable *variable, bool splitting) {
    if (variable->field.role != SINEW_OUTPUT || variable->early) return false;
    if (!sinew_is_traced(variable->table->law)) return variable->read && variable->field.from;
    return splitting || (variable->read && !variable->is_derivative);
}

// Outputs that wait for the same inputs share a run. `kept` are the results that the main run must give anyway.
static void choose_early_outputs(sinew_model *model, const sinew_node *update, const bool *kept, bool splitting) {
    const sinew_table *table = update->table;
    const bool *waits = NULL, *main_reads = NULL;
    SINEW_EACH_NAMED(sinew_variable, output, table->variable_names) {
        if (!may_run_early(output, splitting)) continue;
        output->early = output;
        if (!sinew_is_traced(table->law)) continue;
        if (!waits) waits = find_waits(model, update), main_reads = reads_of(model, table->law, kept);
        const bool *reads = reads_of_output(model, output);
        if (!(output->read && table->withholds) && wait_alike(update, waits, reads, main_reads)) output->early = NULL;
        for (sinew_variable *const *other = table->variables.items; *other != output && output->early; other++)
            if ((*other)->early == *other && !(*other)->provided &&
                wait_alike(update, waits, reads, reads_of_output(model, *other)))
                output->early = *other;
    }
}

// Takes them from the main run. Returns whether there were any.
static bool add_early_runs(sinew_model *model, sinew_node *update) {
    bool added = false;
    for (sinew_use *use = update->uses.items; use < update->uses.items + update->uses.count; use++) {
        if (use->kind != SINEW_WRITES || !use->variable->early) continue;
        use->kind = SINEW_DISCARDED;
        if (use->variable->early != use->variable) continue;
        sinew_node *node = sinew_table_node(model, update->table, SINEW_UPDATE_NODE, use->variable);
        if (sinew_is_traced(update->table->law)) sinew_hide_unread(model, node, update->table->law);
        SINEW_APPEND(&model->build, model->graph->nodes, node);
        update->table->variables.items[use->variable->index]->provided = added = true;
    }
    return added;
}

static size_t count_reads(const sinew_node *update) {
    size_t count = 0;
    for (size_t k = 0; k < update->uses.count; k++) count += update->uses.items[k].kind == SINEW_READS;
    return count;
}

static bool split_update(sinew_model *model, sinew_node *update) {
    const size_t reads = count_reads(update);
    bool *additions = new_slots(model, update->table);
    for (const sinew_use *use = update->uses.items; use < update->uses.items + update->uses.count; use++)
        if (use->kind == SINEW_ADDS) memset(additions + use->slot, true, use->width);
    choose_early_outputs(model, update, additions, true);
    const bool added = add_early_runs(model, update);
    if (!sinew_has_group_hooks(update->table->type)) // those read more than the law
        sinew_hide_unread(model, update, update->table->law);
    return added || count_reads(update) < reads;
}

bool sinew_split_updates(sinew_model *model) {
    const sinew_arena mark = model->scratch;
    bool split = false;
    for (size_t k = 0, count = model->graph->nodes.count; k < count; k++) {
        sinew_node *node = model->graph->nodes.items[k];
        // Under run_before, the main run stands for the whole module.
        if (node->kind == SINEW_UPDATE_NODE && !node->early && sinew_is_traced(node->table->law) &&
            !node->table->ordered)
            split |= split_update(model, node);
        sinew_rewind(&model->scratch, mark);
    }
    return split;
}

// ---- All tables ----

static sinew_node *group_node(sinew_model *model, sinew_array *members) {
    sinew_node *node = SINEW_NEW(&model->build, sinew_node, 1);
    *node = (sinew_node){.kind = SINEW_GROUP_NODE,
                         .count = members->parent->count,
                         .array = members,
                         .member = sinew_table_node(model, members->table, SINEW_UPDATE_NODE, NULL)};
    return node;
}

static sinew_node *add_update(sinew_model *model, sinew_table *table) {
    const sinew_arena mark = model->scratch;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        variable->early = NULL, variable->provided = false;
    sinew_node *update = sinew_table_node(model, table, SINEW_UPDATE_NODE, NULL);
    choose_early_outputs(model, update, slots_provided(model, update), false);
    add_early_runs(model, update);
    sinew_rewind(&model->scratch, mark);
    return update;
}

static sinew_node *init_node(sinew_model *model, sinew_table *table) {
    const sinew_arena mark = model->scratch;
    sinew_node *init = sinew_table_node(model, table, SINEW_INIT_NODE, NULL);
    if (sinew_is_traced(table->init_law)) sinew_hide_unread(model, init, table->init_law);
    sinew_rewind(&model->scratch, mark);
    return init;
}

// The main updates go first, so that nothing added for an observer can change the order of their additions.
void sinew_add_table_nodes(sinew_model *model) {
    sinew_nodes nodes = {0};
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        sinew_table *table = model->graph->tables.items[k];
        if (table->rows == 0) continue;
        if (table->init_law) SINEW_APPEND(&model->build, model->graph->nodes, init_node(model, table));
        if (table->law) SINEW_APPEND(&model->build, nodes, add_update(model, table));
        for (size_t j = 0; sinew_has_group_update(table->type) && j < table->arrays.count; j++)
            if (table->arrays.items[j]->count > 0)
                SINEW_APPEND(&model->build, nodes, group_node(model, table->arrays.items[j]));
    }
    for (size_t k = 0; k < model->graph->nodes.count; k++)
        SINEW_APPEND(&model->build, nodes, model->graph->nodes.items[k]);
    model->graph->nodes = nodes;
}
