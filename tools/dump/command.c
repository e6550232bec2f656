/* instr dump: a result's values as CSV. */
#include "common/cli.h"
#include "common/csv.h"
#include "common/keys.h"
#include "common/output.h"
#include "cube/catalog.h"
#include "tools/support/command.h"
#include "tools/support/results.h"

#include <math.h>

static void print_value(FILE *out, double value)
{
    if (fabs(value) < 0x1p63 && value == (double)(long long)value)
        fprintf(out, "%lld", (long long)value);
    else
        fprintf(out, "%.15g", value);
}

/* The first two fields of a node's rows, as a new string. */
static char *row_start(const struct cube *cube, cube_id metric, cube_id cnode)
{
    char *text = NULL;
    size_t size;
    FILE *out = instr_checked(open_memstream(&text, &size));
    char *path = cube_callpath(cube, cnode, ";");
    instr_csv_text(out, cube->metrics[metric].name);
    fputc(',', out);
    instr_csv_text(out, path);
    free(path);
    if (fclose(out) != 0)
        instr_out_of_memory();
    return text;
}

/* Call nodes that differ only in their call sites have one call path, and so one row. */
struct paths {
    size_t count;
    cube_id *first; /* by path, in depth-first order */
    cube_id *next;  /* by node: another of the same path */
};

static struct paths find_paths(const struct cube *cube)
{
    struct paths paths = {.first = cube_new_ids(cube->cnode_count),
                          .next = cube_new_ids(cube->cnode_count)};
    cube_id *path_of = cube_new_ids(cube->cnode_count);
    struct instr_keys keys = {0};
    for (cube_id cnode = cube->cnode_roots.first_child; cnode != CUBE_NONE;
         cnode = cube_next_cnode(cube, cnode, CUBE_NONE)) {
        cube_id parent = cube->cnodes[cnode].parent;
        uint64_t key[] = {parent == CUBE_NONE ? CUBE_NONE : path_of[parent],
                          (uintptr_t)cube_cnode_name(cube, cnode)};
        uint32_t path = path_of[cnode] = instr_keys_add(&keys, key, sizeof key);
        paths.next[cnode] = paths.first[path];
        paths.first[path] = cnode;
    }
    paths.count = keys.list.count;
    instr_keys_free(&keys);
    free(path_of);
    return paths;
}

struct dumper {
    FILE *out;
    const struct cube *cube;
    struct paths paths;
    bool inclusive, keeps_zeros, adds_places;
};

/* The fields after the value, as a new string. Of several call sites, that of the first is given.
 */
static char *row_end(const struct dumper *dumper, cube_id last)
{
    const struct cube *cube = dumper->cube;
    char *text = NULL;
    size_t size;
    FILE *out = instr_checked(open_memstream(&text, &size));
    if (dumper->adds_places) {
        const struct cube_region *region = &cube->regions[cube->cnodes[last].region];
        fputc(',', out);
        instr_csv_text(out, region->name);
        fputc(',', out);
        const struct cube_cnode *call = &cube->cnodes[last];
        while (dumper->paths.next[call - cube->cnodes] != CUBE_NONE)
            call = &cube->cnodes[dumper->paths.next[call - cube->cnodes]];
        bool is_defined = region->begin_line > 0 || call->line == 0;
        instr_csv_text(out, is_defined ? region->file : call->file);
        fputc(',', out);
        if (region->begin_line || call->line)
            fprintf(out, "%u", is_defined ? region->begin_line : call->line);
    }
    if (fclose(out) != 0)
        instr_out_of_memory();
    return text;
}

/* Combines the rows of a path's nodes. Returns false if there is none. */
static bool path_values(const struct dumper *dumper, cube_id metric, cube_id first, double *values)
{
    const struct cube *cube = dumper->cube;
    enum cube_aggregation aggregation = cube->metrics[metric].aggregation;
    bool any = false;
    for (cube_id top = first; top != CUBE_NONE; top = dumper->paths.next[top]) {
        for (cube_id cnode = top; cnode != CUBE_NONE;
             cnode = dumper->inclusive ? cube_next_cnode(cube, cnode, top) : CUBE_NONE) {
            CUBE_ROW(row, cube, metric, cnode);
            for (cube_id location = 0; row && location < cube->location_count; location++)
                values[location] =
                    cube_combine(aggregation, any ? values[location] : 0, row[location]);
            any = any || row;
        }
    }
    return any;
}

static bool path_ratios(const struct dumper *dumper, const struct cube_metric *ratio, cube_id first,
                        double *values)
{
    double *divisors = instr_alloc(dumper->cube->location_count, sizeof *divisors);
    bool any = path_values(dumper, ratio->numerator, first, values) &&
               path_values(dumper, ratio->denominator, first, divisors);
    for (cube_id location = 0; any && location < dumper->cube->location_count; location++)
        values[location] = divisors[location] == 0 ? 0 : values[location] / divisors[location];
    free(divisors);
    return any;
}

static void dump_metric(const struct dumper *dumper, cube_id id)
{
    const struct cube *cube = dumper->cube;
    const struct cube_metric *metric = &cube->metrics[id];
    double *values = instr_alloc(cube->location_count, sizeof *values);
    for (size_t path = 0; path < dumper->paths.count && !ferror(dumper->out); path++) {
        cube_id first = dumper->paths.first[path];
        if (metric->aggregation == CUBE_RATIO ? !path_ratios(dumper, metric, first, values)
                                              : !path_values(dumper, id, first, values))
            continue;
        char *start = row_start(cube, id, first), *end = row_end(dumper, first);
        for (cube_id location = 0; location < cube->location_count; location++) {
            if (values[location] == 0 && !(dumper->keeps_zeros && metric->aggregation == CUBE_SUM))
                continue;
            fprintf(dumper->out, "%s,%u,%u,", start, cube_location_rank(cube, location),
                    cube->locations[location].thread);
            print_value(dumper->out, values[location]);
            fprintf(dumper->out, "%s\n", end);
        }
        free(end);
        free(start);
    }
    free(values);
}

/* These differ from run to run in their rows too, which scripts that read all rows do not expect.
 */
static bool is_on_request(const struct cube_metric *metric)
{
    enum instr_metric known = instr_catalog_find(metric->name);
    return known == METRIC_SAMPLED_COMP || known == METRIC_SAMPLED_CRITICAL_PATH ||
           known == METRIC_STACK_SAMPLES;
}

static int dump(struct dumper dumper, const instr_words *names, const char *path,
                struct instr_error *err)
{
    const struct cube *cube = dumper.cube;
    instr_metric_list metrics = {0};
    struct instr_output output;
    int rc = instr_select_metrics(cube, names, &metrics, err);
    if (names->count == 0)
        for (cube_id id = cube->metric_roots.first_child; id != CUBE_NONE;
             id = cube_next_metric(cube, id, CUBE_NONE))
            if (!is_on_request(&cube->metrics[id]))
                instr_vec_push(&metrics, id);
    if (rc == 0)
        rc = instr_output_open(&output, path, err);
    if (rc == 0) {
        fprintf(output.file, "metric,callpath,rank,thread,value%s\n",
                dumper.adds_places ? ",region,file,line" : "");
        dumper.out = output.file;
        dumper.paths = find_paths(cube);
        instr_vec_each (metric, &metrics)
            dump_metric(&dumper, *metric);
        free(dumper.paths.first);
        free(dumper.paths.next);
        rc = instr_output_commit(&output, err);
    }
    instr_vec_free(&metrics);
    return rc;
}

static int run(int argc, char **argv)
{
    bool csv = false;
    struct dumper dumper = {0};
    instr_words names = {0};
    const char *path = NULL;
    const struct instr_option options[] = {
        {"csv", .help = "Write CSV, which is also the default.", .flag = &csv},
        {"metric", 'm', "NAME,...",
         "Only these metrics; by default all but those of stack samples. May be repeated.",
         .list = &names},
        {"inclusive", .help = "Let each value include the callees.", .flag = &dumper.inclusive},
        {"zeros", .help = "Give every thread a row wherever any has one, so that means are right.",
         .flag = &dumper.keeps_zeros},
        {"places", .help = "Add the columns region, file and line.", .flag = &dumper.adds_places},
        {"output", 'o', "FILE", "Write to FILE instead of the standard output.", .text = &path},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr dump",
        .usage = "FILE --csv [OPTION]...",
        .description = "Prints the values of a .cubex file as rows of "
                       "metric,callpath,rank,thread,value, without the zeros. A call path is "
                       "region names joined by ';'. A value leaves out the callees and includes "
                       "the child metrics; time is in seconds.",
        .example = "instr dump instr-app-1/analysis.cubex --csv --metric mpi_latesender",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);

    struct instr_error err;
    struct cube *cube = instr_load_result(argv[0], path, &err);
    dumper.cube = cube;
    int rc = cube ? dump(dumper, &names, path, &err) : -1;
    cube_free(cube);
    instr_vec_free(&names);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}

const struct instr_command instr_dump_command = {"dump", "Print a result's values as CSV.", run};
