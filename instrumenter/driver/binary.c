#include "instrumenter/driver/binary.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct mapping {
    const char *bytes;
    size_t size;
};

/* Opens only regular files: reading a pipe would take the compiler's input away. */
static bool map_file(struct mapping *file, const char *path)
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

bool file_holds(const char *path, const char *text)
{
    struct mapping file;
    if (!map_file(&file, path))
        return false;
    bool found = memmem(file.bytes, file.size, text, strlen(text)) != NULL;
    munmap((void *)file.bytes, file.size);
    return found;
}

static bool read_at(const struct mapping *file, size_t offset, void *item, size_t size)
{
    if (offset > file->size || size > file->size - offset)
        return false;
    memcpy(item, file->bytes + offset, size);
    return true;
}

static bool text_at_is(const struct mapping *file, size_t offset, const char *text)
{
    size_t size = strlen(text) + 1;
    return offset <= file->size && size <= file->size - offset &&
           memcmp(file->bytes + offset, text, size) == 0;
}

static int needs(const struct mapping *file, const char *library)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) section, strings;
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_shentsize != sizeof section)
        return -1;

    for (size_t i = 0; i < header.e_shnum; i++) {
        if (!read_at(file, header.e_shoff + i * sizeof section, &section, sizeof section))
            break;
        if (section.sh_type != SHT_DYNAMIC)
            continue;
        if (!read_at(file, header.e_shoff + section.sh_link * sizeof strings, &strings,
                     sizeof strings))
            break;
        ElfW(Dyn) entry;
        for (size_t at = section.sh_offset;
             read_at(file, at, &entry, sizeof entry) && entry.d_tag != DT_NULL; at += sizeof entry)
            if (entry.d_tag == DT_NEEDED &&
                text_at_is(file, strings.sh_offset + entry.d_un.d_val, library))
                return 1;
        return 0;
    }
    return -1;
}

int binary_needs(const char *path, const char *library)
{
    struct mapping file;
    if (!map_file(&file, path))
        return -1;
    int answer = needs(&file, library);
    munmap((void *)file.bytes, file.size);
    return answer;
}
