INSTR_COMMANDS += dump
tools_instr_SOURCES += tools/dump.c tools/results.c tools/results.h
tools_instr_LDADD += cube/libcube.la
