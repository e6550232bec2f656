/* One process's directory, and the descriptors of its files.
 *
 * Files are reached through the directory's descriptor, never by their path, which another job may
 * have taken after an `rm -rf`. The descriptors that are used again and again are kept, each in a
 * slot with a fixed number near the top of the process's range, where the program's own files get
 * the numbers that they would have without us. The program may close ours at any time, so each use
 * checks them first. No heap or stdio is used: any thread or signal handler may call these
 * functions. They return -1 and set errno. */
#pragma once

#include "trace/write/directory.h"

#include <stdatomic.h>
#include <stdint.h>

enum instr_slot {
    INSTR_NO_SLOT = -1,
    INSTR_SLOT_DIRECTORY,
    INSTR_SLOT_JOURNAL,
    INSTR_SLOT_LIVE,
    INSTR_SLOT_PULSE,
    INSTR_SLOT_SAMPLES,
    INSTR_SLOT_STACKS,
    INSTR_SLOT_THREADS, /* for each thread, its events and its call tree */
};

struct instr_process_dir {
    char staged[PATH_MAX], moved[PATH_MAX];
    atomic_bool has_moved;
    uint32_t token; /* also in its journal, which tells it from a later one of its name; or 0 */
    int first_slot, slot_count;
};

/** A descriptor, or -1. */
struct instr_file {
    int fd;
    bool is_kept;
};

/** Lets `dir` keep descriptors, which only one in a process may. Closes any that a parent kept. */
void instr_process_dir_take_slots(struct instr_process_dir *dir);

/** Closes every kept descriptor from that slot on. Fails if a close did, which is where a network
 *  file system reports a full disk. */
int instr_process_dir_close_slots(int first);

/** Creates this process's staging directory, and missing directories above it. */
int instr_process_dir_create(struct instr_process_dir *dir, const struct instr_wish *wish);

/** Stands for another process's directory, by its path. */
void instr_process_dir_at(struct instr_process_dir *dir, const char *path);

/** Moves it into a claimed experiment, once; a serial program is rank 0. Other threads may go on
 *  using its files meanwhile. */
int instr_process_dir_move(struct instr_process_dir *dir, const char *experiment, uint32_t rank);

const char *instr_process_dir_path(const struct instr_process_dir *dir);

/** Whether the directory at `path` is the one with that token, and not gone or another. */
bool instr_process_dir_is_at(const char *path, uint32_t token);

/** As open(2) with O_CLOEXEC and mode 0666, for a file in the directory. With a slot, the
 *  descriptor that is kept there is returned, or the new one kept if it can be. A failure that may
 *  pass is retried for a second. */
struct instr_file instr_process_dir_open(const struct instr_process_dir *dir, int slot,
                                         const char *name, int flags);

/** The same for THREAD.evt or THREAD.profile, which is created if need be. */
struct instr_file instr_process_dir_open_events(const struct instr_process_dir *dir,
                                                uint32_t thread);
struct instr_file instr_process_dir_open_tree(const struct instr_process_dir *dir, uint32_t thread,
                                              bool keeps);

/** What is kept in a slot, if it still is. */
struct instr_file instr_process_dir_kept(const struct instr_process_dir *dir, int slot);

/** Moves a descriptor into a slot, if that is free. */
struct instr_file instr_process_dir_keep(const struct instr_process_dir *dir, int slot, int fd);

/** Ends a use of `file`: closes it unless it is kept. Returns `error`, or if that is 0 the errno
 *  value of a close that failed. */
int instr_file_release(struct instr_file file, int error);

int instr_process_dir_unlink(const struct instr_process_dir *dir, const char *name);
int instr_process_dir_rename(const struct instr_process_dir *dir, const char *from, const char *to);

/** Leaves the marker. From here on, sealing may take the files: no thread may write to them. */
int instr_process_dir_finish(const struct instr_process_dir *dir);

/** Removes the directory of a process that turned out to have nothing to record. Fails with
 *  ENOTEMPTY, having removed nothing, if children have recorded beneath it. */
int instr_process_dir_discard(const struct instr_process_dir *dir);
