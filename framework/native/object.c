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

// The compiler and the C library keep names that begin with an underscore, or that no C could spell.
static bool is_variable(const ElfW(Sym) * symbol, const char *name, const ElfW(Shdr) * section,
                        const char *section_name) {
    return (section->sh_flags & SHF_WRITE) && symbol->st_size > 0 && *name != '_' && *name != '.' &&
           strncmp(name, "completed.", strlen("completed.")) != 0 && !strstr(section_name, ".rel.ro") &&
           strcmp(section_name, "sinew_types") != 0;
}

static void add_symbols(sinew_arena *arena, const sinew_source *object, const ElfW(Shdr) * table, sinew_symbols *list) {
    const ElfW(Ehdr) *header = (const void *)object->text;
    const ElfW(Shdr) *sections = (const void *)(object->text + header->e_shoff);
    const ElfW(Sym) *first = (const void *)(object->text + table->sh_offset);
    const char *section_names = object->text + sections[header->e_shstrndx].sh_offset;
    for (const ElfW(Sym) *symbol = first + 1; symbol < first + table->sh_size / sizeof *symbol; symbol++) {
        const char *name = object->text + sections[table->sh_link].sh_offset + symbol->st_name;
        const ElfW(Shdr) *section = &sections[symbol->st_shndx < header->e_shnum ? symbol->st_shndx : 0];
        const sinew_symbol_kind kind = symbol->st_shndx == SHN_UNDEF ? SINEW_UNDEFINED
                                       : section->sh_flags & SHF_TLS ? SINEW_THREAD_VARIABLE
                                                                     : SINEW_VARIABLE;
        if (kind != SINEW_UNDEFINED && !is_variable(symbol, name, section, section_names + section->sh_name)) continue;
        name = sinew_copy_text(arena, name, strcspn(name, ".")); // a function's static is numbered
        SINEW_APPEND(arena, *list, (sinew_symbol){name, kind, symbol->st_value, symbol->st_size});
    }
}

sinew_symbols sinew_list_symbols(sinew_arena *arena, const sinew_source *object) {
    const ElfW(Ehdr) *header = (const void *)object->text;
    sinew_symbols list = {0};
    if (object->size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return list;
    const ElfW(Shdr) *sections = (const void *)(object->text + header->e_shoff);
    for (const ElfW(Shdr) *section = sections; section < sections + header->e_shnum; section++)
        if (section->sh_type == SHT_SYMTAB) add_symbols(arena, object, section, &list);
    return list;
}
