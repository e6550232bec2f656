#include "common/output.h"

#include "common/alloc.h"
#include "common/text.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void open_temporary(struct instr_output *out)
{
    /* Renaming onto a symbolic link would replace the link, and not the file behind it. */
    char *target = realpath(out->path, NULL);
    if (target) {
        free(out->path);
        out->path = target;
    }
    for (unsigned attempt = 0;; attempt++) {
        char *name = instr_format("%s.tmp%ld-%u", out->path, (long)getpid(), attempt);
        out->file = fopen(name, "wxe");
        if (out->file) {
            out->temporary = name;
            return;
        }
        free(name);
        if (errno != EEXIST)
            return;
    }
}

/* No command writes a trace this way, and a slip of the shell's completion must not cost a run. */
static bool is_part_of_trace(const char *path)
{
    if (!instr_ends_with(path, ".otf2") && !instr_ends_with(path, ".def") &&
        !instr_ends_with(path, ".evt"))
        return false;
    enum { OTF2_CHUNK_MARK = 3 };
    FILE *in = fopen(path, "re");
    bool is_trace = in && fgetc(in) == OTF2_CHUNK_MARK;
    if (in)
        fclose(in);
    return is_trace;
}

int instr_output_open(struct instr_output *out, const char *path, struct instr_error *err)
{
    if (!path || strcmp(path, "-") == 0) {
        *out = (struct instr_output){.file = stdout, .path = instr_strdup("standard output")};
        return 0;
    }

    *out = (struct instr_output){0};
    if (is_part_of_trace(path))
        return instr_fail(err, path, 0, "is part of a trace; choose another name for the result");

    out->path = instr_strdup(path);
    struct stat existing;
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        out->file = fopen(path, "we");
    else
        open_temporary(out);
    if (out->file)
        return 0;

    instr_fail(err, path, 0, "cannot write: %s", strerror(errno));
    instr_output_discard(out);
    return -1;
}

int instr_output_commit(struct instr_output *out, struct instr_error *err)
{
    bool failed = fflush(out->file) != 0 || ferror(out->file);
    if (!failed && out->file != stdout) {
        failed = fclose(out->file) != 0;
        out->file = NULL;
    }
    if (!failed && out->temporary)
        failed = rename(out->temporary, out->path) != 0;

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
    if (out->file && out->file != stdout)
        fclose(out->file);
    if (out->temporary)
        unlink(out->temporary);
    free(out->temporary);
    free(out->path);
    *out = (struct instr_output){0};
}

int instr_output_spares(const char *path, const char *input, struct instr_error *err)
{
    struct stat written, read;
    if (path && stat(path, &written) == 0 && stat(input, &read) == 0 && S_ISREG(read.st_mode) &&
        written.st_dev == read.st_dev && written.st_ino == read.st_ino)
        return instr_fail(err, path, 0, "is also an input; choose another name for the result");
    return 0;
}
