INSTR_COMMANDS += report
tools_instr_SOURCES += %D%/lines.c %D%/main.c %D%/report.h %D%/roofline.c %D%/stacks.c \
    %D%/summary.c %D%/summary.h %D%/summary_rows.c %D%/trees.c
