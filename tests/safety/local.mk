SCRIPT_TESTS += %D%/endings.bats %D%/failures.bats %D%/guest.bats %D%/kills.bats %D%/looks.bats \
    %D%/pieces.bats %D%/slurm.bats
EXTRA_DIST += %D%/programs %D%/safety.bash

check_PROGRAMS += tests/measurement/programs/failer
tests_measurement_programs_failer_SOURCES = %D%/failer.c
tests_measurement_programs_failer_LDADD = common/libcommon.la

FUZZ_TARGETS += tests/fuzz/live
tests_fuzz_live_LDADD = trace/libtrace.la common/libcommon.la
tests_fuzz_live_LDFLAGS = $(FUZZ_LDFLAGS)
