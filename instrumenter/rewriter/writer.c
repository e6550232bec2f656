#include "instrumenter/rewriter/writer.h"

#include "common/path.h"
#include "instr/pomp.h"
#include "instrumenter/rewriter/directive.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>

/* Short of the 66 columns of fixed form, so that a macro has some room to expand. */
#define FORTRAN_WIDTH 56
#define FORTRAN_STRING_PIECE 48

/* They name no type from a header, so that feature macros in the source keep their effect. */
static const struct {
    const char *name, *result, *parameters;
} functions[] = {
    {"POMP_Enter", "void", "const char *"},
    {"POMP_Enter_body", "void", "void"},
    {"POMP_Enter_barrier", "void", "void"},
    {"POMP_Leave", "void", "void"},
    {"POMP_Passed_barrier", "void", "void"},
    {"POMP_Fork", "unsigned long", "const char *"},
    {"POMP_Team_begin", "void", "unsigned long"},
    {"POMP_Team_end", "void", "void"},
    {"POMP_Join", "void", "void"},
    {"POMP_Task_create", "unsigned long", "const char *"},
    {"POMP_Task_begin", "void", "const char *, unsigned long"},
    {"POMP_Task_end", "void", "void"},
    {"POMP_Iteration_begin", "void", "const char *"},
    {"POMP_Iteration_end", "void", "void"},
    {"POMP_Region_begin", "void", "const char *"},
    {"POMP_Region_end", "void", "const char *"},
    {"POMP_On", "void", "void"},
    {"POMP_Off", "void", "void"},
    {"POMP_Set_lock", "void", "void *"},
    {"POMP_Unset_lock", "void", "void *"},
    {"POMP_Test_lock", "int", "void *"},
    {"POMP_Set_nest_lock", "void", "void *"},
    {"POMP_Unset_nest_lock", "void", "void *"},
    {"POMP_Test_nest_lock", "int", "void *"},
};

static void end_line(struct rw_writer *writer)
{
    if (writer->in_line)
        instr_text_add(&writer->text, "\n");
    writer->in_line = false;
}

static void start_line(struct rw_writer *writer)
{
    end_line(writer);
    rw_add_marker(writer->source, &writer->text, writer->place);
}

char *rw_writer_take(struct rw_writer *writer)
{
    end_line(writer);
    return instr_text_take(&writer->text);
}

static char *quote_for_c(const char *string)
{
    struct instr_text out = {0};
    instr_text_add(&out, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        /* A question mark might start a trigraph. */
        if (*at < ' ' || *at > '~' || strchr("\"\\?", *at))
            instr_text_printf(&out, "\\%03o", *at);
        else
            instr_text_append(&out, at, 1);
    }
    instr_text_add(&out, "\"");
    return instr_text_take(&out);
}

/* Joins short pieces, since a string that spans lines depends on the line length in force. */
static char *quote_for_fortran(const char *string)
{
    struct instr_text out = {0};
    instr_text_add(&out, "'");
    size_t piece = 0;
    for (const char *at = string; *at; at++) {
        bool inside_character = (*at & 0xc0) == 0x80 && out.length - piece < FORTRAN_WIDTH - 4;
        if (out.length - piece >= FORTRAN_STRING_PIECE && !inside_character) {
            instr_text_add(&out, "'// '");
            piece = out.length;
        }
        if (*at == '\'')
            instr_text_add(&out, "''");
        else if (*at == '\\' || iscntrl((unsigned char)*at))
            instr_text_add(&out, "?"); /* -fbackslash would read an escape */
        else
            instr_text_append(&out, at, 1);
    }
    instr_text_add(&out, "'");
    return instr_text_take(&out);
}

static char *full_path(const struct rw_source *source, const char *file)
{
    const char *directory = source->options->directory;
    while (instr_starts_with(file, "./"))
        file += 1 + strspn(file + 1, "/");
    return directory && *file && *file != '/' ? instr_path_join(directory, file)
                                              : instr_strdup(file);
}

char *rw_site(const struct rw_source *source, const char *kind, const char *name,
              struct rw_place first, struct rw_place last)
{
    char *plain_name = instr_strdup(name ? name : "");
    for (char *bar = plain_name; (bar = strchr(bar, '|'));)
        *bar = '_';
    char *path = full_path(source, first.file);
    long last_line = last.file == first.file ? last.line : first.line;
    char *body = instr_format("%d|%s|%ld|%ld|%s|%s", POMP_SITE_VERSION, kind, first.line, last_line,
                              plain_name, path);
    char *site = instr_format("%0*" PRIx64 "|%s", POMP_KEY_LENGTH,
                              instr_hash_bytes(body, strlen(body)), body);
    char *constant = source->fortran ? quote_for_fortran(site) : quote_for_c(site);
    free(site);
    free(body);
    free(path);
    free(plain_name);
    return constant;
}

/* How much of `code` goes on the next line: up to a gap between tokens, if there is one.
 * `*quote` is the delimiter of a string that is open at the line's start, then at its end. */
static size_t fitting_length(const char *code, size_t width, char *quote)
{
    size_t length = 0, gap = 0;
    char open = *quote;
    for (; code[length] && length < width; length++) {
        char c = code[length];
        if (open)
            open = c == open ? 0 : open;
        else if (c == '\'' || c == '"')
            open = c;
        else if (c == ' ' || c == ',' || (c == '(' && code[length + 1] != '/'))
            gap = length + 1;
    }
    bool at_gap = code[length] && gap > 0;
    *quote = at_gap ? 0 : open;
    return at_gap ? gap : length;
}

/* `first` and `further` are the six columns that start the first and each further line. */
static void write_folded(struct rw_writer *writer, const char *first, const char *further,
                         const char *code)
{
    const struct rw_source *source = writer->source;
    int last_column = source->options->fixed_line_length;
    char quote = 0;
    start_line(writer);
    for (const char *start = first; *code; start = further) {
        char open = quote;
        size_t length = fitting_length(code, FORTRAN_WIDTH, &quote);
        if (quote && source->fixed_form && last_column >= 0) {
            /* Fixed form pads a line with blanks, which must not fall into a string. */
            quote = open;
            length = fitting_length(code, (last_column > 6 ? last_column : 72) - 6, &quote);
        }
        instr_text_printf(&writer->text, "%s%.*s", start, (int)length, code);
        code += length;
        instr_text_add(&writer->text, *code && !source->fixed_form ? "&\n" : "\n");
    }
}

void rw_write_fortran(struct rw_writer *writer, unsigned label, bool conditional, const char *code)
{
    char first[32];
    if (label)
        snprintf(first, sizeof first, conditional ? "!$ %-2u " : "%-5u ", label);
    else
        snprintf(first, sizeof first, "%-6s", conditional ? "!$" : "");
    /* A long label leaves no room for the sentinel, and rewritten code does have OpenMP. */
    if (conditional && strlen(first) > 6)
        rw_write_fortran(writer, label, false, code);
    else
        write_folded(writer, first, conditional ? "!$   &" : "     &", code);
}

void rw_write_c(struct rw_writer *writer, const char *code)
{
    if (writer->source->fortran)
        return;
    if (writer->in_line)
        instr_text_add(&writer->text, " ");
    else
        start_line(writer);
    instr_text_add(&writer->text, code);
    writer->in_line = true;
}

void rw_write_call(struct rw_writer *writer, const char *function, const char *site,
                   const char *handle)
{
    char *arguments =
        instr_format("%s%s%s", site ? site : "", site && handle ? ", " : "", handle ? handle : "");
    bool fortran = writer->source->fortran;
    char *call = instr_format(fortran ? "call POMP_%s(%s)" : "POMP_%s(%s);", function, arguments);
    if (fortran)
        rw_write_fortran(writer, 0, false, call);
    else
        rw_write_c(writer, call);
    free(call);
    free(arguments);
}

void rw_write_handle(struct rw_writer *writer, const char *function, const char *site,
                     const char *handle)
{
    if (writer->source->fortran) {
        rw_write_call(writer, function, site, handle);
        return;
    }
    char *declaration = instr_format("unsigned long %s = POMP_%s(%s);", handle, function, site);
    rw_write_c(writer, declaration);
    free(declaration);
}

void rw_write_directive(struct rw_writer *writer, const char *text)
{
    if (writer->source->fortran) {
        write_folded(writer, "!$omp ", "!$omp&", text);
        return;
    }
    start_line(writer);
    instr_text_printf(&writer->text, "#pragma omp %s\n", text);
}

void rw_write_cpp(struct rw_writer *writer, const char *format, ...)
{
    char line[100];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    end_line(writer);
    instr_text_printf(&writer->text, "%s\n", line);
}

static bool is_called(const struct rw_source *source, size_t first_edit, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = first_edit; i < source->edits.count; i++)
        for (const char *at = source->edits.items[i].text; (at = strstr(at, name)); at += length)
            if (!rw_is_name_character(at[length]))
                return true;
    return false;
}

void rw_write_declarations(struct rw_writer *writer, size_t first_edit)
{
    for (size_t i = 0; i < INSTR_COUNT(functions); i++) {
        const char *name = functions[i].name;
        if (!is_called(writer->source, first_edit, name))
            continue;
        char line[120];
        if (writer->source->fortran) {
            /* IMPLICIT NONE (EXTERNAL) asks for this. */
            snprintf(line, sizeof line, "external %s", name);
            rw_write_fortran(writer, 0, false, line);
        } else {
            snprintf(line, sizeof line, "%s %s(%s) __attribute__((__nothrow__));",
                     functions[i].result, name, functions[i].parameters);
            rw_write_c(writer, line);
        }
    }
}
