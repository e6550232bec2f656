SCRIPT_TESTS += %D%/lines.bats %D%/mix.bats %D%/page.test.mjs %D%/undisturbed.bats
EXTRA_DIST += %D%/classify.awk %D%/kernels.c %D%/plugin.c %D%/sampling.bash %D%/shares.c \
    %D%/spin.h %D%/submodule.f90 %D%/system.c
TEST_SETTINGS += HAVE_ZYDIS='$(have_zydis)'

FUZZ_TARGETS += tests/fuzz/samples
tests_fuzz_samples_SOURCES = tests/fuzz/samples.c tools/offload/mix/decode.c
tests_fuzz_samples_LDADD = trace/libtrace.la cube/libcube.la common/libcommon.la $(ZYDIS_LIBS)
tests_fuzz_samples_LDFLAGS = $(FUZZ_LDFLAGS)

FUZZ_TARGETS += tests/fuzz/binary
tests_fuzz_binary_LDADD = trace/libtrace.la common/libcommon.la
tests_fuzz_binary_LDFLAGS = $(FUZZ_LDFLAGS)
