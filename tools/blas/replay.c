/* instr blas replay: makes each distinct call again, to check backends and to rank them. */
#include "common/keys.h"
#include "common/output.h"
#include "common/path.h"
#include "common/table.h"
#include "common/text.h"
#include "tools/blas/commands.h"
#include "tools/blas/store.h"
#include "tools/blas/trial.h"

#include <ctype.h>
#include <sys/stat.h>

enum { FAILED = BLAS_WRONG + 1, OUTCOMES, MOST_BACKENDS = 16 };

static const char *const outcome_names[OUTCOMES] = {"correct", "perturbed", "wrong", "failed"};

static struct {
    bool check, time, internal, all;
    instr_words backends;
    const char *reference, *directory;
    long long seed;
} given = {.reference = "netlib", .directory = "blas-reproducers", .seed = 1};

/* One routine on one backend. */
struct tally {
    unsigned outcomes[OUTCOMES], timed;
    double largest_error, seconds;
};

struct routine {
    const struct blas_entry *entry;
    unsigned distinct;
    double calls, recorded_seconds;
    struct tally tallies[MOST_BACKENDS];
};

struct replay {
    blas_backends backends; /* with --check, the first is the reference */
    struct blas_library libraries[MOST_BACKENDS];
    INSTR_VEC(struct routine) routines;
    struct instr_keys obstacles; /* "routine: reason" */
    INSTR_VEC(double) obstacle_calls;
    bool has_fault;
};

static void leave_out(struct replay *replay, const char *routine, const char *reason, double calls)
{
    char *text = instr_format("%s: %s", routine, reason);
    uint32_t number = instr_keys_add_string(&replay->obstacles, text);
    instr_vec_resize(&replay->obstacle_calls, replay->obstacles.list.count);
    replay->obstacle_calls.items[number] += calls;
    free(text);
}

static char *new_reproducer_path(const struct blas_backend *backend, const struct blas_trial *trial,
                                 int outcome)
{
    char *name = instr_strdup(instr_path_base(backend->name));
    for (char *letter = name; *letter; letter++)
        *letter = (char)(isalnum((unsigned char)*letter) ? *letter : '-');
    char *path = NULL;
    for (int n = 1; !path || instr_path_exists(path); n++) {
        free(path);
        path = instr_format("%s/%s-%s-%s-%d.c", given.directory, name,
                            blas_title(trial->shape.entry), outcome_names[outcome], n);
    }
    free(name);
    return path;
}

static void write_reproducer(struct replay *replay, size_t b, const struct blas_trial *trial,
                             const struct blas_difference *difference, int outcome)
{
    const struct blas_backend *backends = replay->backends.items;
    mkdir(given.directory, 0777);
    char *path = new_reproducer_path(&backends[b], trial, outcome);
    struct instr_output out;
    struct instr_error err;
    int rc = instr_output_open(&out, path, &err);
    if (rc == 0) {
        blas_trial_print_reproducer(out.file, trial, difference, &backends[0], &backends[b]);
        rc = instr_output_commit(&out, &err);
    }
    if (rc == 0)
        printf("    reproducer: %s\n", path);
    else
        instr_error_print(&err);
    free(path);
}

/* Calls come by rising size, so the reproducer is of the smallest with each outcome. */
static void check(struct replay *replay, size_t b, const struct blas_trial *trial,
                  const struct blas_attempt *expected, const struct blas_attempt *found)
{
    struct blas_difference difference = {0};
    int outcome = FAILED;
    if (found->ending == BLAS_RETURNED) {
        difference = blas_trial_compare(trial, expected->memory, found->memory);
        outcome = (int)difference.verdict;
    }
    struct tally *tally = &instr_vec_last(&replay->routines).tallies[b];
    bool is_first = tally->outcomes[outcome]++ == 0;
    tally->largest_error = fmax(tally->largest_error, difference.error);
    replay->has_fault |= outcome >= BLAS_WRONG;
    if (!given.all && (outcome == BLAS_CORRECT || !is_first))
        return;

    char *call = blas_shape_text(&trial->shape);
    printf("%s: %s: %s: ", replay->backends.items[b].name, outcome_names[outcome], call);
    free(call);
    if (outcome == FAILED)
        puts(found->failure);
    else if (difference.in)
        printf("error %.2g in %s[%ld]\n", difference.error, difference.in->name,
               difference.found_at);
    else
        puts("equal");
    if (is_first && outcome != BLAS_CORRECT)
        write_reproducer(replay, b, trial, &difference, outcome);
}

static void count_time(struct replay *replay, size_t b, const struct blas_trial *trial,
                       const struct blas_attempt *attempt, double calls)
{
    struct tally *tally = &instr_vec_last(&replay->routines).tallies[b];
    tally->timed += attempt->ending == BLAS_RETURNED;
    tally->seconds += attempt->seconds * calls;
    if (attempt->ending == BLAS_FAILED && !given.check) {
        char *call = blas_shape_text(&trial->shape);
        printf("%s: failed: %s: %s\n", replay->backends.items[b].name, call, attempt->failure);
        free(call);
        replay->has_fault = true;
    }
}

static void replay_trial(struct replay *replay, const struct blas_trial *trial, double calls,
                         double seconds)
{
    const struct blas_entry *entry = trial->shape.entry;
    struct blas_attempt first = blas_trial_run(trial, &replay->libraries[0], given.time);
    bool is_checked = given.check && first.ending == BLAS_RETURNED;
    if (given.check && !is_checked)
        leave_out(replay, blas_title(entry),
                  first.ending == BLAS_ABSENT ? "the reference lacks it, so it is not checked"
                                              : "the reference refuses its arguments",
                  calls);
    if (is_checked || (given.time && (!given.check || first.ending == BLAS_ABSENT))) {
        if (replay->routines.count == 0 || instr_vec_last(&replay->routines).entry != entry)
            instr_vec_push(&replay->routines, {.entry = entry});
        struct routine *routine = &instr_vec_last(&replay->routines);
        routine->distinct++;
        routine->calls += calls;
        routine->recorded_seconds += seconds;
        count_time(replay, 0, trial, &first, calls);
        for (size_t b = 1; b < replay->backends.count; b++) {
            struct blas_attempt attempt = blas_trial_run(trial, &replay->libraries[b], given.time);
            count_time(replay, b, trial, &attempt, calls);
            if (is_checked && attempt.ending != BLAS_ABSENT)
                check(replay, b, trial, &first, &attempt);
            blas_attempt_free(&attempt);
        }
    }
    blas_attempt_free(&first);
}

static void replay_all(struct replay *replay, struct blas_store *store)
{
    sqlite3_stmt *rows = blas_store_prepare(
        store, "SELECT routine, arguments, total(calls), total(nanoseconds), count(*) OVER ()"
               " FROM sites s JOIN shapes h ON h.id = s.shape WHERE NOT internal OR ?"
               " GROUP BY routine, arguments ORDER BY routine, min(size), arguments");
    sqlite3_bind_int(rows, 1, given.internal);
    struct instr_progress progress;
    bool has_begun = false;
    while (blas_store_step(store, rows)) {
        if (!has_begun)
            instr_progress_begin(&progress, "Replaying", (uint64_t)sqlite3_column_int64(rows, 4));
        has_begun = true;
        const char *routine = blas_column_text(rows, 0);
        double calls = sqlite3_column_double(rows, 2);
        struct blas_shape shape;
        struct blas_trial trial;
        const char *obstacle = "this instr does not know it or its arguments";
        if (blas_shape_parse(&shape, routine, blas_column_text(rows, 1)))
            obstacle = blas_trial_plan(&trial, &shape, (uint64_t)given.seed);
        if (obstacle)
            leave_out(replay, routine, obstacle, calls);
        else
            replay_trial(replay, &trial, calls, sqlite3_column_double(rows, 3) * 1e-9);
        instr_progress_advance(&progress, 1);
    }
    if (has_begun)
        instr_progress_end(&progress);
}

static unsigned checked_count(const struct tally *tally)
{
    unsigned count = 0;
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        count += tally->outcomes[outcome];
    return count;
}

static void print_checks(const struct replay *replay, size_t b)
{
    static const struct instr_column columns[] = {{"Routine", .layout = INSTR_LEFT},
                                                  {.title = "Correct"},
                                                  {.title = "Perturbed"},
                                                  {.title = "Wrong"},
                                                  {.title = "Failed"},
                                                  {"Largest error", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns)};
    instr_vec_each (routine, &replay->routines) {
        const struct tally *tally = &routine->tallies[b];
        bool is_checked = checked_count(tally) > 0;
        instr_table_add(&table, instr_cell_text(blas_title(routine->entry)));
        for (int outcome = 0; outcome < OUTCOMES; outcome++)
            instr_table_add(&table, is_checked ? instr_cell_integer(tally->outcomes[outcome])
                                               : instr_cell_none(""));
        instr_table_add(
            &table, is_checked ? instr_cell_real(tally->largest_error, "%.2g", tally->largest_error)
                               : instr_cell_none("not in both libraries"));
    }
    putchar('\n');
    instr_print(stdout, INSTR_BOLD, "%s against %s", replay->backends.items[b].name,
                replay->backends.items[0].name);
    puts(", in distinct calls");
    instr_table_print(&table, stdout);
}

static bool is_complete(const struct routine *routine, size_t b)
{
    return routine->tallies[b].timed == routine->distinct;
}

static bool has_timed_any(const struct replay *replay, size_t b)
{
    instr_vec_each (routine, &replay->routines)
        if (is_complete(routine, b))
            return true;
    return false;
}

/* An infinite time stands for a backend that is out of the running. */
static struct instr_cell ranking_cell(const struct replay *replay, double seconds[MOST_BACKENDS])
{
    struct instr_text text = {0};
    for (size_t place = 0; place < replay->backends.count; place++) {
        size_t best = 0;
        for (size_t b = 1; b < replay->backends.count; b++)
            best = seconds[b] < seconds[best] ? b : best;
        if (isinf(seconds[best]))
            break;
        instr_text_printf(&text, "%s%s %s", place ? " < " : "", replay->backends.items[best].name,
                          instr_seconds_text(seconds[best]).text);
        seconds[best] = INFINITY;
    }
    return instr_cell_take(instr_text_take(&text));
}

static void print_times(const struct replay *replay)
{
    double totals[MOST_BACKENDS] = {0}, seconds[MOST_BACKENDS] = {0}, calls = 0, recorded = 0;
    bool has_gap = false;
    static const struct instr_column columns[] = {
        {"Routine", .layout = INSTR_LEFT},
        {.title = "Calls"},
        {.title = "Recorded"},
        {"Replayed, fastest first", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .header = INSTR_BOLD};
    instr_vec_each (routine, &replay->routines) {
        for (size_t b = 0; b < replay->backends.count; b++) {
            const struct tally *tally = &routine->tallies[b];
            seconds[b] = is_complete(routine, b) ? tally->seconds : INFINITY;
            totals[b] += is_complete(routine, b) ? tally->seconds : routine->recorded_seconds;
            has_gap |= !is_complete(routine, b);
        }
        calls += routine->calls;
        recorded += routine->recorded_seconds;
        instr_table_add(&table, instr_cell_text(blas_title(routine->entry)),
                        instr_cell_fixed(routine->calls, 0),
                        instr_cell_seconds(routine->recorded_seconds),
                        ranking_cell(replay, seconds));
    }
    for (size_t b = 0; b < replay->backends.count; b++)
        if (!has_timed_any(replay, b))
            totals[b] = INFINITY;
    instr_table_add(&table, instr_cell_text("Whole load"), instr_cell_fixed(calls, 0),
                    instr_cell_seconds(recorded), ranking_cell(replay, totals));
    putchar('\n');
    instr_table_print(&table, stdout);
    if (has_gap)
        puts("Where a backend lacks a routine or fails in it, the whole load counts the recorded "
             "time.");
}

static void print_report(const struct replay *replay)
{
    for (size_t b = 1; given.check && b < replay->backends.count; b++)
        print_checks(replay, b);
    if (given.time)
        print_times(replay);
    if (replay->obstacle_calls.count > 0)
        instr_print_heading(stdout, "Not replayed");
    for (uint32_t i = 0; i < replay->obstacle_calls.count; i++) {
        instr_print(stdout, INSTR_PLAIN, "%s", instr_keys_string(&replay->obstacles, i));
        double calls = replay->obstacle_calls.items[i];
        printf(" (%.0f call%s)\n", calls, calls == 1 ? "" : "s");
    }
}

/* A backend that the user named, and that none of the calls reached, has not passed. */
static void reject_unchecked(struct replay *replay)
{
    for (size_t b = 1; given.check && given.backends.count > 0 && b < replay->backends.count; b++) {
        unsigned checked = 0;
        instr_vec_each (routine, &replay->routines)
            checked += checked_count(&routine->tallies[b]);
        if (checked == 0) {
            instr_say("%s: none of the recorded calls could be checked on it",
                      replay->backends.items[b].name);
            replay->has_fault = true;
        }
    }
}

static int choose_backends(struct replay *replay, struct instr_error *err)
{
    blas_backends *chosen = &replay->backends, installed = blas_backends_installed();
    int rc = given.check ? blas_backends_add(chosen, given.reference, err) : 0;
    instr_vec_each (name, &given.backends)
        rc = rc < 0 ? rc : blas_backends_add(chosen, *name, err);
    instr_vec_each (backend, &installed)
        if (rc == 0 && given.backends.count == 0 &&
            !(given.check && strcmp(backend->blas, chosen->items[0].blas) == 0))
            rc = blas_backends_add(chosen, backend->name, err);
    blas_backends_free(&installed);
    if (rc == 0 && chosen->count <= given.check)
        return instr_fail(err, NULL, 0, "found no backend to try; give --backend=PATH");
    for (size_t b = 0; rc == 0 && b < chosen->count; b++)
        rc = blas_library_open(&replay->libraries[b], &chosen->items[b], err);
    return rc;
}

static const struct instr_option options[] = {
    {"check", 0, NULL, "Compare each backend's results with the reference's. The default.",
     .flag = &given.check},
    {"time", 0, NULL, "Rank the backends for each routine and for the whole load.",
     .flag = &given.time},
    {"backend", 0, "NAME",
     "A backend's name or path; may be repeated. Default: all that are installed.",
     .list = &given.backends},
    {"reference", 0, "NAME", "The backend that is taken to be right. Default: netlib.",
     .text = &given.reference},
    {"all", 0, NULL, "Print the verdict on every call, not only each routine's first faults.",
     .flag = &given.all},
    {"internal", 0, NULL, "With --check, also replay the calls that the library made to itself.",
     .flag = &given.internal},
    {"reproducers", 0, "DIRECTORY",
     "Where programs that show a fault go. Default: blas-reproducers.", .text = &given.directory},
    {"seed", 0, "N", "Of the random data. Default: 1.", .integer = &given.seed, .low = 0,
     .high = INT64_MAX},
    {0},
};

static const struct instr_cli cli = {
    .name = "instr blas replay",
    .usage = "DATABASE [--check] [--time] [OPTION]...",
    .description =
        "Makes each distinct recorded call again, with random data that is valid for it. "
        "A result is correct within rounding, perturbed while three digits hold, and "
        "else wrong. A crash fails that call only. The exit status is 1 if a call was "
        "wrong or failed.",
    .example = "instr blas replay calls.db --check --backend=./libmyblas.so\n"
               "instr blas replay calls.db --time",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
};

static int run(int argc, char **argv)
{
    instr_cli_parse(&cli, argc, argv);
    given.check |= !given.time;
    if (given.backends.count >= MOST_BACKENDS)
        instr_usage_error("--backend: at most %d", MOST_BACKENDS - 1);
    if (given.time && given.internal)
        instr_usage_error("--time with --internal would count the library's own calls twice");

    struct replay replay = {0};
    struct blas_store store;
    struct instr_error err;
    int rc = blas_store_open(&store, argv[0], &err);
    if (rc == 0 && (rc = choose_backends(&replay, &err)) == 0)
        replay_all(&replay, &store);
    if (blas_store_close(&store) < 0 || rc < 0) {
        rc = instr_error_print(&err);
    } else {
        print_report(&replay);
        fflush(stdout);
        reject_unchecked(&replay);
        rc = replay.has_fault ? INSTR_EXIT_FAILURE : INSTR_EXIT_DONE;
        if (!replay.has_fault)
            instr_say("next: instr blas run --backend=NAME -- PROGRAM");
    }
    blas_backends_free(&replay.backends);
    instr_vec_free(&replay.routines);
    instr_vec_free(&replay.obstacle_calls);
    instr_keys_free(&replay.obstacles);
    return rc;
}

const struct instr_command blas_replay_command = {
    "replay", "Check and rank backends on the stored calls.", run};
