// Build, run and inspect a simulation. To write a module, see module.h.
//
// A call that fails returns a status and leaves its message in sinew_error(). The library never prints or exits and
// has no global state: simulations are independent, and each is used by one thread at a time. One in which
// memory has run out can still be flushed and destroyed, and every other call on it fails.
#ifndef SINEW_H
#define SINEW_H

#include <sinew/value.h>

typedef struct sinew_sim sinew_sim;
typedef struct sinew_type sinew_type;

SINEW_API const char *sinew_version(void);

// Returns an empty simulation that knows the built-in types, or NULL when memory runs out.
SINEW_API sinew_sim *sinew_create(void);
// Writes what is buffered and frees everything. Call sinew_flush() first to learn whether the writing worked.
SINEW_API void sinew_destroy(sinew_sim *sim);
// The message of the latest failure, without a final newline.
SINEW_API const char *sinew_error(const sinew_sim *sim);

// Gets each line that a module logs, without a final newline, one call at a time. With none, the lines are dropped.
typedef void sinew_logger(void *context, const char *line);
SINEW_API void sinew_set_logger(sinew_sim *sim, sinew_logger *logger, void *context);

// ---- Types ----

// Adds a type that SINEW_MODULE(Name, ...) defined in this program: pass &sinew_type_Name.
SINEW_API sinew_status sinew_register(sinew_sim *sim, const sinew_type *type);
// Adds every type of a shared object, or of a .c file, which the system's compiler then turns into one.
SINEW_API sinew_status sinew_load_plugin(sinew_sim *sim, const char *path);
// The known types in order of registration, then NULL. descriptor.h describes them.
SINEW_API const sinew_type *sinew_type_at(const sinew_sim *sim, size_t index);
// Looks a type up; the error offers the nearest name.
SINEW_API sinew_status sinew_find_type(sinew_sim *sim, const char *name, const sinew_type **type);
// Why the framework cannot see inside a known type's law, as in "reads private data"; or NULL if it can, or there is
// none.
SINEW_API sinew_status sinew_why_opaque(sinew_sim *sim, const sinew_type *type, const char **reason);

// ---- Describing the model ----
// Calls may come in any order, and between steps too. Names and values are checked by the next sinew_prepare().

SINEW_API sinew_status sinew_load_file(sinew_sim *sim, const char *path);
// Loads YAML from memory. `name` stands in messages, and input files are found relative to it.
SINEW_API sinew_status sinew_load_text(sinew_sim *sim, const char *name, const char *yaml);

SINEW_API sinew_status sinew_add(sinew_sim *sim, const char *name, const char *type);
// Refused while another module links to this one or reads it.
SINEW_API sinew_status sinew_remove(sinew_sim *sim, const char *name);
SINEW_API sinew_status sinew_param(sinew_sim *sim, const char *name, const char *expression);
// `path` is "dimensions", "run.dt", a param, "spring.k", "body[2:5].m", "rope.spring.k", "plant.der.x" and so on.
SINEW_API sinew_status sinew_set(sinew_sim *sim, const char *path, const char *expression);
SINEW_API sinew_status sinew_set_number(sinew_sim *sim, const char *path, double number);
// Takes back every sinew_set() of exactly this path of a module or param that has not yet run.
SINEW_API sinew_status sinew_unset(sinew_sim *sim, const char *path);
// For example sinew_link(sim, "spring.b0", "wall").
SINEW_API sinew_status sinew_link(sinew_sim *sim, const char *path, const char *target);
// Makes the module `first` finish before `second` does, in every evaluation.
SINEW_API sinew_status sinew_run_before(sinew_sim *sim, const char *first, const char *second);

// The same for values of any shape. Each takes one entry, with its key, of the YAML section of that name, and copies
// it.
SINEW_API sinew_status sinew_param_entry(sinew_sim *sim, const sinew_value *entry);
SINEW_API sinew_status sinew_module_entry(sinew_sim *sim, const sinew_value *entry);
SINEW_API sinew_status sinew_component_entry(sinew_sim *sim, const sinew_value *entry);
SINEW_API sinew_status sinew_run_entry(sinew_sim *sim, const sinew_value *entry);
SINEW_API sinew_status sinew_set_entry(sinew_sim *sim, const sinew_value *entry);

// Where modules write their files: the current folder by default. It is made when the first file is. With
// NULL what they write goes nowhere, until a folder is given.
SINEW_API sinew_status sinew_set_output_folder(sinew_sim *sim, const char *folder);
// The most threads to use; 0, the default, means every CPU that the process may use. Results do not depend on it.
SINEW_API sinew_status sinew_set_threads(sinew_sim *sim, int threads);
// Compiles the plan of a small model with the system's C compiler, for several times the speed and the same results.
// It fails if there is no compiler. The next call that prepares the model compiles it, unless the cache has it.
SINEW_API sinew_status sinew_set_native(sinew_sim *sim, bool native);
// Compiles when that pays: a run, a sweep or a search that will last starts a thread and the compiler, and changes over
// to the code when it is ready. No result or count changes, and nothing fails for want of a compiler. It is off at
// first. Turning it off, sinew_stop() and sinew_destroy() each kill a compiler that is at work, and remove its files.
SINEW_API void sinew_set_auto_native(sinew_sim *sim, bool automatic);

// ---- Running ----

// Checks the model, computes its initial values and plans its evaluation. It writes no file.
// Every call below does this first when the model has changed.
SINEW_API sinew_status sinew_prepare(sinew_sim *sim);
// Runs to `run.end`, or until stopped. Call it again to run on after a stop, or after raising `run.end`.
SINEW_API sinew_status sinew_run(sinew_sim *sim);
// Runs to `time`, at most to `run.end`, shortening one step if need be.
SINEW_API sinew_status sinew_run_until(sinew_sim *sim, double time);
// Takes `count` steps, or fewer at the end or a stop. Unlike the two above, it need not flush when it returns.
// Where parts of the model step apart, it takes about that many in the busiest.
SINEW_API sinew_status sinew_step(sinew_sim *sim, uint64_t count);
// Ends the current run, or else the next, at a whole step. Safe in a signal handler and from another thread.
SINEW_API void sinew_stop(sinew_sim *sim);
// Takes back a stop that came too late for its run.
SINEW_API void sinew_withdraw_stop(sinew_sim *sim);
// Goes back to before the run began, even after a failure. What sinew_set() and its kin said stays, and may again be
// changed; what was written through handles is forgotten, and the handles stay valid. The next run replaces the files.
SINEW_API sinew_status sinew_reset(sinew_sim *sim);
// Writes buffered rows to their files.
SINEW_API sinew_status sinew_flush(sinew_sim *sim);

// Holds the run back, as to a clock, without changing its steps. It is called before the run reaches `time`, that of a
// row or of the end of a step, and may call sinew_flush() and sinew_get_progress(). It returns `time` to go on, or an
// earlier time to stop: there with error control, and otherwise at the end of the step.
typedef double sinew_pacer(void *context, double time);
SINEW_API void sinew_set_pacer(sinew_sim *sim, sinew_pacer *pacer, void *context);

// Called some times a second, with the part of the work that is done, from 0 to 1.
typedef void sinew_progress_callback(void *context, double fraction);
// For runs and the calls of linear.h, on the calling thread. The callback may call sinew_stop() and
// sinew_get_progress(). Its fraction is NaN where no end is known.
SINEW_API void sinew_set_progress_callback(sinew_sim *sim, sinew_progress_callback *callback, void *context);

typedef struct sinew_statistics {
    uint64_t steps, rejected_steps;
    uint64_t evaluations; // of the model, for any purpose
    uint64_t stiff_steps; // among `steps`, those by the implicit method
    uint64_t jacobians, linear_iterations;
    uint64_t events;
} sinew_statistics;

SINEW_API sinew_statistics sinew_get_statistics(const sinew_sim *sim);

typedef struct sinew_progress {
    double start, time, end;
    uint64_t steps;
    bool finished; // the time is `run.end`
    bool stopped;  // a stop ended the latest run
} sinew_progress;

SINEW_API sinew_progress sinew_get_progress(const sinew_sim *sim);
// The paths of the files that the prepared model writes, then NULL.
SINEW_API const char *sinew_output_at(const sinew_sim *sim, size_t index);
// The model's counts, run order and inferred values as lines of text, valid until the next call.
SINEW_API sinew_status sinew_describe(sinew_sim *sim, const char **text);

// ---- Checkpoints ----

// Flushes, and saves all that the future depends on. The file is replaced whole or not at all.
SINEW_API sinew_status sinew_save(sinew_sim *sim, const char *path);
// Refuses what sinew_save() would, so that a program can learn of it before a long run. It touches nothing.
SINEW_API sinew_status sinew_check_save(sinew_sim *sim, const char *path);
// Puts the simulation where the saved one was, whether or not it has run. Its model must be the saved one, but for
// `run.end`. A refusal changes nothing, and outputs are first touched when they next get a row.
SINEW_API sinew_status sinew_resume(sinew_sim *sim, const char *path);
// Lets sinew_resume() go on with plugins whose code is not what it was at the save.
SINEW_API void sinew_accept_new_code(sinew_sim *sim);
// Saving and resuming in memory. The caller passes `*bytes` to free().
SINEW_API sinew_status sinew_save_to_memory(sinew_sim *sim, void **bytes, size_t *size);
SINEW_API sinew_status sinew_resume_from_memory(sinew_sim *sim, const void *bytes, size_t size);
// The fixed steps that remain before one that `run.end` cuts short, or UINT64_MAX if it cuts none. A checkpoint saved
// when this is 0 is one that a longer run would pass through.
SINEW_API uint64_t sinew_whole_steps_left(const sinew_sim *sim);

// Writes a file of the program's own as safely as a checkpoint: whole or not at all, and never over an input or an
// output of the model. The check refuses what the writing would, and touches nothing.
SINEW_API sinew_status sinew_write_file(sinew_sim *sim, const char *path, const void *bytes, size_t size);
SINEW_API sinew_status sinew_check_file(sinew_sim *sim, const char *path);

// ---- Variables ----

// Evaluates a variable, a selection or any expression at the present time. It must make exactly `count` numbers.
SINEW_API sinew_status sinew_get(sinew_sim *sim, const char *expression, double *numbers, size_t count);

// The numbers of an expression stand element after element.
typedef struct sinew_value_shape {
    size_t elements, width;
    bool selection; // or else there is one element
} sinew_value_shape;

SINEW_API sinew_status sinew_get_shape(sinew_sim *sim, const char *expression, sinew_value_shape *shape);

// A variable, a part of one or a selection. It outlives changes to the model, and is refused once its module is
// removed.
typedef struct sinew_handle {
    uint32_t index, generation;
} sinew_handle;

// `path` names one number: "body.s", "rope.body[3].v.y".
SINEW_API sinew_status sinew_find(sinew_sim *sim, const char *path, sinew_handle *handle);
SINEW_API sinew_status sinew_read(sinew_sim *sim, sinew_handle handle, double *number);
// Changes a state, a constant input or a held value from now on. In a loop it is far quicker than sinew_set().
SINEW_API sinew_status sinew_write(sinew_sim *sim, sinew_handle handle, double number);

// The same for any number of them: "body.s", "ball[*].v", "ball[2:5].v.x". `count` must be that of the present shape. A
// write that is refused changes nothing.
SINEW_API sinew_status sinew_find_all(sinew_sim *sim, const char *path, sinew_handle *handle, sinew_value_shape *shape);
SINEW_API sinew_status sinew_read_all(sinew_sim *sim, sinew_handle handle, double *numbers, size_t count);
SINEW_API sinew_status sinew_write_all(sinew_sim *sim, sinew_handle handle, const double *numbers, size_t count);

#endif
