/* instr blas profile: calls, time, flop rate and sizes per routine. */
#include "common/launcher.h"
#include "common/output.h"
#include "common/table.h"
#include "common/text.h"
#include "tools/blas/backends.h"
#include "tools/blas/commands.h"
#include "tools/blas/session.h"

#include <inttypes.h>

enum { INTERNAL_ROWS = 12, SPREAD_CLASSES = 3 };

struct row {
    const struct blas_entry *entry;
    bool is_internal;
    uint64_t calls, classes[BLAS_SIZE_CLASSES];
    double seconds, flops;
    int64_t smallest, largest;
};

struct profile {
    struct blas_session session;
    struct row *rows; /* two for each entry */
    size_t count;
};

static int add_totals(void *data, const struct blas_log_view *log, const struct blas_head *head)
{
    (void)log;
    struct profile *profile = data;
    if (!head || head->type != BLAS_TOTALS)
        return 0;
    const struct blas_totals_record *totals = (const struct blas_totals_record *)head;
    struct row *row = &profile->rows[2 * head->entry + !!head->is_internal];
    if (row->calls == 0 || totals->smallest < row->smallest)
        row->smallest = totals->smallest;
    if (totals->largest > row->largest)
        row->largest = totals->largest;
    row->entry = &blas_entries[head->entry];
    row->is_internal = head->is_internal;
    row->seconds += (double)totals->ticks * profile->session.nanoseconds_per_tick * 1e-9;
    row->flops += totals->flops;
    for (int c = 0; c < BLAS_SIZE_CLASSES; c++) {
        row->classes[c] += totals->classes[c];
        row->calls += totals->classes[c];
    }
    return 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if ((a->calls == 0) != (b->calls == 0))
        return a->calls == 0 ? 1 : -1;
    if (a->is_internal != b->is_internal)
        return a->is_internal ? 1 : -1;
    return a->seconds != b->seconds ? INSTR_COMPARE(b->seconds, a->seconds)
                                    : INSTR_COMPARE(b->calls, a->calls);
}

static bool is_timed(const struct row *row)
{
    return !row->is_internal || row->entry->routine->work;
}

static void describe_class(struct instr_text *out, const struct row *row, int class)
{
    int64_t low = class == 0 ? 0 : (int64_t)1 << (class - 1), high = class == 0 ? 0 : 2 * low - 1;
    low = low < row->smallest ? row->smallest : low;
    high = high > row->largest ? row->largest : high;
    instr_text_printf(out, "%" PRId64, low);
    if (high > low)
        instr_text_printf(out, "-%" PRId64, high);
}

/* The range, then the classes with the most calls. */
static void describe_spread(struct instr_text *out, const struct row *row)
{
    instr_text_printf(out, "%" PRId64, row->smallest);
    if (row->largest == row->smallest)
        return;
    instr_text_printf(out, " to %" PRId64, row->largest);
    struct row rest = *row;
    for (int shown = 0; shown < SPREAD_CLASSES; shown++) {
        int most = 0;
        for (int c = 1; c < BLAS_SIZE_CLASSES; c++)
            most = rest.classes[c] > rest.classes[most] ? c : most;
        if (rest.classes[most] == 0 || rest.classes[most] == row->calls)
            break;
        instr_text_printf(out, "%s %.0f%% at ", shown ? "," : ":",
                          100.0 * (double)rest.classes[most] / (double)row->calls);
        describe_class(out, row, most);
        rest.classes[most] = 0;
    }
}

static void describe_every_class(struct instr_text *out, const struct row *row)
{
    for (int c = 0; c < BLAS_SIZE_CLASSES; c++)
        if (row->classes[c]) {
            instr_text_add(out, out->length ? " " : "");
            describe_class(out, row, c);
            instr_text_printf(out, "=%" PRIu64, row->classes[c]);
        }
}

static const struct instr_column columns[] = {
    {"Routine", INSTR_LEFT, .key = "routine"},
    {.key = "internal"},
    {"Calls", .key = "calls"},
    {"Time", .key = "seconds", .digits = "%.9f"},
    {.title = "Share"},
    {.title = "GFlop/s"},
    {"Size", .layout = INSTR_LEFT},
    {.key = "flops", .digits = "%.0f"},
    {.key = "smallest"},
    {.key = "largest"},
    {.key = "sizes"},
};

static void add_row(struct instr_table *table, const struct row *row, double all_seconds)
{
    struct instr_text spread = {0}, classes = {0};
    describe_spread(&spread, row);
    describe_every_class(&classes, row);
    bool has_share = is_timed(row) && all_seconds > 0,
         has_rate = row->flops > 0 && row->seconds > 0;
    instr_table_add(
        table, instr_cell_text(blas_title(row->entry)), instr_cell_integer(row->is_internal),
        instr_cell_integer((long long)row->calls),
        is_timed(row) ? instr_cell_seconds(row->seconds) : instr_cell_none("-"),
        has_share ? instr_cell_percent(row->seconds, all_seconds, 1) : instr_cell_none("-"),
        has_rate ? instr_cell_fixed(row->flops / row->seconds * 1e-9, 2) : instr_cell_none("-"),
        instr_cell_text(row->entry->routine->size_mask ? spread.data : "-"),
        instr_cell_count(row->flops), instr_cell_integer(row->smallest),
        instr_cell_integer(row->largest), instr_cell_take(instr_text_take(&classes)));
    instr_text_free(&spread);
}

/* A row of titles, so that both parts of the profile have the same widths. */
static void add_internal_header(struct instr_table *table)
{
    instr_table_note(table, 0, "");
    for (size_t i = 0; i < INSTR_COUNT(columns); i++)
        instr_table_add(
            table, instr_cell_styled(INSTR_BOLD,
                                     instr_cell_none(i ? columns[i].title : "Inside the library")));
}

static void print_table(FILE *out, const struct profile *profile)
{
    size_t own = 0;
    uint64_t calls = 0;
    double seconds = 0;
    for (; own < profile->count && !profile->rows[own].is_internal; own++) {
        calls += profile->rows[own].calls;
        seconds += profile->rows[own].seconds;
    }
    if (instr_launcher().rank >= 0)
        fprintf(out, "Rank %d: ", instr_launcher().rank);
    fprintf(out, "%" PRIu64 " BLAS and LAPACK calls took %s over all threads, in a run of %s.\n",
            calls, instr_seconds_text(seconds).text,
            instr_seconds_text((double)profile->session.nanoseconds * 1e-9).text);
    struct instr_map_entry library;
    for (size_t at = 0; instr_map_next(&profile->session.libraries, &at, &library);) {
        instr_print(out, INSTR_PLAIN, "Library: %s",
                    instr_keys_string(&profile->session.paths, (uint32_t)library.key));
        fputc('\n', out);
    }
    if (profile->count == 0)
        return;

    struct instr_table table = {INSTR_COLUMNS(columns), .header = INSTR_BOLD};
    for (size_t i = 0; i < profile->count && i < own + INTERNAL_ROWS; i++) {
        if (i == own)
            add_internal_header(&table);
        add_row(&table, &profile->rows[i], seconds);
    }
    fputc('\n', out);
    instr_table_print(&table, out);
    if (profile->count > own + INTERNAL_ROWS)
        fprintf(out, "and %zu more, which --csv lists\n", profile->count - own - INTERNAL_ROWS);
}

static void print_csv(FILE *out, const struct profile *profile)
{
    struct instr_table table = {INSTR_COLUMNS(columns)};
    for (size_t i = 0; i < profile->count; i++)
        add_row(&table, &profile->rows[i], 0);
    instr_table_print_csv(&table, out);
}

static int measure(struct profile *profile, const instr_words *backends, char **argv,
                   struct instr_error *err)
{
    if (blas_session_run(&profile->session, BLAS_PROFILE, backends, argv, err) < 0 ||
        blas_session_read(&profile->session, add_totals, profile, err) < 0)
        return -1;
    size_t all = 2 * (size_t)blas_entry_count;
    qsort(profile->rows, all, sizeof *profile->rows, compare_rows);
    while (profile->count < all && profile->rows[profile->count].calls > 0)
        profile->count++;
    return 0;
}

static int run(int argc, char **argv)
{
    instr_words backends = {0};
    const char *output = NULL;
    bool csv = false;
    const struct instr_option options[] = {
        {"output", 'o', "FILE", "Write the profile there, apart from the program's output.",
         .text = &output},
        {"csv", 0, NULL, "Write CSV, with every routine and class of sizes.", .flag = &csv},
        BLAS_BACKEND_OPTION(&backends),
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr blas profile",
        .usage = "[OPTION]... -- PROGRAM [ARGUMENT]...",
        .description = "Runs a program, then prints calls, time, flop rate and sizes for each "
                       "routine, summed over its threads and child processes. The exit status is "
                       "the program's.",
        .example = "instr blas profile -- python3 solver.py\n"
                   "instr blas profile --backend=openblas -- mpirun -n 4 ./solver",
        .options = options,
        .min_operands = 1,
        .max_operands = -1,
        .runs_program = true,
    };
    instr_cli_parse(&cli, argc, argv);

    struct profile profile = {.rows =
                                  instr_alloc(2 * (size_t)blas_entry_count, sizeof(struct row))};
    struct instr_error err;
    struct instr_output out = {0};
    char *path = blas_path_for_rank(output);
    int rc = instr_output_open(&out, path, &err);
    if (rc == 0 && (rc = measure(&profile, &backends, argv, &err)) < 0)
        instr_output_discard(&out);
    if (rc == 0) {
        (csv ? print_csv : print_table)(out.file, &profile);
        rc = instr_output_commit(&out, &err);
        blas_session_explain(&profile.session);
    }
    if (rc == 0 && profile.count > 0 && instr_launcher().rank <= 0)
        instr_say("next: instr blas record -o calls.db -- PROGRAM, for advice and replay");
    int status = rc < 0 ? instr_error_print(&err) : profile.session.status;
    blas_session_end(&profile.session);
    free(profile.rows);
    free(path);
    instr_vec_free(&backends);
    return status;
}

const struct instr_command blas_profile_command = {
    "profile", "Print calls, time, flop rate and sizes per routine.", run};
