/* Finds the code of a result's regions and sampled functions in the binaries that it names. */
#include "tools/offload/mix/reader.h"

#include "common/keys.h"
#include "common/path.h"
#include "common/text.h"
#include "tools/offload/mix/count.h"
#include "tools/offload/mix/decode.h"

struct source {
    const char *path, *identity;
    const struct cube_sampled_binary *samples; /* or NULL */
    struct instr_binary *binary;               /* opened on first use */
    const char *fault;                         /* why it could not be */
};

struct mix_reader {
    const struct cube *cube;
    struct cube_samples samples;
    INSTR_VEC(struct source) sources; /* the program first */
    bool names_binaries;
    struct instr_keys strings;
};

static const char *keep(struct mix_reader *reader, const char *text, size_t length)
{
    return instr_keys_string(&reader->strings, instr_keys_add(&reader->strings, text, length));
}

static struct source *find_source(struct mix_reader *reader, const char *identity)
{
    instr_vec_each (source, &reader->sources)
        if (strcmp(source->identity, identity) == 0)
            return source;
    return NULL;
}

static struct source *add_source(struct mix_reader *reader, const char *identity, const char *path)
{
    struct source *source = find_source(reader, identity);
    if (!source) {
        source = instr_vec_add(&reader->sources);
        *source = (struct source){.path = path, .identity = identity};
    }
    return source;
}

static void add_listed(struct mix_reader *reader, const char *list)
{
    while (list && *list) {
        size_t length = strcspn(list, "\n"), first = strcspn(list, " \n");
        if (first < length)
            add_source(reader, keep(reader, list, first),
                       keep(reader, list + first + 1, length - first - 1));
        list += length + (list[length] == '\n');
    }
}

struct mix_reader *mix_open(const struct cube *cube)
{
    struct mix_reader *reader = instr_alloc(1, sizeof *reader);
    reader->cube = cube;
    add_listed(reader, cube_attr(&cube->attrs, CUBE_ATTR_BINARIES));
    cube_samples_load(&reader->samples, cube);
    instr_vec_each (binary, &reader->samples.binaries) {
        struct source *source =
            binary->identity ? add_source(reader, binary->identity, binary->path) : NULL;
        if (source && !source->samples)
            source->samples = binary;
    }
    reader->names_binaries = reader->sources.count > 0;
    return reader;
}

void mix_close(struct mix_reader *reader)
{
    instr_vec_each (source, &reader->sources)
        instr_binary_close(source->binary);
    instr_vec_free(&reader->sources);
    cube_samples_free(&reader->samples);
    instr_keys_free(&reader->strings);
    free(reader);
}

const struct cube_samples *mix_samples(const struct mix_reader *reader)
{
    return &reader->samples;
}

bool mix_is_our_library(const char *path)
{
    return instr_starts_with(instr_path_base(path), "libinstr");
}

static struct instr_binary *open_decodable(const char *path, struct instr_error *err)
{
    struct instr_binary *binary = instr_binary_open(path, err);
    if (!binary || instr_binary_is_x86_64(binary))
        return binary;
    instr_fail(err, path, 0, "is not x86-64 code, and no other can be decoded");
    instr_binary_close(binary);
    return NULL;
}

int mix_use_binary(struct mix_reader *reader, const char *path, struct instr_error *err)
{
    struct instr_binary *binary = open_decodable(path, err);
    if (!binary)
        return -1;
    const char *identity = instr_binary_identity(binary);
    if (reader->names_binaries && !find_source(reader, identity)) {
        instr_binary_close(binary);
        return instr_fail(err, path, 0, "is not the build of any program or library of this run");
    }
    struct source *source = add_source(reader, keep(reader, identity, strlen(identity)), path);
    instr_binary_close(source->binary);
    source->binary = binary;
    source->path = path;
    return 0;
}

static bool open_source(struct mix_reader *reader, struct source *source)
{
    if (source->binary || source->fault)
        return source->binary != NULL;
    struct instr_error err;
    source->binary = open_decodable(source->path, &err);
    if (source->binary && strcmp(instr_binary_identity(source->binary), source->identity) != 0) {
        instr_fail(&err, NULL, 0, "%s has been rebuilt since the run", source->path);
        instr_binary_close(source->binary);
        source->binary = NULL;
    }
    if (!source->binary)
        source->fault = keep(reader, err.text, strlen(err.text));
    return source->binary != NULL;
}

static struct mix no_mix(const char *name, const char *why)
{
    return (struct mix){.name = name, .why_no_static = why, .why_no_sampled = why};
}

struct match {
    struct source *source;
    const struct instr_routine *routine;
    enum { NO_MATCH, BY_NAME, BY_EXPORTED_NAME, BY_FILE } certainty;
    double seconds;
};

static struct mix count(const struct mix_reader *reader, const char *name, struct match match,
                        const struct mix_lines *lines)
{
    struct mix mix = {.name = name, .binary = match.source->path};
    mix_count(&mix, match.source->binary, match.routine, match.source->samples, lines);
    if (mix.fixed.instructions == 0)
        return no_mix(name, "it has no instructions");
    if (reader->samples.hz == 0)
        mix.why_no_sampled = "the run had no INSTR_SAMPLE";
    else if (mix.samples < MIX_LEAST_SAMPLES)
        mix.why_no_sampled = "it has too few samples";
    return mix;
}

struct mix mix_of_sampled(struct mix_reader *reader, const struct cube_sampled_function *function)
{
    const char *identity = reader->samples.binaries.items[function->binary].identity;
    struct match match = {.source = identity ? find_source(reader, identity) : NULL};
    if (mix_decoder_fault())
        return no_mix(function->name, mix_decoder_fault());
    if (!match.source)
        return no_mix(function->name, "its code is in no file that could be read");
    if (!open_source(reader, match.source))
        return no_mix(function->name, match.source->fault);
    if (function->has_address)
        match.routine = instr_binary_routine_at(match.source->binary, function->address);
    return match.routine ? count(reader, function->name, match, NULL)
                         : no_mix(function->name, "its code lies outside every known function");
}

static struct match rate_match(struct source *source, const struct instr_routine *routine,
                               const struct cube_region *region)
{
    struct match match = {source, routine, routine->unit[0] ? BY_NAME : BY_EXPORTED_NAME, 0};
    const char *file = instr_path_base(region->file);
    struct instr_code_place place = instr_module_find_line(instr_binary_module(source->binary),
                                                           routine->bodies.items[0].address);
    if (*file && (strcmp(routine->unit, file) == 0 ||
                  (place.file && strcmp(instr_path_base(place.file), file) == 0)))
        match.certainty = BY_FILE;
    instr_vec_each (body, &routine->bodies)
        match.seconds +=
            mix_weight_between(source->samples, body->address, body->address + body->size).seconds;
    return match;
}

/* Of the copies that several files have of one static function, the busiest is taken. */
static struct match match_in(struct source *source, const struct cube_region *region)
{
    const char *symbol = region->mangled_name[0] ? region->mangled_name : region->name;
    struct match best = {0};
    const struct instr_routine *routine;
    for (size_t at = 0; (routine = instr_binary_next_named(source->binary, symbol, &at));) {
        struct match match = rate_match(source, routine, region);
        if (match.certainty > best.certainty ||
            (match.certainty == best.certainty && match.seconds >= best.seconds))
            best = match;
    }
    return best;
}

/* A name alone proves nothing once a binary that comes earlier could not be read. */
static struct match find_function(struct mix_reader *reader, const struct cube_region *region,
                                  const char **why)
{
    struct match best = {0};
    const char *fault = NULL;
    for (size_t i = 0; i < reader->sources.count && best.certainty < BY_FILE; i++) {
        struct source *source = &reader->sources.items[i];
        if (mix_is_our_library(source->path))
            continue;
        if (!open_source(reader, source)) {
            fault = fault ? fault : source->fault;
            continue;
        }
        struct match match = match_in(source, region);
        if (match.certainty > best.certainty && (!fault || match.certainty == BY_FILE))
            best = match;
    }
    *why = fault ? fault : "no binary of the run has a symbol for it";
    return best;
}

static bool is_function(const struct cube_region *region)
{
    return strcmp(region->role, "function") == 0 && strcmp(region->paradigm, "openmp") != 0;
}

static const struct cube_region *function_around(const struct cube *cube, cube_id region)
{
    for (cube_id node = 0; node < cube->cnode_count; node++) {
        if (cube->cnodes[node].region != region)
            continue;
        for (cube_id at = node; at != CUBE_NONE; at = cube->cnodes[at].parent)
            if (is_function(&cube->regions[cube->cnodes[at].region]))
                return &cube->regions[cube->cnodes[at].region];
    }
    return NULL;
}

static bool has_lines(struct match match)
{
    return instr_module_find_line(instr_binary_module(match.source->binary),
                                  match.routine->bodies.items[0].address)
               .file != NULL;
}

/* An OpenMP runtime knows only where a construct begins. */
static bool names_range(const struct cube_region *region)
{
    return region->begin_line > 0 &&
           region->end_line >= region->begin_line + (strcmp(region->paradigm, "openmp") == 0);
}

struct mix mix_of_region(struct mix_reader *reader, cube_id id)
{
    const struct cube_region *region = &reader->cube->regions[id];
    const struct cube_region *function =
        is_function(region) ? region : function_around(reader->cube, id);
    if (mix_decoder_fault())
        return no_mix(region->name, mix_decoder_fault());
    if (reader->sources.count == 0)
        return no_mix(region->name, "the result does not name its program");
    if (!function)
        return no_mix(region->name, "it lies in no measured function");

    const char *why;
    struct match match = find_function(reader, function, &why);
    if (!match.routine)
        return no_mix(region->name, why);
    bool is_part = function != region && names_range(region) && has_lines(match);
    return count(reader, region->name, match,
                 is_part ? &(struct mix_lines){region, function} : NULL);
}
