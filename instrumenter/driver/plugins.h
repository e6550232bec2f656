/* Which of the installed plugins fits a compiler. Each has a folder of its own, with a description
 * of the compilers that instrumenter/kit/build has seen it load into. */
#pragma once

#include "instrumenter/driver/compiler.h"

/* In INSTR_LIB_DIR: */
#define PLUGINS_FOLDER "plugins"
#define KIT_FOLDER "kit/instrumenter/kit"

/** The path of the plugin for an identified compiler, which the caller frees; NULL if none fits.
 *  Unless it is the very program that the plugin was built for, the compiler is run once. */
char *plugin_find(const struct compiler *compiler);

/** Whether any plugin for this family is installed. */
bool has_plugin(enum compiler_family family);

/** The command that the name `gcc` or `clang` stands for. */
const char *plugin_compiler(enum language language, bool gcc);

/** What would give this compiler a plugin, as a sentence that the caller frees. */
char *plugin_advice(const struct compiler *compiler);

/** Appends a line for each installed plugin, such as "gcc-12.2.0-5f3a09c1, for /usr/bin/gcc". */
void plugin_list(words *lines);
