/* What each descriptor of the process leads to. All here is safe in a signal handler, and preserves
 * errno.
 *
 * To forget a descriptor is always right: it is examined again at its next use. */
#pragma once

#include "measurement/api/clock.h"
#include "measurement/api/io.h"

#include <stdatomic.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

enum { MOST_DESCRIPTORS = 1 << 16 };

enum descriptor_state {
    UNKNOWN,
    IGNORED,
    RECORDED,
    HELD_BACK, /* a standard stream that leads to a file, and has carried little so far */
};

struct descriptor {
    _Atomic uint8_t state;
    atomic_bool is_bulk; /* it need not be held back */
    atomic_uint unread;  /* bytes given back by ungetc, which will be read again */
    struct instr_io_file *_Atomic file;
    _Atomic uint64_t doubt_time; /* from then on, check that it was not closed unseen */
    _Atomic uint64_t name_hash, inode;
    _Atomic uint64_t held_bytes, held_ticks;
    _Atomic uintptr_t user;                       /* stands for the thread that uses its stream */
    char *_Atomic read_mark, *_Atomic write_mark; /* its stream's, after the last call we saw */
};

extern struct descriptor descriptors[MOST_DESCRIPTORS];

/** False until this library is set up, and with INSTR_IO=off. */
extern bool io_is_on;

static inline enum descriptor_state state_of(const struct descriptor *descriptor)
{
    return atomic_load_explicit(&descriptor->state, memory_order_acquire);
}

struct descriptor *descriptor_adopt(int fd, const void *caller);

/** Returns NULL if the call that is about to use `fd` is not to be recorded. */
static inline struct descriptor *descriptor_for_call(int fd, const void *caller)
{
    if (!io_is_on || (unsigned)fd >= MOST_DESCRIPTORS || state_of(&descriptors[fd]) == IGNORED)
        return NULL;
    return state_of(&descriptors[fd]) == UNKNOWN ? descriptor_adopt(fd, caller) : &descriptors[fd];
}

/** After such a call. `start` is 0 if it was too quick to be timed. */
void descriptor_record(struct descriptor *descriptor, struct instr_io_function *function,
                       const void *caller, uint64_t bytes, uint64_t start);

/** The time before a call that opens a file, or 0 if that will not be recorded. */
uint64_t descriptor_opening(void);

/** After that call. `fd` is negative if it failed. Returns `fd`. */
int descriptor_opened(int fd, int flags, struct instr_io_function *function, const void *caller,
                      uint64_t start);

struct closing {
    struct instr_io_file *file; /* NULL if the call is not recorded */
    uint64_t start;
};

/** These two go around a call that closes `fd`. */
struct closing descriptor_closing(int fd);
void descriptor_closed(struct closing closing, struct instr_io_function *function,
                       const void *caller);

/** These take any numbers. The first returns `fd`. */
int descriptor_forget(int fd);
void descriptors_forget(unsigned first, unsigned last);

#pragma GCC visibility pop
