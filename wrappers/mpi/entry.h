/* What the generated wrappers are written with. */
#pragma once

#include "wrappers/mpi/collectives.h"
#include "wrappers/mpi/comm.h"
#include "wrappers/mpi/completion.h"
#include "wrappers/mpi/files.h"
#include "wrappers/mpi/job.h"
#include "wrappers/mpi/messages.h"
#include "wrappers/mpi/offers.h"
#include "wrappers/mpi/partitions.h"
#include "wrappers/mpi/windows.h"

/* A wrapper names all its parameters, and its steps use some. */
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/** Every parameter of MPI is an integer or a pointer, and travels in one of these. */
typedef uintptr_t word;

#define INSTR_MPI_FUNCTION(name, role, flags) \
    {{"P" #name, NULL},                       \
     INSTR_MPI_ANY | (flags),                 \
     false,                                   \
     INSTR_REGION_INIT(#name, role, INSTR_PARADIGM_MPI, 0, "MPI", 0, 0)}

/** The C name differs from the symbol, which mpi.h has declared with other types. */
#define INSTR_MPI_ENTRY(result, symbol, ...)                          \
    INSTR_EXPORT result entry_##symbol(__VA_ARGS__) __asm__(#symbol); \
    result entry_##symbol(__VA_ARGS__)

#define INSTR_MPI_ALIAS(symbol, original)                                     \
    INSTR_EXPORT __typeof__(entry_##original) entry_##symbol __asm__(#symbol) \
        __attribute__((alias(#original)))

/** The alias is the wrapper's own address, which no other module can take the place of. */
#define INSTR_MPI_RESOLVER(name)                                              \
    static __typeof__(entry_##name) own_##name __attribute__((alias(#name))); \
    static void *resolve_##name(void)                                         \
    {                                                                         \
        return instr_mpi_is_offered(#name) ? (void *)own_##name : NULL;       \
    }

#define INSTR_MPI_OFFER(name) {(void *)own_##name, resolve_##name}

#define INSTR_MPI_CALLER \
    ((struct instr_mpi_site){__builtin_return_address(0), __builtin_frame_address(0)})

/* The blocks of data in a step's arguments. */
#define SAME(number, datatype) (&(struct instr_mpi_blocks){.count = (number), .type = (datatype)})
#define COUNTS(numbers) .counts = (numbers), .are_large = sizeof *(numbers) > sizeof(int)
#define COUNTED(numbers, datatype) (&(struct instr_mpi_blocks){COUNTS(numbers), .type = (datatype)})
#define TYPED(numbers, datatypes) \
    (&(struct instr_mpi_blocks){COUNTS(numbers), .types = (datatypes)})
#define NOTHING (&(struct instr_mpi_blocks){0})
#define OPERAND(op, number, datatype) SAME((op) == MPI_NO_OP ? 0 : (number), datatype)
