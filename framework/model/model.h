// The model: what was declared, and the arrays, tables and cells built from it.
//
// A declaration is one entry of `modules`. It expands into a tree of arrays: one for the module and one for each child,
// however many elements they have. The model itself is the root array, a component with one element. Arrays of the same
// type share a table, in which each instance is a row. Every number of every variable is a cell of one flat vector.
//
// Declarations and the shape of their arrays last. Everything marked "per build" is made anew when the model changes.
#ifndef SINEW_MODEL_MODEL_H
#define SINEW_MODEL_MODEL_H

#include "base/files.h"
#include "base/machine.h"
#include "base/names.h"
#include "expr/dimension.h"
#include "expr/syntax.h"
#include "law/law.h"

#include <pthread.h>

typedef struct sinew_array sinew_array;
typedef struct sinew_table sinew_table;
typedef struct sinew_model sinew_model;
typedef struct sinew_node sinew_node;
typedef struct sinew_declaration sinew_declaration;
typedef SINEW_LIST_OF(sinew_node *) sinew_nodes;
typedef SINEW_LIST_OF(sinew_declaration *) sinew_declarations;

// An instance: an element of model->graph->arrays[array]. Array 0 is no array.
typedef struct sinew_ref {
    uint32_t array, element;
} sinew_ref;

// An instance by where it is stored.
typedef struct sinew_row_ref {
    uint32_t table, row;
} sinew_row_ref;

// ---- Types ----

typedef struct sinew_extent {
    size_t arrays, text; // the text in bytes
} sinew_extent;

typedef struct sinew_named_type {
    sinew_name entry;
    const char *name;
    const sinew_type *type;             // from C, or else
    const sinew_value *component;       // from the model
    sinew_table *table;                 // per build: the table that its arrays share, if they can
    struct sinew_named_type *next_form; // of the same name
    struct sinew_named_type *next_size; // copies of it, with the sizes that arrays of it have been given
    sinew_extent extent;                // of a component, with all inside it; 0 until it is checked
    bool built_in;
    bool hidden; // by a type or a component of the user's with the same name
    const sinew_law *laws[SINEW_SUBJECT_COUNT][SINEW_MAX_DIMENSIONS];
    const char *untraced;          // why its plugin has no trace, to follow "it"; or NULL
    struct sinew_statics *statics; // of its plugin, or NULL
} sinew_named_type;

// ---- Tables, per build ----

typedef enum sinew_settling { SINEW_UNSETTLED, SINEW_SETTLING, SINEW_SETTLED } sinew_settling;

typedef struct sinew_variable {
    sinew_name entry;
    sinew_field field;
    sinew_table *table;
    uint32_t index, width;
    uint32_t columns; // of a matrix, which is kept row after row; else 0
    uint32_t cell;    // of its first component in row 0; further components follow at the table's stride
    struct sinew_variable *derivative;
    const struct sinew_variable *early; // of an output: the first that its early run provides; or NULL
    bool provided;                      // that run has its node
    bool is_derivative;
    bool read;     // by a wire or through a link
    bool wired;    // in some row
    bool started;  // from other variables, in some row
    bool assigned; // or sampled, at ticks, in some row
    bool hidden;   // the framework's own: the memory of a trigger, or the address of private data
    bool alike;    // the plan counts on every row holding the same constant
    bool uniform;  // it counts on that, or on stretches of rows that do
    bool absent;   // it stands in for an optional port that the target lacks: all of it is the zero cell
    bool enables;  // while it is zero, the type's CONSTRAIN does nothing
    bool settles;  // the table's special law counts on its value
    bool dormant;  // the plan counts on every row holding zero
    bool tuned;    // it moves with a value that a gradient is by, so nothing may count on it; wires read its cells

    bool is_guess;  // it is hidden, and keeps the latest root of an unknown
    uint32_t guess; // of an unknown: the index of that variable

    bool *solved;   // by row, or NULL: it is an unknown there
    bool *withheld; // by row, or NULL: the input does not feed through
    bool *current;  // likewise: it is computed before the outputs all the same, in the run's evaluations

    // Found when first needed. It is kept by component too where those differ.
    bool has_dimension;
    uint32_t dimension_count;
    sinew_dimension dimension, *dimensions;

    // Only for variables that the model names, whose width comes from their values.
    const sinew_value *value;
    sinew_settling settling;
    bool provisional;       // it was settled before all that it reads
    const double *constant; // of a constant param: [component][instance]
    bool varies;            // a param of the model that differs between the cases
    bool shapes;            // a param that a count, a structure or a link hangs on
} sinew_variable;

typedef struct sinew_link_slot {
    sinew_field field;
    const sinew_field *ports; // its READ and ADD fields
    uint32_t port_count;
    sinew_row_ref *targets; // by row
    // The variables that the ports match in the table last asked about.
    const sinew_table *fitted_table;
    sinew_variable **fitted;
    sinew_variable *stand_in;
} sinew_link_slot;

struct sinew_table {
    uint32_t id;
    const char *name;
    const sinew_type *type;       // NULL for a component
    sinew_named_type *named;      // that keeps its laws
    const sinew_law *law;         // NULL without an update
    const sinew_law *init_law;    // likewise, of SINEW_INIT
    const sinew_law *special_law; // the update's, without the switches that constants rule out
    sinew_name *variable_names;
    SINEW_LIST_OF(sinew_variable *) variables;
    SINEW_LIST_OF(sinew_link_slot) links;
    SINEW_LIST_OF(sinew_array *) arrays;
    uint32_t rows, stride;
    uint32_t data_slot; // of the address of private data in the module's struct, or 0
    // Instances are numbered array after array. These renumber them for locality; NULL leaves them as they are.
    uint32_t *row_of, *instance_of;
    uint32_t *tile_of;      // by row: where in the sweep over the model the row belongs
    bool *hubs;             // by instance, or NULL: linked to so often that nearness to it means nothing
    sinew_node *tick;       // the node of its TICK hook, once an array needs it
    sinew_node *constraint; // likewise for CONSTRAIN
    sinew_node *finishing;  // once a plan needs it
    bool ordered;           // one of its arrays takes part in run_before
    bool off;               // it holds one array, which is switched off
    bool bare;              // its optional vectors are all dormant
    bool withholds;         // some input does not feed through in some row
};

// ---- Arrays ----

// A value for a key of an array: a variable, a link, a setting, `count` or `run_before`.
typedef struct sinew_definition {
    struct sinew_definition *older;
    const char *key;
    const sinew_value *value;
    const uint32_t *elements; // ascending, or NULL for all
    size_t element_count;
    int component;         // or -1 for all
    const uint32_t *entry; // or NULL: the row and column that give `component`, once the matrix has its shape
    bool inside;           // the array's own names are in scope
    bool fresh;            // set since the run began, so it replaces the running value
    bool overrules;        // a structure's template, and whatever `set` adds to that
} sinew_definition;

struct sinew_array {
    sinew_name entry; // among its parent's children
    const char *name;
    const sinew_value *written; // the map that describes it
    sinew_declaration *declaration;
    sinew_array *parent;
    sinew_name *children;
    sinew_named_type *type;
    uint64_t serial; // rises with age, and is 0 until the array has its shape
    uint32_t count;
    uint32_t *starts, *parents;              // by parent element and by own; NULL if the parent has one element
    bool counted;                            // its elements have indices
    bool off;                                // what it adds through links is dropped
    sinew_children *template;                // if a BUILD hook made it
    void **data;                             // by element: private data
    struct sinew_holdings *holdings;         // by element, or NULL
    struct sinew_instants *instants;         // by element, or NULL: those that it offers
    struct sinew_pair_memory *pair_memories; // by element, or NULL
    struct sinew_array_unit *units;          // that its BUILD hook has given to variables
    bool counts_rows;                        // it ticks for each of several equal instants
    bool waives_steps, needs_steps;          // what any element told sinew_need_steps()
    bool allows_copies;                      // it told sinew_allow_copies(), with this size
    size_t copied_size;
    uint64_t inputs_hash;      // of the files that its hooks have read
    struct sinew_saved *saved; // its values while the model is rebuilt

    // A module with a one-to-many link keeps its variables in `members`, a nameless child with an element for each
    // target.
    sinew_array *members;
    bool is_members, single; // `single`: exactly one member for each element

    // In an island: the array that it has some elements of, and which they are.
    sinew_array *whole;
    uint32_t *originals;

    sinew_array *successor; // if it was removed and has left its rows behind: the one that messages name in its place

    // Per build.
    uint32_t id;
    sinew_table *table;
    uint32_t first;                // instance in the table
    sinew_definition **values;     // by variable, newest first
    sinew_definition *definitions; // of its other keys, newest first
    uint32_t order_cell; // for run_before: a cell to wait on for each element, then one to say it is done; or 0
    struct sinew_pending *pending, *last_pending;
    sinew_ref **targets; // [link][element], or NULL once its table has them: see sinew_target_of()
    struct sinew_initial *initials;
    struct sinew_given_unit *given_units;
    uint64_t *streams;            // by element, or NULL: the hash of the seed and its path, or 0 before it draws
    struct sinew_choice *choices; // which definition holds for each element, where there are many
};

// An entry of `set`.
typedef struct sinew_override {
    struct sinew_override *next;
    sinew_arena arena; // holds it, if it may be freed before its declaration; else empty
    const sinew_value *value;
    const sinew_syntax **steps; // of its path, from the first name on
    size_t step_count;
    bool fresh;
    bool tunes, idle; // a gradient is by what it names; and for now it leaves that as the model has it
} sinew_override;

struct sinew_declaration {
    sinew_name entry;
    sinew_arena arena;     // itself, its entry and its overrides
    sinew_arena expansion; // its arrays and their data
    sinew_array array;
    const char *name;
    const sinew_value *written; // NULL if only `set` has named it
    sinew_override *overrides, *last_override;
    uint32_t generation;
    bool running, removed;
    SINEW_LIST_OF(struct sinew_watch *) watches;
    SINEW_LIST_OF(struct sinew_observer *) observers;
    SINEW_LIST_OF(struct sinew_breaks *) breaks;
    SINEW_LIST_OF(struct sinew_following *) followings;
    sinew_declaration *next_removed;
    double added_at; // the time of the run

    // Per build.
    sinew_declarations users;    // those that link to it or read it
    uint32_t arrival;            // while it awaits vacant rows: its place in their queue, from 1
    struct sinew_family *family; // or NULL
};

// ---- Cells, per build ----

enum {
    SINEW_ZERO_CELL,
    SINEW_TIME_CELL,
    SINEW_HELD_TIME_CELL, // what comparisons with `t` see: the middle of the step, so that they hold still within it
    SINEW_FIRST_STATE = 8,
};

typedef enum sinew_origin { SINEW_UNGIVEN, SINEW_CONSTANT, SINEW_FROM_START, SINEW_WIRED } sinew_origin;

// A sampled variable is a constant between ticks, but to the user it is a wire.
typedef enum sinew_tick_write { SINEW_UNWRITTEN, SINEW_ASSIGNED, SINEW_SAMPLE } sinew_tick_write;

// The cells of one variable, or of one intermediate result.
typedef struct sinew_region {
    uint32_t first;
    sinew_variable *variable;
} sinew_region;

typedef struct sinew_run_settings {
    double start, end, dt, rtol, atol; // dt is 0 if it is not given
    uint64_t seed;
    const sinew_value *integrator; // or NULL
} sinew_run_settings;

typedef enum sinew_run_key {
    SINEW_RUN_START,
    SINEW_RUN_END,
    SINEW_RUN_DT,
    SINEW_RUN_INTEGRATOR,
    SINEW_RUN_RTOL,
    SINEW_RUN_ATOL,
    SINEW_RUN_SEED,
    SINEW_RUN_KEY_COUNT,
} sinew_run_key;

typedef struct sinew_param_slot {
    sinew_name entry;
    const sinew_value *value;
    const double *by_case; // or NULL: numbers in place of the value, when there are several cases
} sinew_param_slot;

typedef struct sinew_ordering {
    const sinew_value *first, *second;
} sinew_ordering;

// How to take back the latest entry of `set`.
typedef struct sinew_latest_set {
    bool is_running; // it changes the run's settings, or something other than a new module
    sinew_declaration *declaration;
    sinew_override *previous;
    const sinew_value **run_slot, *run_value;
} sinew_latest_set;

// What the user said. Only the user's calls and the building of the model change it, so islands share it.
typedef struct sinew_spec {
    sinew_files *files;
    sinew_name *shared_inputs; // what modules have made of files, by the files' contents

    sinew_name *types, *params, *declarations;
    bool has_statics;           // some type's plugin has
    bool has_built_ins;         // so that further types are the user's
    sinew_declaration *removed; // awaiting the next build to be freed
    SINEW_LIST_OF(sinew_ordering) orderings;
    const sinew_value *dimensions_value, *run_values[SINEW_RUN_KEY_COUNT];
    sinew_override *loose; // those of no declaration: the run's settings, and what was taken back
    sinew_latest_set latest_set;
    sinew_place origin;
    uint64_t serials;
    uint32_t generations;
    bool wired_params;    // the model's own params may be wires, as a component's may
    bool bypasses_delays; // for a study that takes them into account itself

    bool one_thread; // it has a type that is not safe on threads
    struct {
        void (*write)(void *context, const char *line); // or NULL
        void *context;
        pthread_mutex_t lock; // since islands step on threads
    } log;

    // For the cases of a study.
    bool muted;              // modules that only write files do nothing, and each input file is shared once for all
    sinew_name *inputs_kept; // in place of `inputs_seen`, when muted
    bool tuned;              // some override tunes
} sinew_spec;

// Where an island meets the rest of its model.
typedef struct sinew_border {
    uint32_t first_foreign; // the cells from here on hold what it reads outside its rows
    uint32_t count, offsets,
        errors;             // of the states that it follows: a run of cells that add to them, and their tolerances
    sinew_indices followed; // its own cells that others follow
} sinew_border;

// Every law and wire of a spec, or of an island of it, as nodes on the cells of tables. Each build makes it anew.
typedef struct sinew_model_graph {
    sinew_array root;
    SINEW_LIST_OF(sinew_array *) arrays;
    SINEW_LIST_OF(sinew_table *) tables;
    uint32_t tile_count;
    size_t cell_count;
    uint32_t states_end, sums_end, variables_end; // states come first, then sums, then the other variables
    uint8_t *origins;                             // a sinew_origin for each cell of a variable
    uint8_t *tick_writes;                         // likewise a sinew_tick_write, or NULL
    SINEW_LIST_OF(sinew_region) regions;
    sinew_border border; // all zero in a whole model
    sinew_nodes nodes;
    struct sinew_writers *writers;               // made when first needed
    uint8_t *motions;                            // likewise, by cell: see roundoff.c
    struct sinew_triggers *triggers;             // or NULL
    SINEW_LIST_OF(struct sinew_breaks *) breaks; // those of all the declarations
    SINEW_LIST_OF(struct sinew_following *) followings;

    // For the models that share it: see prototype.h.
    bool shareable, seed_shapes;
    sinew_name *constants;             // the large blocks
    struct sinew_placement *placement; // of the latest schedule, or NULL
} sinew_model_graph;

// What a step changes, beside the modules' private data and the solver's memory.
typedef struct sinew_state {
    double *cells; // the time, the states and every other number
    size_t cell_capacity;
    bool stop_requested;
    // Nothing switches with the time in here. It stops short of the switches on either side by more than rounding.
    struct {
        bool known;
        double from, to;
    } unbroken;
} sinew_state;

// A spec, the graph that is built from it, and a state.
struct sinew_model {
    sinew_spec *spec;
    sinew_model_graph *graph;
    sinew_state state;
    sinew_model *whole;           // that this is an island of, or NULL
    const sinew_model *prototype; // that this is a case of, or NULL
    sinew_fault fault;
    sinew_arena arena;   // lives as long as the model, and holds the spec's records
    sinew_arena build;   // per build
    sinew_arena carried; // saved values, until a build succeeds
    sinew_arena linking; // the arrays' targets, until the tables have them
    sinew_arena scratch;

    bool running;                  // values now come from the run, and no longer from the declarations
    bool closing;                  // for SINEW_OBSERVE
    struct sinew_archive *archive; // for SINEW_ARCHIVE
    uint32_t cases;                // of a study: unless 0, the root has this many elements, a multiple of SINEW_LANES
    bool controlled;               // it is built for error control, which needs to see more switches and states

    // What a build reads first, and its notes on the way: drop_build() zeroes all from here on.
    int dimensions;
    sinew_run_settings run;
    double bytes_needed, bytes_available;
    uint32_t bindings_to_follow; // of the value that is being bound, one for each later element of its array
    size_t tuned_reads;          // of params that are tuned, as constants
    bool hides_switches;         // in a sum over pairs
    bool sharing;                // it has the prototype's shape, so far
    bool linked;
    bool planned;                // so a further plan is due to a write, and more may follow
    bool snapping;               // all wires are bound, so that an expression can be followed through them
    sinew_name *ascending_lists; // the long ones that modules have announced, by address
    sinew_name *reductions;      // the wide ones, by a hash, for other values to share
    sinew_name *inputs_seen;     // the shared inputs, by the files' names
    sinew_name *set_in_place;    // the entries of `set` that needed no build, by the number that they set
    double *poison;              // NaNs, made when first needed
    double *zeros;               // likewise
};

struct sinew_module {
    sinew_model *model;
    sinew_array *array;
    uint32_t element;
    sinew_moment moment;
    sinew_arena *lasting; // for sinew_allocate(), in place of the declaration's; or NULL
};

// ---- Small questions ----

static inline uint32_t sinew_parent_element(const sinew_array *array, uint32_t element) {
    return array->parents ? array->parents[element] : 0;
}

// The first of the elements that belong to an element of the parent. They end where the next one's begin.
static inline uint32_t sinew_first_child(const sinew_array *array, uint32_t parent_element) {
    if (array->starts) return array->starts[parent_element];
    return parent_element ? array->count : 0;
}

static inline uint32_t sinew_index_of(const sinew_array *array, uint32_t element) {
    return element - sinew_first_child(array, sinew_parent_element(array, element));
}

// Names, settings and private data stay with the whole.
static inline sinew_module sinew_in_whole(const sinew_module *module) {
    const sinew_array *array = module->array;
    if (!array->whole) return *module;
    return (sinew_module){module->model->whole, array->whole, array->originals[module->element], module->moment, NULL};
}

static inline uint32_t sinew_row_of(const sinew_array *array, uint32_t element) {
    const uint32_t *row_of = array->table->row_of;
    return row_of ? row_of[array->first + element] : array->first + element;
}

static inline uint32_t sinew_cell_of(const sinew_variable *variable, uint32_t component, uint32_t row) {
    return variable->cell + component * variable->table->stride + row;
}

static inline uint32_t sinew_row_of_cell(const sinew_variable *variable, uint32_t cell) {
    return (cell - variable->cell) % variable->table->stride;
}

static inline bool sinew_is_computed(const sinew_variable *variable) {
    return variable->wired || variable->field.role == SINEW_SUM || variable->field.role == SINEW_OUTPUT;
}

// Whether the model may give it a value.
static inline bool sinew_is_settable(const sinew_variable *variable) {
    const sinew_role role = variable->field.role;
    return role != SINEW_OUTPUT && role != SINEW_SUM && role != SINEW_HELD && !variable->hidden;
}

static inline sinew_hook sinew_hook_of(const sinew_type *type, sinew_moment moment) {
    return type && type->hooks[moment] ? *type->hooks[moment] : NULL;
}

// Unless the program writes it.
static inline bool sinew_stays_constant(const sinew_variable *variable) {
    const sinew_type *type = variable->table->type;
    if (variable->field.fixed || variable->tuned) return !variable->tuned;
    if (variable->field.role == SINEW_HELD)
        return !sinew_hook_of(type, SINEW_ON_STEP) && !sinew_hook_of(type, SINEW_ON_TICK) && !variable->hidden;
    return variable->field.role == SINEW_INPUT && !variable->wired && !variable->assigned;
}

static inline bool sinew_is_cell(const sinew_model *model, const double *address) {
    return (uintptr_t)address - (uintptr_t)model->state.cells < model->graph->cell_count * sizeof(double);
}

static inline bool sinew_has_update(const sinew_type *type) {
    return type && type->update && type->update->one[0][0];
}

static inline bool sinew_has_group_update(const sinew_type *type) {
    return type && type->group_update && *type->group_update;
}

static inline bool sinew_remembers_pairs(const sinew_type *type) {
    return type && type->remembers_pairs && *type->remembers_pairs;
}

static inline bool sinew_switches_pairs(const sinew_type *type) {
    return type && type->switch_pair && *type->switch_pair;
}

// The states in which error control integrates what a group remembers, or their derivatives; see keep/pair_memory.h.
static inline bool sinew_is_pair_slot(const sinew_variable *variable) {
    return variable->hidden && (variable->field.role == SINEW_STATE || variable->field.role == SINEW_OUTPUT) &&
           !variable->field.slot;
}

static inline sinew_tangent sinew_tangent_of(const sinew_type *type) {
    return type && type->tangent ? *type->tangent : NULL;
}

static inline bool sinew_has_law(const sinew_type *type) {
    return sinew_has_update(type) || sinew_has_group_update(type);
}

// One that has been traced does not.
static inline bool sinew_law_reads_data(const sinew_table *table) {
    return table->data_slot &&
           (sinew_has_group_update(table->type) || (sinew_has_update(table->type) && !sinew_is_traced(table->law)));
}

static inline bool sinew_same_text(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

// The array that holds the variables.
static inline sinew_array *sinew_store_of(sinew_array *array) {
    return array->members ? array->members : array;
}

// The array by which the user knows these rows.
static inline const sinew_array *sinew_known_as(const sinew_array *array) {
    if (array->whole) array = array->whole;
    while (array->successor) array = array->successor;
    return array;
}

static inline const sinew_place *sinew_place_of(const sinew_array *array) {
    return &sinew_known_as(array)->written->key_place;
}

// A number that is drawn before the model is linked may shape it.
static inline uint64_t sinew_seed_of(const sinew_model *model) {
    if (!model->linked) model->graph->seed_shapes = true;
    return model->run.seed;
}

static inline bool sinew_is_time(uint32_t cell) {
    return cell == SINEW_TIME_CELL || cell == SINEW_HELD_TIME_CELL;
}

static inline bool sinew_is_state(const sinew_model *model, uint32_t cell) {
    return cell >= SINEW_FIRST_STATE && cell < model->graph->states_end;
}

#endif
