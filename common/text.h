/* A growing string, and small questions about strings. */
#pragma once

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** All zeros is an empty text. Growing follows alloc.h. May hold zero bytes. */
struct instr_text {
    char *data; /* ends in a zero byte, or is NULL while empty */
    size_t length, capacity;
};

void instr_text_append(struct instr_text *text, const void *bytes, size_t size);
void instr_text_add(struct instr_text *text, const char *string);
void instr_text_printf(struct instr_text *text, const char *format, ...) INSTR_PRINTF(2, 3);

/** Appends `word`, quoted if a POSIX shell would not take it as it is. */
void instr_text_add_shell_word(struct instr_text *text, const char *word);

/** Appends rising numbers as "rank 3" or "ranks 0-3, 8", with "and N more" after `most` ranges. */
void instr_text_add_ranges(struct instr_text *text, const char *noun, const uint32_t *numbers,
                           size_t count, size_t most);

/** Hands over the string, never NULL, and leaves the text empty. */
char *instr_text_take(struct instr_text *text);
void instr_text_free(struct instr_text *text);

bool instr_starts_with(const char *string, const char *prefix);
bool instr_ends_with(const char *string, const char *suffix);

/** Whether one of the words in `list`, which blanks separate, is the string, the `size` bytes, or
 *  the string's start. */
bool instr_is_one_of(const char *string, const char *list);
bool instr_bytes_are_one_of(const char *bytes, size_t size, const char *list);
bool instr_starts_with_one_of(const char *string, const char *list);

/** Finds `word` in a list such as "on|off", in any letter case. Points into the list, or NULL. */
const char *instr_find_choice(const char *choices, const char *word);

/** Cuts white space from both ends, in place. Returns the new start. */
char *instr_trim(char *string);

/** Each accepts only a string that is one number, whole. */
bool instr_parse_integer(const char *string, long long low, long long high, long long *value);
bool instr_parse_double(const char *string, double *value);

/** A time, as "1.5", "1.5s", "20ms", "3 us", "100ns", "10min" or "2h". */
bool instr_parse_seconds(const char *text, double *seconds);

/** Two such times, the earlier first, as "60s-90s". Uses no heap. */
bool instr_parse_stretch(const char *text, double *from, double *to);

/** Bytes, with an optional K, M, G or T (powers of 1024), as in "64k", "1.5 GiB" or "20MB". */
bool instr_parse_size(const char *string, uint64_t *bytes);
