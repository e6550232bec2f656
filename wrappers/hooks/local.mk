if HAVE_LIBDW
pkglib_LTLIBRARIES += %D%/libinstr-hooks.la
%C%_libinstr_hooks_la_SOURCES = %D%/hooks.c %D%/symbols.c %D%/symbols.h
%C%_libinstr_hooks_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_hooks_la_LIBADD = $(PLUGIN_LIBS) measurement/libinstr.la $(LIBDW_LIBS)
endif
