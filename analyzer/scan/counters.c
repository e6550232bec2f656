/* Quantities other than time that add up by call path: counters, and attributes such as flops. */
#include "analyzer/scan/scanner.h"

#include <math.h>

static double as_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value) ? value : 0;
}

static double increase(const struct instr_trace_counter *counter, uint64_t before, uint64_t now)
{
    if (counter->type == INSTR_TYPE_DOUBLE)
        return as_double(now) - as_double(before);
    if (counter->type == INSTR_TYPE_INT64)
        return (double)(int64_t)(now - before);
    /* A new thread on a reused location counts from zero again. */
    return now >= before ? (double)(now - before) : 0;
}

/* A reading comes directly before each Enter and Leave, so the increase is the top frame's. */
bool scan_counter_record(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_trace *trace = scanner->analysis->trace;
    if (event->record.kind != INSTR_RECORD_METRIC || event->value_count == 0)
        return false;
    const struct instr_trace_counter_set *set = &trace->counter_sets[event->record.counter_set];
    if (!set->is_strict)
        return false;
    if (!scanner->readings)
        scanner->readings = instr_alloc(trace->counter_count, sizeof *scanner->readings);

    bool is_used = false;
    for (uint32_t i = 0; i < event->value_count; i++) {
        uint32_t id = set->counters[i];
        if (trace->counters[id].mode != INSTR_COUNTER_ACCUMULATED)
            continue;
        struct reading *last = &scanner->readings[id];
        uint64_t before = last->is_taken ? last->value : event->values[i];
        scanner_count(scanner, counter_column(id),
                      increase(&trace->counters[id], before, event->values[i]));
        *last = (struct reading){event->values[i], true};
        is_used = true;
    }
    return is_used;
}

/* In our traces, every floating-point attribute of a visit is an amount. Others' may be anything.
 */
void scan_additive_attributes(struct scanner *scanner, const struct instr_event *event)
{
    const struct analysis *analysis = scanner->analysis;
    for (uint32_t i = 0; i < event->attribute_count; i++) {
        const struct instr_attribute *attribute = &event->attributes[i];
        if (attribute->type == INSTR_TYPE_DOUBLE && analysis->trace->version > 0 &&
            attribute->id < analysis->trace->attribute_count)
            scanner_count(scanner, attribute_column(analysis->trace, attribute->id),
                          as_double(attribute->value));
    }
}
