/* What the files that observe GCC's runtime share. libgomp has no tool interface, so the calls of
 * its users are redirected to stubs, each of which belongs to one function of one copy of it. */
#pragma once

#include "wrappers/omp/stack.h"
#include "wrappers/support/callers.h"
#include "wrappers/support/module.h"

enum gomp_entry {
#define GOMP(name, handler, arguments) ENTRY_##name,
#include "wrappers/omp/gomp.def"
#undef GOMP
    GOMP_ENTRY_COUNT
};

enum { GOMP_MOST_RUNTIMES = 8, GOMP_MOST_ARGUMENTS = 11 };

/** Holds any argument or result. Of a narrower one, the upper bits are undefined. */
typedef uintptr_t gomp_word;

/** A loaded copy of libgomp. A function that is newer than it is NULL. */
struct gomp_runtime {
    int (*thread_number)(void), (*team_size)(void), (*most_threads)(void), (*level)(void);
    void *functions[GOMP_ENTRY_COUNT];
};

extern struct gomp_runtime gomp_runtimes[GOMP_MOST_RUNTIMES];

/** Set before any call is redirected. */
extern struct address_range gomp_own_code;

/** The function that takes the place of gomp_runtimes[runtime].functions[entry]. */
void *gomp_stub(size_t runtime, enum gomp_entry entry);

/** Whether the module's calls have been redirected. */
bool gomp_observes(const struct dl_phdr_info *module);

/** A call in progress. Its handler may change the arguments. */
struct gomp_call {
    const struct gomp_runtime *runtime;
    void *real;
    struct call_site site;
    gomp_word arguments[GOMP_MOST_ARGUMENTS];
};

#define GOMP(name, handler, arguments) gomp_word gomp_##handler(struct gomp_call *call);
#include "wrappers/omp/gomp.def"
#undef GOMP

/** Makes the call. A function ignores the arguments that it does not have. */
static inline gomp_word gomp_pass(const struct gomp_call *call)
{
    typedef gomp_word word;
    const word *a = call->arguments;
    return ((word(*)(word, word, word, word, word, word, word, word, word, word, word))call->real)(
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

/** As omp_thread and omp_thread_unsettled, but NULL too in a team that is not recorded, and while
 *  rewritten code forks one. */
struct omp_thread *gomp_thread(const struct gomp_runtime *runtime);
struct omp_thread *gomp_thread_unsettled(const struct gomp_runtime *runtime);

/** As gomp_thread, but NULL too if the call is that of a rewritten construct of this kind, and so
 *  is recorded already. */
struct omp_thread *gomp_thread_for(const struct gomp_call *call, enum omp_kind kind);

/** As omp_leave, after a call in which the thread may have run tasks. */
void gomp_leave(enum omp_kind kind);

/** The construct that makes the call. */
const struct omp_construct *gomp_construct(struct omp_thread *thread, const struct gomp_call *call,
                                           enum omp_kind kind);

/** The construct whose body the compiler has made into `function`. */
static inline const struct omp_construct *
gomp_construct_of_body(struct omp_thread *thread, gomp_word function, enum omp_kind kind)
{
    return omp_recent_construct(thread, (const char *)function + 1, kind);
}

static inline bool gomp_is_rewritten(const struct omp_frame *frame)
{
    return frame && frame->construct && !frame->construct->address;
}

/** The innermost frame, if it is a rewritten construct of that kind. */
struct omp_frame *gomp_rewritten(struct omp_thread *thread, enum omp_kind kind);

/** Comes first in a barrier or a work-sharing construct, which ends any `single` before it. Settles
 *  the thread. Returns whether the barrier is that single's own, which then stays on top. */
bool gomp_end_single(struct omp_thread *thread, uint64_t time, bool is_at_barrier);
