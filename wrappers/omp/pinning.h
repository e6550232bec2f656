/* libgomp pins the first thread as it is loaded, even where libomp has taken its place. libomp
 * would then find one core, and put all its threads there. */
#pragma once

/** Frees the calling thread again, if the wrapper compiler has put libomp before a libgomp. */
void omp_undo_pinning_by_libgomp(void);
