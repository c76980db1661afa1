#include "glibc.h"

#include <ctype.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

typedef struct elf_file {
    const char *bytes;
    size_t size;
} elf_file;

static bool read_at(elf_file file, size_t offset, void *into, size_t size) {
    if (offset > file.size || size > file.size - offset) return false;
    memcpy(into, file.bytes + offset, size);
    return true;
}

// Segments are read, as the loader does, since sections may have been stripped.
static bool read_segment(elf_file file, size_t index, ElfW(Phdr) * segment) {
    ElfW(Ehdr) header;
    return read_at(file, 0, &header, sizeof header) && index < header.e_phnum &&
           read_at(file, header.e_phoff + index * sizeof *segment, segment, sizeof *segment);
}

static size_t offset_of(elf_file file, ElfW(Addr) address) {
    ElfW(Phdr) segment;
    for (size_t k = 0; read_segment(file, k, &segment); k++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return segment.p_offset + (address - segment.p_vaddr);
    return file.size;
}

// Where in the file a table of the dynamic section is, or the file's end if it has none.
static size_t find_table(elf_file file, long tag) {
    ElfW(Phdr) segment;
    ElfW(Dyn) entry;
    for (size_t k = 0; read_segment(file, k, &segment); k++)
        for (size_t at = segment.p_offset;
             segment.p_type == PT_DYNAMIC && read_at(file, at, &entry, sizeof entry) && entry.d_tag != DT_NULL;
             at += sizeof entry)
            if (entry.d_tag == tag) return offset_of(file, entry.d_un.d_ptr);
    return file.size;
}

static const char *later_of(const char *version, const char *name) {
    static const char prefix[] = "GLIBC_";
    if (strcmp(name, "GLIBC_ABI_DT_RELR") == 0) name = "GLIBC_2.36"; // which brought packed relocations
    if (strncmp(name, prefix, strlen(prefix)) != 0) return version;
    name += strlen(prefix);
    return isdigit((unsigned char)*name) && strverscmp(name, version) > 0 ? name : version;
}

const char *sinew_glibc_needed(const char *object, size_t size, const char *version) {
    const elf_file file = {object, size};
    const size_t names = find_table(file, DT_STRTAB);
    ElfW(Verneed) library;
    for (size_t at = find_table(file, DT_VERNEED); read_at(file, at, &library, sizeof library); at += library.vn_next) {
        ElfW(Vernaux) need;
        for (size_t k = 0, next = at + library.vn_aux; k < library.vn_cnt && read_at(file, next, &need, sizeof need);
             k++, next += need.vna_next)
            if (names + need.vna_name < size) version = later_of(version, object + names + need.vna_name);
        if (library.vn_next == 0) break;
    }
    return version;
}
