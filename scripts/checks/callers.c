/* Reaches one MPI call through two stacks that differ only in a return address. It fails if
 * `instr run` does not know them again, and so unwinds them time after time. Link with -rdynamic.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unwind.h>

enum { ROUNDS = 100, MOST_UNWINDINGS = 10 };

static int unwindings;
static volatile int after_call;

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
 */
_Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn visit, void *data)
{
    unwindings++;
    return ((__typeof__(_Unwind_Backtrace) *)dlsym(RTLD_NEXT, "_Unwind_Backtrace"))(visit, data);
}

#define CALLS(name, call, mark)                      \
    __attribute__((noinline)) static void name(void) \
    {                                                \
        call;                                        \
        after_call = mark;                           \
    }
CALLS(meet, MPI_Barrier(MPI_COMM_WORLD), 1)
CALLS(left, meet(), 2)
CALLS(right, meet(), 3)

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        left();
        right();
        right();
    }
    MPI_Finalize();
    printf("%d unwindings\n", unwindings);
    return unwindings == 0 || unwindings > MOST_UNWINDINGS;
}
