INSTR_COMMANDS += recover
tools_instr_SOURCES += %D%/command.c

sealerdir = $(pkglibdir)
sealer_PROGRAMS = %D%/instr-sealer
%C%_instr_sealer_SOURCES = %D%/command.c %D%/sealer.c tools/blas/expected.c \
    tools/report/summary.c tools/report/summary_rows.c
%C%_instr_sealer_LDADD = $(ANALYZER_LIBS)
%C%_instr_sealer_LDFLAGS = $(AM_LDFLAGS) -Wl,--gc-sections
if STATIC_SEALER
%C%_instr_sealer_LDADD += $(STATIC_SEALER_LIBS)
%C%_instr_sealer_LDFLAGS += -all-static -Wl,--wrap=dlopen
endif
