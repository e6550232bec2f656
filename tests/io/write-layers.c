/* Writes, through libotf2 alone, a trace with I/O records as Score-P has them: a layer's calls lie
 * inside those of the layer above, matching ids repeat, and terminals and /proc are there too. */
#include <otf2/otf2.h>

enum { MAIN, FILE_WRITE, PWRITE, FWRITE, READ, LSEEK, AIO_WRITE, AIO_RETURN, REGIONS };
enum { SHARED, SHARED_BELOW, OWN, STATUS, TERMINAL, HANDLES };

static OTF2_EvtWriter *events;
static OTF2_GlobalDefWriter *definitions;
static OTF2_TimeStamp now;

static OTF2_StringRef string(const char *text)
{
    static OTF2_StringRef count;
    OTF2_GlobalDefWriter_WriteString(definitions, count, text);
    return count++;
}

static void begin(OTF2_RegionRef region, OTF2_IoHandleRef handle, uint64_t bytes)
{
    OTF2_EvtWriter_Enter(events, NULL, now, region);
    OTF2_EvtWriter_IoOperationBegin(
        events, NULL, now, handle,
        region == READ ? OTF2_IO_OPERATION_MODE_READ : OTF2_IO_OPERATION_MODE_WRITE,
        region == AIO_WRITE ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : 0, bytes, 1);
}

static void end(OTF2_RegionRef region, OTF2_IoHandleRef handle, uint64_t bytes, unsigned length)
{
    OTF2_EvtWriter_IoOperationComplete(events, NULL, now += length, handle, bytes, 1);
    OTF2_EvtWriter_Leave(events, NULL, now, region);
}

static void call(OTF2_RegionRef region, OTF2_IoHandleRef handle, uint64_t bytes, unsigned length)
{
    begin(region, handle, 4096);
    end(region, handle, bytes, length);
}

static void write_events(void)
{
    OTF2_EvtWriter_Enter(events, NULL, now, MAIN);
    begin(FILE_WRITE, SHARED, 1000);
    call(PWRITE, SHARED_BELOW, 1000, 90);
    end(FILE_WRITE, SHARED, 1000, 10);
    begin(FWRITE, OWN, 100);
    call(PWRITE, OWN, 100, 20);
    end(FWRITE, OWN, 100, 10);
    call(READ, OWN, 7, 20);
    call(READ, OWN, UINT64_MAX, 0);
    call(READ, STATUS, 50, 0);
    call(FWRITE, TERMINAL, 50, 0);

    OTF2_EvtWriter_Enter(events, NULL, now, LSEEK);
    OTF2_EvtWriter_IoSeek(events, NULL, now, OWN, 0, OTF2_IO_SEEK_FROM_START, 0);
    OTF2_EvtWriter_Leave(events, NULL, now += 10, LSEEK);
    begin(AIO_WRITE, OWN, 10);
    OTF2_EvtWriter_IoOperationIssued(events, NULL, now, OWN, 1);
    OTF2_EvtWriter_Leave(events, NULL, now, AIO_WRITE);
    OTF2_EvtWriter_Enter(events, NULL, now, AIO_RETURN);
    end(AIO_RETURN, OWN, 10, 0);
    OTF2_EvtWriter_Leave(events, NULL, now, MAIN);
}

static void write_definitions(uint64_t event_count)
{
    static const char *const regions[] = {"main", "MPI_File_write", "pwrite",    "fwrite",
                                          "read", "lseek",          "aio_write", "aio_return"};
    static const char *const paths[] = {"/d/all", "/d/all", "/d/own", "/proc/self/status",
                                        "STDOUT_FILENO"};
    OTF2_StringRef empty = string("");
    OTF2_GlobalDefWriter_WriteClockProperties(definitions, 1000, 0, now, OTF2_UNDEFINED_TIMESTAMP);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions, 0, empty, empty,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteLocationGroup(definitions, 0, empty, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                            0, OTF2_UNDEFINED_LOCATION_GROUP);
    OTF2_GlobalDefWriter_WriteLocation(definitions, 0, empty, OTF2_LOCATION_TYPE_CPU_THREAD,
                                       event_count, 0);
    for (unsigned i = 0; i < REGIONS; i++) {
        OTF2_StringRef name = string(regions[i]);
        OTF2_RegionRole role =
            i == LSEEK ? OTF2_REGION_ROLE_FILE_IO_METADATA : OTF2_REGION_ROLE_FILE_IO;
        OTF2_Paradigm paradigm = i == FILE_WRITE ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_NONE;
        OTF2_GlobalDefWriter_WriteRegion(
            definitions, i, name, name, empty, i == MAIN ? OTF2_REGION_ROLE_FUNCTION : role,
            i == MAIN ? OTF2_PARADIGM_COMPILER : paradigm, 0, empty, 0, 0);
    }
    OTF2_GlobalDefWriter_WriteIoParadigm(definitions, 0, empty, empty,
                                         OTF2_IO_PARADIGM_CLASS_SERIAL, 0, 0, NULL, NULL, NULL);
    for (unsigned i = 0; i < HANDLES; i++) {
        OTF2_StringRef name = string(paths[i]);
        if (i != TERMINAL)
            OTF2_GlobalDefWriter_WriteIoRegularFile(definitions, i, name, 0);
        OTF2_GlobalDefWriter_WriteIoHandle(
            definitions, i, name, i == TERMINAL ? OTF2_UNDEFINED_IO_FILE : i, 0, 0,
            OTF2_UNDEFINED_COMM, i == SHARED_BELOW ? SHARED : OTF2_UNDEFINED_IO_HANDLE);
    }
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    (void)data, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

int main(int argc, char **argv)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    OTF2_Archive *archive =
        OTF2_Archive_Open(argv[argc - 1], "traces", OTF2_FILEMODE_WRITE, 1 << 20, 1 << 20,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    events = OTF2_Archive_GetEvtWriter(archive, 0);
    write_events();
    uint64_t event_count;
    OTF2_EvtWriter_GetNumberOfEvents(events, &event_count);
    OTF2_Archive_CloseEvtWriter(archive, events);
    OTF2_Archive_CloseEvtFiles(archive);
    definitions = OTF2_Archive_GetGlobalDefWriter(archive);
    write_definitions(event_count);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
