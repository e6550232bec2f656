#include "tools/export/selection.h"

#include <math.h>
#include <strings.h>

bool export_parse_ranks(const char *text, export_ranks *ranks)
{
    for (struct instr_range range; instr_range_next(&text, &range);)
        instr_vec_push(ranks, range);
    return text == NULL;
}
