/* Seals hand-made runs: whole, killed, damaged, unclaimed and still running. */
#include "tests/trace/scratch.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/text.h"
#include "common/thread_id.h"
#include "tests/generator/writer.h"
#include "trace/format/journal_format.h"
#include "trace/read/decode.h"
#include "trace/seal/recover.h"

#define DEFINE(process, KIND, ...) \
    writer_define(process, (struct instr_definition){INSTR_DEF_##KIND, __VA_ARGS__})
#define RECORD(thread, time, KIND, ...) \
    writer_record(thread, time, (struct instr_record){INSTR_RECORD_##KIND, __VA_ARGS__})
#define IDS(...)                                                           \
    {                                                                      \
        sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), (uint32_t[]) \
        {                                                                  \
            __VA_ARGS__                                                    \
        }                                                                  \
    }

static char experiment[PATH_MAX];
static struct instr_recovery recovery;
static struct instr_error err;

static struct writer_process *start_serial(void)
{
    writer_claim("run", experiment);
    return writer_start(experiment, 0, 0);
}

static uint32_t enter(struct writer_thread *thread, uint64_t time, const char *name)
{
    uint32_t region = DEFINE(thread->process, REGION, .region.name = name);
    RECORD(thread, time, ENTER, .region = region);
    return region;
}

static int recover(const char *path)
{
    return instr_recover(path, &(struct instr_recover_options){0}, &recovery, &err);
}

static struct instr_trace *sealed(const char *path)
{
    if (recover(path) < 0)
        fail_msg("%s", err.text);
    char *command = instr_format("otf2-print -Werror -A '%s' >/dev/null", recovery.result);
    assert_int_equal(system(command), 0);
    free(command);
    struct instr_trace *trace = instr_trace_open(recovery.result, &err);
    assert_non_null(trace);
    assert_int_equal(trace->warning_count, 0);
    return trace;
}

/* Lists events as "+name@time", "-name@time" and "KIND@time"; a task's has its generation. */
static void assert_events(const struct instr_trace *trace, uint32_t location, const char *expected)
{
    struct instr_text text = {0};
    struct instr_decoder decoder;
    struct instr_event event;
    uint64_t count = 0;
    int rc;
    assert_int_equal(instr_decoder_open(&decoder, trace, location, &err), 0);
    for (; (rc = instr_decoder_next(&decoder, &event, &err)) > 0; count++) {
        unsigned kind = event.record.kind;
        instr_text_add(&text, count ? " " : "");
        if (kind == INSTR_RECORD_ENTER || kind == INSTR_RECORD_LEAVE)
            instr_text_printf(&text, "%c%s", kind == INSTR_RECORD_ENTER ? '+' : '-',
                              trace->regions[event.record.region].name);
        else
            instr_text_add(&text, instr_record_name(kind) +
                                      (kind >= INSTR_RECORD_THREAD_FORK ? strlen("THREAD_") : 0));
        if (kind == INSTR_RECORD_THREAD_TASK_SWITCH || kind == INSTR_RECORD_THREAD_TASK_COMPLETE)
            instr_text_printf(&text, "(%u)", event.record.generation);
        instr_text_printf(&text, "@%llu", (unsigned long long)event.time);
    }
    assert_int_equal(rc, 0);
    assert_string_equal(text.data ? text.data : "", expected);
    assert_int_equal(trace->locations[location].event_count, count);
    instr_decoder_close(&decoder);
    instr_text_free(&text);
}

static void assert_members(const struct instr_trace *trace, uint32_t index,
                           struct instr_ids expected)
{
    assert_int_equal(trace->groups[index].size, expected.count);
    assert_memory_equal(trace->groups[index].locations, expected.items,
                        expected.count * sizeof(uint32_t));
}

static const struct instr_trace_comm *comm_named(const struct instr_trace *trace, const char *name)
{
    for (uint32_t i = 0; i < trace->comm_count; i++)
        if (strcmp(trace->comms[i].name, name) == 0)
            return &trace->comms[i];
    fail_msg("no communicator %s", name);
    return NULL;
}

TEST(open_regions_teams_and_tasks_are_closed)
{
    struct writer_process *process = start_serial();
    struct writer_thread *master = writer_thread(process, 0), *worker = writer_thread(process, 1);
    uint32_t team = DEFINE(process, TEAM, .team = {INSTR_NO_ID, IDS(0, 1)});
    enter(master, 1, "main");
    RECORD(master, 2, THREAD_FORK, .paradigm = INSTR_PARADIGM_OPENMP, .threads = 2);
    RECORD(master, 3, THREAD_TEAM_BEGIN, .comm = team);
    RECORD(worker, 3, THREAD_TEAM_BEGIN, .comm = team);
    enter(worker, 4, "barrier");
    RECORD(worker, 5, THREAD_TASK_SWITCH, .comm = team, .generation = 1);
    enter(worker, 5, "outer");
    RECORD(worker, 6, THREAD_TASK_SWITCH, .comm = team, .generation = 2);
    enter(worker, 6, "inner");
    DEFINE(process, END, .end = {INSTR_ENDED_SIGNAL, SIGSEGV, 9});
    writer_end(process, WRITER_CRASHES);

    struct instr_trace *trace = sealed("run");
    assert_events(trace, 0, "+main@1 FORK@2 TEAM_BEGIN@3 TEAM_END@9 JOIN@9 -main@9");
    assert_events(
        trace, 1,
        "TEAM_BEGIN@3 +barrier@4 TASK_SWITCH(1)@5 +outer@5 TASK_SWITCH(2)@6 +inner@6 -inner@9 "
        "TASK_COMPLETE(2)@9 TASK_SWITCH(1)@9 -outer@9 TASK_COMPLETE(1)@9 TASK_SWITCH(0)@9 "
        "-barrier@9 TEAM_END@9");
    assert_int_equal(trace->processes[0].ending, INSTR_ENDED_SIGNAL);
    assert_int_equal(trace->processes[0].ending_code, SIGSEGV);
    assert_int_equal(trace->begin, 1);
    assert_int_equal(trace->length, 8);
    instr_trace_close(trace);
}

TEST(an_untied_task_that_moved_on_is_not_completed_twice)
{
    struct writer_process *process = start_serial();
    struct writer_thread *master = writer_thread(process, 0);
    uint32_t team = DEFINE(process, TEAM, .team = {INSTR_NO_ID, IDS(0)});
    RECORD(master, 1, THREAD_TEAM_BEGIN, .comm = team);
    RECORD(master, 2, THREAD_TASK_SWITCH, .comm = team, .generation = 1);
    RECORD(master, 4, LEAVE, .region = enter(master, 3, "part"));
    RECORD(master, 5, THREAD_TASK_SWITCH, .comm = team);
    writer_end(process, WRITER_CRASHES);
    struct instr_trace *trace = sealed("run");
    assert_events(trace, 0,
                  "TEAM_BEGIN@1 TASK_SWITCH(1)@2 +part@3 -part@4 TASK_SWITCH(0)@5 TEAM_END@5");
    instr_trace_close(trace);
}

TEST(added_leaves_get_counter_readings_and_threads_their_end)
{
    struct writer_process *process = start_serial();
    struct writer_thread *thread = writer_thread(process, 1);
    uint32_t counter = DEFINE(process, COUNTER, .counter.name = "cycles");
    uint32_t set = DEFINE(process, COUNTER_SET, .counter_set = IDS(counter));
    RECORD(thread, 1, THREAD_BEGIN, .comm = DEFINE(process, CONTINGENT, .string = NULL),
           .sequence = 1);
    writer_advance(thread, instr_encode_metric(writer_cursor(thread), 2, set, (uint64_t[]){42}, 1),
                   2);
    enter(thread, 2, "f");
    writer_end(process, WRITER_CRASHES);
    struct instr_trace *trace = sealed("run");
    assert_events(trace, 0, "");
    assert_events(trace, 1, "BEGIN@1 METRIC@2 +f@2 METRIC@2 -f@2 END@2");
    instr_trace_close(trace);
}

TEST(a_stack_that_overflowed_is_closed_across_chunks)
{
    enum { DEPTH = 120000 };
    struct writer_process *process = start_serial();
    struct writer_thread *master = writer_thread(process, 0);
    uint32_t region = enter(master, 1, "recurse");
    for (uint64_t depth = 2; depth <= DEPTH; depth++)
        RECORD(master, depth, ENTER, .region = region);
    writer_end(process, WRITER_CRASHES);
    assert_int_equal(recover("run"), 0);
    assert_int_equal(recovery.events, 2 * DEPTH);
    assert_int_equal(system("test $(otf2-print -Werror run/trace.otf2 | grep -c ^LEAVE) = 120000"),
                     0);
}

TEST(interrupted_and_repeated_sealing_gives_the_same_trace)
{
    struct writer_process *process = start_serial();
    enter(writer_thread(process, 0), 5, "main");
    writer_end(process, WRITER_CRASHES);
    assert_int_equal(mkdir("run/trace.def", 0777), 0); /* the last step but one fails */
    assert_int_equal(recover("run"), -1);
    assert_false(instr_path_exists("run/trace.otf2"));
    assert_int_equal(rmdir("run/trace.def"), 0);
    for (int round = 0; round < 2; round++) {
        struct instr_trace *trace = sealed("run");
        assert_int_equal(recovery.was_sealed, round);
        assert_events(trace, 0, "+main@5 -main@5");
        instr_trace_close(trace);
    }
    assert_false(instr_path_exists("run/processes"));
}

TEST(a_live_run_is_refused_and_left_alone)
{
    if (getenv("QEMU_CPU"))
        SKIP("qemu-user tells a process another start time than others see");
    int ready[2];
    char byte = 0;
    assert_int_equal(pipe(ready), 0);
    pid_t child = fork();
    if (child == 0) {
        struct writer_process *process = start_serial();
        enter(writer_thread(process, 0), 5, "main");
        writer_end(process, WRITER_HANGS);
        alarm(write(ready[1], &byte, 1) == 1 ? 60 : 1);
        pause();
    }
    assert_int_equal(read(ready[0], &byte, 1), 1);
    int rc = recover("run");
    kill(child, SIGKILL);
    assert_int_equal(rc, -1);
    assert_true(recovery.is_live);
    assert_true(instr_path_exists("run/processes/0/0.evt"));

    /* Its parent has not waited for it yet, and a zombie writes no more. */
    assert_int_equal(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    struct instr_trace *trace = sealed("run");
    assert_int_equal(trace->processes[0].ending, INSTR_ENDED_UNKNOWN);
    instr_trace_close(trace);
    waitpid(child, NULL, 0);
}

TEST(a_missing_leader_leaves_the_other_ranks_whole)
{
    writer_claim("run", experiment);
    for (uint32_t rank = 1; rank <= 2; rank++) {
        struct writer_process *process = writer_start(experiment, rank, 4);
        uint32_t world = DEFINE(process, COMM, .comm.form = INSTR_COMM_WORLD);
        uint32_t comm =
            DEFINE(process, COMM,
                   .comm = {INSTR_COMM_INTRA, world, .leader = 3, .rank = 3 - rank, .size = 3});
        DEFINE(process, COMM_NAME, .comm_name = {comm, "three"});
        enter(writer_thread(process, 0), 10 * rank, "main");
        writer_end(process, WRITER_CRASHES);
    }
    struct instr_trace *trace = sealed("run");
    assert_int_equal(recovery.missing_processes, 2);
    assert_int_equal(trace->mpi_size, 4);
    assert_int_equal(trace->processes[3].ending, INSTR_ENDED_MISSING);
    assert_string_equal(trace->notes[0], "2 ranks recorded nothing; the first is rank 0.");
    assert_members(trace, comm_named(trace, "three")->group, (struct instr_ids)IDS(3, 2, 1));
    assert_events(trace, 0, "");
    assert_events(trace, 1, "+main@10 -main@10"); /* no work after its last event */
    instr_trace_close(trace);
}

static void define_everything(struct writer_process *process, uint32_t rank)
{
    writer_thread(process, 1);
    if (rank == 1) /* so that local ids differ */
        DEFINE(process, COMM, .comm.form = INSTR_COMM_SELF);
    uint32_t world = DEFINE(process, COMM, .comm.form = INSTR_COMM_WORLD);
    struct instr_ids none = {0}, both = IDS(1, 0), left = IDS(0), right = IDS(1);
    uint32_t grid =
        DEFINE(process, COMM,
               .comm = {INSTR_COMM_INTRA, world, 0, 1, 1 - rank, 2, rank ? both : none, none});
    uint32_t inter = DEFINE(process, COMM,
                            .comm = {INSTR_COMM_INTER, INSTR_NO_ID, 7, 0, 0, 1, rank ? none : left,
                                     rank ? none : right});
    DEFINE(process, COMM_NAME, .comm_name = {grid, "grid"});
    DEFINE(process, COMM_NAME, .comm_name = {inter, "bridge"});
    DEFINE(process, WINDOW_NAME,
           .window_name = {DEFINE(process, WINDOW, .window.comm = grid), "halo"});
    DEFINE(process, FILE, .file = {world, 0, "out.dat"});
    DEFINE(process, TOPOLOGY, .topology = {"cart", grid, IDS(1, 2), IDS(0, 1)});
    uint32_t own = DEFINE(process, TOPOLOGY, .topology = {"own", INSTR_NO_ID, IDS(4), IDS(0)});
    DEFINE(process, COORDINATE, .coordinate = {own, 1, IDS(3 - rank)});
    uint32_t region =
        DEFINE(process, REGION, .region = {"_Z4tinyi", .paradigm = INSTR_PARADIGM_COMPILER});
    if (rank == 1)
        DEFINE(process, THROTTLED, .throttled = {region});
    DEFINE(process, METADATA, .metadata = {INSTR_META_COMMAND, "early"});
    DEFINE(process, METADATA, .metadata = {INSTR_META_COMMAND, rank ? "other" : "./app"});
    DEFINE(process, NOTE, .note = "Said by all.");
}

TEST(definitions_are_unified_and_read_back)
{
    writer_claim("run", experiment);
    for (uint32_t rank = 0; rank < 2; rank++) {
        struct writer_process *process = writer_start(experiment, rank, 2);
        define_everything(process, rank);
        writer_end(process, WRITER_EXITS);
    }
    struct instr_trace *trace = sealed("run");
    assert_members(trace, comm_named(trace, "grid")->group, (struct instr_ids)IDS(2, 0));
    assert_members(trace, comm_named(trace, "bridge")->group, (struct instr_ids)IDS(0));
    assert_members(trace, comm_named(trace, "bridge")->other_group, (struct instr_ids)IDS(2));
    assert_int_equal(trace->window_count, 1);
    assert_string_equal(trace->windows[0].name, "halo");
    assert_int_equal(trace->file_count, 1);
    assert_string_equal(trace->files[0].name, "out.dat");

    assert_int_equal(trace->topology_count, 2);
    assert_true(trace->topologies[0].dimensions[1].periodic);
    assert_memory_equal(trace->topologies[0].locations, ((uint32_t[]){2, 0}), 8);
    assert_memory_equal(trace->topologies[0].coordinates, ((uint32_t[]){0, 0, 0, 1}), 16);
    assert_memory_equal(trace->topologies[1].locations, ((uint32_t[]){1, 3}), 8);
    assert_memory_equal(trace->topologies[1].coordinates, ((uint32_t[]){3, 2}), 8);

    assert_int_equal(trace->undefined_region, 1);
    assert_string_equal(trace->regions[0].name, "tiny(int)");
    assert_true(trace->regions[0].throttled);
    assert_string_equal(instr_trace_metadata(trace, INSTR_META_COMMAND), "./app");
    assert_int_equal(trace->note_count, 1);
    assert_int_equal(trace->version, INSTR_TRACE_VERSION);
    instr_trace_close(trace);
}

TEST(threads_are_ordered_as_in_their_team)
{
    struct writer_process *process = start_serial();
    static const char *const names[] = {"master", "other", "second", "first"};
    for (uint32_t thread = 0; thread < INSTR_COUNT(names); thread++)
        enter(writer_thread(process, thread), 1, names[thread]);
    for (int equal_teams = 0; equal_teams < 2; equal_teams++) {
        uint32_t team = DEFINE(process, TEAM, .team.parent = INSTR_NO_ID);
        DEFINE(process, TEAM_MEMBER, .team_member = {team, 2, 2});
        DEFINE(process, TEAM_MEMBER, .team_member = {team, 1, 3});
        DEFINE(process, TEAM_MEMBER, .team_member = {team, 0, 0});
    }
    writer_end(process, WRITER_CRASHES);
    struct instr_trace *trace = sealed("run");
    assert_events(trace, 1, "+first@1 -first@1");
    assert_events(trace, 3, "+other@1 -other@1");
    assert_int_equal(trace->comm_count, 1);
    assert_members(trace, trace->comms[0].group, (struct instr_ids)IDS(0, 1, 2));
    instr_trace_close(trace);
}

TEST(a_single_clock_offset_takes_effect)
{
    struct writer_process *process = start_serial();
    DEFINE(process, CLOCK_OFFSET, .clock_offset = {5000, -4000, 0});
    enter(writer_thread(process, 0), 4500, "main");
    writer_end(process, WRITER_CRASHES);
    struct instr_trace *trace = sealed("run");
    assert_events(trace, 0, "+main@500 -main@500");
    assert_int_equal(trace->begin, 500);
    instr_trace_close(trace);
}

TEST(the_rate_comes_from_two_readings)
{
    struct writer_process *process = start_serial();
    DEFINE(process, CLOCK, .clock = {INSTR_TICKS_TSC, 25000000, 10000000, 0});
    writer_end(process, WRITER_EXITS);
    struct instr_trace *trace = sealed("run");
    assert_int_equal(trace->ticks_per_second, 2500000000);
    instr_trace_close(trace);
}

TEST(events_end_where_a_torn_journal_does_and_nothing_is_deleted)
{
    struct writer_process *process = start_serial();
    enter(writer_thread(process, 0), 1, "kept");
    enter(writer_thread(process, 0), 2, "lost");
    writer_end(process, WRITER_CRASHES);
    assert_int_equal(system("truncate -s -3 run/processes/0/journal"), 0);
    struct instr_trace *trace = sealed("run");
    assert_events(trace, 0, "+kept@1 -kept@1");
    assert_non_null(strstr(trace->notes[0], "journal of rank 0 is cut"));
    assert_true(instr_path_exists("run/trace/0.evt.damaged"));
    assert_true(instr_path_exists("run/processes/0/journal"));
    instr_trace_close(trace);
}

TEST(a_journal_of_another_version_is_refused)
{
    writer_end(start_serial(), WRITER_EXITS);
    int fd = open("run/processes/0/journal", O_WRONLY);
    assert_int_equal(pwrite(fd, &(char){INSTR_JOURNAL_VERSION + 1}, 1, 8), 1);
    close(fd);
    assert_int_equal(recover("run"), -1);
    assert_non_null(strstr(err.text, "run/processes/0/journal: written by another version"));
}

static void die_staged(const char *wish, const char *function)
{
    struct writer_process *process = writer_stage(wish);
    enter(writer_thread(process, 0), 1, function);
    writer_end(process, WRITER_CRASHES);
}

TEST(an_unclaimed_run_is_found_by_its_intended_name)
{
    die_staged("instr-app", "older");
    die_staged("instr-app", "newer");
    struct instr_trace *trace = sealed("instr-app-1/");
    assert_events(trace, 0, "+newer@1 -newer@1");
    instr_trace_close(trace);

    assert_int_equal(recover("instr-app-1"), 0);
    char *staging = instr_strdup(recovery.unclaimed);
    trace = sealed(staging);
    assert_string_equal(recovery.directory, "instr-app-2");
    assert_events(trace, 0, "+older@1 -older@1");
    instr_trace_close(trace);
    free(staging);
    assert_int_equal(recover("instr-app-3"), -1);
}

TEST(a_run_stages_inside_a_directory_that_was_made_for_it)
{
    char path[PATH_MAX];
    assert_int_equal(mkdir("out", 0777), 0);
    die_staged("out", "older");
    die_staged("out", "newer");
    assert_int_equal(system("test \"$(ls -A)\" = out"), 0);
    instr_trace_close(instr_recover_and_open("out", &(struct instr_look){0}, &err));
    assert_true(instr_is_sealed("out"));
    struct instr_trace *trace = sealed("out");
    assert_events(trace, 0, "+newer@1 -newer@1");
    instr_trace_close(trace);

    memcpy(path, recovery.unclaimed, sizeof path);
    instr_trace_close(sealed(path));
    assert_string_equal(recovery.directory, "out-2");
}

TEST(ranks_that_died_before_mpi_init_are_one_run)
{
    setenv("PMIX_NAMESPACE", "job", 1);
    setenv("OMPI_COMM_WORLD_RANK", "1", 1);
    die_staged("run", "one");
    setenv("OMPI_COMM_WORLD_RANK", "0", 1);
    die_staged("run", "zero");
    unsetenv("PMIX_NAMESPACE");
    unsetenv("OMPI_COMM_WORLD_RANK");
    struct instr_trace *trace =
        instr_recover_and_open("run/trace.otf2", &(struct instr_look){0}, &err);
    assert_non_null(trace);
    assert_events(trace, 0, "+zero@1 -zero@1");
    assert_events(trace, 1, "+one@1 -one@1");
    instr_trace_close(trace);
}

TEST(a_claim_never_takes_an_earlier_run)
{
    struct instr_wish wish;
    assert_int_equal(mkdir("out", 0777), 0);
    assert_int_equal(instr_wish_init(&wish, "out/", "app"), 0);
    assert_int_equal(instr_experiment_claim(&wish, experiment), 0);
    assert_string_equal(instr_path_base(experiment), "out");
    assert_int_equal(instr_experiment_claim(&wish, experiment), 1);
    assert_string_equal(instr_path_base(experiment), "out-2");
    assert_int_equal(instr_wish_init(&wish, "", "/bin/app"), 0);
    assert_int_equal(instr_experiment_claim(&wish, experiment), 0);
    assert_string_equal(instr_path_base(experiment), "instr-app-1");
}

TEST(a_claim_follows_many_earlier_runs_and_fills_a_low_gap)
{
    struct instr_wish wish;
    assert_int_equal(instr_wish_init(&wish, "", "app"), 0);
    for (int number = 1; number <= 150; number++) {
        assert_int_equal(instr_experiment_claim(&wish, experiment), 0);
        assert_int_equal(strtol(strrchr(experiment, '-') + 1, NULL, 10), number);
    }
    assert_int_equal(instr_path_remove_tree("instr-app-16"), 0);
    assert_int_equal(instr_experiment_claim(&wish, experiment), 0);
    assert_string_equal(instr_path_base(experiment), "instr-app-16");
}

enum { APPENDERS = 4, APPENDS = 500 };

static void *append_regions(void *data)
{
    for (int i = 0; i < APPENDS; i++) {
        char *name = instr_format("%d of %d", i, (int)instr_thread_id());
        DEFINE(data, REGION, .region.name = name);
        free(name);
    }
    return NULL;
}

TEST(threads_append_while_the_directory_moves)
{
    struct writer_process *process = writer_stage("run");
    pthread_t threads[APPENDERS];
    for (int i = 0; i < APPENDERS; i++)
        pthread_create(&threads[i], NULL, append_regions, process);
    writer_claim("run", experiment);
    assert_int_equal(instr_process_dir_move(&process->dir, experiment, 0), 0);
    for (int i = 0; i < APPENDERS; i++)
        pthread_join(threads[i], NULL);
    writer_end(process, WRITER_EXITS);
    struct instr_trace *trace = sealed("run");
    assert_int_equal(trace->undefined_region, APPENDERS * APPENDS);
    instr_trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(open_regions_teams_and_tasks_are_closed),
        IN_SCRATCH(an_untied_task_that_moved_on_is_not_completed_twice),
        IN_SCRATCH(added_leaves_get_counter_readings_and_threads_their_end),
        IN_SCRATCH(a_stack_that_overflowed_is_closed_across_chunks),
        IN_SCRATCH(interrupted_and_repeated_sealing_gives_the_same_trace),
        IN_SCRATCH(a_live_run_is_refused_and_left_alone),
        IN_SCRATCH(a_missing_leader_leaves_the_other_ranks_whole),
        IN_SCRATCH(definitions_are_unified_and_read_back),
        IN_SCRATCH(threads_are_ordered_as_in_their_team),
        IN_SCRATCH(a_single_clock_offset_takes_effect),
        IN_SCRATCH(the_rate_comes_from_two_readings),
        IN_SCRATCH(events_end_where_a_torn_journal_does_and_nothing_is_deleted),
        IN_SCRATCH(a_journal_of_another_version_is_refused),
        IN_SCRATCH(an_unclaimed_run_is_found_by_its_intended_name),
        IN_SCRATCH(a_run_stages_inside_a_directory_that_was_made_for_it),
        IN_SCRATCH(ranks_that_died_before_mpi_init_are_one_run),
        IN_SCRATCH(a_claim_never_takes_an_earlier_run),
        IN_SCRATCH(a_claim_follows_many_earlier_runs_and_fills_a_low_gap),
        IN_SCRATCH(threads_append_while_the_directory_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
