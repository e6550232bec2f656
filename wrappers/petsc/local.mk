# It declares the little that it needs of PETSc, so it builds without it.
pkglib_LTLIBRARIES += %D%/libinstr-petsc.la
%C%_libinstr_petsc_la_SOURCES = %D%/logging.c
%C%_libinstr_petsc_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_petsc_la_LIBADD = wrappers/support/libsupport.la measurement/libinstr.la \
    common/libcommon.la -ldl
