EXTRA_DIST += %D%/kernels.c
