/* Follows what a location's events have opened (regions, forks, teams, tasks, threads), and gives
 * the records that close it all. Private to trace/. */
#pragma once

#include "common/map.h"
#include "common/vec.h"
#include "trace/format/records.h"

struct instr_open_frame {
    struct instr_record closer;
    uint64_t time;
};

/** An implicit task shares the stack of the task that began its team. */
struct instr_open_task {
    struct instr_record identity;
    INSTR_VEC(struct instr_open_frame) frames;
    size_t team_depth;
    uint64_t last_switch;
};

struct instr_open_team {
    uint32_t comm;
    struct instr_open_task *owner;
};

/** All zeros is a location with nothing open. It must not move once in use. */
struct instr_nesting {
    struct instr_open_task base, *current; /* NULL stands for the base */
    struct instr_map tasks;
    INSTR_VEC(struct instr_open_team) teams;
    uint64_t switches;
};

void instr_nesting_follow(struct instr_nesting *nesting, const struct instr_record *record,
                          uint64_t time);

/** The innermost open region, or INSTR_NO_ID. */
uint32_t instr_nesting_region(struct instr_nesting *nesting);

struct instr_closer {
    void *context;
    /** `opened` is the time of the record that this one closes. */
    void (*emit)(void *context, const struct instr_record *record, uint64_t opened);
    /** This location's thread number in a team. */
    uint32_t (*number_in)(void *context, uint32_t comm);
};

/** Emits the closing records, innermost first. */
void instr_nesting_close(struct instr_nesting *nesting, const struct instr_closer *closer);

void instr_nesting_free(struct instr_nesting *nesting);
