/* What `instr blas` reads. After the byte 'l', a thread's log. After 'd', the contents of a
 * database: a row a line, as the table's number and its values, separated by tabs. */
#include "common/path.h"
#include "tools/blas/commands.h"
#include "tools/blas/session.h"
#include "tools/blas/store.h"

#include <fcntl.h>
#include <unistd.h>

static char directory[] = "/tmp/instr-fuzz-XXXXXX";

static void remove_directory(void)
{
    instr_path_remove_tree(directory);
}

/* Returns the path of a new file of `length` bytes, which starts with `data`. */
static char *write_file(const char *name, const uint8_t *data, size_t size, size_t length)
{
    char *path = instr_path_join(directory, name);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (write(file, data, size) < 0 || ftruncate(file, (off_t)length) < 0)
        abort();
    close(file);
    return path;
}

static int check_record(void *session, const struct blas_log_view *log,
                        const struct blas_head *head)
{
    if (head && (2u * head->entry + head->is_internal >= 2 * blas_entry_count ||
                 !blas_session_path(session, log, head->library)))
        abort();
    return 0;
}

static void read_log(const uint8_t *data, size_t size)
{
    free(write_file("log-1", data, size, BLAS_WINDOW));
    struct blas_session session = {.spool = directory};
    if (blas_session_read(&session, check_record, &session, NULL) < 0)
        abort();
    instr_keys_free(&session.paths);
    instr_map_free(&session.libraries);
}

static void insert_row(struct blas_store *store, char *row)
{
    static const char *const statements[] = {
        "REPLACE INTO threads VALUES (?,?,?,?,?)",     "REPLACE INTO modules VALUES (?,?)",
        "REPLACE INTO callers VALUES (?,?,?,?,?,?,?)", "REPLACE INTO shapes VALUES (?,?,?,?,?,?)",
        "REPLACE INTO sites VALUES (?,?,?,?,?,?,?,?)", "REPLACE INTO batches VALUES (?,?)",
        "REPLACE INTO scalars VALUES (?,?,?,?)",
    };
    unsigned table = (unsigned)(*strsep(&row, "\t") - '0');
    if (table >= INSTR_COUNT(statements))
        return;
    sqlite3_stmt *insert = blas_store_prepare(store, statements[table]);
    for (int column = 1; insert && row; column++)
        sqlite3_bind_text(insert, column, strsep(&row, "\t"), -1, SQLITE_STATIC);
    blas_store_step(store, insert);
}

static void read_database(const uint8_t *data, size_t size)
{
    char *path = write_file("calls.db", data, 0, 0);
    char *text = instr_strndup((const char *)data, size);
    struct blas_store store;
    blas_store_create(&store, path, path, NULL);
    for (char *rest = text; rest;)
        insert_row(&store, strsep(&rest, "\n"));
    blas_store_execute(&store, "COMMIT");
    if (blas_store_close(&store) == 0) {
        static char *const formats[] = {"-fcsv", "-fjson", "-fsvg", "-ftikz"};
        blas_export_command.run(3, (char *[]){"export", path, formats[size % 4], NULL});
        blas_advise_command.run(2, (char *[]){"advise", path, NULL});
    }
    free(text);
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_directory;
    if (!has_directory && (!mkdtemp(directory) || atexit(remove_directory) != 0))
        abort();
    has_directory = true;

    if (size == 0 || (data[0] != 'l' && data[0] != 'd'))
        return -1;
    (data[0] == 'l' ? read_log : read_database)(data + 1, size - 1);
    return 0;
}
