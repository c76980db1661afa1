// Scripts written out as C, in the words of prelude.h. Nothing in it comes from a model's text but its shape.
#ifndef SINEW_NATIVE_WRITE_H
#define SINEW_NATIVE_WRITE_H

#include "native/fragment.h"
#include "native/loop.h"

// In scratch memory.
typedef struct sinew_writing {
    sinew_model *model;
    uint32_t width;
    bool branchless; // in a loop that the compiler would not move a branch out of, or only at a cost in time
    SINEW_LIST_OF(char) text;
} sinew_writing;

sinew_writing sinew_begin_code(const sinew_plan *plan);
const char *sinew_finish_code(sinew_writing *work);

// A sinew_kernel named "sinew_piece_NUMBER", whose data is a binding.
void sinew_write_piece(sinew_writing *work, const sinew_script *script, size_t number);
// A sinew_compiled_steps named "sinew_steps".
void sinew_write_steps(sinew_writing *work, const sinew_script *rates, uint32_t stages);
// A function named "sinew_loop_NUMBER", as binding.h describes.
void sinew_write_loop(sinew_writing *work, const sinew_loop *loop, size_t number, uint32_t stages);
// The code of a sinew_routine, named "sinew_routine_NUMBER". The `first` of each store is a register.
void sinew_write_routine(sinew_writing *work, const sinew_script *script, size_t number, bool wide);
// That of a sinew_compiled_fragment, named "sinew_fragment_NUMBER".
void sinew_write_fragment(sinew_writing *work, const sinew_fragment *fragment);

#endif
