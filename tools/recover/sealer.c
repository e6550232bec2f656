/* instr-sealer: `instr recover` alone, which a measured program runs as it ends. Loading the
 * libraries of instr's other commands would take longer than sealing a small run. */
#include "common/error.h"
#include "common/growth.h"
#include "common/map.h"
#include "tools/support/command.h"
#include "trace/write/identity.h"

#include <malloc.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_ON_HEAP = 8 << 20, FIRST_NEED = 320 << 10 };

extern const struct instr_command instr_recover_command;

/* libotf2 mixes this into a trace's random id. The C library's would look the host up, for which a
 * compute node may wait on a name server. */
__attribute__((visibility("default"))) long gethostid(void)
{
    char host[INSTR_IDENTITY_SIZE];
    instr_identify_host(host);
    return (int32_t)instr_hash_bytes(host, strlen(host));
}

/* libdw refers to this for its debuginfod client, which we never ask for. The C library's does not
 * belong in a static program. */
void *__wrap_dlopen(const char *path, int mode) /* NOLINT(bugprone-reserved-identifier) */
{
    (void)path, (void)mode;
    return NULL;
}

int main(int argc, char **argv)
{
    /* libotf2 fills one large buffer after another, and fresh pages are most of that cost. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_ON_HEAP);
    void *pages = valloc(FIRST_NEED);
    if (pages)
        instr_file_populate(pages, FIRST_NEED);
    free(pages);
    instr_set_program_name("instr");
    return instr_recover_command.run(argc, argv);
}
