/* instr blas advise: what the program could do better, from the arguments of its own calls. */
#include "common/cli.h"
#include "common/keys.h"
#include "common/terminal.h"
#include "common/text.h"
#include "tools/blas/commands.h"
#include "tools/blas/shape.h"
#include "tools/blas/store.h"

enum {
    MASS_OF_CALLS = 10000,
    TINY_FLOPS = 1024,
    TINY_BYTES = 2048,
    CACHE_WAY = 4096, /* addresses this far apart share a set of the first-level cache */
    CACHE_WAYS = 8,
    CACHE_LINE = 64,
    /* With fewer flops for a byte, the host's memory is the limit, and it is faster than a link. */
    LEAST_INTENSITY = 4,
    LEAST_GAIN = 2,
};

enum topic { CHEAPER, TINY, COLLIDING, ACCELERATOR, TOPICS };

static const char *const headings[TOPICS] = {
    "A cheaper routine would do",
    "Masses of tiny calls",
    "Leading dimensions that collide in cache",
    "Large enough for an accelerator",
};

static struct {
    double link, device, latency;
    long long top;
} given = {25, 5000, 20, 10};

/* The calls of one shape from one place. */
struct group {
    struct blas_shape shape;
    const char *caller;
    double calls, seconds;
    struct blas_work work;
    int64_t size;
};

struct finding {
    enum topic topic;
    const char *routine;
    char *caller, *advice;
    double calls, seconds, device_seconds;
    int64_t smallest, largest;
};

struct findings {
    struct instr_keys keys;
    INSTR_VEC(struct finding) list;
};

/* Takes over `advice`. */
static struct finding *note(struct findings *findings, enum topic topic, const struct group *group,
                            char *advice)
{
    const char *routine = blas_title(group->shape.entry);
    char *key = instr_format("%d %s %s %s", topic, routine, advice, group->caller);
    uint32_t number = instr_keys_add_string(&findings->keys, key);
    free(key);
    if (number == findings->list.count)
        instr_vec_push(&findings->list, {topic, routine, instr_strdup(group->caller), advice,
                                         .smallest = group->size});
    else
        free(advice);
    struct finding *finding = &findings->list.items[number];
    finding->calls += group->calls;
    finding->seconds += group->seconds;
    finding->smallest = group->size < finding->smallest ? group->size : finding->smallest;
    finding->largest = group->size > finding->largest ? group->size : finding->largest;
    return finding;
}

static bool is(const struct blas_shape *shape, const char *routine)
{
    return strcmp(shape->entry->name + 1, routine) == 0;
}

static bool has(const struct blas_shape *shape, const char *argument, int64_t value)
{
    return blas_shape_get(shape, argument, value + 1) == value;
}

static char *instead(const struct blas_shape *shape, const char *reason, const char *real,
                     const char *complex)
{
    return instr_format("%s: use %c%s", reason, shape->entry->precision,
                        blas_is_complex(shape->entry) ? complex : real);
}

static char *cheaper_product(const struct blas_shape *shape)
{
    bool one_row = has(shape, "m", 1), one_column = has(shape, "n", 1);
    if (is(shape, "gemm") && one_row && one_column)
        return instead(shape, "with m = n = 1 it is a dot product", "dot", "dotu or its conjugate");
    if (is(shape, "gemm") && (one_row || one_column))
        return instead(shape, one_row ? "the result has one row" : "the result has one column",
                       "gemv", "gemv");
    if (is(shape, "gemm") && has(shape, "k", 1) && has(shape, "beta", 1))
        return instead(shape, "with k = 1 it is a rank-1 update", "ger", "geru or its conjugate");
    if (is(shape, "gemv") && (has(shape, "trans", 'N') ? one_row : one_column))
        return instead(shape, "with one result it is a dot product", "dot",
                       "dotu or its conjugate");
    if (is(shape, "gemv") && (one_row || one_column) && has(shape, "beta", 1))
        return instead(shape, "it adds a multiple of one vector", "axpy", "axpy");
    return NULL;
}

static char *cheaper(const struct blas_shape *shape)
{
    bool is_update = is(shape, "syrk") || is(shape, "herk");
    if (is_update && has(shape, "n", 1))
        return instead(shape, "with n = 1 it is a dot product", "dot",
                       is(shape, "herk") ? "dotc" : "dotu");
    if (is_update && has(shape, "k", 1) && has(shape, "beta", 1))
        return instead(shape, "with k = 1 it is a rank-1 update", "syr",
                       is(shape, "herk") ? "her" : "syr");
    if ((is(shape, "axpy") && has(shape, "alpha", 0)) ||
        (is(shape, "scal") && has(shape, "alpha", 1)))
        return instr_strdup("with this alpha it changes nothing: leave it out");

    static const char *const pairs[][2] = {
        {"symm", "symv"}, {"hemm", "hemv"}, {"trmm", "trmv"}, {"trsm", "trsv"}};
    for (size_t i = 0; i < INSTR_COUNT(pairs); i++)
        if (is(shape, pairs[i][0]) && has(shape, has(shape, "side", 'L') ? "n" : "m", 1))
            return instead(shape, "it works on one vector", pairs[i][1], pairs[i][1]);
    return cheaper_product(shape);
}

static void find_collisions(struct findings *findings, const struct group *group)
{
    const struct blas_shape *shape = &group->shape;
    const struct blas_routine *routine = shape->entry->routine;
    int element = blas_element_size(shape->entry);
    for (unsigned i = 1; i < routine->argument_count; i++) {
        const char *name = routine->arguments[i].name;
        int64_t leading = instr_starts_with(name, "ld") ? blas_shape_get(shape, name, 0) : 0;
        if (leading <= 0 || leading > INT32_MAX || leading * element % CACHE_WAY != 0)
            continue;
        double columns =
            routine->extents ? blas_shape_storage(shape, i - 1).columns : (double)group->size;
        if (columns > CACHE_WAYS)
            note(findings, COLLIDING, group,
                 instr_format("%s = %lld is a multiple of %d bytes, so a step along it stays in "
                              "one cache set: pad it to %lld",
                              name, (long long)leading, CACHE_WAY,
                              (long long)leading + CACHE_LINE / element));
    }
}

static void examine(struct findings *findings, const struct group *group)
{
    struct blas_work work = group->work;
    char *advice = group->size > 1 ? cheaper(&group->shape) : NULL;
    if (advice)
        note(findings, CHEAPER, group, advice);
    if (work.bytes > 0 && work.bytes <= TINY_BYTES && work.flops <= TINY_FLOPS)
        note(findings, TINY, group,
             instr_strdup("calling costs as much as computing: gather them into larger calls, or "
                          "write the loop in place"));
    if (!blas_is_query(group->shape.entry->routine, group->shape.values))
        find_collisions(findings, group);

    double on_device = group->calls * (given.latency * 1e-6 + work.bytes / (given.link * 1e9) +
                                       work.flops / (given.device * 1e9));
    double least_flops = given.latency * 1e3; /* what a slow core does during the latency */
    if (work.bytes > 0 && work.flops >= LEAST_INTENSITY * work.bytes && work.flops >= least_flops &&
        group->seconds >= LEAST_GAIN * on_device)
        note(findings, ACCELERATOR, group, instr_strdup(""))->device_seconds += on_device;
}

static void read_findings(struct findings *findings, struct blas_store *store)
{
    sqlite3_stmt *rows = blas_store_prepare(
        store, "SELECT routine, arguments, label, total(calls), total(nanoseconds) FROM sites s"
               " JOIN shapes h ON h.id = s.shape JOIN callers c ON c.id = s.caller"
               " WHERE NOT internal GROUP BY routine, arguments, label");
    while (blas_store_step(store, rows)) {
        struct group group = {.caller = blas_column_text(rows, 2),
                              .calls = sqlite3_column_double(rows, 3),
                              .seconds = sqlite3_column_double(rows, 4) * 1e-9};
        if (!blas_shape_parse(&group.shape, blas_column_text(rows, 0), blas_column_text(rows, 1)))
            continue; /* a routine that a later version knows */
        group.size = blas_size(group.shape.entry->routine, group.shape.values);
        group.work = blas_work_of(group.shape.entry, group.shape.values, group.size);
        examine(findings, &group);
    }
}

static int compare_findings(const void *left, const void *right)
{
    return INSTR_COMPARE(((const struct finding *)right)->seconds,
                         ((const struct finding *)left)->seconds);
}

static void print_finding(const struct finding *finding)
{
    instr_print(stdout, INSTR_PLAIN, "  %s from %s", finding->routine, finding->caller);
    printf(": %.0f call%s, %s, size %lld", finding->calls, finding->calls == 1 ? "" : "s",
           instr_seconds_text(finding->seconds).text, (long long)finding->smallest);
    if (finding->largest > finding->smallest)
        printf(" to %lld", (long long)finding->largest);
    fputs("\n      ", stdout);
    if (finding->topic == ACCELERATOR)
        printf("about %s there, with the operands moved for each call\n",
               instr_seconds_text(finding->device_seconds).text);
    else
        instr_print_wrapped(stdout, finding->advice, 6, instr_terminal_width(stdout));
}

static void print_topic(const struct findings *findings, enum topic topic)
{
    printf("%s%s%s%s\n", topic ? "\n" : "", instr_style(stdout, INSTR_BOLD), headings[topic],
           instr_style(stdout, INSTR_PLAIN));
    long long count = 0;
    instr_vec_each (finding, &findings->list)
        if (finding->topic == topic && (topic != TINY || finding->calls >= MASS_OF_CALLS) &&
            count++ < given.top)
            print_finding(finding);
    if (count == 0)
        puts("  none");
    if (count > given.top)
        printf("  and %lld more, which --top shows\n", count - given.top);
}

static int run(int argc, char **argv)
{
    const struct instr_option options[] = {
        {"top", 0, "N", "Show at most N findings of each kind. Default: 10.", .integer = &given.top,
         .low = 1, .high = INT32_MAX},
        {"link", 0, "GB/S", "The bandwidth to the accelerator. Default: 25.",
         .number = &given.link},
        {"device", 0, "GFLOP/S", "Its speed. Default: 5000.", .number = &given.device},
        {"latency", 0, "MICROSECONDS", "Its cost for each call. Default: 20.",
         .number = &given.latency},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr blas advise",
        .usage = "DATABASE [OPTION]...",
        .description = "Finds routines used where a cheaper one would do, masses of tiny calls, "
                       "leading dimensions that collide in cache, and calls that would repay a "
                       "transfer to an accelerator. The costliest come first.",
        .example = "instr blas advise calls.db --link=50",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);
    if (!(given.link > 0 && given.device > 0 && given.latency >= 0))
        instr_usage_error("--link and --device must be positive, and --latency not negative");

    struct instr_error err;
    struct blas_store store;
    struct findings findings = {0};
    if (blas_store_open(&store, argv[0], &err) == 0)
        read_findings(&findings, &store);
    int status = blas_store_close(&store) < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
    if (status == INSTR_EXIT_DONE) {
        instr_vec_sort(&findings.list, compare_findings);
        for (enum topic topic = 0; topic < TOPICS; topic++)
            print_topic(&findings, topic);
        printf("  (assuming %g GFlop/s, a link of %g GB/s, %g microseconds a call, and a gain of "
               "at least %dx)\n",
               given.device, given.link, given.latency, LEAST_GAIN);
        instr_command_say_next("instr blas replay --time", argv[0]);
    }
    instr_vec_each (finding, &findings.list) {
        free(finding->caller);
        free(finding->advice);
    }
    instr_vec_free(&findings.list);
    instr_keys_free(&findings.keys);
    return status;
}

const struct instr_command blas_advise_command = {"advise", "Find wasteful calls in a database.",
                                                  run};
