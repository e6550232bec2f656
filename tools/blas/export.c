/* instr blas export: the calls as a table, or as a picture. */
#include "common/cli.h"
#include "common/csv.h"
#include "common/json.h"
#include "common/output.h"
#include "common/path.h"
#include "common/terminal.h"
#include "tools/blas/commands.h"
#include "tools/blas/timeline.h"

enum { ID = 0, ARGUMENTS = 14 };
enum { CALLS_PER_STEP = 1024 };

struct calls {
    struct blas_store *store;
    sqlite3_stmt *rows, *scalars;
    struct instr_progress progress;
    uint64_t count;
};

static void select_calls(struct calls *calls, struct blas_store *store)
{
    *calls = (struct calls){
        store,
        blas_store_prepare(store, "SELECT id, routine, start, end, process, pid, rank, thread,"
                                  " internal, caller, library, size, flops, bytes, arguments"
                                  " FROM calls"),
        blas_store_prepare(store, "SELECT name, real, imaginary FROM scalars WHERE event = ?"),
        .count = 0,
    };
    sqlite3_stmt *total = blas_store_prepare(store, "SELECT total(calls) FROM sites");
    int64_t count = blas_store_step(store, total) ? sqlite3_column_int64(total, 0) : 0;
    instr_progress_begin(&calls->progress, "Exporting", (uint64_t)count);
}

static bool next_call(struct calls *calls)
{
    bool has_row = blas_store_step(calls->store, calls->rows);
    if (!has_row)
        instr_progress_end(&calls->progress);
    else if (++calls->count % CALLS_PER_STEP == 0)
        instr_progress_advance(&calls->progress, CALLS_PER_STEP);
    return has_row;
}

/* SQLite stores NaN as NULL. */
static json_t *real_column(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL
               ? json_null()
               : instr_json_number(sqlite3_column_double(row, column));
}

/* The shape's arguments, with this call's own scalars filled in. */
static json_t *arguments_of(const struct calls *calls)
{
    const char *text = blas_column_text(calls->rows, ARGUMENTS);
    json_t *arguments = json_loads(text, 0, NULL);
    if (!arguments)
        return json_object();
    sqlite3_bind_int64(calls->scalars, 1, sqlite3_column_int64(calls->rows, ID));
    while (strstr(text, "null") && blas_store_step(calls->store, calls->scalars)) {
        json_t *value = real_column(calls->scalars, 1);
        if (sqlite3_column_double(calls->scalars, 2) != 0)
            value = json_pack("[oo]", value, real_column(calls->scalars, 2));
        json_object_set_new(arguments, blas_column_text(calls->scalars, 0), value);
    }
    return arguments;
}

static void write_csv(struct blas_store *store, FILE *out)
{
    struct calls calls;
    select_calls(&calls, store);
    for (int i = 0; calls.rows && i <= ARGUMENTS; i++)
        fprintf(out, "%s%c", sqlite3_column_name(calls.rows, i), i < ARGUMENTS ? ',' : '\n');
    while (next_call(&calls)) {
        for (int i = 0; i < ARGUMENTS; i++) {
            int type = sqlite3_column_type(calls.rows, i);
            if (type == SQLITE_FLOAT)
                fprintf(out, "%.0f", sqlite3_column_double(calls.rows, i));
            else if (type == SQLITE_INTEGER)
                fprintf(out, "%lld", sqlite3_column_int64(calls.rows, i));
            else
                instr_csv_text(out, blas_column_text(calls.rows, i));
            fputc(',', out);
        }
        json_t *arguments = arguments_of(&calls);
        char *text = json_dumps(arguments, JSON_COMPACT);
        instr_csv_text(out, text ? text : "");
        fputc('\n', out);
        free(text);
        json_decref(arguments);
    }
}

static json_t *column_json(sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(row, column));
    return type == SQLITE_TEXT ? instr_json_text(blas_column_text(row, column))
                               : real_column(row, column);
}

static void write_json(struct blas_store *store, FILE *out)
{
    struct calls calls;
    select_calls(&calls, store);
    fputs("{\"version\":1,\"calls\":[", out);
    for (const char *before = "\n"; next_call(&calls); before = ",\n") {
        json_t *call = json_object();
        for (int i = 0; i < ARGUMENTS; i++)
            json_object_set_new(call, sqlite3_column_name(calls.rows, i),
                                column_json(calls.rows, i));
        json_object_set_new(call, "arguments", arguments_of(&calls));
        fputs(before, out);
        json_dumpf(call, out, JSON_COMPACT);
        json_decref(call);
    }
    fputs("\n]}\n", out);
}

static const struct format {
    const char *name, *extension;
    void (*write)(struct blas_store *store, FILE *out);
} formats[] = {
    {"csv", ".csv", write_csv},
    {"json", ".json", write_json},
    {"svg", ".svg", blas_timeline_svg},
    {"tikz", ".tex", blas_timeline_tikz},
    {"tikz", ".tikz", blas_timeline_tikz},
};

static const struct format *choose_format(const char *name, const char *output)
{
    const char *extension = output ? strrchr(instr_path_base(output), '.') : NULL;
    for (const struct format *format = formats; format < formats + INSTR_COUNT(formats); format++)
        if (name ? strcasecmp(name, format->name) == 0
                 : !extension || strcasecmp(extension, format->extension) == 0)
            return format;
    instr_usage_error("the name %s does not tell a format; give --format", output);
}

static int export(const char *input, const char *output, const struct format *format,
                  struct instr_error *err)
{
    if (output && instr_output_spares(output, input, err) < 0)
        return -1;
    struct blas_store store;
    struct instr_output out;
    if (blas_store_open(&store, input, err) < 0 || instr_output_open(&out, output, err) < 0) {
        blas_store_close(&store);
        return -1;
    }
    format->write(&store, out.file);
    if (blas_store_close(&store) == 0)
        return instr_output_commit(&out, err);
    instr_output_discard(&out);
    return -1;
}

static int run(int argc, char **argv)
{
    const char *output = NULL, *format = NULL;
    const struct instr_option options[] = {
        {"output", 'o', "FILE", "Write there, and not to standard output.", .text = &output},
        {"format", 'f', "FORMAT",
         "csv or json for every call; svg or tikz for a timeline of each thread. Default: by the "
         "name of the output, or csv.",
         .text = &format, .choices = "csv|json|svg|tikz"},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr blas export",
        .usage = "DATABASE [OPTION]...",
        .description = "Writes the calls that `instr blas record` stored. Times are nanoseconds "
                       "since the program's start.",
        .example = "instr blas export calls.db -o calls.csv\n"
                   "instr blas export calls.db -o timeline.svg",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);
    struct instr_error err;
    return export(argv[0], output, choose_format(format, output), &err) < 0
               ? instr_error_print(&err)
               : INSTR_EXIT_DONE;
}

const struct instr_command blas_export_command = {
    "export", "Write stored calls as CSV, JSON or a timeline.", run};
