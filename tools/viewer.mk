INSTR_COMMANDS += export
tools_instr_SOURCES += \
    tools/export/command.c \
    tools/export/csv.c \
    tools/export/folded.c \
    tools/export/format.c tools/export/format.h \
    tools/export/messages.c tools/export/messages.h \
    tools/export/perfetto.c \
    tools/export/selection.c tools/export/selection.h \
    tools/export/walk.c tools/export/walk.h
tools_instr_LDADD += $(ANALYZER_LIBS)
