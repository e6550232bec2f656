#include "tools/offload/memory/growth.h"

#include <ctype.h>
#include <math.h>

/* Two sizes that differ by less than about a thousandth give no slope. */
#define LEAST_SPREAD 1e-7

struct growth_law growth_fit(const double *x, const double *y, size_t count)
{
    double points = 0, mean_x = 0, mean_y = 0, spread = 0, covariance = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(x[i] > 0 && y[i] > 0))
            continue;
        double step = log(x[i]) - mean_x;
        points++;
        mean_x += step / points;
        mean_y += (log(y[i]) - mean_y) / points;
        spread += step * (log(x[i]) - mean_x);
        covariance += step * (log(y[i]) - mean_y);
    }
    if (!(spread >= LEAST_SPREAD))
        return (struct growth_law){0};

    struct growth_law law = {.is_known = true, .exponent = covariance / spread};
    law.factor = exp(mean_y - law.exponent * mean_x);
    for (size_t i = 0; i < count; i++)
        if (x[i] > 0 && y[i] > 0)
            law.error = fmax(law.error, fabs(law.factor * pow(x[i], law.exponent) / y[i] - 1));
    return law;
}

/* The number with this index among the command's arguments, as in `-n 20` or `--nx=20`; or NAN. */
static double number_in(const char *command, size_t index)
{
    for (const char *at = command + strcspn(command, " "); *at;) {
        char *end = (char *)at + 1;
        double number = isdigit((unsigned char)*at) ? strtod(at, &end) : NAN;
        if (!isnan(number) && index-- == 0)
            return number;
        at = end;
    }
    return NAN;
}

bool growth_guess_sizes(const struct footprint_run *runs, size_t count, double *sizes)
{
    for (size_t index = 0; count > 1; index++) {
        bool differs = false, is_positive = true;
        for (size_t i = 0; i < count; i++) {
            sizes[i] = number_in(runs[i].command, index);
            if (isnan(sizes[i]))
                return false;
            differs |= sizes[i] != sizes[0];
            is_positive &= sizes[i] > 0 && isfinite(sizes[i]);
        }
        if (differs && is_positive)
            return true;
    }
    return false;
}

struct growth growth_of(const struct footprint_run *runs, const double *sizes, size_t count,
                        const struct footprint_region *region)
{
    double *touched = instr_alloc(4 * count, sizeof *touched), *moved = touched + count;
    double *flops = moved + count, *operations = flops + count;
    for (size_t i = 0; i < count; i++) {
        const struct footprint_region *same =
            footprint_find(&runs[i], region->name, region->file, region->line);
        if (!same)
            continue;
        double calls = (double)same->calls;
        touched[i] = (double)same->total.touched / calls;
        moved[i] = ((double)same->total.in + (double)same->total.out) / calls;
        flops[i] = (double)same->total.flops / calls;
        operations[i] = (double)same->total.operations / calls;
    }
    struct growth growth = {.work_by_moved = growth_fit(moved, operations, count)};
    if (sizes) {
        growth.touched = growth_fit(sizes, touched, count);
        growth.moved = growth_fit(sizes, moved, count);
        growth.flops = growth_fit(sizes, flops, count);
        growth.operations = growth_fit(sizes, operations, count);
    }
    free(touched);
    return growth;
}
