INSTR_COMMANDS += recover score
tools_instr_SOURCES += \
    %D%/recover.c \
    %D%/score/command.c %D%/score/from_profile.c %D%/score/from_trace.c \
    %D%/score/model.c %D%/score/print.c %D%/score/score.h
tools_instr_LDADD += trace/libtrace.la cube/libcube.la
