/* What a link's inputs say about their OpenMP. At run time that can be told only for a whole
 * program or shared library, so objects are looked at while they are still apart. */
#include "instrumenter/driver/build.h"

#include "common/keys.h"
#include "common/path.h"
#include "common/text.h"
#include "config.h"
#include "instrumenter/rewriter/rewrite.h"
#include "symbols/object.h"

#include <stdio.h>

#define NOTE_MARK "instr left as it is: "

/* Calls `visit` with each object, archive and library that the link names. */
static void each_input(const struct invocation *invocation,
                       void (*visit)(const char *path, void *context), void *context)
{
    instr_vec_each (argument, &invocation->arguments) {
        char *path = invocation_linked_file(invocation, argument);
        if (path)
            visit(path, context);
        free(path);
    }
}

/* A shared library of someone else's brings its runtime, as it does without us. */
static void find_kmpc_calls(const char *path, void *found)
{
    if (!*(bool *)found && instr_object_needs(path, "libinstr.so") != 0)
        *(bool *)found = instr_object_calls(path, "__kmpc_");
}

char *choose_libomp(const struct build *build, const struct invocation *invocation)
{
    bool has_libgomp = invocation_names_library(invocation, "gomp");
    bool has_libomp = invocation_names_library(invocation, "omp iomp5");
    bool is_gcc = build->compiler.family == FAMILY_GCC;
    bool gets_libgomp = has_libgomp || (is_gcc && invocation->openmp);
    if (!gets_libgomp && (!is_gcc || has_libomp)) /* libomp is linked, and has no rival */
        return NULL;
    bool is_needed = !is_gcc && build->compiler.family != FAMILY_UNKNOWN && invocation->compiles &&
                     invocation->openmp;
    each_input(invocation, find_kmpc_calls, &is_needed);
    if (!is_needed)
        return NULL;

    instr_vec_each (argument, &invocation->arguments) {
        const char *name = argument_library_name(argument);
        char *path = name && instr_bytes_are_one_of(name, strcspn(name, "."), "omp iomp5")
                         ? invocation_linked_file(invocation, argument)
                         : NULL;
        if (path)
            return path;
    }
    return instr_path_exists(INSTR_LIBOMP_LIBRARY) ? instr_strdup(INSTR_LIBOMP_LIBRARY) : NULL;
}

struct runtime_calls {
    struct instr_keys offered;
    char *missing;
};

static void note_offer(const struct instr_object_symbol *symbol, void *calls)
{
    if (symbol->is_defined)
        instr_keys_add_string(&((struct runtime_calls *)calls)->offered, symbol->name);
}

static void note_demand(const struct instr_object_symbol *symbol, void *context)
{
    struct runtime_calls *calls = context;
    if (!calls->missing && symbol->is_dynamic && !symbol->is_defined &&
        instr_starts_with_one_of(symbol->name, "GOMP_ omp_") &&
        instr_keys_find_string(&calls->offered, symbol->name) == INSTR_NO_KEY)
        calls->missing = instr_strdup(symbol->name);
}

/* Such a call goes to libgomp, which knows nothing of the team that makes it. */
static void note_what_libomp_lacks(const char *program, const char *libomp)
{
    struct runtime_calls calls = {0};
    instr_object_each_symbol(libomp, note_offer, &calls);
    instr_object_each_symbol(program, note_demand, &calls);
    if (calls.missing)
        instr_say(
            "warning: this mixes Clang's OpenMP with GCC's, and may run wrongly, since libomp "
            "lacks %s; build all of it with --instr-compiler=gcc",
            calls.missing);
    free(calls.missing);
    instr_keys_free(&calls.offered);
}

struct criticals {
    bool of_gcc, of_clang;
};

static void add_criticals(const char *path, struct criticals *found)
{
    found->of_gcc |= instr_object_calls(path, "GOMP_critical_");
    found->of_clang |= instr_object_calls(path, "__kmpc_critical");
}

static void find_criticals(const char *path, void *found)
{
    if (instr_object_needs(path, "libinstr.so") > 0)
        add_criticals(path, found);
}

/* Each compiler has its own lock for a name, and for the sections without one. */
static void note_criticals(const struct invocation *invocation)
{
    struct criticals found = {0};
    add_criticals(invocation_program(invocation), &found);
    each_input(invocation, find_criticals, &found);
    if (found.of_gcc && found.of_clang)
        instr_say(
            "warning: the critical sections that Clang compiled do not exclude those that GCC "
            "compiled. If they guard the same data, build all with --instr-compiler=gcc");
}

struct calls {
    unsigned object;
    bool forks, records; /* in that object */
    bool found_plain;    /* among those before it */
};

static void note_call(const struct instr_object_symbol *symbol, void *context)
{
    struct calls *calls = context;
    const char *name = symbol->name;
    if (symbol->is_defined || !symbol->object)
        return;
    if (symbol->object != calls->object)
        *calls = (struct calls){symbol->object, .found_plain = calls->found_plain ||
                                                               (calls->forks && !calls->records)};
    /* The objects of a static libgomp call the one that ends a region. */
    calls->forks |= (instr_starts_with(name, "GOMP_parallel") && !instr_ends_with(name, "_end")) ||
                    strcmp(name, "__kmpc_fork_call") == 0;
    calls->records |= strcmp(name, "POMP_Fork") == 0 || strcmp(name, "pomp_fork_") == 0;
}

static void add_if_plain(const char *path, void *list)
{
    struct calls calls = {0};
    instr_object_each_symbol(path, note_call, &calls);
    if (calls.found_plain || (calls.forks && !calls.records))
        words_add(list, path);
}

/* The calls of a shared libgomp are observed, whoever makes them. */
static void note_plain_objects(const struct invocation *invocation)
{
    if (instr_object_needs(invocation_program(invocation), "libgomp.so.1") > 0)
        return;
    words plain = {0};
    each_input(invocation, add_if_plain, &plain);
    if (plain.count > 0)
        instr_say("note: the parallel regions in %s%s were not rewritten, and will count as serial "
                  "time; compile with the wrapper, or build everything with --instr-omp=ompt",
                  plain.items[0], plain.count > 1 ? " and other files" : "");
    words_free(&plain);
}

/* An ELF file may go on after its last section. Archives and compiler caches keep that part. */
void attach_notes(const struct instr_rewrite_result *result, const char *object)
{
    FILE *file = result->note_count > 0 && instr_file_is_elf(object) ? fopen(object, "ae") : NULL;
    if (!file)
        return;
    for (size_t i = 0; i < result->note_count; i++)
        fprintf(file, NOTE_MARK "%s:%ld: %s\n", result->notes[i].file, result->notes[i].line,
                result->notes[i].text);
    fclose(file);
}

static void add_note(const char *text, size_t length, void *notes)
{
    instr_keys_add(notes, text, length);
}

static void gather_notes(const char *path, void *notes)
{
    if (!strstr(instr_path_base(path), ".so"))
        instr_file_each_line_with(path, NOTE_MARK, add_note, notes);
}

static void note_constructs_left(const struct invocation *invocation, bool in_full)
{
    struct instr_keys notes = {0}; /* a header's are in many objects, and count once */
    each_input(invocation, gather_notes, &notes);
    size_t count = notes.list.count;
    if (count == 1 || in_full)
        instr_vec_each (note, &notes.list)
            instr_say("note: %s", note->bytes);
    else if (count > 1)
        instr_say("note: OpenMP is not recorded, or only in part, in %zu places, which a link with "
                  "--instr-verbose lists. The first is %s",
                  count, notes.list.items[0].bytes);
    instr_keys_free(&notes);
}

void note_openmp_objects(const struct build *build, const struct invocation *invocation,
                         const char *libomp)
{
    if (libomp) {
        note_what_libomp_lacks(invocation_program(invocation), libomp);
        note_criticals(invocation);
        return; /* it reports what the rewriter did not */
    }
    if (build->omp == OMP_REWRITE)
        note_plain_objects(&build->invocation);
    note_constructs_left(invocation, build->settings.verbose);
}
