INSTR_COMMANDS += counters cut diff dump mean merge report
tools_instr_SOURCES += \
    tools/algebra.c tools/algebra.h tools/cut.c tools/diff.c tools/merge.c \
    tools/counters/counters.h tools/counters/list.c tools/counters/main.c \
    tools/counters/plan.c tools/counters/plan.h tools/counters/run.c \
    tools/dump.c \
    tools/report/findings.c tools/report/lines.c tools/report/main.c tools/report/report.h tools/report/trees.c \
    tools/report/summary.c tools/report/summary.h tools/report/summary_rows.c \
    tools/results.c tools/results.h
tools_instr_LDADD += cube/libcube.la measurement/counters/libcounters.la $(JANSSON_LIBS)
