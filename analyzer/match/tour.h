/* Goes through the calls in `analysis->order`, to work out by how much each one's enter SHIFTS. */
#pragma once

#include "analyzer/match/match.h"
#include "common/mail.h"

#include <math.h>

struct tour {
    const struct analysis *analysis;
    void *context;
    void (*play)(void *context, struct stretch stretch);
    double (*shift_of)(void *context, struct point held); /* once the calls before it are played */

    /* From tour_prepare(). */
    double *far_shifts;     /* as `analysis->far` */
    double *meeting_shifts; /* NAN until known */
};

void tour_prepare(struct tour *tour);
void tour_take(const struct tour *tour);
void tour_free(struct tour *tour);

/** The shift of the last enter among those members of a meeting that are held here. */
double tour_held_shift(const struct tour *tour, const struct meeting *meeting);

/** The same among all members, for a call that depends on them. */
static inline double tour_meeting_shift(const struct tour *tour, uint32_t index)
{
    double *shift = &tour->meeting_shifts[index];
    if (isnan(*shift))
        *shift = tour_held_shift(tour, &tour->analysis->meetings.items[index]);
    return *shift;
}

/** A notice on its way. Without a sequence, the ordinal is a number in the receiver's `far`. */
struct report {
    struct meeting_name name;
    double value;
};

void notice_post(struct mail *mail, const struct analysis *analysis, const struct notice *notice,
                 double value);
