#include "symbols/spans.h"

void instr_spans_add(instr_spans *spans, uint64_t start, uint64_t end, uint64_t value)
{
    if (start < end && instr_vec_try_reserve(spans, spans->count + 1))
        spans->items[spans->count++] = (struct instr_span){start, end, value, 0};
}

static int outer_first(const void *left, const void *right)
{
    const struct instr_span *a = left, *b = right;
    return a->start != b->start ? INSTR_COMPARE(a->start, b->start)
           : a->end != b->end   ? INSTR_COMPARE(b->end, a->end)
                                : INSTR_COMPARE(a->value, b->value);
}

/* Positions count from one, and 0 is none. */
static size_t climb(const instr_spans *spans, size_t position, uint64_t address)
{
    while (position > 0 && spans->items[position - 1].end <= address)
        position = spans->items[position - 1].enclosing;
    return position;
}

void instr_spans_index(instr_spans *spans)
{
    instr_vec_sort(spans, outer_first);
    size_t kept = 0;
    instr_vec_each (span, spans) {
        const struct instr_span *last = kept ? &spans->items[kept - 1] : NULL;
        if (last && last->start == span->start && last->end == span->end)
            continue;
        span->enclosing = climb(spans, kept, span->start);
        spans->items[kept++] = *span;
    }
    spans->count = kept;
}

const struct instr_span *instr_spans_find(const instr_spans *spans, uint64_t address)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    size_t position = climb(spans, low, address);
    return position ? &spans->items[position - 1] : NULL;
}
