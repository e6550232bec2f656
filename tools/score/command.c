/* instr score: what each region costs in trace bytes and overhead, and a filter to cut it. */
#include "tools/score/score.h"

#include "common/cli.h"
#include "common/filter.h"
#include "common/output.h"
#include "common/path.h"
#include "common/text.h"
#include "tools/support/command.h"
#include "trace/format/layout.h"

static const double USUAL_BELOW_MICROSECONDS = 10;

struct request {
    const char *input, *filter, *output;
    long long top;
    double below_microseconds;
    bool csv;
};

static int read_input(struct score *score, const struct request *request, struct instr_error *err)
{
    const char *input = request->input;
    char *profile = instr_path_join(input, INSTR_PROFILE_FILE);
    char *anchor = instr_path_join(input, "traces.otf2"); /* Score-P leaves both */
    int rc;
    if (instr_ends_with(input, ".cubex"))
        rc = score_read_profile(score, input, request->output, err);
    else if (instr_path_exists(profile) && !instr_path_exists(anchor))
        rc = score_read_profile(score, profile, request->output, err);
    else
        rc = score_read_trace(score, input, err);
    free(profile);
    free(anchor);
    return rc;
}

static int apply_filter(struct score *score, const char *path, struct instr_error *err)
{
    struct instr_filter *filter = instr_filter_load(path, err);
    if (!filter)
        return -1;
    instr_vec_each (region, &score->regions)
        region->is_excluded =
            score_is_filterable(region) &&
            instr_filter_excludes(filter, region->name, region->mangled_name, region->file);
    instr_filter_free(filter);
    return 0;
}

static void say_next(const struct score *score, const struct request *request)
{
    bool proposes = false, has_user_regions = false;
    instr_vec_each (region, &score->regions) {
        proposes |= region->is_excluded;
        has_user_regions |= region->is_excluded && region->kind == SCORE_USER;
    }
    struct instr_text path = {0};
    instr_text_add_shell_word(&path, request->output ? request->output : request->input);
    if (!request->output && request->below_microseconds != USUAL_BELOW_MICROSECONDS)
        instr_text_printf(&path, " --below %g", request->below_microseconds);
    fflush(stdout);
    if (request->output && !proposes)
        instr_say("%s leaves nothing %sout", path.data, score->run_filter ? "more " : "");
    else if (request->output && has_user_regions) /* the compiler does not know their names */
        instr_say("next: run with INSTR_FILTER=%s", path.data);
    else if (request->output)
        instr_say("next: rebuild with --instr-filter=%s, or run with INSTR_FILTER=%s", path.data,
                  path.data);
    else if (proposes && !request->filter && !request->csv)
        instr_say("next: instr score %s -o app.filter", path.data);
    instr_text_free(&path);
}

static int score_run(struct score *score, const struct request *request, struct instr_error *err)
{
    if (request->output && instr_output_spares(request->output, request->input, err) < 0)
        return -1;
    if (read_input(score, request, err) < 0)
        return -1;
    if (!request->filter)
        score_propose(score, request->below_microseconds * 1e-6);
    else if (apply_filter(score, request->filter, err) < 0)
        return -1;

    if (request->output && strcmp(request->output, "-") == 0)
        return score_write_filter(score, NULL, err);
    if (request->csv)
        score_print_csv(score);
    else
        score_print(score, (size_t)request->top, request->filter);
    if (request->output && score_write_filter(score, request->output, err) < 0)
        return -1;
    say_next(score, request);
    return 0;
}

static int run(int argc, char **argv)
{
    struct request request = {.top = 20, .below_microseconds = USUAL_BELOW_MICROSECONDS};
    const struct instr_option options[] = {
        {"output", 'o', "FILE", "Write a filter for the frequent, short functions.",
         .text = &request.output},
        {"below", 0, "MICROSECONDS", "A short function's mean visit is under this. Default: 10.",
         .number = &request.below_microseconds},
        {"filter", 'f', "FILE", "Predict the effect of this filter instead.",
         .text = &request.filter},
        {"top", 'n', "N", "List so many regions; 0 lists all. Default: 20.",
         .integer = &request.top, .high = INT32_MAX},
        {"csv", 0, NULL, "List all regions as CSV.", .flag = &request.csv},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr score",
        .usage = "[OPTION]... EXPERIMENT",
        .description =
            "Lists regions by the trace bytes and the overhead that they cause. EXPERIMENT is a "
            "directory, an .otf2 file or a .cubex file; for a profile, the size of the trace is "
            "predicted. Functions that lead to MPI or OpenMP are proposed for the filter only if "
            "they are most of a large cost. For a cost that no filter removes, it names what does.",
        .example = "instr score instr-app-1\ninstr score instr-app-1 -o app.filter",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);
    request.input = argv[0];
    if (request.filter && request.output)
        instr_usage_error(
            "give --filter to judge a filter, or --output to write one, but not both");
    if (!(request.below_microseconds >= 0))
        instr_usage_error("--below needs a time of 0 or more");

    struct score score = {0};
    struct instr_error err;
    int rc = score_run(&score, &request, &err);
    score_free(&score);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}

const struct instr_command instr_score_command = {
    .name = "score",
    .summary = "List what each region costs in a trace, and write a filter.",
    .run = run,
};
