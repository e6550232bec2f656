SCRIPT_TESTS += %D%/projection.bats %D%/target.bats %D%/verdict.bats %D%/kernels.bats
EXTRA_DIST += %D%/offload.bash %D%/neighbours.c %D%/ordered.c %D%/products.c %D%/threads.c
check_PROGRAMS += %D%/make-profile
%C%_make_profile_LDADD = cube/libcube.la common/libcommon.la

FUZZ_TARGETS += tests/fuzz/target
tests_fuzz_target_SOURCES = tests/fuzz/target.c tools/offload/model/model.c tools/offload/model/target.c
tests_fuzz_target_LDADD = common/libcommon.la -lm
tests_fuzz_target_LDFLAGS = $(FUZZ_LDFLAGS)
