SCRIPT_TESTS += %D%/command.bats %D%/patterns.bats %D%/programs.bats
EXTRA_DIST += %D%/pomp-log.c %D%/programs

if HAVE_CMOCKA
UNIT_TESTS += %D%/decisions
%C%_decisions_LDADD = instrumenter/rewriter/librewriter.la common/libcommon.la $(CMOCKA_LIBS)
endif

FUZZ_TARGETS += tests/fuzz/rewriter
tests_fuzz_rewriter_LDADD = instrumenter/rewriter/librewriter.la common/libcommon.la
tests_fuzz_rewriter_LDFLAGS = $(FUZZ_LDFLAGS)
