#include "measurement/api/clock.h"

#include "common/clock.h"
#include "common/input.h"
#include "common/variables.h"
#include "measurement/process/process.h"
#include "measurement/process/shelter.h"
#include "measurement/record/calibration.h"

#include <string.h>
#include <unistd.h>
#define NANOSECONDS_PER_SECOND 1000000000u

/* Two readings this far apart give the rate to about 0.1%. */
enum { SHORTEST_BASELINE_NS = 50000 };

bool instr_clock_is_counter;

static atomic_bool is_chosen;
static struct instr_clock_def origin;
static _Atomic uint64_t calibrated_age;

#if defined(__aarch64__)
#define COUNTER INSTR_TICKS_CNTVCT
#else
#define COUNTER INSTR_TICKS_TSC
#endif

static struct instr_clock_def read_both(enum instr_clock_source source)
{
    bool uses_counter = source != INSTR_TICKS_MONOTONIC;
    struct instr_clock_def both = {.source = source,
                                   .frequency = uses_counter ? 0 : NANOSECONDS_PER_SECOND};
    both.ticks = instr_read_both_clocks(uses_counter, &both.nanoseconds);
    return both;
}

static void choose(void *unused)
{
    (void)unused;
    static instr_lock lock;
    instr_lock_take(&lock);
    if (!atomic_load(&is_chosen)) {
        bool plain = instr_variable_is(INSTR_VAR_CLOCK, "monotonic") || !instr_counter_is_safe();
        origin = read_both(plain ? INSTR_TICKS_MONOTONIC : COUNTER);
        __atomic_store_n(&instr_clock_is_counter, origin.source != INSTR_TICKS_MONOTONIC,
                         __ATOMIC_RELAXED);
        atomic_store(&is_chosen, true);
    }
    instr_lock_drop(&lock);
}

uint64_t instr_clock_start(void)
{
    if (!atomic_load(&is_chosen) && instr_process_is_ready())
        instr_call_with_room(choose, NULL);
    return origin.ticks;
}

uint64_t instr_clock_read_slowly(void)
{
    instr_clock_start();
    return instr_ticks_of(origin.source != INSTR_TICKS_MONOTONIC);
}

uint32_t instr_clock_source(void)
{
    return origin.source;
}

const char *instr_clock_name(void)
{
    return origin.source == INSTR_TICKS_MONOTONIC ? "CLOCK_MONOTONIC" : "the cycle counter";
}

static struct instr_clock_def read_after_baseline(void)
{
    instr_clock_start();
    struct instr_clock_def now;
    do
        now = read_both(origin.source);
    while (!now.frequency && now.nanoseconds - origin.nanoseconds < SHORTEST_BASELINE_NS);
    return now;
}

uint64_t instr_ticks_per_second(void)
{
    struct instr_clock_def now = read_after_baseline();
    if (now.frequency)
        return now.frequency;
    return (uint64_t)((unsigned __int128)(now.ticks - origin.ticks) * NANOSECONDS_PER_SECOND /
                      (now.nanoseconds - origin.nanoseconds));
}

uint64_t instr_clock_identity(void)
{
    instr_clock_start();
    INSTR_SHELTERED(shelter);
    char text[256];
    instr_read_kernel_file("/proc/sys/kernel/random/boot_id", text, sizeof text);
    if (!text[0])
        gethostname(text, sizeof text - 1);
    uint64_t identity = instr_hash(instr_hash_bytes(text, strlen(text)) ^ origin.source);
    if (origin.source == INSTR_TICKS_MONOTONIC) {
        instr_read_kernel_file("/proc/self/timens_offsets", text, sizeof text);
        identity = instr_hash(identity ^ instr_hash_bytes(text, strlen(text)));
    }
    return identity;
}

void instr_calibration_begin(void)
{
    instr_clock_start();
    instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_CLOCK, .clock = origin});
}

void instr_calibration_add(void)
{
    struct instr_clock_def now = read_after_baseline();
    atomic_store(&calibrated_age, now.ticks - origin.ticks);
    instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_CLOCK, .clock = now});
}

void instr_calibration_refresh(void)
{
    if ((instr_now() - origin.ticks) / 2 > atomic_load(&calibrated_age))
        instr_calibration_add();
}
