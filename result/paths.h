/* What a result is built from, whether a trace was scanned or a profile read: the call paths of
 * each location with their sums, and the one tree that unites them. */
#pragma once

#include "common/map.h"
#include "common/vec.h"
#include "cube/cube.h"
#include "result/programs.h"
#include "result/regions.h"

#define NONE UINT32_MAX

/* Limits. docs/analyzer.md states them. */
enum {
    MAX_PATH_DEPTH = 256,  /* deeper functions are folded into their caller */
    MAX_PATHS = 1 << 22,   /* on one location */
    MAX_REGIONS = 1 << 20, /* and as many call sites */
};

typedef uint64_t instr_ticks;

/* Every location has these two. Time in the first is not the program's. */
enum { PATH_OUTSIDE, PATH_ROOT };

struct path {
    uint32_t parent, region, site; /* `site` is the trace's call site, or NONE */
    uint32_t global;               /* its node in the united tree */
    uint32_t host;                 /* of one that samples have found (see stacks.h); else 0 */
    uint16_t depth;
    bool is_pending;
    uint64_t visits;
    instr_ticks time;        /* exclusive */
    instr_ticks pending;     /* during the scan: the time since the last call */
    instr_ticks first, last; /* when its time began and ended; 0 if it has had none between calls */
    instr_ticks time_outside; /* of the part that is analysed */
    uint64_t visits_outside;
    instr_ticks folded_work; /* of its time: in gaps between MPI_Init and MPI_Finalize */
    uint64_t samples;        /* that found it running */
    double shared; /* its share of its host's time; or, negative, all such shares of its own */
};

static inline uint64_t path_all_visits(const struct path *path)
{
    return path->visits + path->visits_outside;
}

/** Its own time, as far as samples tell it from that of the functions that it calls unseen. */
static inline double path_estimate(const struct path *path)
{
    double ticks = (double)(int64_t)path->time + path->shared;
    return ticks >= 1 ? ticks : 0;
}

/** The POSIX and stdio calls of one path on one of the trace's files. */
struct file_use {
    uint32_t file, path;
    double calls, bytes, ticks;
};

static inline void file_use_add(struct file_use *sum, struct file_use use, double factor)
{
    sum->calls += factor * use.calls;
    sum->bytes += factor * use.bytes;
    sum->ticks += factor * use.ticks;
}

/** One location's paths, parents first. The macros of vec.h accept it. */
struct paths {
    struct path *items;
    size_t count, capacity;

    /** Sums by column and path. A column is a metric, whose cells leave out its child metrics;
     *  after those come the trace's counters, its attributes, and any of the caller's own. Each is
     *  NULL, or as long as there is room for paths. Sums of ticks stay exact up to 2^53. */
    double **columns;
    uint32_t column_count;
    uint32_t master; /* of an OpenMP worker: the location that leads its outermost team */

    INSTR_VEC(struct file_use) file_uses;
    struct instr_map file_use_index; /* by file and path: 1 + the place in that list */

    struct instr_map children;         /* by parent, region and call site: a path */
    uint32_t too_deep, first_too_deep; /* how many calls were folded, and the region of one */
    bool is_full;                      /* calls were folded for MAX_PATHS */
};

/** Fails if the trace has more regions or call sites than paths can refer to. */
int paths_check_limits(const struct instr_trace *trace, const char *name, struct instr_error *err);

void paths_init(struct paths *paths, uint32_t column_count);
/** Gives back the room for further paths. */
void paths_trim(struct paths *paths);
void paths_free(struct paths *paths);

static inline void paths_share(struct paths *paths, uint32_t host, uint32_t path, double ticks)
{
    paths->items[host].shared -= ticks;
    paths->items[path].shared += ticks;
}

/** Adds to the use of that file and path. */
void paths_add_file_use(struct paths *paths, struct file_use use);

static inline uint64_t child_key(uint32_t parent, uint32_t region, uint32_t site)
{
    return (uint64_t)parent << 40 | (uint64_t)(site + 1) << 20 | region;
}

uint32_t paths_new_child(struct paths *paths, const struct region_traits *traits, uint32_t parent,
                         uint32_t region, uint32_t site);

/** The path of a call from `parent`; `traits` are by region. That is `parent` itself past a limit,
 *  and for a throttled region, since only its first calls were seen. */
static inline uint32_t paths_child(struct paths *paths, const struct region_traits *traits,
                                   uint32_t parent, uint32_t region, uint32_t site)
{
    const uint64_t *known = instr_map_find(&paths->children, child_key(parent, region, site));
    return known ? (uint32_t)*known : paths_new_child(paths, traits, parent, region, site);
}

static inline double *paths_column(struct paths *paths, uint32_t column)
{
    if (!paths->columns[column])
        paths->columns[column] = instr_alloc(paths->capacity, sizeof(double));
    return paths->columns[column];
}

static inline uint32_t counter_column(uint32_t counter)
{
    return METRIC_COUNT + counter;
}

static inline uint32_t attribute_column(const struct instr_trace *trace, uint32_t attribute)
{
    return METRIC_COUNT + trace->counter_count + attribute;
}

/** A node of the united tree. They are in depth-first order. */
struct call_path {
    uint32_t parent, region, site; /* the region is NONE for a program, and for a job of several */
    uint32_t end;                  /* one past its last descendant */
    uint32_t host;                 /* of one that samples have found; else NONE */
    uint16_t time_class;           /* enum instr_metric */
    bool in_parallel;              /* an OpenMP parallel region, or below one */
    const char *program;           /* the name of a node without a region */
};

typedef INSTR_VEC(struct call_path) call_tree;

/** Unites the paths of all locations, and sets each one's `global`. A single program becomes the
 * root if it has time or visits of its own, or if `needs_one_root` and there would be several.
 * Several programs lie below a root that stands for the job. The tree refers to their names. */
call_tree paths_unite(const struct instr_trace *trace, struct paths *const *locations,
                      const struct programs *programs, const struct region_traits *traits,
                      bool needs_one_root, struct cube_band band);
