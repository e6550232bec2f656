/* The parsers that are too small for a target of their own. The first byte picks one, and the rest
 * is its input. */
#include "common/cli.h"
#include "common/json.h"
#include "common/text.h"
#include "common/variables.h"
#include "measurement/counters/pmu.h"
#include "measurement/counters/wish.h"
#include "result/print.h"
#include "symbols/names.h"
#include "symbols/shorten.h"
#include "tools/blas/rule.h"
#include "tools/export/selection.h"
#include "symbols/linkage.h"
#include "tools/support/results.h"
#include "trace/write/identity.h"
#include "wrappers/omp/site.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

struct binary {
    const char *bytes;
    size_t size;
};

struct input {
    char *text; /* up to the first zero byte; a parser may change it */
    struct binary bytes;
};

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void ignore(const char *message)
{
    (void)message;
}

static void backend_rule(struct input input)
{
    struct blas_rule rule;
    if (blas_rule_parse(&rule, input.text, NULL))
        require(rule.smallest >= 0 && rule.smallest <= rule.largest);
}

static void ldd_report(struct input input)
{
    struct instr_linkage linkage;
    instr_linkage_parse(&linkage, input.text);
    require(linkage.libraries.count == 0 || instr_linkage_find(&linkage, ""));
    instr_linkage_free(&linkage);
}

static void numbers(struct input input)
{
    long long integer;
    double real;
    uint64_t bytes;
    require(!instr_parse_integer(input.text, -5, 99, &integer) || (integer >= -5 && integer <= 99));
    require(!instr_parse_double(input.text, &real) || isfinite(real));
    require(!instr_parse_size(input.text, &bytes) || bytes <= INT64_MAX);
    require(!instr_parse_seconds(input.text, &real) || real >= 0);
    double to;
    require(!instr_parse_stretch(input.text, &real, &to) || (real >= 0 && real < to));
    export_ranks ranks = {0};
    export_parse_ranks(input.text, &ranks);
    instr_vec_each (range, &ranks)
        require(range->first <= range->last);
    instr_vec_free(&ranks);
}

static void variable(struct input input)
{
    char *value = input.text;
    const char *name = strsep(&value, "=");
    if (!value || !instr_starts_with(name, "INSTR_"))
        return;
    /* Unlike setenv, this keeps no copy of each value. */
    char *entry = instr_format("%s=%s", name, value);
    putenv(entry);
    instr_variables_check(ignore);
    unsetenv(name);
    free(entry);
}

static void counter_names(struct input input)
{
    static struct instr_spec spec;
    if (spec.symbols.count == 0)
        require(instr_spec_load(&spec, NULL, NULL) == 0);
    struct instr_counter_wish wish = {
        .spec = &spec, .report = ignore, .whole_trees = input.bytes.size % 2};
    instr_counter_wish_add(&wish, input.text);
    instr_vec_free(&wish.counters);
}

static void names(struct input input)
{
    json_t *string = instr_json_text(input.text);
    char *json = json_dumps(string, JSON_ENCODE_ANY);
    require(json);
    free(json);
    json_decref(string);
    free(name_shorten(input.text, strlen(input.text)));
    char *start = instr_strndup(input.text, strlen(input.text) * 3 / 4);
    char **labels = name_labels((const char *[]){input.text, start}, 2);
    free(labels[0]);
    free(labels[1]);
    free((void *)labels);
    free(start);
    if (!instr_starts_with(input.text, "_Z")) /* those go to libiberty */
        free(instr_symbol_name(input.text, true));
}

static void pomp_site(struct input input)
{
    struct omp_site site;
    if (omp_site_parse(&site, input.text))
        require(site.kind && site.name && site.file);
}

static void findings(struct input input)
{
    struct cube *cube = cube_new();
    cube_set_member(cube, "instr.findings.json", input.bytes.bytes, input.bytes.size);
    json_t *report = instr_load_findings(cube);
    print_report_sections(stdout, report);
    json_decref(report);
    cube_free(cube);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap asks for these names */
_Noreturn void __real_exit(int status);
int __real_open(const char *path, int flags, ...);

static jmp_buf *instead_of_exit;
static const struct binary *instead_of_files;

_Noreturn void __wrap_exit(int status)
{
    if (instead_of_exit)
        longjmp(*instead_of_exit, 1);
    __real_exit(status);
}

int __wrap_open(const char *path, int flags, ...)
{
    if (instead_of_files) {
        int file = memfd_create("input", 0);
        require(pwrite(file, instead_of_files->bytes, instead_of_files->size, 0) >= 0);
        return file;
    }
    va_list arguments;
    va_start(arguments, flags);
    int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    return __real_open(path, flags, mode);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* One argument a line. */
static void command_line(struct input input)
{
    static bool flag;
    static const char *text;
    static long long integer;
    static double number;
    static instr_words list;
    static const struct instr_option options[] = {
        {"flag", 'f', .help = "", .flag = &flag},
        {"choice", 'c', "WHICH", "", .text = &text, .choices = "csv|json"},
        {"integer", 'i', "N", "", .integer = &integer, .high = 9},
        {"number", 0, "X", "", .number = &number},
        {"list", 'l', "WORD", "", .list = &list},
        {0},
    };
    const struct instr_cli cli = {"fuzz", "", "", "", options, 1, 3, input.bytes.size % 2};
    char *argv[32] = {"fuzz"};
    int argc = 1;
    for (char *rest = input.text; rest && argc + 1 < (int)INSTR_COUNT(argv);)
        argv[argc++] = strsep(&rest, "\n");

    static jmp_buf exited;
    instead_of_exit = &exited;
    if (setjmp(exited) == 0)
        require(instr_cli_parse(&cli, argc, argv) <= 3 && integer >= 0 && integer <= 9);
    instead_of_exit = NULL;
    instr_vec_free(&list);
}

/* The input stands for every file in /proc and /sys. */
static void kernel_files(struct input input)
{
    instead_of_files = &input.bytes;
    uint64_t start;
    char name[INSTR_IDENTITY_SIZE];
    instr_process_start(1, &start);
    instr_identify_boot(name);
    instr_pmu_state(INSTR_PMU_DIRECTORY);
    instead_of_files = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const parsers[256])(struct input) = {
        ['b'] = backend_rule, ['c'] = command_line,  ['f'] = findings, ['k'] = kernel_files,
        ['l'] = ldd_report,   ['m'] = counter_names, ['n'] = numbers,  ['p'] = pomp_site,
        ['s'] = names,        ['v'] = variable,
    };
    if (size == 0 || !parsers[data[0]])
        return -1;
    struct binary bytes = {(const char *)data + 1, size - 1};
    char *text = instr_strndup(bytes.bytes, bytes.size);
    parsers[data[0]]((struct input){text, bytes});
    free(text);
    return 0;
}
