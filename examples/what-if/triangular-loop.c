/* Later rows cost more, so a static schedule gives the last thread the most. Four threads.
 * --what-if balance=row */
#include "example.h"

enum { ROWS = 8, THREADS = 4 };

STEP static void row(int index)
{
    busy(70 * (index + 1));
}

int main(int argc, char **argv)
{
    bool pairs_rows = is_fixed(argc, argv);
#pragma omp parallel for num_threads(THREADS) schedule(static)
    for (int i = 0; i < ROWS; i++)
        row(!pairs_rows ? i : i % 2 ? ROWS - 1 - i / 2 : i / 2);
    return 0;
}
