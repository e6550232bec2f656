#include "common/error.h"

#include "common/streams.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *program_name = "instr";
static bool is_command;

/* Formats after the first `used` bytes, cutting what does not fit. Returns the new length. */
static size_t append(char *text, size_t size, int used, const char *format, va_list args)
{
    if (used >= 0 && (size_t)used < size)
        vsnprintf(text + used, size - (size_t)used, format, args);
    return strlen(text);
}

void instr_error_set(struct instr_error *err, const char *file, long line, const char *format, ...)
{
    if (!err)
        return;

    char text[sizeof err->text] = "";
    int used = 0;
    if (file && line > 0)
        used = snprintf(text, sizeof text, "%s:%ld: ", file, line);
    else if (file)
        used = snprintf(text, sizeof text, "%s: ", file);

    va_list args;
    va_start(args, format);
    size_t length = append(text, sizeof text, used, format, args);
    va_end(args);
    memcpy(err->text, text, length + 1);
}

void instr_set_program_name(const char *name)
{
    program_name = name;
    is_command = true;
}

const char *instr_program_name(void)
{
    return program_name;
}

void instr_say(const char *format, ...)
{
    int saved_errno = errno;
    char text[4096];
    int used = snprintf(text, sizeof text, "%s: ", program_name);

    va_list args;
    va_start(args, format);
    size_t length = append(text, sizeof text, used, format, args);
    va_end(args);
    text[length++] = '\n';

    if (!is_command)
        instr_stream_write_as_guest(text, length);
    while (is_command && write(STDERR_FILENO, text, length) < 0 && errno == EINTR) {
    }
    errno = saved_errno;
}

int instr_error_print(const struct instr_error *err)
{
    instr_say("%s", err->text);
    return INSTR_EXIT_FAILURE;
}
