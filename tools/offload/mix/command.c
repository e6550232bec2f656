/* instr offload mix: the instruction mix of the routines that take most time. */
#include "common/json.h"
#include "common/output.h"
#include "common/path.h"
#include "tools/offload/mix/reader.h"
#include "tools/offload/model/projection.h"
#include "tools/offload/model/target.h"
#include "tools/support/command.h"
#include "tools/support/results.h"

#include <inttypes.h>

enum { DEFAULT_TOP = 10, MOST_TOP = 10000 };

struct row {
    struct mix mix;
    double share;
    cube_id region; /* if the row comes from the call tree */
};

struct survey {
    const char *path;
    FILE *out;
    struct target target;
    struct mix_reader *reader;
    size_t top;
    instr_words regions; /* asked for by name */
    bool has_samples;
    bool is_sampled; /* the shares are of the samples, and not of the measured time */
    INSTR_VEC(struct row) rows;
};

/* The instructions of a routine that spends its time in system calls say nothing about it. */
static void choose_sampled(struct survey *survey)
{
    const struct cube_samples *samples = mix_samples(survey->reader);
    instr_vec_each (function, &samples->functions) {
        if (survey->rows.count == survey->top ||
            mix_is_our_library(samples->binaries.items[function->binary].path))
            continue;
        struct mix mix = mix_of_sampled(survey->reader, function);
        double seconds = function->weight.seconds;
        if (mix.why_no_static || mix.sampled_seconds >= seconds / 2)
            instr_vec_push(&survey->rows, {.mix = mix, .share = seconds / samples->total.seconds});
    }
}

static int compare_largest(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = INSTR_COMPARE(b->share, a->share);
    return order ? order : INSTR_COMPARE(a->region, b->region);
}

static void add_functions(struct survey *survey, const struct shares *shares)
{
    for (cube_id id = 0; id < shares->cube->region_count; id++) {
        bool is_routine = shares->kinds[id] == NODE_FUNCTION &&
                          shares->first_node[id] != CUBE_NONE &&
                          strcmp(shares->cube->regions[id].role, "function") == 0;
        double share = is_routine ? share_of_own_code(shares, id).share : 0;
        if (share > 0)
            instr_vec_push(&survey->rows, {.share = share, .region = id});
    }
}

static bool has_row(const struct survey *survey, cube_id region)
{
    instr_vec_each (row, &survey->rows)
        if (row->region == region)
            return true;
    return false;
}

static int add_named(struct survey *survey, const struct shares *shares, const char *name,
                     struct instr_error *err)
{
    bool *is_called = projection_regions_called(shares, name);
    bool is_found = false;
    for (cube_id id = 0; id < shares->cube->region_count; id++) {
        is_found = is_found || is_called[id];
        if (is_called[id] && !has_row(survey, id))
            instr_vec_push(&survey->rows,
                           {.share = share_of_own_code(shares, id).share, .region = id});
    }
    free(is_called);
    return is_found ? 0 : projection_fail_unknown(shares->cube, name, survey->path, err);
}

static int choose_measured(struct survey *survey, const struct cube *cube, struct instr_error *err)
{
    struct shares shares;
    if (shares_open(&shares, cube, survey->path, err) < 0)
        return -1;
    int rc = 0;
    for (size_t i = 0; i < survey->regions.count && rc == 0; i++)
        rc = add_named(survey, &shares, survey->regions.items[i], err);
    if (survey->regions.count == 0)
        add_functions(survey, &shares);
    shares_close(&shares);
    instr_vec_sort(&survey->rows, compare_largest);
    if (survey->rows.count > survey->top)
        survey->rows.count = survey->top;
    instr_vec_each (row, &survey->rows)
        row->mix = mix_of_region(survey->reader, row->region);
    return rc;
}

static int check_rows(const struct survey *survey, struct instr_error *err)
{
    if (survey->rows.count == 0)
        return instr_fail(err, survey->path, 0, "names no function; %s",
                          mix_samples(survey->reader)->hz
                              ? "it has too few samples, so run the program for longer"
                              : "run the program with INSTR_SAMPLE=250");
    instr_vec_each (row, &survey->rows)
        if (mix_best(&row->mix))
            return 0;
    return instr_fail(err, survey->path, 0, "no routine can be decoded: %s",
                      survey->rows.items[0].mix.why_no_static);
}

static double fit_of(const struct survey *survey, const struct row *row)
{
    return target_fit(&survey->target, mix_best(&row->mix));
}

static const char *basis_of(const struct mix *mix)
{
    return mix->why_no_sampled ? "static" : "sampled";
}

static double total_flops(const struct mix_counts *counts)
{
    double flops = 0;
    for (enum mix_class class = 0; class < MIX_CLASS_COUNT; class ++)
        flops += counts->flops[class];
    return flops;
}

static json_t *counts_json(const struct survey *survey, const struct mix_counts *counts,
                           bool is_static)
{
    json_t *shares = json_object(), *numbers = json_object();
    for (enum mix_class class = 0; class < MIX_CLASS_COUNT; class ++) {
        json_object_set_new(shares, mix_class_name(class), json_real(mix_share(counts, class)));
        instr_json_set_integer(numbers, mix_class_name(class), (uint64_t)counts->classes[class]);
    }
    double per_instruction = counts->instructions ? total_flops(counts) / counts->instructions : 0;
    json_t *json = json_pack("{so sf sf}", "shares", shares, "flops_per_instruction",
                             per_instruction, "fit", target_fit(&survey->target, counts));
    if (is_static) {
        instr_json_set_integer(json, "instructions", (uint64_t)counts->instructions);
        json_object_set(json, "counts", numbers);
    }
    json_decref(numbers);
    return json;
}

static json_t *row_json(const struct survey *survey, const struct row *row)
{
    const struct mix *mix = &row->mix;
    json_t *json = json_pack("{so so}", "name", instr_json_text(mix->name), "share",
                             instr_json_number(row->share));
    if (mix->why_no_static) {
        instr_json_set_text(json, "why_no_static", mix->why_no_static);
        return json;
    }
    json_object_set_new(json, "binary", instr_json_text(mix->binary));
    instr_json_set_integer(json, "bodies", mix->bodies);
    json_object_set_new(json, "score", instr_json_number(row->share * fit_of(survey, row)));
    instr_json_set_text(json, "score_from", basis_of(mix));
    json_object_set_new(json, "static", counts_json(survey, &mix->fixed, true));
    if (survey->has_samples)
        instr_json_set_integer(json, "samples", mix->samples);
    if (mix->why_no_sampled)
        instr_json_set_text(json, "why_no_sampled", mix->why_no_sampled);
    else
        json_object_set_new(json, "sampled", counts_json(survey, &mix->sampled, false));
    return json;
}

static void print_json(const struct survey *survey)
{
    json_t *routines = json_array();
    instr_vec_each (row, &survey->rows)
        json_array_append_new(routines, row_json(survey, row));
    json_t *json =
        json_pack("{si so ss so}", "version", 1, "target", instr_json_text(survey->target.name),
                  "shares_from", survey->is_sampled ? "samples" : "time", "routines", routines);
    instr_json_print(survey->out, json, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
}

static void print_ranking(const struct survey *survey)
{
    static const struct instr_column columns[] = {{.title = "share"},
                                                  {.title = "fit"},
                                                  {.title = "score"},
                                                  {"mix", .layout = INSTR_LEFT},
                                                  {"routine", .layout = INSTR_NAME}};
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_DIM, .indent = 2};
    instr_vec_each (row, &survey->rows) {
        instr_table_add(&table, instr_cell_percent(row->share, 1, 1));
        if (mix_best(&row->mix))
            instr_table_add(&table, instr_cell_fixed(fit_of(survey, row), 2),
                            instr_cell_fixed(row->share * fit_of(survey, row), 3),
                            instr_cell_text(basis_of(&row->mix)));
        else
            instr_table_add(&table, instr_cell_none("-"), instr_cell_none("-"),
                            instr_cell_none("none"));
        instr_table_add(&table, instr_cell_text(row->mix.name));
    }
    instr_table_print(&table, survey->out);
}

static void print_classes(const struct survey *survey, const struct mix *mix)
{
#define X(id, name, title) title,
    static const char *const titles[] = {MIX_CLASSES(X)};
#undef X
    const struct instr_column columns[] = {{"class", .layout = INSTR_LEFT},
                                           {.title = "weight"},
                                           {.title = "count"},
                                           {.title = "static"},
                                           {.title = mix->why_no_sampled ? NULL : "sampled"}};
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_DIM, .indent = 2};
    for (enum mix_class class = 0; class < MIX_CLASS_COUNT; class ++)
        if (mix->fixed.classes[class] != 0)
            instr_table_add(&table, instr_cell_text(titles[class]),
                            instr_cell_fixed(survey->target.weights[class], 2),
                            instr_cell_fixed(mix->fixed.classes[class], 0),
                            instr_cell_percent(mix_share(&mix->fixed, class), 1, 1),
                            instr_cell_percent(mix_share(&mix->sampled, class), 1, 1));
    instr_table_print(&table, survey->out);
}

static void print_routine(const struct survey *survey, const struct mix *mix)
{
    char *name = instr_utf8_shorten(mix->name, instr_terminal_width(survey->out));
    instr_print_heading(survey->out, "%s", name);
    free(name);
    if (mix->why_no_static) {
        instr_print(survey->out, INSTR_PLAIN, "  No mix: %s.", mix->why_no_static);
        fputc('\n', survey->out);
        return;
    }
    instr_print(survey->out, INSTR_PLAIN, "  %s, %.0f instructions", instr_path_base(mix->binary),
                mix->fixed.instructions);
    if (mix->bodies > 1)
        fprintf(survey->out, " in %u bodies", mix->bodies);
    if (survey->has_samples)
        fprintf(survey->out, ", %" PRIu64 " %s%s", mix->samples,
                mix->samples == 1 ? "sample" : "samples",
                mix->why_no_sampled ? " (too few to weight the mix)" : "");
    fputc('\n', survey->out);
    print_classes(survey, mix);
}

static const char *end_of_legend(const struct survey *survey)
{
    if (survey->has_samples)
        return "; a sampled one weights it by the time sampled in its basic block.";
    if (mix_samples(survey->reader)->hz)
        return ", in a hot loop or not. This run has too few samples to weight it: let it run "
               "longer.";
    return ", in a hot loop or not: run with INSTR_SAMPLE=250 to weight it.";
}

static void print_text(const struct survey *survey)
{
    instr_print(survey->out, INSTR_BOLD, "Instruction mix, scored for %s", survey->target.name);
    fputc('\n', survey->out);
    print_ranking(survey);
    fputc('\n', survey->out);
    instr_print_paragraph(
        survey->out,
        "Shares are of the %s time, without callees. Score = share x fit, and fit is the sum of "
        "weight x class share. A static mix counts each instruction once%s",
        survey->is_sampled ? "sampled processor" : "measured", end_of_legend(survey));
    instr_vec_each (row, &survey->rows)
        print_routine(survey, &row->mix);
}

static int print(struct survey *survey, bool is_json, const char *path, struct instr_error *err)
{
    struct instr_output output;
    if (instr_output_open(&output, path, err) < 0)
        return -1;
    survey->out = output.file;
    (is_json ? print_json : print_text)(survey);
    if (instr_output_commit(&output, err) < 0)
        return -1;
    if (!is_json)
        instr_command_say_next("instr offload", survey->path);
    return 0;
}

static int survey_result(struct survey *survey, const struct cube *cube,
                         const instr_words *binaries, struct instr_error *err)
{
    instr_vec_each (path, binaries)
        if (mix_use_binary(survey->reader, *path, err) < 0)
            return -1;
    struct cube_weight total = mix_samples(survey->reader)->total;
    survey->has_samples = total.samples >= MIX_LEAST_SAMPLES && total.seconds > 0;
    survey->is_sampled = survey->has_samples && survey->regions.count == 0;
    if (survey->is_sampled)
        choose_sampled(survey);
    else if (choose_measured(survey, cube, err) < 0)
        return -1;
    return check_rows(survey, err);
}

int mix_command(int argc, char **argv)
{
    long long top = DEFAULT_TOP;
    const char *target = TARGET_DEFAULT, *format = "text", *output = NULL;
    instr_words binaries = {0}, regions = {0};
    const struct instr_option options[] = {
        {"top", 'n', "N", "Decode the N routines that take most time; by default 10.",
         .integer = &top, .low = 1, .high = MOST_TOP},
        {"region", 'r', "NAME",
         "Decode this function or loop instead. May hold wildcards, and be repeated.",
         .list = &regions},
        {"target", 0, "NAME|FILE", "Score for gpu (the default), fpga, vector, or a target file.",
         .text = &target},
        {"binary", 0, "FILE",
         "Read this copy of a program or library that has moved; may be repeated.",
         .list = &binaries},
        {"format", .help = "By default text.", .text = &format, .choices = "text|json"},
        {"output", 'o', "FILE", "Write to FILE instead of the standard output.", .text = &output},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr offload mix",
        .usage = "FILE [OPTION]...",
        .description = "Decodes the routines that take most time, in the program and its shared "
                       "libraries, and prints their instruction mix: static, and weighted by "
                       "samples if the run had INSTR_SAMPLE. For x86-64 code.",
        .example = "INSTR_SAMPLE=250 INSTR_MODE=profile ./app\ninstr offload mix instr-app-1",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);

    struct instr_error err;
    struct survey survey = {.path = argv[0], .top = (size_t)top, .regions = regions};
    struct cube *cube = NULL;
    int rc = -1;
    if (target_load(&survey.target, target, &err) == 0 &&
        (cube = instr_load_result(survey.path, output, &err))) {
        survey.reader = mix_open(cube);
        rc = survey_result(&survey, cube, &binaries, &err);
        if (rc == 0)
            rc = print(&survey, strcmp(format, "json") == 0, output, &err);
        mix_close(survey.reader);
    }
    instr_vec_free(&survey.rows);
    instr_vec_free(&binaries);
    instr_vec_free(&regions);
    cube_free(cube);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}
