/* libotf2 as the judge of our codec: the same events, through its reader and its writer. */
#pragma once

#include <otf2/otf2.h>

#include "trace/read/decode.h"

/** An event that owns what it points to. */
struct sample {
    uint64_t time;
    struct instr_record record;
    struct instr_attribute attributes[64];
    uint64_t values[UINT8_MAX];
    uint32_t attribute_count, value_count;
};

typedef void library_listener(void *context, const struct sample *sample);

/** Reads one location, and returns its number of events, the kinds that we skip included. With a
 *  `trace`, local definitions apply and ids become its indices; without, they stay as stored. */
uint64_t library_read(const char *anchor, uint64_t location, const struct instr_trace *trace,
                      library_listener *listener, void *context);

void library_write(OTF2_EvtWriter *writer, const struct sample *sample);

/** A random event of a random kind, no earlier than `*time`. Half of its ids are below `ids`. */
void sample_random(struct sample *sample, uint64_t *seed, uint64_t *time, uint32_t ids);

/** Fails the test unless both have the same time, kind, fields, attributes and values. */
void sample_assert_equal(const struct sample *got, const struct sample *expected);
