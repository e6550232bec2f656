pkginclude_HEADERS += include/instr/probe.h

pkglib_LTLIBRARIES += %D%/libinstr.la
%C%_libinstr_la_SOURCES = %D%/api/api.h %D%/api/callpath.h %D%/api/clock.h %D%/api/define.h \
    %D%/api/event.h %D%/api/interface.h %D%/api/job.h %D%/api/location.h %D%/api/next.h \
    %D%/api/room.h %D%/api/sampling.h %D%/interpose/exits.c %D%/interpose/exits.h \
    %D%/interpose/signals.c %D%/interpose/signals.h %D%/interpose/unloads.c \
    %D%/interpose/unloads.h %D%/process/binaries.c \
    %D%/process/binaries.h %D%/process/ending.c %D%/process/ending.h %D%/process/experiment.c \
    %D%/process/experiment.h %D%/process/family.c %D%/process/family.h %D%/process/helper.c \
    %D%/process/helper.h %D%/process/keeper.c %D%/process/keeper.h %D%/process/memory.c \
    %D%/process/memory.h %D%/process/messages.c %D%/process/process.c %D%/process/process.h \
    %D%/process/room.c %D%/process/sealer.c %D%/process/sealer.h %D%/process/settings.c \
    %D%/process/settings.h %D%/process/shelter.c %D%/process/shelter.h %D%/record/budget.c %D%/record/budget.h \
    %D%/record/planning.c %D%/record/planning.h %D%/record/calibration.h \
    %D%/record/callers.c %D%/record/callers.h %D%/record/fold.c %D%/record/fold.h \
    %D%/record/callpath.c %D%/record/chunk.c %D%/record/chunk.h %D%/record/clock.c \
    %D%/record/cores.c %D%/record/cores.h \
    %D%/record/cost.c %D%/record/cost.h %D%/record/counter_source.h %D%/record/counting.c \
    %D%/record/counting.h %D%/record/event.c %D%/record/hold.c %D%/record/hold.h %D%/record/live.c \
    %D%/record/live.h %D%/record/places.c %D%/record/places.h %D%/record/probe.c \
    %D%/record/profile.c %D%/record/profile.h %D%/record/quantities.h %D%/record/regions.c \
    %D%/record/regions.h %D%/record/storage.c %D%/record/storage.h %D%/record/thread.c \
    %D%/record/thread.h %D%/record/throttle.c %D%/record/throttle.h %D%/record/tree.c \
    %D%/record/tree.h %D%/record/visit.c %D%/record/visit.h
%C%_libinstr_la_SOURCES += %D%/record/program.c %D%/record/program.h
%C%_libinstr_la_SOURCES += %D%/api/io.h %D%/record/files.c %D%/record/files.h
%C%_libinstr_la_SOURCES += %D%/api/script.h %D%/record/script.c %D%/record/script.h
# Pairing the probes' stores in vector registers makes them slower.
%C%_libinstr_la_CFLAGS = $(AM_CFLAGS) -fno-tree-slp-vectorize
%C%_libinstr_la_LIBADD = trace/libcodec.la common/libcommon.la -lm
%C%_libinstr_la_LDFLAGS = $(RUNTIME_LDFLAGS) -Wl,-Bsymbolic-functions
