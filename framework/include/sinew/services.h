// What the hooks of a module may ask of the framework. `module` stands for the one instance that the hook runs for.
//
// A service that fails does not return: it abandons the hook, and the user gets the message. So hooks need no error
// checks, and should take their memory from the services, or free it in SINEW_RELEASE.
#ifndef SINEW_SERVICES_H
#define SINEW_SERVICES_H

#include <sinew/descriptor.h>

// ---- Any hook ----

// Reports an error at `place`, or at the module if that is NULL, and does not return.
SINEW_API __attribute__((noreturn, format(printf, 3, 4))) void
sinew_fail(sinew_module *module, const sinew_place *place, const char *format, ...);
// The same when the module's own malloc() fails.
SINEW_API __attribute__((noreturn)) void sinew_fail_for_memory(sinew_module *module);
// Zeroed memory that lives as long as the module.
SINEW_API void *sinew_allocate(sinew_module *module, size_t count, size_t size);
// Zeroed memory that lives until the hook returns.
SINEW_API void *sinew_scratch(sinew_module *module, size_t count, size_t size);
// Refuses the model at `place`, or at the module, unless `count` things of `size` bytes would fit in memory beside its
// instances. Call it before taking memory by a size that the user chose. `things` is for the message: "rows".
SINEW_API void sinew_check_room(sinew_module *module, size_t count, size_t size, const char *things,
                                const sinew_place *place);
// Formatted text that lives until the hook returns.
SINEW_API __attribute__((format(printf, 2, 3))) const char *sinew_format(sinew_module *module, const char *format, ...);
// The instance's private data: `size` zeroed bytes at the first call, and the same bytes afterwards.
SINEW_API void *sinew_data(sinew_module *module, size_t size);
// "rack[2].spring", until the hook returns.
SINEW_API const char *sinew_path(sinew_module *module);
SINEW_API int sinew_dimensions(const sinew_module *module);
// The time of this step, tick or observation.
SINEW_API double sinew_time(const sinew_module *module);
// The value that the model gives to an input or a state, or NULL if it leaves it to its default.
SINEW_API const sinew_value *sinew_given(sinew_module *module, const char *name);
// Whether any component of an input is a wire. From SINEW_INIT on.
SINEW_API bool sinew_is_wired(sinew_module *module, const char *name);
// A positive whole number that tells the target of a link from other modules, in any run. From SINEW_CONNECT on.
SINEW_API double sinew_identify_target(sinew_module *module, const char *link);
// A standard normal number that depends on run.seed, the instance's path and `index` alone.
SINEW_API double sinew_draw_normal(const sinew_module *module, uint64_t index);
// Whether the model reads this variable, in any instance of the type, for more than observing.
SINEW_API bool sinew_is_read(sinew_module *module, const char *variable);
// Whether an Event or a tick sets this variable, in any instance of the type. From SINEW_CONNECT on.
SINEW_API bool sinew_is_assigned(sinew_module *module, const char *variable);
// Whether updates see the present value of an input although its FEEDS_THROUGH_IF test fails. They do, once the run has
// begun, unless the input hangs on the module's own output. From SINEW_CHECK on.
SINEW_API bool sinew_is_current(sinew_module *module, const char *input);
// Where a number of one of the instance's variables is, until the hook returns. SINEW_CONNECT may write a FIXED one.
// SINEW_ARCHIVE, and a follower that is settling in for the first time, may write a state.
SINEW_API double *sinew_own(sinew_module *module, const char *variable, size_t component);
// Ends the run at the present step.
SINEW_API void sinew_request_stop(sinew_module *module);

// Writes the fewest digits that read back as `number`, in any locale, with no NUL. Returns their end.
enum { SINEW_NUMBER_SIZE = 32 };
SINEW_API char *sinew_print_number(char text[SINEW_NUMBER_SIZE], double number);
// Reads a decimal number at `text`, in any locale. Returns its end, or `text` if there is none or it overflows.
SINEW_API const char *sinew_scan_number(const char *text, const char *end, double *number);
// Whether up to `most` bytes differ only in the case of A to Z. Unlike strncasecmp(), it ignores the locale.
SINEW_API bool sinew_same_letters(const char *a, const char *b, size_t most);
// Why a spreadsheet would not keep a name as text, as "must start with a letter or '_'"; or NULL if it would.
SINEW_API const char *sinew_objection_to_label(const char *label);
// Writes a CSV cell at `end`, quoted if need be, and behind an apostrophe if a spreadsheet would take it for a formula
// or a date: at most twice the label's length and 3 bytes. Returns its end.
SINEW_API char *sinew_print_label(char *end, const char *label);

// ---- Settings: SINEW_DECLARE, SINEW_BUILD and SINEW_CONNECT ----

// The value given to a SETTING, else its DEFAULT, else NULL.
SINEW_API const sinew_value *sinew_setting(sinew_module *module, const char *name);
// These evaluate a setting, or an item of one, which must be constant and finite.
SINEW_API double sinew_number(sinew_module *module, const sinew_value *value);
SINEW_API size_t sinew_whole_number(sinew_module *module, const sinew_value *value, size_t least);
// Whether sinew_number() would take it, for a setting that may also be a word.
SINEW_API bool sinew_is_number(sinew_module *module, const sinew_value *value);
// How many numbers a setting gives.
SINEW_API size_t sinew_count_numbers(sinew_module *module, const sinew_value *value);
// Gives `count` numbers; a lone 0 stands for all zeros.
SINEW_API void sinew_numbers(sinew_module *module, const sinew_value *value, double *numbers, size_t count);
SINEW_API const char *sinew_text(sinew_module *module, const sinew_value *value);
// The value as a SINEW_LIST. Text such as "[a, b]" is split, and anything else is a list of one.
SINEW_API const sinew_value *sinew_list(sinew_module *module, const sinew_value *value);
// The contents of the file that `value` names, relative to the model, until the hook returns. No output may overwrite
// it.
SINEW_API const sinew_source *sinew_read_input(sinew_module *module, const sinew_value *value);
// The line and column of a byte of the source's text, for sinew_fail().
SINEW_API sinew_place sinew_place_in(const sinew_source *source, const char *at);
// What `read` makes of that file. It runs once for all the modules that name the file, and what it takes from
// sinew_allocate() lives as long as the simulation. So it may depend on nothing but the file.
typedef const void *sinew_input_reader(sinew_module *module, const sinew_source *source);
SINEW_API const void *sinew_share_input(sinew_module *module, const sinew_value *value, sinew_input_reader *read);

// ---- Variables that the model names: SINEW_DECLARE ----

// Declares what three maps hold, any of them NULL: states with their initial values, their derivatives, and constants
// or wires. These expressions see each other's names. In a type with no update, a wire may give one of its OUTPUTs.
SINEW_API void sinew_declare_equations(sinew_module *module, const sinew_value *states, const sinew_value *derivatives,
                                       const sinew_value *variables);

// The instances of the array, for reading settings that differ between them. NULL past the last.
SINEW_API sinew_module *sinew_instance_at(sinew_module *module, size_t index);
// Declares a constant that those expressions and DEFAULTs can read. Fill in the result, instance after instance.
SINEW_API double *sinew_declare_constant(sinew_module *module, const char *name);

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

// ---- Breaks in a module's law, for steps to land on: SINEW_CONNECT ----

// Every method lands on a jump, and each step sees its own side of it. Only error control lands on a kink.
// Landmarks are for an input that depends on states: no error-controlled step passes more than one of them. So put one
// at each foot of a bump and one at its peak. They may not repeat.
typedef enum sinew_break_kind { SINEW_KINKS, SINEW_JUMPS, SINEW_LANDMARKS } sinew_break_kind;

// The law breaks where the real INPUT of that name, or with NULL the time, crosses one of `values`. They must ascend,
// may repeat, and must last as long as the module. Jumps and kinks count while the input depends on the time alone.
SINEW_API void sinew_break_at_values(sinew_module *module, sinew_break_kind kind, const char *input,
                                     const double *values, size_t count);
// Gives the first break after `self->t`, or INFINITY, for any time. `self` is the module's struct, in which only
// constant inputs and held values are numbers; it is asked again when they change.
typedef double sinew_next_break(const void *self, void *data);
// The law breaks at the times that `next` gives.
SINEW_API void sinew_break_at_times(sinew_module *module, sinew_break_kind kind, sinew_next_break *next, void *data);
// As SINEW_SWITCH_AT_ZERO, for this instance alone and any number of times.
SINEW_API void sinew_break_at_zero(sinew_module *module, const char *expression);

// ---- Groups: SINEW_UPDATE_GROUP and SINEW_LIMIT_STEP ----
// Their memory is for speed alone. It can be forgotten between any two calls, and sees trial states in any order, so
// no bit of a result may depend on what it holds. These services always return, and give NULL if memory runs out.

// The instance's working data: `size` zeroed bytes at the first call, and the same bytes afterwards.
SINEW_API void *sinew_group_data(sinew_group *group, size_t size);
// Zeroed memory that lasts as long as the working data.
SINEW_API void *sinew_group_allocate(sinew_group *group, size_t count, size_t size);
// Calls work(context, 0 ... count - 1), in any order and on any threads, and waits. `work` may call no service.
SINEW_API void sinew_group_share(sinew_group *group, size_t count, void (*work)(void *context, size_t part),
                                 void *context);

// ---- Instants for others to sample at: SINEW_CONNECT ----

// Lets any `every` name this module, to come at these times. They must ascend, may repeat, and must last as long as the
// module.
SINEW_API void sinew_offer_instants(sinew_module *module, const double *times, size_t count);

// ---- Steps: SINEW_CONNECT ----

// Says whether this instance has any use for SINEW_STEP. If every instance says no, the hook costs nothing.
SINEW_API void sinew_need_steps(sinew_module *module, bool needed);

// ---- Ticks: SINEW_TICK ----

// Whether the EVERY, AT or WHEN of this name is a cause of the tick.
SINEW_API bool sinew_ticked_by(sinew_module *module, const char *name);
// Writes a state or a constant input that a link READs, such as "body.v", once the hook returns. `numbers` holds one
// for a real, and as many as the model has dimensions for a vec.
SINEW_API void sinew_write_linked(sinew_module *module, const char *path, const double *numbers);

// ---- Observing: set up in SINEW_CONNECT, used in SINEW_OBSERVE ----

// A variable, selection or expression. Its numbers are `width` components for each of `elements`, element by element.
typedef struct sinew_probe {
    size_t elements, width;
    bool selection;   // it has `elements` because of a selection, even if that is 1
    const char *name; // as given, or else the expression's text
    const char *unit; // of a plain variable, else ""
} sinew_probe;

// `name` labels the columns. If it is NULL the expression must be a variable or a selection, labelled by its paths.
SINEW_API const sinew_probe *sinew_add_probe(sinew_module *module, const sinew_value *expression, const char *name);
// The label of one number, "rope.body[3].s.y", until the hook returns.
SINEW_API const char *sinew_probe_label(sinew_module *module, const sinew_probe *probe, size_t index);
// Stores elements * width numbers, all of them belonging to sinew_time().
SINEW_API void sinew_probe_read(sinew_module *module, const sinew_probe *probe, double *numbers);
// Asks for SINEW_OBSERVE at start + n*period, and when the run ends or stops. A NULL period means every step.
// It may also name a module that offers instants.
SINEW_API void sinew_observe_every(sinew_module *module, const sinew_value *period);
// Whether this observation is off the period, made only because the run ends or stops. A resumed run goes on as if it
// had not been made.
SINEW_API bool sinew_is_closing(const sinew_module *module);

typedef struct sinew_output sinew_output;

// Reserves a file in the output folder without touching it. Refused if it lies outside, is taken, or is an input.
SINEW_API sinew_output *sinew_claim_output(sinew_module *module, const char *name, const sinew_place *place);
// Returns a descriptor, which is closed after SINEW_RELEASE. The first call makes an empty file, which takes the place
// of the old one once the run is past its first step.
SINEW_API int sinew_open_output(sinew_module *module, sinew_output *output);
// Lets the framework close the descriptor if they are scarce. The next sinew_open_output() goes on at the file's end.
SINEW_API void sinew_rest_output(sinew_output *output);
SINEW_API const char *sinew_output_path(const sinew_output *output);

// ---- Checkpoints: SINEW_ARCHIVE ----
// The hook makes the same calls to save and to restore. It restores after SINEW_INIT, or in the middle of a run.

SINEW_API bool sinew_restoring(sinew_module *module);
// Copies `size` bytes, which hold no pointers, into the checkpoint or back out of it.
SINEW_API void sinew_keep(sinew_module *module, void *bytes, size_t size);
// Saves and returns `count`, or returns the count that was saved. The items, of `item_size` bytes each, must follow.
SINEW_API size_t sinew_keep_count(sinew_module *module, size_t count, size_t item_size);
// A descriptor for reading the file as it is, or -1 if it is missing or empty. sinew_open_output() will not empty it.
SINEW_API int sinew_examine_output(sinew_module *module, sinew_output *output);

#endif
