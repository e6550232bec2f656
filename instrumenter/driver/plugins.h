/* Which of the installed plugins fits a compiler. */
#pragma once

#include "instrumenter/driver/compiler.h"

/** The path of the plugin for an identified compiler, which the caller frees; NULL if none fits. */
char *plugin_find(const struct compiler *compiler);

/** Whether any plugin for this family is installed. */
bool has_plugin(enum compiler_family family);

/** The command that the name `gcc` or `clang` stands for. */
const char *plugin_compiler(enum language language, bool gcc);

/** What would give this compiler a plugin, as a sentence that the caller frees. */
char *plugin_advice(const struct compiler *compiler);
