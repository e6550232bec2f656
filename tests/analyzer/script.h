/* Writes a trace from a short text, so that a test can state events and their exact times.
 *
 *     0:   0 +main 100 +MPI_Send send:1:7 110 - -
 *     0.1: ...
 *
 * A line holds events of one rank, or rank.thread. A number sets the time in milliseconds. `+NAME`
 * enters a region, whose name gives its kind; `+omp:KIND` is a construct. `-` leaves the innermost,
 * and `-NAME` that region. After `inter:K`, messages and collectives use the inter-communicator
 * between the ranks below K and the others.
 * script.c lists the other words: records, and attributes of the next Enter or Leave. */
#pragma once

/** A mistake in the text ends the program with a message. */
void script_write(const char *text, const char *directory);
