// The plain description of a module type. The macros of module.h fill it in; the framework and tools read it.
#ifndef SINEW_DESCRIPTOR_H
#define SINEW_DESCRIPTOR_H

#include <sinew/value.h>

// Raised whenever a compiled module would misread these structs or the services.
#ifndef SINEW_API_VERSION
#define SINEW_API_VERSION 4
#endif

typedef struct sinew_module sinew_module;
typedef struct sinew_type sinew_type;

typedef enum sinew_role {
    SINEW_INPUT,   // a constant or a wire
    SINEW_STATE,   // integrated from its derivative
    SINEW_OUTPUT,  // written by the update
    SINEW_SUM,     // zeroed by the framework, added to through links
    SINEW_HELD,    // memory, written at the start, after accepted steps and at ticks
    SINEW_PARAM,   // an input of a component or the model, folded into its readers when constant
    SINEW_PRIVATE, // the address of the instance's private data
    SINEW_SETTING, // an unevaluated value, read by the hooks
    SINEW_LINK,    // followed by its READ and ADD fields
    SINEW_READ,
    SINEW_ADD,
} sinew_role;

typedef enum sinew_shape {
    SINEW_REAL,
    SINEW_VEC,   // as many numbers as the model has dimensions
    SINEW_AXIAL, // about an axis: three numbers in three dimensions, else one
    SINEW_QUAT,  // w, x, y and z; as a state it is kept at unit length
    SINEW_ARRAY,
    SINEW_MATRIX, // row after row
    // These are one whole number. The module's struct has it twice: as a real, and at `member` in its own type.
    SINEW_INT,
    SINEW_BOOL,
    SINEW_CHOICE, // the place of a name among the field's `choices`, from 0
    SINEW_SIZE,   // a setting: a length that arrays name. It has a `member` and no slot.
} sinew_shape;

static inline bool sinew_is_array(sinew_shape shape) {
    return shape == SINEW_ARRAY || shape == SINEW_MATRIX;
}

static inline bool sinew_is_whole(sinew_shape shape) {
    return shape >= SINEW_INT && shape <= SINEW_CHOICE;
}

typedef enum sinew_reach {
    SINEW_ONE,      // one target
    SINEW_EACH,     // one target, a selection or a list: the module acts on each member
    SINEW_ALL,      // as SINEW_EACH; left out, every module at this level or below that fits
    SINEW_ALL_ONCE, // as SINEW_ALL; two modules of this type that find the same member are an error
} sinew_reach;

// The last stands for the limits of an int, a bool or a choice that has no other bound.
typedef enum sinew_bound { SINEW_ANY, SINEW_NOT_NEGATIVE, SINEW_POSITIVE, SINEW_WHOLE } sinew_bound;

// What a field has to do with time. The module ticks by the first three.
typedef enum sinew_timing {
    SINEW_UNTIMED,
    SINEW_EVERY,     // a setting: a period
    SINEW_AT,        // a setting: a time, or a list of them
    SINEW_WHEN,      // a setting: a condition
    SINEW_ASSIGNS,   // a setting: a map from paths to the values that they get at each tick
    SINEW_STEP_SIZE, // a held variable that replaces run.dt while it is positive
} sinew_timing;

// Asks something of an instance. `self` is the module's writable struct.
typedef bool sinew_test(void *self);

typedef struct sinew_field {
    const char *name;
    const char *unit, *doc;      // in this order, so that the macros can take them by position
    const char *derivative;      // of a state: the name of another variable
    const char *fallback;        // the default, as an expression; NULL for zero
    const char *from;            // all that an output or inferred value depends on, "b0.s, l0"; NULL for everything
    const char *zero_means;      // what `sinew check` calls the instances where this is 0, or NULL
    const char *child_type;      // of a template: the type of its children, unless it names another
    const char *insists_on;      // of a template: a variable that it must give, or NULL
    const char *supplies;        // of a template: what the parent gives to the children, "b0, b1", or NULL
    const char *rate_of;         // of an input: another, whose derivative it must be; or NULL
    const char *off_diagonal;    // of a vec that may be given as a matrix: the input for the other entries; or NULL
    const char *choices;         // of a choice: its names, "dry, wet, ice"
    const char *sizes[2];        // where the model gives the rows or columns: the name of each size, or a number
    const char *zero;            // of an unknown, which is an input: the variable that it holds at zero; else NULL
    const char *only_with;       // of an unknown: an input without which it is a plain input; or NULL
    const char *if_undetermined; // of an unknown: the likely cause, or NULL
    sinew_test *feeds_through;   // of an input: whether FROM lists count it for an instance; NULL for always
    sinew_role role;
    sinew_shape shape;
    sinew_reach reach;
    sinew_bound bound;
    sinew_timing timing;
    uint32_t slot; // the field's place in the module's struct, in doubles
    // If not 0, the place of a member that stands for the numbers: a whole number, or a pointer to an array that the
    // model sizes. The framework copies a type for each set of sizes, and gives such arrays slots after the struct.
    uint32_t member;
    uint32_t rows, columns; // of an array, which has one column, or a matrix. A size keeps its value in `rows`.
    // Of an ADD: if not 0, it gets the opposite of the ADD in this slot, and `many` kernels store none.
    uint32_t opposes;
    uint32_t size; // of private data, in bytes
    bool required;
    bool unless_given; // an unknown is a plain input where the model gives it
    bool inferred;     // the init hook gives the value when the model does not
    bool optional;     // of a port: a target fits without it. Of a template: the model may leave it out.
    bool fixed;        // a held variable that only SINEW_CONNECT writes
} sinew_field;

static inline uint32_t sinew_width_of(const sinew_field *field, int dimensions) {
    if (sinew_is_array(field->shape)) return field->rows * field->columns;
    if (field->shape == SINEW_AXIAL) return dimensions == 3 ? 3 : 1;
    return field->shape == SINEW_VEC ? (uint32_t)dimensions : field->shape == SINEW_QUAT ? 4 : 1;
}

// Most models leave such an input at zero, so the minimal kernels have a form without it.
static inline bool sinew_is_optional_vector(const sinew_field *field) {
    return field->role == SINEW_INPUT && (field->shape == SINEW_VEC || field->shape == SINEW_AXIAL) &&
           !field->required && !field->fallback && !field->inferred;
}

enum { SINEW_LANES = 8, SINEW_MAX_DIMENSIONS = 3 };

// Work for a kernel. `columns` has a pointer for each slot of the module's struct.
//   A `many` kernel runs `count` blocks of SINEW_LANES instances. For each block, `offsets` holds where it starts in
//   the module's own columns and then in each link's. What it adds through links is stored, block after block, for the
//   framework to add up.
//   A `one` kernel runs `count` single instances, each with its own set of `columns`, and adds in place.
typedef struct sinew_batch {
    double *const *columns;
    const uint32_t *offsets;
    size_t count;
    const double *time;
    bool bare; // every optional vector is zero
    const sinew_type *type;
    bool *idle; // or NULL. A `many` kernel for the derivatives alone may set it in place of storing nothing but zeros.
} sinew_batch;

typedef void sinew_kernel(const void *batch);

// The kernel of a type whose arrays are long or sized by the model, or whose instances must run one after another.
// `update` takes the module's struct.
SINEW_API void sinew_run_by_fields(const sinew_batch *batch, int dimensions, void (*update)(void *self));

typedef enum sinew_isa { SINEW_BASELINE, SINEW_AVX2, SINEW_AVX512, SINEW_ISA_COUNT } sinew_isa;

// Indexed by [dimensions - 1][full]. A minimal kernel stores only derivatives; a full one, every output.
typedef sinew_kernel *sinew_kernel_set[SINEW_MAX_DIMENSIONS][2];

// What a trace calls in place of computing; see trace.h.
typedef struct sinew_recorder {
    double (*operate)(struct sinew_recorder *recorder, const char *name, int arity, double a, double b, double c);
    bool (*decide)(struct sinew_recorder *recorder, double condition);
    // These two return only if there are values to go by.
    double (*reveal)(struct sinew_recorder *recorder, double number, bool whole);
    void (*read_data)(struct sinew_recorder *recorder);
} sinew_recorder;

typedef void sinew_trace(void *self, sinew_recorder *recorder);

typedef struct sinew_kernels {
    sinew_kernel_set one;
    sinew_kernel_set many[SINEW_ISA_COUNT];
    // Minimal, for instances that agree in every input and held variable that is not INFERRED. It reads those once.
    sinew_kernel *uniform[SINEW_ISA_COUNT][SINEW_MAX_DIMENSIONS];
    sinew_trace *trace; // NULL unless it was linked in
    sinew_test *idle;   // or NULL; the kernels for blocks skip the update where it holds for all
} sinew_kernels;

// Two members of a group. The first is the lower.
typedef struct sinew_pair {
    uint32_t first, second;
} sinew_pair;

// What a group remembers of them. The numbers change sign if the two change places.
typedef struct sinew_pair_record {
    uint32_t first, second;
    double numbers[3];
} sinew_pair_record;

// The switching functions of a pair. It acts while the first is positive, and the second then chooses between two laws.
typedef struct sinew_pair_switches {
    double values[2], roundings[2];
    double rate; // of the first, if the group has `rates`
    bool jumps;  // what the pair gives is not zero where the first is
} sinew_pair_switches;

// All members of one instance of a type with a link to many. group.h tells what the hooks do with the rest.
typedef struct sinew_group {
    size_t count;
    int dimensions;
    double time;
    sinew_isa isa;     // the widest instructions that it may use
    const void *rates; // columns of how fast each number that it reads changes, or NULL

    double ahead;   // for SINEW_NEED_STEP
    size_t culprit; // from that: the member that has the need

    const void *drifts, *reaches;  // for SINEW_NEAR_PAIRS: columns
    size_t near_count;             // from that
    const sinew_pair_record *pair; // for SINEW_SWITCH_PAIR

    const sinew_pair_record *records; // in ascending order
    size_t record_count;
    const bool *held;                  // by record, or NULL
    double (*record_rates)[3];         // likewise
    const double (*record_changes)[3]; // likewise, for SINEW_TANGENT_GROUP
    double elapsed;                    // since a fixed step wrote the records; 0 under error control
    size_t new_record_count;           // from the update
} sinew_group;

// `columns` has a pointer for each slot of the module's struct.
typedef void (*sinew_group_update)(const void *columns, sinew_group *group);
typedef double (*sinew_step_limit)(const void *columns, sinew_group *group);
typedef double (*sinew_step_need)(const void *columns, sinew_group *group);
typedef const char *(*sinew_group_check)(const void *columns, sinew_group *group);
typedef const sinew_pair *(*sinew_near_pairs)(const void *columns, sinew_group *group);
typedef sinew_pair_switches (*sinew_switch_pair)(const void *columns, sinew_group *group);

// These are two of the module's struct; or with a group, two sets of its columns.
typedef void (*sinew_tangent)(const void *self, void *change, sinew_group *group);

// `self` is the module's struct for the hooks that module.h gives one, and NULL for the rest.
typedef void (*sinew_hook)(void *self, sinew_module *module);

typedef enum sinew_moment {
    SINEW_ON_DECLARE,
    SINEW_ON_BUILD,
    SINEW_ON_CONNECT,
    SINEW_ON_INIT,
    SINEW_ON_CHECK,
    SINEW_ON_CONSTRAIN,
    SINEW_ON_STEP,
    SINEW_ON_TICK,
    SINEW_ON_OBSERVE,
    SINEW_ON_FLUSH,
    SINEW_ON_ARCHIVE,
    SINEW_ON_RELEASE,
    SINEW_MOMENT_COUNT,
} sinew_moment;

enum {
    SINEW_MARK_AT,
    SINEW_MARK_TO,
    SINEW_MARK_SIZE,
    SINEW_MARK_COLOUR,
    SINEW_MARK_MASS,
    SINEW_MARK_TURN,
    SINEW_MARK_OPERANDS
};

// A part of a module's picture; see draw.h.
typedef struct sinew_drawn_mark {
    const char *figure;                        // NULL ends a list
    const char *operands[SINEW_MARK_OPERANDS]; // "s", "b0.s" or NULL
} sinew_drawn_mark;

struct sinew_type {
    uint32_t api_version; // first, so that any version can read it
    uint32_t slot_count;  // the size of the module's struct, in doubles
    const char *name, *doc;
    const sinew_field *fields;
    size_t field_count;
    // Pointers, because SINEW_MODULE comes before the definitions. What a type does not define is NULL or zeroed.
    const sinew_kernels *update;
    const sinew_tangent *tangent;
    sinew_trace *init_trace, *constrain_trace; // NULL unless they were linked in
    const sinew_hook *hooks[SINEW_MOMENT_COUNT];
    // Several forms may share a name. This one serves these dimensions (0 for any) when this key is given (or NULL).
    int dimensions;
    const char *key;
    const sinew_group_update *group_update;
    const sinew_step_limit *step_limit;
    const sinew_step_need *step_need;
    const sinew_group_check *group_check;
    const sinew_near_pairs *near_pairs;
    const sinew_switch_pair *switch_pair;
    const bool *remembers_pairs;
    const sinew_drawn_mark *const *marks;
    const char *const *switch_at_zero;
    const bool *not_thread_safe;
};

// What a shared object exports under the name `sinew_plugin_types`.
typedef struct sinew_plugin {
    uint32_t api_version;
    const sinew_type *const *first, *const *end;
} sinew_plugin;

#endif
