#include "tools/run/linkage.h"

#include "common/text.h"
#include "symbols/object.h"

#include <stdio.h>

enum { LONGEST_REPORT = 16 << 20 };

/* "NAME => PATH (ADDRESS)" or "NAME => not found" */
static void read_library(struct instr_linkage *linkage, const char *line, const char *arrow)
{
    const char *path = arrow + strlen(" => ");
    const char *address = strrchr(path, '(');
    struct instr_linked_library *library = instr_vec_add(&linkage->libraries);
    library->name = instr_strndup(line, (size_t)(arrow - line));
    if (address && address > path)
        library->path = instr_strndup(path, (size_t)(address - 1 - path));
    linkage->kind = INSTR_LINKAGE_DYNAMIC;
}

static void read_line(struct instr_linkage *linkage, const char *line)
{
    static const char undefined[] = "undefined symbol: ";
    const char *arrow = strstr(line, " => ");
    const char *symbol = strstr(line, undefined);
    if (symbol) {
        symbol += strlen(undefined);
        instr_vec_push(&linkage->undefined, instr_strndup(symbol, strcspn(symbol, ", \t")));
    } else if (arrow) {
        read_library(linkage, line, arrow);
    } else if (strcmp(line, "not a dynamic executable") == 0 ||
               strcmp(line, "statically linked") == 0) {
        linkage->kind = INSTR_LINKAGE_STATIC;
    }
}

void instr_linkage_parse(struct instr_linkage *linkage, char *report)
{
    *linkage = (struct instr_linkage){0};
    while (report)
        read_line(linkage, instr_trim(strsep(&report, "\n")));
}

void instr_linkage_read(struct instr_linkage *linkage, const char *program, bool find_undefined)
{
    *linkage = (struct instr_linkage){0};
    if (!instr_file_is_elf(program))
        return;

    struct instr_text command = {0};
    instr_text_printf(&command, "LC_ALL=C LD_PRELOAD= ldd %s-- ", find_undefined ? "-r " : "");
    instr_text_add_shell_word(&command, program);
    instr_text_add(&command, " 2>&1 </dev/null");
    FILE *report = popen(command.data, "re");
    instr_text_free(&command);
    if (!report)
        return;

    struct instr_text text = {0};
    char buffer[4096];
    while (text.length < LONGEST_REPORT && !feof(report) && !ferror(report))
        instr_text_append(&text, buffer, fread(buffer, 1, sizeof buffer, report));
    pclose(report);
    instr_linkage_parse(linkage, text.data);
    instr_text_free(&text);
}

const struct instr_linked_library *instr_linkage_find(const struct instr_linkage *linkage,
                                                      const char *prefix)
{
    instr_vec_each (library, &linkage->libraries)
        if (instr_starts_with(library->name, prefix))
            return library;
    return NULL;
}

void instr_linkage_free(struct instr_linkage *linkage)
{
    instr_vec_each (library, &linkage->libraries) {
        free(library->name);
        free(library->path);
    }
    instr_vec_each (symbol, &linkage->undefined)
        free(*symbol);
    instr_vec_free(&linkage->libraries);
    instr_vec_free(&linkage->undefined);
}
