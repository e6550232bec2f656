INSTR_COMMANDS += run
tools_instr_SOURCES += %D%/run.c

# `instr run --libomp` puts this directory on the library path.
INSTALL_TARGETS += install-libomp-link
UNINSTALL_TARGETS += uninstall-libomp-link
.PHONY: install-libomp-link uninstall-libomp-link
install-libomp-link:
	test -z '$(LIBOMP)' || { $(MKDIR_P) '$(DESTDIR)$(pkglibdir)/libomp' && \
	    ln -sfn '$(LIBOMP)' '$(DESTDIR)$(pkglibdir)/libomp/libgomp.so.1'; }
uninstall-libomp-link:
	rm -rf '$(DESTDIR)$(pkglibdir)/libomp'
