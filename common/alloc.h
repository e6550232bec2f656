/* Allocation for our own commands: running out of memory ends them with a message.
 * Code inside the user's program must survive that, so it calls none of these. */
#pragma once

#include "common/error.h"

#include <stdarg.h>
#include <stddef.h>

_Noreturn void instr_out_of_memory(void);

/** Passes on the result of a function that returns NULL only when out of memory. */
void *instr_checked(void *memory) __attribute__((returns_nonnull));

/** Returns `count` zeroed items; never NULL, even for none. */
void *instr_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *instr_realloc(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/** NULL yields NULL. */
char *instr_strdup(const char *text);
char *instr_strndup(const char *text, size_t length) __attribute__((returns_nonnull));

/** Returns a new string, which the caller frees. */
char *instr_vformat(const char *format, va_list arguments) INSTR_PRINTF(1, 0)
    __attribute__((returns_nonnull));
char *instr_format(const char *format, ...) INSTR_PRINTF(1, 2) __attribute__((returns_nonnull));
