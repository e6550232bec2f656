/* How the processes of one analysis talk to each other. MPI is behind a plugin, so the analyzer
 * neither links nor starts it unless a launcher started the analyzer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** A failure to communicate ends the job. */
struct exchange {
    int rank, size;
    /** Block until `bytes` may be reused, or has been filled. Both sides give the same size. */
    void (*send)(int to, const void *bytes, size_t size);
    void (*receive)(int from, void *bytes, size_t size);
    void (*close)(void);
};

/** What a plugin exports. */
#define EXCHANGE_OPEN "instr_exchange_open"
typedef void exchange_open_function(struct exchange *exchange);

/** Joins the job that started this process. Outside one, `size` is 1 and there are no functions.
 *  Without a plugin for its MPI, each process learns only its rank. */
struct exchange exchange_open(void);

/** Whether a launcher started this process, if only as a job of one. */
bool exchange_is_launched(void);
