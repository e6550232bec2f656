/* The grids that a program declares with <instr/topology.h>. */
#define INSTR_ENABLED 1
#include "instr/topology.h"

#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"

#include <errno.h>
#include <string.h>

struct instr_topology {
    uint32_t id;
    uint32_t dimensions;
    uint32_t sizes[INSTR_TOPOLOGY_MAX_DIMENSIONS];
    char name[];
};

static instr_topology *create(const char *name, int dimensions, const int *sizes,
                              const int *periodic)
{
    bool valid = name && sizes && dimensions > 0 && dimensions <= INSTR_TOPOLOGY_MAX_DIMENSIONS;
    for (int i = 0; valid && i < dimensions; i++)
        valid = sizes[i] > 0;
    if (!valid) {
        instr_say_once("topology '%s' is left out: it needs a name, and 1 to %d dimensions of size "
                       "1 or more",
                       name ? name : "", INSTR_TOPOLOGY_MAX_DIMENSIONS);
        return NULL;
    }
    instr_topology *topology = instr_allocate(sizeof *topology + strlen(name) + 1);
    if (!topology)
        return NULL;
    memcpy(topology->name, name, strlen(name) + 1);
    topology->dimensions = (uint32_t)dimensions;
    uint32_t wraps[INSTR_TOPOLOGY_MAX_DIMENSIONS];
    for (int i = 0; i < dimensions; i++) {
        topology->sizes[i] = (uint32_t)sizes[i];
        wraps[i] = periodic && periodic[i];
    }
    topology->id = instr_define(&(struct instr_definition){
        .kind = INSTR_DEF_TOPOLOGY,
        .topology = {name,
                     INSTR_NO_ID,
                     {topology->dimensions, topology->sizes},
                     {topology->dimensions, wraps}},
    });
    return topology;
}

INSTR_EXPORT instr_topology *instr_topology_create(const char *name, int dimensions,
                                                   const int *sizes, const int *periodic)
{
    int saved_errno = errno;
    instr_topology *topology =
        instr_mode() == INSTR_MODE_OFF ? NULL : create(name, dimensions, sizes, periodic);
    errno = saved_errno;
    return topology;
}

INSTR_EXPORT void instr_topology_place(const instr_topology *topology, const int *coordinates)
{
    if (!topology || topology->id == INSTR_NO_ID)
        return;
    uint32_t position[INSTR_TOPOLOGY_MAX_DIMENSIONS];
    for (uint32_t i = 0; i < topology->dimensions; i++) {
        position[i] = coordinates ? (uint32_t)coordinates[i] : UINT32_MAX;
        if (position[i] >= topology->sizes[i]) {
            instr_say_once("topology '%s': a thread is left out, since its coordinate in "
                           "dimension %u is not from 0 to %u",
                           topology->name, i, topology->sizes[i] - 1);
            return;
        }
    }
    uint32_t thread = instr_location_number();
    if (thread != INSTR_NO_ID)
        instr_define(&(struct instr_definition){
            .kind = INSTR_DEF_COORDINATE,
            .coordinate = {topology->id, thread, {topology->dimensions, position}},
        });
}
