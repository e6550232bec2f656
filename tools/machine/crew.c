#include "tools/machine/crew.h"

#include "common/alloc.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

struct crew {
    const struct exchange *exchange; /* NULL for threads */
    unsigned count;
    pthread_barrier_t barrier;
    double *values;
    crew_job *job;
    void *data;
};

struct member {
    struct crew *crew;
    unsigned number;
    int cpu;
    pthread_t thread;
};

static void *run_member(void *data)
{
    const struct member *member = data;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(member->cpu, &only);
    sched_setaffinity(0, sizeof only, &only); /* if refused, the scheduler spreads them itself */
    member->crew->job(member->crew, member->number, member->crew->data);
    return NULL;
}

void crew_of_threads(const int *cpus, unsigned count, crew_job *job, void *data)
{
    struct crew crew = {
        .count = count, .values = instr_alloc(count, sizeof(double)), .job = job, .data = data};
    pthread_barrier_init(&crew.barrier, NULL, count);
    struct member *members = instr_alloc(count, sizeof *members);
    for (unsigned i = 0; i < count; i++) {
        members[i] = (struct member){.crew = &crew, .number = i, .cpu = cpus[i]};
        int error = pthread_create(&members[i].thread, NULL, run_member, &members[i]);
        if (error) {
            instr_say("cannot start a thread for each of %u cores: %s", count, strerror(error));
            exit(INSTR_EXIT_FAILURE);
        }
    }
    for (unsigned i = 0; i < count; i++)
        pthread_join(members[i].thread, NULL);
    pthread_barrier_destroy(&crew.barrier);
    free(members);
    free(crew.values);
}

void crew_of_ranks(const struct exchange *exchange, crew_job *job, void *data)
{
    struct crew crew = {.exchange = exchange};
    job(&crew, (unsigned)exchange->rank, data);
}

/* Up a binary tree and down again, so that large jobs start their trials together. */
static double sum_over_ranks(const struct exchange *exchange, double value)
{
    int first_child = 2 * exchange->rank + 1, parent = (exchange->rank - 1) / 2;
    int end = first_child + 2 < exchange->size ? first_child + 2 : exchange->size;
    for (int child = first_child; child < end; child++) {
        double part;
        exchange->receive(child, &part, sizeof part);
        value += part;
    }
    if (exchange->rank > 0) {
        exchange->send(parent, &value, sizeof value);
        exchange->receive(parent, &value, sizeof value);
    }
    for (int child = first_child; child < end; child++)
        exchange->send(child, &value, sizeof value);
    return value;
}

double crew_sum(struct crew *crew, unsigned member, double value)
{
    if (crew->exchange)
        return sum_over_ranks(crew->exchange, value);

    crew->values[member] = value;
    pthread_barrier_wait(&crew->barrier);
    double sum = 0;
    for (unsigned i = 0; i < crew->count; i++)
        sum += crew->values[i];
    pthread_barrier_wait(&crew->barrier);
    return sum;
}
