#include "measurement/user/echo.h"

#include "common/clock.h"
#include "common/launcher.h"
#include "common/variables.h"
#include "measurement/api/location.h"
#include "measurement/process/process.h"
#include "measurement/process/shelter.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_LINE = 512, DEEPEST_INDENT = 32 };

bool instr_echo_is_on;
static double start;

__attribute__((constructor)) static void read_setting(void)
{
    instr_echo_is_on = instr_variable_is(INSTR_VAR_LOG_TRACE, "on");
    start = instr_monotonic_seconds();
}

static uint32_t own_rank(void)
{
    int rank =
        atomic_load(&instr_process.is_rank) ? (int)instr_process.rank : instr_launcher().rank;
    return rank < 0 ? 0 : (uint32_t)rank;
}

/* One write a line: the lines of threads and ranks do not mix, and none waits in a buffer. */
void instr_echo(const char *action, const char *name, size_t depth)
{
    uint32_t thread = instr_location_number();
    INSTR_SHELTERED(shelter);
    char line[LONGEST_LINE];
    int indent = 2 * (int)(depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT);
    int length =
        snprintf(line, sizeof line, "instr: rank %u thread %u %11.6f s  %*s%s %.300s", own_rank(),
                 thread, instr_monotonic_seconds() - start, indent, "", action, name);
    for (int i = 0; i < length; i++)
        if (iscntrl((unsigned char)line[i]))
            line[i] = '?';
    line[length++] = '\n';
    if (write(STDERR_FILENO, line, (size_t)length) < 0)
        return; /* there is nowhere else to say it */
}
