/* Parses any bytes as a journal, and unifies what it holds as both ranks of a job. */
#include "trace/format/journal_format.h"
#include "trace/seal/run.h"

/* The fuzzer could never guess a checksum. */
static void mend_checksums(char *bytes, size_t size)
{
    struct instr_entry_header header;
    for (size_t at = sizeof(struct instr_journal_header); at + sizeof header <= size;
         at += sizeof header + header.size) {
        memcpy(&header, bytes + at, sizeof header);
        if (header.size > size - at - sizeof header)
            return;
        header.checksum = instr_checksum(INSTR_CHECKSUM_SEED, bytes + at + sizeof header.checksum,
                                         sizeof header - sizeof header.checksum + header.size);
        memcpy(bytes + at, &header, sizeof header);
    }
}

static void check_references(const struct instr_trace *trace)
{
    for (uint32_t i = 0; i < trace->comm_count; i++)
        if (trace->comms[i].group >= trace->group_count)
            abort();
    for (uint32_t i = 0; i < trace->group_count; i++)
        for (uint32_t member = 0; member < trace->groups[i].size; member++)
            if (trace->groups[i].locations[member] >= trace->location_count)
                abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = memcpy(instr_alloc(size, 1), data, size);
    mend_checksums(bytes, size);
    struct instr_journal_contents journal;
    if (!instr_journal_parse(&journal, bytes, size)) {
        instr_vec_each (entry, &journal.entries)
            if (entry->definition.kind == INSTR_DEF_MODULE) /* opens no file of this machine */
                entry->definition.module = "";
        struct instr_run *run = instr_run_new("run", 2, true);
        instr_run_add_journal(run, &journal);
        instr_run_add_journal(run, &journal);
        instr_run_finish(run);
        instr_run_local_time(run->processes.items,
                             instr_run_global_time(run->processes.items, size));
        check_references(instr_run_definitions(run));
        instr_run_free(run);
    }
    instr_journal_contents_free(&journal);
    return 0;
}
