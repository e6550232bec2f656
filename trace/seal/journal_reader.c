#include "trace/seal/journal_reader.h"

#include <errno.h>
#include <unistd.h>

#include "common/input.h"
#include "common/path.h"
#include "trace/format/journal_format.h"
#include "trace/format/layout.h"

enum {
    MAX_JOURNAL_SIZE = 2000 << 20,
    /* Ids are dense, but for those of appends that failed or that other threads overtook. */
    MAX_SKIPPED_IDS = 1 << 16,
};

struct span {
    const char *at, *end;
};

static const char *take(struct span *span, uint64_t size)
{
    if (size > (uint64_t)(span->end - span->at))
        return NULL;
    span->at += size;
    return span->at - size;
}

static bool take_into(struct span *span, void *target, size_t size)
{
    const char *bytes = take(span, size);
    if (bytes)
        memcpy(target, bytes, size);
    return bytes;
}

static bool take_string(struct span *span, const char **text)
{
    uint32_t size;
    if (!take_into(span, &size, sizeof size))
        return false;
    if (size == 0)
        return true;
    *text = take(span, ((uint64_t)size + 3) & ~UINT64_C(3));
    return *text && (*text)[size - 1] == '\0';
}

static bool take_ids(struct span *span, struct instr_ids *ids)
{
    if (!take_into(span, &ids->count, sizeof ids->count))
        return false;
    ids->items = (const void *)take(span, (uint64_t)ids->count * sizeof *ids->items);
    return ids->items;
}

static bool take_fields(struct span *span, struct instr_definition *definition)
{
    bool ok = true;
    for (const struct instr_field *field = instr_entry_fields[definition->kind];
         ok && field->type != INSTR_FIELD_NONE; field++) {
        void *member = (char *)definition + field->offset;
        if (field->type == INSTR_FIELD_STRING)
            ok = take_string(span, (const char **)member);
        else if (field->type == INSTR_FIELD_IDS)
            ok = take_ids(span, member);
        else
            ok = take_into(span, member, field->type == INSTR_FIELD_U64 ? 8 : 4);
    }
    return ok;
}

/* Kinds and trailing fields that a later release has added are passed over. */
static bool take_entry(struct span *span, struct instr_journal_contents *journal)
{
    const char *summed = span->at + sizeof(uint32_t);
    struct instr_entry_header header;
    if (!take_into(span, &header, sizeof header) || header.size % 4 != 0)
        return false;
    struct span fields = {.at = take(span, header.size)};
    if (!fields.at || header.id > journal->entries.count + MAX_SKIPPED_IDS)
        return false;
    fields.end = fields.at + header.size;
    if (instr_checksum(INSTR_CHECKSUM_SEED, summed, (size_t)(fields.end - summed)) !=
        header.checksum)
        return false;
    if (header.kind == 0 || header.kind >= INSTR_DEF_KIND_COUNT)
        return true;

    struct instr_entry *entry = instr_vec_add(&journal->entries);
    entry->id = header.id;
    entry->definition.kind = header.kind;
    if (take_fields(&fields, &entry->definition))
        return true;
    journal->entries.count--;
    return false;
}

const char *instr_journal_parse(struct instr_journal_contents *journal, char *bytes, size_t size)
{
    *journal = (struct instr_journal_contents){.bytes = bytes, .size = size};
    struct span span = {bytes, bytes + size};
    struct instr_journal_header header;
    if (!take_into(&span, &header, sizeof header))
        return NULL;
    if (memcmp(header.magic, INSTR_JOURNAL_MAGIC, sizeof header.magic) != 0)
        return "not a journal of instr";
    if (header.version == 0 || header.version > INSTR_JOURNAL_VERSION)
        return "written by another version of instr; recover it with that one";
    journal->version = header.version;
    while (span.at < span.end && !journal->is_torn)
        journal->is_torn = !take_entry(&span, journal);
    return NULL;
}

int instr_journal_load(struct instr_journal_contents *journal, const char *process_directory,
                       struct instr_error *err)
{
    *journal = (struct instr_journal_contents){0};
    char *path = instr_path_join(process_directory, INSTR_JOURNAL_FILE);
    size_t size;
    int rc = 0;
    char *bytes = instr_read_file(path, MAX_JOURNAL_SIZE, &size, err);
    if (bytes) {
        const char *cause = instr_journal_parse(journal, bytes, size);
        if (cause) {
            rc = instr_fail(err, path, 0, "%s", cause);
            instr_journal_contents_free(journal);
        }
    } else if (access(path, F_OK) == 0 || errno != ENOENT) {
        rc = -1;
    }
    free(path);
    return rc;
}

const struct instr_definition *instr_journal_last(const struct instr_journal_contents *journal,
                                                  enum instr_definition_kind kind)
{
    for (size_t i = journal->entries.count; i-- > 0;)
        if (journal->entries.items[i].definition.kind == kind)
            return &journal->entries.items[i].definition;
    return NULL;
}

void instr_journal_contents_free(struct instr_journal_contents *journal)
{
    free(journal->bytes);
    instr_vec_free(&journal->entries);
    *journal = (struct instr_journal_contents){0};
}
