#include "wrappers/io/descriptors.h"

#include "common/variables.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"
#include "measurement/api/room.h"
#include "wrappers/io/examine.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* A standard stream is a log, whose rows would depend on how the job was started, until it has
 * carried this much or taken this part of a second. */
enum { BULK_BYTES = 64 << 10, BULK_PART = 10 };

struct descriptor descriptors[MOST_DESCRIPTORS];
bool io_is_on;

/* No descriptor from here on is known. */
static atomic_uint end_of_known;

/* I/O starts a recording only in the program that `instr run` has chosen, and gives a location only
 * to its main thread. Otherwise every command of a script would leave an experiment, and every
 * library's helper would count as an idle thread. */
static _Thread_local bool may_start __attribute__((tls_model("initial-exec")));
static pid_t first_process;

static void set_up(void *unused)
{
    (void)unused;
    const char *chosen = instr_variable_text(INSTR_VAR_IO_PROGRAM);
    char program[PATH_MAX] = "";
    may_start = chosen && readlink("/proc/self/exe", program, sizeof program - 1) > 0 &&
                strcmp(program, chosen) == 0;
    first_process = getpid();
}

__attribute__((constructor)) static void switch_on(void)
{
    if (instr_mode() == INSTR_MODE_OFF || !instr_variable_is(INSTR_VAR_IO, "on"))
        return;
    instr_call_with_room(set_up, NULL);
    io_is_on = true;
}

static bool is_observed(void)
{
    return (may_start || instr_location_exists()) && !instr_inside_measurement();
}

/* False in a child of vfork, which has our memory but descriptors of its own, and in a child of
 * fork that has recorded nothing else. */
static bool is_own_process(void)
{
    return instr_location_exists() ? instr_job_is_recording() : getpid() == first_process;
}

static struct descriptor *learn(int fd, const void *caller, const int *flags)
{
    unsigned end = atomic_load(&end_of_known);
    while (end <= (unsigned)fd && !atomic_compare_exchange_weak(&end_of_known, &end, fd + 1)) {
    }
    if (is_own_process())
        descriptor_examine(fd, caller, flags);
    enum descriptor_state state = state_of(&descriptors[fd]);
    return state == RECORDED || state == HELD_BACK ? &descriptors[fd] : NULL;
}

struct descriptor *descriptor_adopt(int fd, const void *caller)
{
    return is_observed() ? learn(fd, caller, NULL) : NULL;
}

static __attribute__((noinline)) void start_recording(void)
{
    if (instr_inside_measurement() || !is_own_process())
        return;
    instr_location_number();
    may_start = false;
}

static void record(struct instr_io_file *file, struct instr_io_function *function,
                   const void *caller, uint64_t bytes, uint64_t start, uint64_t end)
{
    if (__builtin_expect(may_start, 0))
        start_recording();
    instr_io_record(function, caller, file, bytes, start, end);
}

/* Returns whether the stream has become worth recording. This call then gets all its bytes. */
static bool release(struct descriptor *descriptor, uint64_t *bytes, uint64_t ticks)
{
    if (!is_observed() || instr_inside_mpi())
        return false;
    uint64_t all_bytes = atomic_fetch_add(&descriptor->held_bytes, *bytes) + *bytes;
    uint64_t all_ticks = atomic_fetch_add(&descriptor->held_ticks, ticks) + ticks;
    if (*bytes == 0 || (all_bytes < BULK_BYTES && all_ticks < instr_ticks_per_second() / BULK_PART))
        return false;
    atomic_store(&descriptor->is_bulk, true);
    atomic_store(&descriptor->state, RECORDED);
    *bytes = atomic_exchange(&descriptor->held_bytes, 0);
    return true;
}

static __attribute__((noinline)) void record_with_care(struct descriptor *descriptor,
                                                       struct instr_io_function *function,
                                                       const void *caller, uint64_t bytes,
                                                       uint64_t start, uint64_t end)
{
    int fd = (int)(descriptor - descriptors);
    if (end > atomic_load(&descriptor->doubt_time) && is_observed() && !descriptor_is_unchanged(fd))
        descriptor_forget(fd);
    if (state_of(descriptor) == UNKNOWN)
        descriptor_adopt(fd, caller);
    if (state_of(descriptor) == RECORDED ||
        (state_of(descriptor) == HELD_BACK && release(descriptor, &bytes, end - start)))
        record(atomic_load(&descriptor->file), function, caller, bytes, start, end);
}

void descriptor_record(struct descriptor *descriptor, struct instr_io_function *function,
                       const void *caller, uint64_t bytes, uint64_t start)
{
    uint64_t end = start ? instr_now() : 0;
    if (state_of(descriptor) != RECORDED || may_start ||
        end > atomic_load_explicit(&descriptor->doubt_time, memory_order_relaxed))
        record_with_care(descriptor, function, caller, bytes, start, end);
    else
        instr_io_record(function, caller,
                        atomic_load_explicit(&descriptor->file, memory_order_relaxed), bytes, start,
                        end);
}

uint64_t descriptor_opening(void)
{
    return io_is_on && is_observed() ? instr_now() : 0;
}

int descriptor_opened(int fd, int flags, struct instr_io_function *function, const void *caller,
                      uint64_t start)
{
    if ((unsigned)descriptor_forget(fd) >= MOST_DESCRIPTORS || !start)
        return fd;
    uint64_t end = instr_now();
    const struct descriptor *descriptor = learn(fd, caller, &flags);
    if (descriptor)
        record(atomic_load(&descriptor->file), function, caller, 0, start, end);
    return fd;
}

/* Once the descriptor is closed, another thread may get its number. So it is forgotten before. */
struct closing descriptor_closing(int fd)
{
    struct closing closing = {0};
    if ((unsigned)fd < MOST_DESCRIPTORS && state_of(&descriptors[fd]) == RECORDED &&
        is_observed() && is_own_process())
        closing = (struct closing){atomic_load(&descriptors[fd].file), instr_now()};
    descriptor_forget(fd);
    return closing;
}

void descriptor_closed(struct closing closing, struct instr_io_function *function,
                       const void *caller)
{
    if (closing.file)
        record(closing.file, function, caller, 0, closing.start, instr_now());
}

int descriptor_forget(int fd)
{
    if ((unsigned)fd < MOST_DESCRIPTORS && state_of(&descriptors[fd]) != UNKNOWN)
        atomic_store(&descriptors[fd].state, UNKNOWN);
    return fd;
}

void descriptors_forget(unsigned first, unsigned last)
{
    for (unsigned fd = first, end = atomic_load(&end_of_known); fd <= last && fd < end; fd++)
        descriptor_forget((int)fd);
}
