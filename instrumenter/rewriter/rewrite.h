/* The OpenMP source rewriter: turns directives into calls of the functions in instr/pomp.h.
 *
 * It works on source as the user wrote it, or on the preprocessor's output, where it also sees
 * headers, macros that expand to _Pragma, and only the live branch of each #if. The result carries
 * line markers, so diagnostics, __FILE__, __LINE__ and debug information name the user's source.
 *
 * A wrapper compiler drives it in these steps, for each source file, in a private directory:
 *
 * 1. Preprocess with the user's flags, including -MD and its like (with explicit -MF and -MT):
 *      C, C++                    CC FLAGS -E SOURCE -o TMP/in
 *      Fortran with cpp          FC FLAGS -cpp -E SOURCE -o TMP/in
 *      other Fortran             nothing: take SOURCE itself, with `preprocessed` false
 *    Flang's -E drops the manual directives, so with Flang always take SOURCE itself.
 * 2. Call instr_rewrite_file. On failure, print the error and fail: a manual directive is wrong.
 *    If `changed` is false, compile SOURCE as if there were no rewriter.
 * 3. Write `text` to TMP/STEM.i, .ii, .f or .f90, with the source's stem, and compile that in
 *    place of SOURCE, without the -M, -include and -x options. For Fortran add
 *    -nocpp if step 1 ran and -cpp if SOURCE still needs it, and
 *    -I with the source's directory ahead of the user's, for INCLUDE lines and modules. For C and
 *    C++ add -w, and get the warnings from CC FLAGS -fsyntax-only SOURCE: compilers warn about
 *    expanded macros where they would not about the macro.
 * 4. Hold back the messages of step 3. If it fails, compile SOURCE itself: either the user sees
 *    their own error, or the build goes on, with a note that this file was not rewritten. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct instr_error;

/* Larger input is refused. A construct nested deeper is left alone, with a note. */
#define INSTR_REWRITE_MAX_SIZE ((size_t)1 << 30)
#define INSTR_REWRITE_MAX_DEPTH 200

enum instr_rewrite_language {
    INSTR_REWRITE_C,
    INSTR_REWRITE_CXX,
    INSTR_REWRITE_FORTRAN_FIXED,
    INSTR_REWRITE_FORTRAN_FREE,
};

/* All but `path` and `language` may be zero. */
struct instr_rewrite_options {
    /* The user's source as the command line spells it. Line markers in the input override it. */
    const char *path;
    /* Goes before a relative file name in the trace: normally the working directory. */
    const char *directory;
    enum instr_rewrite_language language;
    /* The input is the preprocessor's output, and the result will not be preprocessed again. */
    bool preprocessed;
    /* The file is compiled without OpenMP: rewrite the manual directives only. */
    bool manual_only;
    /* The last column of fixed form (-ffixed-line-length-N): 0 means 72, and -1 no limit. */
    int fixed_line_length;
    /* Where Fortran INCLUDE lines look after the source's directory (-I); ends with NULL. */
    const char *const *include_directories;
};

/* Says what was left as it is, and why. */
struct instr_rewrite_note {
    char *file;
    long line;
    char *text;
};

struct instr_rewrite_result {
    /* The source to compile, with a NUL after its `size` bytes. */
    char *text;
    size_t size;
    /* False when there was nothing to rewrite; `text` is then the input. */
    bool changed;
    /* In source order. There are none for system headers. */
    struct instr_rewrite_note *notes;
    size_t note_count;
};

/** Tells the language from a file name's suffix, as GCC does, and whether that suffix stands for
 *  preprocessed source (.i, .ii). Returns false for any other suffix. */
bool instr_rewrite_language_of(const char *path, enum instr_rewrite_language *language,
                               bool *preprocessed);

/** Rewrites `size` bytes of source. Source that does not compile is not an error here: what cannot
 *  be understood is left for the compiler to report. Returns -1, with nothing to free, only for a
 *  wrong manual directive or oversized input. */
int instr_rewrite(const char *text, size_t size, const struct instr_rewrite_options *options,
                  struct instr_rewrite_result *result, struct instr_error *err);

/** The same for the contents of the file `input`, which need not be `options->path`. */
int instr_rewrite_file(const char *input, const struct instr_rewrite_options *options,
                       struct instr_rewrite_result *result, struct instr_error *err);

/** Prints each note as `FILE:LINE: note: TEXT`. */
void instr_rewrite_print_notes(const struct instr_rewrite_result *result, FILE *out);

void instr_rewrite_result_free(struct instr_rewrite_result *result);
