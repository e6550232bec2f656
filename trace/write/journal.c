#include "trace/write/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/growth.h"
#include "common/launcher.h"
#include "common/map.h"
#include "trace/format/journal_format.h"
#include "trace/write/identity.h"

/* Held beyond the journal's end, so that a full disk still takes its last entries. Sealing takes
 * back what is left if it lacks room for the definitions, which need most of it once per job. */
enum { RESERVED_PER_JOB = 256 << 10, RESERVED_PER_RANK = 16 << 10 };

/* An entry as pieces that point into the caller's definition, so that it needs no buffer. */
struct entry {
    struct instr_entry_header header;
    uint32_t string_sizes[INSTR_MAX_FIELDS];
    struct iovec pieces[1 + 3 * INSTR_MAX_FIELDS];
    int count;
    size_t size;
};

static void add_piece(struct entry *entry, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    entry->pieces[entry->count++] = (struct iovec){.iov_base = (void *)bytes, .iov_len = size};
    entry->size += size;
}

static void add_string(struct entry *entry, const char *text, uint32_t *size)
{
    static const char padding[4];
    *size = text ? (uint32_t)strnlen(text, INSTR_MAX_ENTRY_SIZE) + 1 : 0;
    add_piece(entry, size, sizeof *size);
    add_piece(entry, text, *size);
    add_piece(entry, padding, -*size % sizeof padding);
}

static void add_fields(struct entry *entry, const struct instr_definition *definition)
{
    const struct instr_field *fields = instr_entry_fields[definition->kind];
    for (size_t i = 0; fields[i].type != INSTR_FIELD_NONE; i++) {
        const void *member = (const char *)definition + fields[i].offset;
        if (fields[i].type == INSTR_FIELD_STRING) {
            add_string(entry, *(const char *const *)member, &entry->string_sizes[i]);
        } else if (fields[i].type == INSTR_FIELD_IDS) {
            const struct instr_ids *ids = member;
            add_piece(entry, &ids->count, sizeof ids->count);
            add_piece(entry, ids->items, ids->count * sizeof *ids->items);
        } else {
            add_piece(entry, member, fields[i].type == INSTR_FIELD_U64 ? 8 : 4);
        }
    }
}

static uint32_t checksum_of(const struct entry *entry)
{
    uint32_t sum = instr_checksum(INSTR_CHECKSUM_SEED, &entry->header.size,
                                  sizeof entry->header - sizeof entry->header.checksum);
    for (int i = 1; i < entry->count; i++)
        sum = instr_checksum(sum, entry->pieces[i].iov_base, entry->pieces[i].iov_len);
    return sum;
}

static void reserve_space(int fd)
{
    off_t size = instr_launcher().rank <= 0 ? RESERVED_PER_JOB : RESERVED_PER_RANK;
    if (instr_file_may_reach((uint64_t)size))
        (void)fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size); /* not every system can */
}

/* Returns 0 or an errno value. The next entry overwrites what a failure has left. With O_APPEND,
 * NFS would ask the server for the size each time. */
static int append(struct instr_journal *journal, int flags, const struct iovec *pieces, int count,
                  size_t size)
{
    if (!instr_file_may_reach(journal->size + size))
        return EFBIG;
    struct instr_file file = instr_process_dir_open(journal->dir, INSTR_SLOT_JOURNAL,
                                                    INSTR_JOURNAL_FILE, O_WRONLY | flags);
    if (file.fd < 0)
        return errno;
    if (journal->size == 0)
        reserve_space(file.fd);

    long written;
    do
        written = syscall(SYS_pwritev, file.fd, pieces, count, journal->size, 0);
    while (written < 0 && errno == EINTR);
    int error = instr_file_release(file, written < 0 ? errno : (size_t)written < size ? ENOSPC : 0);
    journal->size += error ? 0 : size;
    return error;
}

uint32_t instr_journal_append(struct instr_journal *journal,
                              const struct instr_definition *definition)
{
    if (definition->kind == 0 || definition->kind >= INSTR_DEF_KIND_COUNT) {
        errno = EINVAL;
        return INSTR_NO_ID;
    }
    struct entry entry = {.header.kind = definition->kind};
    add_piece(&entry, &entry.header, sizeof entry.header);
    add_fields(&entry, definition);
    if (entry.size > INSTR_MAX_ENTRY_SIZE) {
        errno = E2BIG;
        return INSTR_NO_ID;
    }

    uint32_t space = instr_id_space(definition->kind);
    instr_lock_take(&journal->lock);
    entry.header.id = space ? journal->next_id[space] : 0;
    entry.header.size = (uint32_t)(entry.size - sizeof entry.header);
    entry.header.checksum = checksum_of(&entry);
    int error = append(journal, 0, entry.pieces, entry.count, entry.size);
    journal->next_id[space] += !error;
    instr_lock_drop(&journal->lock);
    errno = error;
    return error ? INSTR_NO_ID : entry.header.id;
}

static int append_identity(struct instr_journal *journal, bool is_profile, bool is_child)
{
    char host[INSTR_IDENTITY_SIZE], boot[INSTR_IDENTITY_SIZE];
    struct timespec now;
    instr_identify_host(host);
    instr_identify_boot(boot);
    clock_gettime(CLOCK_REALTIME, &now);
    struct instr_definition identity = {
        .kind = INSTR_DEF_PROCESS,
        .process = {.host = host,
                    .boot = boot,
                    .launch = instr_launcher().job,
                    .pid = (uint32_t)getpid(),
                    .rank_hint = is_child ? INSTR_NO_ID : (uint32_t)instr_launcher().rank,
                    .is_profile = is_profile,
                    .realtime = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec},
    };
    if (!instr_process_start(identity.process.pid, &identity.process.start))
        boot[0] = '\0';
    return instr_journal_append(journal, &identity) == INSTR_NO_ID ? -1 : 0;
}

static uint32_t new_token(const struct instr_process_dir *dir)
{
    uint64_t name = instr_hash_bytes(dir->staged, strlen(dir->staged));
    return (uint32_t)instr_hash(name ^ instr_monotonic_nanoseconds()) | 1;
}

int instr_journal_open(struct instr_journal *journal, struct instr_process_dir *dir,
                       bool is_profile, bool is_child)
{
    *journal = (struct instr_journal){
        .dir = dir, .next_id[INSTR_DEF_ATTRIBUTE] = INSTR_BUILTIN_ATTRIBUTE_COUNT};
    struct instr_journal_header header = {.version = INSTR_JOURNAL_VERSION, new_token(dir)};
    memcpy(header.magic, INSTR_JOURNAL_MAGIC, sizeof header.magic);
    struct iovec piece = {.iov_base = &header, .iov_len = sizeof header};
    errno = append(journal, O_CREAT, &piece, 1, sizeof header);
    if (errno)
        return -1;
    dir->token = header.token;
    return append_identity(journal, is_profile, is_child);
}
