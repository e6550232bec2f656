#include "common/utf8.h"

#include "common/alloc.h"
#include "common/text.h"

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

char *instr_utf8_repair(const char *bytes, size_t size)
{
    struct instr_text text = {0};
    size_t copied = 0;
    for (size_t at = 0; at < size;) {
        size_t length = sequence_length((const unsigned char *)bytes + at, size - at);
        if (length == 0) {
            instr_text_append(&text, bytes + copied, at - copied);
            instr_text_add(&text, "\xef\xbf\xbd");
            copied = ++at;
        }
        at += length;
    }
    instr_text_append(&text, bytes + copied, size - copied);
    return instr_text_take(&text);
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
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
