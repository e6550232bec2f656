#include "tools/blas/trial.h"

#include "common/map.h"
#include "common/process.h"
#include "common/text.h"
#include "wrappers/blas/invoke.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ALIGNMENT = 64,
    TIMING_NANOSECONDS = 5000000,
    LEAST_REPETITIONS = 3,
    MOST_REPETITIONS = 200,
    PATIENCE_SECONDS = 60,
};

/* The head of an attempt's memory. */
struct report {
    bool has_returned;
    uint64_t nanoseconds;
};

static char type_of(const struct blas_entry *entry, const char *flags)
{
    if (strchr(flags, 'i'))
        return 'i';
    if (strchr(flags, 'r'))
        return blas_real_size(entry) == 4 ? 's' : 'd';
    return entry->precision;
}

static void add_operand(struct blas_trial *trial, const char *name, int argument,
                        struct array array)
{
    trial->operands[trial->operand_count++] =
        (struct blas_operand){name, argument, array, trial->bytes};
    trial->bytes += roundup((size_t)array_size(&array), ALIGNMENT) + ALIGNMENT;
}

/* Three copies must fit: the reference's, the backend's, and one to restore from. */
static double most_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 4;
}

static const char *plan_array(struct blas_trial *trial, unsigned index, uint64_t seed)
{
    const struct blas_shape *shape = &trial->shape;
    const struct blas_routine *routine = shape->entry->routine;
    const struct blas_argument *argument = &routine->arguments[index];
    const char *next = index + 1 < routine->argument_count ? argument[1].name : "";
    struct blas_extent extent = blas_shape_storage(shape, index);
    double step = instr_starts_with(next, "inc") ? fabs((double)blas_shape_get(shape, next, 1)) : 1;
    double stride = argument->kind == BLAS_MATRIX ? (double)blas_shape_get(shape, next, 0) : 0;
    if (extent.rows < 0 || extent.columns < 0 ||
        (argument->kind == BLAS_MATRIX && stride < extent.rows))
        return "its arguments are not valid";

    double length = strchr(argument->flags, 'p')    ? extent.rows * (extent.rows + 1) / 2
                    : argument->kind == BLAS_MATRIX ? stride * extent.columns
                                                    : (extent.rows - 1) * step + 1;
    if (length * blas_element_size(shape->entry) + (double)trial->bytes > most_bytes())
        return "it needs too much memory";
    bool is_row_major = blas_shape_get(shape, "layout", 'C') == 'R';
    struct array array = {
        .type = type_of(shape->entry, argument->flags),
        .rows = (long)extent.rows,
        .columns = (long)extent.columns,
        .step = (long)step,
        .stride = (long)stride,
        .length = (long)fmax(length, 1),
        .is_upper = (blas_shape_get(shape, "uplo", 'U') == 'U') != is_row_major,
        .seed = instr_hash(instr_hash(seed) + index),
    };
    memcpy(array.flags, argument->flags, sizeof argument->flags);
    add_operand(trial, argument->name, (int)index, array);
    return NULL;
}

static struct array one_output(char type)
{
    return (struct array){type, 1, 1, 1, 0, 1, "o", 0, 0};
}

const char *blas_trial_plan(struct blas_trial *trial, const struct blas_shape *shape, uint64_t seed)
{
    const struct blas_routine *routine = shape->entry->routine;
    *trial = (struct blas_trial){*shape, blas_size(routine, shape->values), .bytes = ALIGNMENT};
    if (blas_is_query(routine, shape->values))
        return "it only asks for the size of a workspace";
    if (!routine->extents)
        return "no valid data is known for it";
    if (blas_shape_get(shape, "info", 0) < 0)
        return "its arguments are not valid";
    for (unsigned i = 0; i < BLAS_MOST_INTEGERS; i++)
        if (shape->values[i] > INT32_MAX || shape->values[i] < -INT32_MAX)
            return "it needs 64-bit integers";

    for (unsigned i = 0; i < routine->argument_count; i++) {
        enum blas_kind kind = routine->arguments[i].kind;
        const char *obstacle =
            kind == BLAS_VECTOR || kind == BLAS_MATRIX ? plan_array(trial, i, seed) : NULL;
        if (obstacle)
            return obstacle;
        if (kind == BLAS_INFO)
            add_operand(trial, "info", (int)i, one_output('i'));
    }
    const char flags[] = {routine->result, '\0'};
    if (routine->result != '-')
        add_operand(trial, "result", -1,
                    one_output(routine->result == 'd' ? 'd' : type_of(shape->entry, flags)));
    return NULL;
}

void blas_trial_scalar(const struct blas_trial *trial, const struct blas_argument *argument,
                       double parts[2])
{
    int64_t recorded = blas_shape_get(&trial->shape, argument->name, BLAS_ANY_SCALAR);
    bool is_free = recorded == BLAS_ANY_SCALAR;
    /* A negative rcond means the machine's precision. */
    parts[0] = strcmp(argument->name, "rcond") == 0 ? -1 : is_free ? 0.625 : (double)recorded;
    parts[1] = is_free && blas_scalar_is_complex(trial->shape.entry, argument) ? -0.375 : 0;
}

/* The arguments of a call, and the values that they point to. */
struct frame {
    blas_word words[BLAS_MOST_WORDS];
    struct blas_floats floats;
    union {
        int32_t integer;
        char letter;
        float singles[2];
        double doubles[2];
    } cells[BLAS_MOST_WORDS];
    unsigned word_count, float_count, letter_count;
};

static void pass_scalar(struct frame *frame, const struct blas_trial *trial, unsigned index)
{
    const struct blas_entry *entry = trial->shape.entry;
    const struct blas_argument *argument = &entry->routine->arguments[index];
    double parts[2];
    blas_trial_scalar(trial, argument, parts);
    for (int part = 0; part < 2; part++)
        if (blas_real_size(entry) == sizeof(float))
            frame->cells[index].singles[part] = (float)parts[part];
        else
            frame->cells[index].doubles[part] = parts[part];
    if (entry->interface == BLAS_FORTRAN || blas_scalar_is_complex(entry, argument))
        frame->words[frame->word_count++] = (blas_word)&frame->cells[index];
    else
        memcpy(&frame->floats.registers[frame->float_count++], &frame->cells[index],
               sizeof(double));
}

static void pass_value(struct frame *frame, const struct blas_trial *trial, unsigned index)
{
    const struct blas_argument *argument = &trial->shape.entry->routine->arguments[index];
    int value = (int)blas_shape_get(&trial->shape, argument->name, 0);
    bool is_letter = argument->kind == BLAS_LETTER;
    if (trial->shape.entry->interface != BLAS_FORTRAN) {
        frame->words[frame->word_count++] =
            (blas_word)(is_letter ? blas_enum_of(argument->name, value) : value);
        return;
    }
    if (is_letter)
        frame->cells[index].letter = (char)value;
    else
        frame->cells[index].integer = value;
    frame->letter_count += is_letter;
    frame->words[frame->word_count++] = (blas_word)&frame->cells[index];
}

static void build_frame(struct frame *frame, const struct blas_trial *trial, char *memory)
{
    const struct blas_entry *entry = trial->shape.entry;
    const struct blas_operand *operand = trial->operands;
    *frame = (struct frame){0};
    if (entry->interface == BLAS_C_WITH_LAYOUT)
        frame->words[frame->word_count++] =
            (blas_word)blas_enum_of("layout", (int)blas_shape_get(&trial->shape, "layout", 'C'));
    for (unsigned i = 0; i < entry->routine->argument_count; i++) {
        enum blas_kind kind = entry->routine->arguments[i].kind;
        if (kind == BLAS_SCALAR)
            pass_scalar(frame, trial, i);
        else if (kind == BLAS_INTEGER || kind == BLAS_LETTER)
            pass_value(frame, trial, i);
        else
            frame->words[frame->word_count++] = (blas_word)(memory + operand++->offset);
    }
    while (frame->letter_count-- > 0)
        frame->words[frame->word_count++] = 1;
    if (instr_ends_with(entry->symbol, "_sub"))
        frame->words[frame->word_count++] = (blas_word)(memory + operand->offset);
}

static void keep_result(const struct blas_trial *trial, char *memory, blas_word word,
                        struct blas_floats floats)
{
    const struct blas_operand *result = &trial->operands[trial->operand_count - 1];
    if (result->argument >= 0 || instr_ends_with(trial->shape.entry->symbol, "_sub"))
        return;
#if defined(__aarch64__)
    /* Here the parts of a complex float come in two registers. */
    if (result->array.type == 'c')
        memcpy((char *)&floats + sizeof(float), &floats.registers[1], sizeof(float));
#endif
    memcpy(memory + result->offset, result->array.type == 'i' ? (void *)&word : (void *)&floats,
           (size_t)array_size(&result->array));
}

static uint64_t call_once(const struct blas_trial *trial, void *function, char *memory)
{
    struct frame frame;
    build_frame(&frame, trial, memory);
    uint64_t start = instr_monotonic_nanoseconds();
    blas_word word = blas_invoke(function, trial->shape.entry, frame.words, &frame.floats);
    uint64_t length = instr_monotonic_nanoseconds() - start;
    keep_result(trial, memory, word, frame.floats);
    return length;
}

static uint64_t cost_of_timing(void)
{
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < 16; i++) {
        uint64_t start = instr_monotonic_nanoseconds();
        uint64_t length = instr_monotonic_nanoseconds() - start;
        shortest = MIN(shortest, length);
    }
    return shortest;
}

static uint64_t time_calls(const struct blas_trial *trial, void *function, char *memory)
{
    char *inputs = memcpy(instr_alloc(trial->bytes, 1), memory, trial->bytes);
    uint64_t shortest = UINT64_MAX, begin = instr_monotonic_nanoseconds();
    for (int n = 0; n < MOST_REPETITIONS; n++) {
        uint64_t spent = instr_monotonic_nanoseconds() - begin;
        if (spent > (uint64_t)TIMING_NANOSECONDS * (n < LEAST_REPETITIONS ? 200 : 1) && n > 0)
            break;
        memcpy(memory, inputs, trial->bytes);
        uint64_t length = call_once(trial, function, memory);
        shortest = MIN(shortest, length);
    }
    free(inputs);
    uint64_t cost = cost_of_timing();
    return shortest > cost ? shortest - cost : 1;
}

struct errand {
    const struct blas_trial *trial;
    void *function;
    char *memory;
    bool is_timed;
};

static int attempt_here(void *data)
{
    const struct errand *errand = data;
    const struct blas_trial *trial = errand->trial;
    char *memory = errand->memory;
    /* What xerbla prints would land in the report, and a crash is no reason for a core file. */
    int nowhere = open("/dev/null", O_WRONLY);
    if (nowhere >= 0) {
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    struct blas_work work = blas_work_of(trial->shape.entry, trial->shape.values, trial->size);
    double flops = work.flops > 0 ? work.flops : work.bytes * (double)MIN(trial->size, 100000);
    alarm(PATIENCE_SECONDS + (unsigned)fmin(flops * 1e-7, 1e6));

    for (unsigned i = 0; i < trial->operand_count; i++)
        array_fill(&trial->operands[i].array, memory + trial->operands[i].offset);
    uint64_t nanoseconds =
        (errand->is_timed ? time_calls : call_once)(trial, errand->function, memory);
    *(struct report *)memory = (struct report){true, nanoseconds};
    return 0;
}

static int find_convention(void *library)
{
    struct blas_convention found = blas_convention_of(library);
    return 4 * found.wide_integers + 8 * found.hidden_results;
}

int blas_library_open(struct blas_library *library, const struct blas_backend *backend,
                      struct instr_error *err)
{
    *library = (struct blas_library){backend, .blas = dlopen(backend->blas, RTLD_LAZY)};
    if (library->blas && backend->lapack)
        library->lapack = dlopen(backend->lapack, RTLD_LAZY);
    if (!library->blas || (backend->lapack && !library->lapack))
        return instr_fail(err, NULL, 0, "%s", dlerror());

    /* Finding the convention calls the library, which may crash. */
    int status =
        instr_child_run(&(struct instr_child){.function = find_convention, .data = library->blas});
    if (status >= 0 && WIFEXITED(status))
        library->convention =
            (struct blas_convention){WEXITSTATUS(status) & 4, WEXITSTATUS(status) & 8};
    if (library->convention.wide_integers)
        return instr_fail(err, backend->blas, 0, "has 64-bit integers, which replay does not pass");
    return 0;
}

static void *function_for(const struct blas_library *library, const struct blas_entry *entry)
{
    if (library->convention.hidden_results && entry->returns_float &&
        entry->interface == BLAS_FORTRAN)
        return NULL;
    void *function = dlsym(library->blas, entry->symbol);
    return function || !library->lapack ? function : dlsym(library->lapack, entry->symbol);
}

static void explain_ending(struct blas_attempt *attempt, int status)
{
    if (!WIFSIGNALED(status))
        snprintf(attempt->failure, sizeof attempt->failure, "ended the process");
    else if (WTERMSIG(status) == SIGALRM)
        snprintf(attempt->failure, sizeof attempt->failure, "did not return");
    else
        snprintf(attempt->failure, sizeof attempt->failure, "crashed (%s)",
                 strsignal(WTERMSIG(status)));
}

struct blas_attempt blas_trial_run(const struct blas_trial *trial,
                                   const struct blas_library *library, bool is_timed)
{
    void *function = function_for(library, trial->shape.entry);
    if (!function)
        return (struct blas_attempt){.ending = BLAS_ABSENT};
    struct blas_attempt attempt = {.ending = BLAS_FAILED, .bytes = trial->bytes};
    attempt.memory =
        mmap(NULL, trial->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct errand errand = {trial, function, attempt.memory, is_timed};
    int status =
        attempt.memory == MAP_FAILED
            ? -1
            : instr_child_run(&(struct instr_child){.function = attempt_here, .data = &errand});
    if (status < 0)
        instr_out_of_memory();

    const struct report *report = (const struct report *)attempt.memory;
    if (status == 0 && report->has_returned) {
        attempt.ending = BLAS_RETURNED;
        attempt.seconds = (double)report->nanoseconds * 1e-9;
    } else {
        explain_ending(&attempt, status);
    }
    return attempt;
}

void blas_attempt_free(struct blas_attempt *attempt)
{
    if (attempt->memory)
        munmap(attempt->memory, attempt->bytes);
    attempt->memory = NULL;
}
