/* Joins the MPI job that started the command. MPI is behind a plugin, so a command neither links
 * nor starts it unless a launcher started the command. */
#pragma once

#include "common/exchange.h"

/** What a plugin exports. */
#define EXCHANGE_OPEN "instr_exchange_open"
typedef void exchange_open_function(struct exchange *exchange);

/** Outside a job, `size` is 1 and there are no functions. Without a plugin for its MPI, each
 *  process learns only its rank. */
struct exchange exchange_open(void);

/** Whether a launcher started this process, if only as a job of one. */
bool exchange_is_launched(void);
