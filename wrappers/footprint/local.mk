pkginclude_HEADERS += include/instr/memory_probe.h

pkglib_LTLIBRARIES += %D%/libinstr-footprint.la
%C%_libinstr_footprint_la_SOURCES = \
    %D%/access.c %D%/access.h \
    %D%/bitmap.c %D%/bitmap.h \
    %D%/blocks.c \
    %D%/bytes.c %D%/bytes.h \
    %D%/dependence.c %D%/dependence.h \
    %D%/frames.c \
    %D%/hot.c %D%/hot.h \
    %D%/output.c \
    %D%/pool.c %D%/pool.h \
    %D%/regions.c \
    %D%/state.h \
    %D%/sweeps.c \
    %D%/table.c %D%/table.h \
    %D%/teams.c \
    %D%/threads.c
%C%_libinstr_footprint_la_LDFLAGS = $(RUNTIME_LDFLAGS) -Wl,-Bsymbolic-functions
%C%_libinstr_footprint_la_LIBADD = wrappers/support/libsupport.la measurement/libinstr.la \
    common/libcommon.la
