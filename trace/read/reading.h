/* The state of reading global definitions, shared by reader.c (the anchor and the passes),
 * read_system.c (nodes, processes, locations) and read_definitions.c (the rest).
 *
 * There are three passes, so that the order in the file hardly matters: strings; whatever needs
 * only strings; and, once the locations are sorted, whatever refers to those. */
#pragma once

#include <otf2/otf2.h>

#include "trace/read/storage.h"

struct instr_reading {
    struct instr_trace *trace;
    struct instr_id_table node_ids, process_ids, counter_ids, dimension_ids, topology_ids, path_ids;
    INSTR_VEC(uint64_t) process_creators; /* OTF2's ids, by process */
    INSTR_VEC(uint32_t) location_groups;  /* OTF2's ids, by location */
    INSTR_VEC(uint32_t) region_ids;       /* OTF2's ids, by region */
    INSTR_VEC(uint64_t) mpi_locations;    /* OTF2's ids, by rank */
    INSTR_VEC(struct instr_trace_dimension) dimensions;
    INSTR_VEC(const char *) paths;
    uint32_t paradigm_lists[UINT8_MAX + 1]; /* the group of a paradigm's locations, plus one */
    uint64_t undefined_references, duplicates;
};

/** Returns the index of `id`. Counts an id that is neither defined nor OTF2's "undefined". */
uint32_t instr_reading_lookup(struct instr_reading *reading, const struct instr_id_table *table,
                              uint64_t id);

/** Gives `id` the index, unless it has one: that is counted, and false returned. */
bool instr_reading_assign(struct instr_reading *reading, struct instr_id_table *table, uint64_t id,
                          uint32_t index);

/** Returns "" for an undefined string. */
const char *instr_reading_string(struct instr_reading *reading, OTF2_StringRef id);

void instr_reading_want_strings(OTF2_GlobalDefReaderCallbacks *callbacks);
void instr_reading_want_system(OTF2_GlobalDefReaderCallbacks *callbacks);
void instr_reading_want_independent(OTF2_GlobalDefReaderCallbacks *callbacks);
void instr_reading_want_dependent(OTF2_GlobalDefReaderCallbacks *callbacks);

/** Between the second pass and the third: gives ranks, and sorts processes and locations. */
void instr_reading_sort_system(struct instr_reading *reading);

/** There too: if the trace is EZTrace's, gives its regions their paradigms, and one index a name.
 */
void instr_reading_adapt_eztrace(struct instr_reading *reading);
