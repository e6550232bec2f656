INSTR_COMMANDS += cut
tools_instr_SOURCES += %D%/command.c
