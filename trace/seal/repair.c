#include "trace/seal/repair.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/lock.h"
#include "common/output.h"
#include "trace/format/encode.h"
#include "trace/read/decoder_state.h"
#include "trace/seal/copy.h"
#include "trace/seal/nesting.h"
#include "trace/write/sums.h"

const struct instr_mapped_kind instr_mapped_kinds[] = {
    {INSTR_DEF_STRING, INSTR_SPACE_STRING}, {INSTR_DEF_ATTRIBUTE, INSTR_SPACE_ATTRIBUTE},
    {INSTR_DEF_REGION, INSTR_SPACE_REGION}, {INSTR_DEF_GROUP, INSTR_SPACE_GROUP},
    {INSTR_DEF_COMM, INSTR_SPACE_COMM},     {INSTR_DEF_COUNTER_SET, INSTR_SPACE_COUNTER_SET},
    {INSTR_DEF_WINDOW, INSTR_SPACE_WINDOW}, {INSTR_DEF_CALLSITE, INSTR_SPACE_CALLSITE},
    {INSTR_DEF_FILE, INSTR_SPACE_FILE},
};

struct instr_repair {
    struct instr_run *run;
    uint32_t location;
    char *path;
    uint64_t chunk_size;
    bool is_damaged;
    struct instr_nesting nesting;
    INSTR_VEC(uint64_t) chunk_events; /* the events up to the end of each chunk */
    uint64_t end;                     /* of the last event */
    uint32_t counter_set;             /* the last reading of the counters */
    INSTR_VEC(uint64_t) counters;
    bool follows_sum_enter; /* see sums.h */
    uint64_t sums_written;
    uint32_t ended_team;          /* the latest */
    struct instr_wait_note *note; /* NULL if it says nothing */

    /* While finishing. */
    FILE *file;
    uint64_t time;
    uint64_t last_time; /* while `time` is that of a team which ended earlier, else 0 */
    const struct instr_left_trees *trees;
};

static struct instr_run_location *location_of(const struct instr_repair *repair)
{
    return &repair->run->locations.items[repair->location];
}

static uint32_t process_of(const struct instr_repair *repair)
{
    return repair->run->trace->locations[repair->location].process;
}

/* Ids stay local, and one that the journal lacks counts as undefined. */
static void accept_journalled_ids(struct instr_decoder *decoder,
                                  const struct instr_run_process *process)
{
    for (size_t i = 0; i < INSTR_COUNT(instr_mapped_kinds); i++) {
        const instr_indices *map = &process->maps[instr_mapped_kinds[i].kind];
        for (uint32_t id = 0; id < map->count; id++)
            if (map->items[id] != INSTR_NO_ID)
                instr_id_table_set(&decoder->state->local.ids[instr_mapped_kinds[i].space], id, id);
    }
    instr_decoder_use_tables(decoder);
}

/* Counts an event that ends at `repair->end`. */
static void count_event(struct instr_repair *repair, uint64_t time)
{
    struct instr_run_location *location = location_of(repair);
    while (repair->chunk_events.count <= (repair->end - 1) / repair->chunk_size)
        instr_vec_push(&repair->chunk_events, location->end.events);
    if (location->end.events++ == 0)
        location->first_time = time;
    instr_vec_last(&repair->chunk_events) = location->end.events;
    location->end.last_time = time;
}

static void count_sums(struct instr_repair *repair, const struct instr_event *event)
{
    uint64_t visits = 1;
    if (event->record.kind == INSTR_RECORD_ENTER) {
        instr_event_attribute(event, INSTR_ATTRIBUTE_POLL_COUNT, &visits);
        repair->follows_sum_enter = visits == 0;
    } else if (event->record.kind == INSTR_RECORD_LEAVE) {
        repair->sums_written += repair->follows_sum_enter && event->attribute_count == 1 &&
                                event->attributes[0].type == INSTR_TYPE_DOUBLE;
        repair->follows_sum_enter = false;
    }
}

static uint64_t *last_join(const struct instr_repair *repair, uint32_t team)
{
    return instr_map_slot(&repair->run->processes.items[process_of(repair)].joins,
                          instr_run_map(repair->run, process_of(repair), INSTR_DEF_COMM, team));
}

/* The threads of one process are scanned at the same time. */
static void note_join(const struct instr_repair *repair)
{
    static instr_lock lock;
    instr_lock_take(&lock);
    uint64_t *last = last_join(repair, repair->ended_team);
    if (location_of(repair)->end.last_time > *last)
        *last = location_of(repair)->end.last_time;
    instr_lock_drop(&lock);
}

static void follow(struct instr_repair *repair, const struct instr_event *event)
{
    count_sums(repair, event);
    if (event->record.kind == INSTR_RECORD_THREAD_TEAM_END)
        repair->ended_team = event->record.comm;
    else if (event->record.kind == INSTR_RECORD_THREAD_JOIN)
        note_join(repair);
    count_event(repair, event->time);
    instr_nesting_follow(&repair->nesting, &event->record, event->time);
    if (event->record.kind == INSTR_RECORD_METRIC && event->value_count > 0) {
        repair->counter_set = event->record.counter_set;
        instr_vec_resize(&repair->counters, event->value_count);
        memcpy(repair->counters.items, event->values, event->value_count * sizeof *event->values);
    }
}

static bool is_defined(const struct instr_repair *repair, unsigned kind, uint32_t id)
{
    return instr_run_map(repair->run, process_of(repair), kind, id) != INSTR_NO_ID;
}

static bool is_for_window(const struct instr_wait *wait)
{
    return wait->awaited >= INSTR_AWAITED_POST;
}

static bool is_sound(const struct instr_repair *repair, const struct instr_wait *wait)
{
    if (wait->awaited >= INSTR_AWAITED_COUNT)
        return false;
    if (!is_for_window(wait))
        return is_defined(repair, INSTR_DEF_COMM, wait->comm);
    return is_defined(repair, INSTR_DEF_WINDOW, wait->window) &&
           (wait->comm == INSTR_NO_ID || is_defined(repair, INSTR_DEF_COMM, wait->comm));
}

/* A journal of version 1 goes with a note at the end of the last chunk. */
static bool find_wait_note(const struct instr_repair *repair, struct instr_wait_note *note)
{
    const struct instr_wait_note *last = location_of(repair)->note;
    if (last)
        *note = *last;
    uint64_t chunk_end = repair->chunk_events.count * repair->chunk_size;
    if (repair->run->journal_version != 1 || chunk_end < repair->end + sizeof *note)
        return last;
    const struct instr_loan *loan = &location_of(repair)->loan;
    int fd = open(loan->size ? loan->path : repair->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_read = pread(fd, note, sizeof *note, (off_t)(chunk_end - sizeof *note)) == sizeof *note;
    close(fd);
    return is_read;
}

static void read_wait_note(struct instr_repair *repair, uint64_t horizon)
{
    struct instr_wait_note note;
    if (!find_wait_note(repair, &note) || note.enter_time > horizon || note.count == 0 ||
        note.count > INSTR_MAX_WAITS)
        return;
    for (uint32_t i = 0; i < note.count; i++)
        if (!is_sound(repair, &note.waits[i]))
            note.waits[i].awaited = INSTR_AWAITED_UNKNOWN;
    if (repair->is_damaged || note.enter_time <= location_of(repair)->end.last_time ||
        note.waits[0].awaited != INSTR_AWAITED_RECEIVER ||
        !is_defined(repair, INSTR_DEF_REGION, note.sending_region))
        note.sending_region = INSTR_NO_ID;
    repair->note = memcpy(instr_alloc(1, sizeof note), &note, sizeof note);
}

static bool has_unwritten_send(const struct instr_repair *repair)
{
    return repair->note && repair->note->sending_region != INSTR_NO_ID;
}

struct instr_repair *instr_repair_scan(struct instr_run *run, uint32_t location, const char *path,
                                       struct instr_error *err)
{
    /* Local ids mean nothing in the run's own definitions. */
    struct instr_trace_storage storage = {.event_chunk_size = instr_run_chunk_size(run)};
    struct instr_trace blank = {.attributes = run->trace->attributes, .storage = &storage};
    struct instr_decoder decoder;
    if (instr_decoder_open_file(&decoder, &blank, path, run->locations.items[location].loan, err) <
        0)
        return NULL;
    struct instr_repair *repair = instr_alloc(1, sizeof *repair);
    *repair = (struct instr_repair){.run = run,
                                    .location = location,
                                    .path = instr_strdup(path),
                                    .chunk_size = storage.event_chunk_size};
    location_of(repair)->end = (struct instr_location_end_def){0};
    accept_journalled_ids(&decoder, &run->processes.items[process_of(repair)]);

    /* The files of a running process may be ahead of the copy of its journal. */
    const struct instr_run_process *process = &run->processes.items[process_of(repair)];
    bool is_running = run->trace->processes[process_of(repair)].ending == INSTR_ENDED_NOT_YET;
    uint64_t horizon = is_running && process->end_time ? process->end_time : UINT64_MAX;
    struct instr_event event;
    while (instr_decoder_next(&decoder, &event, err) > 0 && !decoder.undefined_references &&
           event.time <= horizon) {
        repair->end = instr_decoder_offset(&decoder);
        follow(repair, &event);
    }
    enum instr_decoder_failure failure = decoder.state->failure;
    repair->is_damaged =
        !is_running && (failure == INSTR_DECODER_DAMAGED ||
                        (failure != INSTR_DECODER_CUT && decoder.undefined_references));
    instr_decoder_close(&decoder);
    if (failure == INSTR_DECODER_UNREADABLE) {
        instr_repair_free(repair);
        return NULL;
    }
    read_wait_note(repair, horizon);
    return repair;
}

void instr_repair_note_losses(const struct instr_repair *repair)
{
    if (repair->is_damaged || repair->end < location_of(repair)->promised_size)
        instr_run_mark_cut(
            repair->run, process_of(repair),
            instr_trace_format(repair->run->trace,
                               "The events of rank %u, thread %u are %s from byte %" PRIu64
                               " on, and end there.",
                               process_of(repair), location_of(repair)->thread,
                               repair->is_damaged ? "unreadable" : "missing", repair->end));
}

bool instr_repair_is_in_mpi(struct instr_repair *repair)
{
    if (has_unwritten_send(repair))
        return true;
    uint32_t region = instr_run_map(repair->run, process_of(repair), INSTR_DEF_REGION,
                                    instr_nesting_region(&repair->nesting));
    return region != INSTR_NO_ID &&
           repair->run->trace->regions[region].paradigm == INSTR_PARADIGM_MPI;
}

void instr_repair_free(struct instr_repair *repair)
{
    if (!repair)
        return;
    instr_nesting_free(&repair->nesting);
    instr_vec_free(&repair->chunk_events);
    instr_vec_free(&repair->counters);
    free(repair->note);
    free(repair->path);
    free(repair);
}

/* Bytes that are cut off for making no sense are kept beside the file. */
static int save_damaged_tail(struct instr_repair *repair, struct instr_error *err)
{
    struct instr_output out;
    char *path = instr_format("%s.damaged", repair->path);
    int rc = instr_output_open(&out, path, err);
    free(path);
    if (rc < 0)
        return -1;
    char buffer[1 << 16];
    fseeko(repair->file, (off_t)repair->end, SEEK_SET);
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, repair->file)) > 0;)
        fwrite(buffer, 1, size, out.file);
    return instr_output_commit(&out, err);
}

/* The header's numbers are filled in at the end. */
static void begin_chunk(struct instr_repair *repair)
{
    repair->end = repair->chunk_events.count * repair->chunk_size + INSTR_CHUNK_HEADER_SIZE;
    uint8_t header[INSTR_CHUNK_HEADER_SIZE] = {0};
    instr_chunk_begin(header, 0);
    fseeko(repair->file, (off_t)(repair->end - sizeof header), SEEK_SET);
    fwrite(header, sizeof header, 1, repair->file);
    instr_vec_push(&repair->chunk_events, location_of(repair)->end.events);
}

static void append(struct instr_repair *repair, const uint8_t *bytes, const uint8_t *end)
{
    size_t size = (size_t)(end - bytes);
    if (repair->end + size >=
        repair->chunk_events.count * repair->chunk_size - sizeof(struct instr_wait_note))
        begin_chunk(repair);
    fwrite(bytes, size, 1, repair->file);
    repair->end += size;
}

static void write_event(void *context, const struct instr_record *record,
                        const struct instr_attribute *attributes, size_t count)
{
    struct instr_repair *repair = context;
    uint8_t bytes[INSTR_MAX_EVENT_SIZE];
    bool is_visit = record->kind == INSTR_RECORD_ENTER || record->kind == INSTR_RECORD_LEAVE;
    if (is_visit && repair->counters.count > 0) {
        append(repair, bytes,
               instr_encode_metric(bytes, repair->time, repair->counter_set, repair->counters.items,
                                   repair->counters.count));
        count_event(repair, repair->time);
    }
    append(repair, bytes, instr_encode_attributed(bytes, repair->time, record, attributes, count));
    count_event(repair, repair->time);
}

/* Callers that stayed open for a next call end with their last one. */
static void close_idle_callers(struct instr_repair *repair)
{
    for (;;) {
        struct instr_record leave = {.kind = INSTR_RECORD_LEAVE,
                                     .region = instr_nesting_region(&repair->nesting)};
        uint32_t id =
            instr_run_map(repair->run, process_of(repair), INSTR_DEF_REGION, leave.region);
        if (id == INSTR_NO_ID ||
            repair->run->trace->regions[id].paradigm != INSTR_PARADIGM_SAMPLING)
            return;
        repair->time = location_of(repair)->end.last_time;
        write_event(repair, &leave, NULL, 0);
        instr_nesting_follow(&repair->nesting, &leave, repair->time);
    }
}

static void write_announced_send(struct instr_repair *repair)
{
    const struct instr_wait_note *note = repair->note;
    struct instr_record enter = {.kind = INSTR_RECORD_ENTER, .region = note->sending_region};
    struct instr_record send = {.kind = INSTR_RECORD_MPI_SEND,
                                .comm = note->waits[0].comm,
                                .peer = note->waits[0].peer,
                                .tag = note->waits[0].tag,
                                .bytes = note->bytes_sent};
    repair->time = note->enter_time;
    write_event(repair, &enter, NULL, 0);
    write_event(repair, &send, NULL, 0);
    instr_nesting_follow(&repair->nesting, &enter, note->enter_time);
}

static void write_with_wait(struct instr_repair *repair, const struct instr_record *record,
                            const struct instr_wait *wait)
{
    const struct instr_attribute attributes[] = {
        {INSTR_ATTRIBUTE_UNFINISHED, INSTR_TYPE_UINT32, wait->awaited},
        {INSTR_ATTRIBUTE_COMM, INSTR_TYPE_COMM, wait->comm},
        {INSTR_ATTRIBUTE_PEER, INSTR_TYPE_UINT32, wait->peer},
        {INSTR_ATTRIBUTE_TAG, INSTR_TYPE_UINT32, wait->tag},
    };
    size_t count = wait->awaited == INSTR_AWAITED_UNKNOWN      ? 1
                   : wait->awaited == INSTR_AWAITED_COLLECTIVE ? 2
                   : is_for_window(wait)                       ? 3
                                                               : 4;
    write_event(repair, record, attributes, count);
}

/* A Leave can name one thing and no window, so each gets the record of a test that failed. */
static void write_failed_tests(struct instr_repair *repair)
{
    for (uint32_t i = 0; i < repair->note->count; i++) {
        const struct instr_wait *wait = &repair->note->waits[i];
        struct instr_record test = {
            .kind = is_for_window(wait) ? INSTR_RECORD_RMA_OP_TEST : INSTR_RECORD_MPI_REQUEST_TEST,
            .window = wait->window,
            .request = UINT64_MAX,
        };
        write_with_wait(repair, &test, wait);
    }
}

static void emit(void *context, const struct instr_record *record, uint64_t opened)
{
    struct instr_repair *repair = context;
    if (record->kind != INSTR_RECORD_LEAVE || repair->last_time) {
        write_event(repair, record, NULL, 0);
        if (record->kind == INSTR_RECORD_THREAD_TEAM_END && repair->last_time) {
            repair->time = repair->last_time;
            repair->last_time = 0;
        }
        return;
    }
    struct instr_wait wait = {.awaited = INSTR_AWAITED_UNKNOWN};
    const struct instr_wait_note *note = repair->note;
    if (note && note->enter_time == opened) {
        if (note->count == 1 && !is_for_window(note->waits))
            wait = note->waits[0];
        else
            write_failed_tests(repair);
    }
    free(repair->note); /* a caller may have the same time */
    repair->note = NULL;
    write_with_wait(repair, record, &wait);
}

static const struct instr_profile_header *tree_of(void *context, uint32_t thread)
{
    const struct instr_repair *repair = context;
    return instr_left_tree(repair->trees, thread);
}

static uint32_t number_in_team(void *context, uint32_t local_comm)
{
    const struct instr_repair *repair = context;
    const struct instr_trace *trace = repair->run->trace;
    uint32_t comm = instr_run_map(repair->run, process_of(repair), INSTR_DEF_COMM, local_comm);
    const struct instr_trace_group *team =
        comm == INSTR_NO_ID ? NULL : &trace->groups[trace->comms[comm].group];
    for (uint32_t number = 0; team && number < team->size; number++)
        if (team->locations[number] == repair->location)
            return number;
    return 0;
}

static void number_chunks(struct instr_repair *repair)
{
    for (size_t i = location_of(repair)->loan.size / repair->chunk_size;
         i < repair->chunk_events.count; i++) {
        uint8_t header[INSTR_CHUNK_HEADER_SIZE];
        instr_chunk_begin(header, i ? repair->chunk_events.items[i - 1] : 0);
        instr_chunk_end(header, repair->chunk_events.items[i]);
        fseeko(repair->file, (off_t)(i * repair->chunk_size), SEEK_SET);
        fwrite(header, sizeof header, 1, repair->file);
    }
}

/* Copies in what must change of the borrowed part: the last chunk, or for a lasting copy all. */
static bool take_over(struct instr_repair *repair)
{
    struct instr_loan *loan = &location_of(repair)->loan;
    uint64_t last_chunk =
        repair->end ? (repair->end - 1) / repair->chunk_size * repair->chunk_size : 0;
    uint64_t from = repair->run->keeps_loans ? last_chunk : 0;
    uint64_t to = repair->end < loan->size ? repair->end : loan->size;
    bool is_copied = from >= to || instr_file_copy(loan->path, fileno(repair->file), from, to) == 0;
    loan->size = from < loan->size ? from : loan->size;
    return is_copied;
}

/* Under OMPT a worker records the end of its team only when it is woken for the next one. */
static void end_team_with_master(struct instr_repair *repair)
{
    if (repair->nesting.teams.count == 0)
        return;
    uint64_t join = *last_join(repair, instr_vec_last(&repair->nesting.teams).comm);
    if (join > location_of(repair)->end.last_time && join <= repair->time) {
        repair->last_time = repair->time;
        repair->time = join;
    }
}

/* The file is cut first and then only grows, so a repair that is itself killed leaves a file that
 * the next one can take up. */
static bool rewrite_tail(struct instr_repair *repair, uint64_t time)
{
    if (!take_over(repair) || ftruncate(fileno(repair->file), (off_t)repair->end) < 0 ||
        fseeko(repair->file, (off_t)repair->end, SEEK_SET) < 0)
        return false;
    if (repair->end == 0)
        begin_chunk(repair);
    close_idle_callers(repair);
    if (has_unwritten_send(repair))
        write_announced_send(repair);
    const struct instr_run_location *location = location_of(repair);
    repair->time = time > location->end.last_time ? time : location->end.last_time;
    end_team_with_master(repair);
    instr_nesting_close(&repair->nesting, &(struct instr_closer){repair, emit, number_in_team});
    instr_sums_write(&(struct instr_sum_writer){repair, tree_of, write_event}, location->thread,
                     repair->sums_written);
    uint8_t bytes[2];
    append(repair, bytes, instr_encode_end_of_file(bytes));
    number_chunks(repair);
    return fflush(repair->file) == 0 && !ferror(repair->file);
}

int instr_repair_finish(struct instr_repair *repair, uint64_t time,
                        const struct instr_left_trees *trees, struct instr_error *err)
{
    repair->trees = trees;
    repair->file = fopen(repair->path, "r+e");
    if (!repair->file)
        return instr_fail(err, repair->path, 0, "cannot write: %s", strerror(errno));
    int rc =
        repair->is_damaged && !location_of(repair)->loan.path ? save_damaged_tail(repair, err) : 0;
    bool is_written = rc == 0 && rewrite_tail(repair, time);
    if ((fclose(repair->file) != 0 || !is_written) && rc == 0)
        rc = instr_fail(err, repair->path, 0, "cannot write: %s", strerror(errno));
    location_of(repair)->end.size = repair->end;
    return rc;
}
