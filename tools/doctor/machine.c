/* What the kernel and the file system allow. */
#include "tools/doctor/doctor.h"

#include "common/alloc.h"
#include "common/path.h"
#include "common/terminal.h"
#include "common/variables.h"
#include "trace/write/directory.h"
#include "config.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LITTLE_SPACE (1024.0 * 1024 * 1024)

/* Returns 0, or the reason why this process cannot count its own cycles. */
static int try_cycle_counter(void)
{
    struct perf_event_attr cycles = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof cycles,
        .config = PERF_COUNT_HW_CPU_CYCLES,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    long descriptor = syscall(SYS_perf_event_open, &cycles, 0, -1, -1, 0);
    if (descriptor < 0)
        return errno;
    close((int)descriptor);
    return 0;
}

void doctor_check_counters(void)
{
#ifndef HAVE_PAPI
    doctor_report(VERDICT_LIMIT, "Counters", "instr was built without PAPI");
    doctor_advise("install it (Debian: libpapi-dev) and build instr again");
#endif
    int error = try_cycle_counter();
    if (error == 0) {
        doctor_report(VERDICT_OK, "Counters", "the kernel allows hardware counters");
    } else if (error == EACCES || error == EPERM) {
        doctor_report(VERDICT_LIMIT, "Counters", "hardware counters are not permitted");
        doctor_advise("ask for `sysctl kernel.perf_event_paranoid=2`; a container also needs "
                      "CAP_PERFMON");
    } else {
        doctor_report(VERDICT_LIMIT, "Counters", "the kernel offers no hardware counters (%s)",
                      strerror(error));
        doctor_advise("run on real hardware, or give the virtual machine a PMU; `instr counters` "
                      "lists what can be counted here");
    }
}

char *doctor_experiment_parent(void)
{
    const char *wanted = instr_variable_text(INSTR_VAR_DIR);
    if (wanted && instr_is_plain_directory(wanted))
        return instr_strdup(wanted);
    char *directory = instr_path_directory(wanted ? wanted : "");
    while (!instr_path_exists(directory)) {
        char *above = instr_path_directory(directory);
        bool is_top = strcmp(above, directory) == 0;
        free(directory);
        directory = above;
        if (is_top)
            break;
    }
    return directory;
}

void doctor_check_disk(void)
{
    char *directory = doctor_experiment_parent();
    const char *name = strcmp(directory, ".") == 0 ? "this directory" : directory;
    struct statvfs system;
    errno = ENOTDIR;
    if (!instr_path_is_directory(directory) || access(directory, W_OK | X_OK) < 0 ||
        statvfs(directory, &system) < 0) {
        doctor_report(VERDICT_FAULT, "Disk", "cannot write in %s: %s", name, strerror(errno));
        doctor_advise("set INSTR_DIR to a place that all ranks can write");
    } else {
        double space = (double)system.f_bavail * (double)system.f_frsize;
        doctor_report(space < LITTLE_SPACE ? VERDICT_LIMIT : VERDICT_OK, "Disk", "%s free in %s",
                      instr_bytes_text(space).text, name);
        if (space < LITTLE_SPACE)
            doctor_advise("set INSTR_DIR to a larger place, or INSTR_MODE=profile");
    }
    free(directory);
}
