tools_instr_SOURCES += %D%/algebra.c %D%/algebra.h %D%/command.c %D%/command.h %D%/launch.c \
    %D%/launch.h %D%/results.c %D%/results.h
