#include "wrappers/footprint/bytes.h"

enum { PAGES_BETWEEN_COMPACTING = 64 };

static void compact_newest(struct table *bytes, struct pool *pool, uint32_t count)
{
    table_each (struct page, page, bytes) {
        if (count-- == 0)
            break;
        bitmap_intern(&page->in, pool);
        bitmap_intern(&page->written, pool);
        bitmap_intern(&page->reread, pool);
        bitmap_intern(&page->dead, pool);
    }
}

void bytes_compact(struct table *bytes, struct pool *pool)
{
    compact_newest(bytes, pool, bytes->count);
}

struct page *bytes_page(struct table *bytes, struct pool *pool, uint64_t number)
{
    struct page *page = table_find(bytes, number);
    if (page)
        return page;
    /* Pages that a sweep has left behind mostly share a few patterns. */
    if (bytes->count % PAGES_BETWEEN_COMPACTING == 0)
        compact_newest(bytes, pool, PAGES_BETWEEN_COMPACTING);
    page = table_add(bytes, pool, number, sizeof *page);
    if (page)
        page->in = page->written = page->reread = page->dead = &bitmap_empty;
    return page;
}

/* The words that a range within a page reaches, and its bits in one of them. */
static uint64_t words_of(size_t begin, size_t end)
{
    return bits_from(begin / WORD_BITS, (end - 1) / WORD_BITS - begin / WORD_BITS + 1);
}

static uint64_t bits_of(size_t begin, size_t end, size_t word)
{
    size_t low = word * WORD_BITS, high = low + WORD_BITS;
    begin = begin > low ? begin : low;
    end = end < high ? end : high;
    return bits_from(begin - low, end - begin);
}

static void read_word(struct page *page, struct pool *pool, size_t word, uint64_t bits)
{
    uint64_t written = page->written->words[word], fresh = bits & ~page->in->words[word];
    bitmap_set(&page->in, pool, word, fresh & ~written);
    bitmap_set(&page->reread, pool, word, fresh & written);
}

static bool reads_own_writes(const struct page *page, const struct bitmap *read)
{
    if (page->in == read || page->in == &bitmap_full)
        return false;
    each_word (word, read->used & page->written->used)
        if (read->words[word] & page->written->words[word] & ~page->in->words[word])
            return true;
    return false;
}

/* Shares `read` wherever it can. */
static void read_bitmap(struct page *page, struct pool *pool, struct bitmap *read)
{
    if (page->written == &bitmap_full || page->written == read) {
        bitmap_add(&page->reread, pool, read);
    } else if (reads_own_writes(page, read)) {
        each_word (word, read->used)
            read_word(page, pool, word, read->words[word]);
    } else {
        /* What is both written and read here is `in` already. */
        bitmap_add(&page->in, pool, read);
    }
}

static void write_bitmap(struct page *page, struct pool *pool, struct bitmap *written)
{
    bitmap_add(&page->written, pool, written);
    if (written == &bitmap_full)
        bitmap_replace(&page->dead, pool, &bitmap_empty);
    each_word (word, written->used & page->dead->used)
        bitmap_clear(&page->dead, pool, word, written->words[word]);
}

void page_read(struct page *page, struct pool *pool, size_t begin, size_t end)
{
    if (page->in == &bitmap_full || page->reread == &bitmap_full)
        return;
    if (end - begin == PAGE_BYTES) {
        read_bitmap(page, pool, &bitmap_full);
        return;
    }
    each_word (word, words_of(begin, end))
        read_word(page, pool, word, bits_of(begin, end, word));
}

void page_write(struct page *page, struct pool *pool, size_t begin, size_t end)
{
    if (page->written == &bitmap_full && page->dead == &bitmap_empty)
        return;
    if (end - begin == PAGE_BYTES) {
        write_bitmap(page, pool, &bitmap_full);
        return;
    }
    each_word (word, words_of(begin, end)) {
        bitmap_set(&page->written, pool, word, bits_of(begin, end, word));
        bitmap_clear(&page->dead, pool, word, bits_of(begin, end, word));
    }
}

void page_free(struct page *page, struct pool *pool, size_t begin, size_t end)
{
    if (end - begin == PAGE_BYTES) {
        bitmap_replace(&page->dead, pool, &bitmap_full);
        return;
    }
    each_word (word, words_of(begin, end))
        bitmap_set(&page->dead, pool, word, bits_of(begin, end, word));
}

/* A local variable that seems to come in was written by code without probes. */
static void pop_stack(struct page *page, struct pool *pool, size_t begin, size_t end)
{
    each_word (word, words_of(begin, end) & (page->in->used | page->written->used)) {
        uint64_t bits = bits_of(begin, end, word), in = page->in->words[word] & bits;
        bitmap_clear(&page->in, pool, word, in);
        bitmap_set(&page->reread, pool, word, in);
        bitmap_set(&page->written, pool, word, in);
        bitmap_set(&page->dead, pool, word, page->written->words[word] & bits);
    }
}

void bytes_pop_stack(struct table *bytes, struct pool *pool, uintptr_t low, uintptr_t high)
{
    table_each (struct page, page, bytes) {
        uintptr_t start = page->entry.key << PAGE_SHIFT;
        if (low < high && start < high && start + PAGE_BYTES > low)
            pop_stack(page, pool, low > start ? low - start : 0,
                      high - start < PAGE_BYTES ? high - start : PAGE_BYTES);
    }
}

void bytes_append(struct table *bytes, struct pool *pool, const struct table *later)
{
    table_each (const struct page, from, later) {
        struct page *page = bytes_page(bytes, pool, from->entry.key);
        if (!page)
            return;
        read_bitmap(page, pool, from->in);
        write_bitmap(page, pool, from->written);
        bitmap_add(&page->reread, pool, from->reread);
        bitmap_add(&page->dead, pool, from->dead);
    }
}

/* Without a flag for the processor, the compiler's own is a library call. */
static uint64_t count_bits(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56;
}

static void count_word(struct byte_counts *counts, const struct page *page, size_t word,
                       uint64_t times)
{
    uint64_t in = page->in->words[word], written = page->written->words[word];
    counts->read += times * count_bits(in | page->reread->words[word]);
    counts->written += times * count_bits(written);
    counts->touched += times * count_bits(in | written);
    counts->in += times * count_bits(in);
    counts->out += times * count_bits(written & ~page->dead->words[word]);
}

struct byte_counts bytes_count(const struct table *bytes)
{
    struct byte_counts counts = {0};
    table_each (const struct page, page, bytes) {
        if (bitmap_is_uniform(page->in) && bitmap_is_uniform(page->written) &&
            bitmap_is_uniform(page->reread) && bitmap_is_uniform(page->dead)) {
            count_word(&counts, page, 0, PAGE_WORDS);
            continue;
        }
        each_word (word, page->in->used | page->written->used)
            count_word(&counts, page, word, 1);
    }
    return counts;
}

void bytes_clear(struct table *bytes, struct pool *pool)
{
    table_each (struct page, page, bytes) {
        bitmap_replace(&page->in, pool, &bitmap_empty);
        bitmap_replace(&page->written, pool, &bitmap_empty);
        bitmap_replace(&page->reread, pool, &bitmap_empty);
        bitmap_replace(&page->dead, pool, &bitmap_empty);
        table_remove(bytes, pool, page, sizeof *page);
    }
}
