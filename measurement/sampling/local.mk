measurement_libinstr_la_SOURCES += %D%/mappings.c %D%/mappings.h %D%/sampler.c %D%/table.c \
    %D%/table.h
