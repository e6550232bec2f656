/* Wait at Finalize: the other ranks wait 300 ms in MPI_Finalize for rank 0. */
#include "example.h"

int main(int argc, char **argv)
{
    if (start(&argc, &argv) == 0)
        work(DELAY);
    MPI_Finalize();
    return 0;
}
