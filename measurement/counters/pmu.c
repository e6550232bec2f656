#include "measurement/counters/pmu.h"

#include "common/input.h"
#include "common/ranges.h"

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `list` is like "0-7,16". */
static bool bound_within(const char *list)
{
    cpu_set_t outside;
    if (sched_getaffinity(0, sizeof outside, &outside) != 0)
        return false;
    for (struct instr_range range; instr_range_next(&list, &range);)
        for (uint32_t cpu = range.first; cpu <= range.last && cpu < CPU_SETSIZE; cpu++)
            CPU_CLR(cpu, &outside);
    return CPU_COUNT(&outside) == 0;
}

enum instr_pmu_state instr_pmu_state(const char *directory)
{
    DIR *devices = opendir(directory);
    if (!devices)
        return INSTR_PMU_NONE;
    int kinds = 0;
    bool on_performance_cores = false;
    for (const struct dirent *device; (device = readdir(devices));) {
        /* A core's PMU is called "cpu", or else lists its cores. */
        char path[PATH_MAX];
        size_t size;
        snprintf(path, sizeof path, "%s/%s/cpus", directory, device->d_name);
        char *cores = device->d_name[0] == '.' ? NULL : instr_read_file(path, 1 << 16, &size, NULL);
        kinds += cores || strcmp(device->d_name, "cpu") == 0;
        if (cores && strcmp(device->d_name, "cpu_core") == 0)
            on_performance_cores = bound_within(cores);
        free(cores);
    }
    closedir(devices);
    if (kinds == 0)
        return INSTR_PMU_NONE;
    return kinds == 1 || on_performance_cores ? INSTR_PMU_USABLE : INSTR_PMU_MIXED;
}
