INSTR_COMMANDS += counters
tools_instr_SOURCES += %D%/counters.h %D%/list.c %D%/main.c %D%/plan.c %D%/plan.h %D%/run.c
tools_instr_LDADD += measurement/counters/libcounters.la
