/* The routines that instr.F90 declares. Arguments come by reference; a string's length follows. */
#include "measurement/api/interface.h"

#include <string.h>

enum { LONGEST_NAME = 1023 };

static const char *without_padding(char copy[LONGEST_NAME + 1], const char *name, size_t length)
{
    while (length > 0 && name[length - 1] == ' ')
        length--;
    length = length < LONGEST_NAME ? length : LONGEST_NAME;
    memcpy(copy, name, length);
    copy[length] = '\0';
    return copy;
}

INSTR_EXPORT void instr_event_register_(const char *name, instr_event **event, size_t length)
{
    char copy[LONGEST_NAME + 1];
    *event = instr_event_register(without_padding(copy, name, length));
}

INSTR_EXPORT void instr_event_begin_(instr_event *const *event)
{
    instr_event_begin(*event);
}

INSTR_EXPORT void instr_event_end_(instr_event *const *event)
{
    instr_event_end(*event);
}

INSTR_EXPORT void instr_stage_register_(const char *name, instr_stage **stage, size_t length)
{
    char copy[LONGEST_NAME + 1];
    *stage = instr_stage_register(without_padding(copy, name, length));
}

INSTR_EXPORT void instr_stage_push_(instr_stage *const *stage)
{
    instr_stage_push(*stage);
}

INSTR_EXPORT void instr_stage_pop_(void)
{
    instr_stage_pop();
}

INSTR_EXPORT void instr_log_flops_(const double *flops)
{
    instr_log_flops(*flops);
}

INSTR_EXPORT void instr_log_bytes_(const double *bytes)
{
    instr_log_bytes(*bytes);
}

INSTR_EXPORT void instr_recording_off_(void)
{
    instr_recording_off();
}

INSTR_EXPORT void instr_recording_on_(void)
{
    instr_recording_on();
}
