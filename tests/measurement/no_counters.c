/* Stands in for measurement/counters/ in the build for ThreadSanitizer, which then needs no PAPI.
 */
#include "measurement/record/counter_source.h"

size_t instr_counters_select(const struct instr_counter_def **counters)
{
    *counters = NULL;
    return 0;
}

struct instr_counter_reader *instr_counters_start(void)
{
    return NULL;
}

bool instr_counters_read(struct instr_counter_reader *reader, uint64_t *values)
{
    (void)reader;
    *values = 0;
    return false;
}

void instr_counters_stop(struct instr_counter_reader *reader)
{
    (void)reader;
}
