/* Finding a memory run and its regions. footprint_read.c parses it. */
#include "tools/offload/memory/footprint.h"

#include "common/path.h"
#include "common/text.h"
#include "trace/format/layout.h"

#include <errno.h>

static char *file_of(const char *path)
{
    return instr_path_is_directory(path) ? instr_path_join(path, INSTR_MEMORY_FILE)
                                         : instr_strdup(path);
}

bool footprint_is_run(const char *path)
{
    char *file = file_of(path);
    bool is_run = instr_ends_with(file, ".jsonl") && instr_path_exists(file);
    free(file);
    return is_run;
}

static int fail_to_open(const char *path, int error, struct instr_error *err)
{
    if (error != ENOENT || !instr_path_is_directory(path))
        return instr_fail(err, path, 0, "cannot open: %s", strerror(error));
    char *processes = instr_path_join(path, INSTR_PROCESSES_DIR);
    bool is_unsealed = instr_path_exists(processes);
    free(processes);
    if (is_unsealed)
        return instr_fail(
            err, path, 0,
            "holds a run that has not finished. If it has ended, first run: instr recover %s",
            path);
    return instr_fail(err, path, 0,
                      "holds no " INSTR_MEMORY_FILE
                      "; build the program with --instr-memory, and run it again");
}

int footprint_load(struct footprint_run *run, const char *path, struct instr_error *err)
{
    *run = (struct footprint_run){0};
    char *file = file_of(path);
    FILE *in = fopen(file, "r");
    int rc = in ? footprint_read(run, in, file, err) : fail_to_open(path, errno, err);
    if (in)
        fclose(in);
    free(file);
    if (rc == 0) {
        free(run->path);
        run->path = instr_strdup(path);
    }
    return rc;
}

static void free_place(struct footprint_place *place)
{
    free(place->variable);
    free(place->file);
}

void footprint_free(struct footprint_run *run)
{
    instr_vec_each (region, &run->regions) {
        free(region->name);
        free(region->file);
        free(region->function);
        free_place(&region->cause);
        instr_vec_each (address, &region->hot)
            free_place(&address->place);
        instr_vec_free(&region->hot);
        instr_vec_free(&region->first_calls);
    }
    instr_vec_free(&run->regions);
    free(run->path);
    free(run->program);
    free(run->command);
    *run = (struct footprint_run){0};
}

/* The two builds may have been made in different directories. */
static int likeness(const struct footprint_region *region, const char *file, uint32_t line)
{
    bool has_file = file && *file && *region->file;
    if (has_file && strcmp(instr_path_base(file), instr_path_base(region->file)) != 0)
        return 0;
    return 1 + (region->kind != FOOTPRINT_INNER_LOOP) + 2 * (line == region->line) +
           4 * (has_file && strcmp(file, region->file) == 0);
}

const struct footprint_region *footprint_find(const struct footprint_run *run, const char *name,
                                              const char *file, uint32_t line)
{
    const struct footprint_region *best = NULL;
    int best_likeness = 0;
    instr_vec_each (region, &run->regions) {
        if (strcmp(region->name, name) == 0 && likeness(region, file, line) > best_likeness) {
            best = region;
            best_likeness = likeness(region, file, line);
        }
    }
    return best;
}

const char *footprint_dependence_name(enum footprint_dependence dependence)
{
    static const char *const names[] = {"unknown", "independent", "reduction", "anti", "carried"};
    return names[dependence];
}

const char *footprint_kind_name(enum footprint_kind kind)
{
    static const char *const names[] = {"function", "loop", "inner loop"};
    return names[kind];
}
