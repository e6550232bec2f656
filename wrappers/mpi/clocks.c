#include "wrappers/mpi/clocks.h"

#include "measurement/api/clock.h"
#include "measurement/api/job.h"
#include "wrappers/mpi/library.h"

enum { ROUND_TRIPS = 24, COLOUR_BITS = 31 };

/* In this order in a message. The offset is in two's complement. */
enum { TIME, OFFSET, DEVIATION, SAMPLE_SIZE };

static bool are_several;
static MPI_Comm same_clock; /* the ranks that share this one's clock */
static MPI_Comm speakers;   /* the first rank of each clock; null on the others */

static int rank_in(MPI_Comm comm)
{
    int rank = 0;
    PMPI(Comm_rank)(comm, &rank);
    return rank;
}

static void tell_time(int speaker)
{
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        PMPI(Recv)(NULL, 0, MPI_CHAR, speaker, 0, speakers, MPI_STATUS_IGNORE);
        uint64_t now = instr_now();
        PMPI(Send)(&now, 1, MPI_UINT64_T, speaker, 0, speakers);
    }
}

/* Rank 0 read its clock between our question and its answer. The quickest trip bounds that best. */
static void ask_time(uint64_t sample[SAMPLE_SIZE])
{
    sample[DEVIATION] = UINT64_MAX;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        uint64_t theirs = 0;
        uint64_t asked = instr_now();
        PMPI(Send)(NULL, 0, MPI_CHAR, 0, 0, speakers);
        PMPI(Recv)(&theirs, 1, MPI_UINT64_T, 0, 0, speakers, MPI_STATUS_IGNORE);
        uint64_t half = (instr_now() - asked) / 2;
        if (half < sample[DEVIATION]) {
            sample[TIME] = asked + half;
            sample[OFFSET] = theirs - sample[TIME];
            sample[DEVIATION] = half;
        }
    }
}

static void measure(void)
{
    uint64_t sample[SAMPLE_SIZE] = {[TIME] = instr_now()};
    if (speakers != MPI_COMM_NULL) {
        int count = 0;
        PMPI(Comm_size)(speakers, &count);
        if (rank_in(speakers) > 0)
            ask_time(sample);
        else
            for (int speaker = 1; speaker < count; speaker++)
                tell_time(speaker);
    }
    PMPI(Bcast)(sample, SAMPLE_SIZE, MPI_UINT64_T, 0, same_clock);
    instr_job_clock_offset(sample[TIME], (int64_t)sample[OFFSET], sample[DEVIATION]);
}

/* One colour has too few bits to tell thousands of hosts apart. */
static MPI_Comm split_by(uint64_t identity)
{
    MPI_Comm coarse;
    MPI_Comm fine;
    PMPI(Comm_split)(MPI_COMM_WORLD, (int)(identity & INT_MAX), 0, &coarse);
    PMPI(Comm_split)(coarse, (int)(identity >> COLOUR_BITS & INT_MAX), 0, &fine);
    PMPI(Comm_free)(&coarse);
    return fine;
}

void instr_mpi_clocks_start(void)
{
    uint64_t identity = instr_clock_identity();
    uint64_t own[] = {identity, ~identity};
    uint64_t common[2];
    PMPI(Allreduce)(own, common, 2, MPI_UINT64_T, MPI_BAND, MPI_COMM_WORLD);
    are_several = common[0] != ~common[1]; /* some bit is neither set nor clear on all ranks */
    if (!are_several)
        return;

    same_clock = split_by(identity);
    PMPI(Comm_split)(MPI_COMM_WORLD, rank_in(same_clock) == 0 ? 0 : MPI_UNDEFINED, 0, &speakers);
    measure();
    /* Or the first host would start long before the last, and wait for it in the program. */
    PMPI(Barrier)(MPI_COMM_WORLD);
}

void instr_mpi_clocks_stop(void)
{
    if (!are_several)
        return;
    measure();
    PMPI(Comm_free)(&same_clock);
    if (speakers != MPI_COMM_NULL)
        PMPI(Comm_free)(&speakers);
}
