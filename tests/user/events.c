/* Uses <instr/instr.h> in the way that the first argument names. */
#include <instr/instr.h>

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

enum { THREADS = 4, ROUNDS = 1000, DEPTH = 400 };

static instr_event *outer, *inner;

static void visit(instr_event *event, double flops)
{
    instr_event_begin(event);
    instr_log_flops(flops);
    instr_log_bytes(8 * flops);
    instr_event_end(event);
}

static void nest(void)
{
    instr_stage_push(instr_stage_register("Setup"));
    visit(inner, 1);
    instr_stage_push(instr_stage_register("=Mesh, \"fine\""));
    visit(inner, 20);
    instr_stage_pop();
    instr_stage_pop();

    instr_event_begin(outer);
    visit(outer, 300);
    visit(inner, 4000);
    instr_event_end(outer);
}

static void *work(void *unused)
{
    for (int i = 0; i < ROUNDS; i++)
        visit(instr_event_register("Work"), 2);
    return unused;
}

static void use_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    instr_event_begin(outer);
#pragma omp parallel num_threads(THREADS)
    visit(inner, 5);
    instr_event_end(outer);
}

static void switch_off(void)
{
    instr_event_begin(outer);
    instr_recording_off();
    visit(inner, 1);
    instr_event_end(outer);
    instr_event_begin(outer);
    instr_recording_on();
    visit(inner, 10);
    instr_event_end(outer);
}

static void go_deep(void)
{
    for (int i = 0; i < DEPTH; i++)
        instr_event_begin(outer);
    for (int i = 0; i < DEPTH; i++)
        instr_event_end(outer);
}

__attribute__((noinline)) static void begin_and_return(instr_event *event)
{
    instr_event_begin(event);
    instr_log_flops(1);
}

static void make_mistakes(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        instr_event_begin(outer);
        instr_event_begin(inner);
        instr_event_end(outer);
    }
    instr_event_begin(outer);
    instr_event_end(inner);
    instr_stage_pop();
    instr_log_flops(-1);
    instr_log_bytes(NAN);
    visit(instr_event_register(NULL), 7);
    instr_stage_push(NULL);
    instr_stage_pop();

    instr_event *left = instr_event_register("Left open");
    begin_and_return(left);
    instr_event_end(left);

    instr_event_begin(inner);
#pragma omp parallel num_threads(1)
    instr_event_end(inner);
    instr_event_end(outer);
}

static void die_inside(void)
{
    instr_event_begin(outer);
    visit(inner, 1);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"nest", nest},    {"threads", use_threads},    {"off", switch_off},
                {"deep", go_deep}, {"mistakes", make_mistakes}, {"die", die_inside}};
    errno = EDOM;
    outer = instr_event_register("Outer");
    inner = instr_event_register("Inner");
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    return argc > 1 && strcmp(argv[1], "nest") == 0 && errno != EDOM;
}
