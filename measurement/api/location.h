/* The calling thread's place in the measurement, for adapters.
 *
 * A thread gets a location with its first event, or its first call here. When it ends, a later
 * thread takes the location over. Errno is preserved. */
#pragma once

#include "measurement/api/api.h"

#include <stdbool.h>
#include <stdint.h>

enum instr_adapter {
    INSTR_ADAPTER_MPI,
    INSTR_ADAPTER_OPENMP,
    INSTR_ADAPTER_KOKKOS, /* its slot is not NULL while a kernel runs */
    INSTR_ADAPTER_USER,
    INSTR_ADAPTER_SAMPLING,
    INSTR_ADAPTER_COUNT
};

/** The location's number within the process: 0 for the main thread. INSTR_NO_ID if it has none,
 *  since the process does not record or the thread is past its end. */
INSTR_EXPORT uint32_t instr_location_number(void);

/** Whether the thread has a location already. Creates none. */
INSTR_EXPORT bool instr_location_exists(void);

/** Has `*flag` set when the calling thread gets a location, so that other threads can tell. NULL
 *  cancels that. Creates none. */
INSTR_EXPORT void instr_location_watch(_Atomic bool *flag);

/** Copies a name for the location, which starts as "Master thread" or "Pthread thread NUMBER". */
INSTR_EXPORT void instr_location_name(const char *name);

/** Says that the thread works in place of a device. If it has no location yet, any that it gets is
 *  its own and is named INSTR_HELPER_THREAD. Creates none. */
INSTR_EXPORT void instr_location_be_device(void);

/** One pointer of the adapter's own per location, NULL at first. It stays with the location, so
 *  what it points to is reused and never freed. Returns NULL if there is no location. */
INSTR_EXPORT void **instr_location_slot(enum instr_adapter adapter);

/** Whether the measurement itself is running on this thread, or the C library is not yet set up. A
 *  wrapper that is reached in that state passes the call on unrecorded. Creates no location. */
INSTR_EXPORT bool instr_inside_measurement(void);

/** `is_last` tells that the thread or the process is ending, and that no event follows. */
typedef void instr_deferred(void *data, bool is_last);

/** Has `hook` called once: before the thread's next event, or when the thread or the process ends.
 *  It replaces the adapter's pending hook; NULL cancels that.
 *
 *  The hook may record events, and may defer itself again. At the end of the process it runs on
 *  the exiting thread, while its own thread is held off: all functions of this interface then act
 *  on the hook's location, but thread-local variables do not, so reach all state through `data`.
 *  It must not block. */
INSTR_EXPORT void instr_defer(enum instr_adapter adapter, instr_deferred *hook, void *data);
