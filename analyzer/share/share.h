/* Shares the scan out among the processes of an analysis. Each reads the events of some of the
 * trace's processes, and the first gathers the compact records and does the rest. Alone, it has the
 * whole trace and nothing to exchange. */
#pragma once

#include "analyzer/model.h"
#include "analyzer/share/exchange.h"

/** On the first process: has all scan, and gathers what they found. Closes the exchange.
 *  A part must have the same one span on every process. */
int share_scan(struct exchange *exchange, struct analysis *analysis, struct instr_error *err);

/** On the first process: lets the others go, unless the exchange is closed already. */
void share_dismiss(struct exchange *exchange);

/** On each of the others: does what the first asks, and closes the exchange. */
void share_serve(struct exchange *exchange);
