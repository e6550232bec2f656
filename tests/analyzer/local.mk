noinst_PROGRAMS += %D%/write-trace
%C%_write_trace_SOURCES = %D%/write-trace.c %D%/script.c %D%/script.h
%C%_write_trace_LDADD = tests/generator/libwriter.la trace/libtrace.la common/libcommon.la

SCRIPT_TESTS += %D%/cores.bats %D%/damage.bats %D%/explain.bats %D%/findings.bats \
    %D%/messages.bats %D%/races.bats %D%/readers.bats %D%/scale.bats %D%/shared.bats \
    %D%/sharing.bats %D%/threads.bats %D%/what-if.bats
EXTRA_DIST += %D%/analyzer.bash

FUZZ_TARGETS += tests/fuzz/analyzer
tests_fuzz_analyzer_SOURCES = tests/fuzz/analyzer.c %D%/script.c
tests_fuzz_analyzer_LDADD = tests/generator/libwriter.la $(ANALYZER_LIBS)
tests_fuzz_analyzer_LDFLAGS = $(FUZZ_LDFLAGS)

FUZZ_TARGETS += tests/fuzz/what-if
tests_fuzz_what_if_LDADD = $(ANALYZER_LIBS)
tests_fuzz_what_if_LDFLAGS = $(FUZZ_LDFLAGS)

if HAVE_CMOCKA
UNIT_TESTS += %D%/members %D%/waits
%C%_waits_LDADD = $(ANALYZER_LIBS) $(CMOCKA_LIBS)
%C%_members_LDADD = $(ANALYZER_LIBS) $(CMOCKA_LIBS)
endif
