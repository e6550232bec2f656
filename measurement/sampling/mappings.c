#include "measurement/sampling/mappings.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t take_hexadecimal(const char **text)
{
    uint64_t number = 0;
    for (char digit; ((digit = **text) >= '0' && digit <= '9') || (digit >= 'a' && digit <= 'f');
         ++*text)
        number = number << 4 | (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return number;
}

static const char *next_field(const char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static struct instr_mapping parse_line(const char *text)
{
    struct instr_mapping mapping = {.start = take_hexadecimal(&text)};
    text += *text == '-';
    mapping.end = take_hexadecimal(&text);
    text = next_field(text);
    mapping.is_code = text[0] == 'r' && text[1] && text[2] == 'x';
    text = next_field(text);
    mapping.offset = take_hexadecimal(&text);
    mapping.path = next_field(next_field(next_field(text)));
    return mapping;
}

static void visit_lines(long fd, instr_mapping_visitor *visit, void *data)
{
    char block[4096], line[PATH_MAX + 128];
    size_t length = 0;
    for (long size; (size = syscall(SYS_read, fd, block, sizeof block)) > 0;) {
        for (long i = 0; i < size; i++) {
            if (block[i] != '\n') {
                line[length] = block[i];
                length += length < sizeof line - 1;
                continue;
            }
            line[length] = '\0';
            length = 0;
            struct instr_mapping mapping = parse_line(line);
            if (!visit(&mapping, data))
                return;
        }
    }
}

/* The C library's open, read and close would be points of cancellation. The process's own entry in
 * /proc is empty once its first thread has ended. */
void instr_mappings_visit(instr_mapping_visitor *visit, void *data)
{
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    visit_lines(fd, visit, data);
    syscall(SYS_close, fd);
}
