/* Conjugate gradients on the 2-D Poisson problem, once with an assembled matrix and once with the
 * stencil itself. Both do the same arithmetic, but the matrix moves five times the bytes.
 *
 *     instr-cc -O2 cg-poisson.c -o cg-poisson -lm
 *     INSTR_SUMMARY=1 mpirun -n 2 ./cg-poisson [SIDE [ITERATIONS]]
 *
 * With N = SIDE * SIDE unknowns and K iterations, the flops of each stage over all ranks are:
 *
 *     MatMult   9 N K         five products and four sums a point
 *     VecDot    2 N (2 K + 1)
 *     VecAXPY   2 N (2 K)
 *     VecAYPX   2 N K
 *
 * Each rank owns a band of rows. A vector has a frame of zeros around its band, which is the
 * boundary condition; the frame's first and last row receive the neighbours' values. */
#include <instr/instr.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { STENCIL_POINTS = 5, LONGEST_SIDE = 20000 };

static int side, rows, stride, below, above;
static double points; /* on this rank */
static instr_event *mat_mult, *halo, *vec_dot, *vec_axpy, *vec_aypx;

/* Compressed sparse rows. */
static struct {
    int *starts, *columns;
    double *values;
} matrix;

static void *allocate(size_t count, size_t size)
{
    void *items = calloc(count, size);
    if (!items) {
        fputs("cg-poisson: out of memory\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    return items;
}

static double *new_vector(void)
{
    return allocate((size_t)(rows + 2) * stride, sizeof(double));
}

static inline int at(int row, int column)
{
    return (row + 1) * stride + column + 1;
}

static void assemble(void)
{
    const int offsets[STENCIL_POINTS] = {0, -stride, -1, 1, stride};
    size_t count = (size_t)rows * side;
    matrix.starts = allocate(count + 1, sizeof *matrix.starts);
    matrix.columns = allocate(STENCIL_POINTS * count, sizeof *matrix.columns);
    matrix.values = allocate(STENCIL_POINTS * count, sizeof *matrix.values);
    int entry = 0;
    for (int point = 0; point < rows * side; point++) {
        for (int k = 0; k < STENCIL_POINTS; k++, entry++) {
            matrix.columns[entry] = at(point / side, point % side) + offsets[k];
            matrix.values[entry] = k == 0 ? 4 : -1;
        }
        matrix.starts[point + 1] = entry;
    }
}

/* Moves a row start, x and y for each point, and a value and a column for each entry. */
static void apply_matrix(const double *x, double *y)
{
    const int *start = matrix.starts;
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < side; j++, start++) {
            double sum = matrix.values[*start] * x[matrix.columns[*start]];
            for (int entry = start[0] + 1; entry < start[1]; entry++)
                sum += matrix.values[entry] * x[matrix.columns[entry]];
            y[at(i, j)] = sum;
        }
    }
    instr_log_flops(9 * points);
    instr_log_bytes((20 + 12 * STENCIL_POINTS) * points);
}

/* The weights are variables, as those of a real problem would be. Moves only x and y. */
static void apply_stencil(const double *restrict x, double *restrict y)
{
    static volatile double weights[STENCIL_POINTS] = {4, -1, -1, -1, -1};
    double centre = weights[0], south = weights[1], west = weights[2], east = weights[3],
           north = weights[4];
    for (int i = 0; i < rows; i++)
        for (int k = at(i, 0); k < at(i, side); k++)
            y[k] = centre * x[k] + south * x[k - stride] + west * x[k - 1] + east * x[k + 1] +
                   north * x[k + stride];
    instr_log_flops(9 * points);
    instr_log_bytes(16 * points);
}

static void exchange_halo(double *x)
{
    instr_event_begin(halo);
    MPI_Sendrecv(x + at(0, 0), side, MPI_DOUBLE, below, 0, x + at(rows, 0), side, MPI_DOUBLE, above,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(x + at(rows - 1, 0), side, MPI_DOUBLE, above, 1, x + at(-1, 0), side, MPI_DOUBLE,
                 below, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    instr_event_end(halo);
}

static double dot(const double *x, const double *y)
{
    instr_event_begin(vec_dot);
    double sum = 0;
    for (int i = 0; i < rows; i++)
        for (int k = at(i, 0); k < at(i, side); k++)
            sum += x[k] * y[k];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    instr_log_flops(2 * points);
    instr_log_bytes((x == y ? 8 : 16) * points);
    instr_event_end(vec_dot);
    return sum;
}

/* y += a x */
static void axpy(double *restrict y, double a, const double *restrict x)
{
    instr_event_begin(vec_axpy);
    for (int i = 0; i < rows; i++)
        for (int k = at(i, 0); k < at(i, side); k++)
            y[k] += a * x[k];
    instr_log_flops(2 * points);
    instr_log_bytes(24 * points);
    instr_event_end(vec_axpy);
}

/* y = x + a y */
static void aypx(double *restrict y, double a, const double *restrict x)
{
    instr_event_begin(vec_aypx);
    for (int i = 0; i < rows; i++)
        for (int k = at(i, 0); k < at(i, side); k++)
            y[k] = x[k] + a * y[k];
    instr_log_flops(2 * points);
    instr_log_bytes(24 * points);
    instr_event_end(vec_aypx);
}

/* Solves for a right-hand side of ones. Returns the norm of the residual. */
static double solve(const char *stage, void (*apply)(const double *, double *), int iterations)
{
    double *x = new_vector(), *r = new_vector(), *p = new_vector(), *q = new_vector();
    for (int i = 0; i < rows; i++)
        for (int k = at(i, 0); k < at(i, side); k++)
            r[k] = p[k] = q[k] = 1;

    instr_stage_push(instr_stage_register(stage));
    double squared = dot(r, r);
    for (int i = 0; i < iterations && squared > 0; i++) {
        exchange_halo(p);
        instr_event_begin(mat_mult);
        apply(p, q);
        instr_event_end(mat_mult);
        double step = squared / dot(p, q), before = squared;
        axpy(x, step, p);
        axpy(r, -step, q);
        squared = dot(r, r);
        aypx(p, squared / before, r);
    }
    instr_stage_pop();

    free(x);
    free(r);
    free(p);
    free(q);
    return sqrt(squared);
}

/* Returns 0 for anything but a number from 1 to `most`. */
static int parse_count(const char *text, int most)
{
    char *end;
    long count = strtol(text, &end, 10);
    return *end || count < 1 || count > most ? 0 : (int)count;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    side = argc > 1 ? parse_count(argv[1], LONGEST_SIDE) : 2000;
    int iterations = argc > 2 ? parse_count(argv[2], 1000000) : 50;
    if (side < size || iterations == 0) {
        if (rank == 0)
            fprintf(stderr, "usage: cg-poisson [SIDE [ITERATIONS]], with SIDE from %d to %d\n",
                    size, LONGEST_SIDE);
        MPI_Finalize();
        return 2;
    }

    rows = side / size + (rank < side % size);
    stride = side + 2;
    points = (double)rows * side;
    below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    above = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    mat_mult = instr_event_register("MatMult");
    halo = instr_event_register("Halo");
    vec_dot = instr_event_register("VecDot");
    vec_axpy = instr_event_register("VecAXPY");
    vec_aypx = instr_event_register("VecAYPX");

    assemble();
    double assembled = solve("Assembled", apply_matrix, iterations);
    double matrix_free = solve("Matrix-free", apply_stencil, iterations);
    if (rank == 0)
        printf("residual after %d iterations: %.6e assembled, %.6e matrix-free\n", iterations,
               assembled, matrix_free);
    free(matrix.starts);
    free(matrix.columns);
    free(matrix.values);
    MPI_Finalize();
    return 0;
}
