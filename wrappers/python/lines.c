/* CPython describes the formats in Objects/lnotab_notes.txt and, from 3.11, in locations.md. */
#include "wrappers/python/lines.h"

struct input {
    struct python_memory *memory;
    uintptr_t next;
    size_t left;
    size_t at, count;
    uint8_t buffer[256];
};

/* Returns -1 at the end. */
static int next_byte(struct input *in)
{
    if (in->at == in->count) {
        size_t count = in->left < sizeof in->buffer ? in->left : sizeof in->buffer;
        if (count == 0 || !python_peek(in->memory, in->next, in->buffer, count))
            return -1;
        in->next += count;
        in->left -= count;
        in->count = count;
        in->at = 0;
    }
    return in->buffer[in->at++];
}

/* Six bits a byte, the lowest first. The lowest bit of all is the sign. */
static uint32_t signed_number(struct input *in)
{
    enum { BITS = 6, MORE = 1 << BITS };
    uint32_t value = 0;
    int byte = MORE;
    for (unsigned shift = 0; shift < 32 && byte & MORE && (byte = next_byte(in)) >= 0;
         shift += BITS)
        value |= (uint32_t)(byte & (MORE - 1)) << shift;
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* So many bytes of code, and a step to another line, modulo 2^32. */
struct entry {
    uint32_t length, step;
};

static bool next_pair(struct input *in, enum python_line_format format, struct entry *entry)
{
    enum { NO_LINE = 128 };
    int length = next_byte(in), step = next_byte(in);
    entry->length = (uint32_t)length;
    entry->step = step == NO_LINE && format == PYTHON_LINES_3_10 ? 0 : (uint32_t)(int8_t)step;
    return step >= 0;
}

/* Only an entry's first byte has the highest bit. The bytes that are skipped tell of columns. */
static bool next_location(struct input *in, struct entry *entry)
{
    enum { FIRST_BYTE = 128, ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
    int byte;
    while ((byte = next_byte(in)) < FIRST_BYTE)
        if (byte < 0)
            return false;
    uint32_t form = (uint32_t)byte >> 3 & 15;
    entry->length = 2 * (((uint32_t)byte & 7) + 1);
    entry->step = form == NO_COLUMNS || form == LONG_FORM ? signed_number(in)
                  : form > ONE_LINE && form < NO_COLUMNS  ? form - ONE_LINE
                                                          : 0;
    return true;
}

struct python_lines python_lines_at(struct python_memory *memory,
                                    const struct python_line_table *table, uint64_t offset)
{
    struct input in = {.memory = memory, .next = table->bytes, .left = table->size};
    struct python_lines lines = {table->first_line, table->first_line};
    struct entry entry;
    for (uint64_t end = 0; end <= offset;) {
        if (!(table->format == PYTHON_LINES_3_11 ? next_location(&in, &entry)
                                                 : next_pair(&in, table->format, &entry)))
            break;
        end += entry.length;
        /* There the step follows the code, and later it comes first. */
        if (table->format == PYTHON_LINES_3_9 && end > offset)
            break;
        lines.line += entry.step;
        lines.highest = lines.line > lines.highest ? lines.line : lines.highest;
    }
    return lines;
}
