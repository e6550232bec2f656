/* instr-keeper: looks after the memory buffers of one measured process, which starts it.
 *
 * It copies them to the process's files by the clock, so that they are there for a look at the
 * running job, and if the whole job is killed. When the process alone dies, it copies the rest. A
 * thread could not do that last part, and would make a serial program multi-threaded.
 *
 * It starts with all signals blocked and leaves them so: it ends when its process does. */
#include "common/clock.h"
#include "common/error.h"
#include "trace/write/unload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static struct instr_process_dir dir;
static struct instr_live_header *live;
static size_t mapped_size;

static bool map_all(void)
{
    struct stat file;
    if (fstat(INSTR_KEEPER_LIVE_FD, &file) < 0)
        return false;
    size_t size = (size_t)file.st_size;
    void *pages =
        live ? mremap(live, mapped_size, size, MREMAP_MAYMOVE)
             : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, INSTR_KEEPER_LIVE_FD, 0);
    if (pages == MAP_FAILED)
        return false;
    live = pages;
    mapped_size = size;
    return true;
}

/* What fails in one round is tried again in the next. Returns whether all went well. */
static bool unload(void)
{
    static uint8_t copy[INSTR_CHUNK_SIZE];
    struct instr_pulse now = instr_pulse_now(live->clock_source);
    struct instr_unloading round = {&dir, copy, .is_keeper = true};
    atomic_store(&live->keeper_has_files, true);
    /* Closing it sends the definitions to the file server, ahead of the events that use them. */
    struct instr_file journal =
        instr_process_dir_open(&dir, INSTR_SLOT_JOURNAL, INSTR_JOURNAL_FILE, O_WRONLY);
    close(journal.is_kept ? dup(journal.fd) : journal.fd);
    return map_all() && instr_live_unload(&round, live, mapped_size) == 0 &&
           instr_pulse_write(&round, now) == 0;
}

static void interrupt(int number)
{
    (void)number;
}

/* The timer repeats, in case it first fires before the wait has begun. */
static bool process_ends_within(uint64_t milliseconds)
{
    struct timeval period = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000 * 1000)};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    int rc = flock(INSTR_KEEPER_LIVE_FD, LOCK_SH);
    if (rc < 0 && errno != EINTR)
        pause();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    return rc == 0;
}

static bool prepare(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);

    /* The directory may move, and "." follows it. */
    instr_process_dir_at(&dir, ".");
    instr_process_dir_take_slots(&dir);
    return fchdir(INSTR_KEEPER_DIRECTORY_FD) == 0 && map_all() && mapped_size >= sizeof *live &&
           live->version == INSTR_LIVE_VERSION;
}

int main(void)
{
    if (!prepare()) {
        instr_set_program_name("instr-keeper");
        instr_say("a measured program starts this helper by itself");
        return INSTR_EXIT_USAGE;
    }

    uint64_t start = instr_monotonic_nanoseconds();
    while (!process_ends_within(
        instr_keeper_period_ms((instr_monotonic_nanoseconds() - start) / 1000000))) {
        if (atomic_exchange(&live->is_unloading, true))
            continue;
        if (!atomic_load(&live->is_closed))
            unload();
        atomic_store(&live->is_unloading, false);
    }

    bool has_saved = !atomic_load(&live->is_closed) && unload();
    instr_process_dir_close_slots(INSTR_SLOT_JOURNAL);
    atomic_store(&live->keeper_has_files, false);
    if (has_saved)
        instr_process_dir_finish(&dir);
    return INSTR_EXIT_DONE;
}
