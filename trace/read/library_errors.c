#include "trace/read/library_errors.h"

#include <otf2/otf2.h>
#include <stdio.h>

static char first_error[512];

static OTF2_ErrorCode remember(void *unused, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)unused, (void)file, (void)line, (void)function;
    if (!first_error[0] && code > OTF2_SUCCESS) {
        char detail[384];
        vsnprintf(detail, sizeof detail, format, arguments);
        snprintf(first_error, sizeof first_error, "%s (%s)", OTF2_Error_GetDescription(code),
                 detail);
    }
    return code;
}

void instr_otf2_catch_errors(void)
{
    first_error[0] = '\0';
    OTF2_Error_RegisterCallback(remember, NULL);
}

const char *instr_otf2_error(void)
{
    return first_error[0] ? first_error : NULL;
}
