#include "trace/windows/plan.h"

enum { LEVELS_PER_DOUBLING = 3, LONGEST_PERIOD_BITS = 56 };

static double period_of(const struct instr_plan *plan)
{
    uint32_t bits = plan->level / LEVELS_PER_DOUBLING;
    return plan->ticks_per_nanosecond *
           (double)(UINT64_C(1) << (bits < LONGEST_PERIOD_BITS ? bits : LONGEST_PERIOD_BITS));
}

static bool keeps(const struct instr_plan *plan, uint64_t number)
{
    uint32_t between = plan->level % LEVELS_PER_DOUBLING;
    return number > 0 && (between < 1 || number % 4 != 3) && (between < 2 || number % 8 != 5);
}

struct instr_window instr_plan_window(const struct instr_plan *plan, uint64_t time)
{
    if (time < plan->start + plan->length)
        return (struct instr_window){plan->start, plan->start + plan->length};
    double period = period_of(plan);
    uint64_t passed = time > plan->epoch + plan->length ? time - plan->epoch - plan->length : 0;
    for (uint64_t number = (uint64_t)((double)passed / period);
         plan->has_grid && (double)number * period < 0x1p62; number++) {
        uint64_t begin = plan->epoch + (uint64_t)((double)number * period);
        if (keeps(plan, number) && begin + plan->length > time)
            return (struct instr_window){begin, begin + plan->length};
    }
    return (struct instr_window){UINT64_MAX, UINT64_MAX};
}

double instr_plan_spacing(const struct instr_plan *plan)
{
    static const double eighths[LEVELS_PER_DOUBLING] = {8, 6, 5};
    return period_of(plan) * 8 / eighths[plan->level % LEVELS_PER_DOUBLING];
}
