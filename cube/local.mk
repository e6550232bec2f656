noinst_LTLIBRARIES += %D%/libcube.la
%C%_libcube_la_SOURCES = \
    %D%/algebra.c %D%/algebra.h %D%/unite.c %D%/unite.h \
    %D%/anchor.c %D%/anchor.h %D%/anchor_read.c %D%/anchor_write.c \
    %D%/catalog.c %D%/catalog.def %D%/catalog.h \
    %D%/counters.c %D%/counters.h %D%/formulas.c %D%/formulas.h %D%/hierarchy.c \
    %D%/cube.c %D%/cube.h %D%/values.c \
    %D%/data.c %D%/data.h \
    %D%/encode.c %D%/encode.h %D%/doubts.c %D%/doubts.h \
    %D%/gate.c %D%/gate.h \
    %D%/io.h %D%/read.c %D%/write.c \
    %D%/lookup.c %D%/lookup.h \
    %D%/machine.c %D%/machine.h %D%/rows.c %D%/roofline.c %D%/roofline.h \
    %D%/samples.c %D%/samples.h \
    %D%/tar.c %D%/tar.h \
    %D%/xml.c %D%/xml.h
%C%_libcube_la_SOURCES += %D%/tasks.c %D%/tasks.h
%C%_libcube_la_LIBADD = $(EXPAT_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) -lm
