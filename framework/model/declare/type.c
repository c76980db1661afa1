#include "model/declare/type.h"

static bool is_port(const sinew_field *field) {
    return field->role == SINEW_READ || field->role == SINEW_ADD;
}

const sinew_field *sinew_field_named(const sinew_type *type, const char *name) {
    for (size_t k = 0; type && k < type->field_count; k++)
        if (!is_port(&type->fields[k]) && sinew_same_text(type->fields[k].name, name)) return &type->fields[k];
    return NULL;
}

bool sinew_has_group_hooks(const sinew_type *type) {
    return type->step_limit && (*type->step_limit || *type->step_need || *type->group_check || *type->switch_pair);
}

bool sinew_has_sizes(const sinew_type *type) {
    for (size_t k = 0; type && k < type->field_count; k++)
        if (type->fields[k].shape == SINEW_SIZE) return true;
    return false;
}

static const char *next_word(const char *text, size_t *length) {
    text += strspn(text, ", ");
    *length = strcspn(text, ", ");
    return text;
}

static bool word_names(const char *word, size_t length, const char *link, const char *name) {
    const char *first = link ? link : name;
    size_t prefix = strlen(first);
    if (length < prefix || strncmp(word, first, prefix) != 0) return false;
    if (length == prefix) return true;
    return link && word[prefix] == '.' && strlen(name) == length - prefix - 1 &&
           strncmp(word + prefix + 1, name, length - prefix - 1) == 0;
}

int sinew_choice_named(const char *choices, const char *name) {
    size_t length = 0;
    int place = 0;
    for (const char *word = next_word(choices, &length); length > 0; word = next_word(word + length, &length), place++)
        if (word_names(word, length, NULL, name)) return place;
    return -1;
}

bool sinew_from_lists(const char *from, const char *link, const char *name) {
    size_t length = 0;
    for (const char *word = next_word(from, &length); length > 0; word = next_word(word + length, &length))
        if (word_names(word, length, link, name)) return true;
    return false;
}

static bool is_readable(const sinew_type *type, const char *word, size_t length) {
    const char *link = NULL;
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (field->role == SINEW_LINK) link = field->name;
        bool readable = field->role != SINEW_OUTPUT && field->role != SINEW_ADD && field->role != SINEW_SETTING;
        if (readable && word_names(word, length, is_port(field) ? link : NULL, field->name)) return true;
    }
    return length == 1 && *word == 't';
}

static bool is_size(const sinew_type *type, const char *name) {
    const sinew_field *field = sinew_field_named(type, name);
    if (field) return field->shape == SINEW_SIZE;
    return *name != '0' && strlen(name) <= 5 && strspn(name, "0123456789") == strlen(name);
}

static bool same_shape(const sinew_field *a, const sinew_field *b) {
    if (a->shape != b->shape || a->rows != b->rows || a->columns != b->columns) return false;
    return !a->sizes[0] || (sinew_same_text(a->sizes[0], b->sizes[0]) && sinew_same_text(a->sizes[1], b->sizes[1]));
}

static const char *fault_in_shape(const sinew_type *type, const sinew_field *field) {
    const sinew_role role = field->role;
    if (sinew_is_whole(field->shape) && (role == SINEW_STATE || role == SINEW_SUM || role == SINEW_ADD))
        return "cannot be a whole number, as only an INPUT, an OUTPUT, a HELD or a READ can";
    if (field->choices && role == SINEW_READ) return "is a port, so it must read a choice as an int";
    if (sinew_is_array(field->shape) && !field->sizes[0] && field->rows * field->columns == 0) return "is empty";
    if (!field->sizes[0]) return NULL;
    if (is_port(field)) return "is a port, so its size must be fixed";
    if (sinew_has_group_update(type) || sinew_has_group_hooks(type)) return "is of a group, so its size must be fixed";
    if (!is_size(type, field->sizes[0]) || !is_size(type, field->sizes[1]))
        return "has a size that is neither a GIVEN_SIZE of the type nor a positive number";
    return sinew_has_sizes(type) ? NULL : "has a fixed size, so its shape is array() or matrix()";
}

// What the compiler could not check in a field's declaration, or NULL.
static const char *fault_in(const sinew_type *type, const sinew_field *field) {
    if (sinew_is_reserved_key(field->name)) return "has a name that every module already uses";
    if (field->role <= SINEW_HELD && !field->doc) return "needs a unit and then a description";
    if (field->role == SINEW_STATE) {
        const sinew_field *rate = field->derivative ? sinew_field_named(type, field->derivative) : NULL;
        if (!rate || rate->role >= SINEW_SETTING || !same_shape(rate, field))
            return "needs a derivative of its own shape";
        if (rate->role == SINEW_STATE && rate < field)
            return "must be declared before the state that is its derivative";
    }
    if (field->zero) {
        const sinew_field *residual = sinew_field_named(type, field->zero),
                          *other = field->only_with ? sinew_field_named(type, field->only_with) : NULL;
        if (!residual || (residual->role != SINEW_OUTPUT && residual->role != SINEW_SUM) ||
            residual->shape != field->shape)
            return "is an UNKNOWN, so it must name an output or a sum of its own shape to hold at zero";
        if (field->only_with && (!other || other->role != SINEW_INPUT || other->fallback))
            return "must be ONLY_WITH an input that has no DEFAULT";
        if (field->fallback && (field->only_with || field->unless_given))
            return "may be a plain input, so it cannot have a DEFAULT";
    }
    if (field->role == SINEW_OUTPUT && field->from && sinew_has_group_update(type))
        return "has a FROM, but SINEW_UPDATE_GROUP gives all outputs at once";
    if (field->role == SINEW_OUTPUT && !sinew_has_law(type) && !sinew_hook_of(type, SINEW_ON_DECLARE))
        return "is an output, but the type has no SINEW_UPDATE";
    if (field->timing == SINEW_STEP_SIZE && (field->role != SINEW_HELD || field->shape != SINEW_REAL))
        return "is a STEP_SIZE, so it must be a HELD real";
    if (field->fixed && !sinew_hook_of(type, SINEW_ON_CONNECT)) return "is FIXED, but the type has no SINEW_CONNECT";
    if (field->inferred && !sinew_hook_of(type, SINEW_ON_INIT)) return "is INFERRED, but the type has no SINEW_INIT";
    size_t length = 0;
    for (const char *word = next_word(field->from ? field->from : "", &length); length > 0;
         word = next_word(word + length, &length))
        if (!is_readable(type, word, length)) return "lists in FROM something that the module does not read";
    return NULL;
}

static const char *fault_in_port(const sinew_type *type, const sinew_field *port) {
    if (!port->opposes) return NULL;
    if (sinew_has_group_update(type)) return "is a REACT, which SINEW_UPDATE_GROUP cannot have";
    for (const sinew_field *other = type->fields; other < type->fields + type->field_count; other++)
        if (other->slot == port->opposes && other->role == SINEW_ADD && !other->opposes && same_shape(other, port))
            return NULL;
    return "is a REACT, so the other link must have an ADD of that name and shape";
}

void sinew_check_type(sinew_model *model, const sinew_type *type) {
    size_t member_links = 0, triggers = 0;
    bool adds = false;
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const char *fault = fault_in_shape(type, field);
        if (!fault) fault = is_port(field) ? fault_in_port(type, field) : fault_in(type, field);
        if (strchr(field->name, '[')) fault = "cannot be an array";
        if (fault) sinew_refuse(&model->fault, NULL, "%s.%s %s", type->name, field->name, fault);
        adds |= field->role == SINEW_ADD;
        member_links += field->role == SINEW_LINK && field->reach != SINEW_ONE;
        triggers += sinew_is_trigger(field);
    }
    if (type->slot_count > SINEW_MOST_SLOTS)
        sinew_refuse(&model->fault, NULL, "%s holds over %d numbers; keep long arrays in DATA", type->name,
                     SINEW_MOST_SLOTS);
    if (sinew_hook_of(type, SINEW_ON_TICK) && !triggers)
        sinew_refuse(&model->fault, NULL, "%s has a SINEW_TICK, but no EVERY, AT or WHEN to make it tick", type->name);
    if (type->key && !sinew_field_named(type, type->key))
        sinew_refuse(&model->fault, NULL, "a form of %s has the key '%s', but no such field", type->name, type->key);
    if (sinew_has_group_update(type) && (!member_links || sinew_has_update(type)))
        sinew_refuse(&model->fault, NULL, "%s has a SINEW_UPDATE_GROUP, so it needs a link to many and no SINEW_UPDATE",
                     type->name);
    if (sinew_tangent_of(type) && !sinew_has_law(type))
        sinew_refuse(&model->fault, NULL, "%s has a SINEW_TANGENT, but no SINEW_UPDATE", type->name);
    const bool near_pairs = type->near_pairs && *type->near_pairs;
    if ((sinew_remembers_pairs(type) || sinew_switches_pairs(type) || near_pairs) &&
        !(sinew_has_group_update(type) && sinew_switches_pairs(type) && near_pairs))
        sinew_refuse(&model->fault, NULL,
                     "%s acts by pairs, so it needs a SINEW_UPDATE_GROUP, a SINEW_NEAR_PAIRS and a SINEW_SWITCH_PAIR",
                     type->name);
    if (sinew_has_group_hooks(type) && !member_links)
        sinew_refuse(&model->fault, NULL, "%s has a hook for a group, such as SINEW_LIMIT_STEP, but no link to many",
                     type->name);
    if (adds && !sinew_has_law(type))
        sinew_refuse(&model->fault, NULL, "%s has an ADD port, but has no SINEW_UPDATE to say what to add", type->name);
    if (member_links > 1) sinew_refuse(&model->fault, NULL, "%s has more than one link to many", type->name);
    if (member_links && (sinew_hook_of(type, SINEW_ON_DECLARE) || sinew_hook_of(type, SINEW_ON_BUILD) ||
                         sinew_hook_of(type, SINEW_ON_CONNECT)))
        sinew_refuse(&model->fault, NULL, "%s has a link to many, so it cannot declare, build or connect", type->name);
}
