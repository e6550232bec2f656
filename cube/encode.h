/* Turns rows into the bytes of a data member. Private to the writer. */
#pragma once

#include "cube/anchor.h"

struct cube_encoding {
    const struct cube *cube;
    const struct cube_layout *layout;
    cube_id metric;
    const uint32_t *positions; /* of the rows, in the layout */
    uint32_t count;
    bool compresses; /* each row into a zlib stream */
};

/** Hands each row in turn to `take`, on the first of the processes that have the cube's bands. */
void cube_encode_rows(const struct cube_encoding *encoding,
                      void (*take)(void *context, const void *bytes, size_t size), void *context);
