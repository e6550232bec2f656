#include "instrumenter/rewriter/rewrite.h"

#include "common/input.h"
#include "instrumenter/rewriter/c_tokens.h"
#include "instrumenter/rewriter/fortran.h"

bool instr_rewrite_language_of(const char *path, enum instr_rewrite_language *language,
                               bool *preprocessed)
{
    static const char *const suffixes[] = {
        [INSTR_REWRITE_C] = ".c .h .i",
        [INSTR_REWRITE_CXX] = ".cc .cp .cxx .cpp .CPP .c++ .C .hh .H .hxx .hpp .h++ .tcc .ii",
        [INSTR_REWRITE_FORTRAN_FIXED] = ".f .for .ftn .fpp .F .FOR .FTN .FPP",
        [INSTR_REWRITE_FORTRAN_FREE] = ".f90 .f95 .f03 .f08 .f18 .F90 .F95 .F03 .F08 .F18",
    };
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < INSTR_COUNT(suffixes); i++) {
        if (instr_is_one_of(suffix, suffixes[i])) {
            *language = i;
            *preprocessed = instr_is_one_of(suffix, ".i .ii");
            return true;
        }
    }
    return false;
}

int instr_rewrite(const char *text, size_t size, const struct instr_rewrite_options *options,
                  struct instr_rewrite_result *result, struct instr_error *err)
{
    *result = (struct instr_rewrite_result){0};
    if (size > INSTR_REWRITE_MAX_SIZE)
        return instr_fail(err, options->path, 0, "too large to rewrite: the limit is 1 GiB");

    /* The mark is valid only at the very start, where a line marker is to go. */
    size_t mark = size >= 3 && memcmp(text, RW_BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    size_t length = size - mark;
    bool fortran = options->language >= INSTR_REWRITE_FORTRAN_FIXED;
    char *expanded = fortran ? f_expand_includes(text + mark, &length, options) : NULL;

    struct rw_source source;
    rw_source_init(&source, expanded ? expanded : text + mark, length, options);
    int status = fortran ? f_rewrite(&source, err) : c_rewrite(&source, err);
    if (status == 0)
        rw_source_finish(&source, result);
    rw_source_free(&source);
    free(expanded);

    if (status == 0 && !result->changed) {
        result->text = memcpy(instr_alloc(size + 1, 1), text, size);
        result->size = size;
    }
    return status;
}

int instr_rewrite_file(const char *input, const struct instr_rewrite_options *options,
                       struct instr_rewrite_result *result, struct instr_error *err)
{
    size_t size;
    char *text = instr_read_file(input, INSTR_REWRITE_MAX_SIZE, &size, err);
    if (!text)
        return -1;
    int status = instr_rewrite(text, size, options, result, err);
    free(text);
    return status;
}

void instr_rewrite_print_notes(const struct instr_rewrite_result *result, FILE *out)
{
    for (size_t i = 0; i < result->note_count; i++) {
        const struct instr_rewrite_note *note = &result->notes[i];
        fprintf(out, "%s:%ld: note: %s\n", note->file, note->line, note->text);
    }
}

void instr_rewrite_result_free(struct instr_rewrite_result *result)
{
    for (size_t i = 0; i < result->note_count; i++) {
        free(result->notes[i].file);
        free(result->notes[i].text);
    }
    free(result->notes);
    free(result->text);
    *result = (struct instr_rewrite_result){0};
}
