/* The probes of loads and stores: the inner loop of a memory run. */
#include "wrappers/footprint/access.h"

#include "wrappers/footprint/dependence.h"

INLINE uint32_t cursor_index(const struct instr_memory_site *site)
{
    return __atomic_load_n(&site->id, __ATOMIC_RELAXED) - 1;
}

struct cursor *cursor_of(struct thread *thread, struct instr_memory_site *site)
{
    uint32_t index = cursor_index(site);
    if (index < thread->cursor_count && thread->cursors[index].place)
        return &thread->cursors[index];
    return place_of(thread, site) ? &thread->cursors[cursor_index(site)] : NULL;
}

static struct page *aim(struct thread *thread, struct cursor *cursor, uint64_t number)
{
    if (cursor->page_number == number && cursor->serial == thread->serial)
        return cursor->page;
    /* Whatever the program has on its stack lies above this function's frame. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0) & -(uintptr_t)PAGE_BYTES;
    if (here < thread->lowest_stack && here + PAGE_BYTES > thread->stack_begin)
        thread->lowest_stack = here > thread->stack_begin ? here : thread->stack_begin;

    cursor->page = bytes_page(&thread->top->holder->usage.bytes, &thread->pool, number);
    cursor->page_number = number;
    cursor->serial = cursor->page ? thread->serial : 0;
    return cursor->page;
}

/* Each marks bytes within one word of a bitmap, unless it takes more than a store. */
INLINE bool try_read(struct page *page, size_t word, uint64_t bits)
{
    uint64_t fresh = bits & ~page->in->words[word];
    if (!fresh)
        return true;
    uint64_t own = fresh & page->written->words[word];
    if (!own)
        return bitmap_try_set(page->in, word, fresh);
    return own == fresh && bitmap_try_set(page->reread, word, fresh);
}

INLINE bool try_write(struct page *page, size_t word, uint64_t bits)
{
    return !(page->dead->words[word] & bits) && bitmap_try_set(page->written, word, bits);
}

INLINE bool try_mark(struct page *page, uintptr_t address, size_t size, bool writes)
{
    size_t word = address / WORD_BITS % PAGE_WORDS, first = address % WORD_BITS;
    if (UNLIKELY(size - 1 >= WORD_BITS - first))
        return false;
    uint64_t bits = bits_from(first, size);
    return writes ? try_write(page, word, bits) : try_read(page, word, bits);
}

INLINE void mark_page(struct thread *thread, const struct page_access *access, bool writes)
{
    struct page *page = aim(thread, access->cursor, access->address >> PAGE_SHIFT);
    size_t begin = access->address % PAGE_BYTES;
    if (page && !try_mark(page, access->address, access->size, writes))
        (writes ? page_write : page_read)(page, &thread->pool, begin, begin + access->size);
    if (run_is_full)
        (writes ? dependence_write : dependence_read)(thread, access);
}

INLINE void mark_pages(struct thread *thread, struct page_access access, bool writes)
{
    for (size_t left = access.size; left; left -= access.size, access.address += access.size) {
        size_t room = PAGE_BYTES - access.address % PAGE_BYTES;
        access.size = left < room ? left : room;
        mark_page(thread, &access, writes);
    }
}

void mark_bytes(struct thread *thread, struct cursor *cursor, uintptr_t address, size_t size,
                bool writes)
{
    mark_pages(thread, (struct page_access){address, size, INSTR_UPDATE_NONE, cursor}, writes);
}

/* Takes any access of a busy thread, and releases that. */
INLINE void access_in_general(struct instr_memory_site *site, uintptr_t address, size_t size,
                              bool writes)
{
    struct thread *thread = own_thread;
    struct cursor *cursor = size ? cursor_of(thread, site) : NULL;
    if (cursor) {
        count_accesses(thread, cursor, address, size, 1);
        if (run_is_full)
            hot_count(&thread->top->holder->usage.hot, &thread->pool, address, cursor->place);
        mark_pages(thread, (struct page_access){address, size, site->update, cursor}, writes);
    }
    thread_release(thread);
}

__attribute__((noinline)) static void read_in_general(struct instr_memory_site *site,
                                                      uintptr_t address, size_t size)
{
    access_in_general(site, address, size, false);
}

__attribute__((noinline)) static void write_in_general(struct instr_memory_site *site,
                                                       uintptr_t address, size_t size)
{
    access_in_general(site, address, size, true);
}

/* Whether the access adds nothing to its page's bitmaps. */
INLINE bool is_marked(const struct page *page, uintptr_t address, size_t size, bool writes)
{
    size_t word = address / WORD_BITS % PAGE_WORDS, first = address % WORD_BITS;
    if (UNLIKELY(size - 1 >= WORD_BITS - first))
        return false;
    uint64_t marked = writes ? page->written->words[word] & ~page->dead->words[word]
                             : page->in->words[word] | page->reread->words[word];
    return !(~marked & bits_from(first, size));
}

INLINE void count_and_release(struct thread *thread, struct cursor *cursor, uintptr_t address,
                              size_t size)
{
    count_accesses(thread, cursor, address, size, 1);
    atomic_signal_fence(memory_order_seq_cst);
    thread->state = THREAD_FOOTPRINTS;
}

/* At the first level, for bytes that are new on the cursor's page. */
__attribute__((noinline)) static void mark_new(struct instr_memory_site *site, uintptr_t address,
                                               size_t size, struct cursor *cursor, bool writes)
{
    if (try_mark(cursor->page, address, size, writes))
        count_and_release(own_thread, cursor, address, size);
    else
        (writes ? write_in_general : read_in_general)(site, address, size);
}

/* All but the commonest case ends in a jump, so that this saves no registers. */
INLINE void probe(struct instr_memory_site *site, uintptr_t address, size_t size, bool writes)
{
    struct thread *thread = this_thread();
    enum thread_state state = thread->state;
    if (UNLIKELY(state > THREAD_FULL))
        return;
    thread->state = THREAD_BUSY;
    atomic_signal_fence(memory_order_seq_cst);
    uint32_t index = cursor_index(site);
    if (UNLIKELY(state == THREAD_FULL || index >= thread->cursor_count ||
                 thread->cursors[index].serial != thread->serial)) {
        (writes ? write_in_general : read_in_general)(site, address, size);
        return;
    }
    struct cursor *cursor = &thread->cursors[index];
    /* Reading the same bytes again changes nothing. Writing may: they can have been freed. */
    bool repeats = __builtin_constant_p(size) && !writes && address == cursor->address;
    if (!repeats && UNLIKELY(cursor->page_number != address >> PAGE_SHIFT))
        (writes ? write_in_general : read_in_general)(site, address, size);
    else if (repeats || is_marked(cursor->page, address, size, writes))
        count_and_release(thread, cursor, address, size);
    else
        mark_new(site, address, size, cursor, writes);
}

void instr_memory_read(struct instr_memory_site *site, const void *address, size_t size)
{
    probe(site, (uintptr_t)address, size, false);
}

void instr_memory_write(struct instr_memory_site *site, const void *address, size_t size)
{
    probe(site, (uintptr_t)address, size, true);
}

void instr_memory_read_4(struct instr_memory_site *site, const void *address)
{
    probe(site, (uintptr_t)address, 4, false);
}

void instr_memory_read_8(struct instr_memory_site *site, const void *address)
{
    probe(site, (uintptr_t)address, 8, false);
}

void instr_memory_write_4(struct instr_memory_site *site, const void *address)
{
    probe(site, (uintptr_t)address, 4, true);
}

void instr_memory_write_8(struct instr_memory_site *site, const void *address)
{
    probe(site, (uintptr_t)address, 8, true);
}
