#include "tools/export/selection.h"

#include <math.h>
#include <strings.h>

bool export_parse_time(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"µs", 1e-6}, {"ns", 1e-9}};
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

bool export_parse_ranks(const char *text, export_ranks *ranks)
{
    for (struct instr_range range; instr_range_next(&text, &range);)
        instr_vec_push(ranks, range);
    return text == NULL;
}
