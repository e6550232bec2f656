#include "tools/export/format.h"

int64_t export_nanoseconds(const struct export_job *job, uint64_t tick)
{
    /* A clock correction can put an event before the declared start. */
    __int128 ticks = (int64_t)(tick - job->trace->begin);
    return (int64_t)(ticks * 1000000000 / job->trace->ticks_per_second);
}

bool export_transfer_bytes(const struct instr_record *record, uint64_t *bytes)
{
    switch (record->kind) {
    case INSTR_RECORD_MPI_COLLECTIVE_END:
    case INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE:
    case INSTR_RECORD_RMA_ATOMIC:
        *bytes = record->bytes + record->bytes_received;
        return true;
    case INSTR_RECORD_RMA_PUT:
    case INSTR_RECORD_RMA_GET:
    case INSTR_RECORD_IO_OPERATION_COMPLETE:
        *bytes = record->bytes;
        return true;
    default:
        return false;
    }
}

double export_counter_value(const struct export_job *job, const struct instr_event *event,
                            uint32_t index)
{
    uint64_t bits = event->values[index];
    uint8_t type = job->trace->counters[export_counter(job, event, index)].type;
    if (type != INSTR_TYPE_DOUBLE)
        return type == INSTR_TYPE_INT64 ? (double)(int64_t)bits : (double)bits;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void export_put_fixed(FILE *out, int64_t value, int decimals)
{
    char text[32];
    char *first = text + sizeof text;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    for (int place = 0; rest > 0 || place <= decimals; place++, rest /= 10) {
        if (place == decimals && place > 0)
            *--first = '.';
        *--first = (char)('0' + rest % 10);
    }
    if (value < 0)
        *--first = '-';
    fwrite_unlocked(first, 1, (size_t)(text + sizeof text - first), out);
}
