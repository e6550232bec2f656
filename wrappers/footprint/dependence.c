#include "wrappers/footprint/dependence.h"

#include "common/error.h"
#include "wrappers/support/registry.h"

/* A stamp tells one write: the clock, the thread and the kind of update. 0 is none. */
enum { UPDATE_BITS = 3, THREAD_BITS = 15, CLOCK_SHIFT = UPDATE_BITS + THREAD_BITS };

struct cell {
    _Atomic uint64_t latest;
    /* An update in an earlier iteration that `latest` added to. Whoever reads the sum for any other
     * purpose depends on that too. */
    _Atomic uint64_t earlier;
    _Atomic uint64_t read; /* a read since `latest`, from an earlier iteration if there is one */
};

/* A cell for each byte would take 24 times the footprint. An access goes to the coarsest grain that
 * fits it, and a read takes the latest from all grains that the page has needed. */
static const unsigned grain_shifts[] = {3, 2, 0};
enum { GRAINS = INSTR_COUNT(grain_shifts) };

struct history {
    struct registry_entry entry;
    struct cell *_Atomic cells[GRAINS];
};

static registry histories;
static _Atomic uint64_t published_clock;

#define RELAXED(variable) atomic_load_explicit(&(variable), memory_order_relaxed)

void clock_publish(const struct thread *thread)
{
    raise_to(&published_clock, thread->clock);
}

void clock_catch_up(struct thread *thread)
{
    uint64_t published = RELAXED(published_clock);
    if (thread->clock < published)
        thread->clock = published;
}

static uint32_t short_number(uint64_t thread)
{
    return thread & ((1u << THREAD_BITS) - 1);
}

static unsigned update_of(uint64_t stamp)
{
    return stamp & ((1u << UPDATE_BITS) - 1);
}

/* The open loop in an earlier iteration of which that write happened, or NULL. The clocks of two
 * threads compare only across a fork or a join. */
static struct frame *carrier_of(const struct thread *thread, uint64_t stamp)
{
    uint64_t clock = stamp >> CLOCK_SHIFT;
    if (!stamp)
        return NULL;
    for (struct frame *loop = thread->top->loop; loop;
         loop = loop->parent ? loop->parent->loop : NULL) {
        if (clock < loop->entry_clock)
            continue;
        if (short_number(stamp >> UPDATE_BITS) == short_number(loop->thread) ||
            RELAXED(loop->findings) & FOUND_FORK)
            return clock < loop->iteration_clock ? loop : NULL;
    }
    return NULL;
}

void dependence_note(struct frame *loop, enum finding finding, const struct place *cause)
{
    if (!loop || RELAXED(loop->findings) & finding)
        return;
    if (harm_of(finding) > harm_of(RELAXED(loop->findings)))
        atomic_store_explicit(&loop->cause, cause, memory_order_relaxed);
    atomic_fetch_or(&loop->findings, finding);
}

static struct history *history_of(struct thread *thread, const struct page_access *access)
{
    uint64_t number = access->address >> PAGE_SHIFT;
    struct history *history = access->cursor->history;
    if (history && history->entry.key == number)
        return history;
    history = registry_find(&histories, number);
    if (!history && (history = pool_take(&thread->pool, sizeof *history))) {
        history->entry.key = number;
        history = registry_add(&histories, &history->entry);
    }
    return access->cursor->history = history;
}

static struct cell *cells_of(struct history *history, size_t grain)
{
    return atomic_load_explicit(&history->cells[grain], memory_order_acquire);
}

static struct cell *make_cells(struct history *history, size_t grain)
{
    size_t size = (PAGE_BYTES >> grain_shifts[grain]) * sizeof(struct cell);
    struct cell *present = NULL, *cells = pool_take(NULL, size);
    if (atomic_compare_exchange_strong(&history->cells[grain], &present, cells))
        return cells;
    pool_give(NULL, cells, size);
    return present;
}

/* The last write of a byte, and a read of it. */
struct write {
    uint64_t latest, earlier, read;
    size_t extent; /* the bytes around it that share this */
};

static inline struct write last_write(struct history *history, size_t offset)
{
    struct write last = {.extent = PAGE_BYTES};
    for (size_t grain = 0; grain < GRAINS; grain++) {
        struct cell *cells = cells_of(history, grain);
        if (!cells)
            continue;
        struct cell *cell = &cells[offset >> grain_shifts[grain]];
        last.extent = (size_t)1 << grain_shifts[grain];
        if (RELAXED(cell->read) > last.read)
            last.read = RELAXED(cell->read);
        if (RELAXED(cell->latest) > last.latest) {
            last.latest = RELAXED(cell->latest);
            last.earlier = RELAXED(cell->earlier);
        }
    }
    return last;
}

static uint64_t stamp_now(const struct thread *thread, unsigned update)
{
    return thread->clock << CLOCK_SHIFT | (uint64_t)short_number(thread->number) << UPDATE_BITS |
           update;
}

/* The cells that take an access, and how far to shift an offset for them. NULL when out of memory.
 */
static struct cell *cells_for(struct history *history, size_t offset, size_t end, unsigned *shift)
{
    size_t grain = 0;
    while (grain < GRAINS - 1 && (offset | end) % ((size_t)1 << grain_shifts[grain]))
        grain++;
    *shift = grain_shifts[grain];
    struct cell *cells = cells_of(history, grain);
    return cells ? cells : make_cells(history, grain);
}

static bool is_read_since_written(struct write last)
{
    return last.read && last.read >> CLOCK_SHIFT >= last.latest >> CLOCK_SHIFT;
}

static void check_read(struct thread *thread, struct write last, const struct page_access *access)
{
    const struct place *place = access->cursor->place;
    if (access->update && access->update == update_of(last.latest)) {
        dependence_note(carrier_of(thread, last.latest), FOUND_REDUCTION, place);
    } else {
        dependence_note(carrier_of(thread, last.latest), FOUND_CARRIED, place);
        dependence_note(carrier_of(thread, last.earlier), FOUND_CARRIED, place);
    }
}

void dependence_read(struct thread *thread, const struct page_access *access)
{
    struct history *history = thread->top->loop ? history_of(thread, access) : NULL;
    size_t offset = access->address % PAGE_BYTES, end = offset + access->size;
    unsigned shift;
    struct cell *cells = history ? cells_for(history, offset, end, &shift) : NULL;
    while (cells && offset < end) {
        struct write last = last_write(history, offset);
        check_read(thread, last, access);
        /* An update's own read must not make its sum look like a temporary that was used. */
        if (!access->update && !(is_read_since_written(last) && carrier_of(thread, last.read)))
            atomic_store_explicit(&cells[offset >> shift].read, stamp_now(thread, 0),
                                  memory_order_relaxed);
        offset = (offset | (last.extent - 1)) + 1;
    }
}

/* Returns what becomes the cell's `earlier`. */
static uint64_t overwrite(struct thread *thread, struct write last,
                          const struct page_access *access)
{
    /* What the loop itself wrote first is a temporary, and not its input. */
    struct frame *reader = carrier_of(thread, last.read);
    if (reader && last.latest >> CLOCK_SHIFT < reader->entry_clock)
        dependence_note(reader, FOUND_ANTI, access->cursor->place);

    struct frame *loop = carrier_of(thread, last.latest);
    if (access->update && access->update == update_of(last.latest))
        return loop && !carrier_of(thread, last.earlier) ? last.latest : last.earlier;
    bool is_local = access->address - thread->stack_begin < thread->stack_end - thread->stack_begin;
    unsigned finding = is_local || is_read_since_written(last) ? FOUND_OVERWRITE : FOUND_LAST_WINS;
    if (loop && !(RELAXED(loop->findings) & finding))
        atomic_fetch_or(&loop->findings, finding);
    return 0;
}

void dependence_write(struct thread *thread, const struct page_access *access)
{
    /* Outside all loops, older stamps do no harm: they precede any loop to come. */
    struct history *history = thread->top->loop ? history_of(thread, access) : NULL;
    size_t offset = access->address % PAGE_BYTES, end = offset + access->size;
    unsigned shift;
    struct cell *cells = history ? cells_for(history, offset, end, &shift) : NULL;
    for (; cells && offset < end; offset += (size_t)1 << shift) {
        struct cell *cell = &cells[offset >> shift];
        uint64_t earlier = overwrite(thread, last_write(history, offset), access);
        atomic_store_explicit(&cell->earlier, earlier, memory_order_relaxed);
        atomic_store_explicit(&cell->latest, stamp_now(thread, access->update),
                              memory_order_relaxed);
    }
}
