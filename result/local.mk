noinst_LTLIBRARIES += %D%/libresult.la
%C%_libresult_la_SOURCES = \
    %D%/cores.c %D%/cores.h %D%/crowding.c %D%/crowding.h %D%/files.c %D%/files.h %D%/frame.c \
    %D%/frame.h %D%/members.c %D%/members.h %D%/path_lines.c %D%/path_lines.h %D%/paths.c \
    %D%/paths.h %D%/print.c %D%/print.h %D%/profile.c %D%/profile.h %D%/programs.c %D%/programs.h \
    %D%/regions.c %D%/regions.h %D%/result.c %D%/result.h %D%/sources.c %D%/sources.h %D%/tree.c \
    %D%/stacks.c %D%/stacks.h %D%/uncounted.c %D%/uncounted.h
RESULT_LIBS = %D%/libresult.la trace/libtrace.la cube/libcube.la common/libcommon.la
