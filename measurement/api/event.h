/* How adapters record events on the calling thread, in trace and in profile mode alike.
 *
 * Nothing here fails or changes errno: what cannot be recorded is dropped. Measurement starts by
 * itself with the first call. A `time` comes from instr_now(), possibly long ago or on another
 * thread; one before the thread's latest event is raised to that, so 0 means "as early as
 * possible". Reading the clock once for several events is cheaper, and so is their encoding.
 *
 * Regions are the descriptors of <instr/probe.h>, usually static. Entered through this header they
 * are never throttled or switched off, and only those of the user and compiler paradigms obey the
 * filter. An MPI or OpenMP region protects all that are open around it from throttling.
 *
 * Visits share one stack per thread with the compiler's probes, so tokens nest per thread. */
#pragma once

#include "instr/probe.h"
#include "measurement/api/clock.h"
#include "trace/format/records.h"

#include <stddef.h>

/** Enters `region`. `caller` is a return address, recorded as the call site, or NULL. Returns 0 if
 *  the visit is not recorded. */
INSTR_EXPORT instr_token instr_enter(struct instr_region *region, uint64_t time,
                                     const void *caller);

/** Leaves the visit, after any still open inside it. Ignores 0 and a depth already closed. */
INSTR_EXPORT void instr_leave(instr_token token, uint64_t time);

/** Writes any record but ENTER, LEAVE and METRIC. A profile takes only the bytes from it. */
INSTR_EXPORT void instr_write(uint64_t time, const struct instr_record *record);

/** The same for the start of a team or a thread, or a thread's creation. `origin` is the creator's
 *  call path, by which the two find each other if only one of them is traced at that time. */
INSTR_EXPORT void instr_write_with_origin(uint64_t time, const struct instr_record *record,
                                          uint64_t origin);

/** Two events at one time, for little more than the cost of one. `record` may be NULL. */
INSTR_EXPORT instr_token instr_enter_and_write(struct instr_region *region, uint64_t time,
                                               const void *caller,
                                               const struct instr_record *record);
INSTR_EXPORT void instr_write_and_leave(instr_token token, uint64_t time,
                                        const struct instr_record *record);

/** With fewer than INSTR_MAX_ATTRIBUTES attributes. A profile honours POLL_COUNT and POLL_TICKS,
 *  and sums each attribute of type DOUBLE as a quantity (see callpath.h). */
INSTR_EXPORT instr_token instr_enter_with(struct instr_region *region, uint64_t time,
                                          const void *caller,
                                          const struct instr_attribute *attributes, size_t count);
INSTR_EXPORT void instr_leave_with(instr_token token, uint64_t time,
                                   const struct instr_attribute *attributes, size_t count);

/** The functions that led to a call, the outermost first, where no probes tell of them. */
struct instr_callers {
    size_t count;
    struct instr_region *const *regions;
    const void *site; /* from instr_site_new, if the innermost is a script's; else NULL */
};

/** What to pass as the `caller` of a call that has these callers, which may be NULL. */
static inline const void *instr_call_site(const struct instr_callers *callers,
                                          const void *return_address)
{
    return callers && callers->site ? callers->site : return_address;
}

/** These two go around the call's visit. The second takes what the first returned. In a trace, the
 *  callers that the next call shares are not written again. `callers` may be NULL. */
INSTR_EXPORT instr_token instr_enter_callers(const struct instr_callers *callers, uint64_t time);
INSTR_EXPORT void instr_leave_callers(instr_token token);

/** Records a call that found nothing. It is written later, as one visit with others of its call
 *  path. `callers` may be NULL, and must last until the thread's next other event. */
INSTR_EXPORT void instr_fold_poll(struct instr_region *region, const void *caller,
                                  const struct instr_callers *callers, uint64_t start,
                                  uint64_t end);

/** Whether the thread's latest call was such a poll. */
INSTR_EXPORT bool instr_is_polling(void);

/** Notes what the innermost open visit is about to block for, in case the process is killed there.
 *  The arguments are the fields of a struct instr_wait. Costs a few stores and no trace bytes. */
INSTR_EXPORT void instr_await(uint32_t awaited, uint32_t comm, uint32_t peer, uint32_t tag);

/** instr_enter_and_write and instr_await in one. `wait` may be NULL. */
INSTR_EXPORT instr_token instr_enter_and_await(struct instr_region *region, uint64_t time,
                                               const void *caller,
                                               const struct instr_record *record,
                                               const struct instr_wait *wait);

/** As instr_await, for up to INSTR_MAX_WAITS things. */
INSTR_EXPORT void instr_await_each(const struct instr_wait *waits, size_t count);

/** Notes a send whose Enter and record will be written once it has returned. If the process dies
 *  before that, sealing writes them, without a call site. If this returns false, they
 *  must be written first. */
INSTR_EXPORT bool instr_announce_send(struct instr_region *region, uint64_t time,
                                      const struct instr_record *send);

/** Switches the compiler's and the user's probes off or on, on all threads. Visits that are open
 *  stay open until their exit. */
INSTR_EXPORT void instr_probes_switch(bool on);
