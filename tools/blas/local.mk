INSTR_COMMANDS += blas
tools_instr_SOURCES += %D%/backends.c %D%/backends.h %D%/commands.h \
    %D%/expected.c %D%/expected.h %D%/logs.c %D%/main.c %D%/profile.c \
    %D%/rule.c %D%/rule.h %D%/session.c %D%/session.h %D%/unobserved.c
tools_instr_LDADD += wrappers/blas/libroutines.la -ldl

if HAVE_SQLITE
DEPENDENCY_CFLAGS += $(SQLITE_CFLAGS)
tools_instr_SOURCES += %D%/advise.c %D%/compare.c %D%/export.c %D%/fill.h \
    %D%/record.c %D%/replay.c %D%/reproducer.c %D%/shape.c %D%/shape.h \
    %D%/store.c %D%/store.h %D%/timeline.c %D%/timeline.h %D%/trial.c \
    %D%/trial.h
tools_instr_LDADD += $(SQLITE_LIBS)
endif

# Each reproducer holds the code that made its data.
GENERATED += %D%/fill.inc
%D%/fill.inc: $(srcdir)/%D%/fill.h
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)sed -e '1,/pragma once/d' -e 's/[\\"]/\\&/g' -e 's/.*/"&\\n"/' \
	    $(srcdir)/%D%/fill.h >$@
