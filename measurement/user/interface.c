/* A handle is the descriptor of a region. */
#include "measurement/api/interface.h"

#include "measurement/api/callpath.h"
#include "measurement/api/define.h"
#include "measurement/api/event.h"
#include "measurement/api/job.h"
#include "measurement/user/nesting.h"
#include "trace/format/encode.h"

#include <math.h>

static void *register_region(const char *name, const char *kind)
{
    if (!name || !*name) {
        instr_say_once("instr_%s_register was given no name; that %s is not recorded", kind, kind);
        return NULL;
    }
    struct instr_region_def region = {
        .name = name,
        .role = INSTR_ROLE_CODE,
        .paradigm = INSTR_PARADIGM_USER,
        .description = kind,
    };
    return instr_region_new(&region, INSTR_REGION_USER_NAMED);
}

instr_event *instr_event_register(const char *name)
{
    return register_region(name, "event");
}

void instr_event_begin(instr_event *event)
{
    if (event)
        instr_nesting_begin((struct instr_region *)event, false);
}

void instr_event_end(instr_event *event)
{
    if (event)
        instr_nesting_end((struct instr_region *)event, false);
}

void instr_event_end_overlapping(instr_event *event)
{
    if (event)
        instr_nesting_end((struct instr_region *)event, true);
}

instr_stage *instr_stage_register(const char *name)
{
    return register_region(name, "stage");
}

/* A null stage takes its place on the stack too, so that its pop ends no other. */
void instr_stage_push(instr_stage *stage)
{
    static struct instr_region nameless = {.off = 1, .name = "(no name)"};
    instr_nesting_begin(stage ? (struct instr_region *)stage : &nameless, true);
}

void instr_stage_pop(void)
{
    instr_nesting_end(NULL, false);
}

static void log_amount(uint32_t quantity, const char *what, double amount)
{
    /* Judged by its bits, since comparing a NaN or a denormal number raises a flag. */
    uint64_t bits = instr_double_bits(amount);
    if (bits << 1 == 0)
        return;
    if (bits >= instr_double_bits(INFINITY))
        instr_say_once("instr_log_%s was given a negative or non-finite amount, which is left out",
                       what);
    else
        instr_quantity_add(quantity, amount);
}

void instr_log_flops(double flops)
{
    log_amount(INSTR_ATTRIBUTE_FLOPS, "flops", flops);
}

void instr_log_bytes(double bytes)
{
    log_amount(INSTR_ATTRIBUTE_BYTES, "bytes", bytes);
}

void instr_recording_off(void)
{
    instr_probes_switch(false);
}

void instr_recording_on(void)
{
    instr_probes_switch(true);
}
