INSTR_COMMANDS += recover
tools_instr_SOURCES += %D%/recover.c
tools_instr_LDADD += trace/libtrace.la
