# What `instr doctor` shares with the wrapper compilers.
noinst_LTLIBRARIES += %D%/libtoolchain.la
%C%_libtoolchain_la_SOURCES = \
    %D%/compiler.c %D%/compiler.h \
    %D%/invocation.c %D%/invocation.h \
    %D%/mpi.c %D%/mpi.h \
    %D%/mpi_installation.c %D%/mpi_installation.h \
    %D%/plugins.c %D%/plugins.h \
    %D%/process.c %D%/process.h \
    %D%/words.c %D%/words.h

noinst_LTLIBRARIES += %D%/libdriver.la
%C%_libdriver_la_SOURCES = \
    %D%/build.c %D%/build.h \
    %D%/dependencies.c \
    %D%/flags.c \
    %D%/link.c \
    %D%/linked_mpi.c \
    %D%/openmp_objects.c \
    %D%/rewriting.c \
    %D%/settings.c %D%/settings.h

DRIVER_LIBS = %D%/libdriver.la %D%/libtoolchain.la instrumenter/rewriter/librewriter.la \
    symbols/libsymbols.la common/libcommon.la
bin_PROGRAMS += %D%/instr-cc %D%/instr-c++ %D%/instr-fc
%C%_instr_cc_SOURCES = %D%/main.c
%C%_instr_cc_LDADD = $(DRIVER_LIBS)
%C%_instr_c___SOURCES = %D%/main.c
%C%_instr_c___CPPFLAGS = $(AM_CPPFLAGS) -DWRAPPER_LANGUAGE=LANGUAGE_CXX
%C%_instr_c___LDADD = $(DRIVER_LIBS)
%C%_instr_fc_SOURCES = %D%/main.c
%C%_instr_fc_CPPFLAGS = $(AM_CPPFLAGS) -DWRAPPER_LANGUAGE=LANGUAGE_FORTRAN
%C%_instr_fc_LDADD = $(DRIVER_LIBS)

driverdir = $(pkglibdir)
dist_driver_DATA = %D%/ask-again.h

# CMake takes "instr-" for the prefix of a cross compiler, and looks for the archivers of link-time
# optimisation under it.
INSTALL_TARGETS += install-archivers
UNINSTALL_TARGETS += uninstall-archivers
.PHONY: install-archivers uninstall-archivers
install-archivers:
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	for tool in ar ranlib; do \
	    gcc=$$(echo '$(instr_gcc)' | sed "s|gcc\([^/]*\)\$$|gcc-$$tool\1|"); \
	    llvm=$$(dirname '$(instr_clang)')/llvm-$$tool; \
	    [ ! -x "$$gcc" ] || ln -sf "$$gcc" '$(DESTDIR)$(bindir)'/instr-gcc-$$tool; \
	    [ ! -x "$$llvm" ] || ln -sf "$$llvm" '$(DESTDIR)$(bindir)'/instr-llvm-$$tool; \
	done

uninstall-archivers:
	rm -f '$(DESTDIR)$(bindir)'/instr-gcc-ar '$(DESTDIR)$(bindir)'/instr-gcc-ranlib \
	    '$(DESTDIR)$(bindir)'/instr-llvm-ar '$(DESTDIR)$(bindir)'/instr-llvm-ranlib
