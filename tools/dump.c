/* instr dump: a result's values as CSV. */
#include "common/cli.h"
#include "common/csv.h"
#include "common/output.h"
#include "tools/command.h"
#include "tools/results.h"

#include <math.h>

static void print_value(FILE *out, double value)
{
    if (fabs(value) < 0x1p63 && value == (double)(long long)value)
        fprintf(out, "%lld\n", (long long)value);
    else
        fprintf(out, "%.15g\n", value);
}

/* The first two fields of a node's rows, as a new string. */
static char *row_start(const struct cube *cube, cube_id metric, cube_id cnode)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        instr_out_of_memory();
    char *path = cube_callpath(cube, cnode, ";");
    instr_csv_text(out, cube->metrics[metric].name);
    fputc(',', out);
    instr_csv_text(out, path);
    free(path);
    if (fclose(out) != 0)
        instr_out_of_memory();
    return text;
}

static void dump_metric(FILE *out, const struct cube *cube, cube_id metric, bool inclusive)
{
    bool stored = cube->metrics[metric].aggregation != CUBE_RATIO && !inclusive;
    double *computed = instr_alloc(cube->location_count, sizeof *computed);
    for (cube_id cnode = cube->cnode_roots.first_child; cnode != CUBE_NONE && !ferror(out);
         cnode = cube_next_cnode(cube, cnode, CUBE_NONE)) {
        if (!stored)
            cube_location_totals(cube, metric, cnode, inclusive, computed);
        const double *row = stored ? cube_row(cube, metric, cnode) : computed;
        if (!row)
            continue;
        char *start = row_start(cube, metric, cnode);
        for (cube_id location = 0; location < cube->location_count; location++) {
            if (row[location] == 0)
                continue;
            fprintf(out, "%s,%u,%u,", start, cube_location_rank(cube, location),
                    cube->locations[location].thread);
            print_value(out, row[location]);
        }
        free(start);
    }
    free(computed);
}

static int dump(const struct cube *cube, const instr_words *names, bool inclusive, const char *path,
                struct instr_error *err)
{
    instr_metric_list metrics = {0};
    struct instr_output output;
    int rc = instr_select_metrics(cube, names, &metrics, err);
    if (names->count == 0)
        for (cube_id id = cube->metric_roots.first_child; id != CUBE_NONE;
             id = cube_next_metric(cube, id, CUBE_NONE))
            instr_vec_push(&metrics, id);
    if (rc == 0)
        rc = instr_output_open(&output, path, err);
    if (rc == 0) {
        fputs("metric,callpath,rank,thread,value\n", output.file);
        instr_vec_each (metric, &metrics)
            dump_metric(output.file, cube, *metric, inclusive);
        rc = instr_output_commit(&output, err);
    }
    instr_vec_free(&metrics);
    return rc;
}

static int run(int argc, char **argv)
{
    bool csv = false, inclusive = false;
    instr_words names = {0};
    const char *path = NULL;
    const struct instr_option options[] = {
        {"csv", .help = "Write CSV, which is also the default.", .flag = &csv},
        {"metric", 'm', "NAME,...", "Only these metrics. May be repeated.", .list = &names},
        {"inclusive", .help = "Let each value include the callees.", .flag = &inclusive},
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
    int rc = cube ? dump(cube, &names, inclusive, path, &err) : -1;
    cube_free(cube);
    instr_vec_free(&names);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}

const struct instr_command instr_dump_command = {"dump", "Print a result's values as CSV.", run};
