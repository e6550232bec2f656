#include "measurement/record/cores.h"

#include "common/clock.h"
#include "common/input.h"
#include "common/launcher.h"
#include "common/ranges.h"
#include "measurement/api/job.h"
#include "measurement/api/room.h"
#include "measurement/record/thread.h"
#include "common/thread_id.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A thread that has run for less is new, and its counts need not be read to start from them. */
enum { NEW_THREAD_NS = 1000000 };
/* One that ends sooner cannot have waited long, and reading its wait would double its cost. */
enum { BRIEF_THREAD_NS = 200000 };

/* Holds the longest list of cores. Used under the lock. */
static char text[4 * INSTR_MOST_CORES];

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* As pthread_getcpuclockid, whose argument may dangle. The same count in schedstat lags by up to a
 * tick. Returns 0 for a thread that is gone. */
static uint64_t read_running(pid_t id)
{
    enum { OF_THREAD = 4, AS_SCHEDULED = 2 };
    return read_clock((clockid_t)(~(unsigned)id << 3 | OF_THREAD | AS_SCHEDULED));
}

/* Returns how many there were, of at most `most`. */
static size_t read_numbers(const char *path, uint64_t *numbers, size_t most)
{
    char line[80];
    instr_read_kernel_file(path, line, sizeof line);
    size_t count = 0;
    for (char *at = line; count < most && *at >= '0' && *at <= '9'; at += *at == ' ')
        numbers[count++] = strtoull(at, &at, 10);
    return count;
}

/* The third number counts turns on a core. A kernel that keeps no statistics gives zeros. */
static uint64_t read_waiting(pid_t id)
{
    char path[48] = "/proc/thread-self/schedstat";
    if (id != instr_thread_id())
        snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", id);
    uint64_t numbers[3];
    return read_numbers(path, numbers, 3) == 3 && numbers[2] ? numbers[1] : INSTR_UNKNOWN_WAIT;
}

static void read_affinity(pid_t id, struct instr_affinity *affinity)
{
    sched_getaffinity(id, sizeof *affinity, (cpu_set_t *)affinity);
}

static size_t count_cores(const struct instr_affinity *affinity)
{
    return (size_t)CPU_COUNT_S(sizeof *affinity, (const cpu_set_t *)affinity);
}

static void add_reading(struct instr_thread_cores *cores, bool is_last)
{
    uint64_t running = cores->id ? read_running(cores->id) : 0;
    if (!running || running < cores->latest.running)
        return;
    struct instr_core_use now = {instr_monotonic_nanoseconds(), running, cores->latest.waiting,
                                 NULL};
    if (!is_last || now.observed - cores->latest.observed >= BRIEF_THREAD_NS)
        now.waiting = read_waiting(cores->id);
    struct instr_core_use *sum = &cores->sum;
    sum->observed += now.observed - cores->latest.observed;
    sum->running += now.running - cores->latest.running;
    if (now.waiting == INSTR_UNKNOWN_WAIT || now.waiting < cores->latest.waiting)
        sum->waiting = INSTR_UNKNOWN_WAIT;
    else if (sum->waiting != INSTR_UNKNOWN_WAIT)
        sum->waiting += now.waiting - cores->latest.waiting;
    cores->latest = now;
    read_affinity(cores->id, &cores->affinity);
}

static const char *find_pinning(void)
{
    static const char *const variables[] = {"KMP_AFFINITY", "GOMP_CPU_AFFINITY", "OMP_PLACES",
                                            "OMP_PROC_BIND"};
    for (size_t i = 0; i < INSTR_COUNT(variables); i++)
        if (getenv(variables[i]))
            return variables[i];
    return NULL;
}

void instr_cores_start(struct instr_thread *thread)
{
    struct instr_process_cores *process = &instr_process.cores;
    pid_t id = instr_thread_id();
    instr_lock_take(&process->lock);
    if (!process->has_begun) { /* MPI_Init may set a launcher's variables itself */
        process->has_begun = true;
        process->running_before = read_clock(CLOCK_PROCESS_CPUTIME_ID);
        process->placement.launcher = instr_launcher().name;
        process->placement.pinning = find_pinning();
    }
    if (!process->is_over) {
        uint64_t running = read_running(id);
        bool is_new = running < NEW_THREAD_NS && id != instr_process.pid;
        thread->cores.id = id;
        thread->cores.latest = (struct instr_core_use){instr_monotonic_nanoseconds(), running,
                                                       is_new ? 0 : read_waiting(id), NULL};
    }
    instr_lock_drop(&process->lock);
}

void instr_cores_stop(struct instr_thread *thread)
{
    instr_lock_take(&instr_process.cores.lock);
    if (!instr_process.cores.is_over) {
        add_reading(&thread->cores, true);
        read_affinity(instr_process.pid, &instr_process.cores.masters_affinity);
    }
    thread->cores.id = 0;
    instr_lock_drop(&instr_process.cores.lock);
}

static const struct instr_affinity *affinity_of(const struct instr_thread *thread)
{
    const struct instr_affinity *own = &thread->cores.affinity,
                                *earlier = &instr_process.cores.masters_affinity;
    size_t count = thread->number == 0 ? count_cores(earlier) : 0;
    return count > 0 && count < count_cores(own) ? earlier : own;
}

static const char *list_cores(const struct instr_affinity *affinity)
{
    size_t length = 0;
    text[0] = '\0';
    for (size_t core = 0, rest = count_cores(affinity); rest; core++) {
        size_t first = core;
        while (CPU_ISSET_S(core, sizeof *affinity, (const cpu_set_t *)affinity))
            core++;
        if (core > first)
            length += (size_t)snprintf(text + length, sizeof text - length,
                                       core - first > 1 ? "%s%zu-%zu" : "%s%zu", length ? "," : "",
                                       first, core - 1);
        rest -= core - first;
    }
    return text;
}

static uint64_t count_host_cores(void)
{
    instr_read_kernel_file("/sys/devices/system/cpu/online", text, sizeof text);
    uint64_t count = 0;
    const char *rest = text;
    for (struct instr_range range; instr_range_next(&rest, &range);)
        count += range.last - range.first + 1;
    return count;
}

static uint64_t lower_quota(uint64_t quota, const uint64_t limit[2])
{
    uint64_t other = limit[1] ? 1000 * limit[0] / limit[1] : 0;
    return other && (!quota || other < quota) ? other : quota;
}

/* The least of the process's control group and those above it. Of version 1, only a container's. */
static uint64_t find_quota(void)
{
    uint64_t quota = 0, limit[2];
    if (read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", &limit[0], 1) &&
        read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us", &limit[1], 1))
        return lower_quota(0, limit);

    text[0] = '\n';
    instr_read_kernel_file("/proc/self/cgroup", text + 1, sizeof text - 1);
    char *group = strstr(text, "\n0::/");
    if (!group)
        return 0;
    group += strlen("\n0::");
    for (char *end = strchrnul(group, '\n'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[512];
        if (snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group) < (int)sizeof path &&
            read_numbers(path, limit, 2) == 2)
            quota = lower_quota(quota, limit);
    }
    return quota;
}

/* The lock is held. All threads are read before anything is written, which takes longer. */
static void journal_all(void)
{
    struct instr_thread *newest = atomic_load(&instr_process.threads);
    for (struct instr_thread *thread = newest; thread; thread = thread->previous)
        add_reading(&thread->cores, false);
    struct instr_placement placement = instr_process.cores.placement;
    uint64_t running = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    placement.running = running ? running - instr_process.cores.running_before : 0;

    for (struct instr_thread *thread = newest; thread; thread = thread->previous) {
        struct instr_core_use use = thread->cores.sum;
        use.affinity = list_cores(affinity_of(thread));
        if (use.observed)
            instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_CORE_USE,
                                                             .core_use = {thread->number, use}});
    }
    placement.host_cores = count_host_cores();
    placement.quota = find_quota();
    instr_process_journal(
        &(struct instr_definition){.kind = INSTR_DEF_PLACEMENT, .placement = placement});
}

/* A recording that has stopped needs what room is left for its last entries. */
static void save(bool is_last)
{
    struct instr_process_cores *process = &instr_process.cores;
    instr_lock_take(&process->lock);
    if (process->has_begun && !process->is_over && !(instr_gate() & INSTR_GATE_CLOSED))
        journal_all();
    process->is_over |= is_last;
    instr_lock_drop(&process->lock);
}

void instr_cores_save(void)
{
    save(false);
}

static void begin_work(void *unused)
{
    (void)unused;
    instr_lock_take(&instr_process.cores.lock);
    for (struct instr_thread *thread = atomic_load(&instr_process.threads); thread;
         thread = thread->previous) {
        add_reading(&thread->cores, false);
        thread->cores.sum = (struct instr_core_use){0};
    }
    instr_process.cores.running_before = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    instr_lock_drop(&instr_process.cores.lock);
}

static void end_work(void *unused)
{
    (void)unused;
    save(true);
}

void instr_job_begin_work(void)
{
    if (instr_process_is_recording())
        instr_call_with_room(begin_work, NULL);
}

void instr_job_end_work(void)
{
    if (instr_process_is_recording())
        instr_call_with_room(end_work, NULL);
}
