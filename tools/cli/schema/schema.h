// `sinew schema`: a JSON Schema (draft 7, which editors know best) for models, made from the types' declarations.
//
// It has two layers. The keys say what each map may hold, and are what editors complete from. The demands say what a
// module must be given. `set` may give that too, and a schema cannot follow a path, so each demand is waived in a model
// whose `set` has a path that ends in its key.
#ifndef SINEW_CLI_SCHEMA_H
#define SINEW_CLI_SCHEMA_H

#include "../request.h"
#include <sinew/descriptor.h>

// Text in JSON's syntax, as a string. It may be a format.
#define JSON(...) #__VA_ARGS__

// The forms of one type. A component is described as if it were a type with one form.
typedef struct family {
    const char *name;
    const sinew_type **forms;
    size_t count;
} family;

typedef struct catalogue {
    family *families;
    size_t count;
} catalogue;

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared
#define EACH_FAMILY(each, types)                                                                                       \
    for (const family *each = (types).families; each < (types).families + (types).count; each++)
#define EACH_FORM(each, of) for (const sinew_type *const *each = (of)->forms; each < (of)->forms + (of)->count; each++)
#define EACH_FIELD(each, type)                                                                                         \
    for (const sinew_field *each = (type)->fields; each < (type)->fields + (type)->field_count; each++)
// NOLINTEND(bugprone-macro-parentheses)

catalogue list_types(sinew_sim *sim);
// Whether a model may give the field a value.
bool is_given(const sinew_field *field);
// The field of this name that a model may give, or NULL.
const sinew_field *given_field(const sinew_type *type, const char *name);

// Each of these returns JSON.
const char *quoted(const char *text);
const char *list_of_quoted(words texts);
const char *all_of(words schemas);
// Applies a schema to a module whose `type` is this.
const char *if_type_is(const char *name, const char *schema);
// The members of `definitions`: one for each type, and `module` and `keys` to choose among them.
const char *define_keys(catalogue types);
// A schema for the whole model: the keys that go with each module's type, and the demands.
const char *make_demands(catalogue types);

void print_indented(const char *text);

#endif
