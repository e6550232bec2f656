/* instr blas record: runs a program, then moves its threads' logs into a database. */
#include "common/launcher.h"
#include "common/output.h"
#include "common/path.h"
#include "common/text.h"
#include "symbols/module.h"
#include "symbols/names.h"
#include "tools/blas/backends.h"
#include "tools/blas/commands.h"
#include "tools/blas/session.h"
#include "tools/blas/shape.h"
#include "tools/blas/store.h"

#include <inttypes.h>

/* A row for each event would cost more than all the rest of recording, so they go in by batches. */
enum { BATCH = 256, LONGEST_NUMBER = 20, LONGEST_EVENT = 3 * (LONGEST_NUMBER + 1) + 2 };

/* Beyond so many sites or shapes, the known ones are forgotten. */
enum { MOST_REMEMBERED = 100000 };

/* What calls have in common that differ only in time and in arbitrary scalars. */
struct site_key {
    struct blas_head head;
    uint64_t caller;
    struct blas_shape shape;
};

struct site {
    int64_t caller, shape, library, is_internal, calls, nanoseconds;
};

struct counts {
    uint8_t values, scalars;
};

struct recorder {
    struct blas_session session;
    struct blas_store store;
    sqlite3_stmt *add_batch, *add_scalar, *add_site, *add_shape, *add_caller, *add_thread;
    struct counts *counts; /* by entry */

    struct instr_keys site_keys, shapes, callers, processes;
    INSTR_VEC(struct site) sites;
    struct site_key key; /* of the latest call, and of last_site */
    uint32_t last_site;
    INSTR_VEC(struct instr_module *) modules; /* by the number of the path; opened on need */
    int64_t earlier_sites, earlier_shapes, threads, events, own_calls;
    char batch[BATCH * LONGEST_EVENT + 2]; /* a JSON array, not yet closed */
    size_t batch_length;
    int64_t batched;
};

static void prepare_statements(struct recorder *recorder)
{
    struct blas_store *store = &recorder->store;
    recorder->add_batch = blas_store_prepare(store, "INSERT INTO batches VALUES (?,?)");
    recorder->add_scalar = blas_store_prepare(store, "INSERT INTO scalars VALUES (?,?,?,?)");
    recorder->add_site = blas_store_prepare(store, "INSERT INTO sites VALUES (?,?,?,?,?,?,?,?)");
    recorder->add_shape = blas_store_prepare(store, "INSERT INTO shapes VALUES (?,?,?,?,?,?)");
    recorder->add_caller =
        blas_store_prepare(store, "INSERT INTO callers VALUES (?,?,?,?,?,nullif(?,0),?)");
    recorder->add_thread =
        blas_store_prepare(store, "INSERT INTO threads VALUES (?,?,?,nullif(?,-1),?)");
}

static void write_events(struct recorder *recorder)
{
    if (recorder->batched == 0)
        return;
    memcpy(recorder->batch + recorder->batch_length, "]", sizeof "]");
    blas_store_insert(&recorder->store, recorder->add_batch, "it",
                      recorder->events - recorder->batched + 1, recorder->batch);
    recorder->batched = 0;
    recorder->batch_length = 0;
}

/* Several times faster than printf. Returns the end. */
static char *put_number(char *at, uint64_t number, char after)
{
    char digits[LONGEST_NUMBER], *end = digits + LONGEST_NUMBER, *first = end;
    for (; number >= 100; number /= 100) {
        unsigned pair = number % 100;
        *--first = (char)('0' + pair % 10);
        *--first = (char)('0' + pair / 10);
    }
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    while (first < end)
        *at++ = *first++;
    *at++ = after;
    return at;
}

static void add_event(struct recorder *recorder, int64_t site, int64_t start, int64_t duration)
{
    char *at = recorder->batch + recorder->batch_length;
    *at++ = recorder->batched == 0 ? '[' : ',';
    *at++ = '[';
    at = put_number(at, (uint64_t)site, ',');
    at = put_number(at, (uint64_t)(start > 0 ? start : 0), ',');
    at = put_number(at, (uint64_t)duration, ']');
    recorder->batch_length = (size_t)(at - recorder->batch);
    if (++recorder->batched == BATCH)
        write_events(recorder);
}

static void write_sites(struct recorder *recorder)
{
    instr_vec_each (site, &recorder->sites) {
        blas_store_insert(&recorder->store, recorder->add_site, "iiiiiiii",
                          ++recorder->earlier_sites, recorder->threads + 1, site->caller,
                          site->shape, site->library, site->is_internal, site->calls,
                          site->nanoseconds);
        recorder->own_calls += site->is_internal ? 0 : site->calls;
    }
    recorder->sites.count = 0;
    instr_keys_free(&recorder->site_keys);
}

static size_t used_size(const struct recorder *recorder, const struct blas_shape *shape)
{
    return offsetof(struct blas_shape, values) +
           recorder->counts[shape->entry - blas_entries].values * sizeof *shape->values;
}

static int64_t shape_id(struct recorder *recorder, const struct blas_shape *shape)
{
    size_t known = recorder->shapes.list.count;
    if (known >= MOST_REMEMBERED) {
        recorder->earlier_shapes += (int64_t)known;
        instr_keys_free(&recorder->shapes);
        known = 0;
    }
    uint32_t number = instr_keys_add(&recorder->shapes, shape, used_size(recorder, shape));
    int64_t id = recorder->earlier_shapes + number + 1;
    if (number == known) {
        int64_t size = blas_size(shape->entry->routine, shape->values);
        struct blas_work work = blas_work_of(shape->entry, shape->values, size);
        char *arguments = blas_shape_json(shape);
        blas_store_insert(&recorder->store, recorder->add_shape, "ittidd", id,
                          blas_title(shape->entry), arguments, size, work.flops, work.bytes);
        free(arguments);
    }
    return id;
}

static int64_t module_id(struct recorder *recorder, const struct blas_log_view *log,
                         unsigned module)
{
    const char *path = blas_session_path(&recorder->session, log, module);
    return (int64_t)instr_keys_add_string(&recorder->session.paths, path) + 1;
}

static void add_caller(struct recorder *recorder, int64_t id, int64_t module, int64_t address)
{
    const char *path = instr_keys_string(&recorder->session.paths, (uint32_t)(module - 1));
    instr_vec_resize(&recorder->modules, recorder->session.paths.list.count);
    struct instr_module **opened = &recorder->modules.items[module - 1];
    if (!*opened)
        *opened = instr_module_open(path);
    /* The byte before a return address belongs to the call. */
    struct instr_code_place place = instr_module_find(*opened, (uint64_t)address - 1, false);
    char *function = place.symbol ? instr_symbol_name(place.symbol, place.is_fortran) : NULL;
    char *label = function && place.file ? instr_format("%s (%s:%" PRIu32 ")", function,
                                                        instr_path_base(place.file), place.line)
                  : function             ? instr_format("%s (%s)", function, instr_path_base(path))
                             : instr_format("%s+0x%" PRIx64, instr_path_base(path), address);
    blas_store_insert(&recorder->store, recorder->add_caller, "iiittit", id, module, address,
                      function, place.file, (int64_t)place.line, label);
    free(label);
    free(function);
}

static int64_t caller_id(struct recorder *recorder, const struct blas_log_view *log,
                         uint64_t caller)
{
    int64_t key[] = {module_id(recorder, log, (unsigned)(caller >> BLAS_OFFSET_BITS)),
                     (int64_t)(caller & (((uint64_t)1 << BLAS_OFFSET_BITS) - 1))};
    size_t known = recorder->callers.list.count;
    int64_t id = (int64_t)instr_keys_add(&recorder->callers, key, sizeof key) + 1;
    if ((size_t)id > known)
        add_caller(recorder, id, key[0], key[1]);
    return id;
}

static uint32_t site_number(struct recorder *recorder, const struct blas_log_view *log,
                            const struct site_key *key)
{
    size_t size = offsetof(struct site_key, shape) + used_size(recorder, &key->shape);
    if (recorder->sites.count >= MOST_REMEMBERED)
        write_sites(recorder);
    recorder->last_site = instr_keys_add(&recorder->site_keys, key, size);
    if (recorder->last_site == recorder->sites.count)
        instr_vec_push(&recorder->sites, {.caller = caller_id(recorder, log, key->caller),
                                          .shape = shape_id(recorder, &key->shape),
                                          .library = module_id(recorder, log, key->head.library),
                                          .is_internal = key->head.is_internal});
    return recorder->last_site;
}

/* A scalar of -1, 0 or 1 is part of the shape; any other gets a row. */
static void take_scalars(struct recorder *recorder, const struct blas_routine *routine,
                         const int64_t *stored, int8_t *classes)
{
    for (size_t i = 0, n = 0; i < routine->argument_count; i++) {
        if (routine->arguments[i].kind != BLAS_SCALAR)
            continue;
        double parts[2];
        memcpy(parts, stored + 2 * n, sizeof parts);
        bool is_special = parts[1] == 0 && (parts[0] == 0 || parts[0] == 1 || parts[0] == -1);
        classes[n++] = (int8_t)(is_special ? parts[0] : BLAS_ANY_SCALAR);
        if (!is_special)
            blas_store_insert(&recorder->store, recorder->add_scalar, "itdd", recorder->events,
                              routine->arguments[i].name, parts[0], parts[1]);
    }
}

static int64_t nanoseconds_at(const struct blas_session *session, uint64_t ticks)
{
    return (int64_t)((double)(int64_t)(ticks - session->start_ticks) *
                     session->nanoseconds_per_tick);
}

/* Makes the recorder's key that of `call`. Returns whether it was already. */
static bool take_key(struct recorder *recorder, const struct blas_call_record *call)
{
    struct site_key *key = &recorder->key;
    struct counts counts = recorder->counts[call->head.entry];
    bool is_same =
        memcmp(&key->head, &call->head, sizeof key->head) == 0 && key->caller == call->caller;
    key->head = call->head;
    key->caller = call->caller;
    key->shape.entry = &blas_entries[call->head.entry];
    for (unsigned i = 0; i < counts.values; i++) {
        is_same &= key->shape.values[i] == call->data[i];
        key->shape.values[i] = call->data[i];
    }
    int8_t scalars[BLAS_MOST_SCALARS] = {0};
    if (counts.scalars > 0)
        take_scalars(recorder, key->shape.entry->routine, call->data + counts.values, scalars);
    is_same &= memcmp(key->shape.scalars, scalars, sizeof scalars) == 0;
    memcpy(key->shape.scalars, scalars, sizeof scalars);
    return is_same;
}

static void add_call(struct recorder *recorder, const struct blas_log_view *log,
                     const struct blas_call_record *call)
{
    recorder->events++;
    bool is_repeated = take_key(recorder, call) && recorder->sites.count > 0;
    uint32_t number =
        is_repeated ? recorder->last_site : site_number(recorder, log, &recorder->key);
    int64_t start = nanoseconds_at(&recorder->session, call->start);
    int64_t end = nanoseconds_at(&recorder->session, call->end);
    int64_t duration = end > start ? end - start : 0;
    recorder->sites.items[number].calls++;
    recorder->sites.items[number].nanoseconds += duration;
    add_event(recorder, recorder->earlier_sites + number + 1, start, duration);
}

static void end_log(struct recorder *recorder, const struct blas_thread_record *thread)
{
    if (recorder->sites.count == 0)
        return;
    write_sites(recorder);
    uint64_t key[] = {thread->process_start, (uint64_t)thread->pid};
    int64_t process = instr_keys_add(&recorder->processes, key, sizeof key);
    blas_store_insert(&recorder->store, recorder->add_thread, "iiiii", ++recorder->threads, process,
                      (int64_t)thread->pid, (int64_t)thread->rank, (int64_t)thread->thread);
}

static int visit(void *data, const struct blas_log_view *log, const struct blas_head *head)
{
    struct recorder *recorder = data;
    if (!head)
        end_log(recorder, &log->thread);
    else if (head->type == BLAS_CALL)
        add_call(recorder, log, (const struct blas_call_record *)head);
    return recorder->store.has_failed ? -1 : 0;
}

static void finish(struct recorder *recorder, char **argv)
{
    struct blas_store *store = &recorder->store;
    const struct blas_session *session = &recorder->session;
    write_events(recorder);
    sqlite3_stmt *add_module = blas_store_prepare(store, "INSERT INTO modules VALUES (?,?)");
    for (uint32_t i = 0; i < session->paths.list.count; i++)
        blas_store_insert(store, add_module, "it", (int64_t)i + 1,
                          instr_keys_string(&session->paths, i));
    struct instr_text command = {0};
    for (char **word = argv; *word; word++) {
        instr_text_add(&command, word == argv ? "" : " ");
        instr_text_add_shell_word(&command, *word);
    }
    blas_store_insert(store, blas_store_prepare(store, "INSERT INTO run VALUES (?,?,?,?)"), "tiii",
                      command.data, (int64_t)session->status, (int64_t)session->nanoseconds,
                      (int64_t)!session->is_cut_short);
    instr_text_free(&command);
    blas_store_execute(store, "COMMIT");
}

static void count_arguments(struct recorder *recorder)
{
    recorder->counts = instr_alloc(blas_entry_count, sizeof *recorder->counts);
    for (unsigned e = 0; e < blas_entry_count; e++) {
        const struct blas_routine *routine = blas_entries[e].routine;
        recorder->counts[e].values = (uint8_t)blas_value_count(&blas_entries[e]);
        for (unsigned i = 0; i < routine->argument_count; i++)
            recorder->counts[e].scalars += routine->arguments[i].kind == BLAS_SCALAR;
    }
}

/* The database is opened only after the run, so that the program inherits nothing of it. */
static int record(struct recorder *recorder, const char *path, const instr_words *backends,
                  char **argv, struct instr_error *err)
{
    struct instr_output out;
    if (instr_output_open(&out, path, err) < 0)
        return -1;
    int rc = out.temporary ? blas_session_run(&recorder->session, BLAS_RECORD, backends, argv, err)
                           : instr_fail(err, path, 0, "a database must be a regular file");
    if (rc == 0 && (rc = blas_store_create(&recorder->store, out.temporary, path, err)) == 0) {
        count_arguments(recorder);
        prepare_statements(recorder);
        if ((rc = blas_session_read(&recorder->session, visit, recorder, err)) == 0)
            finish(recorder, argv);
    }
    if (blas_store_close(&recorder->store) == 0 && rc == 0)
        return instr_output_commit(&out, err);
    instr_output_discard(&out);
    return -1;
}

static void release(struct recorder *recorder)
{
    instr_vec_each (module, &recorder->modules)
        if (*module)
            instr_module_close(*module);
    instr_vec_free(&recorder->modules);
    instr_keys_free(&recorder->site_keys);
    instr_keys_free(&recorder->shapes);
    instr_keys_free(&recorder->callers);
    instr_keys_free(&recorder->processes);
    instr_vec_free(&recorder->sites);
    free(recorder->counts);
    blas_session_end(&recorder->session);
}

static int run(int argc, char **argv)
{
    instr_words backends = {0};
    const char *output = "calls.db";
    const struct instr_option options[] = {
        {"output", 'o', "FILE",
         "The database. Default: calls.db. After mpirun, each rank adds its number to the name.",
         .text = &output},
        BLAS_BACKEND_OPTION(&backends),
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr blas record",
        .usage = "[OPTION]... -- PROGRAM [ARGUMENT]...",
        .description = "Runs a program and stores every call of its threads and child processes in "
                       "SQLite: scalar arguments, start, end and caller. Until it ends, the calls "
                       "wait in TMPDIR or /var/tmp. The exit status is the program's.",
        .example = "instr blas record -o calls.db -- octave cg.m\n"
                   "instr blas record -o calls.db -- mpirun -n 4 ./solver",
        .options = options,
        .min_operands = 1,
        .max_operands = -1,
        .runs_program = true,
    };
    instr_cli_parse(&cli, argc, argv);

    struct recorder recorder = {0};
    struct instr_error err;
    char *path = blas_path_for_rank(output);
    int rc = record(&recorder, path, &backends, argv, &err);
    if (rc == 0)
        blas_session_explain(&recorder.session);
    if (rc == 0 && instr_launcher().rank <= 0) {
        instr_say("stored %" PRId64 " calls of the program and %" PRId64 " inside the library",
                  recorder.own_calls, recorder.events - recorder.own_calls);
        instr_command_say_next("instr blas advise", path);
    }
    int status = rc < 0 ? instr_error_print(&err) : recorder.session.status;
    release(&recorder);
    free(path);
    instr_vec_free(&backends);
    return status;
}

const struct instr_command blas_record_command = {"record", "Store every call in a database.", run};
