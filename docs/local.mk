# The whole manual is distributed and installed; a new page needs no entry here.
EXTRA_DIST += docs

install-data-local:
	cd $(srcdir)/docs && find . -name '*.md' -o -name '*.png' | while read -r page; do \
	    $(MKDIR_P) "$(DESTDIR)$(docdir)/$${page%/*}" && \
	    $(INSTALL_DATA) "$$page" "$(DESTDIR)$(docdir)/$$page" || exit 1; \
	done

uninstall-local:
	rm -rf '$(DESTDIR)$(docdir)'
