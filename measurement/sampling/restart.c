/* A timer does not wake a thread. But an ignored signal such as SIGCHLD may, and the kernel then
 * goes back to sleep by repeating the call, unless a handler runs just then. Where the program has
 * handlers of its own, the EINTR may be theirs, and so it stays. */
#include "measurement/sampling/restart.h"

#include "measurement/interpose/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#ifdef __x86_64__

enum { MOVE_SIZE = 5, CALL_SIZE = 2 };

static bool is_wait(long call)
{
    return call == SYS_nanosleep || call == SYS_clock_nanosleep || call == SYS_poll ||
           call == SYS_ppoll || call == SYS_select || call == SYS_pselect6 || call == SYS_pause ||
           call == SYS_rt_sigsuspend || call == SYS_futex;
}

/* The call's number is gone from its register, and only the code still knows it: mov $N, %eax. */
static bool is_wait_at(const uint8_t *code)
{
    enum { MOVE = 0xb8 };
    uint32_t call;
    memcpy(&call, code + 1, sizeof call);
    return code[0] == MOVE && is_wait(call) && memcmp(code + MOVE_SIZE, "\x0f\x05", CALL_SIZE) == 0;
}

/* The kernel may also have prepared the repetition already, and forgets it as our handler returns.
 */
bool instr_restart_wait(ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    bool has_failed = registers[REG_RAX] == -EINTR;
    greg_t start = registers[REG_RIP] - MOVE_SIZE - (has_failed ? CALL_SIZE : 0);
    bool is_in_one_page = start / INSTR_PAGE == (registers[REG_RIP] + 1) / INSTR_PAGE;
    if (!(has_failed || registers[REG_RAX] == SYS_restart_syscall) || !is_in_one_page ||
        !is_wait_at((const uint8_t *)start) || (has_failed && instr_signals_may_interrupt()))
        return false;
    registers[REG_RIP] = start;
    return true;
}

#else

/* The result has replaced the call's first argument. */
bool instr_restart_wait(ucontext_t *context)
{
    (void)context;
    return false;
}

#endif
