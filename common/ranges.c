#include "common/ranges.h"

#include <string.h>

#define BLANKS " \t\r\n"

/* Returns what follows the number and its blanks, or NULL. */
static const char *read_number(const char *text, uint32_t *number)
{
    const char *start = text + strspn(text, BLANKS), *at = start;
    uint64_t value = 0;
    for (; *at >= '0' && *at <= '9' && value <= UINT32_MAX; at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *number = (uint32_t)value;
    return at == start || value > UINT32_MAX ? NULL : at + strspn(at, BLANKS);
}

bool instr_range_next(const char **rest, struct instr_range *range)
{
    const char *at = *rest ? read_number(*rest, &range->first) : NULL;
    if (!at)
        return false;
    range->last = range->first;
    if (*at == '-')
        at = read_number(at + 1, &range->last);
    if (!at || range->last < range->first || (*at && *at != ','))
        return false;
    *rest = *at ? at + 1 : NULL;
    return true;
}
