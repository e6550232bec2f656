#include "wrappers/support/lock.h"

#include "measurement/api/event.h"

static registry locks;
static _Atomic uint32_t lock_count;

struct lock *lock_find(uint64_t key)
{
    return registry_find(&locks, key);
}

struct lock *lock_of(uint64_t key, enum instr_paradigm paradigm)
{
    struct lock *lock = lock_find(key);
    if (lock)
        return lock;

    lock = registry_allocate(sizeof *lock, key);
    if (!lock)
        return NULL;
    /* Each adapter links its own copy of this file, and Scalasca needs ids that are unique
     * across paradigms. */
    lock->id = atomic_fetch_add(&lock_count, 1) * 2 + (paradigm == INSTR_PARADIGM_PTHREAD);
    lock->paradigm = paradigm;
    return registry_add(&locks, &lock->entry);
}

static void record(uint8_t kind, const struct lock *lock, uint32_t order, uint64_t time)
{
    instr_write(time,
                &(struct instr_record){
                    .kind = kind, .paradigm = lock->paradigm, .lock = lock->id, .order = order});
}

uint32_t lock_record_acquire(struct lock *lock, uint64_t time)
{
    /* Only the holder counts, so this needs no atomic addition. */
    uint32_t order = atomic_load_explicit(&lock->order, memory_order_relaxed) + 1;
    atomic_store_explicit(&lock->order, order, memory_order_relaxed);
    record(INSTR_RECORD_THREAD_ACQUIRE_LOCK, lock, order, time);
    return order;
}

void lock_record_release(const struct lock *lock, uint32_t order, uint64_t time)
{
    record(INSTR_RECORD_THREAD_RELEASE_LOCK, lock, order, time);
}
