tools_instr_SOURCES += %D%/profile.h %D%/profile/conversion.h %D%/profile/paths.c \
    %D%/profile/values.c %D%/profile/write.c
tools_instr_LDADD += $(ANALYZER_LIBS)
