/* Whether the process that owns a directory may still write to it. Private to trace/. */
#pragma once

#include "trace/seal/listing.h"

/** In rising order of life. */
enum instr_life {
    INSTR_DEAD,   /* it left its marker, or this host knows that it is gone */
    INSTR_SILENT, /* it is elsewhere, and has not written for a minute: killed, or suspended */
    INSTR_ALIVE,
};

struct instr_liveness {
    enum instr_life life;
    char reason[256]; /* why it is not taken for dead */
};

/** Fills `listing` as instr_listing_take does. */
struct instr_liveness instr_process_liveness(const char *directory, struct instr_listing *listing);
