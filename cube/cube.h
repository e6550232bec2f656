/* The result model: one value per metric, call node and location.
 *
 * - A value is EXCLUSIVE in the call tree (it leaves out the callees) and INCLUSIVE in the metric
 *   tree (it includes the child metrics). Whoever adds to a metric also adds to its ancestors.
 * - An id is an index into the matching array, and a parent's id is below its children's. The ids
 *   of regions, call nodes and locations survive a write and a read; the others may not.
 * - Read the arrays directly; add to them through the functions, which copy every string and take
 *   NULL for "". No string in a cube is NULL. Adding moves the array added to: keep ids, not
 *   pointers. Strings never move.
 * - Running out of memory ends the process with a message: this code never runs in the user's
 *   program.
 * - Threads may read a cube at once.
 */
#pragma once

#include "common/exact.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef uint32_t cube_id;
#define CUBE_NONE UINT32_MAX

/* Top-level attributes that say where a result came from. */
#define CUBE_ATTR_CREATOR "Creator"
#define CUBE_ATTR_COMMAND "instr.command"     /* the measured program's command line */
#define CUBE_ATTR_DATE "instr.date"           /* ISO 8601 */
#define CUBE_ATTR_HOSTS "instr.hosts"         /* separated by ", " */
#define CUBE_ATTR_COMPILER "instr.compiler"   /* what built the program */
#define CUBE_ATTR_SETTINGS "instr.settings"   /* NAME=value, separated by spaces */
#define CUBE_ATTR_BINARIES "instr.binaries"   /* a line each: the identity, a space, the path */
#define CUBE_ATTR_OPERATION "instr.operation" /* "diff", "merge", "mean" or "cut", if derived */
#define CUBE_ATTR_OPERANDS "instr.operands"   /* the files that the operation read */
#define CUBE_ATTR_SIGNED "instr.signed"       /* "true": values are differences */

#define CUBE_ALL_THREADS "All threads" /* the one location of a collapsed result */

/* Attributes of a metric. */
#define CUBE_ATTR_ADVICE "instr.advice"
#define CUBE_ATTR_FORMULA "instr.formula"
#define CUBE_ATTR_PARTIAL "instr.partial" /* present on a sum that lacks parts; says which */

struct cube_attr {
    const char *key, *value;
};

struct cube_attrs {
    struct cube_attr *items;
    uint32_t count;
};

/** A node's place in its tree, kept by the cube_add functions. CUBE_NONE ends each chain. */
struct cube_links {
    cube_id first_child, last_child, next_sibling;
    uint32_t depth; /* 0 for a root */
};

/** How values combine over call nodes and locations. */
enum cube_aggregation {
    CUBE_SUM,
    CUBE_MIN,   /* a cell holding 0 has no value, and is skipped */
    CUBE_MAX,   /* likewise */
    CUBE_RATIO, /* has no rows: the aggregated numerator over the aggregated denominator */
};

struct cube_metric {
    const char *name;  /* unique: mpi_latesender */
    const char *title; /* Late Sender; the name if left empty */
    const char *unit;  /* "sec", "occ", "bytes" or free text */
    const char *description, *url;
    cube_id parent; /* CUBE_NONE for a root */
    enum cube_aggregation aggregation;
    cube_id numerator, denominator; /* CUBE_RATIO only: two CUBE_SUM metrics */
    bool integer;                   /* counts: stored as integers as long as all are whole */
    bool hidden;                    /* not shown unless asked for by name */
    /* Kept by the cube. */
    struct cube_attrs attrs;
    struct cube_links links;
    struct cube_row **rows; /* use CUBE_ROW */
    uint32_t row_slots;
};

struct cube_region {
    const char *name, *mangled_name;
    const char *file;
    uint32_t begin_line, end_line; /* 0 = unknown */
    const char *paradigm;          /* CUBE's lower-case words: "mpi", "openmp", "compiler" ... */
    const char *role;              /* "function", "point2point", "implicit barrier" ... */
    const char *description, *url;
    bool throttled; /* switched off during the run; its time is with its callers */
    /* Kept by the cube. */
    struct cube_attrs attrs;
};

/** A call path: `region` called from `parent` at `file`:`line`. */
struct cube_cnode {
    cube_id parent; /* CUBE_NONE for a root; there may be several roots */
    cube_id region;
    const char *file; /* the call site; "" and 0 = unknown */
    uint32_t line;
    /* Kept by the cube. */
    struct cube_attrs attrs;
    struct cube_attrs parameters; /* Score-P's parameters, which tell siblings apart */
    struct cube_links links;
};

/** A machine, a node, or any other level above the processes. */
struct cube_system_node {
    const char *name;
    const char *kind; /* "machine", "node" ... */
    cube_id parent;   /* CUBE_NONE for a root */
    /* Kept by the cube. */
    struct cube_links links;
};

struct cube_process {
    const char *name;
    const char *type; /* "process" if left empty */
    uint32_t rank;
    cube_id node;
};

struct cube_location {
    const char *name;
    const char *type; /* "thread" if left empty; "gpu", "metric" */
    uint32_t thread;  /* its number within the process */
    cube_id process;
};

struct cube_dimension {
    const char *name;
    uint32_t size;
    bool periodic;
};

/** A Cartesian grid. Point i puts `locations[i]` at `coordinates + i * dimension_count`. */
struct cube_topology {
    const char *name;
    struct cube_dimension *dimensions;
    uint32_t dimension_count;
    cube_id *locations;
    uint32_t *coordinates;
    uint32_t point_count;
};

#define CUBE_MEMBER_FINDINGS "instr.findings.json"
#define CUBE_MEMBER_STEPS "instr.steps.json"

/** A further file in the archive, such as that. A NUL follows the data. */
struct cube_member {
    const char *name;
    char *data;
    size_t size;
};

/** The locations whose values a cube holds: all of them, unless several processes build a result
 *  together. Then each has every definition, and rows that cover only its own band. */
struct cube_band {
    cube_id first;
    uint32_t count;
    const struct exchange *exchange; /* whose processes have the bands in order; or NULL */
};

#define cube_each_location(id, band) \
    for (cube_id id = (band).first; id < (band).first + (band).count; id++)

struct cube {
    struct cube_metric *metrics;
    struct cube_region *regions;
    struct cube_cnode *cnodes;
    struct cube_system_node *system_nodes;
    struct cube_process *processes;
    struct cube_location *locations;
    struct cube_topology *topologies;
    struct cube_member *members;
    const char **notes; /* what the reader had to leave out, as sentences; not written */
    uint32_t metric_count, region_count, cnode_count, system_node_count, process_count;
    uint32_t location_count, topology_count, member_count, note_count;
    /* Of each tree's roots, which are chained as the children of nothing. */
    struct cube_links metric_roots, cnode_roots, system_roots;
    struct cube_attrs attrs;
    struct cube_band band;
    const char *shelf; /* the file that has the values, if they are not here: see algebra.h */
    struct cube_store *store; /* private */
};

/** A new array filled with CUBE_NONE, for the caller to free. */
cube_id *cube_new_ids(size_t count);

struct cube *cube_new(void);

/** Ignores NULL. */
void cube_free(struct cube *cube);

/* Definitions. Each takes the fields above "Kept by the cube", and returns the new id. Remember
 * that a `parent` left out of an initialiser is 0, not CUBE_NONE. */

/** Returns the existing metric, unchanged, if one has this name. */
cube_id cube_add_metric(struct cube *cube, const struct cube_metric *metric);

/** Takes all metrics out of the cube, so that they can be put back in another arrangement. Pass
 *  each to cube_restore_metric() or cube_discard_metric(), then free the array. */
struct cube_metric *cube_detach_metrics(struct cube *cube, uint32_t *count);

/** Adds a detached metric, with its rows and attributes. Its name must be free. */
cube_id cube_restore_metric(struct cube *cube, const struct cube_metric *metric);
void cube_discard_metric(struct cube_metric *metric);

cube_id cube_add_region(struct cube *cube, const struct cube_region *region);
cube_id cube_add_system_node(struct cube *cube, cube_id parent, const char *name, const char *kind);
cube_id cube_add_process(struct cube *cube, const struct cube_process *process);

/** All locations must be added before the first value. */
cube_id cube_add_location(struct cube *cube, const struct cube_location *location);

/** Always adds a node, even beside an equal one. */
cube_id cube_add_cnode(struct cube *cube, cube_id parent, cube_id region, const char *file,
                       uint32_t line);

cube_id cube_add_topology(struct cube *cube, const char *name,
                          const struct cube_dimension *dimensions, uint32_t dimension_count);

/** Places a location. Returns false, and places nothing, if the point lies outside the grid. */
bool cube_add_point(struct cube *cube, cube_id topology, cube_id location,
                    const uint32_t *coordinates);

/** Adds the node x rank x thread grid, from the system tree as it stands. */
void cube_add_system_topology(struct cube *cube);

/** Sets or replaces an entry of `attrs`, which belongs to `cube` or one of its definitions. */
void cube_set_attr(struct cube *cube, struct cube_attrs *attrs, const char *key, const char *value);

/** Returns NULL if absent. */
const char *cube_attr(const struct cube_attrs *attrs, const char *key);

/** Sets or replaces a member, copying `data`. `name` has under 100 bytes. A file may hold one
 *  more newline at the member's end, so use a format that allows it. */
void cube_set_member(struct cube *cube, const char *name, const void *data, size_t size);

/** Returns NULL if absent. */
const struct cube_member *cube_member(const struct cube *cube, const char *name);

__attribute__((format(printf, 2, 3))) void cube_add_note(struct cube *cube, const char *format,
                                                         ...);

/** Returns a copy of `text` that lives as long as the cube; equal texts share one. */
const char *cube_string(struct cube *cube, const char *text);

/** Finds a metric by its exact unique name, or returns CUBE_NONE. Constant time. */
cube_id cube_find_metric(const struct cube *cube, const char *name);

/* Values. A row holds one value per location of the band. It takes memory only once written to, and
 * a wide one is packed while most of it is zero or alike. Where rows are read, `metric` may be
 * CUBE_NONE. */

static inline bool cube_has_row(const struct cube *cube, cube_id metric, cube_id cnode)
{
    return metric != CUBE_NONE && cnode < cube->metrics[metric].row_slots &&
           cube->metrics[metric].rows[cnode];
}

/** Returns NULL if there is no row. A packed one is unpacked into `*room`, which is allocated if it
 *  is NULL, for the caller to free. `metric` may be detached. */
const double *cube_metric_row(const struct cube *cube, const struct cube_metric *metric,
                              cube_id cnode, double **room);

static inline void cube_free_room(double **room)
{
    free(*room);
}

/** Declares `name` as such a row, which lasts to the end of the block, or until it is written to.
 */
#define CUBE_ROW(name, cube, metric, cnode)                                                      \
    __attribute__((cleanup(cube_free_room))) double *name##_room = NULL;                         \
    const double *name = (metric) == CUBE_NONE ? NULL                                            \
                                               : cube_metric_row(cube, &(cube)->metrics[metric], \
                                                                 cnode, &name##_room)

/** Adds `factor` times the row to `sums[location_count]`. */
void cube_add_row_to(const struct cube *cube, cube_id metric, cube_id cnode, double factor,
                     double *sums);

/** Returns the row, unpacked or new. It lasts until cube_pack_row() or cube_clear_row(). */
double *cube_writable_row(struct cube *cube, cube_id metric, cube_id cnode);

/** Lets it take as little memory as it can, and none if it is all zero. */
void cube_pack_row(struct cube *cube, cube_id metric, cube_id cnode);

bool cube_row_is_zero(const struct cube *cube, cube_id metric, cube_id cnode);

/** How many stretches of equal values other than zero it has, counted process by process. */
size_t cube_row_runs(const struct cube *cube, cube_id metric, cube_id cnode);

/** Sets a row to zeros, and releases its memory. */
void cube_clear_row(struct cube *cube, cube_id metric, cube_id cnode);

double cube_value(const struct cube *cube, cube_id metric, cube_id cnode, cube_id location);

/** Combines two values by a metric's aggregation, which is not CUBE_RATIO. */
static inline double cube_combine(enum cube_aggregation aggregation, double a, double b)
{
    if (aggregation == CUBE_SUM || a == 0 || b == 0)
        return a + b;
    return (aggregation == CUBE_MIN) == (a < b) ? a : b;
}

/** Combines the values of a row. */
double cube_row_total(const struct cube *cube, cube_id metric, cube_id cnode);

/** The sum of a row, in a form that can be added to those of other bands. */
struct exact cube_row_sum(const struct cube *cube, cube_id metric, cube_id cnode);

/** Adds a row of `other`, which has the same band, to this metric alone. */
void cube_add_row(struct cube *cube, cube_id metric, const struct cube *other, cube_id source,
                  cube_id cnode);

/** Keeps only one copy of a row that equals its parent metric's, until either is written to. */
void cube_share_equal_row(struct cube *cube, cube_id metric, cube_id cnode);

/** For cube_discard_metric(). */
void cube_release_row(struct cube_row *row);

/** Changes the unit of a row, once. All metrics of a tree must get the same `divisor`. */
void cube_divide_row(struct cube *cube, cube_id metric, cube_id cnode, double divisor);

/** Combines `value` into one cell of this metric alone. A zero creates no row. */
void cube_add_value(struct cube *cube, cube_id metric, cube_id cnode, cube_id location,
                    double value);

/* Aggregates over the band. These honour each metric's aggregation, ratios included; x / 0 is 0. */

/** Adds the other bands' totals to the first location, so that the first process's totals are those
 *  of the whole result. Its cells are good for nothing else then. */
void cube_gather_totals(struct cube *cube);

/** Over all call nodes and locations. */
double cube_total(const struct cube *cube, cube_id metric);

/** Fills `out[cnode_count]` with each node's value over all locations. */
void cube_cnode_totals(const struct cube *cube, cube_id metric, bool with_callees, double *out);

/** Fills `out[location_count]` for one node, or for the whole call tree with CUBE_NONE. */
void cube_location_totals(const struct cube *cube, cube_id metric, cube_id cnode, bool with_callees,
                          double *out);

/* Walking. */

/** The node after `id` in a depth-first walk of the subtree of `top`, or CUBE_NONE at its end.
 *  For the whole tree, start at `cnode_roots.first_child` with `top` = CUBE_NONE. */
cube_id cube_next_cnode(const struct cube *cube, cube_id id, cube_id top);

/** The same for the other two trees. */
cube_id cube_next_metric(const struct cube *cube, cube_id id, cube_id top);
cube_id cube_next_system_node(const struct cube *cube, cube_id id, cube_id top);

cube_id cube_root_metric(const struct cube *cube, cube_id metric);

/** The region names from the root down, joined by `separator`. The caller frees it. */
char *cube_callpath(const struct cube *cube, cube_id cnode, const char *separator);

static inline const char *cube_cnode_name(const struct cube *cube, cube_id cnode)
{
    return cube->regions[cube->cnodes[cnode].region].name;
}

static inline uint32_t cube_location_rank(const struct cube *cube, cube_id location)
{
    return cube->processes[cube->locations[location].process].rank;
}
