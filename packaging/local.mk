# What lets other tools find an installation: pkg-config, CMake, modules, bash and man.
pkgconfigdir = $(libdir)/pkgconfig
cmakedir = $(libdir)/cmake/instr
moduledir = $(datadir)/modulefiles/instr
completiondir = $(datadir)/bash-completion/completions

pkgconfig_DATA = %D%/instr.pc
cmake_DATA = %D%/instrConfig.cmake %D%/instrConfigVersion.cmake
module_DATA = %D%/$(VERSION)
CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA) $(module_DATA) %D%/man.stamp
CLEAN_DIRECTORIES += %D%/man
EXTRA_DIST += %D%/completion.bash %D%/instr.pc.in %D%/instrConfig.cmake.in \
    %D%/instrConfigVersion.cmake.in %D%/make-man-pages %D%/man.awk %D%/modulefile.in

# Ends a recipe that sets `from`: fills in $<, with each directory given relative to that one.
FILL_IN = relative() { realpath -ms --relative-to="$$from" "$$1"; } && $(MKDIR_P) $(@D) && sed \
    -e 's|[@]version@|$(VERSION)|' \
    -e "s|[@]prefix@|$$(relative '$(prefix)/')|" \
    -e "s|[@]bindir@|$$(relative '$(bindir)')|" \
    -e "s|[@]libdir@|$$(relative '$(libdir)')|" \
    -e "s|[@]pkglibdir@|$$(relative '$(pkglibdir)')|" \
    -e "s|[@]includedir@|$$(relative '$(includedir)')|" \
    -e "s|[@]mandir@|$$(relative '$(mandir)')|" $< >$@

%D%/instr.pc: %D%/instr.pc.in Makefile
	@from='$(pkgconfigdir)' && $(FILL_IN)
%D%/instrConfig.cmake: %D%/instrConfig.cmake.in Makefile
	@from='$(cmakedir)' && $(FILL_IN)
%D%/instrConfigVersion.cmake: %D%/instrConfigVersion.cmake.in Makefile
	@from='$(cmakedir)' && $(FILL_IN)
%D%/$(VERSION): %D%/modulefile.in Makefile
	@from='$(moduledir)' && $(FILL_IN)

INSTALL_TARGETS += install-completion
UNINSTALL_TARGETS += uninstall-completion
.PHONY: install-completion uninstall-completion install-man-pages uninstall-man-pages
install-completion:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	for program in $(bin_PROGRAMS); do \
	    $(INSTALL_DATA) $(srcdir)/%D%/completion.bash "$(DESTDIR)$(completiondir)/$${program##*/}" || exit 1; \
	done

uninstall-completion:
	for program in $(bin_PROGRAMS); do rm -f "$(DESTDIR)$(completiondir)/$${program##*/}"; done

# The commands print their own man pages.
if CAN_RUN_PROGRAMS
noinst_DATA = %D%/man.stamp
INSTALL_TARGETS += install-man-pages
UNINSTALL_TARGETS += uninstall-man-pages
endif
%D%/man.stamp: $(bin_PROGRAMS) %D%/make-man-pages %D%/man.awk
	$(AM_V_GEN)$(srcdir)/%D%/make-man-pages %D%/man $(VERSION) $(bin_PROGRAMS) && touch $@

install-man-pages: %D%/man.stamp
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man1'
	$(INSTALL_DATA) %D%/man/*.1 '$(DESTDIR)$(mandir)/man1'

uninstall-man-pages: %D%/man.stamp
	for page in %D%/man/*.1; do rm -f "$(DESTDIR)$(mandir)/man1/$${page##*/}"; done
