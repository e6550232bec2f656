/* Known call stacks. main calls each case_X, whose time goes to a function that only it reaches.
 * The arguments are two builds of replaced.c. */
#define _GNU_SOURCE
#include "ticks.h"

#include <alloca.h>
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

static double seconds;

#define KEPT __attribute__((noinline))
#define REPEAT for (double until = thread_seconds() + seconds; thread_seconds() < until;)
#define LEAF(name)                  \
    KEPT void name(void)            \
    {                               \
        SPIN(seconds)               \
        __asm__("" : : "r"(#name)); \
    }

LEAF(in_alloca)
LEAF(in_realigned)
LEAF(in_recursion)
LEAF(in_handler)
LEAF(in_context)
LEAF(in_thread)

KEPT void case_alloca(size_t size)
{
    void *block = alloca(size);
    __asm__ volatile("" : : "r"(block) : "memory");
    in_alloca();
}

/* Spans several pages, and needs a second register for its frame. */
KEPT void case_realigned(size_t size)
{
    _Alignas(256) char fixed[20000];
    char varying[size];
    __asm__ volatile("" : : "r"(fixed), "r"(varying) : "memory");
    in_realigned();
}

/* Most samples fall into a prologue, an epilogue or the linker's stub. */
KEPT long in_prologue(const char *text)
{
    return strtol(text, NULL, 10) + strtol(text + 1, NULL, 10);
}

KEPT void case_prologue(void)
{
    static char text[] = "1";
    REPEAT
    for (int i = 0; i < 20000; i++)
        __asm__ volatile("" : : "r"(in_prologue(text)));
}

KEPT void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > 0)
        descend(depth - 1);
    else
        in_recursion();
    __asm__ volatile("");
}

KEPT void case_recursion(void)
{
    descend(200);
}

KEPT void handle(int number)
{
    (void)number;
    in_handler();
}

KEPT void case_signal(void)
{
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
}

KEPT int in_comparison(const void *left, const void *right)
{
    for (volatile int turn = 0; turn < 1000; turn++) {
    }
    return *(const int *)left - *(const int *)right;
}

KEPT void case_qsort(void)
{
    static int numbers[100];
    REPEAT qsort(numbers, 100, sizeof *numbers, in_comparison);
}

KEPT void case_context(void)
{
    static char stack[64 << 10];
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, in_context, 0);
    swapcontext(&outer, &inner);
}

KEPT void *case_thread(void *unused)
{
    in_thread();
    return unused;
}

#ifdef __x86_64__
/* Each pushes a word. One has no table. That of the next leads to code which follows no call, and
 * that of the last to memory which cannot be read. */
#define ROUTINE(name, begin, push, end)                                                         \
    void name(long turns);                                                                      \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" begin "\n" push \
            "\n1: dec %rdi\njnz 1b\npop %rax\nret\n" end "\n.size " #name ", . - " #name)

ROUTINE(in_tableless, "", "push %rax", "");
ROUTINE(in_miscounted, ".cfi_startproc", "lea case_thread+1(%rip), %rax\npush %rax",
        ".cfi_endproc");
ROUTINE(in_misplaced, ".cfi_startproc", "push %rax\nmov $-4096, %rsi\n.cfi_def_cfa %rsi, 8",
        ".cfi_endproc");

KEPT void case_assembly(void)
{
    REPEAT in_tableless(1000000);
    REPEAT in_miscounted(1000000);
    REPEAT in_misplaced(1000000);
}
#else
#define case_assembly() ((void)0)
#endif

#define PLUGIN_CASE(name)                                               \
    KEPT void name(const char *path)                                    \
    {                                                                   \
        void *library = dlopen(path, RTLD_NOW);                         \
        void *function = library ? dlsym(library, "run_plugin") : NULL; \
        if (!function)                                                  \
            errx(1, #name " finds no plugin");                          \
        REPEAT((void (*)(long))function)(200000);                       \
        dlclose(library);                                               \
    }

PLUGIN_CASE(case_first_plugin)
PLUGIN_CASE(case_second_plugin)

int main(int argc, char **argv)
{
    seconds = seconds_to_be_named();
    case_alloca((size_t)argc * 1000);
    case_realigned((size_t)argc * 100);
    case_prologue();
    case_recursion();
    case_signal();
    case_qsort();
    case_context();
    case_assembly();
    if (argc == 3) { /* mostly at the same address */
        case_first_plugin(argv[1]);
        case_second_plugin(argv[2]);
    }
    pthread_t thread;
    return pthread_create(&thread, NULL, case_thread, NULL) || pthread_join(thread, NULL);
}
