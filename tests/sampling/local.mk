SCRIPT_TESTS += %D%/causes.bats
EXTRA_DIST += %D%/team.c %D%/uneven.c %D%/uneven.h %D%/uneven_library.c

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

SCRIPT_TESTS += %D%/stacks.bats %D%/unwinding.bats
EXTRA_DIST += %D%/callers.c %D%/cancelled.c %D%/habits.c %D%/old-kernel.c %D%/replaced.c %D%/stress.cpp %D%/ticks.h

FUZZ_TARGETS += tests/fuzz/rules
tests_fuzz_rules_SOURCES = tests/fuzz/rules.c measurement/sampling/rules.c
tests_fuzz_rules_LDFLAGS = $(FUZZ_LDFLAGS)

FUZZ_TARGETS += tests/fuzz/stack_log
tests_fuzz_stack_log_LDADD = trace/libtrace.la common/libcommon.la
tests_fuzz_stack_log_LDFLAGS = $(FUZZ_LDFLAGS)

FUZZ_TARGETS += tests/fuzz/stacks
tests_fuzz_stacks_SOURCES = tests/fuzz/stacks.c tests/analyzer/script.c
tests_fuzz_stacks_LDADD = tests/generator/libwriter.la $(ANALYZER_LIBS)
tests_fuzz_stacks_LDFLAGS = $(FUZZ_LDFLAGS)
