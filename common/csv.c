#include "common/csv.h"

#include <stdbool.h>
#include <string.h>

void instr_csv_text(FILE *out, const char *text)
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
