INSTR_COMMANDS += score
tools_instr_SOURCES += %D%/command.c %D%/from_profile.c %D%/from_trace.c %D%/model.c %D%/print.c \
    %D%/remedies.c %D%/score.h
