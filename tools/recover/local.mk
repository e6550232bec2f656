INSTR_COMMANDS += recover
tools_instr_SOURCES += %D%/command.c

sealerdir = $(pkglibdir)
sealer_PROGRAMS = %D%/instr-sealer
%C%_instr_sealer_SOURCES = %D%/command.c %D%/sealer.c tools/blas/expected.c \
    tools/report/summary.c tools/report/summary_rows.c
%C%_instr_sealer_LDADD = $(ANALYZER_LIBS)
%C%_instr_sealer_LDFLAGS = $(AM_LDFLAGS) -Wl,--gc-sections
