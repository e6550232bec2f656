pkglib_LTLIBRARIES += %D%/libinstr-pthread.la
%C%_libinstr_pthread_la_SOURCES = %D%/callers.c %D%/callers.h %D%/strangers.c %D%/strangers.h \
    %D%/threads.c %D%/waits.c
%C%_libinstr_pthread_la_LDFLAGS = $(RUNTIME_LDFLAGS)
EXTRA_DIST += %D%/newer.map
if GLIBC_BEFORE_2_30
%C%_libinstr_pthread_la_LDFLAGS += -Wl,--version-script=$(srcdir)/%D%/newer.map
endif
%C%_libinstr_pthread_la_LIBADD = wrappers/support/libsupport.la measurement/libinstr.la \
    common/libcommon.la -ldl
