noinst_LTLIBRARIES += %D%/libresult.la
%C%_libresult_la_SOURCES = %D%/frame.c %D%/frame.h %D%/print.c %D%/print.h \
    %D%/profile/conversion.h %D%/profile/paths.c %D%/profile/profile.h %D%/profile/values.c \
    %D%/profile/write.c %D%/regions.c %D%/regions.h %D%/sources.c %D%/sources.h
RESULT_LIBS = %D%/libresult.la trace/libtrace.la cube/libcube.la common/libcommon.la
