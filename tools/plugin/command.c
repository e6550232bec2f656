#include "common/cli.h"
#include "common/install.h"
#include "instrumenter/driver/plugins.h"
#include "instrumenter/driver/process.h"
#include "tools/support/command.h"

static int add_plugin(const char *compiler)
{
    words program = {0}, arguments = {0};
    words_add(&program, "sh");
    words_adopt(&program, instr_install_path(INSTR_LIB_DIR, KIT_FOLDER "/build"));
    words_add(&arguments, compiler);
    words_adopt(&arguments, instr_install_path(INSTR_LIB_DIR, PLUGINS_FOLDER));
    int status = process_run(&program, &arguments);
    words_free(&arguments);
    words_free(&program);
    return status;
}

static int run(int argc, char **argv)
{
    const struct instr_cli cli = {
        .name = "instr plugin",
        .usage = "[COMPILER]...",
        .description = "Builds the plugin for each COMPILER, which is a GCC, a Clang or an "
                       "llvm-config, and adds it to this installation. Then lists the plugins. The "
                       "C++ compiler that builds them is $CXX, or else c++.",
        .example = "instr plugin\ninstr plugin gcc-14 /opt/llvm-22/bin/clang",
        .max_operands = -1,
    };
    int count = instr_cli_parse(&cli, argc, argv);
    for (int i = 0; i < count; i++) {
        if (add_plugin(argv[i]) != 0) {
            instr_say("no plugin was added for %s", argv[i]);
            return INSTR_EXIT_FAILURE;
        }
    }

    words lines = {0};
    plugin_list(&lines);
    instr_vec_each (line, &lines)
        puts(*line);
    if (lines.count == 0)
        instr_say("no plugin is installed");
    words_free(&lines);
    return INSTR_EXIT_DONE;
}

const struct instr_command instr_plugin_command = {
    "plugin", "List the compiler plugins, or add one for another compiler.", run};
