noinst_LTLIBRARIES += %D%/libcommon.la
%C%_libcommon_la_SOURCES = \
    %D%/alloc.c %D%/alloc.h \
    %D%/arithmetic.h \
    %D%/cli.c %D%/cli.h \
    %D%/clock.c %D%/clock.h \
    %D%/csv.c %D%/csv.h \
    %D%/entries.c %D%/entries.h \
    %D%/error.c %D%/error.h \
    %D%/exact.h %D%/exchange.c %D%/exchange.h \
    %D%/filter.c %D%/filter.h \
    %D%/growth.c %D%/growth.h \
    %D%/input.c %D%/input.h \
    %D%/install.c %D%/install.h \
    %D%/json.h \
    %D%/keys.c %D%/keys.h \
    %D%/launcher.c %D%/launcher.h \
    %D%/lines.c %D%/lines.h \
    %D%/lock.c %D%/lock.h \
    %D%/mail.c %D%/mail.h \
    %D%/map.c %D%/map.h \
    %D%/next_symbol.c %D%/next_symbol.h \
    %D%/output.c %D%/output.h \
    %D%/path.c %D%/path.h \
    %D%/phrase.h \
    %D%/process.c %D%/process.h \
    %D%/quantile.h %D%/random.h \
    %D%/ranges.c %D%/ranges.h \
    %D%/spec.c %D%/spec.h \
    %D%/stamp.h \
    %D%/stack.h \
    %D%/streams.c %D%/streams.h \
    %D%/suggest.c %D%/suggest.h \
    %D%/table.c %D%/table.h \
    %D%/temporary.c %D%/temporary.h \
    %D%/terminal.c %D%/terminal.h \
    %D%/text.c %D%/text.h \
    %D%/thread_id.h \
    %D%/utf8.c %D%/utf8.h \
    %D%/variables.c %D%/variables.def %D%/variables.h \
    %D%/vec.c %D%/vec.h \
    %D%/workers.c %D%/workers.h

GENERATED += %D%/directories.h
%D%/directories.h: Makefile
	@$(MKDIR_P) $(@D)
	@printf '#define INSTR_CONFIGURED_%s "%s"\n' BINDIR '$(bindir)' PKGLIBDIR '$(pkglibdir)' \
	    INCLUDEDIR '$(includedir)' PKGDATADIR '$(pkgdatadir)' >$@.new
	@$(REPLACE_IF_CHANGED)

nodist_%C%_libcommon_la_SOURCES = %D%/builtin_spec.c
EXTRA_DIST += %D%/metrics.spec
GENERATED += %D%/builtin_spec.c
%D%/builtin_spec.c: $(srcdir)/%D%/metrics.spec
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN){ echo '#include "common/spec.h"'; echo 'const char instr_builtin_spec[] ='; \
	    sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $(srcdir)/%D%/metrics.spec; echo ';'; } >$@
