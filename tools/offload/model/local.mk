tools_instr_SOURCES += %D%/classes.h %D%/model.c %D%/model.h %D%/projection.c %D%/projection.h \
    %D%/share.c %D%/share.h %D%/target.c %D%/target.h
