SCRIPT_TESTS += %D%/installed.bats %D%/interrupts.bats %D%/keys.bats %D%/main-job.bats \
    %D%/manual.bats %D%/promises.bats %D%/utf8.bats %D%/voice.bats
SCRIPT_TESTS += %D%/packages.bats
EXTRA_DIST += %D%/interface.txt %D%/keys.txt %D%/list-interface %D%/product.bash %D%/stored

FUZZ_TARGETS += tests/fuzz/small
tests_fuzz_small_SOURCES = tests/fuzz/small.c \
    measurement/counters/kernel.c measurement/counters/library_absent.c measurement/counters/pmu.c \
    measurement/counters/modifier.c measurement/counters/wish.c tools/blas/rule.c \
    tools/export/selection.c tools/support/results.c wrappers/omp/site.c
# Flags of its own give it objects of its own, apart from those that Libtool builds.
tests_fuzz_small_CPPFLAGS = $(AM_CPPFLAGS)
tests_fuzz_small_LDADD = instrumenter/driver/libtoolchain.la wrappers/blas/libroutines.la $(ANALYZER_LIBS)
tests_fuzz_small_LDFLAGS = $(FUZZ_LDFLAGS) -Wl,--wrap=exit,--wrap=open
