pkglib_LTLIBRARIES += %D%/libinstr-omp.la
%C%_libinstr_omp_la_SOURCES = \
    %D%/construct.c %D%/construct.h \
    %D%/gomp.c %D%/gomp.def %D%/gomp.h %D%/gomp_binding.c %D%/gomp_mutexes.c \
    %D%/gomp_regions.c %D%/gomp_stubs.c %D%/gomp_tasks.c %D%/gomp_work.c \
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
# A vector load of fields that were just stored waits for every earlier store, and so for other cores.
%C%_libinstr_omp_la_CFLAGS = $(AM_CFLAGS) -fno-plt -fno-tree-slp-vectorize
# Every program loads this library. It must not bring a libgcc_s that is older than the program's.
%C%_libinstr_omp_la_LDFLAGS = $(RUNTIME_LDFLAGS) -Wc,-static-libgcc
%C%_libinstr_omp_la_LIBADD = wrappers/support/libcallers.la wrappers/support/libsupport.la \
    measurement/libinstr.la common/libcommon.la -ldl

if HAVE_OMPT
%C%_libinstr_omp_la_SOURCES += \
    %D%/ompt.c %D%/ompt.h %D%/ompt_mutexes.c %D%/ompt_regions.c %D%/ompt_tasks.c \
    %D%/pinning.c %D%/pinning.h
endif
