#include "instrumenter/driver/build.h"

#include "common/input.h"
#include "common/map.h"
#include "common/output.h"
#include "common/path.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { LARGEST_INPUT = 1 << 30 };

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return instr_hash(hash ^ (text ? instr_hash_bytes(text, strlen(text)) : 0));
}

static uint64_t hash_file(uint64_t hash, const char *path)
{
    size_t size;
    struct instr_error err;
    char *bytes = path ? instr_read_file(path, LARGEST_INPUT, &size, &err) : NULL;
    hash = instr_hash(hash ^ (bytes ? instr_hash_bytes(bytes, size) : 0));
    free(bytes);
    return hash;
}

char *filter_digest(const char *path)
{
    return instr_format("%016" PRIx64, hash_file(0, path));
}

char *dependency_file(const struct invocation *invocation, const struct argument *source)
{
    const struct argument *passed = invocation_find(invocation, "-Wp,-M");
    if (passed && instr_starts_with_one_of(passed->word, "-Wp,-MD, -Wp,-MMD,")) {
        const char *name = strchr(passed->word + strlen("-Wp,"), ',') + 1;
        return instr_strndup(name, strcspn(name, ","));
    }
    if (!invocation_has(invocation, "-MD") && !invocation_has(invocation, "-MMD"))
        return NULL;
    const struct argument *named = invocation_find(invocation, "-MF");
    if (named)
        return instr_strdup(argument_value(named, "-MF"));
    char *directory = instr_path_directory(invocation->output ? invocation->output : "");
    char *name = renamed(invocation->output ? invocation->output : source->word, ".d");
    char *path = instr_path_join(directory, name);
    free(name);
    free(directory);
    return path;
}

static void add_for_make(struct instr_text *text, const char *path)
{
    for (; *path; path++) {
        if (strchr(" \t#$", *path))
            instr_text_add(text, *path == '$' ? "$" : "\\");
        instr_text_append(text, path, 1);
    }
}

/* They go into the first rule, which is the only one that every reader takes. */
static int add_prerequisites(const char *path, const words *files, bool as_targets_too,
                             struct instr_error *err)
{
    size_t size;
    char *old = instr_read_file(path, LARGEST_INPUT, &size, err);
    if (!old)
        return -1;
    size_t end = 0;
    while (end < size && (old[end] != '\n' || (end > 0 && old[end - 1] == '\\')))
        end++;

    struct instr_text text = {0};
    instr_text_append(&text, old, end);
    instr_vec_each (file, files) {
        instr_text_add(&text, " \\\n ");
        add_for_make(&text, *file);
    }
    instr_text_append(&text, old + end, size - end);
    for (size_t i = 0; as_targets_too && i < files->count; i++) {
        add_for_make(&text, files->items[i]);
        instr_text_add(&text, ":\n");
    }
    int status = instr_output_write(path, text.data, text.length, err);
    instr_text_free(&text);
    free(old);
    return status;
}

static int extend_dependency_files(const struct build *build, struct instr_error *err)
{
    const struct invocation *invocation = &build->invocation;
    words files = {0}, paths = {0};
    words_add(&files, build->settings.filter);
    /* Like a system header, the plugin is left out of -MMD. */
    if (build->probes == PROBES_PLUGIN &&
        (invocation_has(invocation, "-MD") || invocation_find(invocation, "-Wp,-MD")))
        words_add(&files, build->plugin);
    instr_vec_each (argument, &invocation->arguments) {
        bool is_probed = argument->kind == ARGUMENT_SOURCE && !argument_is_preprocessed(argument) &&
                         argument->language != LANGUAGE_ASSEMBLY;
        char *path = is_probed && files.count > 0 ? dependency_file(invocation, argument) : NULL;
        if (path && instr_path_is_file(path))
            words_add_once(&paths, path);
        free(path);
    }
    int status = 0;
    for (size_t i = 0; i < paths.count && status == 0; i++)
        status = add_prerequisites(paths.items[i], &files, invocation_has(invocation, "-MP"), err);
    words_free(&paths);
    words_free(&files);
    return status;
}

/* Whether the output of -E is the text of a program, and not a list or some other file. */
static bool preprocesses_program(const struct invocation *invocation)
{
    instr_vec_each (argument, &invocation->arguments) {
        enum language language = language_of_file(argument->word);
        if (argument->kind == ARGUMENT_SOURCE && language != LANGUAGE_C && language != LANGUAGE_CXX)
            return false;
    }
    return !invocation_has(invocation, "-M") && !invocation_has(invocation, "-MM") &&
           !invocation_has(invocation, "-dM");
}

static void print_marker(FILE *out, const char *path)
{
    if (path && !strpbrk(path, "\"\\\n"))
        fprintf(out, "# 1 \"%s\"\n", path);
}

/* A cache in front of us hashes the output of -E, and remembers the files that its markers name. */
static int extend_preprocessed(const struct build *build, struct instr_error *err)
{
    const struct invocation *invocation = &build->invocation;
    bool has_markers = !invocation_has(invocation, "-P");
    if (!preprocesses_program(invocation) || (!has_markers && !build->settings.filter))
        return 0;
    bool is_stdout = !invocation->output || strcmp(invocation->output, "-") == 0;
    FILE *out = is_stdout ? stdout : fopen(invocation->output, "ae");
    if (!out)
        return instr_fail(err, invocation->output, 0, "cannot write: %s", strerror(errno));

    if (has_markers) {
        char *uncached = installed_library("ask-again.h");
        print_marker(out, build->settings.filter);
        print_marker(out, uncached);
        free(uncached);
    }
    uint64_t hash = hash_text(0, build->compiler.version);
    hash = hash_file(hash_file(hash, build->plugin), build->settings.filter);
    fprintf(out, "/* instr %016" PRIx64 " */\n", hash);
    if (is_stdout ? fflush(out) : fclose(out))
        return instr_fail(err, invocation->output, 0, "cannot write: %s", strerror(errno));
    return 0;
}

int declare_inputs(const struct build *build)
{
    const struct invocation *invocation = &build->invocation;
    struct instr_error err;
    if (!build->measured || invocation_has(invocation, "-###"))
        return 0;
    if (extend_dependency_files(build, &err) < 0 ||
        (invocation->stage == STAGE_PREPROCESS && extend_preprocessed(build, &err) < 0))
        return instr_error_print(&err);
    return 0;
}
