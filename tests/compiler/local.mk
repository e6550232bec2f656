SCRIPT_TESTS += \
    %D%/builds.bats \
    %D%/caches.bats \
    %D%/doctor.bats \
    %D%/mixed.bats \
    %D%/modules.bats \
    %D%/plugins.bats \
    %D%/probes.bats \
    %D%/rewriting.bats \
    %D%/sites.bats \
    %D%/unharmed.bats \
    %D%/wrapper.bats
EXTRA_DIST += %D%/common.bash %D%/programs %D%/project

if HAVE_CMOCKA
UNIT_TESTS += %D%/filter
%C%_filter_LDADD = common/libcommon.la $(CMOCKA_LIBS)
endif

FUZZ_TARGETS += tests/fuzz/filter tests/fuzz/arguments
tests_fuzz_filter_LDADD = common/libcommon.la
tests_fuzz_filter_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_arguments_LDADD = instrumenter/driver/libtoolchain.la instrumenter/libprobes.la \
    symbols/libsymbols.la common/libcommon.la
tests_fuzz_arguments_LDFLAGS = $(FUZZ_LDFLAGS)
