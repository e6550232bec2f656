/* Any text as a response file, then as a command line, an mpicc's answer and symbols.
 * No word may be lost. */
#include "instrumenter/driver/invocation.h"
#include "instrumenter/driver/mpi_installation.h"
#include "symbols/names.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = instr_strndup(size > 0 ? (const char *)data : "", size);
    words list = {0}, copy = {0};
    words_split(&list, text);

    struct invocation invocation;
    invocation_parse(&invocation, &list);
    invocation_is_configure_test(&invocation);
    invocation_copy(&invocation, ARGUMENT_ANY, &copy);
    if (copy.count != list.count)
        abort();
    for (size_t i = 0; i < list.count; i++) {
        if (strcmp(copy.items[i], list.items[i]) != 0)
            abort();
        instr_symbol_is_internal(list.items[i]);
        free(instr_symbol_name(list.items[i], true));
    }
    struct mpi_installation mpi = {0};
    mpi_installation_read(&mpi, text);
    if (mpi.includes.count + mpi.directories.count + mpi.libraries.count > list.count)
        abort();
    mpi_installation_free(&mpi);
    invocation_free(&invocation);
    words_free(&copy);
    words_free(&list);
    free(text);
    return 0;
}
