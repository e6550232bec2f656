#include "measurement/counters/kernel.h"

#include "common/spec.h"

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

#define READER(name, expression)                          \
    static uint64_t read_##name(const struct rusage *now) \
    {                                                     \
        return (uint64_t)(expression);                    \
    }

READER(faults, now->ru_minflt + now->ru_majflt)
READER(minor_faults, now->ru_minflt)
READER(major_faults, now->ru_majflt)
READER(switches, now->ru_nvcsw + now->ru_nivcsw)
READER(voluntary_switches, now->ru_nvcsw)
READER(forced_switches, now->ru_nivcsw)
READER(user_time, microseconds(now->ru_utime))
READER(system_time, microseconds(now->ru_stime))
READER(blocks_in, now->ru_inblock)
READER(blocks_out, now->ru_oublock)

const struct instr_kernel_counter instr_kernel_counters[] = {
    {"page-faults", "#", "Page faults.", read_faults},
    {"minor-faults", "#", "Page faults served from memory.", read_minor_faults},
    {"major-faults", "#", "Page faults that needed input.", read_major_faults},
    {"context-switches", "#", "Times that the thread left its core.", read_switches},
    {"task-clock", "ns", "Time that the thread ran on a core.", NULL},
    {"ru_utime", "us", "Time on a core in user mode.", read_user_time},
    {"ru_stime", "us", "Time on a core in the kernel.", read_system_time},
    {"ru_minflt", "#", "Page faults served from memory.", read_minor_faults},
    {"ru_majflt", "#", "Page faults that needed input.", read_major_faults},
    {"ru_inblock", "#", "Blocks of 512 bytes read from storage.", read_blocks_in},
    {"ru_oublock", "#", "Blocks of 512 bytes written to storage.", read_blocks_out},
    {"ru_nvcsw", "#", "Times that the thread gave up its core to wait.", read_voluntary_switches},
    {"ru_nivcsw", "#", "Times that the thread was put off its core.", read_forced_switches},
    {0},
};

const struct instr_kernel_counter *instr_kernel_counter_find(const char *name)
{
    if (instr_counter_short_name(name) != name) /* "perf::page-faults" asks for PAPI's */
        return NULL;
    for (const struct instr_kernel_counter *counter = instr_kernel_counters; counter->name;
         counter++)
        if (instr_counter_names_match(name, counter->name))
            return counter;
    return NULL;
}
