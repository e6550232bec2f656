/* `instr offload memory` */
#pragma once

#include "tools/support/command.h"

extern const struct instr_command offload_memory_command;
