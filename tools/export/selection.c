#include "tools/export/selection.h"

#include "common/text.h"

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

static bool parse_range(char *text, export_ranks *ranks)
{
    char *dash = strchr(text, '-');
    if (dash)
        *dash = '\0';
    long long first, last;
    if (!instr_parse_integer(instr_trim(text), 0, UINT32_MAX, &first) ||
        !instr_parse_integer(instr_trim(dash ? dash + 1 : text), first, UINT32_MAX, &last))
        return false;
    instr_vec_push(ranks, (struct export_rank_range){(uint32_t)first, (uint32_t)last});
    return true;
}

bool export_parse_ranks(const char *text, export_ranks *ranks)
{
    char *copy = instr_strdup(text), *rest = copy;
    bool is_valid = true;
    while (is_valid && rest)
        is_valid = parse_range(strsep(&rest, ","), ranks);
    free(copy);
    return is_valid;
}
