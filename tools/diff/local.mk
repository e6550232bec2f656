INSTR_COMMANDS += diff
tools_instr_SOURCES += %D%/command.c
