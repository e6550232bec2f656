#include "common/clock.h"

#include "common/input.h"

#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

bool instr_counter_is_safe(void)
{
#if defined(__x86_64__)
    /* The kernel withdraws the counter from this list when it finds it out of step. */
    char sources[256];
    instr_read_kernel_file("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                           sources, sizeof sources);
    enum { POWER_LEAF = 7, INVARIANT_TSC = 1 << 8 };
    unsigned eax, ebx, ecx, edx;
    return (!sources[0] || strstr(sources, "tsc")) &&
           __get_cpuid(0x80000000u + POWER_LEAF, &eax, &ebx, &ecx, &edx) && edx & INVARIANT_TSC;
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

/* Of several tries, keeps the one that was interrupted least. */
uint64_t instr_read_both_clocks(bool uses_counter, uint64_t *nanoseconds)
{
    uint64_t ticks = *nanoseconds = instr_monotonic_nanoseconds(), shortest = UINT64_MAX;
    for (int try = 0; uses_counter && try < 4; try++) {
        uint64_t before = instr_clock_read_counter();
        uint64_t now = instr_monotonic_nanoseconds();
        uint64_t length = instr_clock_read_counter() - before;
        if (length < shortest) {
            shortest = length;
            ticks = before + length / 2;
            *nanoseconds = now;
        }
    }
    return ticks;
}
