/* The files `live` and `pulse`, as `instr recover` finds them after a kill. */
#include "common/path.h"
#include "common/temporary.h"
#include "trace/seal/leftovers.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { PAGE = 4096, SLICE = 128, PAGES = 80 };

static void write_file(const char *directory, const char *name, const void *bytes, size_t size)
{
    char *path = instr_path_join(directory, name);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
    free(path);
}

/* All that counts lies at the start of a page, so each slice of the input becomes one. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *scratch;
    static _Alignas(PAGE) uint8_t pages[PAGES][PAGE];
    scratch = scratch ? scratch : instr_temporary_directory("instr-fuzz", NULL);
    memset(pages, 0, sizeof pages);
    for (size_t at = 0; at < size && at / SLICE < PAGES; at += SLICE)
        memcpy(pages[at / SLICE], data + at, size - at < SLICE ? size - at : SLICE);
    if (size > 0 && data[0] % 8) {
        struct instr_live_header *header = (struct instr_live_header *)pages;
        memcpy(header->magic, INSTR_LIVE_MAGIC, sizeof header->magic);
        header->version = INSTR_LIVE_VERSION;
        header->first_part = PAGE;
    }

    char *directory = instr_path_join(scratch, "process");
    mkdir(directory, 0777);
    write_file(directory, "live", pages, sizeof pages);
    write_file(directory, "pulse", data, size);
    bool is_damaged;
    instr_leftovers_copy(directory, directory, false, NULL);
    instr_leftovers_settle(directory, &is_damaged, NULL);
    struct instr_pulse_contents pulse = instr_pulse_load(directory);
    instr_vec_free(&pulse.notes);
    instr_path_remove_tree(directory);
    free(directory);
    return 0;
}
