#include "measurement/process/binaries.h"

#include "common/stamp.h"
#include "measurement/process/process.h"
#include "measurement/process/settings.h"
#include "measurement/process/shelter.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { LIST_SIZE = 64 << 10, LONGEST_BUILD_ID = 64 };

/* A line for each binary: its identity, a space, and its path. */
static struct {
    char text[LIST_SIZE];
    size_t size;
} list;

static size_t aligned(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static bool find_build_id(const char *notes, size_t size, size_t alignment, char *identity)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = aligned(at + sizeof *note + note->n_namesz, alignment);
        at = aligned(value + note->n_descsz, alignment);
        if (at > size || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof "GNU" ||
            strcmp((const char *)(note + 1), "GNU") != 0 || note->n_descsz > LONGEST_BUILD_ID)
            continue;
        for (size_t i = 0; i < note->n_descsz; i++)
            snprintf(identity + 2 * i, 3, "%02x", (uint8_t)notes[value + i]);
        return note->n_descsz > 0;
    }
    return false;
}

static bool identify(const struct dl_phdr_info *binary, const char *path, char *identity)
{
    for (size_t i = 0; i < binary->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &binary->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE &&
            find_build_id((const char *)(binary->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                          segment->p_align == 8 ? 8 : 4, identity))
            return true;
    }
    struct stat file;
    if (stat(path, &file) < 0)
        return false;
    instr_file_stamp(&file, identity);
    return true;
}

bool instr_binary_path(const char *name, char path[PATH_MAX])
{
    if (name[0])
        return realpath(name, path);
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static int add_binary(struct dl_phdr_info *binary, size_t size, void *data)
{
    (void)size, (void)data;
    char absolute[PATH_MAX], identity[2 * LONGEST_BUILD_ID + 1];
    const char *path = binary->dlpi_name;
    if (path[0] && binary->dlpi_addr == getauxval(AT_SYSINFO_EHDR))
        return 0; /* the kernel's own, which is in no file */
    if (path[0] != '/')
        path = instr_binary_path(path, absolute) ? absolute : NULL;
    if (!path || strchr(path, '\n') || !identify(binary, path, identity))
        return 0;
    size_t length = strlen(identity) + strlen(path) + 2;
    if (list.size + length < sizeof list.text)
        list.size += (size_t)snprintf(list.text + list.size, length + 1, "%s %s\n", identity, path);
    return 0;
}

/* Ranks nearly always run one program, and only the first list reaches the result. */
void instr_binaries_prepare(void)
{
    list.size = 0;
    if (instr_settings()->is_first_rank)
        dl_iterate_phdr(add_binary, NULL);
}

static void journal_again(void)
{
    INSTR_SHELTERED(shelter);
    size_t size_at_start = list.size;
    if (instr_process.is_forked)
        return;
    instr_binaries_prepare();
    if (list.size > size_at_start)
        instr_process_describe(INSTR_META_BINARIES_AT_EXIT, list.text);
}

void instr_binaries_journal(void)
{
    if (list.size == 0)
        return;
    instr_process_describe(INSTR_META_BINARIES, list.text);
    if (!instr_process.is_forked)
        instr_at_exit(journal_again);
}
