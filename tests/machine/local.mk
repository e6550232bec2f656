SCRIPT_TESTS += %D%/machine.bats
check_PROGRAMS += %D%/make-kernels
%C%_make_kernels_LDADD = cube/libcube.la common/libcommon.la
EXTRA_DIST += %D%/published.json

FUZZ_TARGETS += tests/fuzz/machine
tests_fuzz_machine_LDADD = cube/libcube.la common/libcommon.la
tests_fuzz_machine_LDFLAGS = $(FUZZ_LDFLAGS)
