#include "measurement/process/compiler_name.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool find_comment(int fd, ElfW(Shdr) * section)
{
    static const char wanted[] = ".comment";
    ElfW(Ehdr) file;
    ElfW(Shdr) names;
    if (!read_at(fd, &file, sizeof file, 0) ||
        !read_at(fd, &names, sizeof names, file.e_shoff + file.e_shstrndx * sizeof names))
        return false;
    for (size_t i = 0; i < file.e_shnum; i++) {
        char name[sizeof wanted];
        if (read_at(fd, section, sizeof *section, file.e_shoff + i * sizeof *section) &&
            section->sh_flags & SHF_STRINGS &&
            read_at(fd, name, sizeof name, names.sh_offset + section->sh_name) &&
            memcmp(name, wanted, sizeof wanted) == 0)
            return true;
    }
    return false;
}

/* The C library's start-up files bring a line from GCC whatever built the program, and some linkers
 * add their own. So another compiler wins over GCC, and a later line over an earlier one. */
static const char *choose_line(const char *lines, size_t size)
{
    const char *gcc = NULL, *other = NULL;
    for (const char *line = lines; line < lines + size; line += strlen(line) + 1) {
        if (strncmp(line, "GCC:", 4) == 0)
            gcc = line;
        else if (*line && strncmp(line, "Linker:", 7) != 0 && strncmp(line, "mold ", 5) != 0)
            other = line;
    }
    return other ? other : gcc;
}

bool instr_compiler_name(char *name, size_t size)
{
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char lines[1024] = "";
    ElfW(Shdr) section;
    const char *line = NULL;
    if (find_comment(fd, &section) && section.sh_size < sizeof lines &&
        read_at(fd, lines, section.sh_size, section.sh_offset))
        line = choose_line(lines, section.sh_size);
    close(fd);
    if (line)
        snprintf(name, size, "%s", line);
    return line != NULL;
}
