#include "symbols/object.h"

#include "common/alloc.h"
#include "common/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* libelf maps files of any kind, and its functions accept NULL. */
struct file {
    Elf *elf;
    int fd;
};

static void close_file(const struct file *file)
{
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
}

static struct file open_file(const char *path)
{
    struct stat status;
    bool is_regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    elf_version(EV_CURRENT);
    return (struct file){fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL), fd};
}

#define OPENED(name, path) struct file name __attribute__((cleanup(close_file))) = open_file(path)

/* Moves `*section` on to the next of this type, and returns its contents; NULL after the last. */
static Elf_Data *next_section(Elf *elf, unsigned type, Elf_Scn **section, GElf_Shdr *header)
{
    while ((*section = elf_nextscn(elf, *section)))
        if (gelf_getshdr(*section, header) && header->sh_type == type)
            return elf_getdata(*section, NULL);
    return NULL;
}

bool instr_file_holds(const char *path, const char *text)
{
    OPENED(file, path);
    size_t size;
    const char *bytes = elf_rawfile(file.elf, &size);
    return bytes && memmem(bytes, size, text, strlen(text));
}

void instr_file_each_line_with(const char *path, const char *text,
                               void (*visit)(const char *rest, size_t length, void *context),
                               void *context)
{
    OPENED(file, path);
    size_t size, length = strlen(text);
    const char *at = elf_rawfile(file.elf, &size), *end = at ? at + size : NULL;
    while (at && (at = memmem(at, (size_t)(end - at), text, length))) {
        const char *rest = at + length;
        if ((at = memchr(rest, '\n', (size_t)(end - rest))))
            visit(rest, (size_t)(at - rest), context);
    }
}

bool instr_file_is_elf(const char *path)
{
    OPENED(file, path);
    return elf_kind(file.elf) == ELF_K_ELF;
}

int instr_object_needs(const char *path, const char *library)
{
    OPENED(file, path);
    GElf_Shdr header;
    GElf_Dyn entry;
    Elf_Data *table = next_section(file.elf, SHT_DYNAMIC, &(Elf_Scn *){NULL}, &header);
    for (int i = 0; table && gelf_getdyn(table, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED
                               ? elf_strptr(file.elf, header.sh_link, entry.d_un.d_val)
                               : NULL;
        if (name && strcmp(name, library) == 0)
            return 1;
    }
    return table ? 0 : -1;
}

/* The C library's start-up files bring a line from GCC whatever built the program, and some linkers
 * add their own. So another compiler wins over GCC, and a later line over an earlier one. */
static char *choose_compiler(const char *lines, size_t size)
{
    const char *gcc = NULL, *other = NULL;
    for (const char *line = lines; line < lines + size; line += strlen(line) + 1) {
        if (instr_starts_with(line, "GCC:"))
            gcc = line;
        else if (*line && !instr_starts_with(line, "Linker:") && !instr_starts_with(line, "mold "))
            other = line;
    }
    return instr_strdup(other ? other : gcc);
}

char *instr_object_compiler(const char *path)
{
    OPENED(file, path);
    size_t names;
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    if (elf_getshdrstrndx(file.elf, &names) < 0)
        return NULL;
    for (Elf_Data *data; (data = next_section(file.elf, SHT_PROGBITS, &section, &header));) {
        const char *name = elf_strptr(file.elf, names, header.sh_name), *lines = data->d_buf;
        if (name && strcmp(name, ".comment") == 0 && data->d_size && !lines[data->d_size - 1])
            return choose_compiler(lines, data->d_size);
    }
    return NULL;
}

static void visit_table(Elf *elf, unsigned type, unsigned number, instr_symbol_visitor *visit,
                        void *context)
{
    GElf_Ehdr file;
    GElf_Shdr header;
    GElf_Sym entry;
    Elf_Data *table =
        gelf_getehdr(elf, &file) ? next_section(elf, type, &(Elf_Scn *){NULL}, &header) : NULL;
    for (int i = 0; table && gelf_getsym(table, i, &entry); i++) {
        const struct instr_object_symbol symbol = {
            .name = elf_strptr(elf, header.sh_link, entry.st_name),
            .object = file.e_type == ET_REL ? number : 0,
            .is_defined = entry.st_shndx != SHN_UNDEF,
            .is_function = GELF_ST_TYPE(entry.st_info) == STT_FUNC,
            .is_dynamic = type == SHT_DYNSYM,
        };
        if (symbol.name)
            visit(&symbol, context);
    }
}

void instr_object_each_symbol(const char *path, instr_symbol_visitor *visit, void *context)
{
    OPENED(file, path);
    /* Of a file that is no archive, the only member is the file itself. */
    Elf_Cmd command = file.elf ? ELF_C_READ_MMAP : ELF_C_NULL;
    unsigned number = 1;
    for (Elf *member; (member = elf_begin(file.fd, command, file.elf)); number++) {
        visit_table(member, SHT_DYNSYM, number, visit, context);
        visit_table(member, SHT_SYMTAB, number, visit, context);
        command = elf_next(member);
        elf_end(member);
    }
}

struct call_search {
    const char *prefixes;
    bool found;
};

/* Of a linked file, the loader's table says what is still needed. */
static void note_call(const struct instr_object_symbol *symbol, void *context)
{
    struct call_search *search = context;
    search->found |= !symbol->is_defined && (symbol->is_dynamic || symbol->object) &&
                     instr_starts_with_one_of(symbol->name, search->prefixes);
}

bool instr_object_calls(const char *path, const char *prefixes)
{
    struct call_search search = {prefixes, false};
    instr_object_each_symbol(path, note_call, &search);
    return search.found;
}
