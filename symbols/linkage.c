#include "symbols/linkage.h"

#include "common/process.h"
#include "common/text.h"
#include "symbols/mpi_library.h"
#include "symbols/object.h"

#include <stdio.h>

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

void instr_linkage_read(struct instr_linkage *linkage, const char *program,
                        const char *more_directories, bool find_undefined)
{
    *linkage = (struct instr_linkage){0};
    if (!instr_file_is_elf(program))
        return;

    const char *own = getenv("LD_LIBRARY_PATH") ?: "", *more = more_directories ?: "";
    char *search = instr_format("LD_LIBRARY_PATH=%s%s%s", own, *own && *more ? ":" : "", more);
    char *plain[] = {"env", "LC_ALL=C", "LD_PRELOAD=", search, "ldd", "--", (char *)program, NULL};
    char *thorough[] = {"env", "LC_ALL=C", "LD_PRELOAD=",   search, "ldd",
                        "-r",  "--",       (char *)program, NULL};
    char *report;
    instr_child_run(&(struct instr_child){find_undefined ? thorough : plain,
                                          .streams = INSTR_STREAMS_DETACHED, .output = &report});
    free(search);
    instr_linkage_parse(linkage, report);
    free(report);
}

const struct instr_linked_library *instr_linkage_find(const struct instr_linkage *linkage,
                                                      const char *prefix)
{
    instr_vec_each (library, &linkage->libraries)
        if (instr_starts_with(library->name, prefix))
            return library;
    return NULL;
}

const struct instr_linked_library *instr_linkage_mpi(const struct instr_linkage *linkage,
                                                     const struct instr_linked_library *previous,
                                                     const char **abi)
{
    instr_vec_each (library, &linkage->libraries)
        if ((!previous || library > previous) && (*abi = instr_mpi_library_abi(library->path)))
            return library;
    *abi = NULL;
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
