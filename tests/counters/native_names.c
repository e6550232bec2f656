/* Prints each name from stdin that libpfm4 can encode. LIBPFM_FORCE_PMU chooses the processor. */
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    if (pfm_initialize() != PFM_SUCCESS)
        return 1;
    char name[1024];
    while (scanf("%1023s", name) == 1) {
        pfm_pmu_encode_arg_t encoding = {.size = sizeof encoding};
        if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &encoding) == PFM_SUCCESS)
            puts(name);
        free(encoding.codes);
    }
    return 0;
}
