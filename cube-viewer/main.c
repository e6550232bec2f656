/* cube-viewer: turns a result, or the difference of two, into a page and opens it. */
#include "common/cli.h"
#include "common/json.h"
#include "common/output.h"
#include "common/path.h"
#include "common/process.h"
#include "common/text.h"
#include "cube-viewer/document.h"
#include "cube/algebra.h"
#include "cube/doubts.h"
#include "cube/io.h"
#include "cube/roofline.h"
#include "symbols/shorten.h"

#include <unistd.h>

/* The end of a path that tells most: a result with a standard name goes by its experiment's. */
static const char *telling_end(const char *path)
{
    const char *end = instr_path_base(path);
    bool is_standard =
        !*end || strcmp(end, "analysis.cubex") == 0 || strcmp(end, "profile.cubex") == 0;
    if (is_standard && end > path) {
        for (end--; end > path && end[-1] != '/';)
            end--;
    }
    return end;
}

static void name_files(struct viewer_options *options, char **files)
{
    bool is_ambiguous = files[1] && strcmp(telling_end(files[0]), telling_end(files[1])) == 0;
    for (size_t i = 0; files[i]; i++)
        options->files[i] = is_ambiguous ? files[i] : telling_end(files[i]);
}

static struct cube *read_difference(char **files, const char *const *names, struct instr_error *err)
{
    struct cube *a = cube_read(files[0], err);
    struct cube *b = a ? cube_read(files[1], err) : NULL;
    struct cube *difference = NULL;
    if (b) {
        /* Runs of different sizes have no locations in common to subtract. */
        bool collapse = a->location_count != b->location_count;
        difference = cube_diff((struct cube_operand){a, names[0]},
                               (struct cube_operand){b, names[1]}, collapse, err);
        if (difference && collapse)
            cube_add_note(difference,
                          "The runs have %u and %u locations, so only their sums are compared.",
                          a->location_count, b->location_count);
    }
    cube_free(a);
    cube_free(b);
    return difference;
}

/* Beside the result if it can be written there, else in the current directory. */
static char *default_page(const char *file, bool is_difference)
{
    bool is_directory = instr_path_is_directory(file);
    char *directory = is_directory ? instr_strdup(file) : instr_path_directory(file);
    const char *base = is_directory ? "analysis" : instr_path_base(file);
    size_t length = strlen(base) - (instr_ends_with(base, ".cubex") ? strlen(".cubex") : 0);
    char *name = instr_format("%.*s%s.html", (int)length, base, is_difference ? "-diff" : "");
    bool is_here = strcmp(directory, ".") == 0 || access(directory, W_OK) != 0;
    char *page = is_here ? instr_strdup(name) : instr_path_join(directory, name);
    free(name);
    free(directory);
    return page;
}

static int write_page(const char *page, char **files, const struct cube *cube,
                      const struct viewer_options *options, struct instr_error *err)
{
    if (cube->metric_count == 0 || cube->location_count == 0)
        return instr_fail(err, files[0], 0, "has no metric or no location to show");
    if (instr_ends_with(page, ".cubex"))
        return instr_fail(err, page, 0, "is the name of a result; give the page one with .html");
    for (size_t i = 0; files[i]; i++) {
        if (instr_output_spares(page, files[i], err) < 0)
            return -1;
    }
    struct instr_output out;
    if (instr_output_open(&out, page, err) < 0)
        return -1;
    viewer_write_document(out.file, cube, options);
    return instr_output_commit(&out, err);
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* Starts the user's browser and leaves it running. False if there is none to start. */
static bool open_in_browser(const char *page)
{
    if (!is_set("BROWSER") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
        return false;
    char *program = is_set("BROWSER") ? getenv("BROWSER") : "xdg-open";
    char *path = realpath(page, NULL);
    char *arguments[] = {program, path, NULL};

    /* The browser outlives us, and must not hold a pipe or write over the prompt. */
    struct instr_child browser = {arguments, .streams = INSTR_STREAMS_DETACHED};
    bool started = path && instr_child_start(&browser) > 0;
    free(path);
    return started;
}

static int add_roofline(struct cube *cube, const char *machine_path, struct instr_error *err)
{
    struct machine machine;
    if (machine_read(&machine, machine_path, err) < 0)
        return -1;
    roofline_points points = roofline_of(cube, &machine);
    if (points.count == 0) {
        instr_say("no region has both flops and bytes, so the page has no roofline");
        return 0;
    }
    char *text = instr_json_dump(roofline_to_json(cube, &machine, &points), JSON_COMPACT);
    cube_set_member(cube, "instr.roofline.json", text, strlen(text));
    free(text);
    instr_vec_free(&points);
    return 0;
}

static int show(char **files, const char *output, const char *machine,
                struct viewer_options options, struct instr_error *err)
{
    name_files(&options, files);
    struct cube *cube =
        files[1] ? read_difference(files, options.files, err) : cube_read(files[0], err);
    if (!cube)
        return -1;
    if (!cube_member(cube, CUBE_MEMBER_FINDINGS)) /* which would have them among its notes */
        cube_note_doubts(cube, name_label);
    if (machine &&
        (instr_output_spares(output, machine, err) < 0 || add_roofline(cube, machine, err) < 0)) {
        cube_free(cube);
        return -1;
    }
    char *page = output ? instr_strdup(output) : default_page(files[0], files[1] != NULL);
    bool is_taken = !output && instr_path_exists(page) && !viewer_is_document(page);
    int rc = is_taken ? instr_fail(err, page, 0, "is not a page of ours; name another with -o")
                      : write_page(page, files, cube, &options, err);
    cube_free(cube);
    if (rc == 0 && !output && open_in_browser(page))
        printf("Opening %s in your browser.\n", page);
    else if (rc == 0 && strcmp(page, "-") != 0)
        printf("Wrote %s. Open it in a browser, here or on any other machine.\n", page);
    free(page);
    return rc;
}

int main(int argc, char **argv)
{
    const char *output = NULL, *machine = NULL;
    struct viewer_options chosen = {0};
    const struct instr_option options[] = {
        {"output", 'o', "PAGE", "Write the page here, and open no browser.", .text = &output},
        {"no-source", 0, NULL, "Leave the source code out of the page.",
         .flag = &chosen.without_source},
        {"all-locations", 0, NULL, "Group no locations, however large the page gets.",
         .flag = &chosen.keeps_locations},
        {"machine", 0, "FILE", "Add a roofline, with this file from `instr machine`.",
         .text = &machine},
        {0},
    };
    const struct instr_cli cli = {
        .name = "cube-viewer",
        .usage = "FILE [OTHER] [OPTION]...",
        .description =
            "Shows a .cubex result in a browser; with OTHER, the difference FILE - OTHER. The page "
            "is one file that needs no network, written beside FILE. With no display, copy it to a "
            "machine that has one. BROWSER names the browser to start.",
        .example = "cube-viewer instr-app-1/analysis.cubex\n"
                   "cube-viewer instr-app-2 instr-app-1 -o change.html",
        .options = options,
        .min_operands = 1,
        .max_operands = 2,
    };
    if (instr_cli_parse(&cli, argc, argv) == 2 && machine)
        instr_usage_error("a difference has no roofline");
    struct instr_error err;
    return show(argv, output, machine, chosen, &err) < 0 ? instr_error_print(&err)
                                                         : INSTR_EXIT_DONE;
}
