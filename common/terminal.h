/* Colour, wrapping, quantities and progress for people at a terminal. */
#pragma once

#include "common/error.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum instr_style { INSTR_PLAIN, INSTR_BOLD, INSTR_DIM, INSTR_RED, INSTR_GREEN, INSTR_YELLOW };

/** The escape sequence for `style`; "" for a pipe, a dumb terminal or NO_COLOR. */
const char *instr_style(FILE *out, enum instr_style style);

/** The terminal's columns, or 100 for a pipe. */
int instr_terminal_width(FILE *out);

/** Prints `text` and a newline, broken at spaces. The cursor is at column `indent` already,
 *  and each later line starts there. */
void instr_print_wrapped(FILE *out, const char *text, int indent, int width);

/** Returns a copy, for the caller to free, with '?' for each control character. */
char *instr_printable(const char *text);

/* These three may quote names from a user's file, since they print '?' for a control character. */

/** A part of a line. */
void instr_print(FILE *out, enum instr_style style, const char *format, ...) INSTR_PRINTF(3, 4);

/** An empty line, and a bold one. */
void instr_print_heading(FILE *out, const char *format, ...) INSTR_PRINTF(2, 3);

/** Whole lines, wrapped for the terminal. */
void instr_print_paragraph(FILE *out, const char *format, ...) INSTR_PRINTF(2, 3);

/** Returned by value, so that several fit in one printf: instr_bytes_text(n).text. */
struct instr_quantity {
    char text[32];
};
struct instr_quantity instr_bytes_text(double bytes);     /* "1.50 MiB" */
struct instr_quantity instr_seconds_text(double seconds); /* "12.3 ms" */
struct instr_quantity instr_count_text(double count);     /* "950", "4.20 M" */

/** A bar on stderr. It appears only on a terminal, and only once the work has taken a while. */
struct instr_progress {
    const char *label;
    uint64_t total;
    bool enabled;
    _Atomic uint64_t done;
    _Atomic int64_t next_draw_ms;
    atomic_bool drawn;
};

void instr_progress_begin(struct instr_progress *progress, const char *label, uint64_t total);

/** Thread-safe. Reads the clock, so call it per chunk of work and not per item. */
void instr_progress_advance(struct instr_progress *progress, uint64_t amount);

/** Erases the bar. */
void instr_progress_end(struct instr_progress *progress);
