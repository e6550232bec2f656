#include "common/exchange.h"

#include "common/alloc.h"

void exchange_broadcast(const struct exchange *exchange, int from, void *bytes, size_t size)
{
    if (exchange_is_shared(exchange))
        exchange->broadcast(from, bytes, size);
}

/* Along a binomial tree, in which a process only ever meets the ranks just above those it has. */
void exchange_combine(const struct exchange *exchange, void *items, size_t count, size_t size,
                      void (*combine)(void *item, const void *later))
{
    if (!exchange_is_shared(exchange))
        return;
    char *later = instr_alloc(count, size);
    for (int step = 1; step < exchange->size; step *= 2) {
        if (exchange->rank & step) {
            exchange->send(exchange->rank - step, items, count * size);
            break;
        }
        if (exchange->rank + step >= exchange->size)
            continue;
        exchange->receive(exchange->rank + step, later, count * size);
        for (size_t i = 0; i < count; i++)
            combine((char *)items + i * size, later + i * size);
    }
    free(later);
    exchange->broadcast(0, items, count * size);
}

static void merge_byte(void *item, const void *later)
{
    *(unsigned char *)item |= *(const unsigned char *)later;
}

void exchange_merge(const struct exchange *exchange, void *bytes, size_t size)
{
    exchange_combine(exchange, bytes, size, 1, merge_byte);
}

static void add_integer(void *item, const void *later)
{
    *(uint64_t *)item += *(const uint64_t *)later;
}

void exchange_sum(const struct exchange *exchange, uint64_t *values, size_t count)
{
    exchange_combine(exchange, values, count, sizeof *values, add_integer);
}

static void keep_larger_integer(void *item, const void *later)
{
    if (*(const uint64_t *)later > *(uint64_t *)item)
        *(uint64_t *)item = *(const uint64_t *)later;
}

void exchange_max(const struct exchange *exchange, uint64_t *values, size_t count)
{
    exchange_combine(exchange, values, count, sizeof *values, keep_larger_integer);
}

static void keep_larger_real(void *item, const void *later)
{
    if (*(const double *)later > *(double *)item)
        *(double *)item = *(const double *)later;
}

void exchange_max_real(const struct exchange *exchange, double *values, size_t count)
{
    exchange_combine(exchange, values, count, sizeof *values, keep_larger_real);
}

static void add_real(void *item, const void *later)
{
    *(double *)item += *(const double *)later;
}

void exchange_sum_real(const struct exchange *exchange, double *values, size_t count)
{
    exchange_combine(exchange, values, count, sizeof *values, add_real);
}

int exchange_agree(const struct exchange *exchange, int rc, struct instr_error *err)
{
    uint64_t size = (uint64_t)exchange_size(exchange);
    uint64_t from_end = rc < 0 ? size - (uint64_t)exchange_rank(exchange) : 0;
    exchange_max(exchange, &from_end, 1);
    if (from_end > 0)
        exchange_broadcast(exchange, (int)(size - from_end), err, sizeof *err);
    return from_end > 0 ? -1 : 0;
}

void *exchange_join_items(const struct exchange *exchange, void *items, size_t *count,
                          size_t *capacity, size_t size)
{
    if (!exchange_is_shared(exchange))
        return items;
    size_t peers = (size_t)exchange->size, total = 0;
    uint64_t *counts = instr_alloc(peers, sizeof *counts);
    counts[exchange->rank] = *count;
    exchange_sum(exchange, counts, peers);
    for (size_t i = 0; i < peers; i++)
        total += counts[i];

    char *all = instr_alloc(total, size), *next = all;
    struct exchange_part *out = instr_alloc(2 * peers, sizeof *out), *in = out + peers;
    for (size_t i = 0; i < peers; next += counts[i++] * size) {
        out[i] = (struct exchange_part){items, *count * size};
        in[i] = (struct exchange_part){next, counts[i] * size};
    }
    exchange->swap(out, in);
    free(out);
    free(counts);
    free(items);
    *count = *capacity = total;
    return all;
}

const struct exchange_part *exchange_take_turn(const struct exchange *exchange,
                                               const struct exchange_part *parts)
{
    for (size_t i = 0; exchange_rank(exchange) > 0 && parts[i].bytes; i++)
        exchange->receive(exchange->rank - 1, parts[i].bytes, parts[i].size);
    return parts;
}

void exchange_pass_turn(const struct exchange *exchange, const struct exchange_part *parts)
{
    int last = exchange_size(exchange) - 1;
    for (size_t i = 0; exchange_rank(exchange) < last && parts[i].bytes; i++)
        exchange->send(exchange->rank + 1, parts[i].bytes, parts[i].size);
    for (size_t i = 0; parts[i].bytes; i++)
        exchange_broadcast(exchange, last, parts[i].bytes, parts[i].size);
}
