# Seeded traces for tests and benchmarks, which find the program as $GENERATE.
noinst_LTLIBRARIES += %D%/libwriter.la
%C%_libwriter_la_SOURCES = %D%/writer.c %D%/writer.h

noinst_PROGRAMS += %D%/generate
%C%_generate_SOURCES = \
    %D%/generate.c \
    %D%/job.c %D%/job.h \
    %D%/operations.c %D%/operations.h \
    %D%/shapes.c %D%/shapes.h
%C%_generate_LDADD = %D%/libwriter.la trace/libtrace.la common/libcommon.la
TEST_SETTINGS += GENERATE='$(abs_top_builddir)/%D%/generate'
