/* Named events, stages, flops and bytes.
 *
 *     instr_event *solve = instr_event_register("Solve");
 *     instr_event_begin(solve);
 *     ...
 *     instr_log_flops(2.0 * n);
 *     instr_event_end(solve);
 *
 * Without the wrapper compiler, which defines INSTR_ENABLED, the calls compile to nothing and need
 * no library. Every function is thread-safe, preserves errno and ignores a null handle. Events and
 * stages nest on each thread, and end in the function that began them. */
#ifndef INSTR_INSTR_H
#define INSTR_INSTR_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct instr_event_handle instr_event;
typedef struct instr_stage_handle instr_stage;

#ifdef INSTR_ENABLED
#pragma GCC visibility push(default)

/** Returns the event called `name`, creating it on first use; null when out of memory, or after a
 *  message if there is no name. Copies `name`. The handle lives until exit, and serves all threads.
 *  Takes a lock: keep the result. */
instr_event *instr_event_register(const char *name);

void instr_event_begin(instr_event *event);

/** Also ends, with a message, whatever was begun inside `event` and is still open. */
void instr_event_end(instr_event *event);

/** As instr_event_register. A stage is a phase of the run: the summary has a table for each. */
instr_stage *instr_stage_register(const char *name);

void instr_stage_push(instr_stage *stage);

/** Ends the thread's innermost stage. */
void instr_stage_pop(void);

/** Add to the thread's present call path. A negative or non-finite amount gets a message and is
 *  left out. */
void instr_log_flops(double flops);
void instr_log_bytes(double bytes);

/** While recording is off, no thread records new functions, events or stages. Their time, flops and
 *  bytes go to the regions that are open. MPI and OpenMP are still recorded. */
void instr_recording_off(void);
void instr_recording_on(void);

#pragma GCC visibility pop
#else

#define INSTR_NOTHING static __inline__ __attribute__((always_inline, unused))

/* clang-format off */
INSTR_NOTHING instr_event *instr_event_register(const char *name) { (void)name; return 0; }
INSTR_NOTHING void instr_event_begin(instr_event *event) { (void)event; }
INSTR_NOTHING void instr_event_end(instr_event *event) { (void)event; }
INSTR_NOTHING instr_stage *instr_stage_register(const char *name) { (void)name; return 0; }
INSTR_NOTHING void instr_stage_push(instr_stage *stage) { (void)stage; }
INSTR_NOTHING void instr_stage_pop(void) {}
INSTR_NOTHING void instr_log_flops(double flops) { (void)flops; }
INSTR_NOTHING void instr_log_bytes(double bytes) { (void)bytes; }
INSTR_NOTHING void instr_recording_off(void) {}
INSTR_NOTHING void instr_recording_on(void) {}
/* clang-format on */

#undef INSTR_NOTHING
#endif

#ifdef __cplusplus
}

/* A guard's members must not be probed as functions: their return would end the event. */
#define INSTR_UNPROBED __attribute__((always_inline, no_instrument_function))

namespace instr
{

/** Begins an event, and ends it with the enclosing block, also when an exception leaves that. */
class scoped_event
{
  public:
    INSTR_UNPROBED explicit scoped_event(instr_event *event) : event_(event)
    {
        instr_event_begin(event_);
    }
    INSTR_UNPROBED explicit scoped_event(const char *name) : event_(instr_event_register(name))
    {
        instr_event_begin(event_);
    }
    INSTR_UNPROBED ~scoped_event()
    {
        instr_event_end(event_);
    }
    scoped_event(const scoped_event &) = delete;
    scoped_event &operator=(const scoped_event &) = delete;

  private:
    instr_event *event_;
};

/** The same for a stage. */
class scoped_stage
{
  public:
    INSTR_UNPROBED explicit scoped_stage(instr_stage *stage)
    {
        instr_stage_push(stage);
    }
    INSTR_UNPROBED explicit scoped_stage(const char *name)
    {
        instr_stage_push(instr_stage_register(name));
    }
    INSTR_UNPROBED ~scoped_stage()
    {
        instr_stage_pop();
    }
    scoped_stage(const scoped_stage &) = delete;
    scoped_stage &operator=(const scoped_stage &) = delete;
};

} // namespace instr

#undef INSTR_UNPROBED
#endif

#endif
