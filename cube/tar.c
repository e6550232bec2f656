#include "cube/tar.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

struct header {
    char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8];
    char type;
    char link[100], magic[6], version[2], rest[247];
};
_Static_assert(sizeof(struct header) == CUBE_TAR_BLOCK, "a header is one block");

static const unsigned char zeros[CUBE_TAR_BLOCK];

/* Reads the digits at the start of `text`, after any spaces. */
static bool parse_number(const char *text, size_t length, unsigned base, uint64_t *value)
{
    size_t at = 0;
    while (at < length && text[at] == ' ')
        at++;
    size_t first = at;
    *value = 0;
    for (; at < length && at - first < 18 && (unsigned)(text[at] - '0') < base; at++)
        *value = *value * base + (unsigned)(text[at] - '0');
    return at > first;
}

/* A pax header gives the size of a member of 8 GiB or more. Returns 0 if it does not. */
static uint64_t pax_size(const unsigned char *records, size_t length)
{
    static const char key[] = " size=";
    const char *found = memmem(records, length, key, strlen(key));
    if (!found)
        return 0;
    const char *digits = found + strlen(key);
    uint64_t size;
    parse_number(digits, length - (size_t)(digits - (const char *)records), 10, &size);
    return size;
}

static size_t padding(uint64_t size)
{
    return (CUBE_TAR_BLOCK - size % CUBE_TAR_BLOCK) % CUBE_TAR_BLOCK;
}

static void copy_name(struct cube_tar_entry *entry, const struct header *header)
{
    size_t skip = strncmp(header->name, "./", 2) == 0 ? 2 : 0;
    size_t length = strnlen(header->name, sizeof header->name) - skip;
    memcpy(entry->name, header->name + skip, length);
    entry->name[length] = '\0';
}

int cube_tar_next(struct cube_tar_reader *reader, struct cube_tar_entry *entry,
                  struct instr_error *err)
{
    uint64_t announced = 0;
    while (reader->position + CUBE_TAR_BLOCK <= reader->size) {
        size_t start = reader->position;
        const struct header *header = (const struct header *)(reader->data + start);
        reader->position += CUBE_TAR_BLOCK;
        if (memcmp(header, zeros, CUBE_TAR_BLOCK) == 0)
            continue;

        uint64_t size;
        if (memcmp(header->magic, "ustar", 5) != 0 ||
            !parse_number(header->size, sizeof header->size, 8, &size)) {
            if (start == 0)
                return instr_fail(err, reader->path, 0, "not a .cubex file (no tar archive)");
            return instr_fail(err, reader->path, 0, "damaged: no tar header at byte %zu", start);
        }
        if (announced)
            size = announced;
        copy_name(entry, header);
        if (size > reader->size - reader->position)
            return instr_fail(err, reader->path, 0, "truncated: the file ends inside %s",
                              entry->name);
        entry->data = reader->data + reader->position;
        entry->size = size;
        reader->position += size + padding(size);
        if (header->type == '0' || header->type == '\0')
            return 1;
        announced = header->type == 'x' ? pax_size(entry->data, size) : 0;
    }
    return 0;
}

void cube_tar_write_header(FILE *out, const char *name, uint64_t size)
{
    struct header header = {
        .mode = "0000644",
        .uid = "0000000",
        .gid = "0000000",
        .mtime = "00000000000",
        .type = '0',
        .magic = "ustar",
        .version = {'0', '0'},
    };
    snprintf(header.name, sizeof header.name, "%s", name);
    snprintf(header.size, sizeof header.size, "%011" PRIo64, size & CUBE_TAR_MAX_SIZE);
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const unsigned char *)&header)[i];
    snprintf(header.checksum, sizeof header.checksum, "%06o", sum & 0777777);
    fwrite(&header, sizeof header, 1, out);
}

void cube_tar_write_padding(FILE *out, uint64_t size)
{
    fwrite(zeros, 1, padding(size), out);
}

void cube_tar_write_end(FILE *out)
{
    fwrite(zeros, sizeof zeros, 1, out);
    fwrite(zeros, sizeof zeros, 1, out);
}
