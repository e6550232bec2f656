#include "common/output.h"

#include "common/alloc.h"
#include "common/text.h"
#include "common/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* No command writes a trace this way, and a slip of the shell's completion must not cost a run.
 * A second anchor would make its directory ambiguous; the other two endings have other uses. */
static bool is_part_of_trace(const char *path)
{
    enum { OTF2_CHUNK_MARK = 3 };
    if (instr_ends_with(path, ".otf2"))
        return true;
    if (!instr_ends_with(path, ".def") && !instr_ends_with(path, ".evt"))
        return false;
    FILE *in = fopen(path, "re");
    bool is_trace = in && fgetc(in) == OTF2_CHUNK_MARK;
    if (in)
        fclose(in);
    return is_trace;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* To replace the file behind /dev/stdout would drop what `>>` meant to keep. */
static bool is_standard_output(const char *path)
{
    struct stat named, standard;
    if (!path || strcmp(path, "-") == 0)
        return true;
    return stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           is_same_file(&named, &standard);
}

/* Renaming onto a symbolic link would replace the link, and not the file behind it. */
static char *behind_links(const char *path)
{
    char *target = realpath(path, NULL);
    return target ? target : instr_strdup(path);
}

int instr_output_open(struct instr_output *out, const char *path, struct instr_error *err)
{
    if (is_standard_output(path)) {
        *out = (struct instr_output){stdout, instr_strdup("standard output"), .is_stdout = true};
        return 0;
    }

    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    *out = (struct instr_output){.path = behind_links(path)};
    if (exists && !S_ISREG(existing.st_mode)) {
        out->file = fopen(path, "we");
    } else if (is_part_of_trace(out->path)) {
        instr_output_discard(out);
        return instr_fail(err, path, 0, "is the name of a part of a trace, not of a result");
    } else {
        out->file = instr_temporary_beside(out->path, &out->temporary);
        if (out->file && exists) /* a private result stays private */
            fchmod(fileno(out->file), existing.st_mode & ACCESSPERMS);
    }
    if (out->file)
        return 0;

    instr_fail(err, path, 0, "cannot write: %s", strerror(errno));
    instr_output_discard(out);
    return -1;
}

int instr_output_check(const char *path, struct instr_error *err)
{
    /* A pipe's reader would take the trial for an empty result. */
    struct stat existing;
    if (stat(path, &existing) == 0 && S_ISFIFO(existing.st_mode))
        return 0;
    struct instr_output trial;
    if (instr_output_open(&trial, path, err) < 0)
        return -1;
    instr_output_discard(&trial);
    return 0;
}

int instr_output_commit(struct instr_output *out, struct instr_error *err)
{
    bool failed = fflush(out->file) != 0 || ferror(out->file);
    if (!failed && !out->is_stdout) {
        failed = fclose(out->file) != 0;
        out->file = NULL;
    }
    if (!failed && out->temporary)
        failed = instr_temporary_rename(out->temporary, out->path) != 0;

    if (failed) {
        instr_fail(err, out->path, 0, "cannot write: %s", strerror(errno ? errno : EIO));
    } else {
        free(out->temporary);
        out->temporary = NULL;
    }
    instr_output_discard(out);
    return failed ? -1 : 0;
}

void instr_output_discard(struct instr_output *out)
{
    if (out->file && !out->is_stdout)
        fclose(out->file);
    instr_temporary_remove(out->temporary);
    free(out->temporary);
    free(out->path);
    *out = (struct instr_output){0};
}

int instr_output_write(const char *path, const void *bytes, size_t size, struct instr_error *err)
{
    struct instr_output out;
    if (instr_output_open(&out, path, err) < 0)
        return -1;
    fwrite(bytes, 1, size, out.file);
    return instr_output_commit(&out, err);
}

int instr_output_spares(const char *path, const char *input, struct instr_error *err)
{
    struct stat written, read;
    if (path && stat(path, &written) == 0 && stat(input, &read) == 0 &&
        is_same_file(&written, &read))
        return instr_fail(err, path, 0, "is also an input; choose another name for the result");
    return 0;
}
