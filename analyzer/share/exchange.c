#include "analyzer/share/exchange.h"

#include "common/install.h"
#include "common/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

/* What each launcher tells the processes that it starts. */
static const struct launcher {
    const char *size, *rank, *plugin;
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "exchange-openmpi.so"},
    {"PMI_SIZE", "PMI_RANK", "exchange-mpich.so"},
    {"SLURM_STEP_NUM_TASKS", "PMIX_RANK", "exchange-openmpi.so"},
};

static long long number_in(const char *variable)
{
    const char *text = getenv(variable);
    long long value;
    return text && instr_parse_integer(text, 0, INT_MAX, &value) ? value : -1;
}

static struct exchange open_plugin(const struct launcher *launcher)
{
    struct exchange exchange = {.rank = (int)number_in(launcher->rank), .size = 1};
    char *path = instr_install_path(INSTR_LIB_DIR, launcher->plugin);
    /* MPI's own plugins look its symbols up globally. */
    void *plugin = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    exchange_open_function *open =
        plugin ? (exchange_open_function *)dlsym(plugin, EXCHANGE_OPEN) : NULL;
    if (open)
        open(&exchange);
    else if (exchange.rank == 0)
        instr_say("the first process works alone, since this MPI is not supported: %s", dlerror());
    free(path);
    return exchange;
}

struct exchange exchange_open(void)
{
    for (size_t i = 0; i < INSTR_COUNT(launchers); i++) {
        if (number_in(launchers[i].size) > 1 && number_in(launchers[i].rank) >= 0)
            return open_plugin(&launchers[i]);
    }
    return (struct exchange){.size = 1};
}

bool exchange_is_launched(void)
{
    for (size_t i = 0; i < INSTR_COUNT(launchers); i++) {
        if (number_in(launchers[i].size) > 0 && number_in(launchers[i].rank) >= 0)
            return true;
    }
    return false;
}
