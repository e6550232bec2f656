#include "tools/blas/backends.h"

#include "common/path.h"
#include "common/process.h"
#include "common/suggest.h"
#include "wrappers/blas/routines.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>

/* Under a directory of libraries. A bare libblas.so.3 could be any of them, so it is not listed. */
static const struct known {
    const char *name, *blas, *lapack;
    bool has_lapack;
} known[] = {
    {"netlib", "blas/libblas.so.3", "lapack/liblapack.so.3", false},
    {"openblas", "libopenblas.so.0", NULL, true},
    {"openblas-pthread", "openblas-pthread/libopenblas.so.0", NULL, true},
    {"openblas-openmp", "openblas-openmp/libopenblas.so.0", NULL, true},
    {"openblas-serial", "openblas-serial/libopenblas.so.0", NULL, true},
    {"blis", "blis-openmp/libblas.so.3", NULL, false},
    {"blis", "blis-pthread/libblas.so.3", NULL, false},
    {"blis", "blis-serial/libblas.so.3", NULL, false},
    {"blis", "libblis.so.4", NULL, false},
    {"blis", "libblis.so.3", NULL, false},
};

static char *existing_file(const char *directory, const char *name)
{
    char *joined = name ? instr_path_join(directory, name) : NULL;
    char *path = joined ? realpath(joined, NULL) : NULL;
    free(joined);
    return path;
}

static void add_if_new(blas_backends *backends, const struct known *kind, const char *directory)
{
    char *blas = existing_file(directory, kind->blas);
    bool is_new = blas != NULL;
    instr_vec_each (other, backends)
        is_new = is_new && strcmp(other->name, kind->name) != 0 && strcmp(other->blas, blas) != 0;
    if (!is_new) {
        free(blas);
        return;
    }
    char *lapack = existing_file(directory, kind->lapack);
    instr_vec_push(backends, {instr_strdup(kind->name), blas, lapack, kind->has_lapack || lapack});
}

blas_backends blas_backends_installed(void)
{
    blas_backends backends = {0};
    void *self = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo sizes;
    if (dlinfo(self, RTLD_DI_SERINFOSIZE, &sizes) != 0)
        return backends;
    Dl_serinfo *search = instr_alloc(1, sizes.dls_size);
    search->dls_size = sizes.dls_size;
    search->dls_cnt = sizes.dls_cnt;
    if (dlinfo(self, RTLD_DI_SERINFO, search) == 0) {
        const Dl_serpath *directories = search->dls_serpath;
        for (size_t k = 0; k < INSTR_COUNT(known); k++)
            for (unsigned i = 0; i < search->dls_cnt; i++)
                add_if_new(&backends, &known[k], directories[i].dls_name);
    }
    free(search);
    return backends;
}

enum { NO_BACKEND = 3 };

static int try_loading(void *path)
{
    void *handle = dlopen(path, RTLD_LAZY);
    for (unsigned i = 0; handle && i < blas_entry_count; i++)
        if (dlsym(handle, blas_entries[i].symbol))
            return 0;
    fputs(handle ? "it has no BLAS or LAPACK routine under its usual name" : dlerror(), stderr);
    return NO_BACKEND;
}

static int check_loads(char *path, struct instr_error *err)
{
    char *cause;
    int status = instr_child_run(
        &(struct instr_child){.function = try_loading, .data = path, .output = &cause});
    if (status < 0)
        instr_fail(err, path, 0, "cannot try it: %s", strerror(errno));
    else if (status > 0)
        instr_fail(err, path, 0, "not a backend: %s",
                   instr_exit_status(status) == NO_BACKEND ? cause : "it crashes on loading");
    free(cause);
    return status == 0 ? 0 : -1;
}

static int find_by_name(struct blas_backend *found, const char *name, struct instr_error *err)
{
    blas_backends installed = blas_backends_installed();
    struct instr_suggestion suggestion = {.typed = name};
    instr_vec_each (backend, &installed) {
        instr_suggest(&suggestion, backend->name);
        if (strcasecmp(backend->name, name) == 0)
            *found = (struct blas_backend){instr_strdup(backend->name), instr_strdup(backend->blas),
                                           instr_strdup(backend->lapack), backend->has_lapack};
    }
    int rc = found->blas ? 0
                         : instr_fail(err, NULL, 0, "`instr blas backends` lists no '%s'%s", name,
                                      instr_suggestion_text(&suggestion));
    blas_backends_free(&installed);
    return rc;
}

int blas_backends_add(blas_backends *backends, const char *name, struct instr_error *err)
{
    struct blas_backend backend = {0};
    if (strchr(name, '/') || strstr(name, ".so")) {
        backend.blas = realpath(name, NULL);
        if (!backend.blas)
            return instr_fail(err, name, 0, "cannot open: %s", strerror(errno));
        backend.name = instr_strdup(name);
    } else if (find_by_name(&backend, name, err) < 0) {
        return -1;
    }
    instr_vec_push(backends, backend);
    return check_loads(backend.blas, err);
}

void blas_backends_free(blas_backends *backends)
{
    instr_vec_each (backend, backends) {
        free(backend->name);
        free(backend->blas);
        free(backend->lapack);
    }
    instr_vec_free(backends);
}
