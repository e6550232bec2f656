/* A thread's profile, as `instr recover` finds it after a crash. */
#include "common/alloc.h"
#include "trace/read/profile_file.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = memcpy(instr_alloc(size, 1), data, size);
    struct instr_profile_file file;
    if (instr_profile_file_check(&file, "fuzz", bytes, size, NULL) == 0) {
        for (uint32_t index = 1; index < file.node_count; index++) {
            const struct instr_profile_node *node = instr_profile_file_node(&file, index);
            const char *end = (const char *)&node->counters[file.header->counter_count];
            if (node->parent >= index || end > bytes + size)
                abort();
        }
    }
    free(bytes);
    return 0;
}
