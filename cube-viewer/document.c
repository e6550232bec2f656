#include "cube-viewer/document.h"

#include "common/json.h"
#include "common/text.h"
#include "cube-viewer/assets.h"
#include "cube-viewer/definitions.h"
#include "cube-viewer/parts.h"

enum { MEMBER_VERSION = 1 };

static const char opening[] = "<!DOCTYPE html>\n"
                              "<html lang=\"en\">\n"
                              "<head>\n"
                              "<meta charset=\"utf-8\">\n"
                              "<meta name=\"generator\" content=\"cube-viewer\">\n";

/* The policy forbids every request, and every way of turning text into markup. */
static const char head[] =
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n"
    "<title>instr</title>\n";

static const char body[] =
    "</head>\n"
    "<body>\n"
    "<div id=\"app\"><noscript>This page needs JavaScript.</noscript></div>\n";

/* Being async, it runs while the browser is still reading the values below it. */
static const char start[] = "<script type=\"module\" async>import '#viewer/main.js';</script>\n";

static void write_styles(FILE *out)
{
    for (const struct viewer_asset *asset = viewer_assets; asset->name; asset++) {
        if (instr_ends_with(asset->name, ".css"))
            fprintf(out, "<style>\n%s</style>\n", asset->text);
    }
}

/* An import map of data: URLs lets the modules import each other inside one file. */
static void write_modules(FILE *out)
{
    const char *separator = "";
    fputs("<script type=\"importmap\">{\"imports\": {", out);
    for (const struct viewer_asset *asset = viewer_assets; asset->name; asset++) {
        if (!instr_ends_with(asset->name, ".js"))
            continue;
        fprintf(out, "%s\n\"#viewer/%s\": \"data:text/javascript;base64,", separator, asset->name);
        viewer_write_base64(out, asset->text, strlen(asset->text));
        fputc('"', out);
        separator = ",";
    }
    fputs("\n}}</script>\n", out);
}

/* Returns NAME for a member called instr.NAME.json, for the caller to free; else NULL. */
static char *short_name(const struct cube_member *member)
{
    static const char prefix[] = "instr.", suffix[] = ".json";
    if (!instr_starts_with(member->name, prefix))
        return NULL;
    const char *name = member->name + strlen(prefix);
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-");
    return length > 0 && strcmp(name + length, suffix) == 0 ? instr_strndup(name, length) : NULL;
}

/* Returns NULL, or why the page cannot use the member, for the caller to free. */
static char *member_fault(const struct cube_member *member)
{
    json_error_t error;
    json_t *json = json_loadb(member->data, member->size, JSON_DECODE_INT_AS_REAL, &error);
    if (!json)
        return instr_format("%s is left out: line %d: %s.", member->name, error.line, error.text);
    bool is_known = instr_json_number_at(json, "version") == MEMBER_VERSION;
    json_decref(json);
    return is_known ? NULL
                    : instr_format("%s is left out: this cube-viewer reads only its version %d.",
                                   member->name, MEMBER_VERSION);
}

/* Writes the members that the page can use, and lists them in `definitions`. */
static void write_members(FILE *out, const struct cube *cube, const struct viewer_options *options,
                          json_t *definitions)
{
    json_t *names = json_array();
    for (uint32_t i = 0; i < cube->member_count; i++) {
        const struct cube_member *member = &cube->members[i];
        char *name = short_name(member);
        bool is_wanted = name && !(options->without_source && strcmp(name, "sources") == 0);
        char *fault = is_wanted ? member_fault(member) : NULL;
        if (fault) {
            instr_say("%s: %s", options->files[0], fault);
            json_array_append_new(json_object_get(definitions, "notes"), instr_json_text(fault));
        } else if (is_wanted) {
            viewer_write_part(out, "member-", name, member->data, member->size, false);
            json_array_append_new(names, json_string(name));
        }
        free(fault);
        free(name);
    }
    json_object_set_new(definitions, "members", names);
}

static void write_definitions(FILE *out, const struct viewer_options *options, json_t *definitions)
{
    json_t *files = json_array();
    for (size_t i = 0; i < INSTR_COUNT(options->files) && options->files[i]; i++)
        json_array_append_new(files, instr_json_text(options->files[i]));
    json_object_set_new(definitions, "files", files);
    char *text = instr_checked(json_dumps(definitions, JSON_COMPACT));
    viewer_write_part(out, "", "definitions", text, strlen(text), false);
    free(text);
}

static void tell_of_groups(const struct cube *cube, const struct viewer_groups *groups,
                           json_t *definitions)
{
    char *note = instr_format("To keep the page small, only the %u locations that stand out most "
                              "have their own values. The "
                              "other %u form %u groups with about equal work, and show their "
                              "group's mean. Totals are exact. "
                              "`cube-viewer --all-locations` keeps every value.",
                              groups->loners, cube->location_count - groups->loners,
                              groups->count - groups->loners);
    instr_say("%s", note);
    json_array_append_new(json_object_get(definitions, "notes"), json_string(note));
    free(note);
}

void viewer_write_document(FILE *out, const struct cube *cube, const struct viewer_options *options)
{
    struct viewer_rows rows;
    struct viewer_groups groups = options->keeps_locations
                                      ? (struct viewer_groups){.count = cube->location_count}
                                      : viewer_groups_find(cube);
    viewer_rows_init(&rows, cube, &groups);
    json_t *definitions = viewer_definitions(cube, &rows);
    if (groups.column_of)
        tell_of_groups(cube, &groups, definitions);

    fputs(opening, out);
    fputs(head, out);
    write_styles(out);
    write_modules(out);
    fputs(body, out);
    write_members(out, cube, options, definitions);
    write_definitions(out, options, definitions);
    fputs(start, out);
    viewer_rows_write(&rows, out);
    fputs("</body>\n</html>\n", out);

    json_decref(definitions);
    viewer_rows_free(&rows);
    viewer_groups_free(&groups);
}

bool viewer_is_document(const char *path)
{
    char found[sizeof opening - 1];
    FILE *in = fopen(path, "r");
    if (!in)
        return false;
    bool is_ours =
        fread(found, sizeof found, 1, in) == 1 && memcmp(found, opening, sizeof found) == 0;
    fclose(in);
    return is_ours;
}
