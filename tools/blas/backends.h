/* The libraries that calls can be sent to. */
#pragma once

#include "common/cli.h"
#include "wrappers/blas/spool.h"

struct blas_backend {
    char *name;
    char *blas, *lapack; /* absolute; the second is NULL unless LAPACK is a file of its own */
    bool has_lapack;
};

typedef INSTR_VEC(struct blas_backend) blas_backends;

/** Netlib's comes first. Each file is listed once. */
blas_backends blas_backends_installed(void);

/** Appends the backend that has this name or path. Fails unless it loads, which is tried in
 *  another process. */
int blas_backends_add(blas_backends *backends, const char *name, struct instr_error *err);

void blas_backends_free(blas_backends *backends);

#define BLAS_BACKEND_OPTION(words)                                                                 \
    {"backend", 0, "CHOICE",                                                                       \
     "Send calls to openblas, blis, netlib or the library at a path. ROUTINE=BACKEND and "         \
     "ROUTINE:SMALLEST-LARGEST=BACKEND choose by name and size, as in '?gemm:64-=blis'. The last " \
     "choice that fits a call counts.",                                                            \
     .list = (words)}
