#include "common/csv.h"

#include "common/utf8.h"

#include <stdlib.h>
#include <string.h>

static void write_field(FILE *out, const char *text)
{
    bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    char first = text[strspn(text, " ")];
    if (quoted)
        fputc('"', out);
    if (first && strchr("=+-@\t\r", first))
        fputc('\'', out);
    if (!quoted) {
        fputs(text, out);
        return;
    }
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
}

void instr_csv_text(FILE *out, const char *text)
{
    char *repaired = instr_utf8_is_valid(text) ? NULL : instr_utf8_repair(text, strlen(text));
    write_field(out, repaired ? repaired : text);
    free(repaired);
}
