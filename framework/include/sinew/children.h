// Child arrays, as the bodies and springs of a Chain are.
#ifndef SINEW_CHILDREN_H
#define SINEW_CHILDREN_H

#include <sinew/descriptor.h>

// The setting that gives values to the child array of this name, whose type is `Type` unless it names another.
// With no `Type`, it must name one.
#define TEMPLATE(name, Type, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(child_type) = #Type)
// The module can do without this TEMPLATE, so editors do not ask for it.
#define MAY_BE_ABSENT SINEW_DOT(optional) = true
// A TEMPLATE must give this variable, if the children's type has it.
#define INSISTS_ON(variable) SINEW_DOT(insists_on) = #variable
// What SINEW_BUILD gives to the children of a TEMPLATE, so that editors do not ask for it: SUPPLIES(b0, b1, l0).
#define SUPPLIES(...) SINEW_DOT(supplies) = #__VA_ARGS__

// Makes child arrays.
#define SINEW_BUILD(Name) SINEW_DEFINE_HOOK(Name, build, void)

// ---- Child arrays: SINEW_BUILD ----
// Every instance of a type must make the same calls, though counts and data may differ. Names must be literals.

typedef struct sinew_children sinew_children;

// Makes the array `module.name[count]`. The TEMPLATE of that name, which sees `i` and `last`, gives its type and
// values. A count that memory cannot hold is refused, so call this before allocating for the children.
SINEW_API sinew_children *sinew_add_children(sinew_module *module, const char *name, size_t count);
// Gives the template a name with `width` numbers for each child. Fill in the result, child after child.
SINEW_API double *sinew_local(sinew_children *children, const char *name, size_t width);
// Gives the template a name with one number for all of this instance's children.
SINEW_API void sinew_local_constant(sinew_children *children, const char *name, double number);
// Links each child to one of `targets`. Fill in the result with their indices.
SINEW_API uint32_t *sinew_join(sinew_children *children, const char *link, const sinew_children *targets);
// Links each child to the instance that makes it.
SINEW_API void sinew_join_parent(sinew_children *children, const char *link);
// Gives the template `name` for the local `theirs` of the child's target in an earlier sinew_join().
SINEW_API void sinew_borrow(sinew_children *children, const char *name, const char *link, const char *theirs);
// The expression for `variable` when the template gives none, if the children's type has such a variable.
SINEW_API void sinew_default(sinew_children *children, const char *variable, const char *expression);
// Overrules the template for the children where the SETTING named `condition` holds, if it is given.
SINEW_API void sinew_overrule(sinew_children *children, const char *variable, const char *expression,
                              const char *condition);

#endif
