tools_instr_SOURCES += %D%/command.c %D%/count.c %D%/count.h %D%/decode.c %D%/decode.h %D%/mix.c \
    %D%/mix.h %D%/reader.h
tools_instr_LDADD += $(ZYDIS_LIBS)
