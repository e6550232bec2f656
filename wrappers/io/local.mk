pkglib_LTLIBRARIES += %D%/libinstr-io.la
%C%_libinstr_io_la_SOURCES = %D%/descriptors.c %D%/descriptors.h %D%/examine.c %D%/examine.h \
    %D%/posix.c %D%/stdio.c %D%/wrap.h
%C%_libinstr_io_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_io_la_LIBADD = wrappers/support/libsupport.la measurement/libinstr.la \
    common/libcommon.la -ldl
