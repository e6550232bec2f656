/* INCLUDE lines are the compiler's own, so even preprocessed source has them. */
#include "instrumenter/rewriter/fortran.h"

#include "common/input.h"
#include "common/path.h"

#include <sys/stat.h>

#define MAX_INCLUDE_DEPTH 8
#define MAX_INCLUDED_FILES 10000

struct expansion {
    const struct instr_rewrite_options *options;
    int depth, files;
};

static char *find_in(const char *directory, const char *name)
{
    char *path = instr_path_join(directory, name);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return path;
    free(path);
    return NULL;
}

/* The path of the file that the statement includes, or NULL. */
static char *included_path(const struct f_statement *statement,
                           const struct instr_rewrite_options *options)
{
    if (strcmp(statement->squeezed, "include''") != 0 || !statement->starts_line ||
        !statement->ends_line)
        return NULL;
    const char *quote = strpbrk(statement->text, "'\"");
    char *name = instr_strndup(quote + 1, strrchr(quote, *quote) - quote - 1);
    char *directory = instr_path_directory(options->path);
    char *path = find_in(directory, name);
    for (const char *const *other = options->include_directories; !path && other && *other; other++)
        path = find_in(*other, name);
    free(directory);
    free(name);
    return path;
}

static bool is_to_rewrite(const struct f_statement *statement)
{
    if (statement->kind == F_OPENMP)
        return statement->directive.shape != RW_DECLARATION;
    return statement->kind == F_MANUAL ||
           (strstr(statement->squeezed, "callomp_") && strstr(statement->squeezed, "_lock("));
}

static char *expand(struct expansion *expansion, const char *text, size_t *size, const char *path,
                    bool *wanted);

/* Returns what replaces an INCLUDE line for `path`, or NULL if the line can stay. */
static char *read_included(struct expansion *expansion, const struct rw_source *includer,
                           const char *path)
{
    size_t size;
    if (expansion->depth > MAX_INCLUDE_DEPTH || ++expansion->files > MAX_INCLUDED_FILES)
        return NULL;
    char *text = instr_read_file(path, INSTR_REWRITE_MAX_SIZE, &size, NULL);
    if (!text)
        return NULL;
    const char *start = instr_starts_with(text, RW_BYTE_ORDER_MARK) ? text + 3 : text;
    size -= start - text;
    bool wanted = false;
    char *expanded = expand(expansion, start, &size, path, &wanted);
    struct instr_text lines = {0};
    if (wanted || expanded) {
        rw_add_marker(includer, &lines, (struct rw_place){path, 1, false});
        instr_text_printf(&lines, "%s\n", expanded ? expanded : start);
    }
    free(expanded);
    free(text);
    return lines.data;
}

/* As f_expand_includes. Also sets `*wanted` if the text itself has something to rewrite. */
static char *expand(struct expansion *expansion, const char *text, size_t *size, const char *path,
                    bool *wanted)
{
    struct instr_rewrite_options options = *expansion->options;
    options.path = path;
    struct rw_source source;
    struct f_file file;
    rw_source_init(&source, text, *size, &options);
    f_file_read(&file, &source);

    expansion->depth++;
    instr_vec_each (statement, &file.statements) {
        *wanted = *wanted || is_to_rewrite(statement);
        char *included = included_path(statement, expansion->options);
        char *lines = included ? read_included(expansion, &source, included) : NULL;
        if (lines)
            rw_replace_by_lines(&source, statement->range.begin, statement->range.end, RW_OPENING,
                                lines);
        free(included);
    }
    expansion->depth--;

    struct instr_rewrite_result result;
    rw_source_finish(&source, &result);
    char *expanded = result.text;
    if (expanded)
        *size = result.size;
    result.text = NULL;
    instr_rewrite_result_free(&result);
    f_file_free(&file);
    rw_source_free(&source);
    return expanded;
}

char *f_expand_includes(const char *text, size_t *size, const struct instr_rewrite_options *options)
{
    /* The preprocessor does not touch included files, so it must not meet their text. */
    const char *suffix = strrchr(options->path, '.');
    if (!options->preprocessed && suffix && (suffix[1] == 'F' || strcmp(suffix, ".fpp") == 0))
        return NULL;
    struct expansion expansion = {.options = options};
    bool wanted = false;
    return expand(&expansion, text, size, options->path, &wanted);
}
