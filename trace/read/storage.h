/* How a struct instr_trace is built and what it owns. Private to trace/. */
#pragma once

#include "common/keys.h"
#include "trace/read/reader.h"

/** The kinds of id that events refer to, numbered as OTF2's mapping tables. */
enum instr_space {
    INSTR_SPACE_STRING = 0,
    INSTR_SPACE_ATTRIBUTE = 1,
    INSTR_SPACE_LOCATION = 2,
    INSTR_SPACE_REGION = 3,
    INSTR_SPACE_GROUP = 4,
    INSTR_SPACE_COUNTER_SET = 5,
    INSTR_SPACE_COMM = 6,
    INSTR_SPACE_WINDOW = 8,
    INSTR_SPACE_CALLSITE = 9,
    INSTR_SPACE_FILE = 13,
    INSTR_SPACE_COUNT
};

/** From the ids in a file to indices. Small ids are looked up in an array, the rest by hash. */
struct instr_id_table {
    INSTR_VEC(uint32_t) small;
    struct instr_map large;
};

void instr_id_table_set(struct instr_id_table *table, uint64_t id, uint32_t index);
void instr_id_table_free(struct instr_id_table *table);

/** Returns INSTR_NO_ID for an id that was never set. */
static inline uint32_t instr_id_table_get(const struct instr_id_table *table, uint64_t id)
{
    if (id < table->small.count && table->small.items[id] != INSTR_NO_ID)
        return table->small.items[id];
    const uint64_t *index = instr_map_find(&table->large, id);
    return index ? (uint32_t)*index : INSTR_NO_ID;
}

/** In a passing copy of a live run, an event file has a hole for its first `size` bytes, which are
 *  read from the run's own file. */
struct instr_loan {
    const char *path;
    uint64_t size;
};

struct instr_trace_storage {
    const char *archive; /* the directory of the locations' files */
    uint64_t event_chunk_size, definition_chunk_size;
    struct instr_id_table ids[INSTR_SPACE_COUNT];
    struct instr_loan *loans; /* by location, or NULL */
    struct instr_keys texts;
    INSTR_VEC(void *) blocks;
};

/** Returns a trace with the built-in attributes and nothing else. */
struct instr_trace *instr_trace_new(void);

/** Returns a copy that lives as long as the trace. Equal texts share one; NULL becomes "". */
const char *instr_trace_text(struct instr_trace *trace, const char *text);

/** The same for a formatted text. */
const char *instr_trace_format(struct instr_trace *trace, const char *format, ...)
    INSTR_PRINTF(2, 3);

/** Returns zeroed memory that lives as long as the trace. */
void *instr_trace_alloc(struct instr_trace *trace, size_t count, size_t size);

/** Adds a place to a topology. `position` has an item for each dimension. */
void instr_topology_add_point(struct instr_trace_topology *topology, uint32_t location,
                              const uint32_t *position);

/** Appends the stand-in for regions that were never defined. Call after the last real one. */
void instr_trace_add_undefined_region(struct instr_trace *trace);

/* The names under which our additions travel in an OTF2 archive. */
#define INSTR_VERSION_PROPERTY "INSTR::FORMAT_VERSION"
#define INSTR_PROPERTY_PREFIX "instr::"
#define INSTR_NOTE_PROPERTY "instr::note"
#define INSTR_ENDING_PROPERTY "instr::ending"
#define INSTR_ENDING_CODE_PROPERTY "instr::ending_code"
#define INSTR_ENDING_TIME_PROPERTY "instr::ending_time"
#define INSTR_THROTTLED_GROUP "instr::throttled"
