/* anchor.xml: a cube's definitions, and how the data members' rows and columns map to them.
 * Private to the reader and the writer. */
#pragma once

#include <stdio.h>

#include "common/error.h"
#include "cube/cube.h"

#define CUBE_ANCHOR_NAME "anchor.xml"
#define CUBE_INDEX_MAGIC "CUBEX.INDEX"
#define CUBE_DATA_MAGIC "CUBEX.DATA"
#define CUBE_COMPRESSED_MAGIC "ZCUBEX.DATA"
enum { CUBE_INDEX_HEADER_SIZE = 18, CUBE_INDEX_SPARSE = 1, CUBE_INDEX_DENSE = 3 };

/* Attributes that carry what CUBE has no field for. They never appear in a cube in memory. */
#define CUBE_XML_PREFIX "instr::"
#define CUBE_XML_ARTIFICIAL \
    CUBE_XML_PREFIX "artificial" /* a root that only joins several real ones */
#define CUBE_XML_THROTTLED CUBE_XML_PREFIX "throttled"
#define CUBE_XML_HIDDEN CUBE_XML_PREFIX "hidden"
#define CUBE_XML_NUMERATOR CUBE_XML_PREFIX "numerator"
#define CUBE_XML_DENOMINATOR CUBE_XML_PREFIX "denominator"
#define CUBE_XML_ID \
    CUBE_XML_PREFIX "id" /* a location's id, where the system tree's order differs */

struct cube_value_type {
    const char *name;
    enum { CUBE_REAL, CUBE_SIGNED, CUBE_UNSIGNED } kind;
    uint8_t size;   /* of a cell */
    uint8_t offset; /* of the number in a cell of several */
    enum cube_aggregation aggregation;
};

/** How one metric is stored. */
struct cube_stored_metric {
    uint32_t number; /* in the members' names */
    bool ghost, inclusive;
    const struct cube_value_type *type; /* NULL if it has no members */
};

struct cube_layout {
    struct cube_stored_metric *metrics; /* by metric id */
    /* The call node at each row position; CUBE_NONE for an artificial root. */
    cube_id *exclusive_rows, *inclusive_rows;
    uint32_t row_count;
    cube_id *columns; /* the location in each column */
};

/** Fills an empty cube and a zeroed layout, which the caller frees even on failure. */
int cube_anchor_read(struct cube *cube, struct cube_layout *layout, const char *path,
                     const char *text, size_t size, struct instr_error *err);

/** Writes the definitions and fills a zeroed layout, all but `inclusive_rows`. */
void cube_anchor_write(const struct cube *cube, struct cube_layout *layout, FILE *out);

void cube_layout_free(struct cube_layout *layout);

/** Returns NULL for a `dtype` that is not one number per cell. */
const struct cube_value_type *cube_value_type(const char *name);
