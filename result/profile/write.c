#include "result/profile/profile.h"

#include "analyzer/timeline/members.h"
#include "common/alloc.h"
#include "common/input.h"
#include "common/json.h"
#include "common/path.h"
#include "common/text.h"
#include "cube/catalog.h"
#include "cube/counters.h"
#include "cube/io.h"
#include "cube/samples.h"
#include "result/frame.h"
#include "result/profile/conversion.h"
#include "result/sources.h"
#include "trace/format/layout.h"
#include "trace/seal/samples.h"

#include <stdlib.h>
#include <string.h>

/* What the reports should say about the whole profile. */
struct remarks {
    bool has_folded;
    bool lacks_counters; /* on some location that has events */
};

static int load_location(struct profile_process *process, uint32_t thread, struct instr_error *err)
{
    char path[PATH_MAX];
    instr_run_thread_file(process->run, process->first_location + thread, INSTR_PROFILE_SUFFIX,
                          path);
    if (!instr_path_exists(path))
        return 0;
    struct profile_location *location = &process->locations[thread];
    size_t size;
    location->bytes = instr_read_file(path, INSTR_MAX_PROFILE_SIZE, &size, err);
    return location->bytes
               ? instr_profile_file_check(&location->file, path, location->bytes, size, err)
               : -1;
}

static int add_process(struct cube *cube, const struct instr_run *run, uint32_t index,
                       struct remarks *remarks, struct instr_error *err)
{
    const struct instr_trace *trace = instr_run_definitions(run);
    struct profile_process process = {
        .run = run,
        .trace = trace,
        .cube = cube,
        .index = index,
        .first_location = trace->processes[index].first_location,
        .location_count = trace->processes[index].location_count,
    };
    process.locations = instr_alloc(process.location_count, sizeof *process.locations);
    int rc = 0;
    for (uint32_t thread = 0; thread < process.location_count && rc == 0; thread++)
        rc = load_location(&process, thread, err);
    if (rc == 0) {
        profile_place_nodes(&process);
        profile_add_values(&process);
    }

    for (uint32_t thread = 0; thread < process.location_count; thread++) {
        const struct instr_profile_header *header = process.locations[thread].file.header;
        remarks->has_folded |= header && header->has_folded;
        remarks->lacks_counters |= header && header->counter_count < trace->counter_count;
        free(process.locations[thread].bytes);
        free(process.locations[thread].cnodes);
    }
    free(process.locations);
    return rc;
}

static void add_note(json_t *notes, const char *level, const char *text)
{
    json_array_append_new(notes,
                          json_pack("{ssso}", "level", level, "text", instr_json_text(text)));
}

static void add_notes(struct cube *cube, const struct instr_trace *trace, bool has_folded)
{
    json_t *notes = json_array();
    for (uint32_t i = 0; i < trace->note_count; i++)
        add_note(notes, "warning", trace->notes[i]);
    if (has_folded) {
        char *text =
            instr_format("Recursion is folded below a depth of %d: a region that is already "
                         "on the call path continues in its node there.",
                         INSTR_FOLDING_DEPTH);
        add_note(notes, "info", text);
        free(text);
    }
    bool is_partial = false;
    for (uint32_t i = 0; i < trace->process_count; i++)
        is_partial |= trace->processes[i].ending != INSTR_ENDED_EXIT &&
                      trace->processes[i].ending != INSTR_ENDED_EXEC;
    if (is_partial)
        add_note(notes, "warning", "The profile ends before the program did.");

    json_t *findings = json_pack("{si s{sb} s[] so}", "version", 1, "summary", "partial",
                                 is_partial, "findings", "notes", notes);
    char *text = json_array_size(notes) ? json_dumps(findings, JSON_COMPACT) : NULL;
    if (text)
        cube_set_member(cube, "instr.findings.json", text, strlen(text));
    free(text);
    json_decref(findings);
}

static void finish_counters(struct cube *cube, bool are_partial)
{
    for (cube_id metric = 0; are_partial && metric < cube->metric_count; metric++)
        if (cube_attr(&cube->metrics[metric].attrs, CUBE_ATTR_COUNTER))
            cube_set_attr(cube, &cube->metrics[metric].attrs, CUBE_ATTR_PARTIAL,
                          "some threads did not record it");
    struct instr_error err;
    if (cube_build_hierarchy(cube, NULL, &err) < 0)
        instr_say("%s; the counters are listed without a hierarchy", err.text);
}

/* The viewer shows samples beside their source, so the files come along. */
static void add_samples(struct cube *cube, const struct instr_run *run)
{
    members_store(cube, CUBE_MEMBER_SAMPLES, json_incref(instr_run_samples(run)));
    struct cube_samples samples;
    if (!cube_samples_load(&samples, cube))
        return;
    INSTR_VEC(const char *) files = {0};
    instr_vec_each (line, &samples.lines)
        instr_vec_push(&files, line->file);
    members_store(cube, "instr.sources.json", instr_sources_json(files.items, files.count));
    instr_vec_free(&files);
    cube_samples_free(&samples);
}

int instr_write_profile(const struct instr_run *run, const char *path, struct instr_error *err)
{
    const struct instr_trace *trace = instr_run_definitions(run);
    struct cube *cube = frame_new(trace);
    const char *event_cost = instr_trace_metadata(trace, INSTR_META_EVENT_COST);
    if (event_cost)
        cube_set_attr(cube, &cube->attrs, "instr." INSTR_META_EVENT_COST, event_cost);
    instr_catalog_define(cube, METRIC_COMP);
    instr_catalog_define(cube, METRIC_VISITS);

    struct remarks remarks = {0};
    int rc = 0;
    for (uint32_t process = 0; process < trace->process_count && rc == 0; process++)
        rc = add_process(cube, run, process, &remarks, err);
    if (rc == 0) {
        add_notes(cube, trace, remarks.has_folded);
        add_samples(cube, run);
        finish_counters(cube, remarks.lacks_counters);
        rc = cube_write(cube, path, err);
    }
    cube_free(cube);
    return rc;
}
