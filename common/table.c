#include "common/table.h"

#include "common/csv.h"
#include "common/text.h"
#include "common/utf8.h"

#include <assert.h>
#include <sys/param.h>

enum { GAP = 2, LEAST_NAME = 20, WIDEST_TERM = 22, DEEPEST_INDENT = 24 };

static const char step_reading[] = " > ", lost_steps[] = "... > ";

struct instr_table instr_table_of_terms(void)
{
    static const struct instr_column columns[] = {{"", .layout = INSTR_TERM},
                                                  {"", .layout = INSTR_PROSE}};
    return (struct instr_table){INSTR_COLUMNS(columns)};
}

struct instr_cell instr_cell_take(char *text)
{
    return (struct instr_cell){INSTR_TEXT_VALUE, .text = text};
}

struct instr_cell instr_cell_text(const char *text)
{
    return instr_cell_take(instr_strdup(text));
}

struct instr_cell instr_cell_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = instr_vformat(format, arguments);
    va_end(arguments);
    return instr_cell_take(text);
}

struct instr_cell instr_cell_integer(long long value)
{
    return (struct instr_cell){INSTR_INTEGER_VALUE, .text = instr_format("%lld", value)};
}

struct instr_cell instr_cell_none(const char *reading)
{
    return (struct instr_cell){INSTR_NO_VALUE, .text = instr_strdup(reading)};
}

struct instr_cell instr_cell_real(double value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = instr_vformat(format, arguments);
    va_end(arguments);
    return (struct instr_cell){INSTR_REAL_VALUE, value, .text = text};
}

struct instr_cell instr_cell_fixed(double value, int decimals)
{
    return instr_cell_real(value, "%.*f", decimals, value);
}

struct instr_cell instr_cell_seconds(double seconds)
{
    return instr_cell_real(seconds, "%s", instr_seconds_text(seconds).text);
}

struct instr_cell instr_cell_bytes(double bytes)
{
    return instr_cell_real(bytes, "%s", instr_bytes_text(bytes).text);
}

struct instr_cell instr_cell_count(double count)
{
    return instr_cell_real(count, "%s", instr_count_text(count).text);
}

struct instr_cell instr_cell_percent(double part, double whole, int decimals)
{
    return whole == 0 ? instr_cell_real(0, "%.*f%%", decimals, 0.0)
                      : instr_cell_real(part / whole, "%.*f%%", decimals, 100 * part / whole);
}

struct instr_cell instr_cell_node(unsigned depth, const char *name, const char *aside)
{
    return (struct instr_cell){INSTR_TEXT_VALUE, .text = instr_strdup(name),
                               .aside = instr_strdup(aside), .depth = depth};
}

struct instr_cell instr_cell_styled(enum instr_style style, struct instr_cell cell)
{
    cell.style = style;
    return cell;
}

void instr_table_append(struct instr_table *table, const struct instr_cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        instr_vec_push(&table->cells, cells[i]);
}

void instr_table_note(struct instr_table *table, int indent, const char *text)
{
    instr_vec_push(&table->notes, {table->cells.count, indent, instr_printable(text)});
}

void instr_table_free(struct instr_table *table)
{
    instr_vec_each (cell, &table->cells) {
        free(cell->text);
        free(cell->aside);
    }
    instr_vec_each (note, &table->notes)
        free(note->text);
    instr_vec_free(&table->cells);
    instr_vec_free(&table->notes);
}

static void print_value(FILE *out, const struct instr_column *column, const struct instr_cell *cell)
{
    char number[512]; /* holds the largest double in full */
    if (cell->value == INSTR_TEXT_VALUE) {
        instr_csv_text(out, cell->text);
    } else if (cell->value == INSTR_INTEGER_VALUE) {
        fputs(cell->text, out);
    } else if (cell->value == INSTR_REAL_VALUE) {
        strfromd(number, sizeof number, column->digits ? column->digits : "%.15g", cell->real);
        fputs(number, out);
    }
}

/* A NULL `row` stands for the keys. */
static void print_record(FILE *out, const struct instr_table *table, const struct instr_cell *row)
{
    for (size_t i = 0, fields = 0; i < table->column_count; i++) {
        if (!table->columns[i].key)
            continue;
        fputs(fields++ ? "," : "", out);
        if (row)
            print_value(out, &table->columns[i], &row[i]);
        else
            instr_csv_text(out, table->columns[i].key);
    }
    fputc('\n', out);
}

void instr_table_print_csv(struct instr_table *table, FILE *out)
{
    assert(table->cells.count % table->column_count == 0);
    print_record(out, table, NULL);
    for (size_t i = 0; i < table->cells.count; i += table->column_count)
        print_record(out, table, &table->cells.items[i]);
    instr_table_free(table);
}

static int width_of(const char *text)
{
    return text ? (int)instr_utf8_count(text, strlen(text)) : 0;
}

static int path_width(const char *path)
{
    int width = width_of(path);
    for (const char *step = path; (step = strchr(step, *INSTR_STEP)); step++)
        width += width_of(step_reading) - 1;
    return width;
}

/* As many of the last steps as fit, in a new string. */
static char *shorten_path(const char *path, int room)
{
    int width = path_width(path);
    const char *lead = width > room && strchr(path, *INSTR_STEP) ? lost_steps : "";
    room -= width_of(lead);
    for (const char *end; width > room && (end = strchr(path, *INSTR_STEP)); path = end + 1)
        width -= (int)instr_utf8_count(path, (size_t)(end - path)) + width_of(step_reading);

    struct instr_text text = {0};
    instr_text_add(&text, lead);
    for (const char *end; (end = strchr(path, *INSTR_STEP)); path = end + 1)
        instr_text_printf(&text, "%.*s%s", (int)(end - path), path, step_reading);
    char *last = instr_utf8_shorten(path, MAX(room, LEAST_NAME));
    instr_text_add(&text, last);
    free(last);
    return instr_text_take(&text);
}

static int indent_of(const struct instr_cell *cell)
{
    return 2 * (int)MIN(cell->depth, DEEPEST_INDENT);
}

static int least_of(const struct instr_column *column)
{
    return column->least ? column->least : LEAST_NAME;
}

/* One table on its way to text. */
struct page {
    const struct instr_table *table;
    FILE *out;
    int width;
    int *widths; /* by column; 0 for one that shows nothing */
    int cursor;
};

static void measure(struct page *page)
{
    const struct instr_table *table = page->table;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct instr_column *column = &table->columns[i];
        int widest = width_of(column->title);
        for (size_t at = i; column->title && at < table->cells.count; at += table->column_count) {
            const struct instr_cell *cell = &table->cells.items[at];
            int width =
                column->layout == INSTR_PATH ? path_width(cell->text) : width_of(cell->text);
            widest = MAX(widest, indent_of(cell) + width + width_of(cell->aside));
        }
        page->widths[i] = column->layout == INSTR_TERM ? MIN(widest, WIDEST_TERM) : widest;
    }
}

/* Takes from the widest column of names, until the table fits or none has more to give. */
static void narrow(struct page *page)
{
    const struct instr_table *table = page->table;
    int total = table->indent - GAP;
    for (size_t i = 0; i < table->column_count; i++)
        total += page->widths[i] ? GAP + page->widths[i] : 0;
    for (; total > page->width; total--) {
        int *widest = NULL;
        for (size_t i = 0; i < table->column_count; i++) {
            const struct instr_column *column = &table->columns[i];
            if ((column->layout == INSTR_NAME || column->layout == INSTR_PATH) &&
                page->widths[i] > least_of(column) && (!widest || page->widths[i] > *widest))
                widest = &page->widths[i];
        }
        if (!widest)
            return;
        --*widest;
    }
}

/* Pads only before text, so that no line ends in spaces. */
static void put(struct page *page, int start, enum instr_style style, const char *text)
{
    if (!text || !*text)
        return;
    fprintf(page->out, "%*s", MAX(start - page->cursor, 0), "");
    instr_print(page->out, style, "%s", text);
    page->cursor = MAX(start, page->cursor) + width_of(text);
}

static void end_line(struct page *page)
{
    fputc('\n', page->out);
    page->cursor = 0;
}

static void put_cell(struct page *page, size_t index, int start, const struct instr_cell *cell)
{
    const struct instr_column *column = &page->table->columns[index];
    int room = MAX(page->widths[index] - indent_of(cell) - width_of(cell->aside), least_of(column));
    char *text = cell->is_whole                 ? instr_strdup(cell->text)
                 : column->layout == INSTR_PATH ? shorten_path(cell->text, room)
                 : column->layout == INSTR_NAME ? instr_utf8_shorten(cell->text, room)
                                                : instr_strdup(cell->text);
    start += column->layout == INSTR_RIGHT ? page->widths[index] - width_of(text) : indent_of(cell);
    put(page, start, cell->style, text);
    put(page, page->cursor, INSTR_DIM, cell->aside);
    free(text);
}

static void print_row(struct page *page, const struct instr_cell *row)
{
    int start = page->table->indent;
    for (size_t i = 0; i < page->table->column_count; i++) {
        enum instr_layout layout = page->table->columns[i].layout;
        if (page->widths[i] == 0)
            continue;
        if (layout == INSTR_PROSE && width_of(row[i].text) > 0) {
            fprintf(page->out, "%*s", start - page->cursor, "");
            instr_print_wrapped(page->out, row[i].text, start, page->width);
            page->cursor = 0;
            return;
        }
        put_cell(page, i, start, &row[i]);
        if (layout == INSTR_TERM && page->cursor > start + page->widths[i])
            end_line(page);
        start += page->widths[i] + GAP;
    }
    end_line(page);
}

/* The titles, or the line above them; nothing if that would be empty. */
static void print_header(struct page *page, bool is_above)
{
    const struct instr_table *table = page->table;
    int start = table->indent;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct instr_column *column = &table->columns[i];
        const char *text = is_above ? column->above : column->title;
        if (page->widths[i] == 0)
            continue;
        int padding = column->layout == INSTR_RIGHT ? page->widths[i] - width_of(text) : 0;
        put(page, start + padding, table->header, text);
        start += page->widths[i] + GAP;
    }
    if (page->cursor > 0)
        end_line(page);
}

void instr_table_print(struct instr_table *table, FILE *out)
{
    assert(table->cells.count % table->column_count == 0);
    struct page page = {table, out, table->width ? table->width : instr_terminal_width(out),
                        .widths = instr_alloc(table->column_count, sizeof(int))};
    measure(&page);
    narrow(&page);
    print_header(&page, true);
    print_header(&page, false);
    for (size_t at = 0, said = 0; at <= table->cells.count; at += table->column_count) {
        for (; said < table->notes.count && table->notes.items[said].cells_before <= at; said++) {
            const struct instr_table_note *note = &table->notes.items[said];
            fprintf(out, "%*s", note->indent, "");
            instr_print_wrapped(out, note->text, note->indent, page.width);
        }
        if (at < table->cells.count)
            print_row(&page, &table->cells.items[at]);
    }
    free(page.widths);
    instr_table_free(table);
}
