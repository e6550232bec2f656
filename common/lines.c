#include "common/lines.h"

#include "common/input.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The C library's. Among the headers of Spack or conda, <iconv.h> is that of GNU libiconv, which
 * renames them and would have to be linked. */
typedef void *iconv_t;
iconv_t iconv_open(const char *to, const char *from);
size_t iconv(iconv_t converter, char **from, size_t *left, char **to, size_t *room);
int iconv_close(iconv_t converter);

static bool starts_with_mark(const char *bytes, size_t size, const char *mark)
{
    return size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

/* Returns the length of the UTF-8 text, or -1. `out` holds twice `size`. */
static ptrdiff_t convert_utf16(const char *bytes, size_t size, char *out)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return -1;
    char *from = (char *)bytes, *to = out;
    size_t room = 2 * size;
    size_t converted = iconv(converter, &from, &size, &to, &room);
    iconv_close(converter);
    return converted == (size_t)-1 ? -1 : to - out;
}

int instr_lines_open_memory(struct instr_lines *lines, const char *name, const void *bytes,
                            size_t size, struct instr_error *err)
{
    bool is_utf16 =
        starts_with_mark(bytes, size, "\xff\xfe") || starts_with_mark(bytes, size, "\xfe\xff");
    char *buffer = calloc((is_utf16 ? 2 * size : size) + 1, 1);
    if (!buffer)
        return instr_fail(err, name, 0, "out of memory");

    ptrdiff_t length = (ptrdiff_t)size;
    if (is_utf16)
        length = convert_utf16(bytes, size, buffer);
    else if (size)
        memcpy(buffer, bytes, size);
    if (length < 0 || memchr(buffer, '\0', (size_t)length)) {
        free(buffer);
        return instr_fail(err, name, 0, "not a text file; save it as UTF-8");
    }

    size_t skipped = starts_with_mark(buffer, (size_t)length, "\xef\xbb\xbf") ? 3 : 0;
    *lines = (struct instr_lines){.path = name, .buffer = buffer, .next = buffer + skipped};
    return 0;
}

int instr_lines_open(struct instr_lines *lines, const char *path, struct instr_error *err)
{
    size_t size;
    char *bytes = instr_read_file(path, INSTR_TEXT_FILE_LIMIT, &size, err);
    if (!bytes)
        return -1;
    int rc = instr_lines_open_memory(lines, path, bytes, size, err);
    free(bytes);
    return rc;
}

char *instr_lines_next(struct instr_lines *lines)
{
    char *line = lines->next;
    if (!*line)
        return NULL;

    char *end = line + strcspn(line, "\r\n");
    lines->next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    *end = '\0';
    lines->number++;
    return line;
}

void instr_lines_close(struct instr_lines *lines)
{
    free(lines->buffer);
    lines->buffer = lines->next = NULL;
}
