// The system's C compiler, run without a shell in a private folder.
#ifndef SINEW_NATIVE_COMPILER_H
#define SINEW_NATIVE_COMPILER_H

#include "base/arena.h"

#include <stdatomic.h>

typedef SINEW_LIST_OF(const char *) sinew_words;

typedef struct sinew_compiler {
    sinew_arena *arena;
    sinew_words command; // $CC or cc, then the flags that every kernel needs
    uint64_t identity;   // changes with all but the source that decides what it makes
    const char *folder;  // of the work in progress, which holds the library's sources
    const char *output;  // what its latest run printed
    // NULL, unless it is to run in the background: silently, and killed with all its children once this is set.
    const atomic_bool *dismissed;
} sinew_compiler;

enum { SINEW_HEARING_MILLISECONDS = 2 }; // between looks at `dismissed`

static inline bool sinew_is_dismissed(const sinew_compiler *with) {
    return with->dismissed && *with->dismissed;
}

// Raises "cannot compile WHAT: ..." if there is none.
sinew_compiler sinew_find_compiler(sinew_arena *arena, const char *what);
// Runs `work(context)` with a fresh folder beside an entry of the cache, or in the temporary folder if that is
// NULL. Ctrl-C waits until the folder is gone.
void sinew_in_fresh_folder(sinew_compiler *with, const char *entry, void (*work)(void *), void *context);

// These are for such work. The first returns the file's path.
const char *sinew_put_file(const sinew_compiler *with, const char *name, const void *text, size_t size);
// The arguments end with a NULL.
bool sinew_run_compiler(sinew_compiler *with, const char *const *arguments);

void sinew_append_split(sinew_arena *arena, sinew_words *list, const char *text, const char *separators);
// With `replacement` for each `part`.
const char *sinew_replace_text(sinew_arena *arena, const char *text, const char *part, const char *replacement);

#endif
