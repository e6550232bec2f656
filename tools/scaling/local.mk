INSTR_COMMANDS += scaling
tools_instr_SOURCES += %D%/command.c %D%/losses.c %D%/print.c %D%/projection.c %D%/report.c \
    %D%/run.c %D%/set_up.c %D%/study.h
