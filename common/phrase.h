/* Builds a string in a fixed buffer, where snprintf is not allowed: in a signal handler. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct instr_phrase {
    char *text;
    size_t capacity, length;
    bool overflowed;
};

static inline struct instr_phrase instr_phrase_in(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct instr_phrase){.text = buffer, .capacity = capacity};
}

static inline void instr_phrase_add(struct instr_phrase *phrase, const char *text)
{
    size_t size = strlen(text);
    if (size >= phrase->capacity - phrase->length) {
        phrase->overflowed = true;
        return;
    }
    memcpy(phrase->text + phrase->length, text, size + 1);
    phrase->length += size;
}

static inline void instr_phrase_add_number(struct instr_phrase *phrase, uint64_t number)
{
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    instr_phrase_add(phrase, first);
}

/** Returns 0, or -1 with errno set if something did not fit. */
static inline int instr_phrase_check(const struct instr_phrase *phrase)
{
    if (!phrase->overflowed)
        return 0;
    errno = ENAMETOOLONG;
    return -1;
}
