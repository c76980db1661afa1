// What the bytes of an ELF object show.
#ifndef SINEW_NATIVE_OBJECT_H
#define SINEW_NATIVE_OBJECT_H

#include "base/arena.h"

// The loader would crash on such a file.
bool sinew_is_cut_short(const sinew_source *object);

typedef enum sinew_symbol_kind { SINEW_UNDEFINED, SINEW_VARIABLE, SINEW_THREAD_VARIABLE } sinew_symbol_kind;

typedef struct sinew_symbol {
    const char *name;
    sinew_symbol_kind kind;
    size_t offset, size; // in a shared object, from where it is loaded
} sinew_symbol;

typedef SINEW_LIST_OF(sinew_symbol) sinew_symbols;

// What it uses without defining it, and its own writable variables. A stripped object shows none.
sinew_symbols sinew_list_symbols(sinew_arena *arena, const sinew_source *object);

#endif
