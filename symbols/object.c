#include "symbols/object.h"

#include <ar.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool binary_open(struct binary *file, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    file->size = (size_t)status.st_size;
    file->bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return file->bytes != MAP_FAILED;
}

void binary_close(struct binary *file)
{
    munmap((void *)file->bytes, file->size);
}

bool file_holds(const char *path, const char *text)
{
    struct binary file;
    if (!binary_open(&file, path))
        return false;
    bool found = memmem(file.bytes, file.size, text, strlen(text)) != NULL;
    binary_close(&file);
    return found;
}

static bool find_part(struct binary file, size_t offset, size_t size, struct binary *part)
{
    if (offset > file.size || size > file.size - offset)
        return false;
    *part = (struct binary){file.bytes + offset, size};
    return true;
}

/* Copies, because an archive does not align its members. */
static bool read_at(struct binary file, size_t offset, void *item, size_t size)
{
    struct binary part;
    if (!find_part(file, offset, size, &part))
        return false;
    memcpy(item, part.bytes, size);
    return true;
}

static bool read_header(struct binary file, ElfW(Ehdr) * header)
{
    return read_at(file, 0, header, sizeof *header) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_shentsize == sizeof(ElfW(Shdr));
}

bool binary_is_object(struct binary file)
{
    ElfW(Ehdr) header;
    return read_header(file, &header) && header.e_type == ET_REL;
}

/* A section of entries, and the strings that they name, which end in a zero byte. */
struct table {
    struct binary entries, strings;
};

/* A file has at most one table of each type. */
static bool find_table(struct binary file, unsigned type, struct table *table)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) section, strings;
    if (!read_header(file, &header) || !read_at(file, header.e_shoff, &section, sizeof section))
        return false;
    /* A count too large for the header is in the first section. */
    size_t count = header.e_shnum ? header.e_shnum : section.sh_size;
    for (size_t i = 0; i < count && section.sh_type != type; i++)
        if (!read_at(file, header.e_shoff + i * sizeof section, &section, sizeof section))
            return false;
    return section.sh_type == type &&
           read_at(file, header.e_shoff + section.sh_link * sizeof strings, &strings,
                   sizeof strings) &&
           find_part(file, section.sh_offset, section.sh_size, &table->entries) &&
           find_part(file, strings.sh_offset, strings.sh_size, &table->strings) &&
           strings.sh_size > 0 && table->strings.bytes[strings.sh_size - 1] == '\0';
}

static const char *string_at(const struct table *table, size_t offset)
{
    return offset < table->strings.size ? table->strings.bytes + offset : "";
}

int binary_needs(struct binary file, const char *library)
{
    struct table table;
    if (!find_table(file, SHT_DYNAMIC, &table))
        return -1;
    ElfW(Dyn) entry;
    for (size_t at = 0; read_at(table.entries, at, &entry, sizeof entry); at += sizeof entry)
        if (entry.d_tag == DT_NEEDED && strcmp(string_at(&table, entry.d_un.d_val), library) == 0)
            return 1;
    return 0;
}

static void each_symbol_in(struct binary file, unsigned type, binary_symbol_visitor *visit,
                           void *context)
{
    struct table table;
    if (!find_table(file, type, &table))
        return;
    ElfW(Sym) entry;
    for (size_t at = 0; read_at(table.entries, at, &entry, sizeof entry); at += sizeof entry) {
        const struct binary_symbol symbol = {
            .name = string_at(&table, entry.st_name),
            .is_defined = entry.st_shndx != SHN_UNDEF,
            .is_function = ELF64_ST_TYPE(entry.st_info) == STT_FUNC,
            .is_dynamic = type == SHT_DYNSYM,
        };
        visit(&symbol, context);
    }
}

void binary_each_symbol(struct binary file, binary_symbol_visitor *visit, void *context)
{
    each_symbol_in(file, SHT_DYNSYM, visit, context);
    each_symbol_in(file, SHT_SYMTAB, visit, context);
}

bool binary_next_member(struct binary archive, size_t *at, struct binary *member)
{
    if (archive.size < SARMAG || memcmp(archive.bytes, ARMAG, SARMAG) != 0)
        return false;
    size_t offset = *at ? *at : SARMAG;
    struct ar_hdr header;
    if (!read_at(archive, offset, &header, sizeof header))
        return false;
    char digits[sizeof header.ar_size + 1] = "";
    memcpy(digits, header.ar_size, sizeof header.ar_size);
    size_t size = strtoull(digits, NULL, 10);
    *at = offset + sizeof header + size + size % 2;
    return find_part(archive, offset + sizeof header, size, member);
}
