#include "measurement/counters/modifier.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>

size_t instr_piece_length(const char *text)
{
    size_t length = strcspn(text, ":");
    while (text[length] && text[length + 1] == ':') {
        length += strspn(text + length, ":");
        length += strcspn(text + length, ":");
    }
    return length;
}

/* Whether the piece, up to any "=", is in the list. */
static bool has_key(const char *text, const char *list)
{
    char key[16];
    size_t length = strcspn(text, ":=");
    if (length >= sizeof key || (text[length] == ':' && text[length + 1] == ':'))
        return false;
    for (size_t i = 0; i < length; i++)
        key[i] = (char)tolower((unsigned char)text[i]);
    return instr_bytes_are_one_of(key, length, list);
}

static bool has_value(const char *text)
{
    return text[strcspn(text, ":=")] == '=';
}

bool instr_is_flag(const char *text)
{
    return !has_value(text) && has_key(text, "e g i t mg mh excl pinned intx intxcp");
}

bool instr_is_sampling_modifier(const char *text)
{
    return has_key(text, "period freq");
}

bool instr_is_modifier(const char *text)
{
    return has_value(text) || (instr_piece_length(text) == 1 && isalpha((unsigned char)*text)) ||
           instr_modes_add(&(struct instr_modes){0}, text) || instr_is_flag(text) ||
           instr_is_sampling_modifier(text) || has_key(text, "cpu ldlat precise hw_smpl pp ppp");
}

bool instr_modes_add(struct instr_modes *modes, const char *text)
{
    static const char letters[] = "ukh"; /* in the order of their bits */
    size_t count = strspn(text, "ukhUKH"), length = instr_piece_length(text);
    bool is_bare = count > 0 && count == length && count < sizeof letters;
    bool is_set = count == 1 && length == strlen("u=1") && text[1] == '=';
    /* libpfm4 takes these spellings of true and false. */
    bool is_on = is_bare || (is_set && strchr("1yYtT", text[2]));
    if (!is_on && !(is_set && strchr("0nNfF", text[2])))
        return false;
    for (size_t i = 0; i < count; i++)
        *(is_on ? &modes->on : &modes->off) |=
            1U << (strchr(letters, tolower((unsigned char)text[i])) - letters);
    return true;
}

unsigned instr_modes_counted(struct instr_modes modes)
{
    return (modes.on ? modes.on : INSTR_IN_USER | INSTR_IN_KERNEL) & ~modes.off;
}
