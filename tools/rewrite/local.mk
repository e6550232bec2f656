INSTR_COMMANDS += rewrite
tools_instr_SOURCES += %D%/command.c
tools_instr_LDADD += instrumenter/rewriter/librewriter.la
