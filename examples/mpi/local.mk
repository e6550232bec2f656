EXTRA_DIST += examples/jacobi.c %D%/example.h \
    %D%/barrier-completion.c %D%/deadlock.c %D%/early-reduce.c \
    %D%/early-scan.c %D%/early-wait.c %D%/file-io.c \
    %D%/late-broadcast.c %D%/late-complete.c %D%/late-post.c \
    %D%/late-receiver.c %D%/late-sender.c %D%/lock-contention.c \
    %D%/nxn-completion.c %D%/wait-at-barrier.c %D%/wait-at-create.c \
    %D%/wait-at-fence.c %D%/wait-at-finalize.c %D%/wait-at-free.c \
    %D%/wait-at-nxn.c %D%/wait-for-progress.c %D%/wait-in-nonblocking.c \
    %D%/wait-in-probe.c %D%/wrong-order-sources.c %D%/wrong-order.c
