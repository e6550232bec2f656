# What the adapter and `instr blas` share.
noinst_LTLIBRARIES += %D%/libroutines.la
%C%_libroutines_la_SOURCES = %D%/convention.c %D%/convention.h %D%/formulas.h %D%/intercept.h \
    %D%/invoke.h %D%/routines.h %D%/spool.h
nodist_%C%_libroutines_la_SOURCES = %D%/routines.c

pkglib_LTLIBRARIES += %D%/libinstr-blas.la
%C%_libinstr_blas_la_SOURCES = %D%/binding.c %D%/binding.h %D%/intercept.c %D%/log.c %D%/log.h
nodist_%C%_libinstr_blas_la_SOURCES = %D%/wrappers.c
%C%_libinstr_blas_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_blas_la_LIBADD = %D%/libroutines.la wrappers/support/libsupport.la \
    common/libcommon.la -ldl -lm

BLAS_TABLES = $(srcdir)/%D%/blas.table $(srcdir)/%D%/lapack.table
EXTRA_DIST += %D%/blas.table %D%/lapack.table %D%/generate.awk
GENERATED += %D%/routines.c %D%/wrappers.c
%D%/routines.c %D%/wrappers.c: $(srcdir)/%D%/generate.awk $(BLAS_TABLES)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(AWK) -v part=`basename $@ .c` -f $(srcdir)/%D%/generate.awk $(BLAS_TABLES) >$@.new
	@mv $@.new $@

blaslinkdir = $(pkglibdir)/link
blaslink_LTLIBRARIES = %D%/link/libinstr-blas.la
%C%_link_libinstr_blas_la_SOURCES = %D%/link/empty.c
%C%_link_libinstr_blas_la_LDFLAGS = -avoid-version
