/* Its one exported function ends in a jump, as those of FFTW do. */
#include "uneven.h"

__attribute__((noinline)) static void hidden_kernel(double seconds)
{
    WORK(seconds);
}

void uneven_enter(double seconds)
{
    hidden_kernel(seconds);
}
