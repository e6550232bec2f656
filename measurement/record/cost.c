#include "measurement/record/cost.h"

#include "measurement/api/job.h"
#include "measurement/record/hold.h"
#include "measurement/record/tree.h"
#include "measurement/record/visit.h"

#include <stdio.h>
#include <sys/mman.h>

enum {
    ROUNDS = 4,
    PAIRS = 32,
};

static _Atomic uint64_t measured_generation;
static _Atomic uint64_t ticks_per_round;

/* Without %f, which would follow the program's locale. */
static void journal_cost(double ticks_per_event)
{
    uint64_t hundredths = (uint64_t)(ticks_per_event / (double)instr_ticks_per_second() * 1e11);
    char text[32];
    snprintf(text, sizeof text, "%llu.%02u", (unsigned long long)(hundredths / 100),
             (unsigned)(hundredths % 100));
    instr_process_describe(INSTR_META_EVENT_COST, text);
}

static uint64_t time_best_round(struct instr_thread *scratch)
{
    struct instr_known_region known = {.is_protected = true};
    instr_region_set_id(&known, 0);
    struct instr_region region = {.abi = INSTR_PROBE_ABI};
    region.state[INSTR_STATE_KNOWN] = (uintptr_t)&known;
    region.state[INSTR_STATE_STAMP] = instr_generation(instr_thread_key(scratch));

    uint64_t best = UINT64_MAX;
    instr_this_thread = scratch;
    for (int round = 0; round < ROUNDS; round++) {
        scratch->next = scratch->chunk.ring->chunk;
        scratch->limit = scratch->next + INSTR_CHUNK_LIMIT;
        uint64_t began = instr_now();
        for (int pair = 0; pair < PAIRS; pair++)
            instr_probe_exit(instr_probe_enter(&region));
        uint64_t length = instr_now() - began;
        best = length < best ? length : best;
    }
    instr_this_thread = &instr_sheltered_thread;
    return best;
}

void instr_cost_measure(const struct instr_thread *thread)
{
    uint64_t generation = instr_generation(instr_thread_key(thread));
    if (instr_gate() != generation ||
        atomic_exchange(&measured_generation, generation) == generation)
        return;

    struct instr_frame frames[INSTR_ROOT_DEPTH + 2] = {0};
    struct instr_thread scratch = {
        .key = instr_thread_key(thread),
        .frames = frames,
        .depth = INSTR_ROOT_DEPTH,
        .deepest = INSTR_ROOT_DEPTH + 1,
        .counting = thread->counting,
    };
    scratch.chunk.ring = instr_pages_new(sizeof *scratch.chunk.ring);
    if (!scratch.chunk.ring)
        return;
    if (instr_process.is_profile) {
        scratch.chunk.ring->part.size = sizeof *scratch.chunk.ring;
        instr_tree_plant(&scratch, &scratch.chunk.ring->part);
    }
    uint64_t ticks = time_best_round(&scratch);
    instr_pages_map_clear(&scratch.tree.children);
    munmap(scratch.chunk.ring, sizeof *scratch.chunk.ring);
    atomic_store(&ticks_per_round, ticks);
    journal_cost((double)ticks / (2 * PAIRS));
}

void instr_cost_settle(void)
{
    uint64_t events = 0, renewal_ticks = 0;
    for (struct instr_thread *thread = NULL; instr_next_held(&thread);) {
        events += thread->events;
        renewal_ticks += thread->chunk.renewal_ticks;
    }
    double ticks = (double)atomic_load(&ticks_per_round) / (2 * PAIRS);
    if (renewal_ticks) {
        ticks += (double)renewal_ticks / (double)events;
        journal_cost(ticks);
    }
    if (instr_process.rank == 0)
        instr_info("an event costs %.1f ns", ticks / (double)instr_ticks_per_second() * 1e9);
}
