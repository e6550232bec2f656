noinst_LTLIBRARIES += %D%/libsupport.la
%C%_libsupport_la_SOURCES = \
    %D%/imports.c %D%/imports.h \
    %D%/lock.c %D%/lock.h \
    %D%/module.c %D%/module.h \
    %D%/registry.c %D%/registry.h
%C%_libsupport_la_LIBADD = -ldl

# Apart, since it needs the compiler's unwinder.
noinst_LTLIBRARIES += %D%/libcallers.la
%C%_libcallers_la_SOURCES = %D%/callers.c %D%/callers.h
