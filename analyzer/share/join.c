#include "analyzer/share/join.h"

#include "common/alloc.h"
#include "common/install.h"
#include "common/launcher.h"

#include <dlfcn.h>
#include <stdlib.h>

struct exchange exchange_open(void)
{
    struct instr_launcher launcher = instr_launcher();
    if (!launcher.mpi || launcher.size <= 1)
        return (struct exchange){.size = 1};

    struct exchange exchange = {.rank = launcher.rank, .size = 1};
    char *name = instr_format("exchange-%s.so", launcher.mpi);
    char *path = instr_install_path(INSTR_LIB_DIR, name);
    /* MPI's own plugins look its symbols up globally. */
    void *plugin = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    exchange_open_function *open =
        plugin ? (exchange_open_function *)dlsym(plugin, EXCHANGE_OPEN) : NULL;
    if (open)
        open(&exchange);
    else if (exchange.rank == 0)
        instr_say("the first process works alone, since this MPI is not supported: %s", dlerror());
    /* Under the launcher of another installation, MPI takes each process for a job of its own. */
    if (open && exchange.size == 1) {
        exchange.rank = launcher.rank;
        if (exchange.rank == 0)
            instr_say("the first process works alone, since the MPI that instr was built with does "
                      "not know this launcher; put the launcher's MPI in LD_LIBRARY_PATH");
    }
    free(path);
    free(name);
    return exchange;
}

bool exchange_is_launched(void)
{
    struct instr_launcher launcher = instr_launcher();
    return launcher.mpi && launcher.size > 0;
}
