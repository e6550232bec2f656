INSTR_COMMANDS += export
tools_instr_SOURCES += %D%/command.c %D%/csv.c %D%/folded.c %D%/format.c %D%/format.h \
    %D%/perfetto.c %D%/selection.c %D%/selection.h
