/* Joins the lines of fixed and free form into statements. */
#include "instrumenter/rewriter/fortran.h"

#include <ctype.h>

#define FIXED_MARGIN 6

/* One line that is neither blank nor a comment. */
struct line {
    enum f_kind kind;
    bool conditional;
    bool continues; /* fixed form: it has a mark in column 6 */
    unsigned label;
    struct rw_span text;
};

struct reader {
    struct f_file *file;
    struct rw_source *source;

    /* The statement being joined. */
    bool pending;
    struct f_statement statement;
    struct instr_text text;
    char quote;
    bool wants_more; /* free form: its latest line ended in `&` */
    bool saw_conditional;
};

static bool is_blank(char c)
{
    return isspace((unsigned char)c);
}

static struct rw_span from(struct rw_span span, size_t start)
{
    start = start < span.length ? start : span.length;
    return (struct rw_span){span.text + start, span.length - start};
}

static bool begins(struct rw_span span, const char *prefix)
{
    return span.length >= strlen(prefix) && strncasecmp(span.text, prefix, strlen(prefix)) == 0;
}

static size_t count_blanks(struct rw_span span)
{
    size_t count = 0;
    while (count < span.length && is_blank(span.text[count]))
        count++;
    return count;
}

static char *squeeze(const char *text)
{
    char *squeezed = instr_alloc(strlen(text) + 1, 1), *out = squeezed;
    for (char quote = 0; *text; text++) {
        if (quote ? *text == quote : *text == '\'' || *text == '"') {
            quote = quote ? 0 : *text;
            *out++ = '\'';
        } else if (!quote && !is_blank(*text)) {
            *out++ = tolower((unsigned char)*text);
        }
    }
    const char *colon = squeezed + rw_name_length(squeezed);
    if (colon[0] == ':' && colon[1] != ':')
        memmove(squeezed, colon + 1, strlen(colon + 1) + 1);
    return squeezed;
}

static void add_statement(struct reader *reader, struct rw_span text)
{
    struct f_statement statement = reader->statement;
    text = rw_trim(text);
    if (statement.kind == F_CODE) {
        for (; text.length > 0 && isdigit((unsigned char)*text.text); text = from(text, 1))
            statement.label = statement.label % 100000 * 10 + (*text.text - '0');
        text = rw_trim(text);
        if (text.length == 0)
            return;
    }
    statement.text = instr_strndup(text.text, text.length);
    statement.squeezed = statement.kind == F_CODE ? squeeze(statement.text) : instr_strdup("");
    if (statement.kind == F_OPENMP)
        rw_directive_parse(&statement.directive, reader->source, instr_strdup(statement.text));
    instr_vec_push(&reader->file->statements, statement);
    reader->statement.starts_line = false;
    reader->statement.label = 0;
}

static void finish_statement(struct reader *reader)
{
    if (!reader->pending)
        return;
    size_t length = reader->text.length;
    char *text = instr_text_take(&reader->text);
    struct rw_span rest = {text, length};
    while (rest.text && reader->statement.kind == F_CODE)
        add_statement(reader, rw_split(&rest, ';'));
    if (rest.text)
        add_statement(reader, rest);
    if (!reader->statement.starts_line)
        instr_vec_last(&reader->file->statements).ends_line = true;
    free(text);
    reader->pending = reader->wants_more = false;
    reader->quote = 0;
}

/* `rest` follows a comment character. Returns the length of a directive's sentinel, or 0. */
static size_t read_sentinel(const struct reader *reader, struct rw_span rest, enum f_kind *kind)
{
    if (begins(rest, "$pomp") || begins(rest, "pomp$")) {
        *kind = F_MANUAL;
        return strlen("$pomp");
    }
    if (begins(rest, "$omp") && !reader->source->options->manual_only) {
        *kind = F_OPENMP;
        return strlen("$omp");
    }
    return 0;
}

static bool read_free_line(const struct reader *reader, struct rw_span text, struct line *line)
{
    struct rw_span rest = from(text, count_blanks(text));
    line->text = text;
    line->continues = reader->wants_more;
    if (!begins(rest, "!"))
        return rest.length > 0;

    size_t sentinel = read_sentinel(reader, from(rest, 1), &line->kind);
    if (sentinel > 0) {
        line->text = from(rest, 1 + sentinel);
        bool separate = line->text.length == 0 || is_blank(*line->text.text);
        return separate || (reader->wants_more && reader->statement.kind == line->kind);
    }
    line->conditional = true;
    line->text = from(rest, 2);
    rest = from(line->text, count_blanks(line->text));
    return begins(from(text, count_blanks(text)), "!$") && !reader->source->options->manual_only &&
           rest.length > 0 && *rest.text != '!' &&
           (is_blank(*line->text.text) || (reader->wants_more && *rest.text == '&'));
}

/* Reads columns `column` to 6, of which a tab stands for the rest. */
static bool read_margin(struct rw_span text, size_t column, struct line *line)
{
    for (; column < FIXED_MARGIN && column < text.length; column++) {
        char c = text.text[column];
        if (c == '\t') {
            struct rw_span rest = from(text, column + 1);
            line->continues = rest.length > 0 && *rest.text >= '1' && *rest.text <= '9';
            line->text = from(rest, line->continues);
            return true;
        }
        if (column == FIXED_MARGIN - 1)
            line->continues = c != ' ' && c != '0';
        else if (isdigit((unsigned char)c))
            line->label = line->label * 10 + (c - '0');
        else if (c != ' ')
            return false;
    }
    line->text = from(text, column);
    return true;
}

static size_t fixed_width(const struct reader *reader)
{
    int last_column = reader->source->options->fixed_line_length;
    if (last_column < 0)
        return SIZE_MAX;
    return (last_column > FIXED_MARGIN ? last_column : 72) - FIXED_MARGIN;
}

static bool read_fixed_line(const struct reader *reader, struct rw_span text, struct line *line)
{
    size_t column = 0;
    if (text.length > 0 && *text.text && strchr("cC*!", *text.text)) {
        size_t sentinel = read_sentinel(reader, from(text, 1), &line->kind);
        line->conditional = sentinel == 0;
        if (sentinel == 0 && (!begins(from(text, 1), "$") || reader->source->options->manual_only))
            return false;
        column = sentinel > 0 ? 1 + sentinel : 2;
    }
    if (!read_margin(text, column, line))
        return false;
    if (line->text.length > fixed_width(reader))
        line->text.length = fixed_width(reader);
    if (line->kind == F_MANUAL && begins(line->text, "&")) {
        line->continues = true;
        line->text = from(line->text, 1);
    }
    struct rw_span rest = rw_trim(line->text);
    return line->continues || (rest.length > 0 && *rest.text != '!');
}

/* Adds a line's text to the statement, without its comment or its `&` marks. */
static void join(struct reader *reader, struct rw_span text, bool continues)
{
    bool free_form = !reader->source->fixed_form;
    if (free_form && continues) {
        size_t blanks = count_blanks(text);
        if (begins(from(text, blanks), "&"))
            text = from(text, blanks + 1);
        else if (!reader->quote)
            instr_text_add(&reader->text, " ");
    }
    size_t length = 0;
    for (; length < text.length && (reader->quote || text.text[length] != '!'); length++) {
        char c = text.text[length];
        if (reader->quote ? c == reader->quote : c == '\'' || c == '"')
            reader->quote = reader->quote ? 0 : c;
    }
    size_t end = length;
    while (end > 0 && is_blank(text.text[end - 1]))
        end--;
    reader->wants_more = free_form && end > 0 && text.text[end - 1] == '&';
    if (reader->wants_more)
        length = end - 1;
    else if (!reader->quote)
        length = end;
    instr_text_append(&reader->text, text.text, length);
    if (!free_form && reader->quote && fixed_width(reader) != SIZE_MAX)
        instr_text_printf(&reader->text, "%*s", (int)(fixed_width(reader) - length), "");
}

static void read_line(struct reader *reader, struct rw_span text, struct rw_range range)
{
    struct line line = {.kind = F_CODE};
    if (!(reader->source->fixed_form ? read_fixed_line : read_free_line)(reader, text, &line))
        return;
    bool continues = line.continues && reader->pending && reader->statement.kind == line.kind;
    if (continues) {
        reader->statement.interrupted |= reader->saw_conditional;
    } else {
        finish_statement(reader);
        reader->pending = true;
        reader->statement = (struct f_statement){.kind = line.kind,
                                                 .range = range,
                                                 .starts_line = true,
                                                 .conditional = line.conditional,
                                                 .branch = reader->source->branch,
                                                 .label = line.label,
                                                 .last = RW_NONE};
    }
    reader->saw_conditional = false;
    reader->statement.range.end = range.end;
    reader->statement.last_line = range.begin;
    join(reader, line.text, continues);
}

static void read_cpp_line(struct reader *reader, struct rw_span text, struct rw_range range)
{
    char *line = instr_strndup(text.text, text.length);
    if (rw_source_read_cpp(reader->source, line, range.begin, range.end) != RW_CPP_OTHER)
        reader->saw_conditional = true;
    free(line);
}

void f_file_read(struct f_file *file, struct rw_source *source)
{
    *file = (struct f_file){.source = source};
    struct reader reader = {.file = file, .source = source};
    bool in_cpp_line = false;
    for (size_t i = 0; i < source->line_starts.count; i++) {
        bool is_last = i + 1 == source->line_starts.count;
        struct rw_range range = {source->line_starts.items[i],
                                 is_last ? source->size : source->line_starts.items[i + 1]};
        struct rw_span text = {source->text + range.begin, range.end - range.begin - !is_last};
        text.length -= text.length > 0 && text.text[text.length - 1] == '\r';

        size_t blanks = count_blanks(text);
        bool is_cpp =
            begins(from(text, blanks), "#") && !(source->fixed_form && blanks == FIXED_MARGIN - 1);
        if (is_cpp && !in_cpp_line)
            read_cpp_line(&reader, from(text, blanks + 1), range);
        else if (!in_cpp_line)
            read_line(&reader, text, range);
        in_cpp_line =
            (is_cpp || in_cpp_line) && text.length > 0 && text.text[text.length - 1] == '\\';
    }
    finish_statement(&reader);
}

void f_file_free(struct f_file *file)
{
    instr_vec_each (statement, &file->statements) {
        free(statement->text);
        free(statement->squeezed);
        rw_directive_free(&statement->directive);
    }
    instr_vec_free(&file->statements);
    instr_vec_free(&file->units);
}
