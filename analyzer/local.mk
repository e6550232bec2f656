noinst_LTLIBRARIES += %D%/libanalyzer.la
%C%_libanalyzer_la_SOURCES = \
    %D%/analyze.c %D%/analyze.h %D%/memory.c %D%/memory.h %D%/model.c %D%/model.h \
    %D%/names.c %D%/names.h %D%/regions.c %D%/regions.h %D%/timeline.c %D%/timeline.h \
    %D%/workers.c %D%/workers.h \
    %D%/scan/counters.c %D%/scan/events.c %D%/scan/mpi.c %D%/scan/order.c %D%/scan/process.c \
    %D%/scan/rma.c %D%/scan/scan.h %D%/scan/scanner.h %D%/scan/stack.c %D%/scan/tasks.c \
    %D%/scan/teams.c %D%/scan/threads.c %D%/scan/unfinished.c %D%/scan/unite.c \
    %D%/share/exchange.c %D%/share/exchange.h %D%/share/share.c %D%/share/share.h \
    %D%/match/causes.c %D%/match/links.c %D%/match/match.c %D%/match/match.h \
    %D%/match/meetings.c %D%/match/messages.c %D%/match/order.c %D%/match/repair.c \
    %D%/match/window_locks.c \
    %D%/detect/detect.c %D%/detect/detect.h %D%/detect/patterns.h %D%/detect/wrong_order.c \
    %D%/explain/critical_path.c %D%/explain/delay.c %D%/explain/efficiency.c \
    %D%/explain/explain.h %D%/explain/intervals.c %D%/explain/intervals.h \
    %D%/explain/lateness.c %D%/explain/lateness.h %D%/explain/openings.c \
    %D%/explain/replay.c %D%/explain/replay.h %D%/explain/selection.c \
    %D%/explain/what_if.c %D%/explain/what_if.h \
    %D%/report/deadlock.c %D%/report/deadlock.h %D%/report/needs.c %D%/report/needs.h \
    %D%/report/endings.c %D%/report/endings.h %D%/report/faults.c \
    %D%/report/findings.c %D%/report/findings.h %D%/report/frame.c %D%/report/frame.h \
    %D%/report/imbalance.c %D%/report/instances.c %D%/report/members.c %D%/report/members.h \
    %D%/report/notes.c %D%/report/notes.h %D%/report/print.c %D%/report/print.h \
    %D%/report/remedies.c %D%/report/result.c %D%/report/result.h %D%/report/sentences.c \
    %D%/report/sources.c %D%/report/sources.h %D%/report/stuck.c \
    %D%/report/summary.c %D%/report/summary.h %D%/report/window_lanes.c \
    %D%/report/windows.c %D%/report/windows.h %D%/report/words.c %D%/report/words.h
# Whoever links it adds trace/libtrace.la, cube/libcube.la and common/libcommon.la.
%C%_libanalyzer_la_LIBADD = $(JANSSON_LIBS) -lm -ldl
ANALYZER_LIBS = %D%/libanalyzer.la trace/libtrace.la cube/libcube.la common/libcommon.la

bin_PROGRAMS += %D%/pattern-analyzer
%C%_pattern_analyzer_SOURCES = %D%/main.c
%C%_pattern_analyzer_LDADD = $(ANALYZER_LIBS)

EXCHANGE_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version
if HAVE_OPENMPI
pkglib_LTLIBRARIES += %D%/exchange-openmpi.la
%C%_exchange_openmpi_la_SOURCES = %D%/share/exchange_mpi.c
%C%_exchange_openmpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(OPENMPI_CFLAGS)
%C%_exchange_openmpi_la_LDFLAGS = $(EXCHANGE_LDFLAGS)
%C%_exchange_openmpi_la_LIBADD = $(OPENMPI_LIBS)
endif
if HAVE_MPICH
pkglib_LTLIBRARIES += %D%/exchange-mpich.la
%C%_exchange_mpich_la_SOURCES = %D%/share/exchange_mpi.c
%C%_exchange_mpich_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPICH_CFLAGS)
%C%_exchange_mpich_la_LDFLAGS = $(EXCHANGE_LDFLAGS)
%C%_exchange_mpich_la_LIBADD = $(MPICH_LIBS)
endif

noinst_PROGRAMS += %D%/print-patterns
%C%_print_patterns_SOURCES = %D%/print_patterns.c
%C%_print_patterns_LDADD = cube/libcube.la common/libcommon.la

.PHONY: update-patterns
update-patterns: %D%/print-patterns$(EXEEXT)
	%D%/print-patterns >$(top_srcdir)/docs/patterns.md
