/* Finds an order in which each call comes after those that it depends on. A location runs until it
 * needs a call that has not been reached, then that call's location runs. So each link is looked at
 * about twice, however many locations there are.
 *
 * The enter of call k counts as reached once the calls before k are done. */
#include "analyzer/match/match.h"

struct runner {
    uint32_t done, listed; /* calls */
    uint32_t link;         /* the first that is not known to be satisfied */
    bool is_running;
};

struct ordering {
    struct analysis *analysis;
    struct runner *runners;
    uint32_t *arrived; /* by meeting: the members known to have entered */
};

/* A location that is running waits, through others, for the one at hand. If that must get past this
 * link first, they form a cycle, and the link is let go. */
static bool is_outstanding(const struct ordering *ordering, struct point point, bool must_pass)
{
    const struct runner *runner = &ordering->runners[point.location];
    return runner->done < point.call && !(must_pass && runner->is_running);
}

static bool find_outstanding(struct ordering *ordering, const struct link *link, bool must_pass,
                             struct point *needed)
{
    const struct analysis *analysis = ordering->analysis;
    struct dependence dependence = link_dependence(analysis, link);
    if (dependence.meeting == NONE) {
        *needed = dependence.point;
        return needed->location != NONE && is_outstanding(ordering, *needed, must_pass);
    }
    const struct meeting *meeting = &analysis->meetings.items[dependence.meeting];
    uint32_t *arrived = &ordering->arrived[dependence.meeting];
    for (; *arrived < meeting->size; ++*arrived) {
        *needed = member_of(analysis, meeting, *arrived)->start;
        if (is_outstanding(ordering, *needed, must_pass))
            return true;
    }
    return false;
}

/* Runs as far as it can, since long stretches are quicker to replay. Returns whether it stopped
 * short of `goal`, for `needed`. */
static bool advance(struct ordering *ordering, uint32_t index, uint32_t goal, struct point *needed)
{
    const struct location *location = &ordering->analysis->locations[index];
    struct runner *runner = &ordering->runners[index];
    for (; runner->link < location->links.count; runner->link++) {
        const struct link *link = &location->links.items[runner->link];
        runner->done = link->call;
        if (find_outstanding(ordering, link, runner->done < goal, needed))
            return runner->done < goal;
    }
    runner->done = location->calls.count;
    return false;
}

void order_calls(struct analysis *analysis)
{
    uint32_t count = analysis->trace->location_count;
    struct ordering ordering = {analysis, instr_alloc(count, sizeof(struct runner)),
                                instr_alloc(analysis->meetings.count, sizeof(uint32_t))};
    INSTR_VEC(struct point) goals = {0};
    size_t links = 0;
    for (uint32_t i = 0; i < count; i++)
        links += analysis->locations[i].links.count;
    analysis->order.count = 0;
    bulk_expect(&analysis->order, links + count);
    for (uint32_t first = 0; first < count; first++) {
        instr_vec_push(&goals, (struct point){first, analysis->locations[first].calls.count});
        while (goals.count > 0) {
            struct point goal = instr_vec_last(&goals), needed;
            struct runner *runner = &ordering.runners[goal.location];
            runner->is_running = true;
            if (advance(&ordering, goal.location, goal.call, &needed)) {
                instr_vec_push(&goals, needed);
            } else {
                runner->is_running = false;
                goals.count--;
            }
            if (runner->done > runner->listed)
                *instr_vec_add(&analysis->order) = (struct stretch){goal.location, runner->done};
            runner->listed = runner->done;
        }
    }
    instr_vec_free(&goals);
    free(ordering.arrived);
    free(ordering.runners);
}
