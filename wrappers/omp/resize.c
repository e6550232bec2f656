#include "wrappers/omp/resize.h"

#include "common/thread_id.h"

#include <unistd.h>

static const struct omp_resizes *_Atomic first_master;
static atomic_bool is_distrusted;

void omp_resizes_distrust(void)
{
    atomic_store(&is_distrusted, true);
}

void omp_resizes_prepare(struct omp_resizes *resizes)
{
    if (atomic_load_explicit(&is_distrusted, memory_order_relaxed)) {
        if (resizes->count > 0)
            resizes->count = 0;
        return;
    }
    const struct omp_resizes *first = atomic_load_explicit(&first_master, memory_order_relaxed);
    if (first != resizes &&
        (first || !atomic_compare_exchange_strong(&first_master, &first, resizes)))
        omp_resizes_distrust();
}

uint32_t omp_resizes_find(const struct omp_resizes *resizes, uint32_t from, uint32_t to)
{
    for (uint32_t i = 0; i < resizes->count; i++)
        if (resizes->known[i].from == from && resizes->known[i].to == to)
            return resizes->known[i].team;
    return INSTR_NO_ID;
}

void omp_resizes_take_seat(struct omp_resizes *resizes, uint32_t index,
                           const struct omp_thread *thread)
{
    if (index >= resizes->room)
        return;
    resizes->seats[index].thread = thread;
    resizes->seats[index].now = instr_thread_id();
}

void omp_resizes_learn(struct omp_resizes *resizes, struct omp_resize resize)
{
    if (resize.to > resizes->room) {
        resizes->seats = omp_allocate_apart(2ul * resize.to * sizeof *resizes->seats);
        resizes->room = resizes->seats ? 2 * resize.to : 0;
        resizes->count = 0;
        return;
    }

    uint32_t first_changed = UINT32_MAX;
    for (uint32_t i = resize.to; i-- > 0;) {
        struct omp_seat *seat = &resizes->seats[i];
        if (!seat->now || seat->now != seat->before)
            first_changed = i;
        seat->before = seat->now;
        seat->now = 0;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < resizes->count; i++)
        if (resizes->known[i].to <= first_changed)
            resizes->known[kept++] = resizes->known[i];
    if (resize.from > 0 && resize.to <= first_changed && kept < OMP_MOST_RESIZES)
        resizes->known[kept++] = resize;
    resizes->count = kept;
}
