noinst_LTLIBRARIES += %D%/libanalyzer.la
%C%_libanalyzer_la_SOURCES = \
    %D%/analyze.c %D%/analyze.h %D%/detect/detect.c %D%/detect/detect.h %D%/detect/wrong_order.c \
    %D%/explain/balance.c %D%/explain/critical_path.c %D%/explain/delay.c %D%/explain/evidence.c \
    %D%/explain/evidence.h %D%/explain/efficiency.c \
    %D%/explain/explain.h %D%/explain/imbalance.c %D%/explain/intervals.c %D%/explain/intervals.h \
    %D%/explain/lateness.c %D%/explain/lateness.h %D%/explain/openings.c %D%/explain/replay.c \
    %D%/explain/replay.h %D%/explain/selection.c %D%/explain/what_if.c %D%/explain/what_if.h \
    %D%/findings/advice.c %D%/findings/blind.c %D%/findings/causes.c %D%/findings/cores.c \
    %D%/findings/cores.h %D%/findings/files.c %D%/findings/files.h %D%/findings/findings.c \
    %D%/findings/findings.h %D%/findings/losses.c %D%/findings/notes.c %D%/findings/notes.h \
    %D%/findings/ranking.c %D%/findings/remedies.c %D%/findings/sampled.c \
    %D%/findings/sampled.h %D%/findings/script.c %D%/findings/script.h \
    %D%/findings/sentences.c %D%/findings/shapes.c %D%/findings/steps.c %D%/findings/steps.h \
    %D%/findings/summary.c %D%/findings/summary.h %D%/findings/words.c %D%/findings/words.h \
    %D%/match/causes.c %D%/match/latecomers.c %D%/match/links.c %D%/match/match.c \
    %D%/match/match.h %D%/match/meetings.c %D%/match/messages.c %D%/match/neighbors.c \
    %D%/match/order.c %D%/match/partitions.c %D%/match/repair.c %D%/match/targets.c \
    %D%/match/window_locks.c %D%/memory.c %D%/memory.h %D%/model.c %D%/model.h %D%/patterns.h \
    %D%/postmortem/deadlock.c %D%/postmortem/deadlock.h %D%/postmortem/endings.c \
    %D%/postmortem/endings.h %D%/postmortem/faults.c %D%/postmortem/needs.c %D%/postmortem/needs.h \
    %D%/postmortem/stuck.c %D%/scan/buffers.c %D%/scan/counters.c %D%/scan/events.c %D%/scan/io.c \
    %D%/scan/mpi.c %D%/scan/order.c %D%/scan/process.c %D%/scan/rma.c %D%/scan/samples.c \
    %D%/scan/stacks.c \
    %D%/scan/scan.h %D%/scan/scanner.h %D%/scan/stack.c %D%/scan/tasks.c %D%/scan/teams.c \
    %D%/scan/threads.c %D%/scan/unfinished.c %D%/share/join.c %D%/share/join.h \
    %D%/share/share.c %D%/share/share.h %D%/timeline/instances.c %D%/timeline/lanes.c \
    %D%/timeline/lanes.h %D%/timeline/members.c %D%/timeline/members.h %D%/timeline/window_lanes.c \
    %D%/timeline/windows.c %D%/timeline/windows.h %D%/waits.c %D%/waits.def %D%/waits.h
%C%_libanalyzer_la_SOURCES += \
    %D%/findings/lags.c %D%/findings/lags.h \
    %D%/findings/stages.c %D%/findings/stages.h %D%/findings/totals.c %D%/findings/totals.h \
    %D%/findings/trends.c %D%/loop/beats.c \
    %D%/loop/bounds.c %D%/loop/loop.c %D%/loop/loop.h %D%/loop/marks.h %D%/loop/table.c \
    %D%/loop/tally.c %D%/loop/visits.c %D%/part.c %D%/part.h %D%/scan/edges.c %D%/study.c %D%/study.h
%C%_libanalyzer_la_SOURCES += %D%/estimate.c %D%/estimate.h %D%/findings/estimates.c \
    %D%/findings/estimates.h %D%/match/gaps.c %D%/scan/gaps.c
%C%_libanalyzer_la_SOURCES += %D%/explain/encounters.c %D%/explain/encounters.h \
    %D%/match/attendees.c %D%/match/attendees.h %D%/match/cycles.c %D%/match/cycles.h \
    %D%/scan/forecast.c %D%/scan/forecast.h \
    %D%/match/far.c %D%/match/inboxes.c %D%/match/inboxes.h %D%/match/stalls.c \
    %D%/match/stalls.h %D%/match/tour.c %D%/match/tour.h \
    %D%/graph.h %D%/holding.c %D%/share/summons.c %D%/share/summons.h
%C%_libanalyzer_la_LIBADD = $(JANSSON_LIBS) -lm -ldl
ANALYZER_LIBS = %D%/libanalyzer.la $(RESULT_LIBS)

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
