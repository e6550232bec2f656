/* POSIX and stdio calls on files. Those of MPI-IO are in mpi.c. */
#include "analyzer/scan/scanner.h"

#include "common/text.h"

/* OTF2's numbers, from IoCreateHandle to IoTryLock. */
enum { LAST_IO_RECORD = 82 };

bool scan_io_is_inner(const struct scanner *scanner)
{
    enum instr_metric around =
        traits_of(scanner->analysis, scanner->location, scanner_top(scanner)->path)->time_class;
    return instr_catalog_within(around, METRIC_MPI) || instr_catalog_within(around, METRIC_IO);
}

static bool is_in_io(const struct scanner *scanner)
{
    uint32_t region = scanner_top(scanner)->region;
    return region != NONE && scanner->analysis->traits[region].kind == REGION_IO;
}

/* An inner call has the path of the call around it. */
static bool is_in_inner_io(const struct scanner *scanner)
{
    return is_in_io(scanner) && scanner_top(scanner)->path == scanner_top(scanner)[-1].path;
}

void scan_io_enter(struct scanner *scanner, const struct instr_event *event)
{
    uint64_t calls = 1;
    instr_event_attribute(event, INSTR_ATTRIBUTE_POLL_COUNT, &calls);
    scanner->io = (struct io_visit){
        event->time, {NONE, scanner_top(scanner)->path, .calls = (double)calls}, METRIC_NONE};
}

bool scan_io_leave(struct scanner *scanner, instr_ticks time)
{
    if (is_in_inner_io(scanner))
        return false;
    struct file_use use = scanner->io.use;
    use.ticks = (double)ticks_between(scanner->io.enter, time);
    if (use.file != NONE && use.path == scanner_top(scanner)->path)
        paths_add_file_use(&scanner->location->paths, use);
    scanner->io.use.file = NONE;
    return true;
}

/* Other tools record these too. */
static bool is_of_file(const struct scanner *scanner, uint32_t handle)
{
    const struct instr_trace *trace = scanner->analysis->trace;
    if (handle >= trace->file_count || !trace->files[handle].is_file)
        return false;
    const char *path = trace->files[handle].name;
    return instr_starts_with(path, "/dev/shm/") ||
           !instr_starts_with_one_of(path, "/proc/ /sys/ /dev/ pipe:[ socket:[ anon_inode:");
}

/* An asynchronous operation ends in another call, and is left to the code for MPI's. */
static bool follow_operation(struct scanner *scanner, const struct instr_record *record)
{
    struct io_visit *io = &scanner->io;
    if (record->kind == INSTR_RECORD_IO_OPERATION_BEGIN) {
        if (record->flags & INSTR_IO_NON_BLOCKING || record->operation > INSTR_IO_WRITE)
            return record->operation > INSTR_IO_WRITE;
        io->metric =
            record->operation == INSTR_IO_READ ? METRIC_IO_BYTES_READ : METRIC_IO_BYTES_WRITTEN;
        return true;
    }
    if (record->kind != INSTR_RECORD_IO_OPERATION_COMPLETE)
        return true;
    if (io->metric == METRIC_NONE)
        return record->bytes == 0;
    /* A call that failed has -1. */
    double bytes = record->bytes == UINT64_MAX ? 0 : (double)record->bytes;
    scanner_count(scanner, io->metric, bytes);
    io->use.bytes += bytes;
    io->metric = METRIC_NONE;
    return true;
}

bool scan_io_record(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    if (record->kind < INSTR_RECORD_IO_CREATE_HANDLE || record->kind > LAST_IO_RECORD)
        return false;
    if (!instr_record_name(record->kind)) /* seeks, locks and the like */
        return true;
    if (!is_in_io(scanner))
        return false;
    if (is_in_inner_io(scanner) || !is_of_file(scanner, record->file))
        return true;
    scanner->io.use.file = record->file;
    return follow_operation(scanner, record);
}
