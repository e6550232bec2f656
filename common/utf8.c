#include "common/utf8.h"

#include "common/alloc.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The length of the valid sequence at `at`, or 0. */
static size_t sequence_length(const unsigned char *at, size_t left)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80)
        return *at != 0;
    size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
    if (*at < 0xc0 || *at > 0xf4 || length > left)
        return 0;
    uint32_t code = *at & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

/* How many bytes come before the first that needs repair. */
static size_t valid_length(const char *bytes, size_t size)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    size_t at = 0;
    for (uint64_t word; size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if ((word | (word - ones)) & 0x80 * ones) /* a byte that is zero, or beyond ASCII */
            break;
    }
    for (size_t length; at < size; at += length)
        if (!(length = sequence_length((const unsigned char *)bytes + at, size - at)))
            break;
    return at;
}

bool instr_utf8_is_valid(const char *text)
{
    size_t size = strlen(text);
    return valid_length(text, size) == size;
}

char *instr_utf8_try_repair(const char *bytes, size_t size)
{
    enum { MARK = sizeof INSTR_REPLACEMENT_CHARACTER - 1 };
    size_t room = size + 1;
    for (size_t at = 0; (at += valid_length(bytes + at, size - at)) < size; at++)
        room += MARK - 1;
    char *text = malloc(room), *end = text;
    if (!text)
        return NULL;
    for (size_t at = 0; at < size; at++) {
        size_t length = valid_length(bytes + at, size - at);
        end = mempcpy(end, bytes + at, length);
        if ((at += length) < size)
            end = mempcpy(end, INSTR_REPLACEMENT_CHARACTER, MARK);
    }
    *end = '\0';
    return text;
}

char *instr_utf8_repair(const char *bytes, size_t size)
{
    return instr_checked(instr_utf8_try_repair(bytes, size));
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

int instr_utf8_prefix(const char *text, size_t most)
{
    enum { MOST_CONTINUATIONS = 3 };
    size_t length = strnlen(text, most);
    for (int i = 0; i < MOST_CONTINUATIONS && length > 0 && continues_character(text[length]); i++)
        length--;
    return (int)length;
}

size_t instr_utf8_count(const char *bytes, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += !continues_character(bytes[i]);
    return count;
}

static const char *skip_characters(const char *text, size_t count)
{
    while (count > 0 || continues_character(*text))
        count -= !continues_character(*text++);
    return text;
}

char *instr_utf8_shorten(const char *text, int width)
{
    size_t count = instr_utf8_count(text, strlen(text));
    if (count <= (size_t)width)
        return instr_strdup(text);
    size_t kept = (size_t)width - strlen("...");
    const char *cut = skip_characters(text, kept * 2 / 3);
    return instr_format("%.*s...%s", (int)(cut - text), text, skip_characters(cut, count - kept));
}
