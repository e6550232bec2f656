#include "measurement/user/echo.h"

#include "common/clock.h"
#include "common/launcher.h"
#include "common/streams.h"
#include "common/variables.h"
#include "measurement/api/location.h"
#include "measurement/process/process.h"
#include "measurement/process/shelter.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST_LINE = 512, DEEPEST_INDENT = 32 };

bool instr_echo_is_on;
static uint64_t start;

__attribute__((constructor)) static void read_setting(void)
{
    instr_echo_is_on = instr_variable_is(INSTR_VAR_LOG_TRACE, "on");
    start = instr_monotonic_nanoseconds();
}

static uint32_t own_rank(void)
{
    int rank =
        atomic_load(&instr_process.is_rank) ? (int)instr_process.rank : instr_launcher().rank;
    return rank < 0 ? 0 : (uint32_t)rank;
}

struct echo {
    const char *action, *name;
    size_t depth;
    uint32_t thread;
};

/* One write a line: the lines of threads and ranks do not mix, and none waits in a buffer. */
static void write_line(void *data)
{
    const struct echo *echo = data;
    char line[LONGEST_LINE];
    int indent = 2 * (int)(echo->depth < DEEPEST_INDENT ? echo->depth : DEEPEST_INDENT);
    double seconds = (double)(instr_monotonic_nanoseconds() - start) * 1e-9;
    int length = snprintf(line, sizeof line, "instr: rank %u thread %u %11.6f s  %*s%s %.300s",
                          own_rank(), echo->thread, seconds, indent, "", echo->action, echo->name);
    for (int i = 0; i < length; i++)
        if (iscntrl((unsigned char)line[i]))
            line[i] = '?';
    line[length++] = '\n';
    instr_stream_write_as_guest(line, (size_t)length);
}

void instr_echo(const char *action, const char *name, size_t depth)
{
    instr_call_with_room(write_line, &(struct echo){action, name, depth, instr_location_number()});
}
