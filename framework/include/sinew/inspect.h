// What a front end needs to show any model without knowing its types: its variables in bulk and how to draw them, its
// graph, what it tracks, and what may be changed while it runs.
#ifndef SINEW_INSPECT_H
#define SINEW_INSPECT_H

#include <sinew/descriptor.h>
#include <sinew/sinew.h>

// ---- The scene ----

// The most important part that a variable has in any mark.
typedef enum sinew_part { SINEW_UNDRAWN, SINEW_IN_ARROW, SINEW_IN_COLOUR, SINEW_IN_SHAPE } sinew_part;

// One variable of every row of a kind. Component c of row r is sinew_look()[first + c*stride + r].
typedef struct sinew_column {
    const char *name, *unit;
    const char *rate; // the state that is its derivative, or NULL
    size_t first, width, stride;
    sinew_role role;
    sinew_part part;
    bool varies;
    sinew_shape shape;
    size_t columns; // of a matrix, whose components go row after row; else 0
} sinew_column;

typedef struct sinew_thing {
    uint32_t kind, row;
} sinew_thing;

// The column of this name in the row itself, or in the thing that `targets` gives for each row.
typedef struct sinew_operand {
    const char *name; // NULL if the mark has none
    const sinew_thing *targets;
} sinew_operand;

typedef struct sinew_drawing {
    const char *figure;
    sinew_operand operands[SINEW_MARK_OPERANDS];
} sinew_drawing;

// The names of consecutive instances: path[0], path[1] and so on, or else `path` for all.
typedef struct sinew_naming {
    const char *path;
    size_t count;
    bool indexed;
} sinew_naming;

// Modules of one type that are stored together, one in each row.
typedef struct sinew_kind {
    const char *type;
    size_t rows;
    sinew_column *columns;
    const sinew_drawing *drawings;
    const sinew_naming *namings;
    size_t column_count, drawing_count, naming_count;
    const uint32_t *instances; // by row: its place among the names; NULL if that is the row
} sinew_kind;

// What one module writes to a file. The first column is the time.
typedef struct sinew_log {
    const char *path;
    const char **labels, **units;
    size_t columns;
} sinew_log;

// ---- The graph: arrays are folded, so it has a vertex for each name in the model ----

typedef struct sinew_vertex {
    const char *path, *type;
    size_t count;
    size_t parent; // the vertex that holds it, or SIZE_MAX
    size_t turn;   // the first entry of the run order that works for it, from 1; or 0
    bool switchable, off;
} sinew_vertex;

// The vertex `user` reads or writes one variable of the vertex `used`, through a link or in an expression.
typedef struct sinew_edge {
    size_t user, used;
    const char *label; // the link's name, or else the variable's
    bool is_link, writes;
    const char *variable; // NULL for a link that carries none itself
} sinew_edge;

// A param, or one component of a constant input of a whole array.
typedef struct sinew_knob {
    const char *path, *unit;
    double value; // where the elements differ, the one furthest from zero
    bool is_param, uneven;
    bool varies; // the run itself may set it
} sinew_knob;

typedef struct sinew_scene {
    int dimensions;
    double step; // of a fixed-step integrator, else 0
    const sinew_kind *kinds;
    const sinew_log *logs;
    const sinew_vertex *vertices;
    const sinew_edge *edges;
    const char **order; // the work of one evaluation
    const sinew_knob *knobs;
    size_t kind_count, log_count, vertex_count, edge_count, order_count, knob_count;
} sinew_scene;

// The scene lasts until the model is changed by more than sinew_write() and sinew_turn_knob(). Asking again brings the
// values of its knobs up to date.
SINEW_API sinew_status sinew_inspect(sinew_sim *sim, const sinew_scene **scene);
// The scene's logs alone, which cost far less in a large model.
SINEW_API sinew_status sinew_list_logs(sinew_sim *sim, const sinew_log **logs, size_t *count);
// The numbers of all columns at the present time or frame, until the next call of any kind. NULL after a failure.
SINEW_API const double *sinew_look(sinew_sim *sim);

// ---- Watching a run. Like tracking, it never changes a result. ----

typedef struct sinew_spectator {
    // Called at once, at the time that it returns, and when the run ends or stops. It may call sinew_look().
    double (*frame)(void *context, double time);
    // Called for each row of a log of the scene that sinew_inspect() would give, whether or not it was called.
    void (*row)(void *context, size_t log, const double *numbers);
    void *context;
    bool instead_of_files; // the logs' modules get no rows, and so write nothing
} sinew_spectator;

// Either function may be NULL.
SINEW_API void sinew_spectate(sinew_sim *sim, sinew_spectator spectator);

// ---- Changing a run ----

// Gives a constant input, knobs[knob] of the latest scene, a new value from now on. Elements that differ are scaled.
SINEW_API sinew_status sinew_turn_knob(sinew_sim *sim, size_t knob, double value);
// While the array of this path is off, what it adds through links is dropped. Its variables can still be read.
SINEW_API sinew_status sinew_switch(sinew_sim *sim, const char *path, bool on);
// Puts a simulation that has not run at the time and state of another, whose model differs only in its values. This is
// how a param changes during a run. After a failure, destroy `sim`.
SINEW_API sinew_status sinew_take_over(sinew_sim *sim, sinew_sim *from);

#endif
