/* Jansson refuses text that is not UTF-8 and numbers that are not finite; these do not.
 * They are inline so that libcommon does not depend on Jansson. */
#pragma once

#include "common/utf8.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static inline json_t *instr_json_text(const char *text)
{
    char *repaired = instr_utf8_repair(text, strlen(text));
    json_t *string = json_string_nocheck(repaired);
    free(repaired);
    return string;
}

/** null stands for infinity and NaN. */
static inline json_t *instr_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}
