tools_instr_SOURCES += %D%/command.c %D%/command.h %D%/footprint.c %D%/footprint.h %D%/growth.c \
    %D%/growth.h %D%/json.c %D%/read.c %D%/report.h %D%/text.c
