pkglib_LTLIBRARIES += %D%/libinstr-python.la
%C%_libinstr_python_la_SOURCES = %D%/blocking.c %D%/interpreter.c %D%/interpreter.h %D%/lines.c \
    %D%/lines.h %D%/memory.c %D%/memory.h %D%/observer.c %D%/observer.h %D%/stacks.c %D%/stacks.h
%C%_libinstr_python_la_LDFLAGS = $(RUNTIME_LDFLAGS)
%C%_libinstr_python_la_LIBADD = measurement/libinstr.la common/libcommon.la

pythonmoduledir = $(pkgdatadir)/python/instr
dist_pythonmodule_DATA = %D%/instr/__init__.py %D%/instr/py.typed

# Python leaves its compiled copies there.
UNINSTALL_TARGETS += uninstall-python-cache
.PHONY: uninstall-python-cache
uninstall-python-cache:
	rm -rf '$(DESTDIR)$(pythonmoduledir)/__pycache__'
