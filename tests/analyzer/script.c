#include "tests/analyzer/script.h"

#include "common/keys.h"
#include "common/text.h"
#include "tests/generator/writer.h"
#include "trace/format/script.h"
#include "trace/seal/recover.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

enum { MAX_RANKS = 64, TICKS_PER_MILLISECOND = 1000000 };

struct actor {
    struct writer_process *process;
    struct instr_keys names; /* of what has been defined */
    INSTR_VEC(uint32_t) ids;
};

struct script {
    struct actor ranks[MAX_RANKS];
    uint32_t size;
    uint32_t first_remote; /* the rank at which the world is split into an inter-communicator */

    /* Of the line at hand. */
    struct actor *actor;
    uint32_t thread;
    uint64_t time;
    INSTR_VEC(uint32_t) stack;
    INSTR_VEC(struct instr_attribute) attributes;
};

static const struct {
    const char *pattern;
    uint8_t paradigm, role;
} region_kinds[] = {
    {"MPI_@(*[Ss]end*|*[Rr]ecv|*[Pp]robe)", INSTR_PARADIGM_MPI, INSTR_ROLE_POINT2POINT},
    {"MPI_Barrier", INSTR_PARADIGM_MPI, INSTR_ROLE_BARRIER},
    {"MPI_*[Aa]ll@(reduce|toallv)", INSTR_PARADIGM_MPI, INSTR_ROLE_COLL_ALL2ALL},
    {"MPI_@(N|In)eighbor_*", INSTR_PARADIGM_MPI, INSTR_ROLE_COLL_ALL2ALL},
    {"MPI_Bcast", INSTR_PARADIGM_MPI, INSTR_ROLE_COLL_ONE2ALL},
    {"MPI_Reduce", INSTR_PARADIGM_MPI, INSTR_ROLE_COLL_ALL2ONE},
    {"MPI_@(Put|Get)", INSTR_PARADIGM_MPI, INSTR_ROLE_RMA},
    {"MPI_*", INSTR_PARADIGM_MPI, INSTR_ROLE_FUNCTION},
    {"omp:parallel*", INSTR_PARADIGM_OPENMP, INSTR_ROLE_PARALLEL},
    {"omp:barrier", INSTR_PARADIGM_OPENMP, INSTR_ROLE_BARRIER},
    {"omp:implicit", INSTR_PARADIGM_OPENMP, INSTR_ROLE_IMPLICIT_BARRIER},
    {"omp:critical", INSTR_PARADIGM_OPENMP, INSTR_ROLE_CRITICAL},
    {"omp:taskwait", INSTR_PARADIGM_OPENMP, INSTR_ROLE_TASK_WAIT},
    {"omp:task", INSTR_PARADIGM_OPENMP, INSTR_ROLE_TASK},
    {"pthread_*", INSTR_PARADIGM_PTHREAD, INSTR_ROLE_WRAPPER},
    {"@(cu|cuda)[A-Z]*", INSTR_PARADIGM_CUDA, INSTR_ROLE_WRAPPER},
    {"hip[A-Z]*", INSTR_PARADIGM_HIP, INSTR_ROLE_WRAPPER},
    {"cl[A-Z]*", INSTR_PARADIGM_OPENCL, INSTR_ROLE_WRAPPER},
    {"acc_*", INSTR_PARADIGM_OPENACC, INSTR_ROLE_FUNCTION},
    {"open", INSTR_PARADIGM_NONE, INSTR_ROLE_FILE_IO_METADATA},
    {"@(read|write|fsync)", INSTR_PARADIGM_NONE, INSTR_ROLE_FILE_IO},
    {"py_*", INSTR_PARADIGM_SAMPLING, INSTR_ROLE_FUNCTION},
    {"(*)", INSTR_PARADIGM_NONE, INSTR_ROLE_CODE},
    {"*", INSTR_PARADIGM_COMPILER, INSTR_ROLE_FUNCTION},
};

static uint32_t define_once(struct script *script, const char *key,
                            struct instr_definition definition)
{
    struct actor *actor = script->actor;
    uint32_t number = instr_keys_add_string(&actor->names, key);
    if (number == actor->ids.count)
        instr_vec_push(&actor->ids, writer_define(actor->process, definition));
    return actor->ids.items[number];
}

static uint32_t region_id(struct script *script, const char *name)
{
    size_t kind = 0;
    while (fnmatch(region_kinds[kind].pattern, name, FNM_EXTMATCH) != 0)
        kind++;
    bool is_mpi = region_kinds[kind].paradigm == INSTR_PARADIGM_MPI;
    struct instr_region_def region = {.name = name,
                                      .file = is_mpi ? "MPI" : "app.c",
                                      .begin_line = !is_mpi,
                                      .role = region_kinds[kind].role,
                                      .paradigm = region_kinds[kind].paradigm};
    if (region.paradigm == INSTR_PARADIGM_SAMPLING) {
        region.description = INSTR_SCRIPT_FUNCTION;
        region.file = strstr(name, "numpy") ? "/site-packages/numpy.py" : "app.py";
    }
    return define_once(script, name, (struct instr_definition){INSTR_DEF_REGION, .region = region});
}

static uint32_t world_id(struct script *script)
{
    return define_once(script, " world",
                       (struct instr_definition){INSTR_DEF_COMM, .comm.form = INSTR_COMM_WORLD});
}

static uint32_t inter_id(struct script *script)
{
    uint32_t ranks[MAX_RANKS], split = script->first_remote;
    for (uint32_t i = 0; i < script->size; i++)
        ranks[i] = i;
    struct instr_comm_def comm = {.form = INSTR_COMM_INTER,
                                  .parent = INSTR_NO_ID,
                                  .members = {split, ranks},
                                  .remote_members = {script->size - split, ranks + split}};
    return define_once(script, " inter", (struct instr_definition){INSTR_DEF_COMM, .comm = comm});
}

static uint32_t window_id(struct script *script)
{
    return define_once(
        script, " window",
        (struct instr_definition){INSTR_DEF_WINDOW, .window.comm = world_id(script)});
}

enum { MAX_DIGITS = 10 };

/* Members are written as one digit each. */
static uint32_t read_digits(const char *digits, uint32_t *items)
{
    uint32_t count = 0;
    for (; isdigit((unsigned char)digits[count]) && count < MAX_DIGITS; count++)
        items[count] = digits[count] - '0';
    return count;
}

/* The first member is the rank itself. */
static struct instr_definition neighbors(struct script *script, const char *name,
                                         const char *digits)
{
    uint32_t items[MAX_DIGITS] = {0}, count = read_digits(digits, items);
    struct instr_comm_def comm = {.form = INSTR_COMM_INTRA,
                                  .parent = world_id(script),
                                  .ordinal = strlen(name),
                                  .leader = items[0],
                                  .members = {count, items}};
    uint32_t id =
        define_once(script, name, (struct instr_definition){INSTR_DEF_COMM, .comm = comm});
    return (struct instr_definition){INSTR_DEF_COMM_NAME, .comm_name = {id, name}};
}

/* A team of threads, or a group of ranks. */
static uint32_t members_id(struct script *script, unsigned kind, const char *digits)
{
    uint32_t items[MAX_DIGITS], count = read_digits(digits, items);
    struct instr_definition definition = {kind, .group = {count, items}};
    if (kind == INSTR_DEF_TEAM)
        definition.team = (struct instr_team_def){INSTR_NO_ID, {count, items}};
    char key[32];
    snprintf(key, sizeof key, " %u %.*s", kind, (int)count, digits);
    return define_once(script, key, definition);
}

static void emit(struct script *script, struct instr_record record)
{
    struct writer_thread *thread = writer_thread(script->actor->process, script->thread);
    const uint8_t *end =
        instr_encode_attributed(writer_cursor(thread), script->time, &record,
                                script->attributes.items, script->attributes.count);
    writer_advance(thread, end, script->time);
    script->attributes.count = 0;
}

/* The fields: W communicator, N window, F file, n non-blocking, C contingent, and from the next
 * argument: p peer, t tag or order, r request or sequence, l lock, o operation, T team, G group, s
 * stop time, x type of lock.
 */
static const struct {
    const char *word, *fields;
    uint8_t kind;
} records[] = {
    {"send", "Wpt", INSTR_RECORD_MPI_SEND},
    {"recv", "Wpt", INSTR_RECORD_MPI_RECV},
    {"isend", "Wptr", INSTR_RECORD_MPI_ISEND},
    {"sent", "r", INSTR_RECORD_MPI_ISEND_COMPLETE},
    {"post", "r", INSTR_RECORD_MPI_IRECV_REQUEST},
    {"irecv", "Wptr", INSTR_RECORD_MPI_IRECV},
    {"cancelled", "r", INSTR_RECORD_MPI_REQUEST_CANCELLED},
    {"begin", "", INSTR_RECORD_MPI_COLLECTIVE_BEGIN},
    {"end", "Wop", INSTR_RECORD_MPI_COLLECTIVE_END},
    {"istart", "r", INSTR_RECORD_NON_BLOCKING_COLLECTIVE_REQUEST},
    {"iend", "Wopr", INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE},
    {"rma-begin", "", INSTR_RECORD_RMA_COLLECTIVE_BEGIN},
    {"rma-end", "No", INSTR_RECORD_RMA_COLLECTIVE_END},
    {"sync", "NG", INSTR_RECORD_RMA_GROUP_SYNC},
    {"put", "Np", INSTR_RECORD_RMA_PUT},
    {"get", "Npr", INSTR_RECORD_RMA_GET},
    {"rma-done", "Nr", INSTR_RECORD_RMA_OP_COMPLETE_NON_BLOCKING},
    {"lock", "Npx", INSTR_RECORD_RMA_REQUEST_LOCK},
    {"unlock", "Np", INSTR_RECORD_RMA_RELEASE_LOCK},
    {"opened", "F", INSTR_RECORD_IO_CREATE_HANDLE},
    {"io", "Fnr", INSTR_RECORD_IO_OPERATION_BEGIN},
    {"io-end", "Fr", INSTR_RECORD_IO_OPERATION_COMPLETE},
    {"fork", "", INSTR_RECORD_THREAD_FORK},
    {"join", "", INSTR_RECORD_THREAD_JOIN},
    {"team", "T", INSTR_RECORD_THREAD_TEAM_BEGIN},
    {"team-end", "T", INSTR_RECORD_THREAD_TEAM_END},
    {"acquire", "lt", INSTR_RECORD_THREAD_ACQUIRE_LOCK},
    {"release", "lt", INSTR_RECORD_THREAD_RELEASE_LOCK},
    {"spawn", "Tt", INSTR_RECORD_THREAD_TASK_CREATE},
    {"switch", "Tt", INSTR_RECORD_THREAD_TASK_SWITCH},
    {"complete", "Tt", INSTR_RECORD_THREAD_TASK_COMPLETE},
    {"create", "Cr", INSTR_RECORD_THREAD_CREATE},
    {"thread", "Cr", INSTR_RECORD_THREAD_BEGIN},
    {"thread-end", "Cr", INSTR_RECORD_THREAD_END},
    {"joined", "Cr", INSTR_RECORD_THREAD_WAIT},
    {"flush", "s", INSTR_RECORD_BUFFER_FLUSH},
};

static uint64_t ticks_of(const char *milliseconds)
{
    return (uint64_t)(strtod(milliseconds, NULL) * TICKS_PER_MILLISECOND + 0.5);
}

static uint8_t operation_of(const char *name)
{
    return instr_starts_with(name, "allreduce")   ? INSTR_OP_ALLREDUCE
           : instr_starts_with(name, "alltoallv") ? INSTR_OP_ALLTOALLV
           : instr_starts_with(name, "bcast")     ? INSTR_OP_BCAST
           : instr_starts_with(name, "reduce")    ? INSTR_OP_REDUCE
           : instr_starts_with(name, "create")    ? INSTR_OP_CREATE_HANDLE
                                                  : INSTR_OP_BARRIER;
}

/* Moves to the argument after the next colon, and returns it. */
static const char *next_argument(const char **at)
{
    *at += strcspn(*at, ":");
    return *at += **at == ':';
}

static uint32_t next_number(const char **at)
{
    return (uint32_t)strtol(next_argument(at), NULL, 10);
}

static void fill_field(struct script *script, struct instr_record *record, char field,
                       const char **at)
{
    switch (field) {
    case 'W':
        record->comm = script->first_remote ? inter_id(script) : world_id(script);
        break;
    case 'N':
        record->window = window_id(script);
        break;
    case 'F':
        record->file = define_once(
            script, " file",
            (struct instr_definition){INSTR_DEF_FILE, .file = {world_id(script), 0, "file"}});
        break;
    case 'n':
        record->operation = INSTR_IO_WRITE;
        record->flags = INSTR_IO_NON_BLOCKING | INSTR_IO_COLLECTIVE;
        break;
    case 'C':
        record->comm = define_once(script, " threads",
                                   (struct instr_definition){.kind = INSTR_DEF_CONTINGENT});
        break;
    case 'T':
        record->comm = members_id(script, INSTR_DEF_TEAM, next_argument(at));
        break;
    case 'G':
        record->group = members_id(script, INSTR_DEF_GROUP, next_argument(at));
        break;
    case 'p':
    case 'l':
        record->peer = next_number(at);
        break;
    case 't':
        record->tag = next_number(at);
        break;
    case 'r':
        record->request = next_number(at);
        break;
    case 'o':
        record->operation = operation_of(next_argument(at));
        break;
    case 'x':
        record->lock_type = *next_argument(at) == 's' ? INSTR_LOCK_SHARED : INSTR_LOCK_EXCLUSIVE;
        break;
    case 's':
        record->stop_time = ticks_of(next_argument(at));
        break;
    }
}

/* On an inter-communicator, a root of -2 is MPI_ROOT and -3 is MPI_PROC_NULL. */
static void set_bytes(const struct script *script, struct instr_record *record)
{
    record->bytes = record->bytes_received = record->operation == INSTR_OP_BARRIER ? 0 : 8;
    if (record->operation != INSTR_OP_BCAST && record->operation != INSTR_OP_REDUCE)
        return;
    bool takes_part = record->root != INSTR_ROOT_THIS_GROUP;
    uint32_t self =
        script->first_remote ? INSTR_ROOT_SELF : (uint32_t)(script->actor - script->ranks);
    bool sends = (record->root == self) == (record->operation == INSTR_OP_BCAST);
    record->bytes = takes_part && sends ? 8 : 0;
    record->bytes_received = takes_part && !sends ? 8 : 0;
}

static bool is_word(const char *token, const char *word)
{
    return strcspn(token, ":") == strlen(word) && instr_starts_with(token, word);
}

static bool take_record(struct script *script, const char *token)
{
    for (size_t i = 0; i < INSTR_COUNT(records); i++) {
        if (!is_word(token, records[i].word))
            continue;
        struct instr_record record = {.kind = records[i].kind, .paradigm = INSTR_PARADIGM_OPENMP};
        for (const char *field = records[i].fields; *field; field++)
            fill_field(script, &record, *field, &token);
        set_bytes(script, &record);
        emit(script, record);
        return true;
    }
    return false;
}

/* got:PATH:BYTES, wrote:PATH:BYTES and synced:PATH are whole operations; handle:PATH opens. */
static bool take_file_call(struct script *script, const char *token)
{
    static const char *const words[] = {"got", "wrote", "synced", "handle"};
    struct instr_record record = {.kind = INSTR_RECORD_IO_OPERATION_BEGIN};
    while (!is_word(token, words[record.operation]))
        if (++record.operation == INSTR_COUNT(words))
            return false;
    const char *name = next_argument(&token);
    char *path = instr_strndup(name, strcspn(name, ":"));
    record.file = define_once(
        script, path, (struct instr_definition){INSTR_DEF_DESCRIPTOR, .descriptor.path = path});
    free(path);
    record.bytes = next_number(&token);
    if (record.operation > INSTR_IO_FLUSH) {
        record = (struct instr_record){INSTR_RECORD_IO_CREATE_HANDLE, .file = record.file};
    } else {
        emit(script, record);
        record.kind = INSTR_RECORD_IO_OPERATION_COMPLETE;
    }
    emit(script, record);
    return true;
}

static void attach(struct script *script, uint32_t id, uint8_t type, uint64_t value)
{
    instr_vec_push(&script->attributes, (struct instr_attribute){id, type, value});
}

static bool take_attribute(struct script *script, const char *token)
{
    if (is_word(token, "polls")) {
        attach(script, INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, next_number(&token));
        attach(script, INSTR_ATTRIBUTE_POLL_TICKS, INSTR_TYPE_UINT64,
               ticks_of(next_argument(&token)));
    } else if (is_word(token, "visits")) {
        attach(script, INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, next_number(&token));
    } else if (is_word(token, "probed")) {
        attach(script, INSTR_ATTRIBUTE_COMM, INSTR_TYPE_COMM, world_id(script));
        attach(script, INSTR_ATTRIBUTE_PEER, INSTR_TYPE_UINT32, next_number(&token));
        attach(script, INSTR_ATTRIBUTE_TAG, INSTR_TYPE_UINT32, next_number(&token));
    } else if (is_word(token, "among")) {
        attach(script, INSTR_ATTRIBUTE_COMM, INSTR_TYPE_COMM, world_id(script));
        if (strchr(token, ':')) /* the number of a file */
            attach(script, INSTR_ATTRIBUTE_TAG, INSTR_TYPE_UINT32, next_number(&token));
    } else if (is_word(token, "unfinished")) {
        attach(script, INSTR_ATTRIBUTE_UNFINISHED, INSTR_TYPE_UINT32, next_number(&token));
        attach(script, INSTR_ATTRIBUTE_COMM, INSTR_TYPE_COMM, world_id(script));
    } else if (is_word(token, "line")) {
        const char *key = token;
        struct instr_definition site = {INSTR_DEF_CALLSITE,
                                        .callsite = {.file = "app.c", .line = next_number(&token)}};
        attach(script, INSTR_ATTRIBUTE_CALLSITE, INSTR_TYPE_CALLSITE,
               define_once(script, key, site));
    } else if (is_word(token, "flops")) {
        attach(script, INSTR_ATTRIBUTE_FLOPS, INSTR_TYPE_DOUBLE,
               instr_double_bits(next_number(&token)));
    } else {
        return false;
    }
    return true;
}

/* cores:OBSERVED:RUNNING:WAITING:AFFINITY */
static struct instr_definition core_use(const struct script *script, const char *token)
{
    struct instr_definition fact = {INSTR_DEF_CORE_USE, .core_use.thread = script->thread};
    fact.core_use.use.observed = ticks_of(next_argument(&token));
    fact.core_use.use.running = ticks_of(next_argument(&token));
    fact.core_use.use.waiting = ticks_of(next_argument(&token));
    fact.core_use.use.affinity = next_argument(&token);
    return fact;
}

/* placed:RUNNING:HOST_CORES:QUOTA:LAUNCHER, where a variable that pins may replace the launcher. */
static struct instr_definition placement(const char *token)
{
    struct instr_definition fact = {.kind = INSTR_DEF_PLACEMENT};
    fact.placement.running = ticks_of(next_argument(&token));
    fact.placement.host_cores = next_number(&token);
    fact.placement.quota = next_number(&token);
    const char *name = next_argument(&token);
    *(isupper((unsigned char)*name) ? &fact.placement.pinning : &fact.placement.launcher) = name;
    return fact;
}

static bool take_fact(struct script *script, const char *token)
{
    struct instr_definition fact;
    if (is_word(token, "throttled"))
        fact = (struct instr_definition){INSTR_DEF_THROTTLED,
                                         .throttled = {region_id(script, next_argument(&token))}};
    else if (is_word(token, "killed")) /* the ending that a later one does not replace */
        fact = (struct instr_definition){INSTR_DEF_END, .end = {.how = INSTR_ENDED_ABORT}};
    else if (is_word(token, "sources"))
        fact = neighbors(script, INSTR_SOURCES_COMM, next_argument(&token));
    else if (is_word(token, "destinations"))
        fact = neighbors(script, INSTR_DESTINATIONS_COMM, next_argument(&token));
    else if (is_word(token, "cores"))
        fact = core_use(script, token);
    else if (is_word(token, "placed"))
        fact = placement(token);
    else if (is_word(token, "event-cost"))
        fact = (struct instr_definition){
            INSTR_DEF_METADATA, .metadata = {INSTR_META_EVENT_COST, next_argument(&token)}};
    else if (is_word(token, "program"))
        fact = (struct instr_definition){INSTR_DEF_METADATA,
                                         .metadata = {INSTR_META_PROGRAM, next_argument(&token)}};
    else
        return false;
    writer_define(script->actor->process, fact);
    return true;
}

static void take_token(struct script *script, const char *token)
{
    char *end;
    if (instr_ends_with(token, ":")) {
        script->actor = &script->ranks[strtoul(token, &end, 10)];
        script->thread = *end == '.' ? strtoul(end + 1, NULL, 10) : 0;
    } else if (isdigit((unsigned char)*token)) {
        script->time = ticks_of(token);
    } else if (is_word(token, "inter")) {
        script->first_remote = next_number(&token);
    } else if (*token == '+') {
        instr_vec_push(&script->stack, region_id(script, token + 1));
        emit(script, (struct instr_record){.kind = INSTR_RECORD_ENTER,
                                           .region = instr_vec_last(&script->stack)});
    } else if (*token == '-' && (token[1] || script->stack.count > 0)) {
        uint32_t region = token[1] ? region_id(script, token + 1) : instr_vec_last(&script->stack);
        script->stack.count -= script->stack.count > 0;
        emit(script, (struct instr_record){.kind = INSTR_RECORD_LEAVE, .region = region});
    } else if (!take_record(script, token) && !take_file_call(script, token) &&
               !take_attribute(script, token) && !take_fact(script, token)) {
        instr_say("cannot take '%s'", token);
        exit(INSTR_EXIT_USAGE);
    }
}

static uint32_t count_ranks(const char *text)
{
    uint32_t size = 1;
    for (const char *line = text; line; line = strchr(line + 1, '\n')) {
        char *end;
        uint32_t rank = strtoul(line, &end, 10);
        if (*end == ':' && rank >= size && rank < MAX_RANKS)
            size = rank + 1;
    }
    return size;
}

void script_write(const char *text, const char *directory)
{
    char experiment[PATH_MAX];
    writer_claim(directory, experiment);
    struct script script = {.size = count_ranks(text)};
    script.actor = &script.ranks[0];
    for (uint32_t rank = 0; rank < script.size; rank++)
        script.ranks[rank].process =
            writer_start(experiment, rank, script.size > 1 ? script.size : 0);

    char *copy = instr_strdup(text), *rest = copy;
    for (const char *token; (token = strtok_r(rest, " \n", &rest));)
        take_token(&script, token);
    free(copy);

    for (uint32_t rank = 0; rank < script.size; rank++) {
        writer_end(script.ranks[rank].process, WRITER_EXITS);
        instr_keys_free(&script.ranks[rank].names);
        instr_vec_free(&script.ranks[rank].ids);
    }
    instr_vec_free(&script.stack);
    instr_vec_free(&script.attributes);

    struct instr_recovery recovery;
    struct instr_error err;
    if (instr_recover(experiment, &(struct instr_recover_options){0}, &recovery, &err) < 0)
        exit(instr_error_print(&err));
}
