/* The sizes of the BLAS calls in a database of `instr blas record`. */
#include "config.h"
#include "tools/offload/evidence.h"

#ifdef HAVE_SQLITE
#include "tools/blas/store.h"

int blas_recording_load(blas_recording *recording, const char *path, struct instr_error *err)
{
    struct blas_store store;
    blas_store_open(&store, path, err);
    sqlite3_stmt *rows = blas_store_prepare(
        &store, "SELECT routine, size, total(calls), total(nanoseconds), flops, bytes FROM sites s"
                " JOIN shapes h ON h.id = s.shape WHERE NOT internal AND bytes > 1 AND flops >= 0"
                " AND calls > 0 AND nanoseconds > 0 GROUP BY routine, size, flops, bytes");
    while (blas_store_step(&store, rows)) {
        struct blas_calls *group = instr_vec_add(recording);
        snprintf(group->routine, sizeof group->routine, "%s", blas_column_text(rows, 0));
        group->size = sqlite3_column_double(rows, 1);
        group->calls = sqlite3_column_double(rows, 2);
        group->seconds = sqlite3_column_double(rows, 3) * 1e-9;
        group->flops = sqlite3_column_double(rows, 4);
        group->bytes = sqlite3_column_double(rows, 5);
    }
    return blas_store_close(&store);
}
#else
int blas_recording_load(blas_recording *recording, const char *path, struct instr_error *err)
{
    (void)recording;
    return instr_fail(err, path, 0, "cannot be read: this build of instr lacks SQLite");
}
#endif
