#include "instrumenter/rewriter/locks.h"

#include "instrumenter/rewriter/writer.h"

static const struct rw_lock_function functions[] = {
    {"omp_set_lock", "POMP_Set_lock", false},
    {"omp_unset_lock", "POMP_Unset_lock", false},
    {"omp_test_lock", "POMP_Test_lock", true},
    {"omp_set_nest_lock", "POMP_Set_nest_lock", false},
    {"omp_unset_nest_lock", "POMP_Unset_nest_lock", false},
    {"omp_test_nest_lock", "POMP_Test_nest_lock", true},
    {"omp_init_lock", NULL, false},
    {"omp_init_lock_with_hint", NULL, false},
    {"omp_destroy_lock", NULL, false},
    {"omp_init_nest_lock", NULL, false},
    {"omp_init_nest_lock_with_hint", NULL, false},
    {"omp_destroy_nest_lock", NULL, false},
};

const struct rw_lock_function *rw_find_lock_function(const struct rw_source *source,
                                                     struct rw_span name)
{
    if (name.length < strlen("omp_set_lock") || name.text[3] != '_')
        return NULL;
    for (size_t i = 0; i < INSTR_COUNT(functions); i++) {
        struct rw_span known = {functions[i].name, strlen(functions[i].name)};
        if (rw_same_name(source, name, known))
            return &functions[i];
    }
    return NULL;
}

char *rw_lock_site(const struct rw_source *source, const struct rw_lock_function *function)
{
    struct rw_place nowhere = {.file = ""};
    return rw_site(source, "lock", function->name, nowhere, nowhere);
}
