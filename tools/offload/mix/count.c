#include "tools/offload/mix/count.h"

#include "common/map.h"
#include "common/path.h"
#include "tools/offload/mix/decode.h"

/* A stub of the procedure linkage table is a jump, perhaps after a landing mark. */
enum { STUB_INSTRUCTIONS = 2, LONGEST_INSTRUCTION = 15 };

struct step {
    struct mix_instruction instruction;
    bool is_counted;
    bool follows_system_call; /* so its samples are the kernel's */
};

typedef INSTR_VEC(struct step) listing;

struct cube_weight mix_weight_between(const struct cube_sampled_binary *samples, uint64_t address,
                                      uint64_t end)
{
    struct cube_weight sum = {0};
    size_t count = samples ? samples->addresses.count : 0, low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (samples->addresses.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && samples->addresses.items[low].address < end; low++) {
        sum.samples += samples->addresses.items[low].weight.samples;
        sum.seconds += samples->addresses.items[low].weight.seconds;
    }
    return sum;
}

static const char *import_behind_stub(const struct instr_binary *binary, uint64_t address)
{
    for (int i = 0; i < STUB_INSTRUCTIONS; i++) {
        uint64_t size = LONGEST_INSTRUCTION;
        const uint8_t *bytes = instr_binary_bytes(binary, address, &size);
        if (!bytes)
            break;
        struct mix_instruction instruction = mix_decode(bytes, size, address);
        if (instruction.class == MIX_BRANCH)
            return instr_binary_import(binary, instruction.slot);
        if (instruction.class != MIX_OTHER)
            break;
        address += instruction.length;
    }
    return NULL;
}

/* A jump out of the routine is a tail call. */
static const char *callee_of(const struct instr_binary *binary, const struct instr_routine *routine,
                             const struct mix_instruction *instruction)
{
    if (!instruction->target)
        return instruction->slot ? instr_binary_import(binary, instruction->slot) : NULL;
    const struct instr_routine *callee = instr_binary_routine_at(binary, instruction->target);
    if (callee == routine)
        return NULL;
    return callee && callee->symbol ? callee->symbol
                                    : import_behind_stub(binary, instruction->target);
}

static bool is_within(struct instr_code_place place, const struct cube_region *region)
{
    return strcmp(instr_path_base(place.file), instr_path_base(region->file)) == 0 &&
           place.line >= region->begin_line &&
           (place.line <= region->end_line || region->end_line == 0);
}

static void choose_lines(listing *steps, const struct instr_binary *binary,
                         const struct mix_lines *lines)
{
    bool is_counted = false;
    instr_vec_each (step, steps) {
        struct instr_code_place place =
            instr_module_find_line(instr_binary_module(binary), step->instruction.address);
        if (place.file && is_within(place, lines->part))
            is_counted = true;
        else if (place.file && is_within(place, lines->whole))
            is_counted = false;
        step->is_counted = is_counted;
    }
}

/* Also marks in `starts` the addresses at which a basic block begins. */
static listing decode_body(const struct instr_binary *binary, const struct instr_routine *routine,
                           struct instr_body body, struct instr_map *starts)
{
    listing steps = {0};
    const uint8_t *bytes = instr_binary_bytes(binary, body.address, &body.size);
    for (uint64_t at = 0; at < body.size;) {
        struct mix_instruction next = mix_decode(bytes + at, body.size - at, body.address + at);
        at += next.length;
        if (next.class == MIX_BRANCH) {
            instr_map_slot(starts, next.target);
            instr_map_slot(starts, body.address + at);
        }
        const char *callee = callee_of(binary, routine, &next);
        if (callee && mix_is_transcendental(callee))
            next.class = MIX_TRANSCENDENTAL;
        bool follows = steps.count > 0 && instr_vec_last(&steps).instruction.is_system_call;
        instr_vec_push(&steps, {next, true, follows});
    }
    return steps;
}

static void add_operation(struct mix_counts *counts, enum mix_class class, double weight)
{
    counts->classes[class] += weight;
    counts->operations += weight;
}

static void add_instruction(struct mix_counts *counts, const struct mix_instruction *instruction,
                            double weight)
{
    counts->instructions += weight;
    if (instruction->class != MIX_NO_OPERATION) {
        add_operation(counts, instruction->class, weight);
        counts->flops[instruction->class] += weight * instruction->flops;
    }
    if (instruction->loads)
        add_operation(counts, MIX_LOAD, weight);
    if (instruction->stores)
        add_operation(counts, MIX_STORE, weight);
    counts->bytes_loaded += weight * instruction->bytes_loaded;
    counts->bytes_stored += weight * instruction->bytes_stored;
}

static struct cube_weight block_weight(const struct step *first, const struct step *end,
                                       const struct cube_sampled_binary *samples)
{
    struct cube_weight sum = {0};
    for (const struct step *step = first; step < end; step++) {
        uint64_t address = step->instruction.address;
        uint64_t length = step->follows_system_call ? 0 : step->instruction.length;
        struct cube_weight weight = mix_weight_between(samples, address, address + length);
        sum.samples += weight.samples;
        sum.seconds += weight.seconds;
    }
    return sum;
}

/* A sample lands after the instruction that was slow, so only its block is to be believed. */
static void add_block(struct mix *mix, const struct step *first, const struct step *end,
                      const struct cube_sampled_binary *samples)
{
    struct cube_weight weight = block_weight(first, end, samples);
    double each = weight.seconds / (double)(end - first);
    bool is_any_counted = false;
    for (const struct step *step = first; step < end; step++) {
        if (!step->is_counted)
            continue;
        add_instruction(&mix->fixed, &step->instruction, 1);
        add_instruction(&mix->sampled, &step->instruction, each);
        is_any_counted = true;
    }
    mix->samples += is_any_counted ? weight.samples : 0;
    mix->sampled_seconds = mix->sampled.instructions;
}

void mix_count(struct mix *mix, const struct instr_binary *binary,
               const struct instr_routine *routine, const struct cube_sampled_binary *samples,
               const struct mix_lines *lines)
{
    instr_vec_each (body, &routine->bodies) {
        struct instr_map starts = {0};
        listing steps = decode_body(binary, routine, *body, &starts);
        if (lines)
            choose_lines(&steps, binary, lines);
        for (size_t first = 0, end = 1; first < steps.count; end++) {
            if (end < steps.count && !instr_map_find(&starts, steps.items[end].instruction.address))
                continue;
            add_block(mix, steps.items + first, steps.items + end, samples);
            first = end;
        }
        mix->bodies++;
        instr_map_free(&starts);
        instr_vec_free(&steps);
    }
}
