/* The functions that rewritten OpenMP code calls. They live in libinstr-omp.so.
 *
 * Programs do not include this header: the rewriter declares what it calls.
 *
 * Every function is thread-safe, preserves errno, never throws, and works before main, outside
 * any team, and on a thread whose team was not rewritten. A call that closes something that is
 * not open does nothing. The lock functions work even when nothing is recorded. */
#ifndef INSTR_POMP_H
#define INSTR_POMP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A site is a string that describes one construct:
 *
 *     KEY|VERSION|KIND|FIRST|LAST|NAME|FILE
 *     5f0c3a9e1b7d2c48|1|critical|12|15|queue|/home/me/app.c
 *
 * KEY          POMP_KEY_LENGTH hexadecimal digits, a hash of the rest. Look a site up by these
 *              bytes, not by address: a Fortran compiler may pass a copy on the stack.
 * VERSION      POMP_SITE_VERSION
 * KIND         parallel, for, do, sections, section, single, master (also for masked), workshare,
 *              barrier, critical, atomic, flush, ordered, task, untied task, taskwait, taskgroup,
 *              taskloop: the region is `!$omp KIND @BASENAME:FIRST`.
 *              user: the region is NAME.
 *              lock: the region is NAME, which is omp_init_lock or the like; FILE is empty.
 * FIRST, LAST  the construct's first and last line
 * NAME         of a critical section or user region, else empty; holds no `|`
 * FILE         all the rest */
#define POMP_KEY_LENGTH 16
#define POMP_SITE_VERSION 1

/** Carries a team or a task to the threads that run it. Zero means that it is not recorded. */
typedef unsigned long POMP_Handle;

/* Constructs that one thread enters and leaves. They nest per task.
 *
 *     POMP_Enter(site);                     POMP_Enter(site);
 *     #pragma omp single nowait             #pragma omp critical
 *     {                                     {
 *         POMP_Enter_body();                    POMP_Enter_body();
 *         ...                                   ...
 *         POMP_Leave();                         POMP_Leave();
 *     }                                     }
 *     POMP_Enter_barrier();                 POMP_Leave();
 *     #pragma omp barrier
 *     POMP_Leave();
 *     POMP_Leave(); */

/** Enters the site's region. */
void POMP_Enter(const char *site);

/** Enters `KIND sblock` of the innermost construct, which is single, critical or ordered. For
 *  critical, first records that the lock of that NAME was acquired. */
void POMP_Enter_body(void);

/** Enters `implicit barrier @BASENAME:FIRST` of the innermost construct or parallel region. */
void POMP_Enter_barrier(void);

/** Leaves what the latest unmatched POMP_Enter, POMP_Enter_body, POMP_Enter_barrier or
 *  POMP_Task_create entered, and any user region still open in it. After leaving the body of a
 *  critical section, records that its lock is released. */
void POMP_Leave(void);

/** Follows `single copyprivate`, whose barrier cannot be split off. The thread that ran the body
 *  has called POMP_Enter_barrier at its end, and now leaves that barrier. Any other thread enters
 *  the barrier at the time of its latest event, and leaves it now. The single stays open. */
void POMP_Passed_barrier(void);

/* Parallel regions. A combined construct is a parallel region around the inner construct, which
 * then has no barrier of its own.
 *
 *     POMP_Handle team = POMP_Fork(site);
 *     #pragma omp parallel firstprivate(team)
 *     {
 *         POMP_Team_begin(team);
 *         ...
 *         POMP_Enter_barrier();
 *         #pragma omp barrier
 *         POMP_Leave();
 *         POMP_Team_end();
 *     }
 *     POMP_Join();
 *
 * Constructors, destructors and reductions of private objects run before POMP_Team_begin and
 * after POMP_Team_end, on every thread, and may hold probes. */

/** Records the fork. The team's size is known only inside it, from omp_get_num_threads. */
POMP_Handle POMP_Fork(const char *site);

/** Joins the team and enters the parallel region. Every member calls it, in any order. */
void POMP_Team_begin(POMP_Handle team);

/** Leaves the parallel region and the team. */
void POMP_Team_end(void);

/** Records the join of this thread's latest fork, whose handle is then invalid. */
void POMP_Join(void);

/* Tasks. The rewriter removes `untied`, so a task ends on the thread where it began, and the tasks
 * of a thread nest like calls. A task may begin at once, before its creator's POMP_Leave, or never.
 *
 *     POMP_Handle task = POMP_Task_create(site);
 *     #pragma omp task firstprivate(task)
 *     {
 *         POMP_Task_begin(site, task);
 *         ...
 *         POMP_Task_end();
 *     }
 *     POMP_Leave(); */

/** Enters `create task` or `create untied` and records a new task. The result is a number that
 *  owns no memory. */
POMP_Handle POMP_Task_create(const char *site);

/** Suspends this thread's task, switches to `task`, and enters the site's region. */
void POMP_Task_begin(const char *site, POMP_Handle task);

/** Leaves the task's region, completes it, and resumes the task that it suspended. */
void POMP_Task_end(void);

/** Surround each iteration of a taskloop, whose tasks have no other visible start or end. `site` is
 *  the taskloop's. They act as POMP_Task_begin and POMP_Task_end of a task `!$omp task
 *  @BASENAME:FIRST` whose creation was not seen. Iterations that follow each other at once on a
 *  thread may be recorded as one task. */
void POMP_Iteration_begin(const char *site);
void POMP_Iteration_end(void);

/* Manual directives. */

/** Enters a user region. */
void POMP_Region_begin(const char *site);

/** Leaves the innermost open user region of this site, and everything deeper. */
void POMP_Region_end(const char *site);

/** Switch the recording of functions and user regions on and off, for the whole process. */
void POMP_On(void);
void POMP_Off(void);

/* These replace the omp_ functions of the same name: each records its region and the lock's events
 * around the real call; a failed test records nothing. A lock is known by its address, and may also
 * be set or unset by code that was not rewritten. libgomp exports two versions of each function,
 * with different nested locks: the one to call is the default, which dlsym finds.
 *
 * The program itself still calls omp_init_lock and omp_destroy_lock, between POMP_Enter and
 * POMP_Leave. That keeps the OpenMP runtime among its libraries. */
void POMP_Set_lock(void *lock);
void POMP_Unset_lock(void *lock);
int POMP_Test_lock(void *lock);
void POMP_Set_nest_lock(void *lock);
void POMP_Unset_nest_lock(void *lock);
int POMP_Test_nest_lock(void *lock);

/* The same for Fortran, which calls them without an interface. A site is not NUL-terminated, and a
 * handle is an integer(8). The lock functions call omp_set_lock_ and its like, not the C ones.
 * Each is also exported with no trailing underscore and with two, for -fno-underscoring and
 * -fsecond-underscore. */
void pomp_enter_(const char *site, size_t length);
void pomp_enter_body_(void);
void pomp_enter_barrier_(void);
void pomp_leave_(void);
void pomp_passed_barrier_(void);
void pomp_fork_(const char *site, int64_t *team, size_t length);
void pomp_team_begin_(const int64_t *team);
void pomp_team_end_(void);
void pomp_join_(void);
void pomp_task_create_(const char *site, int64_t *task, size_t length);
void pomp_task_begin_(const char *site, const int64_t *task, size_t length);
void pomp_task_end_(void);
void pomp_iteration_begin_(const char *site, size_t length);
void pomp_iteration_end_(void);
void pomp_region_begin_(const char *site, size_t length);
void pomp_region_end_(const char *site, size_t length);
void pomp_on_(void);
void pomp_off_(void);
void pomp_set_lock_(void *lock);
void pomp_unset_lock_(void *lock);
int32_t pomp_test_lock_(void *lock);
void pomp_set_nest_lock_(void *lock);
void pomp_unset_nest_lock_(void *lock);
int32_t pomp_test_nest_lock_(void *lock);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
