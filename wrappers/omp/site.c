#include "wrappers/omp/site.h"

#include "instr/pomp.h"

#include <stdlib.h>
#include <string.h>

bool omp_site_parse(struct omp_site *site, char *text)
{
    enum { KEY, VERSION, KIND, FIRST, LAST, NAME, FIELD_COUNT };
    const char *fields[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++)
        fields[i] = strsep(&text, "|");
    if (!text || strtol(fields[VERSION], NULL, 10) != POMP_SITE_VERSION)
        return false;
    *site = (struct omp_site){.kind = fields[KIND],
                              .name = fields[NAME],
                              .file = text,
                              .first_line = strtoul(fields[FIRST], NULL, 10),
                              .last_line = strtoul(fields[LAST], NULL, 10)};
    return true;
}
