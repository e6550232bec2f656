INSTR_COMMANDS += dump
tools_instr_SOURCES += %D%/command.c
