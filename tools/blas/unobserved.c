/* Searches the files that a program loaded for a BLAS whose calls cannot have reached us. */
#include "common/launcher.h"
#include "common/path.h"
#include "common/text.h"
#include "symbols/object.h"
#include "tools/blas/expected.h"
#include "tools/blas/session.h"

#include <stdio.h>

enum { LONGEST_NAME = 40 };

/* An example of each kind of definition in a file, or "". */
struct findings {
    char exported[LONGEST_NAME], hidden[LONGEST_NAME], renamed[LONGEST_NAME];
};

static struct instr_keys symbols;

static bool is_known(const char *name)
{
    return instr_keys_find_string(&symbols, name) != INSTR_NO_KEY;
}

/* scipy_dgemm_64_, dgemm_64_, cblas_dgemm64_ or cblas_dgemm_64. */
static bool is_renamed(const char *name)
{
    char core[LONGEST_NAME];
    snprintf(core, sizeof core, "%s", name + (instr_starts_with(name, "scipy_") ? 6 : 0));
    if (instr_ends_with(core, "64_") || instr_ends_with(core, "_64"))
        core[strlen(core) - 3] = '\0';
    return strcmp(core, name) != 0 && is_known(core);
}

static void classify(const struct instr_object_symbol *symbol, void *context)
{
    struct findings *found = context;
    const char *name = symbol->name;
    size_t length = strnlen(name, LONGEST_NAME);
    if (!symbol->is_defined || !symbol->is_function || length == LONGEST_NAME)
        return;
    char *example = is_known(name)     ? (symbol->is_dynamic ? found->exported : found->hidden)
                    : is_renamed(name) ? found->renamed
                                       : NULL;
    if (example && (!example[0] || strstr(name, "dgemm_")))
        memcpy(example, name, length + 1);
}

static struct findings search_file(const char *path)
{
    struct findings found = {"", "", ""};
    instr_object_each_symbol(path, classify, &found);
    return found;
}

/* The first file of each list is a program. */
static void read_lists(const struct blas_session *session, struct instr_keys *files,
                       struct instr_keys *programs)
{
    struct instr_keys lists = {0};
    blas_session_list(session, "modules-", &lists);
    char *line = NULL;
    size_t capacity = 0;
    instr_vec_each (list, &lists.list) {
        FILE *in = fopen(list->bytes, "rb");
        for (int n = 0; in && getdelim(&line, &capacity, '\0', in) > 0; n++) {
            instr_keys_add_string(files, line);
            if (n == 0)
                instr_keys_add_string(programs, line);
        }
        if (in)
            fclose(in);
    }
    free(line);
    instr_keys_free(&lists);
}

/* Returns whether it had something to say. */
static bool say_if_unobservable(const char *path, const struct findings *found)
{
    if (found->renamed[0])
        instr_say("not observed: %s has a BLAS with renamed symbols, such as %s", path,
                  found->renamed);
    else if (found->hidden[0] || found->exported[0])
        instr_say("not observed: %s has BLAS or LAPACK routines linked statically, such as %s",
                  path, found->hidden[0] ? found->hidden : found->exported);
    return found->renamed[0] || found->hidden[0] || found->exported[0];
}

/* Likewise. */
static bool explain_file(const struct blas_session *session, const char *path, bool is_program)
{
    uint32_t number = instr_keys_find_string(&session->paths, path);
    if (instr_map_find(&session->libraries, number) || strstr(path, "/libinstr-blas."))
        return false;
    struct findings found = search_file(path);
    if (found.exported[0] && !is_program) {
        if (session->libraries.count == 0)
            instr_say("%s was loaded, but no call to it was seen: the program made none, or took "
                      "its routines from dlsym",
                      path);
        return session->libraries.count == 0;
    }
    return say_if_unobservable(path, &found);
}

static void list_symbols(void)
{
    for (unsigned i = 0; i < blas_entry_count; i++)
        instr_keys_add_string(&symbols, blas_entries[i].symbol);
}

void blas_say_if_unobservable(const char *program, const struct instr_linkage *linkage)
{
    if (instr_launcher().rank > 0)
        return;
    list_symbols();
    struct findings found = search_file(program);
    say_if_unobservable(program, &found);
    instr_vec_each (library, &linkage->libraries) {
        if (!library->path)
            continue;
        found = search_file(library->path);
        if (!found.exported[0])
            say_if_unobservable(library->path, &found);
    }
    instr_keys_free(&symbols);
}

void blas_session_explain(const struct blas_session *session)
{
    if (session->is_cut_short)
        instr_say("calls are missing: a log in %s could not grow, or was damaged; TMPDIR moves it",
                  session->spool);
    if (instr_launcher().rank > 0)
        return;
    list_symbols();
    struct instr_keys files = {0}, programs = {0};
    char *program = realpath(session->program, NULL);
    instr_keys_add_string(&files, program ? program : session->program);
    instr_keys_add_string(&programs, program ? program : session->program);
    free(program);
    read_lists(session, &files, &programs);

    bool is_explained = session->libraries.count > 0;
    instr_vec_each (file, &files.list)
        is_explained |= explain_file(
            session, file->bytes, instr_keys_find_string(&programs, file->bytes) != INSTR_NO_KEY);
    if (!is_explained)
        instr_say("no call was seen, and no BLAS library: the program uses none, ended early, or "
                  "has one linked statically and stripped of its names");
    instr_keys_free(&programs);
    instr_keys_free(&files);
    instr_keys_free(&symbols);
}
