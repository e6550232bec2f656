/* Lays a program's threads out on a Cartesian grid of its own, for the viewer to draw.
 * Without the wrapper compiler, which defines INSTR_ENABLED, the calls compile to nothing. */
#ifndef INSTR_TOPOLOGY_H
#define INSTR_TOPOLOGY_H

#ifdef __cplusplus
extern "C" {
#endif

#define INSTR_TOPOLOGY_MAX_DIMENSIONS 16

typedef struct instr_topology instr_topology;

#ifdef INSTR_ENABLED

/** Declares a grid. Processes that give the same name and shape share one. `periodic` may be NULL.
 *  Returns NULL, after a message if the arguments are at fault. Copies its arguments; the handle
 *  lives until exit. Thread-safe; preserves errno. */
instr_topology *instr_topology_create(const char *name, int dimensions, const int *sizes,
                                      const int *periodic);

/** Places the calling thread, with coordinates from 0. Ignores a NULL topology. Thread-safe;
 *  preserves errno. */
void instr_topology_place(const instr_topology *topology, const int *coordinates);

#else

static inline instr_topology *instr_topology_create(const char *name, int dimensions,
                                                    const int *sizes, const int *periodic)
{
    (void)name, (void)dimensions, (void)sizes, (void)periodic;
    return 0;
}

static inline void instr_topology_place(const instr_topology *topology, const int *coordinates)
{
    (void)topology, (void)coordinates;
}

#endif

#ifdef __cplusplus
}
#endif

#endif
