#include "native/object.h"

#include <link.h>
#include <string.h>

// The table of sections comes last.
bool sinew_is_cut_short(const sinew_source *object) {
    const ElfW(Ehdr) *header = (const void *)object->text;
    return object->size >= sizeof *header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32) &&
           header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)) > object->size;
}

bool sinew_has_variables(const sinew_source *object) {
    static const char *const writable[] = {".data", ".bss", ".tdata", ".tbss"};
    const ElfW(Ehdr) *header = (const void *)object->text;
    if (header->e_shnum == 0) return true;
    const ElfW(Shdr) *sections = (const void *)(object->text + header->e_shoff);
    const char *names = object->text + sections[header->e_shstrndx].sh_offset;
    for (const ElfW(Shdr) *section = sections; section < sections + header->e_shnum; section++)
        for (size_t k = 0; k < sizeof writable / sizeof *writable; k++)
            if (section->sh_size > 0 && strcmp(names + section->sh_name, writable[k]) == 0) return true;
    return false;
}
