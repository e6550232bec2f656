if HAVE_LIBDW
pkglib_LTLIBRARIES += %D%/libinstr-hooks.la
%C%_libinstr_hooks_la_SOURCES = %D%/hooks.c %D%/symbols.c %D%/symbols.h
%C%_libinstr_hooks_la_LDFLAGS = $(RUNTIME_LDFLAGS) $(HIDE_LIBIBERTY)
%C%_libinstr_hooks_la_LIBADD = instrumenter/libprobes.la symbols/libsymbols.la \
    wrappers/support/libsupport.la measurement/libinstr.la common/libcommon.la
endif
