/* Writes seeded traces of simulated jobs, for tests and benchmarks. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "tests/generator/operations.h"
#include "tests/generator/shapes.h"
#include "trace/seal/recover.h"

struct request {
    long long ranks, threads, count, seed;
    double offset, drift;
    const char *damage;
    bool knows_offsets, unsealed;
};

static enum job_fault fault_named(const char *damage)
{
    static const char *const names[] = {
        [FAULT_LOST_SEND] = "lost-send",
        [FAULT_LOST_RECEIVE] = "lost-receive",
        [FAULT_LOST_COLLECTIVE] = "lost-collective",
        [FAULT_LOST_LEAVE] = "lost-leave",
        [FAULT_LOST_ENTER] = "lost-enter",
        [FAULT_UNDEFINED_REGION] = "undefined-region",
        [FAULT_UNDEFINED_COMM] = "undefined-comm",
    };
    for (size_t fault = FAULT_NONE + 1; fault < INSTR_COUNT(names); fault++)
        if (strcmp(names[fault], damage) == 0)
            return (enum job_fault)fault;
    return FAULT_NONE;
}

static int damage_file(const char *experiment, uint32_t rank, const char *damage,
                       struct instr_error *err)
{
    char *path = instr_format("%s/" INSTR_ARCHIVE_NAME "/%u.evt", experiment, rank);
    struct stat file;
    int rc = stat(path, &file);
    if (rc == 0 && strcmp(damage, "missing-file") == 0)
        rc = unlink(path);
    if (rc == 0 && strcmp(damage, "cut-file") == 0)
        rc = truncate(path, file.st_size / 2);
    if (rc < 0)
        instr_fail(err, path, 0, "%s", strerror(errno));
    free(path);
    return rc;
}

static int generate(const struct shape *shape, const char *directory, const struct request *request,
                    struct instr_error *err)
{
    struct job job = {
        .random = (uint64_t)request->seed,
        .size = request->ranks ? (uint32_t)request->ranks : shape->default_ranks,
        .threads = request->threads ? (uint32_t)request->threads : shape->default_threads,
        .offset = request->offset,
        .drift = request->drift * 1e-6,
        .knows_offsets = request->knows_offsets,
        .fault = fault_named(request->damage),
    };
    job.uses_mpi = job.size > 1;
    if (!job.uses_mpi &&
        (strcmp(shape->name, "messages") == 0 || strcmp(shape->name, "ranks") == 0))
        instr_usage_error("this shape needs two ranks or more");

    char experiment[PATH_MAX];
    writer_claim(directory, experiment);
    job_start(&job, experiment);
    shape->run(&job, (uint64_t)request->count);
    bool deadlocks = job.uses_mpi && strcmp(request->damage, "deadlock") == 0;
    if (deadlocks)
        job_deadlock(&job);
    job_finish(&job, deadlocks ? WRITER_CRASHES : WRITER_EXITS);
    if (job.fault != FAULT_NONE)
        return instr_fail(err, directory, 0, "the last rank had no record for that damage");
    if (request->unsealed)
        return 0;

    struct instr_recovery recovery;
    if (instr_recover(experiment, &(struct instr_recover_options){0}, &recovery, err) < 0)
        return -1;
    return damage_file(experiment, job.size - 1, request->damage, err);
}

int main(int argc, char **argv)
{
    struct request request = {.count = 100, .seed = 1, .damage = ""};
    const struct instr_option options[] = {
        {"count", 'c', "N", "how much of the shape (default: 100)", .integer = &request.count,
         .high = LLONG_MAX},
        {"ranks", 'n', "N", "processes; 1 means no MPI", .integer = &request.ranks, .low = 1,
         .high = 1 << 20},
        {"threads", 't', "N", "in each parallel region", .integer = &request.threads, .low = 1,
         .high = 1 << 16},
        {"seed", 's', "N", "equal seeds give equal events (default: 1)", .integer = &request.seed,
         .high = LLONG_MAX},
        {"offset", 0, "NANOSECONDS", "put the odd ranks' clocks ahead", .number = &request.offset},
        {"drift", 0, "PPM", "let them run fast", .number = &request.drift},
        {"known-offsets", 0, NULL, "record both in the trace, so that readers undo them",
         .flag = &request.knows_offsets},
        {"damage", 0, "KIND", "spoil the last rank's events, or end in a deadlock of all ranks",
         .text = &request.damage,
         .choices = "lost-send|lost-receive|lost-collective|lost-leave|lost-enter|undefined-region|"
                    "undefined-comm|missing-file|cut-file|deadlock"},
        {"unsealed", 0, NULL, "leave the journals for `instr recover`", .flag = &request.unsealed},
        {0},
    };
    const struct instr_cli cli = {
        .name = "generate",
        .usage = "SHAPE DIRECTORY [OPTION]...",
        .description =
            "Writes the trace of a simulated job. A tick is a nanosecond. The shapes:\n"
            "functions: N visits on each rank (1), in a tree three deep\n"
            "messages: N messages of 8 bytes, passed round the ranks (2)\n"
            "regions: N parallel regions on each rank (1), of 2 threads\n"
            "ranks: N rounds of work, halo exchange and MPI_Allreduce (16 ranks; rank 0 is slow)\n"
            "paths: N call paths, a fiftieth of them in parallel regions (16 ranks of 16 threads)\n"
            "mixed: N random steps of work, parallel regions, messages and collectives (4 ranks)",
        .example = "generate mixed run --ranks 8 --threads 3 --seed 7",
        .options = options,
        .min_operands = 2,
        .max_operands = 2,
    };
    instr_cli_parse(&cli, argc, argv);
    const struct shape *shape = shape_named(argv[0]);
    if (!shape)
        instr_usage_error("unknown shape '%s'", argv[0]);
    struct instr_error err;
    return generate(shape, argv[1], &request, &err) < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}
