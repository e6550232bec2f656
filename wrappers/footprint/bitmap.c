#include "wrappers/footprint/bitmap.h"

#include "wrappers/footprint/table.h"

#include <string.h>

enum { LEAST_SWEEP = 64 };

struct bitmap bitmap_empty;
struct bitmap bitmap_full = {
    .words = {[0 ... PAGE_WORDS - 1] = ALL_BITS},
    .used = ALL_BITS,
    .full_words = PAGE_WORDS,
};

static bool is_private(struct bitmap *bitmap)
{
    return atomic_load_explicit(&bitmap->holders, memory_order_acquire) == 1;
}

void bitmap_replace(struct bitmap **bitmap, struct pool *pool, struct bitmap *other)
{
    struct bitmap *old = *bitmap;
    if (!bitmap_is_uniform(other))
        atomic_fetch_add_explicit(&other->holders, 1, memory_order_relaxed);
    *bitmap = other;
    if (!bitmap_is_uniform(old) && (is_private(old) || atomic_fetch_sub(&old->holders, 1) == 1))
        pool_give(pool, old, sizeof *old);
}

static bool make_private(struct bitmap **bitmap, struct pool *pool)
{
    struct bitmap *copy = pool_take(pool, sizeof *copy);
    if (!copy)
        return false;
    if (*bitmap != &bitmap_empty) {
        memcpy(copy->words, (*bitmap)->words, sizeof copy->words);
        copy->used = (*bitmap)->used;
        copy->full_words = (*bitmap)->full_words;
        bitmap_replace(bitmap, pool, &bitmap_empty);
    }
    atomic_init(&copy->holders, 1);
    *bitmap = copy;
    return true;
}

void bitmap_store(struct bitmap **bitmap, struct pool *pool, size_t word, uint64_t bits)
{
    if (!is_private(*bitmap) && !make_private(bitmap, pool))
        return;
    struct bitmap *own = *bitmap;
    own->full_words -= own->words[word] == ALL_BITS;
    own->full_words += bits == ALL_BITS;
    own->words[word] = bits;
    own->used = (own->used & ~((uint64_t)1 << word)) | (uint64_t)(bits != 0) << word;
    if (own->full_words == PAGE_WORDS)
        bitmap_replace(bitmap, pool, &bitmap_full);
    else if (!own->used)
        bitmap_replace(bitmap, pool, &bitmap_empty);
}

static bool includes(const struct bitmap *whole, const struct bitmap *part)
{
    if (part->used & ~whole->used)
        return false;
    if (whole == &bitmap_full)
        return true;
    each_word (word, part->used)
        if (part->words[word] & ~whole->words[word])
            return false;
    return true;
}

void bitmap_add(struct bitmap **bitmap, struct pool *pool, struct bitmap *other)
{
    if (*bitmap == other || other == &bitmap_empty)
        return;
    if (includes(other, *bitmap)) {
        bitmap_replace(bitmap, pool, other);
        return;
    }
    if (*bitmap != &bitmap_full)
        each_word (word, other->used)
            bitmap_set(bitmap, pool, word, other->words[word]);
}

struct interned {
    struct entry entry; /* by a hash of the words */
    struct bitmap *bitmap;
};

static struct {
    instr_lock lock;
    struct table table;
    uint32_t survivors; /* of the last sweep */
} known;

/* Drops those that nothing else holds. */
static void sweep(struct pool *pool)
{
    table_each (struct interned, interned, &known.table) {
        if (!is_private(interned->bitmap))
            continue;
        bitmap_replace(&interned->bitmap, pool, &bitmap_empty);
        table_remove(&known.table, pool, interned, sizeof *interned);
    }
    known.survivors = known.table.count;
}

void bitmap_intern(struct bitmap **bitmap, struct pool *pool)
{
    if (!is_private(*bitmap))
        return;
    uint64_t key = (*bitmap)->used;
    each_word (word, (*bitmap)->used)
        key = instr_hash(key) ^ (*bitmap)->words[word];

    instr_lock_take(&known.lock);
    if (known.table.count > known.survivors + known.survivors / 4 + LEAST_SWEEP)
        sweep(pool);
    struct interned *interned = table_find(&known.table, key);
    if (!interned && (interned = table_add(&known.table, pool, key, sizeof *interned))) {
        interned->bitmap = &bitmap_empty;
        bitmap_replace(&interned->bitmap, pool, *bitmap);
    } else if (interned && !memcmp(interned->bitmap->words, (*bitmap)->words, PAGE_BYTES / 8)) {
        bitmap_replace(bitmap, pool, interned->bitmap);
    }
    instr_lock_drop(&known.lock);
}
