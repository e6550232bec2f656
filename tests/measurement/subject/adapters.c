/* Scenarios that use the adapters' interface. */
#include "tests/measurement/subject/subject.h"

#include "measurement/api/callpath.h"
#include "measurement/api/define.h"
#include "measurement/api/event.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static struct instr_region parallel = INSTR_REGION_INIT(
    "!$omp parallel @here.c:1", INSTR_ROLE_PARALLEL, INSTR_PARADIGM_OPENMP, 0, "here.c", 1, 1);
static struct instr_region library_call =
    INSTR_REGION_INIT("library_call", INSTR_ROLE_WRAPPER, INSTR_PARADIGM_NONE, 0, NULL, 0, 0);

struct worker {
    sem_t has_worked;
    instr_callpath forked_from;
    instr_token token;
    uint64_t end;
};

static void leave_late(void *data, bool is_last)
{
    const struct worker *worker = data;
    REQUIRE(is_last && instr_location_number() == 1);
    instr_leave(worker->token, worker->end);
}

static void *work_and_park(void *data)
{
    struct worker *worker = data;
    instr_location_name("OMP thread 1");
    instr_callpath_continue(worker->forked_from);
    worker->token = instr_enter(&parallel, instr_now(), NULL);
    visit_leaf(4);
    sleep_microseconds(200000);
    worker->end = instr_now();
    instr_defer(INSTR_ADAPTER_OPENMP, leave_late, worker);
    sem_post(&worker->has_worked);
    for (;;)
        pause();
    return NULL;
}

/* The worker's visit takes 200 ms, and is closed 200 ms later, when the process ends. */
static int parked_worker(char **arguments)
{
    (void)arguments;
    PROBED;
    static struct worker worker;
    sem_init(&worker.has_worked, 0, 0);
    worker.forked_from = instr_callpath_current();
    instr_token token = instr_enter(&parallel, instr_now(), NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, work_and_park, &worker);
    pthread_detach(thread);
    sem_wait(&worker.has_worked);
    instr_leave(token, instr_now());
    sleep_microseconds(200000);
    return 0;
}

static void write_polls(void *data, bool is_last)
{
    (void)data;
    REQUIRE(!is_last);
    struct instr_attribute polls[] = {
        {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, 1000},
        {INSTR_ATTRIBUTE_POLL_TICKS, INSTR_TYPE_UINT64, instr_ticks_per_second() / 10},
    };
    /* The time 0 lies in the past. */
    instr_leave(instr_enter_with(&library_call, instr_now(), NULL, polls, 2), 0);
}

static int folded_polls(char **arguments)
{
    (void)arguments;
    sleep_microseconds(300000);
    instr_defer(INSTR_ADAPTER_MPI, write_polls, NULL);
    visit_leaf(2);
    return 0;
}

static uint32_t apples;
static instr_callpath orchard_path;

static void count_windfall(void)
{
    instr_quantity_add_at(orchard_path, apples, 100);
}

static void orchard(void)
{
    PROBED;
    instr_quantity_add(apples, 2);
    orchard_path = instr_callpath_current();
}

static int quantities(char **arguments)
{
    (void)arguments;
    apples = instr_quantity_define("apples", "occ", "Fruit that was picked.");
    for (int i = 0; i < 3; i++)
        orchard();
    instr_quantity_add(apples, 1);
    instr_note("It was a %s harvest.", "fine");
    return !instr_at_exit(count_windfall);
}

static __attribute__((noinline)) void send_bytes(uint32_t comm, uint64_t bytes)
{
    static struct instr_region send =
        INSTR_REGION_INIT("MPI_Send", INSTR_ROLE_POINT2POINT, INSTR_PARADIGM_MPI, 0, "MPI", 0, 0);
    struct instr_record record = {.kind = INSTR_RECORD_MPI_SEND, .comm = comm, .bytes = bytes};
    instr_leave(instr_enter_and_write(&send, instr_now(), __builtin_return_address(0), &record),
                instr_now());
}

/* A job of one rank. It ends by finalising ('f'), by aborting ('a') or without either. */
static int job(char **arguments)
{
    struct instr_job own;
    visit_leaf(60000); /* more than a chunk, before the directory is known */
    instr_job_claim(&own);
    instr_job_join(&own, 0, 1);
    uint32_t world = instr_define(
        &(struct instr_definition){.kind = INSTR_DEF_COMM, .comm.form = INSTR_COMM_WORLD});
    send_bytes(world, 1000);
    send_bytes(world, 24);
    if (arguments[0][0] == 'f')
        instr_job_finalize();
    if (arguments[0][0] == 'a') {
        instr_job_abort(9);
        _exit(9);
    }
    return 0;
}

const struct scenario adapter_scenarios[] = {
    {"parked-worker", parked_worker},
    {"folded-polls", folded_polls},
    {"quantities", quantities},
    {"job", job},
    {NULL, NULL},
};
