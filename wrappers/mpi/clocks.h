/* Measures how each host's clock differs from that of rank 0. Both calls are collective. */
#pragma once

#pragma GCC visibility push(hidden)

void instr_mpi_clocks_start(void);
void instr_mpi_clocks_stop(void);

#pragma GCC visibility pop
