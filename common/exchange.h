/* What the processes of one command do together. Every one of them must make the same calls in the
 * same order, from one thread. For a process that works alone, `exchange` may be NULL, and the
 * functions leave everything as it is. A failure to communicate ends the job. */
#pragma once

#include "common/error.h"
#include "common/vec.h"

struct exchange_part {
    void *bytes;
    size_t size;
};

/** The transport. Each function returns once its buffers may be reused, or have been filled. Both
 *  sides give the same sizes. */
struct exchange {
    int rank, size;
    void (*send)(int to, const void *bytes, size_t size);
    void (*receive)(int from, void *bytes, size_t size);
    void (*broadcast)(int from, void *bytes, size_t size);
    /** Cell k of `out` goes to process k, and cell k of `in` comes from it. */
    void (*transpose)(const void *out, void *in, size_t cell_size);
    /** The same for parts of any size, of which the empty ones cost nothing. */
    void (*swap)(const struct exchange_part *out, const struct exchange_part *in);
    /** Goes on with the first `size` processes. The others may only close. */
    void (*narrow)(struct exchange *exchange, int size);
    void (*close)(void);
};

static inline bool exchange_is_shared(const struct exchange *exchange)
{
    return exchange && exchange->size > 1;
}

static inline int exchange_rank(const struct exchange *exchange)
{
    return exchange_is_shared(exchange) ? exchange->rank : 0;
}

static inline int exchange_size(const struct exchange *exchange)
{
    return exchange_is_shared(exchange) ? exchange->size : 1;
}

void exchange_broadcast(const struct exchange *exchange, int from, void *bytes, size_t size);

#define exchange_broadcast_vec(exchange, from, vec)                                             \
    do {                                                                                        \
        size_t length_ = (vec)->count;                                                          \
        exchange_broadcast(exchange, from, &length_, sizeof length_);                           \
        instr_vec_resize(vec, length_);                                                         \
        exchange_broadcast(exchange, from, (vec)->items, instr_vec_item_size(vec) * (length_)); \
    } while (0)

/** Leaves all with the same items. `combine` must be associative; `later` is from higher ranks. */
void exchange_combine(const struct exchange *exchange, void *items, size_t count, size_t size,
                      void (*combine)(void *item, const void *later));

/** For bytes that one process has filled, and that are zero or the same on the others. */
void exchange_merge(const struct exchange *exchange, void *bytes, size_t size);

void exchange_sum(const struct exchange *exchange, uint64_t *values, size_t count);
void exchange_max(const struct exchange *exchange, uint64_t *values, size_t count);
void exchange_max_real(const struct exchange *exchange, double *values, size_t count);

/** The sums depend on the number of processes unless they are exact: see exact.h. */
void exchange_sum_real(const struct exchange *exchange, double *values, size_t count);

static inline bool exchange_any(const struct exchange *exchange, bool holds)
{
    exchange_merge(exchange, &holds, sizeof holds);
    return holds;
}

/** Returns -1 on all if `rc` is negative on any, and gives all the first such process's `err`. */
int exchange_agree(const struct exchange *exchange, int rc, struct instr_error *err);

void *exchange_join_items(const struct exchange *exchange, void *items, size_t *count,
                          size_t *capacity, size_t size);

/** Replaces each process's array by all of them, in order of rank. */
#define exchange_join(exchange, vec)                                                             \
    ((vec)->items = exchange_join_items(exchange, (vec)->items, &(vec)->count, &(vec)->capacity, \
                                        instr_vec_item_size(vec)))

const struct exchange_part *exchange_take_turn(const struct exchange *exchange,
                                               const struct exchange_part *parts);
void exchange_pass_turn(const struct exchange *exchange, const struct exchange_part *parts);

#define EXCHANGE_ONE(object) {&(object), sizeof(object)}
#define EXCHANGE_ARRAY(items, count) {items, (count) * sizeof *(items)}

/** The processes run the statement that follows one after the other, and hand the listed parts on.
 *  So rounded sums come out as on one process. All end up with the last one's values. */
#define exchange_in_turn(exchange, ...)                                            \
    for (const struct exchange_part parts_[] = {__VA_ARGS__, {NULL, 0}},           \
                                    *turn_ = exchange_take_turn(exchange, parts_); \
         turn_; exchange_pass_turn(exchange, parts_), turn_ = NULL)
