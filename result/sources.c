#include "result/sources.h"

#include "common/json.h"
#include "common/keys.h"
#include "common/lines.h"
#include "common/text.h"

#include <strings.h>
#include <sys/stat.h>

enum { FILE_LIMIT = 1 << 20, TOTAL_LIMIT = 8 << 20 };

static bool has_source_extension(const char *path)
{
    static const char *const extensions[] = {
        "c",   "h",   "cc",  "cpp", "cxx", "c++", "cp",  "hh",  "hpp", "hxx", "h++",
        "inl", "ipp", "tpp", "tcc", "inc", "cu",  "cuh", "hip", "cl",  "f",   "for",
        "ftn", "fpp", "f77", "f90", "f95", "f03", "f08", "f18", "cuf", "py",
    };
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < INSTR_COUNT(extensions); i++) {
        if (strcasecmp(dot + 1, extensions[i]) == 0)
            return true;
    }
    return false;
}

/* A trace may name any path, and the result may be sent on: take only what is plainly source. */
static bool is_source_file(const char *path)
{
    char *target = has_source_extension(path) ? realpath(path, NULL) : NULL;
    struct stat status;
    bool is_source = target && has_source_extension(target) && stat(target, &status) == 0 &&
                     S_ISREG(status.st_mode) && status.st_size <= FILE_LIMIT;
    free(target);
    return is_source;
}

/* Returns the file with "\n" line ends, or NULL. */
static json_t *read_source(const char *path)
{
    struct instr_lines lines;
    struct instr_error ignored;
    if (!is_source_file(path) || instr_lines_open(&lines, path, &ignored) < 0)
        return NULL;
    struct instr_text text = {0};
    for (const char *line; (line = instr_lines_next(&lines));) {
        instr_text_add(&text, line);
        instr_text_add(&text, "\n");
    }
    instr_lines_close(&lines);
    json_t *string = instr_json_text(text.data ? text.data : "");
    instr_text_free(&text);
    return string;
}

json_t *instr_sources_json(const char *const *paths, size_t count)
{
    json_t *files = json_array();
    struct instr_keys seen = {0};
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!paths[i] || instr_keys_find_string(&seen, paths[i]) != INSTR_NO_KEY)
            continue;
        instr_keys_add_string(&seen, paths[i]);
        json_t *text = read_source(paths[i]);
        if (text && total + json_string_length(text) <= TOTAL_LIMIT) {
            total += json_string_length(text);
            json_t *path = instr_json_text(paths[i]);
            json_array_append_new(
                files, json_pack("{s:o, s:i, s:O}", "path", path, "first_line", 1, "text", text));
        }
        json_decref(text);
    }
    instr_keys_free(&seen);
    return json_pack("{s:i, s:o}", "version", 1, "files", files);
}
