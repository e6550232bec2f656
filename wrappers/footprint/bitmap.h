/* One bit for each byte of a page. Equal bitmaps are often shared, and copied when one holder
 * changes them; all that are empty or full are. That keeps the shadow of an array small. */
#pragma once

#include "wrappers/footprint/pool.h"

enum { PAGE_SHIFT = 12, PAGE_BYTES = 1 << PAGE_SHIFT, WORD_BITS = 64 };
enum { PAGE_WORDS = PAGE_BYTES / WORD_BITS };

#define ALL_BITS UINT64_MAX

struct bitmap {
    uint64_t words[PAGE_WORDS];
    uint64_t used; /* a bit for each word that is not zero */
    uint32_t full_words;
    _Atomic uint32_t holders; /* 0 for the two below */
};

extern struct bitmap bitmap_empty __attribute__((visibility("hidden")));
extern struct bitmap bitmap_full __attribute__((visibility("hidden")));

/** Loops with `word` as the number of each bit that is set in `mask`. */
#define each_word(word, mask)                                                    \
    for (uint64_t word##_left = (mask), word;                                    \
         word##_left && ((word) = (uint64_t)__builtin_ctzll(word##_left), true); \
         word##_left &= word##_left - 1)

/** Any change of one word. */
void bitmap_store(struct bitmap **bitmap, struct pool *pool, size_t word, uint64_t bits);

/** Sets bits, of which there must be some, unless that takes more than a store. Returns whether it
 *  did. */
static inline bool bitmap_try_set(struct bitmap *bitmap, size_t word, uint64_t bits)
{
    uint64_t old = bitmap->words[word];
    if ((old & bits) == bits)
        return true;
    if (atomic_load_explicit(&bitmap->holders, memory_order_acquire) != 1)
        return false;
    if ((old | bits) == ALL_BITS) {
        if (bitmap->full_words == PAGE_WORDS - 1)
            return false;
        bitmap->full_words++;
    }
    if (!old)
        bitmap->used |= (uint64_t)1 << word;
    bitmap->words[word] = old | bits;
    return true;
}

static inline void bitmap_set(struct bitmap **bitmap, struct pool *pool, size_t word, uint64_t bits)
{
    if (!bitmap_try_set(*bitmap, word, bits))
        bitmap_store(bitmap, pool, word, (*bitmap)->words[word] | bits);
}

static inline void bitmap_clear(struct bitmap **bitmap, struct pool *pool, size_t word,
                                uint64_t bits)
{
    if ((*bitmap)->words[word] & bits)
        bitmap_store(bitmap, pool, word, (*bitmap)->words[word] & ~bits);
}

/** Sets the bits that `other` has. */
void bitmap_add(struct bitmap **bitmap, struct pool *pool, struct bitmap *other);

/** Lets go of `*bitmap`, and shares `other` in its place. */
void bitmap_replace(struct bitmap **bitmap, struct pool *pool, struct bitmap *other);

/** Shares an equal bitmap that came here before, if there is one. It takes a lock. */
void bitmap_intern(struct bitmap **bitmap, struct pool *pool);

static inline bool bitmap_is_uniform(const struct bitmap *bitmap)
{
    return bitmap == &bitmap_empty || bitmap == &bitmap_full;
}
