#include "measurement/process/keeper.h"

#include "measurement/process/helper.h"
#include "measurement/process/process.h"
#include "measurement/process/settings.h"
#include "trace/format/live_format.h"
#include "trace/write/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Orphans become the children of such a process, which may wait for all that it has. */
static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper || getpid() == 1;
}

pid_t instr_keeper_start(int live)
{
    char *path = instr_settings()->keeper;
    errno = path ? INSTR_ERROR_ADOPTS : ENOMEM;
    if (!path || adopts_orphans())
        return -1;
    struct instr_file directory = instr_process_dir_open(&instr_process.dir, INSTR_SLOT_DIRECTORY,
                                                         ".", O_RDONLY | O_DIRECTORY);
    if (directory.fd < 0)
        return -1;
    pid_t pid = instr_helper_start(&(struct instr_helper){
        path,
        (char *[]){path, NULL},
        (char *[]){NULL},
        {[INSTR_KEEPER_DIRECTORY_FD] = directory.fd, [INSTR_KEEPER_LIVE_FD] = live, -1},
        .is_detached = true,
    });
    instr_file_release(directory, 0);

    struct instr_definition fact = {.kind = INSTR_DEF_KEEPER, .keeper.pid = (uint32_t)pid};
    if (pid > 0 && instr_process_start(fact.keeper.pid, &fact.keeper.start))
        instr_process_journal(&fact);
    return pid;
}
