# Tests run the commands as users get them: installed, and then found through stage/bin.
CLEAN_DIRECTORIES += stage stage-root
.PHONY: stage
stage: all
	@$(MAKE) $(AM_MAKEFLAGS) install-exec-am install-data-am DESTDIR='$(abs_builddir)/stage-root' \
	    >stage.log 2>&1 || { cat stage.log; exit 1; }
	@ln -sfn 'stage-root$(prefix)' stage
CLEANFILES += stage.log

# Every test program speaks TAP. One without an extension is a cmocka program:
#     if HAVE_CMOCKA
#     UNIT_TESTS += %D%/name
#     %C%_name_LDADD = common/libcommon.la $(CMOCKA_LIBS)
#     endif
UNIT_TESTS =
# *.bats and *.test.mjs files.
SCRIPT_TESTS =
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS) $(SCRIPT_TESTS)
EXTRA_DIST += $(SCRIPT_TESTS) %D%/helpers.bash %D%/plugins.bash %D%/run-test %D%/shared-readers \
    %D%/unit.h
check_DATA = stage %D%/env.sh

TEST_EXTENSIONS =
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_COMPILER = $(top_srcdir)/%D%/run-test

# What tests and benchmarks know of the build. Fragments append NAME='value'.
TEST_SETTINGS = SRCDIR='$(abs_top_srcdir)' BUILDDIR='$(abs_top_builddir)' \
    EXAMPLES='$(abs_top_srcdir)/examples' SHARED='$(abs_top_srcdir)/../shared' \
    STAGE='$(abs_top_builddir)/stage' STAGE_LIB='$(abs_top_builddir)/stage-root$(pkglibdir)'
TEST_SETTINGS += CLANG='$(instr_clang)' CLANGXX='$(instr_clangxx)' FLANG='$(instr_flang)'
GENERATED += %D%/env.sh
EXTRA_DIST += %D%/environment.sh
%D%/env.sh: Makefile $(srcdir)/%D%/environment.sh
	@$(MKDIR_P) $(@D)
	@{ echo "export $(TEST_SETTINGS)"; cat $(srcdir)/%D%/environment.sh; } >$@

# A fuzz target is tests/fuzz/NAME.c, with its first inputs in tests/fuzz/seeds/NAME/:
#     FUZZ_TARGETS += tests/fuzz/NAME
#     tests_fuzz_NAME_LDADD = cube/libcube.la common/libcommon.la
#     tests_fuzz_NAME_LDFLAGS = $(FUZZ_LDFLAGS)
# scripts/fuzz builds and runs them, in a build of their own.
FUZZ_TARGETS =
EXTRA_PROGRAMS += $(FUZZ_TARGETS)
EXTRA_DIST += %D%/fuzz/seeds

include %D%/harness/local.mk
include %D%/common/local.mk
include %D%/symbols/local.mk
include %D%/trace/local.mk
include %D%/generator/local.mk
include %D%/measurement/local.mk
include %D%/compiler/local.mk
include %D%/rewriter/local.mk
include %D%/mpi/local.mk
include %D%/omp/local.mk
include %D%/io/local.mk
include %D%/analyzer/local.mk
include %D%/long/local.mk
include %D%/scaling/local.mk
include %D%/cube/local.mk
include %D%/counters/local.mk
include %D%/viewer/local.mk
include %D%/blas/local.mk
include %D%/machine/local.mk
include %D%/offload/local.mk
include %D%/safety/local.mk
include %D%/sampling/local.mk
include %D%/user/local.mk
include %D%/python/local.mk
include %D%/footprint/local.mk
include %D%/scoreboard/local.mk
include %D%/product/local.mk
