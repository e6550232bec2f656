ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/include $(DEPENDENCY_CFLAGS)
DEPENDENCY_CFLAGS = $(OTF2_CFLAGS) $(EXPAT_CFLAGS) $(ZLIB_CFLAGS) $(JANSSON_CFLAGS) \
    $(LIBELF_CFLAGS) $(HWLOC_CFLAGS) $(LIBDW_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(FALSE_WARNINGS) $(WERROR) -fvisibility=hidden \
    -ffunction-sections -pthread
AM_LDFLAGS = -Wl,--as-needed

# Ends a recipe that wrote $@.new, so that what depends on $@ is rebuilt only after a change.
REPLACE_IF_CHANGED = if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
pkglib_LTLIBRARIES =
pkginclude_HEADERS =
dist_doc_DATA =
dist_pkgdata_DATA =
TESTS =
EXTRA_DIST = LICENSE README.md

# Sources that are made before anything is compiled.
GENERATED =
BUILT_SOURCES = $(GENERATED)
CLEANFILES = $(GENERATED) $(EXTRA_PROGRAMS)
CLEAN_DIRECTORIES =

# Targets that install what Automake has no rule for.
INSTALL_TARGETS =
UNINSTALL_TARGETS =

# What clang-tidy needs beyond AM_CPPFLAGS, for C and for C++.
LINT_CFLAGS =
LINT_CXXFLAGS =

include common/local.mk
include symbols/local.mk
include trace/local.mk
include cube/local.mk
include result/local.mk
include measurement/local.mk
include measurement/counters/local.mk
include measurement/sampling/local.mk
include measurement/user/local.mk
include wrappers/support/local.mk
include wrappers/mpi/local.mk
include wrappers/omp/local.mk
include wrappers/kokkos/local.mk
include wrappers/pthread/local.mk
include wrappers/io/local.mk
include wrappers/blas/local.mk
include wrappers/malloc/local.mk
include wrappers/petsc/local.mk
include wrappers/python/local.mk
include wrappers/footprint/local.mk
include wrappers/hooks/local.mk
include instrumenter/rewriter/local.mk
include instrumenter/driver/local.mk
include instrumenter/local.mk
include analyzer/local.mk
include cube-viewer/local.mk
include examples/mpi/local.mk
include examples/omp/local.mk
include examples/offload/local.mk
include examples/what-if/local.mk
include tools/local.mk
include packaging/local.mk
include tests/local.mk
include bench/local.mk
include docs/local.mk
include scripts/local.mk

install-data-local: $(INSTALL_TARGETS)
uninstall-local: $(UNINSTALL_TARGETS)

clean-local:
	rm -rf $(CLEAN_DIRECTORIES)

.PHONY: generated
generated: $(GENERATED)
