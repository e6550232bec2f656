/* Steady heat in a plate, by Jacobi iteration on rows of a grid that are shared among MPI ranks.
 *
 * The plate is a right triangle with a hot short side, so row i has i cells. Giving every rank the
 * same number of rows looks fair, but leaves the last rank with far more cells than the first, and
 * the others wait for it in every iteration. With --balanced every rank gets the same number of
 * cells instead. The result is the same either way.
 *
 *     jacobi [--balanced] [ROWS [ITERATIONS]]
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps a step of the solver visible in a profile, however small the optimiser finds it. */
#define STEP __attribute__((noinline))

enum { HALO_TAG = 1, MAX_ROWS = 30000 };

static const double HOT = 100.0;
static const double TOLERANCE = 1e-6;

/* One rank's rows, first to last - 1, stored between two halo rows. */
struct slab {
    int rows;
    int first, last;
    int above, below; /* the neighbouring ranks */
    double *now, *next;
};

static double *row_of(const struct slab *slab, double *grid, int row)
{
    return grid + (size_t)(row - slab->first + 1) * (size_t)(slab->rows + 2);
}

static int first_row_by_rows(int rows, int rank, int ranks)
{
    return 1 + (int)((long)rows * rank / ranks);
}

static int first_row_by_cells(int rows, int rank, int ranks)
{
    long cells_before = (long)rows * (rows + 1) / 2 * rank / ranks;
    int row = 1;
    for (long cells = 0; cells < cells_before; row++)
        cells += row;
    return row;
}

static double *new_grid(const struct slab *slab)
{
    size_t cells = (size_t)(slab->last - slab->first + 2) * (size_t)(slab->rows + 2);
    double *grid = calloc(cells, sizeof *grid);
    if (!grid) {
        fprintf(stderr, "jacobi: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    for (int row = slab->first; row < slab->last; row++)
        row_of(slab, grid, row)[0] = HOT;
    return grid;
}

STEP static struct slab set_up(int rows, bool balanced, int rank, int ranks)
{
    int (*first_row)(int, int, int) = balanced ? first_row_by_cells : first_row_by_rows;
    struct slab slab = {
        .rows = rows,
        .first = first_row(rows, rank, ranks),
        .last = first_row(rows, rank + 1, ranks),
        .above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
        .below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL,
    };
    slab.now = new_grid(&slab);
    slab.next = new_grid(&slab);
    return slab;
}

/* Replaces each cell by the mean of its neighbours. Returns the largest change. */
STEP static double relax(struct slab *slab)
{
    double largest = 0;
    for (int row = slab->first; row < slab->last; row++) {
        const double *up = row_of(slab, slab->now, row - 1);
        const double *here = row_of(slab, slab->now, row);
        const double *down = row_of(slab, slab->now, row + 1);
        double *out = row_of(slab, slab->next, row);
        for (int column = 1; column <= row; column++) {
            out[column] = 0.25 * (up[column] + down[column] + here[column - 1] + here[column + 1]);
            double change = out[column] - here[column]; /* the plate only warms up */
            largest = change > largest ? change : largest;
        }
    }
    double *old = slab->now;
    slab->now = slab->next;
    slab->next = old;
    return largest;
}

STEP static void exchange_halos(const struct slab *slab)
{
    int width = slab->rows + 2;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(row_of(slab, slab->now, slab->first - 1), width, MPI_DOUBLE, slab->above, HALO_TAG,
              MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(row_of(slab, slab->now, slab->last), width, MPI_DOUBLE, slab->below, HALO_TAG,
              MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(row_of(slab, slab->now, slab->first), width, MPI_DOUBLE, slab->above, HALO_TAG,
              MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(row_of(slab, slab->now, slab->last - 1), width, MPI_DOUBLE, slab->below, HALO_TAG,
              MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

STEP static double largest_change(double own)
{
    double largest = 0;
    MPI_Allreduce(&own, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return largest;
}

/* Returns the number of iterations done. */
STEP static int solve(struct slab *slab, int iterations, double *change)
{
    int done = 0;
    do {
        double own = relax(slab);
        exchange_halos(slab);
        *change = largest_change(own);
    } while (++done < iterations && *change > TOLERANCE);
    return done;
}

/* The result is valid on rank 0. */
STEP static double mean_temperature(const struct slab *slab)
{
    double own = 0;
    for (int row = slab->first; row < slab->last; row++)
        for (int column = 1; column <= row; column++)
            own += row_of(slab, slab->now, row)[column];
    double sum = 0;
    MPI_Reduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    return sum / (0.5 * slab->rows * (slab->rows + 1));
}

/* Returns 0 for a word that is no number from 1 to `limit`. */
static int number(const char *word, long limit)
{
    char *end = NULL;
    long value = strtol(word, &end, 10);
    return *end == '\0' && value >= 1 && value <= limit ? (int)value : 0;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int next = 1;
    bool balanced = next < argc && strcmp(argv[next], "--balanced") == 0;
    next += balanced;
    int rows = next < argc ? number(argv[next++], MAX_ROWS) : 2000;
    int iterations = next < argc ? number(argv[next++], 1000000000) : 600;
    if (next < argc || rows < 2 * ranks || iterations == 0) {
        if (rank == 0)
            fprintf(stderr, "usage: jacobi [--balanced] [ROWS [ITERATIONS]], with %d to %d rows\n",
                    2 * ranks, MAX_ROWS);
        MPI_Finalize();
        return 2;
    }

    struct slab slab = set_up(rows, balanced, rank, ranks);
    double change = 0;
    double start = MPI_Wtime();
    int done = solve(&slab, iterations, &change);
    double seconds = MPI_Wtime() - start;
    double mean = mean_temperature(&slab);
    if (rank == 0) {
        printf("%d iterations: mean temperature %.6f, last change %.6f\n", done, mean, change);
        printf("%.2f seconds on %d ranks\n", seconds, ranks);
    }

    free(slab.now);
    free(slab.next);
    MPI_Finalize();
    return 0;
}
