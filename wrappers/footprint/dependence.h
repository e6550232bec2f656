/* Finds the loops in which an iteration reads what an earlier one wrote.
 *
 * Each byte remembers when it was last written, by a clock that ticks with every iteration. A read
 * looks for the open loop that had begun by then, but was in an earlier iteration. A write
 * does the same with the time of a read. */
#pragma once

#include "wrappers/footprint/state.h"

/** One access, within one page. `update` is the site's. */
struct page_access {
    uintptr_t address;
    size_t size;
    unsigned update;
    struct cursor *cursor;
};

void dependence_read(struct thread *thread, const struct page_access *access);
void dependence_write(struct thread *thread, const struct page_access *access);

/** `finding` is FOUND_REDUCTION, FOUND_ANTI or FOUND_CARRIED. Ignores a NULL loop. */
void dependence_note(struct frame *loop, enum finding finding, const struct place *cause);

/** Threads that share no team order their clocks through these: one publishes its own when it has
 *  no open region left, and any catches up before it begins a loop. */
void clock_publish(const struct thread *thread);
void clock_catch_up(struct thread *thread);
