EXTRA_DIST += scripts .clang-format .clang-tidy .shellcheckrc

# make lint checks everything; make lint FILES='a.c b.sh' those alone.
.PHONY: lint
lint: $(BUILT_SOURCES)
	@cd $(srcdir) && \
	    LINT_CFLAGS='-std=gnu11 $(DEFS) -I$(abs_builddir) $(LINT_CPPFLAGS) $(LINT_CFLAGS)' \
	    LINT_CXXFLAGS='-std=gnu++17 $(DEFS) -I$(abs_builddir) $(LINT_CPPFLAGS) $(LINT_CXXFLAGS)' \
	    scripts/lint $(FILES)
LINT_CPPFLAGS = -D_GNU_SOURCE -I. -Iinclude $(DEPENDENCY_CFLAGS)

# make print-TESTS prints that variable, one word a line.
print-%:
	@printf '%s\n' $($*)
