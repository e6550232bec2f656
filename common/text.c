#include "common/text.h"

#include "common/vec.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

static void make_room(struct instr_text *text, size_t more)
{
    size_t wanted = text->length + more + 1;
    if (wanted > text->capacity && !instr_vec_grow((void *)&text->data, &text->capacity, wanted, 1))
        instr_out_of_memory();
}

void instr_text_append(struct instr_text *text, const void *bytes, size_t size)
{
    make_room(text, size);
    if (size)
        memcpy(text->data + text->length, bytes, size);
    text->length += size;
    text->data[text->length] = '\0';
}

void instr_text_add(struct instr_text *text, const char *string)
{
    instr_text_append(text, string, strlen(string));
}

void instr_text_printf(struct instr_text *text, const char *format, ...)
{
    char *piece;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&piece, format, args);
    va_end(args);
    if (length < 0)
        instr_out_of_memory();
    instr_text_append(text, piece, (size_t)length);
    free(piece);
}

static bool is_plain_word(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("%+,-./:=@_", *at))
            return false;
    return *word != '\0';
}

void instr_text_add_shell_word(struct instr_text *text, const char *word)
{
    if (is_plain_word(word)) {
        instr_text_add(text, word);
        return;
    }
    instr_text_add(text, "'");
    for (const char *at = word; *at; at++) {
        if (*at == '\'')
            instr_text_add(text, "'\\''");
        else
            instr_text_append(text, at, 1);
    }
    instr_text_add(text, "'");
}

void instr_text_add_ranges(struct instr_text *text, const char *noun, const uint32_t *numbers,
                           size_t count, size_t most)
{
    instr_text_printf(text, "%s%s ", noun, count > 1 ? "s" : "");
    size_t next = 0;
    for (size_t ranges = 0; next < count && ranges < most; ranges++) {
        size_t first = next++;
        while (next < count && numbers[next] == numbers[next - 1] + 1)
            next++;
        instr_text_printf(text, "%s%u", ranges ? ", " : "", numbers[first]);
        if (next - first > 1)
            instr_text_printf(text, "-%u", numbers[next - 1]);
    }
    if (next < count)
        instr_text_printf(text, " and %zu more", count - next);
}

char *instr_text_take(struct instr_text *text)
{
    char *string = text->data ? text->data : instr_strdup("");
    *text = (struct instr_text){0};
    return string;
}

void instr_text_free(struct instr_text *text)
{
    free(text->data);
    *text = (struct instr_text){0};
}

bool instr_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool instr_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

/* Steps over `length` bytes to the list's next word. Returns its length, which is 0 at the end. */
static size_t next_word(const char **list, size_t length, const char *separator)
{
    *list += length + strspn(*list + length, separator);
    return strcspn(*list, separator);
}

bool instr_bytes_are_one_of(const char *bytes, size_t size, const char *list)
{
    for (size_t length = 0; (length = next_word(&list, length, " "));)
        if (length == size && memcmp(list, bytes, size) == 0)
            return true;
    return false;
}

bool instr_is_one_of(const char *string, const char *list)
{
    return instr_bytes_are_one_of(string, strlen(string), list);
}

bool instr_starts_with_one_of(const char *string, const char *list)
{
    for (size_t length = 0; (length = next_word(&list, length, " "));)
        if (strncmp(string, list, length) == 0)
            return true;
    return false;
}

const char *instr_find_choice(const char *choices, const char *word)
{
    for (size_t length = 0; (length = next_word(&choices, length, "|"));)
        if (length == strlen(word) && strncasecmp(choices, word, length) == 0)
            return choices;
    return NULL;
}

char *instr_trim(char *string)
{
    while (isspace((unsigned char)*string))
        string++;
    char *end = string + strlen(string);
    while (end > string && isspace((unsigned char)end[-1]))
        *--end = '\0';
    return string;
}

bool instr_parse_integer(const char *string, long long low, long long high, long long *value)
{
    char *end;
    errno = 0;
    long long parsed = strtoll(string, &end, 10);
    if (errno || end == string || *end || parsed < low || parsed > high)
        return false;
    *value = parsed;
    return true;
}

bool instr_parse_double(const char *string, double *value)
{
    char *end;
    double parsed = strtod(string, &end);
    if (end == string || *end || !isfinite(parsed))
        return false;
    *value = parsed;
    return true;
}

bool instr_parse_size(const char *string, uint64_t *bytes)
{
    static const char prefixes[] = "kmgt";
    char *unit;
    double amount = strtod(string, &unit);
    if (unit == string)
        return false;
    unit += strspn(unit, " ");

    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    if (prefix) {
        amount *= (double)(1ull << 10 * (prefix - prefixes + 1));
        unit += tolower((unsigned char)unit[1]) == 'i' ? 2 : 1;
    }
    if ((*unit && strcasecmp(unit, "b") != 0) || !(amount >= 0 && amount < 0x1p63))
        return false;
    *bytes = (uint64_t)amount;
    return true;
}

bool instr_parse_seconds(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},      {"s", 1},  {"ms", 1e-3}, {"us", 1e-6}, {"µs", 1e-6},
                 {"ns", 1e-9}, {"m", 60}, {"min", 60},  {"h", 3600}};
    char *unit;
    double number = strtod(text, &unit);
    if (unit == text || !isfinite(number) || number < 0)
        return false;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < INSTR_COUNT(units); i++) {
        if (strcasecmp(unit, units[i].name) == 0) {
            *seconds = number * units[i].seconds;
            return true;
        }
    }
    return false;
}

bool instr_parse_stretch(const char *text, double *from, double *to)
{
    char first[64];
    for (const char *dash = text; (dash = strchr(dash, '-')) && dash - text < (long)sizeof first;
         dash++) {
        memcpy(first, text, (size_t)(dash - text));
        first[dash - text] = '\0';
        if (instr_parse_seconds(instr_trim(first), from) && instr_parse_seconds(dash + 1, to))
            return *from < *to;
    }
    return false;
}
