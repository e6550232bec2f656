# The whole manual is distributed and installed; a new page needs no entry here.
EXTRA_DIST += docs

INSTALL_TARGETS += install-manual
UNINSTALL_TARGETS += uninstall-manual
.PHONY: install-manual uninstall-manual
install-manual:
	cd $(srcdir)/docs && find . -name '*.md' -o -name '*.png' | while read -r page; do \
	    $(MKDIR_P) "$(DESTDIR)$(docdir)/$${page%/*}" && \
	    $(INSTALL_DATA) "$$page" "$(DESTDIR)$(docdir)/$$page" || exit 1; \
	done

uninstall-manual:
	rm -rf '$(DESTDIR)$(docdir)'
