#include "wrappers/mpi/clocks.h"

#include "measurement/api/clock.h"
#include "measurement/api/job.h"

enum { ROUND_TRIPS = 24, COLOUR_BITS = 31 };

/* In this order in a message. The offset is in two's complement. */
enum { TIME, OFFSET, DEVIATION, SAMPLE_SIZE };
enum { THEIR_TIME, THEIR_DEVIATION, RATE, ANSWER_SIZE };

static bool are_several;
static MPI_Comm speakers; /* the first rank of each clock; null on the others */

static int rank_in(MPI_Comm comm)
{
    int rank = 0;
    PMPI(Comm_rank)(comm, &rank);
    return rank;
}

/* Rank 0's time, as a host knows it. */
struct reference {
    uint64_t sample[SAMPLE_SIZE];
    uint64_t rate; /* rank 0's ticks per second */
};

/* The offset changes from its moment on, if the two counters run at different rates. */
static uint64_t common_time(const struct reference *known, uint64_t own_rate)
{
    uint64_t since = instr_now() - known->sample[TIME];
    return known->sample[TIME] + known->sample[OFFSET] +
           (uint64_t)((unsigned __int128)since * known->rate / own_rate);
}

static void tell_time(const struct reference *known, uint64_t own_rate, int speaker)
{
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        PMPI(Recv)(NULL, 0, MPI_CHAR, speaker, 0, speakers, MPI_STATUS_IGNORE);
        uint64_t answer[ANSWER_SIZE] = {common_time(known, own_rate), known->sample[DEVIATION],
                                        known->rate};
        PMPI(Send)(answer, ANSWER_SIZE, MPI_UINT64_T, speaker, 0, speakers);
    }
}

/* The other read its clock between our question and its answer. The quickest trip bounds that best.
 */
static void ask_time(struct reference *known, int speaker)
{
    uint64_t shortest = UINT64_MAX;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        uint64_t answer[ANSWER_SIZE] = {0};
        uint64_t asked = instr_now();
        PMPI(Send)(NULL, 0, MPI_CHAR, speaker, 0, speakers);
        PMPI(Recv)(answer, ANSWER_SIZE, MPI_UINT64_T, speaker, 0, speakers, MPI_STATUS_IGNORE);
        uint64_t half = (instr_now() - asked) / 2;
        if (half < shortest) {
            shortest = half;
            *known = (struct reference){
                {asked + half, answer[THEIR_TIME] - asked - half, answer[THEIR_DEVIATION] + half},
                answer[RATE]};
        }
    }
}

/* In each round, every host that knows the time tells one more. */
static void spread_time(struct reference *known)
{
    int count = 0, own = rank_in(speakers);
    PMPI(Comm_size)(speakers, &count);
    uint64_t own_rate = known->rate;
    for (int64_t knowing = 1; knowing < count; knowing *= 2) {
        if (own < knowing && own + knowing < count)
            tell_time(known, own_rate, (int)(own + knowing));
        else if (own >= knowing && own < 2 * knowing)
            ask_time(known, (int)(own - knowing));
    }
}

/* One colour has too few bits to tell thousands of hosts apart. */
static MPI_Comm split_by(MPI_Comm all, uint64_t identity)
{
    MPI_Comm coarse;
    MPI_Comm fine;
    PMPI(Comm_split)(all, (int)(identity & INT_MAX), 0, &coarse);
    PMPI(Comm_split)(coarse, (int)(identity >> COLOUR_BITS & INT_MAX), 0, &fine);
    PMPI(Comm_free)(&coarse);
    return fine;
}

/* Returns the offset. It keeps no communicator, since the session of `all` may end before the next
 * measurement. */
static uint64_t measure(MPI_Comm all)
{
    MPI_Comm same_clock = split_by(all, instr_clock_identity());
    PMPI(Comm_split)(all, rank_in(same_clock) == 0 ? 0 : MPI_UNDEFINED, 0, &speakers);
    struct reference known = {{[TIME] = instr_now()}, instr_ticks_per_second()};
    if (speakers != MPI_COMM_NULL) {
        spread_time(&known);
        PMPI(Comm_free)(&speakers);
    }
    uint64_t *sample = known.sample;
    PMPI(Bcast)(sample, SAMPLE_SIZE, MPI_UINT64_T, 0, same_clock);
    PMPI(Comm_free)(&same_clock);
    instr_job_clock_offset(sample[TIME], (int64_t)sample[OFFSET], sample[DEVIATION]);
    return sample[OFFSET];
}

void instr_mpi_clocks_start(MPI_Comm all)
{
    uint64_t identity = instr_clock_identity();
    uint64_t silent = rank_in(all) == 0 ? 0 : UINT64_MAX;
    uint64_t own[] = {identity, ~identity, instr_now() | silent, instr_job_age() | silent};
    uint64_t common[4];
    PMPI(Allreduce)(own, common, 4, MPI_UINT64_T, MPI_BAND, all);
    are_several = common[0] != ~common[1]; /* some bit is neither set nor clear on all ranks */
    instr_job_set_epoch(common[2] - (are_several ? measure(all) : 0), common[3]);
    /* Or the first host would start long before the last, and wait for it in the program. */
    if (are_several)
        PMPI(Barrier)(all);
}

bool instr_mpi_clocks_are_several(void)
{
    return are_several;
}

void instr_mpi_clocks_stop(MPI_Comm all)
{
    if (are_several)
        measure(all);
}
