/* Searches the files that a program loaded for a BLAS whose calls cannot have reached us. */
#include "common/path.h"
#include "common/text.h"
#include "tools/blas/session.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_TABLE = 1 << 28, LONGEST_NAME = 40 };

/* An example of each kind of definition in a file, or "". */
struct findings {
    char exported[LONGEST_NAME], hidden[LONGEST_NAME], renamed[LONGEST_NAME];
};

static struct instr_keys symbols;

static bool is_known(const char *name)
{
    return instr_keys_find_string(&symbols, name) != INSTR_NO_KEY;
}

/* scipy_dgemm_64_, dgemm_64_, cblas_dgemm64_ or cblas_dgemm_64. */
static bool is_renamed(const char *name)
{
    char core[LONGEST_NAME];
    snprintf(core, sizeof core, "%s", name + (instr_starts_with(name, "scipy_") ? 6 : 0));
    if (instr_ends_with(core, "64_") || instr_ends_with(core, "_64"))
        core[strlen(core) - 3] = '\0';
    return strcmp(core, name) != 0 && is_known(core);
}

static void classify(struct findings *found, const char *name, bool is_dynamic)
{
    size_t length = strnlen(name, LONGEST_NAME);
    if (length == LONGEST_NAME)
        return;
    char *example = is_known(name)     ? (is_dynamic ? found->exported : found->hidden)
                    : is_renamed(name) ? found->renamed
                                       : NULL;
    if (example && (!example[0] || strstr(name, "dgemm_")))
        memcpy(example, name, length + 1);
}

/* The bytes are followed by zeros. Returns NULL unless the file has them all. */
static void *read_part(int fd, uint64_t offset, uint64_t size)
{
    char *bytes = size < LARGEST_TABLE ? instr_alloc(size + 1, 1) : NULL;
    if (bytes && pread(fd, bytes, size, (off_t)offset) == (ssize_t)size)
        return bytes;
    free(bytes);
    return NULL;
}

static void search_table(struct findings *found, int fd, const ElfW(Shdr) * table,
                         const ElfW(Shdr) * strings)
{
    ElfW(Sym) *items = read_part(fd, table->sh_offset, table->sh_size);
    char *names = read_part(fd, strings->sh_offset, strings->sh_size);
    for (size_t i = 0; items && names && i < table->sh_size / sizeof *items; i++)
        if (items[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(items[i].st_info) == STT_FUNC &&
            items[i].st_name < strings->sh_size)
            classify(found, names + items[i].st_name, table->sh_type == SHT_DYNSYM);
    free(names);
    free(items);
}

static struct findings search_file(const char *path)
{
    struct findings found = {"", "", ""};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return found;
    ElfW(Ehdr) *header = read_part(fd, 0, sizeof *header);
    ElfW(Shdr) *sections = NULL;
    if (header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
        header->e_shentsize == sizeof *sections)
        sections = read_part(fd, header->e_shoff, header->e_shnum * sizeof *sections);
    for (unsigned i = 0; sections && i < header->e_shnum; i++)
        if ((sections[i].sh_type == SHT_DYNSYM || sections[i].sh_type == SHT_SYMTAB) &&
            sections[i].sh_link < header->e_shnum)
            search_table(&found, fd, &sections[i], &sections[sections[i].sh_link]);
    free(sections);
    free(header);
    close(fd);
    return found;
}

/* The first file of each list is a program. */
static void read_lists(const char *spool, struct instr_keys *files, struct instr_keys *programs)
{
    DIR *directory = opendir(spool);
    char *line = NULL;
    size_t capacity = 0;
    for (const struct dirent *file; directory && (file = readdir(directory));) {
        char *path = instr_path_join(spool, file->d_name);
        FILE *in = instr_starts_with(file->d_name, "modules-") ? fopen(path, "rb") : NULL;
        for (int n = 0; in && getdelim(&line, &capacity, '\0', in) > 0; n++) {
            instr_keys_add_string(files, line);
            if (n == 0)
                instr_keys_add_string(programs, line);
        }
        if (in)
            fclose(in);
        free(path);
    }
    free(line);
    if (directory)
        closedir(directory);
}

/* Returns whether it had something to say. */
static bool explain_file(const struct blas_session *session, const char *path, bool is_program)
{
    uint32_t number = instr_keys_find_string(&session->paths, path);
    if (instr_map_find(&session->libraries, number) || strstr(path, "/libinstr-blas."))
        return false;
    struct findings found = search_file(path);
    if (found.exported[0] && !is_program) {
        if (session->libraries.count == 0)
            instr_say("%s was loaded, but no call to it was seen: the program made none, or took "
                      "its routines from dlsym",
                      path);
        return session->libraries.count == 0;
    }
    if (found.renamed[0])
        instr_say("not observed: %s has a BLAS with renamed symbols, such as %s", path,
                  found.renamed);
    else if (found.hidden[0] || found.exported[0])
        instr_say("not observed: %s has BLAS or LAPACK routines linked statically, such as %s",
                  path, found.hidden[0] ? found.hidden : found.exported);
    return found.renamed[0] || found.hidden[0] || found.exported[0];
}

void blas_session_explain(const struct blas_session *session)
{
    if (session->is_cut_short)
        instr_say("calls are missing: a log in %s could not grow, or was damaged; TMPDIR moves it",
                  session->spool);
    if (blas_launcher_rank() > 0)
        return;
    for (unsigned i = 0; i < blas_entry_count; i++)
        instr_keys_add_string(&symbols, blas_entries[i].symbol);
    struct instr_keys files = {0}, programs = {0};
    char *program = realpath(session->program, NULL);
    instr_keys_add_string(&files, program ? program : session->program);
    instr_keys_add_string(&programs, program ? program : session->program);
    free(program);
    read_lists(session->spool, &files, &programs);

    bool is_explained = session->libraries.count > 0;
    instr_vec_each (file, &files.list)
        is_explained |= explain_file(
            session, file->bytes, instr_keys_find_string(&programs, file->bytes) != INSTR_NO_KEY);
    if (!is_explained)
        instr_say("no call was seen, and no BLAS library: the program uses none, ended early, or "
                  "has one linked statically and stripped of its names");
    instr_keys_free(&programs);
    instr_keys_free(&files);
    instr_keys_free(&symbols);
}
