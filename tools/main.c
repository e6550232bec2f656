#include "common/error.h"
#include "tools/support/command.h"

#include <stdio.h>

#define X(name) extern const struct instr_command instr_##name##_command;
#include "tools/commands.def"
#undef X

static const struct instr_command *const commands[] = {
#define X(name) &instr_##name##_command,
#include "tools/commands.def"
#undef X
    NULL,
};

int main(int argc, char **argv)
{
    static const struct instr_command_group instr = {
        .name = "instr",
        .description = "Measures parallel programs and works with the results. The main job is "
                       "done by instr-cc, pattern-analyzer and cube-viewer; the commands here "
                       "do the rest. Each has its own --help.",
        .example = "mpirun -n 4 instr run -- ./app\n"
                   "instr report instr-app-1/analysis.cubex",
        .commands = commands,
    };
    int status = instr_command_dispatch(&instr, argc, argv);
    if (status == INSTR_EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        instr_say("cannot write to the standard output");
        return INSTR_EXIT_FAILURE;
    }
    return status;
}
