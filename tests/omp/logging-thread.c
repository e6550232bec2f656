/* A thread that is created inside a stage logs 50 flops. */
#include <instr/instr.h>
#include <pthread.h>

static void *work(void *unused)
{
    instr_event *event = instr_event_register("Work");
    instr_event_begin(event);
    instr_log_flops(50);
    instr_event_end(event);
    return unused;
}

int main(void)
{
    pthread_t thread;
    instr_stage_push(instr_stage_register("Stage"));
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    instr_stage_pop();
    return 0;
}
