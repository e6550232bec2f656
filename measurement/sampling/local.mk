measurement_libinstr_la_SOURCES += %D%/code.c %D%/code.h %D%/log.c %D%/log.h %D%/mappings.c \
    %D%/mappings.h %D%/masks.c %D%/masks.h %D%/restart.c %D%/restart.h \
    %D%/rules.c %D%/rules.h %D%/sampler.c %D%/stacks.c \
    %D%/stacks.h %D%/table.c %D%/table.h %D%/unwind.c %D%/unwind.h
