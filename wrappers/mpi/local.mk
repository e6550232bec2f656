# One adapter for each MPI ABI, from the same sources. Neither links its MPI: see library.h.
MPI_ADAPTER_FILES = \
    %D%/call.c %D%/call.h %D%/callers.h %D%/clocks.c %D%/clocks.h \
    %D%/collectives.c %D%/collectives.h %D%/comm.c %D%/comm.h \
    %D%/completion.c %D%/completion.h %D%/entry.h %D%/files.c %D%/files.h \
    %D%/handles.c %D%/handles.h %D%/job.c %D%/job.h %D%/library.c %D%/library.h %D%/lock.h \
    %D%/messages.c %D%/messages.h %D%/neighbors.c %D%/neighbors.h \
    %D%/offers.c %D%/offers.h %D%/partitions.c %D%/partitions.h \
    %D%/requests.c %D%/requests.h %D%/sessions.c %D%/sessions.h \
    %D%/windows.c %D%/windows.h
MPI_ADAPTER_NEEDS = wrappers/support/libcallers.la wrappers/support/libsupport.la \
    measurement/libinstr.la common/libcommon.la -ldl
# A load that pairs fields in a vector register stalls on the stores that set them.
MPI_ADAPTER_CFLAGS = $(AM_CFLAGS) -fno-tree-slp-vectorize -fno-plt
MPI_GENERATOR = $(srcdir)/%D%/generate.awk $(srcdir)/%D%/functions.table
EXTRA_DIST += %D%/generate.awk %D%/functions.table
LINT_CFLAGS += $(patsubst -I%,-isystem %,$(MPI_CFLAGS))

# Ends a recipe that has set $$flags to those of one MPI.
MPI_GENERATE = $(MKDIR_P) $(@D) && \
    $(CC) -E $(AM_CPPFLAGS) $(CPPFLAGS) $$flags -include %D%/library.h -x c /dev/null >$@.header && \
    $(AWK) -v part=$(firstword $(subst -, ,$(@F))) -f $(MPI_GENERATOR) $@.header >$@.new && \
    rm $@.header && mv $@.new $@

# What programs are linked against: see offers.h.
mpilinkdir = $(pkglibdir)/link
mpilink_LTLIBRARIES =

if HAVE_OPENMPI
pkglib_LTLIBRARIES += %D%/libinstr-mpi-openmpi.la
%C%_libinstr_mpi_openmpi_la_SOURCES = $(MPI_ADAPTER_FILES)
nodist_%C%_libinstr_mpi_openmpi_la_SOURCES = %D%/entries-openmpi.c
%C%_libinstr_mpi_openmpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(OPENMPI_CFLAGS)
%C%_libinstr_mpi_openmpi_la_CFLAGS = $(MPI_ADAPTER_CFLAGS)
%C%_libinstr_mpi_openmpi_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_mpi_openmpi_la_LIBADD = $(MPI_ADAPTER_NEEDS)
mpilink_LTLIBRARIES += %D%/link/libinstr-mpi-openmpi.la
nodist_%C%_link_libinstr_mpi_openmpi_la_SOURCES = %D%/link/link-openmpi.c
%C%_link_libinstr_mpi_openmpi_la_LDFLAGS = -avoid-version
CLEANFILES += %D%/entries-openmpi.c %D%/link/link-openmpi.c
%D%/entries-openmpi.c %D%/link/link-openmpi.c: $(MPI_GENERATOR)
	$(AM_V_GEN)flags='$(OPENMPI_CFLAGS)'; $(MPI_GENERATE)
endif

if HAVE_MPICH
pkglib_LTLIBRARIES += %D%/libinstr-mpi-mpich.la
%C%_libinstr_mpi_mpich_la_SOURCES = $(MPI_ADAPTER_FILES)
nodist_%C%_libinstr_mpi_mpich_la_SOURCES = %D%/entries-mpich.c
%C%_libinstr_mpi_mpich_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPICH_CFLAGS)
%C%_libinstr_mpi_mpich_la_CFLAGS = $(MPI_ADAPTER_CFLAGS)
%C%_libinstr_mpi_mpich_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_mpi_mpich_la_LIBADD = $(MPI_ADAPTER_NEEDS)
mpilink_LTLIBRARIES += %D%/link/libinstr-mpi-mpich.la
nodist_%C%_link_libinstr_mpi_mpich_la_SOURCES = %D%/link/link-mpich.c
%C%_link_libinstr_mpi_mpich_la_LDFLAGS = -avoid-version
CLEANFILES += %D%/entries-mpich.c %D%/link/link-mpich.c
%D%/entries-mpich.c %D%/link/link-mpich.c: $(MPI_GENERATOR)
	$(AM_V_GEN)flags='$(MPICH_CFLAGS)'; $(MPI_GENERATE)
endif
