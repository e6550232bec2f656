/* read-libotf2 ANCHOR LOCATION: reads one location through libotf2, with callbacks that do nothing.
 * It is the floor of any analysis that is built on the library. */
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static OTF2_CallbackCode ignore(OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position,
                                void *context, OTF2_AttributeList *attributes,
                                OTF2_RegionRef region)
{
    return OTF2_CALLBACK_SUCCESS;
}

int main(int argc, char **argv)
{
    OTF2_Reader *reader = argc == 3 ? OTF2_Reader_Open(argv[1]) : NULL;
    if (!reader) {
        fputs("usage: read-libotf2 ANCHOR LOCATION\n", stderr);
        return 2;
    }
    OTF2_LocationRef location = strtoull(argv[2], NULL, 10);
    uint64_t count = 0;
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    OTF2_Reader_SelectLocation(reader, location);
    OTF2_Reader_OpenDefFiles(reader);
    OTF2_Reader_OpenEvtFiles(reader);
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
    OTF2_Reader_ReadAllLocalDefinitions(reader, OTF2_Reader_GetDefReader(reader, location), &count);

    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, ignore);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, ignore);
    OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, NULL);
    OTF2_ErrorCode status = OTF2_Reader_ReadAllLocalEvents(reader, events, &count);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    OTF2_Reader_Close(reader);
    return status != OTF2_SUCCESS || count == 0;
}
