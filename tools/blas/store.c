#include "tools/blas/store.h"

#include "common/utf8.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APPLICATION_ID 1765952595 /* "iBLS" */
#define FORMAT_VERSION 1
#define TEXT(number) #number
#define PRAGMA(name, number) "PRAGMA " name " = " TEXT(number) ";"

enum { LONGEST_VALUE = 1 << 24 };

/* The file gets its name only when it is whole, so it needs no journal. */
/* clang-format off */
static const char schema[] =
    "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
    PRAGMA("application_id", APPLICATION_ID) PRAGMA("user_version", FORMAT_VERSION)
    "BEGIN;"
    "CREATE TABLE run(command TEXT, status INTEGER, nanoseconds INTEGER, complete INTEGER);"
    "CREATE TABLE threads(id INTEGER PRIMARY KEY, process INTEGER, pid INTEGER, rank INTEGER,"
    " thread INTEGER);"
    "CREATE TABLE modules(id INTEGER PRIMARY KEY, path TEXT);"
    "CREATE TABLE callers(id INTEGER PRIMARY KEY, module INTEGER REFERENCES modules,"
    " address INTEGER, function TEXT, file TEXT, line INTEGER, label TEXT);"
    "CREATE TABLE shapes(id INTEGER PRIMARY KEY, routine TEXT, arguments TEXT, size INTEGER,"
    " flops REAL, bytes REAL);"
    "CREATE TABLE sites(id INTEGER PRIMARY KEY, thread INTEGER REFERENCES threads,"
    " caller INTEGER REFERENCES callers, shape INTEGER REFERENCES shapes,"
    " library INTEGER REFERENCES modules, internal INTEGER, calls INTEGER, nanoseconds INTEGER);"
    "CREATE TABLE batches(first INTEGER PRIMARY KEY, events TEXT);"
    "CREATE VIEW events AS SELECT first + key AS id, json_extract(value, '$[0]') AS site,"
    " json_extract(value, '$[1]') AS start, json_extract(value, '$[2]') AS duration"
    " FROM batches CROSS JOIN json_each(batches.events);"
    "CREATE TABLE scalars(event INTEGER, name TEXT, real REAL, imaginary REAL,"
    " PRIMARY KEY (event, name)) WITHOUT ROWID;"
    "CREATE VIEW calls AS SELECT e.id AS id, routine, start, start + duration AS end, process, pid,"
    " rank, t.thread AS thread, internal, label AS caller, path AS library, size, flops, bytes,"
    " arguments FROM events e CROSS JOIN sites s ON s.id = e.site"
    " CROSS JOIN threads t ON t.id = s.thread CROSS JOIN callers c ON c.id = s.caller"
    " CROSS JOIN shapes h ON h.id = s.shape CROSS JOIN modules m ON m.id = s.library;";
/* clang-format on */

static int fail(struct blas_store *store, const char *cause)
{
    if (!store->has_failed)
        instr_fail(store->err, store->path, 0, "%s", cause);
    store->has_failed = true;
    return -1;
}

static int connect(struct blas_store *store, const char *file, int flags)
{
    /* A bare name could be taken for a URI, or for ":memory:". */
    char *name = sqlite3_mprintf("%s%s", file[0] == '/' ? "" : "./", file);
    int code = sqlite3_open_v2(name, &store->db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(name);
    return code == SQLITE_OK ? 0 : fail(store, sqlite3_errstr(code));
}

int blas_store_create(struct blas_store *store, const char *file, const char *path,
                      struct instr_error *err)
{
    *store = (struct blas_store){.path = path, .err = err};
    if (connect(store, file, SQLITE_OPEN_READWRITE) == 0)
        blas_store_execute(store, schema);
    return store->has_failed ? -1 : 0;
}

static int pragma_value(struct blas_store *store, const char *sql)
{
    sqlite3_stmt *statement = blas_store_prepare(store, sql);
    return blas_store_step(store, statement) ? sqlite3_column_int(statement, 0) : 0;
}

int blas_store_open(struct blas_store *store, const char *path, struct instr_error *err)
{
    *store = (struct blas_store){.path = path, .err = err};
    if (access(path, R_OK) != 0)
        return fail(store, strerror(errno));
    if (connect(store, path, SQLITE_OPEN_READONLY) < 0)
        return -1;
    sqlite3_limit(store->db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    blas_store_execute(store, "PRAGMA cell_size_check = ON");
    if (pragma_value(store, "PRAGMA application_id") != APPLICATION_ID)
        return fail(store, "not a file from `instr blas record`");
    if (pragma_value(store, "PRAGMA user_version") != FORMAT_VERSION)
        return fail(store, "has a version of the format that this instr does not know");
    return store->has_failed ? -1 : 0;
}

int blas_store_close(struct blas_store *store)
{
    for (sqlite3_stmt *open; store->db && (open = sqlite3_next_stmt(store->db, NULL));)
        sqlite3_finalize(open);
    if (sqlite3_close(store->db) != SQLITE_OK)
        fail(store, "cannot close");
    store->db = NULL;
    return store->has_failed ? -1 : 0;
}

void blas_store_execute(struct blas_store *store, const char *sql)
{
    if (!store->has_failed && sqlite3_exec(store->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail(store, sqlite3_errmsg(store->db));
}

sqlite3_stmt *blas_store_prepare(struct blas_store *store, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!store->has_failed && sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK)
        fail(store, sqlite3_errmsg(store->db));
    return statement;
}

bool blas_store_step(struct blas_store *store, sqlite3_stmt *statement)
{
    if (store->has_failed)
        return false;
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        fail(store, sqlite3_errmsg(store->db));
    sqlite3_reset(statement);
    return false;
}

static void bind_text(sqlite3_stmt *statement, int column, const char *text)
{
    if (!text || instr_utf8_is_valid(text))
        sqlite3_bind_text(statement, column, text, -1, SQLITE_STATIC);
    else
        sqlite3_bind_text(statement, column, instr_utf8_repair(text, strlen(text)), -1, free);
}

void blas_store_insert(struct blas_store *store, sqlite3_stmt *statement, const char *types, ...)
{
    if (store->has_failed)
        return;
    va_list values;
    va_start(values, types);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'i')
            sqlite3_bind_int64(statement, i + 1, va_arg(values, int64_t));
        else if (types[i] == 'd')
            sqlite3_bind_double(statement, i + 1, va_arg(values, double));
        else
            bind_text(statement, i + 1, va_arg(values, const char *));
    }
    va_end(values);
    blas_store_step(store, statement);
}

const char *blas_column_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}
