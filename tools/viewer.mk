INSTR_COMMANDS += export
tools_instr_SOURCES += \
    tools/export/command.c \
    tools/export/csv.c \
    tools/export/folded.c \
    tools/export/format.c tools/export/format.h \
    tools/export/perfetto.c \
    tools/export/selection.c tools/export/selection.h
tools_instr_LDADD += analyzer/extras/libextras.la trace/libtrace.la
