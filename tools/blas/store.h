/* The database of calls; docs/formats/blas.md describes it. */
#pragma once

#include "common/error.h"
#include "wrappers/blas/routines.h"

#include <sqlite3.h>

struct blas_store {
    sqlite3 *db;
    const char *path; /* for messages */
    struct instr_error *err;
    bool has_failed; /* `err` holds the first failure; whatever follows does nothing */
};

/** Gives the empty file `file` the schema, and begins a transaction. */
int blas_store_create(struct blas_store *store, const char *file, const char *path,
                      struct instr_error *err);

/** Opens for reading. Refuses other databases, and later versions of ours. */
int blas_store_open(struct blas_store *store, const char *path, struct instr_error *err);

/** Returns -1 if anything failed since the start. Also call it when opening failed. */
int blas_store_close(struct blas_store *store);

void blas_store_execute(struct blas_store *store, const char *sql);

/** NULL on failure, which the functions below accept. The store finalises it. */
sqlite3_stmt *blas_store_prepare(struct blas_store *store, const char *sql);

/** True for a row. At the end, or on failure, resets the statement. */
bool blas_store_step(struct blas_store *store, sqlite3_stmt *statement);

/** Binds and runs. `types` has a letter for each value: i int64_t, d double, t text or NULL. */
void blas_store_insert(struct blas_store *store, sqlite3_stmt *statement, const char *types, ...);

/** "" for NULL. */
const char *blas_column_text(sqlite3_stmt *statement, int column);
