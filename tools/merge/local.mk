INSTR_COMMANDS += mean merge
tools_instr_SOURCES += %D%/command.c
