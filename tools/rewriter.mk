INSTR_COMMANDS += rewrite
tools_instr_SOURCES += tools/rewrite.c
tools_instr_LDADD += instrumenter/rewriter/librewriter.la
