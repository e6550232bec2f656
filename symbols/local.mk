# Names alone, for the compiler plugins.
noinst_LTLIBRARIES += %D%/libnames.la
%C%_libnames_la_SOURCES = %D%/names.c %D%/names.h
%C%_libnames_la_LIBADD = -liberty

# libiberty is a static library. GCC and the user's program may hold copies of their own.
HIDE_LIBIBERTY = -Wl,--exclude-libs,libiberty.a

# Apart, so that the viewer needs no libdw.
noinst_LTLIBRARIES += %D%/libshorten.la
%C%_libshorten_la_SOURCES = %D%/shorten.c %D%/shorten.h

noinst_LTLIBRARIES += %D%/libsymbols.la
%C%_libsymbols_la_SOURCES = %D%/binary.c %D%/binary.h %D%/library.c %D%/library.h \
    %D%/linkage.c %D%/linkage.h \
    %D%/module.c %D%/module.h %D%/mpi_library.c %D%/mpi_library.h %D%/object.c %D%/object.h \
    %D%/spans.c %D%/spans.h
%C%_libsymbols_la_LIBADD = %D%/libnames.la %D%/libshorten.la $(LIBDW_LIBS) $(LIBELF_LIBS)
