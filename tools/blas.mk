INSTR_COMMANDS += blas
tools_instr_SOURCES += %D%/blas/backends.c %D%/blas/backends.h %D%/blas/commands.h \
    %D%/blas/expected.c %D%/blas/expected.h %D%/blas/logs.c %D%/blas/main.c %D%/blas/profile.c \
    %D%/blas/rule.c %D%/blas/rule.h %D%/blas/session.c %D%/blas/session.h %D%/blas/unobserved.c
tools_instr_LDADD += wrappers/blas/libroutines.la -ldl

if HAVE_SQLITE
DEPENDENCY_CFLAGS += $(SQLITE_CFLAGS)
tools_instr_SOURCES += %D%/blas/advise.c %D%/blas/compare.c %D%/blas/export.c %D%/blas/fill.h \
    %D%/blas/record.c %D%/blas/replay.c %D%/blas/reproducer.c %D%/blas/shape.c %D%/blas/shape.h \
    %D%/blas/store.c %D%/blas/store.h %D%/blas/timeline.c %D%/blas/timeline.h %D%/blas/trial.c \
    %D%/blas/trial.h
tools_instr_LDADD += trace/libtrace.la $(SQLITE_LIBS) $(JANSSON_LIBS)
endif

# Each reproducer holds the code that made its data.
GENERATED += %D%/blas/fill.inc
%D%/blas/fill.inc: $(srcdir)/%D%/blas/fill.h
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)sed -e '1,/pragma once/d' -e 's/[\\"]/\\&/g' -e 's/.*/"&\\n"/' \
	    $(srcdir)/%D%/blas/fill.h >$@
