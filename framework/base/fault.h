// Errors. Code inside the library raises them and does not return; each public call catches them with sinew_try().
// Arenas own the memory, so nothing leaks on the way out.
#ifndef SINEW_BASE_FAULT_H
#define SINEW_BASE_FAULT_H

#include <setjmp.h>
#include <sinew/value.h>
#include <stdarg.h>

typedef struct sinew_fault {
    jmp_buf *handler;
    sinew_place working_on; // where to say that memory ran out; it holds until the present sinew_try() returns
    sinew_status status;
    // Memory has run out. That can leave any work half done, so it is never forgotten, whoever catches it.
    _Atomic bool exhausted;
    struct sinew_fault *whole; // of the work that this is a part of, which is then exhausted too; or NULL
    const char *_Atomic lack;  // says that the work is slow for want of an optional feature; or NULL
    char message[4096];
} sinew_fault;

// Runs `work(context)`, and returns SINEW_OK or the status that it raised. Calls may nest. Once memory has run
// out, that is the outcome.
sinew_status sinew_try(sinew_fault *fault, void (*work)(void *), void *context);

// The same for work that may well be refused. That is no error for the user to see, so the latest message stays.
// Running out of memory is raised again.
bool sinew_succeeds(sinew_fault *fault, void (*work)(void *), void *context);

// Raises "file:line:column: error: message", with the line and a caret below it. `place` may be NULL.
_Noreturn __attribute__((format(printf, 4, 5))) void sinew_raise(sinew_fault *fault, sinew_status status,
                                                                 const sinew_place *place, const char *format, ...);
// Words the error without raising it, so that the caller can end its argument list first.
__attribute__((format(printf, 4, 0))) void
sinew_record(sinew_fault *fault, sinew_status status, const sinew_place *place, const char *format, va_list arguments);
// Raises the error that was last recorded or caught.
_Noreturn void sinew_raise_again(sinew_fault *fault);

void sinew_note_exhaustion(sinew_fault *fault);
_Noreturn void sinew_out_of_memory(sinew_fault *fault);
// For code that must not go on if memory ran out where nothing could be raised, or where the error was caught.
static inline void sinew_check_memory(sinew_fault *fault) {
    if (fault->exhausted) sinew_out_of_memory(fault);
}

// Like an error that a missing feature causes, the remark names the option that gives it, as "-Dhdf5=enabled".
static inline void sinew_note_lack(sinew_fault *fault, const char *remark) {
    for (; fault; fault = fault->whole) fault->lack = remark;
}

#define sinew_refuse(fault, place, ...) sinew_raise(fault, SINEW_INVALID, place, __VA_ARGS__)

// The place of the byte at `offset` in a value's text, or of the text's start if the file spells it another way.
sinew_place sinew_place_within(const sinew_value *value, size_t offset);
// Refuses the value at that place. With no line to show, its text says which value was wrong.
_Noreturn void sinew_refuse_within(sinew_fault *fault, const sinew_value *value, size_t offset, const char *cause);

#endif
