/* A result's flat profile from INSTR_SAMPLE, read and checked. See docs/formats/results.md. */
#pragma once

#include "common/error.h"
#include "common/vec.h"
#include "cube/cube.h"

#define CUBE_MEMBER_LIBRARIES "instr.libraries.json"
#define CUBE_MEMBER_SAMPLES "instr.samples.json"

enum { CUBE_SAMPLES_LIMIT = 256 << 20 };

struct cube_weight {
    uint64_t samples;
    double seconds;
};

struct cube_sampled_address {
    uint64_t address;
    struct cube_weight weight;
};

struct cube_sampled_binary {
    const char *path, *identity;                      /* the latter may be NULL */
    INSTR_VEC(struct cube_sampled_address) addresses; /* ascending */
};

struct cube_sampled_function {
    const char *name;
    uint32_t binary;
    bool has_address;
    uint64_t address;
    struct cube_weight weight;
};

struct cube_sampled_line {
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
    uint32_t function;
    struct cube_weight weight;
};

/** All zeros is a run without samples. Indices are valid, and no weight is negative. */
struct cube_samples {
    uint32_t hz, ranks;
    struct cube_weight total;
    double lost_seconds;
    INSTR_VEC(struct cube_sampled_binary) binaries;
    INSTR_VEC(struct cube_sampled_function) functions;
    INSTR_VEC(struct cube_sampled_line) lines;
    struct json_t *json; /* holds the strings */
};

/** `name` stands for the text in messages. A failure leaves all zeros. */
int cube_samples_parse(struct cube_samples *samples, const char *name, const char *text,
                       size_t size, struct instr_error *err);

/** Returns whether the result has samples that can be used; says why if it has others. */
bool cube_samples_load(struct cube_samples *samples, const struct cube *cube);

void cube_samples_free(struct cube_samples *samples);
