# These declare the little that they need of Kokkos, so they build without it. The tool is apart,
# since its names must not stand in front of those of a tool that the user has chosen.
pkglib_LTLIBRARIES += %D%/libinstr-kokkos.la %D%/libinstr-kokkos-tool.la
KOKKOS_NEEDS = wrappers/support/libsupport.la measurement/libinstr.la common/libcommon.la -ldl

%C%_libinstr_kokkos_la_SOURCES = %D%/offer.c
%C%_libinstr_kokkos_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_kokkos_la_LIBADD = $(KOKKOS_NEEDS)

%C%_libinstr_kokkos_tool_la_SOURCES = %D%/tool.c
%C%_libinstr_kokkos_tool_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_kokkos_tool_la_LIBADD = $(KOKKOS_NEEDS)
