#include "measurement/record/hold.h"

#include "common/clock.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread that stays inside an event for this long is stuck in a signal handler or on the disk. */
enum { PATIENCE_MICROSECONDS = 3000000 };

/* A holder that takes this long is stuck on the disk, or was to die of a signal and has not. */
enum { LONGEST_HOLD_SECONDS = 60 };

/* Absent before glibc 2.32. */
extern char __libc_single_threaded __attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */

static long membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0);
}

/* With other threads about, registering would take the kernel several milliseconds. */
void instr_hold_prepare(void)
{
    if (!&__libc_single_threaded || __libc_single_threaded)
        membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

/* Afterwards, each thread has either shown its flag or will see the gate. */
static void order_all_threads(void)
{
    bool is_alone = &__libc_single_threaded && __libc_single_threaded;
    if (is_alone || membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0)
        return;
    /* Without the kernel's help: no store waits in a processor's buffer for a millisecond. */
    for (int waited = 0; waited < 1000; waited += INSTR_PAUSE_MICROSECONDS)
        instr_pause();
}

static bool await_idle(const struct instr_thread *thread, int *patience)
{
    while (atomic_load(&thread->activity) != INSTR_IDLE) {
        if (*patience <= 0)
            return false;
        *patience -= INSTR_PAUSE_MICROSECONDS;
        instr_pause();
    }
    return true;
}

bool instr_hold_await_end(void)
{
    uint64_t deadline = instr_monotonic_nanoseconds() + LONGEST_HOLD_SECONDS * UINT64_C(1000000000);
    uint64_t waited = 0;
    while ((instr_gate() & (INSTR_GATE_ENDED | INSTR_GATE_HELD)) == INSTR_GATE_HELD) {
        if (instr_monotonic_nanoseconds() > deadline)
            return false;
        instr_pause_longer(&waited);
    }
    return true;
}

static bool close_gate(void)
{
    while (instr_hold_await_end()) {
        uint64_t gate = instr_gate() & ~(uint64_t)INSTR_GATE_HELD;
        if (gate & INSTR_GATE_ENDED)
            return false;
        if (atomic_compare_exchange_weak(&instr_process.gate, &gate, gate | INSTR_GATE_HELD))
            return true;
    }
    return false;
}

bool instr_hold_begin(struct instr_thread *own, bool is_final)
{
    /* First, since another thread that holds the gate may be waiting for this one. */
    if (is_final)
        instr_thread_repair(own);
    if (!close_gate())
        return false;
    order_all_threads();
    instr_is_holder = true;

    int patience = PATIENCE_MICROSECONDS;
    for (struct instr_thread *thread = atomic_load(&instr_process.threads); thread;
         thread = thread->previous)
        thread->is_held = thread == own || await_idle(thread, &patience);
    return true;
}

void instr_hold_end(bool has_ended)
{
    instr_is_holder = false;
    if (has_ended)
        atomic_fetch_or(&instr_process.gate, INSTR_GATE_ENDED);
    for (struct instr_thread *thread = NULL; !has_ended && instr_next_held(&thread);)
        thread->is_held = false;
    atomic_fetch_and(&instr_process.gate, ~(uint64_t)INSTR_GATE_HELD);
}

bool instr_next_held(struct instr_thread **thread)
{
    do
        *thread = *thread ? (*thread)->previous : atomic_load(&instr_process.threads);
    while (*thread && !(*thread)->is_held);
    return *thread != NULL;
}
