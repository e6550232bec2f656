#include "measurement/record/files.h"

#include "measurement/process/shelter.h"
#include "measurement/record/callers.h"
#include "measurement/record/tree.h"
#include "measurement/record/visit.h"

/* Bounds the memory and the definitions of a program that opens millions. */
enum { MOST_FILES = 16384 };

struct instr_io_file {
    struct instr_io_description description;
    _Atomic uint64_t stamp; /* the generation in which `id` holds */
    uint32_t id;
    char path[];
};

static uint64_t key_of(const struct instr_io_description *file)
{
    uint64_t key = instr_key_with_text(INSTR_KNOWN_FILE, file->path);
    key = instr_key_with(key, (uint64_t)file->descriptor << 32 | file->creation);
    return instr_key_with(key, (uint64_t)file->status << 32 | file->access);
}

/* The process's lock is held. */
static struct instr_io_file *find(const struct instr_io_description *description)
{
    const uint64_t *found = instr_map_find(&instr_process.known, key_of(description));
    return found ? (struct instr_io_file *)(uintptr_t)*found : NULL;
}

/* The process's lock is held. */
static struct instr_io_file *add(const struct instr_io_description *description)
{
    size_t size = strlen(description->path) + 1;
    struct instr_io_file *file = instr_arena_take(&instr_process.arena, sizeof *file + size);
    if (!file)
        return NULL;
    file->description = *description;
    file->description.path = memcpy(file->path, description->path, size);
    instr_pages_map_add(&instr_process.known, key_of(description), (uintptr_t)file);
    return file;
}

struct instr_io_file *instr_io_file_new(const struct instr_io_description *description)
{
    static unsigned count;
    INSTR_SHELTERED(shelter);
    instr_lock_take(&instr_process.lock);
    struct instr_io_description wanted = *description;
    if (count >= MOST_FILES && !find(&wanted))
        wanted.path = INSTR_OTHER_FILES;
    struct instr_io_file *file = find(&wanted);
    if (!file && (file = add(&wanted)))
        count++;
    instr_lock_drop(&instr_process.lock);
    return file;
}

static void define(void *data)
{
    struct instr_io_file *file = data;
    const struct instr_io_description *given = &file->description;
    uint64_t generation = instr_generation(instr_gate());
    instr_lock_take(&instr_process.lock);
    if (atomic_load(&file->stamp) != generation) {
        bool is_inherited = instr_process.is_forked && find(given) != file;
        file->id = instr_process_journal(&(struct instr_definition){
            .kind = INSTR_DEF_DESCRIPTOR,
            .descriptor = {file->path, given->access, given->was_open || is_inherited}});
        atomic_store(&file->stamp, generation);
    }
    instr_lock_drop(&instr_process.lock);
}

static uint32_t id_of(struct instr_io_file *file)
{
    if (INSTR_UNLIKELY(atomic_load(&file->stamp) != instr_generation(instr_gate())))
        instr_call_with_room(define, file);
    return file->id;
}

static bool is_in_mpi(const struct instr_thread *thread)
{
    const struct instr_frame *frame = &thread->frames[thread->depth];
    return thread->depth > INSTR_ROOT_DEPTH && frame->known->is_parallel &&
           frame->descriptor->paradigm == INSTR_PARADIGM_MPI;
}

bool instr_inside_mpi(void)
{
    return instr_location_exists() && is_in_mpi(instr_this_thread);
}

/* The linker's name for the start of this library. Its code lies between that and its data. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[];

bool instr_file_call_is_programs(const struct instr_thread *thread, const void *caller)
{
    bool is_ours = (uintptr_t)caller > (uintptr_t)__ehdr_start &&
                   (uintptr_t)caller < (uintptr_t)&instr_process;
    return !is_ours && !is_in_mpi(thread);
}

static void write_record(struct instr_thread *thread, uint64_t time,
                         const struct instr_record *record)
{
    if (instr_make_room(thread, time))
        instr_write_record(thread, time, record);
}

static __attribute__((noinline)) void write_records(struct instr_thread *thread,
                                                    const struct instr_file_calls *calls,
                                                    uint32_t file, uint64_t end)
{
    const struct instr_io_description *description = &calls->file->description;
    struct instr_record record = {.file = file};
    if (calls->function->effect == INSTR_IO_OPENS) {
        record.kind = INSTR_RECORD_IO_CREATE_HANDLE;
        record.operation = (uint8_t)description->access;
        record.flags = description->creation;
        record.status = description->status;
    } else if (calls->function->effect == INSTR_IO_CLOSES) {
        record.kind = INSTR_RECORD_IO_DESTROY_HANDLE;
    } else {
        record.kind = INSTR_RECORD_IO_OPERATION_BEGIN;
        record.operation = (uint8_t)calls->function->effect;
        record.bytes = calls->bytes;
        write_record(thread, 0, &record);
        record.kind = INSTR_RECORD_IO_OPERATION_COMPLETE;
    }
    write_record(thread, end, &record);
}

static void add_sum(struct instr_thread *thread, uint32_t file, enum instr_profile_sum sum,
                    uint64_t amount)
{
    uint32_t node = amount
                        ? instr_tree_child(thread, thread->frames[thread->depth].node,
                                           INSTR_NODE_QUANTITY, instr_profile_file_key(file, sum))
                        : 0;
    INSTR_OWN_ARITHMETIC;
    if (node)
        instr_tree_node(&thread->tree, node)->sum += (double)amount;
}

static void add_sums(struct instr_thread *thread, const struct instr_file_calls *calls,
                     uint32_t file)
{
    bool reads = calls->function->effect == INSTR_IO_READS;
    add_sum(thread, file, reads ? INSTR_SUM_FILE_READ : INSTR_SUM_FILE_WRITTEN, calls->bytes);
    add_sum(thread, file, INSTR_SUM_FILE_CALLS, calls->count);
    add_sum(thread, file, INSTR_SUM_FILE_TICKS, calls->ticks);
}

void instr_file_calls_write(struct instr_thread *thread, const struct instr_file_calls *calls,
                            uint64_t time)
{
    const struct instr_attribute sums[] = {
        {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, calls->count},
        {INSTR_ATTRIBUTE_POLL_TICKS, INSTR_TYPE_UINT64, calls->ticks},
    };
    /* A profile would take the sum of many calls for its longest visit. */
    size_t sum_count = calls->count == 1 ? 0 : instr_process.is_profile ? 2 : 1;
    uint64_t end = time + calls->ticks;
    uint32_t file = id_of(calls->file);
    if (file == INSTR_NO_ID)
        return;
    instr_token callers = instr_callers_open(thread, calls->callers, time, calls->count);
    if (instr_visit_open(thread, &calls->function->region, calls->known,
                         sum_count == 2 ? end : time, calls->callsite, sums, sum_count)) {
        if (instr_process.is_profile)
            add_sums(thread, calls, file);
        else
            write_records(thread, calls, file, end);
        instr_visit_close(thread, end, NULL, 0);
    }
    instr_callers_keep(thread, callers);
}
