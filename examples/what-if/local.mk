EXTRA_DIST += %D%/example.h %D%/moving-front.c %D%/needless-data.c %D%/serial-setup.c \
    %D%/slow-stage.c %D%/triangular-loop.c %D%/uneven-ranks.c
