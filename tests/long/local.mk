SCRIPT_TESTS += %D%/budget.bats %D%/kills.bats %D%/parts.bats %D%/steps.bats %D%/totals.bats
EXTRA_DIST += %D%/mixed.c %D%/stepper.c

FUZZ_TARGETS += tests/fuzz/sieve
tests_fuzz_sieve_LDADD = trace/libtrace.la common/libcommon.la
tests_fuzz_sieve_LDFLAGS = $(FUZZ_LDFLAGS)
