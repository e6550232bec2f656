INSTR_COMMANDS += plugin
tools_instr_SOURCES += %D%/command.c
