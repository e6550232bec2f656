pkglib_LTLIBRARIES += %D%/libinstr-omp.la
%C%_libinstr_omp_la_SOURCES = \
    %D%/construct.c %D%/construct.h \
    %D%/locks.c %D%/locks.h \
    %D%/observer.c %D%/observer.h \
    %D%/pomp.c %D%/pomp.h %D%/pomp_locks.c %D%/pomp_manual.c \
    %D%/resize.c %D%/resize.h \
    %D%/runtime.c %D%/runtime.h \
    %D%/site.c %D%/site.h \
    %D%/stack.c %D%/stack.h \
    %D%/task.c %D%/task.h \
    %D%/team.c %D%/team.h
%C%_libinstr_omp_la_CPPFLAGS = $(AM_CPPFLAGS) $(OMPT_CFLAGS)
%C%_libinstr_omp_la_CFLAGS = $(AM_CFLAGS) -fno-plt
%C%_libinstr_omp_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_omp_la_LIBADD = wrappers/support/libsupport.la measurement/libinstr.la \
    common/libcommon.la -ldl

if HAVE_OMPT
%C%_libinstr_omp_la_SOURCES += \
    %D%/ompt.c %D%/ompt.h %D%/ompt_mutexes.c %D%/ompt_regions.c %D%/ompt_tasks.c \
    %D%/pinning.c %D%/pinning.h
endif
