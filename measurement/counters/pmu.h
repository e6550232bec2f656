/* What the kernel says of the processor's performance monitoring units. */
#pragma once

#define INSTR_PMU_DIRECTORY "/sys/bus/event_source/devices"

enum instr_pmu_state {
    INSTR_PMU_NONE,
    INSTR_PMU_USABLE,
    /* Two kinds of core. An event counts on one kind only, and is silent while a thread is on the
     * other. A process that is bound to Intel's performance cores is USABLE instead. */
    INSTR_PMU_MIXED,
};

/** Judges for the calling thread's affinity. */
enum instr_pmu_state instr_pmu_state(const char *directory);
