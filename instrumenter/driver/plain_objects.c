/* Finds OpenMP that was compiled without the rewriter. At run time that can be told only for a
 * whole program or shared library, so objects are looked at while they are still apart. */
#include "instrumenter/driver/build.h"

#include "common/text.h"
#include "symbols/object.h"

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

static bool holds_plain_object(const char *path)
{
    struct calls calls = {0};
    instr_object_each_symbol(path, note_call, &calls);
    return calls.found_plain || (calls.forks && !calls.records);
}

void note_plain_objects(const struct invocation *invocation)
{
    words plain = {0};
    instr_vec_each (argument, &invocation->arguments) {
        char *path = invocation_linked_file(invocation, argument);
        if (path && holds_plain_object(path))
            words_add(&plain, path);
        free(path);
    }
    if (plain.count > 0)
        instr_say("note: the parallel regions in %s%s were not rewritten, and will count as serial "
                  "time; compile with the wrapper, or build everything with --instr-omp=ompt",
                  plain.items[0], plain.count > 1 ? " and other files" : "");
    words_free(&plain);
}
