common_libcommon_la_SOURCES += common/json.h common/utf8.c common/utf8.h

noinst_LTLIBRARIES += %D%/libextras.la
%C%_libextras_la_SOURCES = \
    %D%/extras.h \
    %D%/messages.c %D%/messages.h \
    %D%/sources.c \
    %D%/timeline.c \
    %D%/walk.c %D%/walk.h
%C%_libextras_la_LIBADD = $(JANSSON_LIBS)
