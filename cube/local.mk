noinst_LTLIBRARIES += %D%/libcube.la
%C%_libcube_la_SOURCES = \
    %D%/algebra.c %D%/algebra.h %D%/unite.c %D%/unite.h \
    %D%/anchor.c %D%/anchor.h %D%/anchor_read.c %D%/anchor_write.c \
    %D%/catalog.c %D%/catalog.def %D%/catalog.h \
    %D%/counters.c %D%/counters.h %D%/formulas.c %D%/formulas.h %D%/hierarchy.c \
    %D%/cube.c %D%/cube.h %D%/values.c \
    %D%/data.c %D%/data.h \
    %D%/gate.c %D%/gate.h \
    %D%/io.h %D%/read.c %D%/write.c \
    %D%/lookup.c %D%/lookup.h \
    %D%/machine.c %D%/machine.h %D%/roofline.c %D%/roofline.h \
    %D%/tar.c %D%/tar.h \
    %D%/xml.c %D%/xml.h
%C%_libcube_la_LIBADD = $(EXPAT_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) -lm

# The measurement reads counter specifications too, so their parser is in common/.
common_libcommon_la_SOURCES += common/spec.c common/spec.h
nodist_common_libcommon_la_SOURCES = common/builtin_spec.c
EXTRA_DIST += common/metrics.spec
GENERATED += common/builtin_spec.c
common/builtin_spec.c: $(srcdir)/common/metrics.spec
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN){ echo '#include "common/spec.h"'; echo 'const char instr_builtin_spec[] ='; \
	    sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $(srcdir)/common/metrics.spec; echo ';'; } >$@
