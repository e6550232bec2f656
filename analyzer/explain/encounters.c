#include "analyzer/explain/encounters.h"

#include "common/mail.h"

struct far_visit {
    uint32_t location;
    struct visit visit;
};

struct listing {
    const struct analysis *analysis;
    visits *all;
    struct mail mail;
};

static inline void add_visit(const struct listing *listing, uint32_t location, struct visit visit)
{
    visits *list = &listing->all[location - listing->analysis->share.band.first];
    size_t waits = listing->analysis->locations[location].waits.count;
    if (waits == 0)
        return;
    if (list->count == list->capacity)
        bulk_expect(list, waits + 2 * list->count);
    instr_vec_push(list, visit);
}

static inline void tell(struct listing *listing, struct point at, struct point met)
{
    struct visit visit = {at.location, {met.call, at.call}};
    if (holds_location(listing->analysis, met.location))
        add_visit(listing, met.location, visit);
    else
        mail_post(&listing->mail, holder_of(listing->analysis, met.location),
                  (struct far_visit){met.location, visit});
}

/* A thread is started before it can wait. */
static void tell_all(struct listing *listing, uint32_t index)
{
    const struct location *location = &listing->analysis->locations[index];
    const struct wait *wait = location->waits.items, *end = instr_vec_end(&location->waits);
    bool may_be_started = !is_master(listing->analysis, index);
    for (size_t i = 0; may_be_started && i < location->links.count; i++) {
        const struct link *link = &location->links.items[i];
        if (link->kind != LINK_THREAD_START)
            continue;
        for (; wait != end && wait->call < link->call; wait++)
            if (wait->is_encounter)
                tell(listing, (struct point){index, wait->call}, wait->cause);
        tell(listing, (struct point){index, link->call},
             (struct point){link->location, link->other});
    }
    for (; wait != end; wait++)
        if (wait->is_encounter)
            tell(listing, (struct point){index, wait->call}, wait->cause);
}

visits *visits_find(const struct analysis *analysis)
{
    struct listing listing = {analysis, instr_alloc(analysis->share.band.count, sizeof(visits)),
                              mail_new(analysis->share.exchange)};
    each_held_location (i, analysis)
        tell_all(&listing, i);
    mail_deliver(&listing.mail, false);
    mail_each (const struct far_visit, far, &listing.mail)
        add_visit(&listing, far->location, far->visit);
    mail_free(&listing.mail);
    return listing.all;
}

static struct acquaintance *acquaintance_of(struct acquaintances *acquaintances, uint32_t partner)
{
    return instr_map_item(&acquaintances->by_partner, partner, &acquaintances->all, {.next = NULL});
}

struct acquaintances acquaintances_new(const visits *known)
{
    struct acquaintances acquaintances = {0};
    for (size_t first = 0, end = 0; first < known->count; first = end) {
        while (end < known->count && known->items[end].partner == known->items[first].partner)
            end++;
        struct acquaintance *one = acquaintance_of(&acquaintances, known->items[first].partner);
        one->next = known->items + first;
        one->end = known->items + end;
    }
    return acquaintances;
}

void acquaintances_free(struct acquaintances *acquaintances)
{
    instr_map_free(&acquaintances->by_partner);
    instr_vec_free(&acquaintances->all);
}

static void keep_later(struct encounter *latest, struct encounter other)
{
    if (other.own > latest->own || (other.own == latest->own && other.other > latest->other))
        *latest = other;
}

struct encounter acquaintances_recall(struct acquaintances *acquaintances, uint32_t partner,
                                      uint32_t call)
{
    const uint64_t *number = instr_map_find(&acquaintances->by_partner, partner);
    if (!number)
        return (struct encounter){0, 0};
    struct acquaintance *one = &acquaintances->all.items[*number - 1];
    for (; one->next != one->end && one->next->calls.own <= call; one->next++)
        keep_later(&one->latest, one->next->calls);
    return one->latest;
}

void acquaintances_note(struct acquaintances *acquaintances, uint32_t call, struct point partner)
{
    keep_later(&acquaintance_of(acquaintances, partner.location)->latest,
               (struct encounter){call, partner.call});
}
