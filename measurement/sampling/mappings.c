#include "measurement/sampling/mappings.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Not on the stack: the handler may be running on a small one. */
static char block[4096], line[PATH_MAX + 128];

static uint64_t take_hexadecimal(const char **text)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t number = 0;
    for (const char *digit; **text && (digit = strchr(digits, **text)); ++*text)
        number = number << 4 | (uint64_t)(digit - digits);
    return number;
}

static const char *next_field(const char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static bool parse_line(const char *text, uintptr_t address, struct instr_mapping *mapping)
{
    mapping->start = take_hexadecimal(&text);
    text += *text == '-';
    mapping->end = take_hexadecimal(&text);
    if (address < mapping->start || address >= mapping->end)
        return false;
    text = next_field(next_field(text));
    mapping->offset = take_hexadecimal(&text);
    mapping->path = next_field(next_field(next_field(text)));
    return true;
}

static bool search(long fd, uintptr_t address, struct instr_mapping *mapping)
{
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
            if (parse_line(line, address, mapping))
                return true;
        }
    }
    return false;
}

/* The C library's open, read and close would be points of cancellation. The process's own entry in
 * /proc is empty once its first thread has ended. */
bool instr_mapping_find(uintptr_t address, struct instr_mapping *mapping)
{
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_found = search(fd, address, mapping);
    syscall(SYS_close, fd);
    return is_found;
}
