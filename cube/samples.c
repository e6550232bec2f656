#include "cube/samples.h"

#include "common/json.h"

#include <jansson.h>

/* Keeps every sum of seconds finite. */
#define MOST_SECONDS 1e15

static bool read_integer(const json_t *json, uint64_t limit, uint64_t *value)
{
    *value = (uint64_t)json_integer_value(json);
    return json_is_integer(json) && json_integer_value(json) >= 0 && *value < limit;
}

static bool read_index(const json_t *json, uint64_t limit, uint32_t *index)
{
    uint64_t value;
    bool is_valid = read_integer(json, limit, &value);
    *index = (uint32_t)value;
    return is_valid;
}

static bool read_seconds(const json_t *json, double *seconds)
{
    *seconds = json_number_value(json);
    return json_is_number(json) && *seconds >= 0 && *seconds < MOST_SECONDS;
}

static bool read_weight(const json_t *object, struct cube_weight *weight)
{
    return read_integer(json_object_get(object, "samples"), UINT64_MAX, &weight->samples) &&
           read_seconds(json_object_get(object, "seconds"), &weight->seconds);
}

static bool read_binary(struct cube_samples *samples, const json_t *json)
{
    struct cube_sampled_binary *binary = instr_vec_add(&samples->binaries);
    binary->path = instr_json_text_at(json, "path");
    binary->identity = instr_json_text_at(json, "identity");
    size_t index;
    const json_t *row;
    json_array_foreach(json_object_get(json, "addresses"), index, row)
    {
        struct cube_sampled_address *place = instr_vec_add(&binary->addresses);
        if (!read_integer(json_array_get(row, 0), UINT64_MAX, &place->address) ||
            !read_integer(json_array_get(row, 1), UINT64_MAX, &place->weight.samples) ||
            !read_seconds(json_array_get(row, 2), &place->weight.seconds) ||
            (index > 0 && place->address < place[-1].address))
            return false;
    }
    return binary->path != NULL;
}

static bool read_function(struct cube_samples *samples, const json_t *json)
{
    struct cube_sampled_function *function = instr_vec_add(&samples->functions);
    const json_t *address = json_object_get(json, "address");
    function->name = instr_json_text_at(json, "name");
    function->has_address = address != NULL;
    return function->name && read_weight(json, &function->weight) &&
           read_index(json_object_get(json, "binary"), samples->binaries.count,
                      &function->binary) &&
           (!address || read_integer(address, UINT64_MAX, &function->address));
}

static bool read_line(struct cube_samples *samples, const json_t *json)
{
    struct cube_sampled_line *line = instr_vec_add(&samples->lines);
    const json_t *number = json_object_get(json, "line");
    line->file = instr_json_text_at(json, "file");
    return read_weight(json, &line->weight) &&
           read_index(json_object_get(json, "function"), samples->functions.count,
                      &line->function) &&
           (!number || read_index(number, UINT32_MAX, &line->line));
}

static int read_list(struct cube_samples *samples, const char *key,
                     bool (*read_item)(struct cube_samples *, const json_t *), const char *name,
                     struct instr_error *err)
{
    const json_t *list = json_object_get(samples->json, key);
    if (!json_is_array(list))
        return instr_fail(err, name, 0, "\"%s\" must be a list", key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_item(samples, json_array_get(list, i)))
            return instr_fail(err, name, 0, "%s[%zu] lacks a value, or has one out of range", key,
                              i);
    return 0;
}

static int read_profile(struct cube_samples *samples, const char *name, struct instr_error *err)
{
    const json_t *json = samples->json;
    if (json_integer_value(json_object_get(json, "version")) != 1)
        return instr_fail(err, name, 0, "its version is not 1");
    samples->ranks = (uint32_t)json_array_size(json_object_get(json, "ranks"));
    if (!read_index(json_object_get(json, "hz"), UINT32_MAX, &samples->hz) ||
        !read_weight(json, &samples->total) ||
        !read_seconds(json_object_get(json, "lost_seconds"), &samples->lost_seconds))
        return instr_fail(
            err, name, 0,
            "\"hz\", \"samples\", \"seconds\" and \"lost_seconds\" must be 0 or more");
    if (read_list(samples, "binaries", read_binary, name, err) < 0 ||
        read_list(samples, "functions", read_function, name, err) < 0)
        return -1;
    return read_list(samples, "lines", read_line, name, err);
}

int cube_samples_parse(struct cube_samples *samples, const char *name, const char *text,
                       size_t size, struct instr_error *err)
{
    *samples = (struct cube_samples){0};
    if (size > CUBE_SAMPLES_LIMIT)
        return instr_fail(err, name, 0, "is larger than 256 MiB");
    json_error_t error;
    samples->json = json_loadb(text, size, 0, &error);
    if (!samples->json)
        return instr_fail(err, name, error.line, "%s", error.text);
    if (read_profile(samples, name, err) == 0)
        return 0;
    cube_samples_free(samples);
    return -1;
}

bool cube_samples_load(struct cube_samples *samples, const struct cube *cube)
{
    *samples = (struct cube_samples){0};
    const struct cube_member *member = cube_member(cube, CUBE_MEMBER_SAMPLES);
    struct instr_error err;
    if (member && cube_samples_parse(samples, member->name, member->data, member->size, &err) < 0)
        instr_say("the samples are left out: %s", err.text);
    return samples->json != NULL;
}

void cube_samples_free(struct cube_samples *samples)
{
    instr_vec_each (binary, &samples->binaries)
        instr_vec_free(&binary->addresses);
    instr_vec_free(&samples->binaries);
    instr_vec_free(&samples->functions);
    instr_vec_free(&samples->lines);
    json_decref(samples->json);
    *samples = (struct cube_samples){0};
}
