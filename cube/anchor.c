#include "cube/anchor.h"

#include <stdlib.h>
#include <strings.h>

static const struct cube_value_type value_types[] = {
    {"DOUBLE", CUBE_REAL, 8, 0, CUBE_SUM},
    {"FLOAT", CUBE_REAL, 8, 0, CUBE_SUM},
    {"MINDOUBLE", CUBE_REAL, 8, 0, CUBE_MIN},
    {"MAXDOUBLE", CUBE_REAL, 8, 0, CUBE_MAX},
    {"TAU_ATOMIC", CUBE_REAL, 36, 20, CUBE_SUM}, /* count, minimum, maximum, SUM, squares */
    {"INT64", CUBE_SIGNED, 8, 0, CUBE_SUM},
    {"INTEGER", CUBE_SIGNED, 8, 0, CUBE_SUM},
    {"SIGNED INTEGER", CUBE_SIGNED, 8, 0, CUBE_SUM},
    /* No count reaches 2^63: real files with the top bit set hold wrapped negative numbers. */
    {"UINT64", CUBE_SIGNED, 8, 0, CUBE_SUM},
    {"UNSIGNED INTEGER", CUBE_SIGNED, 8, 0, CUBE_SUM},
    {"INT32", CUBE_SIGNED, 4, 0, CUBE_SUM},
    {"INT", CUBE_SIGNED, 4, 0, CUBE_SUM},
    {"SIGNED INT", CUBE_SIGNED, 4, 0, CUBE_SUM},
    {"UINT32", CUBE_UNSIGNED, 4, 0, CUBE_SUM},
    {"UNSIGNED INT", CUBE_UNSIGNED, 4, 0, CUBE_SUM},
    {"INT16", CUBE_SIGNED, 2, 0, CUBE_SUM},
    {"SHORT INT", CUBE_SIGNED, 2, 0, CUBE_SUM},
    {"SIGNED SHORT INT", CUBE_SIGNED, 2, 0, CUBE_SUM},
    {"UINT16", CUBE_UNSIGNED, 2, 0, CUBE_SUM},
    {"UNSIGNED SHORT INT", CUBE_UNSIGNED, 2, 0, CUBE_SUM},
    {"INT8", CUBE_SIGNED, 1, 0, CUBE_SUM},
    {"UINT8", CUBE_UNSIGNED, 1, 0, CUBE_SUM},
    {"CHAR", CUBE_UNSIGNED, 1, 0, CUBE_SUM},
};

const struct cube_value_type *cube_value_type(const char *name)
{
    for (size_t i = 0; i < INSTR_COUNT(value_types); i++)
        if (strcasecmp(name, value_types[i].name) == 0)
            return &value_types[i];
    return NULL;
}

void cube_layout_free(struct cube_layout *layout)
{
    free(layout->metrics);
    free(layout->exclusive_rows);
    free(layout->inclusive_rows);
    free(layout->columns);
}
