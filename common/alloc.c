#include "common/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

void instr_out_of_memory(void)
{
    static atomic_flag is_said = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&is_said))
        instr_say("out of memory");
    exit(INSTR_EXIT_FAILURE);
}

void *instr_checked(void *memory)
{
    if (!memory)
        instr_out_of_memory();
    return memory;
}

void *instr_alloc(size_t count, size_t size)
{
    return instr_checked(calloc(count ? count : 1, size ? size : 1));
}

void *instr_realloc(void *items, size_t count, size_t size)
{
    return instr_checked(reallocarray(items, count ? count : 1, size ? size : 1));
}

char *instr_strdup(const char *text)
{
    return text ? instr_checked(strdup(text)) : NULL;
}

char *instr_strndup(const char *text, size_t length)
{
    return instr_checked(strndup(text, length));
}

char *instr_vformat(const char *format, va_list arguments)
{
    char *text;
    return instr_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *instr_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = instr_vformat(format, args);
    va_end(args);
    return text;
}
