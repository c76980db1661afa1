// Terms: expressions whose names are resolved, with one term for each component of a vector. A term has a value for
// each element that it was bound for, and whatever is constant is computed on the spot.
#ifndef SINEW_MODEL_BIND_TERM_H
#define SINEW_MODEL_BIND_TERM_H

#include "model/model.h"

typedef enum sinew_term_kind { SINEW_NUMBER, SINEW_DATA, SINEW_LOAD, SINEW_OPERATION } sinew_term_kind;

typedef struct sinew_term {
    sinew_term_kind kind;
    sinew_opcode opcode;
    bool uniform; // the same for every element
    bool live;    // it can change during the run
    double number;
    const double *data;    // by element
    const uint32_t *cells; // by element, or just one if uniform; NULL while only the shape is wanted
    struct sinew_term *operands[3];
    sinew_dimension unit; // while it is being bound
    uint32_t position;    // in a wire's list of terms, from 1; 0 until it is listed
} sinew_term;

typedef struct sinew_terms {
    sinew_term **at;
    uint32_t width;
    uint32_t columns;    // of a matrix, which is kept row after row; else 0
    bool unknown;        // it reads something whose width is not yet settled, so its own is a guess
    bool quaternion;     // its components are w, x, y and z
    bool listed;         // they go by their indices, even if they are as many as the axes
    const char *choices; // the names of its values, or NULL
} sinew_terms;

typedef enum sinew_bind_mode {
    SINEW_FOR_SHAPE, // before there are cells: widths and constants
    SINEW_FOR_WIRE,
    SINEW_FOR_NOW, // variables count as constants with their present values, which keep their cells and operands
} sinew_bind_mode;

typedef SINEW_LIST_OF(sinew_variable *) sinew_variables;

// Where an expression is bound, and for what. Its memory comes from the model's scratch arena.
typedef struct sinew_binder {
    sinew_model *model;
    sinew_bind_mode mode;
    sinew_array *array;
    const uint32_t *elements;
    size_t count;
    const bool *active; // by element, or NULL for all: false inside a branch that the element does not take
    const char *key;    // of the value, for messages and random draws
    const sinew_variable *defining;
    bool inside;         // the array's own names are in scope
    bool fresh;          // the value was set since the latest build of a running model
    bool once;           // the value is wanted at the start only
    bool observing;      // the value must not affect the run
    sinew_nodes *nodes;  // gets the nodes that compute parts of the expression
    size_t *spare_cells; // if not NULL, counts cells past the model's last, which those nodes get in place of its own
    sinew_variables *unsettled;          // while settling: gets the variables that must be settled first
    struct sinew_spread *spread;         // inside sum() and its kin
    const struct sinew_pairing *pairing; // inside a sum over pairs
    const sinew_variable *ticks; // if not NULL, counts each element's ticks, and random values are drawn anew at each
    const char *choices;         // names that stand for their places, beside those of `defining`; or NULL
    bool *varied;                // if not NULL, set when the value may differ between elements
} sinew_binder;

// With no terms.
static inline sinew_terms sinew_shape_of(const sinew_variable *variable) {
    return (sinew_terms){.width = variable->width,
                         .columns = variable->columns,
                         .quaternion = variable->field.shape == SINEW_QUAT,
                         .listed = sinew_is_array(variable->field.shape),
                         .choices = variable->field.choices};
}

// Of a matrix; or the items of a list.
static inline uint32_t sinew_row_count(sinew_terms terms) {
    return terms.columns ? terms.width / terms.columns : terms.width;
}

static inline bool sinew_is_constant(const sinew_term *term) {
    return term->kind <= SINEW_DATA;
}

static inline double sinew_constant_at(const sinew_term *term, size_t index) {
    return term->kind == SINEW_NUMBER ? term->number : term->data[index];
}

// Without any allowance for rounding; NULL past the operation's arity.
static inline sinew_term *sinew_exact_operand(const sinew_term *term, int k) {
    int arity = sinew_operations[term->opcode].arity;
    return k >= arity ? NULL : term->operands[k == 1 && arity == 2 && term->operands[2] ? 2 : k];
}

static inline bool sinew_is_active(const sinew_binder *binder, size_t index) {
    return !binder->active || binder->active[index];
}

static inline void sinew_note_varied(const sinew_binder *binder) {
    if (binder->varied) *binder->varied = true;
}

bool sinew_any_active(const sinew_binder *binder);
// The binder for one branch of an `if`. A constant condition keeps out the elements that do not take it.
sinew_binder sinew_branch_of(const sinew_binder *binder, sinew_terms condition, bool when);
bool sinew_all_constant(sinew_terms terms);
// A lone 0 stands for a zero vector of any width.
bool sinew_is_zero(sinew_terms terms);

sinew_term *sinew_number_term(const sinew_binder *binder, double number);
sinew_term *sinew_data_term(const sinew_binder *binder, const double *data);
// Elements that are not active read the zero cell instead, and so depend on nothing.
sinew_term *sinew_load_term(const sinew_binder *binder, const uint32_t *cells, bool uniform);
sinew_term *sinew_time_term(const sinew_binder *binder, uint32_t cell);
// Operands past the operation's arity are NULL. But if the second of two allows for rounding, a third is its exact
// form.
sinew_term *sinew_operate(const sinew_binder *binder, sinew_opcode opcode, sinew_term *a, sinew_term *b, sinew_term *c);

sinew_terms sinew_new_terms(const sinew_binder *binder, uint32_t width);
sinew_terms sinew_scalar(const sinew_binder *binder, sinew_term *term);
// Stands in for a value that changes, while only shapes are wanted.
sinew_terms sinew_placeholder(const sinew_binder *binder, uint32_t width, bool unknown);
// Stands in for what a path could not reach. Once the model is linked, that is only what lies behind no instance.
sinew_terms sinew_unreachable_value(const sinew_binder *binder, uint32_t width);

#endif
