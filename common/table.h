/* A table that is built once, and then written as text, CSV or JSON (see json.h).
 *
 *     static const struct instr_column columns[] = {
 *         {"time", .key = "seconds"},
 *         {"region", INSTR_NAME, .key = "region"},
 *     };
 *     struct instr_table table = {INSTR_COLUMNS(columns)};
 *     instr_table_add(&table, instr_cell_seconds(0.25), instr_cell_text(name));
 *     instr_table_print(&table, stdout);
 *
 * Text takes its widths from the cells, and shows '?' for a control character. Memory follows
 * alloc.h. */
#pragma once

#include "common/terminal.h"
#include "common/vec.h"

/** How a column is aligned, and what it does with a cell that is too long. */
enum instr_layout {
    INSTR_RIGHT,
    INSTR_LEFT,
    INSTR_NAME,  /* loses its middle */
    INSTR_PATH,  /* names joined by INSTR_STEP; loses the first ones */
    INSTR_TERM,  /* gets a line of its own */
    INSTR_PROSE, /* is wrapped; for the last column */
};

#define INSTR_STEP "\x1f" /* reads as " > " */

struct instr_column {
    const char *title; /* NULL leaves the column out of text; if all are "", there is no header */
    enum instr_layout layout;
    const char *key;    /* NULL leaves it out of CSV and JSON */
    const char *digits; /* of a number in CSV; by default "%.15g" */
    const char *above;  /* a line over the title, which may reach over the columns before it */
    int least;          /* a name or path is not shortened to less; by default 20 */
};

enum instr_value { INSTR_NO_VALUE, INSTR_TEXT_VALUE, INSTR_INTEGER_VALUE, INSTR_REAL_VALUE };

/** Made by the functions below, which copy their strings, and owned by the table that it joins. */
struct instr_cell {
    enum instr_value value;
    double real;
    char *text;  /* how it reads; also the value, if that is text or an integer */
    char *aside; /* follows it, dimmed; may be NULL */
    unsigned depth;
    enum instr_style style;
    bool is_whole; /* never shortened */
};

struct instr_table_note {
    size_t cells_before;
    int indent;
    char *text;
};

struct instr_table {
    const struct instr_column *columns;
    size_t column_count;
    enum instr_style header;
    int indent;
    int width; /* to fit; by default the terminal's */
    INSTR_VEC(struct instr_cell) cells;
    INSTR_VEC(struct instr_table_note) notes;
};

#define INSTR_COLUMNS(array) .columns = (array), .column_count = INSTR_COUNT(array)

/** A list with no header. A row is a term and what it means. */
struct instr_table instr_table_of_terms(void);

struct instr_cell instr_cell_text(const char *text);
struct instr_cell instr_cell_format(const char *format, ...) INSTR_PRINTF(1, 2);
struct instr_cell instr_cell_integer(long long value);

/** Takes over `text` instead of copying it. */
struct instr_cell instr_cell_take(char *text);

/** Empty in CSV and null in JSON. */
struct instr_cell instr_cell_none(const char *reading);

/** A number that reads as `format` says. */
struct instr_cell instr_cell_real(double value, const char *format, ...) INSTR_PRINTF(2, 3);
struct instr_cell instr_cell_fixed(double value, int decimals);
struct instr_cell instr_cell_seconds(double seconds);
struct instr_cell instr_cell_bytes(double bytes);
struct instr_cell instr_cell_count(double count);

/** The value is a fraction, and 0 if `whole` is. */
struct instr_cell instr_cell_percent(double part, double whole, int decimals);

/** A name in a tree. `aside` may be NULL. */
struct instr_cell instr_cell_node(unsigned depth, const char *name, const char *aside);
struct instr_cell instr_cell_styled(enum instr_style style, struct instr_cell cell);

/** Appends cells. A row takes one for every column, shown or not, from any number of calls. The
 *  last row must be whole before the table is written. */
#define instr_table_add(table, ...)                               \
    instr_table_append(table, (struct instr_cell[]){__VA_ARGS__}, \
                       sizeof((struct instr_cell[]){__VA_ARGS__}) / sizeof(struct instr_cell))
void instr_table_append(struct instr_table *table, const struct instr_cell *cells, size_t count);

/** Puts a paragraph before the next row, in text only. "" gives an empty line. */
void instr_table_note(struct instr_table *table, int indent, const char *text);

/** Each releases the cells and notes, and leaves an empty table. */
void instr_table_print(struct instr_table *table, FILE *out);
void instr_table_print_csv(struct instr_table *table, FILE *out);
void instr_table_free(struct instr_table *table);
