/* instr machine: measures bandwidth and peak flops. */
#include "common/cli.h"
#include "common/json.h"
#include "common/keys.h"
#include "common/output.h"
#include "tools/machine/kernels.h"
#include "tools/machine/measure.h"
#include "tools/machine/processor.h"
#include "tools/support/command.h"

#include <limits.h>
#include <unistd.h>

enum { LEAST_MEMORY_BYTES = 128 << 20, TIMES_THE_CACHE = 8, TRIALS = 7 };

/* The part of a cache that each of a host's `cores` has to itself. */
static size_t share_of(const struct cache *cache, unsigned cores)
{
    return cache->bytes / (cores > 0 && cores < cache->cores ? cores : cache->cores);
}

static size_t beyond_caches(const struct processor *processor, unsigned cores)
{
    size_t bytes = LEAST_MEMORY_BYTES;
    instr_vec_each (cache, &processor->caches)
        while (bytes < TIMES_THE_CACHE * share_of(cache, cores))
            bytes *= 2;
    return bytes;
}

static struct machine_stream largest_within(const struct machine *machine, enum machine_crew crew,
                                            size_t bytes)
{
    unsigned at = 0;
    while (at + 1 < machine->size_count[crew] &&
           machine->sweep[crew][at + 1].bytes <= (double)bytes)
        at++;
    return machine->sweep[crew][at];
}

/* A cache is represented by the size that half fills it. */
static void pick_levels(struct machine *machine, const struct processor *processor)
{
    const unsigned cores[CREW_COUNT] = {1, (machine->cores + machine->hosts - 1) / machine->hosts};
    size_t caches = processor->caches.count;
    machine->level_count = caches < MACHINE_MAX_LEVELS ? caches + 1 : MACHINE_MAX_LEVELS;
    for (size_t i = 0; i < machine->level_count; i++) {
        const struct cache *cache =
            i + 1 < machine->level_count ? &processor->caches.items[i] : NULL;
        struct machine_level *level = &machine->levels[i];
        if (cache)
            snprintf(level->name, sizeof level->name, "L%d", cache->level);
        else
            snprintf(level->name, sizeof level->name, "memory");
        for (int crew = 0; crew < CREW_COUNT; crew++)
            level->crews[crew] =
                largest_within(machine, crew, cache ? share_of(cache, cores[crew]) / 2 : SIZE_MAX);
    }
}

/* Valid on rank 0. */
static uint32_t count_hosts(const struct exchange *exchange)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (exchange->rank > 0) {
        exchange->send(0, host, sizeof host);
        return 1;
    }
    struct instr_keys hosts = {0};
    instr_keys_add_string(&hosts, host);
    for (int rank = 1; rank < exchange->size; rank++) {
        exchange->receive(rank, host, sizeof host);
        instr_keys_add_string(&hosts, host);
    }
    uint32_t count = (uint32_t)hosts.list.count;
    instr_keys_free(&hosts);
    return count;
}

/* Every rank must measure the same sizes, whatever its own caches. */
static void measure_with_rank_0s_sizes(struct crew *crew, unsigned member, void *data)
{
    struct measurement *job = data;
    job->largest = (size_t)crew_sum(crew, member, member == 0 ? (double)job->largest : 0);
    measure(crew, member, job);
}

static void measure_machine(struct machine *machine, const struct exchange *exchange, int trials)
{
    struct processor processor;
    processor_describe(&processor);
    bool is_job = exchange->size > 1;
    *machine = (struct machine){.cores = is_job ? (uint32_t)exchange->size : processor.cpus.count,
                                .hosts = count_hosts(exchange)};
    snprintf(machine->processor, sizeof machine->processor, "%s", processor.name);
    snprintf(machine->instructions, sizeof machine->instructions, "%s",
             widest_kernels()->instructions);

    struct instr_progress progress;
    struct measurement one = {machine, CREW_ONE, beyond_caches(&processor, 1), trials, &progress};
    struct measurement all = {machine, CREW_ALL,
                              beyond_caches(&processor, machine->cores / machine->hosts), trials,
                              &progress};
    instr_progress_begin(&progress, "Measuring",
                         measure_size_count(one.largest) + measure_size_count(all.largest));
    if (exchange->rank == 0)
        crew_of_threads(processor.cpus.items, 1, measure, &one);
    if (is_job)
        crew_of_ranks(exchange, measure_with_rank_0s_sizes, &all);
    else
        crew_of_threads(processor.cpus.items, machine->cores, measure, &all);
    instr_progress_end(&progress);

    if (exchange->rank == 0)
        pick_levels(machine, &processor);
    processor_free(&processor);
}

static void print_crew(const struct machine *machine, enum machine_crew crew, bool every_size)
{
    printf("\n%u core%s: peak %.1f GFlop/s\n", crew == CREW_ALL ? machine->cores : 1,
           crew == CREW_ALL && machine->cores > 1 ? "s" : "", machine->peak[crew] / 1e9);
    struct instr_column columns[2 + KERNEL_COUNT] = {{"GB/s", .layout = INSTR_LEFT},
                                                     {.title = "per core"}};
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        columns[2 + kernel].title = machine_kernel_names[kernel];
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};

    for (uint32_t i = 0; i < machine->size_count[crew]; i++) {
        const struct machine_stream *stream = &machine->sweep[crew][i];
        const char *label = "";
        for (uint32_t level = 0; level < machine->level_count; level++)
            if (machine->levels[level].crews[crew].bytes == stream->bytes)
                label = machine->levels[level].name;
        if (!every_size && !*label)
            continue;
        instr_table_add(&table, instr_cell_text(label), instr_cell_bytes(stream->bytes));
        for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
            instr_table_add(&table, instr_cell_fixed(stream->rates[kernel] / 1e9, 1));
    }
    instr_table_print(&table, stdout);
}

static int present(const struct machine *machine, const char *path, bool every_size)
{
    struct instr_error err;
    struct instr_output out;
    if (strcmp(path, "-") != 0) {
        printf("%s, %s, double precision\n", machine->processor, machine->instructions);
        for (int crew = 0; crew < CREW_COUNT; crew++)
            print_crew(machine, crew, every_size);
        fflush(stdout);
    }
    if (instr_output_open(&out, path, &err) < 0)
        return instr_error_print(&err);
    instr_json_print(out.file, machine_to_json(machine), JSON_INDENT(1) | JSON_REAL_PRECISION(5));
    if (instr_output_commit(&out, &err) < 0)
        return instr_error_print(&err);
    if (strcmp(path, "-") != 0)
        instr_command_say_next("instr report RESULT --roofline --machine", path);
    return INSTR_EXIT_DONE;
}

static int run(int argc, char **argv)
{
    const char *path = MACHINE_DEFAULT_FILE;
    bool every_size = false, quick = false;
    const struct instr_option options[] = {
        {"output", 'o', "FILE", "The machine file; by default " MACHINE_DEFAULT_FILE ".",
         .text = &path},
        {"sizes", .help = "Print every size, not only one for each cache and memory.",
         .flag = &every_size},
        {"quick", .help = "Take one trial of each figure, not the median of seven.",
         .flag = &quick},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr machine",
        .usage = "[OPTION]...",
        .description = "Measures this machine's peak flops, and its bandwidth from each cache and "
                       "from memory, for one core and for all. Run it while the machine is idle. "
                       "Under mpirun, the ranks are the cores.",
        .example = "instr machine -o node.json\nmpirun -n 64 instr machine -o job.json",
        .options = options,
    };
    instr_cli_parse(&cli, argc, argv);

    struct exchange exchange = exchange_open();
    if (exchange.size == 1 && exchange.rank > 0)
        return INSTR_EXIT_DONE; /* without a plugin for this MPI, the first process works alone */
    struct machine machine;
    measure_machine(&machine, &exchange, quick ? 1 : TRIALS);
    int status = exchange.rank == 0 ? present(&machine, path, every_size) : INSTR_EXIT_DONE;
    if (exchange.close)
        exchange.close();
    return status;
}

const struct instr_command instr_machine_command = {
    "machine", "Measure this machine's bandwidth and peak flops.", run};
