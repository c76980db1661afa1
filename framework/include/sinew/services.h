// What any hook of a module may ask of the framework. `module` stands for the one instance that the hook runs for.
//
// A service that fails does not return: it abandons the hook, and the user gets the message. So hooks need no error
// checks, and should take their memory from the services, or free it in SINEW_RELEASE.
#ifndef SINEW_SERVICES_H
#define SINEW_SERVICES_H

// clang-format off
#include <sinew/children.h>  // child arrays
#include <sinew/data.h>      // private data, memory, checkpoints, and code that is not safe on threads
#include <sinew/equations.h> // variables that the model names
#include <sinew/follow.h>    // the course of an input between steps
#include <sinew/group.h>     // members that act on each other
#include <sinew/observe.h>   // probes and output files
#include <sinew/opaque.h>    // what a law that cannot be traced declares
#include <sinew/settings.h>  // text, lists and input files
#include <sinew/ticks.h>     // periods, times and conditions
#include <sinew/variants.h>  // forms, constraints and optional ports
// clang-format on

// Reports an error at `place`, or at the module if that is NULL, and does not return.
SINEW_API __attribute__((noreturn, format(printf, 3, 4))) void
sinew_fail(sinew_module *module, const sinew_place *place, const char *format, ...);
// Tells the user, as "t = 1.5: rack[2].valve: TEXT", or with no time while the model is being built. A program gets
// it through sinew_set_logger().
SINEW_API __attribute__((format(printf, 2, 3))) void sinew_log_message(sinew_module *module, const char *format, ...);
// Formatted text that lives until the hook returns.
SINEW_API __attribute__((format(printf, 2, 3))) const char *sinew_format(sinew_module *module, const char *format, ...);
// "rack[2].spring", until the hook returns.
SINEW_API const char *sinew_path(sinew_module *module);
SINEW_API int sinew_dimensions(const sinew_module *module);
// The time of this step, tick or observation.
SINEW_API double sinew_time(const sinew_module *module);
// A standard normal number that depends on run.seed, the instance's path and `index` alone.
SINEW_API double sinew_draw_normal(const sinew_module *module, uint64_t index);
// Ends the run at the present step.
SINEW_API void sinew_request_stop(sinew_module *module);

#endif
