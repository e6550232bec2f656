/* Our handler stands in for the default action, and for nothing else. The program's own handlers
 * are installed as they are, since every way out of them leads back to us: exit, _exit, abort, or
 * the default action restored. There are two exceptions, which go through a relay: the kernel
 * restores the default itself for SA_RESETHAND, and abort does when a handler of SIGABRT returns.
 * The kernel also takes the default action of SIGSEGV when the stack has no room for its handler.
 */
#include "measurement/interpose/signals.h"

#include "measurement/api/next.h"
#include "measurement/interpose/exits.h"
#include "measurement/process/ending.h"
#include "common/thread_id.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIGNAL_STACK_SIZE = 256 << 10, SMALLEST_SIGNAL_FRAME = 1 << 10 };

static const bool is_fatal[NSIG] = {
    [SIGHUP] = true,  [SIGINT] = true,  [SIGQUIT] = true, [SIGILL] = true,  [SIGTRAP] = true,
    [SIGABRT] = true, [SIGBUS] = true,  [SIGFPE] = true,  [SIGUSR1] = true, [SIGSEGV] = true,
    [SIGUSR2] = true, [SIGPIPE] = true, [SIGALRM] = true, [SIGTERM] = true, [SIGXCPU] = true,
    [SIGXFSZ] = true, [SIGSYS] = true,
};

static atomic_bool is_watching, has_had_handler;

/* What the program asked for, where one of our handlers is installed in its place. */
static struct sigaction asked[NSIG];

static struct {
    atomic_int number; /* 0 for none */
    int first_number;  /* stays after the loan */
    instr_signal_handler *handler;
    instr_signal_returner *give_back;
    bool is_added_to_mask[NSIG]; /* of the program's handler for that signal */
} borrowed;

/* The signal stack that we gave this thread. The program may have put its own in its place. */
static INSTR_TLS void *own_stack;

INSTR_NEXT(sigaction)
INSTR_NEXT(sigaltstack)
INSTR_NEXT(signal)
INSTR_NEXT(sysv_signal)

/* It arrives again when our handler returns, with its original place and cause. */
static void repeat(int number, siginfo_t *info)
{
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), instr_thread_id(), number, info) < 0)
        raise(number);
}

static void on_fatal(int number, siginfo_t *info, void *context)
{
    (void)context;
    instr_ending_crash(number);
    next_sigaction()(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    repeat(number, info);
}

static void stand_in(int number);

static void relay(int number, siginfo_t *info, void *context)
{
    struct sigaction action = asked[number];
    if (action.sa_flags & SA_RESETHAND)
        stand_in(number);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
    if (number == SIGABRT)
        instr_ending_save(INSTR_ENDED_SIGNAL, number);
}

static struct sigaction with_relay(int number, struct sigaction action)
{
    if (action.sa_flags & SA_RESETHAND || number == SIGABRT) {
        action.sa_sigaction = relay;
        action.sa_flags |= SA_SIGINFO;
    }
    return action;
}

static bool has_overflowed(const ucontext_t *context)
{
#if defined __x86_64__
    uintptr_t top = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined __aarch64__
    uintptr_t top = context->uc_mcontext.sp;
#else
    uintptr_t top = (uintptr_t)&context;
#endif
    return !instr_is_readable(top - SMALLEST_SIGNAL_FRAME);
}

/* Comes ahead of a handler that needs the thread's own stack, as those of Open MPI and gfortran do.
 * If that can run, we step aside, so it runs where it would without us. */
static void on_first_fault(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    if (has_overflowed(context)) {
        on_fatal(number, info, context);
    } else {
        struct sigaction action = with_relay(number, asked[number]);
        next_sigaction()(number, &action, NULL);
        repeat(number, info);
    }
    errno = saved_errno;
}

static bool is_ours(const struct sigaction *action)
{
    return action->sa_sigaction == on_fatal || action->sa_sigaction == relay ||
           action->sa_sigaction == on_first_fault ||
           (borrowed.handler && action->sa_sigaction == borrowed.handler);
}

/* Looks at what is installed for a signal, and takes its place if we need to. */
static void stand_in(int number)
{
    int saved_errno = errno;
    struct sigaction present;
    if (next_sigaction()(number, NULL, &present) == 0 && !is_ours(&present) &&
        present.sa_handler != SIG_IGN) {
        /* A host whose calls we do not see might call on_first_fault from a handler of its own. */
        bool may_lack_stack =
            number == SIGSEGV && !(present.sa_flags & SA_ONSTACK) && instr_exits_are_seen();
        struct sigaction ours = with_relay(number, present);
        if (present.sa_handler == SIG_DFL || may_lack_stack) {
            ours.sa_sigaction = present.sa_handler == SIG_DFL ? on_fatal : on_first_fault;
            ours.sa_flags =
                SA_SIGINFO | SA_ONSTACK |
                (present.sa_handler == SIG_DFL ? SA_RESTART : present.sa_flags & SA_RESTART);
            sigfillset(&ours.sa_mask);
        }
        if (is_ours(&ours)) {
            asked[number] = present;
            next_sigaction()(number, &ours, NULL);
        }
    }
    errno = saved_errno;
}

static bool is_watched(int number)
{
    return number > 0 && number < NSIG && is_fatal[number] && atomic_load(&is_watching);
}

void instr_signals_watch(void)
{
    /* A container's first process survives the signals that it does not handle. */
    if (getpid() == 1 || atomic_exchange(&is_watching, true))
        return;
    for (int number = 1; number < NSIG; number++)
        if (is_fatal[number])
            stand_in(number);
}

static bool is_function(sighandler_t handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

static bool install_borrowed(int number)
{
    struct sigaction present;
    if (next_sigaction()(number, NULL, &present) < 0 || is_function(present.sa_handler))
        return false;
    struct sigaction ours = {.sa_sigaction = borrowed.handler,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* sigfillset spares the C library's two. The one for setuid asks for the signal stack, and
     * would overwrite our frame there while we have room elsewhere. The other would cancel us. */
    memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask);
    asked[number] = present;
    return next_sigaction()(number, &ours, NULL) == 0;
}

bool instr_signals_borrow(int number, instr_signal_handler *handler,
                          instr_signal_returner *give_back)
{
    borrowed.first_number = number;
    borrowed.handler = handler;
    borrowed.give_back = give_back;
    atomic_store(&borrowed.number, install_borrowed(number) ? number : 0);
    return atomic_load(&borrowed.number) != 0;
}

static bool is_borrowed(int number)
{
    return number > 0 && number == atomic_load(&borrowed.number);
}

/* A child of vfork shares our variables with its parent, and so must not change them. */
static bool owns_variables(void)
{
    return !instr_process.pid || instr_process.pid == getpid();
}

void instr_signals_give_back(const char *reason)
{
    if (!owns_variables() || !atomic_exchange(&borrowed.number, 0))
        return;
    int saved_errno = errno;
    borrowed.give_back(reason);
    errno = saved_errno;
}

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGABRT || number == SIGTRAP;
}

bool instr_signals_may_interrupt(void)
{
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (!is_fault(number) && next_sigaction()(number, NULL, &action) == 0 &&
            is_function(action.sa_handler) && (!is_ours(&action) || action.sa_sigaction == relay))
            return true;
    return atomic_load(&has_had_handler);
}

static void precede_change(int number, sighandler_t handler)
{
    if (is_function(handler) && !is_fault(number))
        atomic_store(&has_had_handler, true);
    if (is_borrowed(number) && is_function(handler))
        instr_signals_give_back("the program installed a handler for SIGURG");
}

static void follow_change(int number, bool has_wider_mask)
{
    if (!owns_variables())
        return;
    borrowed.is_added_to_mask[number] = has_wider_mask;
    if (is_watched(number))
        stand_in(number);
    else if (is_borrowed(number))
        install_borrowed(number);
}

/* The program's signal stack may have room for this handler, but not for a second frame. */
static bool must_not_be_interrupted(const struct sigaction *action)
{
    int number = atomic_load(&borrowed.number);
    return number && action->sa_flags & SA_ONSTACK && is_function(action->sa_handler) &&
           !sigismember(&action->sa_mask, number) && owns_variables();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
INSTR_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (action)
        precede_change(number, action->sa_handler);
    struct sigaction wider;
    if (action && must_not_be_interrupted(action)) {
        wider = *action;
        sigaddset(&wider.sa_mask, borrowed.first_number);
        action = &wider;
    }
    int result = next_sigaction()(number, action, previous);
    if (result != 0)
        return result;
    if (previous && is_ours(previous))
        *previous = asked[number];
    if (previous && borrowed.is_added_to_mask[number])
        sigdelset(&previous->sa_mask, borrowed.first_number);
    if (action)
        follow_change(number, action == &wider);
    return 0;
}

static sighandler_t after_signal_call(int number, sighandler_t previous)
{
    if (previous == SIG_ERR)
        return previous;
    if (is_ours(&(struct sigaction){.sa_handler = previous}))
        previous = asked[number].sa_handler;
    follow_change(number, false);
    return previous;
}

INSTR_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    precede_change(number, handler);
    return after_signal_call(number, next_signal()(number, handler));
}

INSTR_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    precede_change(number, handler);
    return after_signal_call(number, next_sysv_signal()(number, handler));
}

/* What `signal` means in a program that is compiled as strict ISO C. */
INSTR_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    precede_change(number, handler);
    return after_signal_call(number, next_sysv_signal()(number, handler));
}

static void install_own_stack(void)
{
    next_sigaltstack()(&(stack_t){.ss_sp = own_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

#ifndef __SANITIZE_THREAD__ /* which calls it before it is ready to check us */
/* The kernel accepts a stack that is too small for its own frame, and kills the process later. */
static bool is_cramped(const stack_t *stack)
{
    enum { AUXILIARY_FRAME_SIZE = 51, USUAL_FRAME = 3584, OUR_FRAMES = 1024 };
    int saved_errno = errno;
    size_t frame = MAX(getauxval(AUXILIARY_FRAME_SIZE), USUAL_FRAME);
    errno = saved_errno;
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size < frame + OUR_FRAMES;
}

/* A library may install a stack of its own only if it finds none. */
INSTR_EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    if (stack && atomic_load(&borrowed.number) && is_cramped(stack))
        instr_signals_give_back("the program installed a signal stack that is too small for it");
    bool disables = stack && stack->ss_flags & SS_DISABLE;
    int result = next_sigaltstack()(stack, previous);
    if (result != 0 || !instr_process_is_ready() || !own_stack)
        return result;
    if (previous && previous->ss_sp == own_stack)
        *previous = (stack_t){.ss_flags = SS_DISABLE};
    if (disables)
        install_own_stack();
    return result;
}
#endif
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void instr_signals_add_stack(void **stack)
{
    stack_t present;
    if (own_stack || (!atomic_load(&is_watching) && !atomic_load(&borrowed.number)))
        return;
    own_stack = *stack = *stack ? *stack : instr_pages_new(SIGNAL_STACK_SIZE);
    if (own_stack && next_sigaltstack()(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        install_own_stack();
}

void instr_signals_remove_stack(const void *stack)
{
    stack_t present;
    if (!stack || stack != own_stack)
        return;
    own_stack = NULL;
    if (next_sigaltstack()(NULL, &present) == 0 && present.ss_sp == stack)
        next_sigaltstack()(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
