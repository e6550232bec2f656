TRACE_TEST_LIBS = trace/libtrace.la common/libcommon.la

check_PROGRAMS += %D%/describe
%C%_describe_LDADD = $(TRACE_TEST_LIBS)
