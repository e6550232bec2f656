pkglib_LTLIBRARIES += %D%/libinstr-malloc.la
%C%_libinstr_malloc_la_SOURCES = %D%/entries.c %D%/ledger.c %D%/ledger.h
%C%_libinstr_malloc_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_malloc_la_LIBADD = wrappers/support/libsupport.la measurement/libinstr.la \
    common/libcommon.la -ldl
