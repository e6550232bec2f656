/* What a stretch of the run did to each byte: a table of the pages that it touched. */
#pragma once

#include "wrappers/footprint/bitmap.h"
#include "wrappers/footprint/table.h"

struct page {
    struct entry entry; /* by the address, shifted */
    struct bitmap *in;  /* read before it was written */
    struct bitmap *written;
    struct bitmap *reread; /* read after that; need not be set where `in` is */
    struct bitmap *dead;   /* freed since it was last written */
};

struct byte_counts {
    uint64_t read, written, touched, in, out;
};

/** Bits `first` to `first + count - 1` of a word. `count` is not 0. */
static inline uint64_t bits_from(size_t first, size_t count)
{
    return ALL_BITS >> (WORD_BITS - count) << first;
}

/** Finds or adds a page; NULL when out of memory. It stays in place until the table is cleared. */
struct page *bytes_page(struct table *bytes, struct pool *pool, uint64_t number);

/** Each takes the bytes from `begin` to before `end`, counted within the page. */
void page_read(struct page *page, struct pool *pool, size_t begin, size_t end);
void page_write(struct page *page, struct pool *pool, size_t begin, size_t end);
void page_free(struct page *page, struct pool *pool, size_t begin, size_t end);

/** The stack between these addresses is gone: nothing in it came in, or goes out. */
void bytes_pop_stack(struct table *bytes, struct pool *pool, uintptr_t low, uintptr_t high);

/** Adds what happened `later`. Adding the same again changes no count. */
void bytes_append(struct table *bytes, struct pool *pool, const struct table *later);

/** Saves memory by sharing bitmaps with other tables, and within this one. */
void bytes_compact(struct table *bytes, struct pool *pool);

struct byte_counts bytes_count(const struct table *bytes);

void bytes_clear(struct table *bytes, struct pool *pool);
