#include "measurement/record/planning.h"

#include "measurement/api/clock.h"
#include "measurement/api/job.h"
#include "measurement/process/settings.h"
#include "measurement/process/process.h"
#include "measurement/record/calibration.h"

#include <math.h>
#include <sys/param.h>

/* Shares of the budget. While a file is thinned the old one is there too, so a whole trace may take
 * FULL and shrinks to FIRST, and one of windows may take CROWDED and shrinks by a sixth or more. */
static const double FULL = 0.9, FIRST = 0.07, CROWDED = 0.52;

enum { WINDOWS = 32, FEWEST_WINDOWS = 12 };

uint64_t instr_budget(void)
{
    const struct instr_settings *settings = instr_settings();
    uint64_t size = atomic_load(&instr_process.is_rank) && instr_process.job_size
                        ? instr_process.job_size
                        : MAX(1, settings->launched_size);
    return settings->budget == UINT64_MAX ? UINT64_MAX
                                          : MAX(settings->budget / size, settings->least_share);
}

bool instr_planning_has_begun(void)
{
    return atomic_load(&instr_process.planning.version) > 0 || instr_settings()->window_to > 0;
}

static double share_taken(uint64_t more)
{
    return (double)(atomic_load(&instr_process.reserved_bytes) + more) / (double)instr_budget();
}

bool instr_planning_is_full(uint64_t more)
{
    return share_taken(more) > FULL;
}

bool instr_planning_is_crowded(void)
{
    return share_taken(0) > (instr_settings()->window_to > 0 ? FULL / 2 : CROWDED);
}

/* The clocks' rates are known ever better, and each plan takes them as they are known. */
static void publish(struct instr_plan plan)
{
    struct instr_planning *planning = &instr_process.planning;
    uint64_t epoch = atomic_load(&planning->epoch);
    plan.epoch = epoch ? epoch : instr_clock_start();
    plan.ticks_per_nanosecond = (double)instr_ticks_per_second() / 1e9;
    planning->plan = plan;
    atomic_store(&planning->made, instr_now());
    atomic_fetch_add(&planning->version, 1);
}

static struct instr_plan chosen_plan(void)
{
    const struct instr_settings *settings = instr_settings();
    double second = (double)instr_ticks_per_second();
    uint64_t epoch = atomic_load(&instr_process.planning.epoch);
    double from = settings->window_from - 1e-9 * (double)atomic_load(&instr_process.planning.age);
    double start = (double)(epoch ? epoch : instr_clock_start()) + fmin(from * second, 0x1p61);
    return (struct instr_plan){
        .start = settings->window_from > 0 ? (uint64_t)fmax(0, start) : instr_clock_start(),
        .length = (uint64_t)fmin((settings->window_to - settings->window_from) * second, 0x1p61)};
}

/* At the rate so far, WINDOWS of them take what a trace of windows may. */
static struct instr_plan first_plan(void)
{
    uint64_t epoch = atomic_load(&instr_process.planning.epoch);
    double age = (double)(instr_now() - (epoch ? epoch : instr_clock_start()));
    double to_fill = age / share_taken(0);
    struct instr_plan plan = {.start = instr_clock_start(),
                              .length = (uint64_t)(CROWDED * to_fill / WINDOWS) + 1,
                              .ticks_per_nanosecond = (double)instr_ticks_per_second() / 1e9,
                              .has_grid = true};
    while ((double)plan.length / instr_plan_spacing(&plan) > FIRST / FULL)
        plan.level++;
    return plan;
}

void instr_planning_begin(void)
{
    bool is_chosen = instr_settings()->window_to > 0;
    if (atomic_load(&instr_process.planning.version) > 0)
        return;
    instr_process_describe(INSTR_META_WINDOWS, is_chosen ? "chosen" : "budget");
    instr_lock_take(&instr_process.lock);
    if (atomic_load(&instr_process.planning.version) == 0)
        publish(is_chosen ? chosen_plan() : first_plan());
    instr_lock_drop(&instr_process.lock);
}

/* A chosen window stays where it is once it has begun. */
static void publish_again(void)
{
    struct instr_plan plan = instr_process.planning.plan;
    if (!plan.has_grid && atomic_load(&instr_process.planning.made) < plan.start)
        plan = chosen_plan();
    publish(plan);
}

void instr_planning_review(void)
{
    uint64_t start = instr_clock_start(), made = atomic_load(&instr_process.planning.made);
    if (instr_settings()->window_to == 0 || made == 0 || instr_now() - start < 4 * (made - start))
        return;
    instr_lock_take(&instr_process.lock);
    if (made < instr_process.planning.plan.start)
        publish_again();
    instr_lock_drop(&instr_process.lock);
}

uint32_t instr_planning_get(struct instr_plan *plan)
{
    if (!plan)
        return atomic_load(&instr_process.planning.version);
    instr_lock_take(&instr_process.lock);
    *plan = instr_process.planning.plan;
    uint32_t version = atomic_load(&instr_process.planning.version);
    instr_lock_drop(&instr_process.lock);
    return version;
}

void instr_planning_thin(uint32_t version, bool gaps_dominate, bool is_urgent)
{
    instr_lock_take(&instr_process.lock);
    struct instr_plan plan = instr_process.planning.plan;
    uint64_t now = instr_now();
    double count = (double)(now - plan.epoch) / instr_plan_spacing(&plan);
    if (plan.has_grid && (gaps_dominate || (count >= FEWEST_WINDOWS && !is_urgent)) && count >= 1) {
        plan.level++;
    } else {
        uint64_t length = now > plan.start ? MIN(plan.length, now - plan.start) : plan.length;
        plan.length = length - length / (is_urgent ? 2 : 4);
    }
    if (atomic_load(&instr_process.planning.version) == version)
        publish(plan);
    instr_lock_drop(&instr_process.lock);
}

/* A thread with a small part of the events has no say. */
uint64_t instr_planning_most_after(uint64_t size, bool was_whole)
{
    enum { SMALL_FILE = 64 << 10 };
    if (8 * size < atomic_load(&instr_process.reserved_bytes) ||
        share_taken(0) < (was_whole ? CROWDED : 1.2 * CROWDED))
        return UINT64_MAX;
    return (was_whole ? size / 5 : size - size / 8) + SMALL_FILE;
}

uint64_t instr_job_age(void)
{
    return (uint64_t)((double)(instr_now() - instr_clock_start()) * 1e9 /
                      (double)instr_ticks_per_second());
}

void instr_job_set_epoch(uint64_t time, uint64_t age)
{
    atomic_store(&instr_process.planning.age, age);
    atomic_store(&instr_process.planning.epoch, MIN(time, instr_now()));
    instr_lock_take(&instr_process.lock);
    if (atomic_load(&instr_process.planning.version) > 0)
        publish_again();
    instr_lock_drop(&instr_process.lock);
}
