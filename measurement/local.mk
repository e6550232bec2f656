pkginclude_HEADERS += include/instr/probe.h

pkglib_LTLIBRARIES += %D%/libinstr.la
%C%_libinstr_la_SOURCES = \
    %D%/api.h \
    %D%/binaries.c %D%/binaries.h \
    %D%/calibration.h \
    %D%/callpath.c %D%/callpath.h \
    %D%/chunk.c %D%/chunk.h \
    %D%/clock.c %D%/clock.h \
    %D%/compiler_name.c %D%/compiler_name.h \
    %D%/cost.c %D%/cost.h \
    %D%/counter_source.h \
    %D%/counting.c %D%/counting.h \
    %D%/define.h \
    %D%/ending.c %D%/ending.h \
    %D%/event.c %D%/event.h \
    %D%/exits.c \
    %D%/experiment.c %D%/experiment.h \
    %D%/family.c %D%/family.h \
    %D%/hold.c %D%/hold.h \
    %D%/job.h \
    %D%/location.h \
    %D%/memory.c %D%/memory.h \
    %D%/messages.c \
    %D%/next.h \
    %D%/places.c %D%/places.h \
    %D%/probe.c \
    %D%/process.c %D%/process.h \
    %D%/profile.c %D%/profile.h \
    %D%/quantities.h \
    %D%/regions.c %D%/regions.h \
    %D%/settings.c %D%/settings.h \
    %D%/shelter.c %D%/shelter.h \
    %D%/signals.c %D%/signals.h \
    %D%/storage.c %D%/storage.h \
    %D%/thread.c %D%/thread.h \
    %D%/throttle.c %D%/throttle.h \
    %D%/tree.c %D%/tree.h \
    %D%/visit.c %D%/visit.h
# Pairing the probes' stores in vector registers makes them slower.
%C%_libinstr_la_CFLAGS = $(AM_CFLAGS) -fno-tree-slp-vectorize
%C%_libinstr_la_LIBADD = trace/libcodec.la common/libcommon.la -lm
# Symbols are bound at load time: the lazy way is not safe in a signal handler or on a small stack.
%C%_libinstr_la_LDFLAGS = $(RUNTIME_LDFLAGS) -Wl,-z,now -Wl,-Bsymbolic-functions
