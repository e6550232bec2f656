bin_PROGRAMS += %D%/cube-viewer
%C%_cube_viewer_SOURCES = \
    %D%/assets.h \
    %D%/definitions.c %D%/definitions.h \
    %D%/document.c %D%/document.h \
    %D%/groups.c %D%/groups.h %D%/main.c \
    %D%/parts.c %D%/parts.h \
    %D%/rows.c %D%/rows.h
nodist_%C%_cube_viewer_SOURCES = %D%/assets.c
%C%_cube_viewer_LDADD = cube/libcube.la symbols/libshorten.la symbols/libnames.la \
    common/libcommon.la $(JANSSON_LIBS) $(ZLIB_LIBS) -lm

# Every module and style sheet under page/ is embedded; a new one needs no entry here.
VIEWER_PAGE = $(srcdir)/%D%/page
EXTRA_DIST += %D%/embed.sh %D%/page %D%/tsconfig.json eslint.config.js package.json \
    package-lock.json
CLEANFILES += %D%/assets.c
%D%/assets.c: $(srcdir)/%D%/embed.sh $(VIEWER_PAGE)/* $(VIEWER_PAGE)/*/*
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(SHELL) $(srcdir)/%D%/embed.sh $(VIEWER_PAGE) >$@.new && mv $@.new $@
