INSTR_COMMANDS += variables
tools_instr_SOURCES += %D%/command.c
