/* Writes a result of 4,096 locations, 2,000 call paths and 50 metrics, to the file named.
 *
 * Every location visits every call path, and times are random to the nanosecond, so that they
 * hardly compress. It prints the share of cells that are not zero. */
#include "common/random.h"
#include "cube/catalog.h"
#include "cube/io.h"

#include <stdio.h>

enum { LOCATIONS = 4096, CALL_PATHS = 2000, METRICS = 50, RANKS_PER_NODE = 64 };

/* What a call records besides its time. Every fourth call path is one of these. */
static const struct mpi_call {
    const char *name;
    const char *time, *wait, *count, *bytes;
} mpi_calls[] = {
    {"MPI_Recv", "mpi_point2point", "mpi_latesender", "comms_recv", "bytes_rcvd"},
    {"MPI_Send", "mpi_point2point", "mpi_latereceiver", "comms_send", "bytes_sent"},
    {"MPI_Allreduce", "mpi_collective", "mpi_wait_nxn", "comms_cxch", "bytes_cout"},
    {"MPI_Bcast", "mpi_collective", "mpi_latebroadcast", "comms_cdst", "bytes_cin"},
    {"MPI_Reduce", "mpi_collective", "mpi_earlyreduce", "comms_csrc", "bytes_cout"},
    {"MPI_Barrier", "mpi_sync_collective", "mpi_barrier_wait", "syncs_coll", NULL},
};

static uint64_t seed = 1;

static double random_seconds(double mean)
{
    return (double)(uint64_t)(1e9 * mean * (0.5 + instr_random_fraction(&seed))) * 1e-9;
}

static void add_system(struct cube *cube)
{
    static const struct cube_dimension torus[] = {
        {"x", 16, true}, {"y", 16, true}, {"z", 16, true}};
    cube_id machine = cube_add_system_node(cube, CUBE_NONE, "cluster", "machine"), node = CUBE_NONE;
    cube_id grid = cube_add_topology(cube, "Torus", torus, INSTR_COUNT(torus));
    for (uint32_t rank = 0; rank < LOCATIONS; rank++) {
        char name[32];
        snprintf(name, sizeof name, "node %u", rank / RANKS_PER_NODE);
        if (rank % RANKS_PER_NODE == 0)
            node = cube_add_system_node(cube, machine, name, "node");
        snprintf(name, sizeof name, "Rank %u", rank);
        struct cube_process process = {.name = name, .rank = rank, .node = node};
        struct cube_location thread = {.process = cube_add_process(cube, &process)};
        cube_add_point(cube, grid, cube_add_location(cube, &thread),
                       (uint32_t[]){rank / 256, rank / 16 % 16, rank % 16});
    }
}

static void fill_function(struct cube *cube, cube_id cnode, double mean)
{
    enum instr_metric above = instr_catalog_find("imbalance_above");
    enum instr_metric below = instr_catalog_find("imbalance_below");
    enum instr_metric delay = instr_catalog_find(cnode % 2 ? "delay_latesender" : "delay_n2n");
    for (cube_id location = 0; location < LOCATIONS; location++) {
        double seconds = random_seconds(mean);
        instr_catalog_add(cube, METRIC_COMP, cnode, location, seconds);
        instr_catalog_add(cube, seconds > mean ? above : below, cnode, location,
                          seconds > mean ? seconds - mean : mean - seconds);
        if (seconds > 1.45 * mean)
            instr_catalog_add(cube, delay, cnode, location, random_seconds(mean));
        if (seconds > 1.499 * mean)
            instr_catalog_add(cube, METRIC_CRITICAL_PATH, cnode, location, seconds);
    }
}

static void fill_mpi(struct cube *cube, cube_id cnode, const struct mpi_call *call, double mean)
{
    enum instr_metric time = instr_catalog_find(call->time), wait = instr_catalog_find(call->wait);
    enum instr_metric count = instr_catalog_find(call->count);
    enum instr_metric bytes = call->bytes ? instr_catalog_find(call->bytes) : METRIC_NONE;
    for (cube_id location = 0; location < LOCATIONS; location++) {
        instr_catalog_add(cube, time, cnode, location, random_seconds(mean / 4));
        if (instr_random_below(&seed, 4) > 0)
            instr_catalog_add(cube, wait, cnode, location, random_seconds(mean));
        instr_catalog_add(cube, count, cnode, location, 100);
        if (bytes != METRIC_NONE)
            instr_catalog_add(cube, bytes, cnode, location, 800.0 * (cnode + location % 16));
    }
}

static void add_call_path(struct cube *cube, cube_id cnode)
{
    bool is_mpi = cnode % 4 == 3;
    const struct mpi_call *call = &mpi_calls[cnode / 4 % INSTR_COUNT(mpi_calls)];
    cube_id parent = cnode ? (cube_id)instr_random_below(&seed, cnode) : CUBE_NONE;
    if (cnode && parent % 4 == 3)
        parent--;
    char name[32];
    snprintf(name, sizeof name, "function_%u", cnode);
    struct cube_region region = {.name = is_mpi ? call->name : name};
    cube_add_cnode(cube, parent, cube_add_region(cube, &region), "", 0);

    double mean = 0.01 + instr_random_fraction(&seed);
    if (is_mpi)
        fill_mpi(cube, cnode, call, mean);
    else
        fill_function(cube, cnode, mean);
    for (cube_id location = 0; location < LOCATIONS; location++)
        instr_catalog_add(cube, METRIC_VISITS, cnode, location, 100.0 + cnode + location % 3);
}

static double density(const struct cube *cube)
{
    size_t filled = 0;
    for (cube_id metric = 0; metric < cube->metric_count; metric++) {
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
            CUBE_ROW(row, cube, metric, cnode);
            for (cube_id location = 0; row && location < LOCATIONS; location++)
                filled += row[location] != 0;
        }
    }
    return (double)filled / ((double)cube->metric_count * CALL_PATHS * LOCATIONS);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return INSTR_EXIT_USAGE;
    struct cube *cube = cube_new();
    add_system(cube);
    for (cube_id cnode = 0; cnode < CALL_PATHS; cnode++)
        add_call_path(cube, cnode);
    for (enum instr_metric metric = 0; cube->metric_count < METRICS; metric++)
        instr_catalog_define(cube, metric);
    printf("%u %.3f\n", cube->metric_count, density(cube));
    struct instr_error err;
    int rc = cube_write(cube, argv[1], &err);
    cube_free(cube);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}
