noinst_LTLIBRARIES += %D%/libsupport.la
%C%_libsupport_la_SOURCES = \
    %D%/lock.c %D%/lock.h \
    %D%/module.c %D%/module.h \
    %D%/registry.c %D%/registry.h
%C%_libsupport_la_LIBADD = -ldl
