/* Each function's name begins with the dependence of its outer loop. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))

enum { N = 64 };

struct totals {
    int count;
    double energy;
};

struct node {
    struct node *next;
    double value;
};

double x[N * N], y[N * N], z[N * N], scratch[N], total;
int bins[8];
char letters[N];
struct node nodes[N];

KERNEL void independent_product(int n, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i * n + j] = 0;
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
}

KERNEL void independent_temporary(int n)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            scratch[j] = x[i * n + j] * 2;
        for (int j = 0; j < n; j++)
            y[i * n + j] = scratch[n - 1 - j];
    }
}

KERNEL void independent_private_sum(int n, double *sum, const double *from, double *to)
{
    for (int i = 0; i < n; i++) {
        *sum = 0;
        for (int j = 0; j < n; j++)
            *sum += from[i * n + j];
        to[i] = *sum;
    }
}

/* The optimiser passes what it loaded to the next iteration. */
KERNEL void independent_window(int n, const double *restrict from, double *restrict to)
{
    for (int i = 1; i + 1 < n; i++)
        to[i] = from[i - 1] + from[i] + from[i + 1];
}

KERNEL void anti_reads_ahead(int n, double *a)
{
    for (int i = 0; i + 1 < n; i++)
        a[i] = a[i + 1] * 2;
}

KERNEL void independent_last_wins(int n, const double *from, double *to)
{
    for (int i = 0; i < n; i++)
        to[i / 2] = from[i];
}

KERNEL void independent_backwards(int n, const double *from, double *to)
{
    for (int i = n - 1; i >= 0; i--)
        to[i] = from[3 * i] + from[0];
}

KERNEL void independent_neighbouring_bytes(int n, char *text)
{
    for (int i = 0; i < n; i++)
        text[i] = (char)(text[i] * text[i] + 1);
}

KERNEL void independent_counters(int n, double *to)
{
    double t = 0;
    for (double *end = to + n; to < end; to++, t += 0.5)
        *to = sin(t);
}

KERNEL void independent_fresh_block(int n, double *to)
{
    for (int i = 0; i < n; i++) {
        volatile double *block = calloc(N, sizeof *block);
        block[i] = block[i] * 2 + 1;
        to[i] = block[0];
        free((void *)block);
    }
}

KERNEL double reduction_dot(int n, const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

KERNEL void reduction_nested(int n, struct totals *totals, const double *a)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            if (a[i * n + j] >= 0)
                totals->energy += a[i * n + j];
}

KERNEL double reduction_maximum(int n, const double *a)
{
    double most = 0;
    for (int i = 0; i < n; i++)
        if (a[i] > most)
            most = a[i];
    return most;
}

KERNEL void reduction_stored_maximum(int n, const double *a, double *most)
{
    for (int i = 0; i < n; i++)
        if (a[i] > *most)
            *most = a[i];
}

KERNEL void reduction_histogram(int n)
{
    for (int i = 0; i < n; i++)
        bins[i * i % 7]++;
}

KERNEL void reduction_pairs(int n, const double *position, double *force)
{
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++) {
            double pull = position[i] - position[j];
            force[i] -= pull;
            force[j] += pull;
        }
}

KERNEL void add_to_total(double value)
{
    total += value;
}

KERNEL void reduction_in_callee(int n)
{
    for (int i = 0; i < n; i++)
        add_to_total(x[i]);
}

void (*volatile hidden_add)(double) = add_to_total;

/* The optimiser passes the bound from one iteration to the next, and loads it after each call. */
KERNEL void reduction_reloaded_bound(struct totals **totals)
{
    for (int i = 0; i < (*totals)->count; i++)
        for (int j = 0; j < bins[i % 8]; j++)
            hidden_add(x[j]);
}

KERNEL void reduction_atomic(int n)
{
    for (int i = 0; i < n; i++)
        __atomic_fetch_add(&bins[0], i, __ATOMIC_RELAXED);
}

KERNEL void carried_sweep(int n, double *a)
{
    for (int i = 1; i + 1 < n; i++)
        a[i] = 0.5 * (a[i - 1] + a[i + 1]);
}

KERNEL void carried_relaxation(int n, double *a)
{
    for (int i = 2; i < n; i++)
        a[i] += 0.5 * a[i - 2];
}

KERNEL void carried_prefix(int n, const double *restrict from, double *restrict to)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        to[i] = sum += from[i];
}

KERNEL void carried_prefix_in_callee(int n)
{
    for (int i = 0; i < n; i++) {
        add_to_total(x[i]);
        z[i] = total;
    }
}

KERNEL double carried_horner(int n, const double *a)
{
    double value = 0;
    for (int i = 0; i < n; i++)
        value = value * 0.5 + a[i];
    return value;
}

KERNEL double carried_list(const struct node *node)
{
    double sum = 0;
    for (; node; node = node->next)
        sum += node->value;
    return sum;
}

KERNEL int carried_compaction(int n, const double *from, double *to)
{
    int kept = 0;
    for (int i = 0; i < n; i++)
        if (from[i] > 2)
            to[kept++] = from[i];
    return kept;
}

KERNEL void carried_fill(int n, const double *restrict from, double *restrict to)
{
    double last = from[0];
    for (int i = 0; i < n; i++) {
        if (bins[i % 8] > 9)
            last = from[i];
        to[i] = last;
    }
}

/* One byte of a wider load comes from the iteration before. */
KERNEL void carried_one_byte(int n, char *text)
{
    for (int i = 8; i < n; i += 8) {
        long word;
        memcpy(&word, text + i - 8, sizeof word);
        text[i + 3] = (char)(word >> 24 | 1);
    }
}

KERNEL void carried_time_steps(int n, double *from, double *to)
{
    for (int step = 0; step < n / 8; step++) {
        independent_window(n * n, from, to);
        independent_window(n * n, to, from);
    }
}

KERNEL void unknown_single_pass(int n, double *a)
{
    for (int i = 0; i < n; i++)
        a[i] = sqrt(a[i]);
}

int main(int argc, char **argv)
{
    (void)argv;
    int n = N / argc;
    struct totals totals = {0};
    for (int i = 0; i < N * N; i++)
        x[i] = y[i] = i % 5;
    for (int i = 0; i + 1 < N; i++)
        nodes[i] = (struct node){&nodes[i + 1], i};

    independent_product(n, x, y, z);
    independent_temporary(n);
    independent_private_sum(n, &total, x, y);
    independent_window(n, x, y);
    anti_reads_ahead(n, y);
    independent_neighbouring_bytes(n, letters);
    independent_counters(n, y);
    independent_backwards(n, x, y);
    independent_last_wins(n, x, y);
    independent_fresh_block(n, y);
    total += reduction_dot(n, x, y) + reduction_maximum(n, x);
    reduction_nested(n, &totals, x);
    reduction_stored_maximum(n, x, &scratch[n - 1]);
    scratch[0] = 0;
    reduction_stored_maximum(n, x, &scratch[0]);
    reduction_histogram(n);
    reduction_pairs(n, x, y);
    reduction_in_callee(n);
    totals.count = n;
    reduction_reloaded_bound(&(struct totals *){&totals});
    reduction_atomic(n);
    carried_sweep(n, y);
    carried_relaxation(n, y);
    carried_prefix(n, x, y);
    carried_prefix_in_callee(n);
    total += carried_horner(n, x) + carried_list(nodes) + carried_compaction(n, x, y);
    carried_fill(n, x, y);
    carried_one_byte(n, letters);
    carried_time_steps(n, x, y);
    unknown_single_pass(argc, x);
    printf("%.17g %.17g %.17g %.17g %d\n", total, totals.energy, y[9], z[9], bins[1]);
    return 0;
}
