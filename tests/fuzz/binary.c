/* A program or library that a result names. */
#include "symbols/binary.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ADDRESSES_TRIED = 4096 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_bodies(const struct instr_binary *binary, const struct instr_routine *routine)
{
    instr_vec_each (body, &routine->bodies) {
        uint64_t size = body->size;
        const volatile uint8_t *bytes = instr_binary_bytes(binary, body->address, &size);
        if (size > 0)
            (void)bytes[size - 1];
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("binary", 0);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct instr_binary *binary = instr_binary_open(path, NULL);
    for (uint64_t offset = 0, address; binary && offset < ADDRESSES_TRIED; offset += 16) {
        const struct instr_routine *routine = instr_binary_address_of(binary, offset, &address)
                                                  ? instr_binary_routine_at(binary, address)
                                                  : NULL;
        if (routine) {
            read_bodies(binary, routine);
            free(instr_routine_name(binary, routine));
        }
    }
    instr_binary_close(binary);
    close(fd);
    return 0;
}
