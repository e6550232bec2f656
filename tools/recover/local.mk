INSTR_COMMANDS += recover
tools_instr_SOURCES += %D%/command.c
