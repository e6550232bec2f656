/* How far a backend's results are from the reference's, allowing for what LAPACK leaves open: the
 * order of a general matrix's eigenvalues, and a factor of modulus 1 in each eigenvector or
 * singular vector. */
#include "tools/blas/trial.h"

#include <complex.h>
#include <float.h>
#include <sys/param.h>

/* Up to here, three digits are still right. */
static const double PERTURBATION = 1e-3;

/* One operand in the memory of one attempt. */
struct side {
    const struct array *array;
    const char *data;
    const long *order; /* of the eigenvalues, or NULL */
};

static double complex element(const struct side *side, long at)
{
    return array_get(side->array, side->data, at, 0) +
           I * array_get(side->array, side->data, at, 1);
}

static long ordered(const struct side *side, long index)
{
    return side->order ? side->order[index] : index;
}

static int compare_keys(const void *left, const void *right, void *keys)
{
    return INSTR_COMPARE(creal(element(keys, *(const long *)left)),
                         creal(element(keys, *(const long *)right)));
}

static long *order_of(const struct blas_trial *trial, const char *memory)
{
    for (unsigned i = 0; i < trial->operand_count; i++) {
        struct side keys = {&trial->operands[i].array, memory + trial->operands[i].offset, NULL};
        if (!strchr(keys.array->flags, 'k') || keys.array->rows == 0)
            continue;
        long *order = instr_alloc((size_t)keys.array->rows, sizeof *order);
        for (long at = 0; at < keys.array->rows; at++)
            order[at] = at;
        qsort_r(order, (size_t)keys.array->rows, sizeof *order, compare_keys, &keys);
        return order;
    }
    return NULL;
}

static void keep_larger(struct blas_difference *worst, double error, long expected_at,
                        long found_at)
{
    error = isnan(error) ? INFINITY : error;
    if (error > worst->error)
        *worst = (struct blas_difference){
            .error = error, .expected_at = expected_at, .found_at = found_at};
}

/* Padding and inputs count too: nothing else may change. */
static struct blas_difference compare_elements(const struct side *expected,
                                               const struct side *found, double least_scale)
{
    struct blas_difference worst = {0};
    double scale = least_scale;
    for (long i = 0; i < expected->array->length; i++) {
        long at = ordered(expected, i), other = ordered(found, i);
        double complex wanted = element(expected, at), got = element(found, other);
        scale = fmax(scale, fmax(fabs(creal(wanted)), fabs(cimag(wanted))));
        if (wanted != got && !(isnan(creal(wanted)) && isnan(creal(got))))
            keep_larger(&worst, cabs(got - wanted), at, other);
    }
    worst.error = expected->array->type == 'i' && worst.error > 0 ? 1 : worst.error / scale;
    return worst;
}

/* Vectors beyond the shorter side of the matrix are any basis of what is left. */
static struct blas_difference compare_vectors(const struct blas_trial *trial,
                                              const struct side *expected, const struct side *found)
{
    const struct array *array = expected->array;
    bool are_rows = strchr(array->flags, 't') != NULL;
    long n = blas_shape_get(&trial->shape, "n", 0), m = blas_shape_get(&trial->shape, "m", n);
    long count = MIN(are_rows ? array->rows : array->columns, MIN(m, n));
    long length = are_rows ? array->columns : array->rows;
    long along = are_rows ? array->stride : 1, across = are_rows ? 1 : array->stride;

    struct blas_difference worst = {0};
    for (long v = 0; v < count; v++) {
        long first = ordered(expected, v) * across, other = ordered(found, v) * across;
        double complex phase = 0;
        for (long i = 0; i < length; i++)
            phase += conj(element(expected, first + i * along)) * element(found, other + i * along);
        phase = phase != 0 ? phase / cabs(phase) : 1;
        for (long i = 0; i < length * along; i += along)
            keep_larger(&worst,
                        cabs(element(found, other + i) - phase * element(expected, first + i)),
                        first + i, other + i);
    }
    /* Their condition is the matrix's norm over the gap between its values. */
    worst.error /= (double)MAX(MIN(m, n), 1);
    return worst;
}

double blas_trial_tolerance(const struct blas_trial *trial)
{
    double epsilon = blas_real_size(trial->shape.entry) == 4 ? FLT_EPSILON : DBL_EPSILON;
    return 16 * epsilon * sqrt((double)trial->size + 16);
}

static struct blas_difference compare_operand(const struct blas_trial *trial,
                                              const struct blas_operand *operand,
                                              struct side expected, struct side found)
{
    const char *flags = operand->array.flags;
    bool are_vectors = strpbrk(flags, "ct") != NULL;
    if (strchr(flags, 's') || (are_vectors && blas_shape_get(&trial->shape, "jobz", 'V') == 'N'))
        return (struct blas_difference){0};
    if (are_vectors)
        return compare_vectors(trial, &expected, &found);
    if (operand->argument < 0 || operand->array.length != blas_shape_get(&trial->shape, "n", 0) ||
        operand->array.type == 'i')
        expected.order = found.order = NULL;
    /* A short result may be a long sum that cancels. */
    bool is_sum = operand->array.rows * operand->array.columns < trial->size;
    return compare_elements(&expected, &found, is_sum ? sqrt((double)trial->size) / 3 : 1);
}

struct blas_difference blas_trial_compare(const struct blas_trial *trial, const char *expected,
                                          const char *found)
{
    long *expected_order = order_of(trial, expected), *found_order = order_of(trial, found);
    struct blas_difference worst = {0};
    for (unsigned i = 0; i < trial->operand_count; i++) {
        const struct blas_operand *operand = &trial->operands[i];
        struct blas_difference difference = compare_operand(
            trial, operand,
            (struct side){&operand->array, expected + operand->offset, expected_order},
            (struct side){&operand->array, found + operand->offset, found_order});
        difference.in = operand;
        worst = difference.error > worst.error ? difference : worst;
    }
    free(expected_order);
    free(found_order);
    worst.verdict = worst.error <= blas_trial_tolerance(trial) ? BLAS_CORRECT
                    : worst.error <= PERTURBATION              ? BLAS_PERTURBED
                                                               : BLAS_WRONG;
    return worst;
}
