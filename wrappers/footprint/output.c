/* Writes what docs/formats/memory.md describes. The program links no JSON library. */
#include "wrappers/footprint/state.h"

#include "common/error.h"
#include "common/growth.h"
#include "trace/format/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_TEXT = 4096, HOT_PERCENT = 2, LONGEST_PIECE = 512 };

struct writer {
    int fd, error;
    uint64_t offset;
    size_t used;
    char buffer[16 * LONGEST_PIECE];
};

static void flush(struct writer *out)
{
    if (!out->error)
        out->error = instr_file_write(out->fd, out->buffer, out->used, out->offset);
    out->offset += out->used;
    out->used = 0;
}

INSTR_PRINTF(2, 3) static void put(struct writer *out, const char *format, ...)
{
    if (out->used + LONGEST_PIECE > sizeof out->buffer)
        flush(out);
    va_list arguments;
    va_start(arguments, format);
    out->used += (size_t)vsnprintf(out->buffer + out->used, LONGEST_PIECE, format, arguments);
    va_end(arguments);
}

/* Sealing repairs what is not UTF-8. */
static void put_text(struct writer *out, const char *key, const char *text)
{
    put(out, "\"%s\":\"", key);
    for (size_t i = 0; text[i] && i < LONGEST_TEXT; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte == '"' || byte == '\\')
            put(out, "\\u%04x", byte);
        else
            put(out, "%c", byte);
    }
    put(out, "\",");
}

static void put_place(struct writer *out, const struct place *place)
{
    put_text(out, "variable", place->variable);
    put_text(out, "file", place->file);
    put(out, "\"line\":%" PRIu32, place->line);
}

static uint64_t accesses_of(const struct counts *counts)
{
    return counts->of[COUNT_SAME] + counts->of[COUNT_UNIT] + counts->of[COUNT_STRIDED] +
           counts->of[COUNT_IRREGULAR];
}

static void put_numbers(struct writer *out, const char *before, const uint64_t *numbers,
                        size_t count)
{
    put(out, "%s", before);
    for (size_t i = 0; i < count; i++)
        put(out, "%c%" PRIu64, i ? ',' : '[', numbers[i]);
    put(out, "]");
}

static void put_figures(struct writer *out, const char *before, const struct call *call)
{
    const uint64_t figures[] = {
        accesses_of(&call->counts),
        call->counts.of[COUNT_TRAFFIC],
        call->counts.of[COUNT_FLOPS],
        call->counts.of[COUNT_OPERATIONS],
        call->bytes.read,
        call->bytes.written,
        call->bytes.touched,
        call->bytes.in,
        call->bytes.out,
    };
    put_numbers(out, before, figures, INSTR_COUNT(figures));
}

static void put_counts(struct writer *out, const struct region *region)
{
    const uint64_t *counts = region->total.counts.of;
    put(out, "\"calls\":%" PRIu64 ",\"iterations\":%" PRIu64, region->calls, region->iterations);
    put(out, ",\"math_calls\":%" PRIu64 ",\"unseen_calls\":%" PRIu64, counts[COUNT_MATH_CALLS],
        counts[COUNT_UNSEEN_CALLS] > INT64_MAX ? 0 : counts[COUNT_UNSEEN_CALLS]);
    put_numbers(out, ",\"strides\":", &counts[COUNT_SAME], COUNT_IRREGULAR - COUNT_SAME + 1);
    put_figures(out, ",\"total\":", &region->total);
    put_figures(out, ",\"whole\":",
                &(struct call){region->total.counts, bytes_count(&region->usage.bytes)});
    put_figures(out, ",\"largest\":", &region->largest);
    put(out, ",\"first_calls\":[");
    for (size_t i = 0; region->first_calls && i < region->calls && i < FIRST_CALLS; i++)
        put_figures(out, i ? "," : "", &region->first_calls[i]);
    put(out, "]");
    if (run_is_full)
        put(out, ",\"span\":%" PRIu64, counts[COUNT_OPERATIONS] - counts[COUNT_PARALLEL]);
}

/* The first level sees only what is carried in registers. */
static const char *dependence_of(unsigned findings)
{
    if (findings & FOUND_CARRIED)
        return "carried";
    if (!run_is_full || !(findings & FOUND_REPEATED))
        return "unknown";
    if (findings & FOUND_ANTI)
        return "anti";
    return findings & FOUND_REDUCTION ? "reduction" : "independent";
}

static void put_dependence(struct writer *out, const struct region *region)
{
    put(out, ",\"dependence\":\"%s\",\"needs_private\":%s", dependence_of(region->findings),
        region->findings & FOUND_OVERWRITE ? "true" : "false");
    put(out, ",\"overwrites_result\":%s", region->findings & FOUND_LAST_WINS ? "true" : "false");
    if (region->cause && (run_is_full || region->findings & FOUND_CARRIED)) {
        put(out, ",\"cause\":{");
        put_place(out, region->cause);
        put(out, "}");
    }
}

static void put_hot(struct writer *out, const struct hot *hot)
{
    const char *separator = "";
    put(out, ",\"hot\":[");
    table_each (const struct hot_address, address, &hot->addresses) {
        if (address->accesses * 100 <= hot->accesses * HOT_PERCENT)
            continue;
        put(out, "%s{\"address\":\"0x%" PRIx64 "\",\"accesses\":%" PRIu64 ",", separator,
            address->entry.key, address->accesses);
        put_place(out, address->place);
        put(out, "}");
        separator = ",";
    }
    put(out, "]");
}

static void put_region(const struct region *region, void *writer)
{
    struct writer *out = writer;
    if (region->calls == 0)
        return;
    bool is_function = region->role == INSTR_PROBE_ROLE_FUNCTION;
    bool is_inner = region->role == INSTR_MEMORY_ROLE_INNER_LOOP;
    put(out, "{\"record\":\"region\",\"id\":%" PRIu32 ",", region->id);
    put_text(out, "name", region->name);
    put_text(out, "file", region->file);
    put_text(out, "kind", is_function ? "function" : is_inner ? "inner loop" : "loop");
    if (region->function)
        put_text(out, "function", region->function->name);
    put(out, "\"line\":%" PRIu32 ",\"in_team\":%s,", region->line,
        region->in_team ? "true" : "false");
    put_counts(out, region);
    if (!is_function)
        put_dependence(out, region);
    if (region->main_loop.region)
        put(out, ",\"main_loop\":%" PRIu32, region->main_loop.region->id);
    put_hot(out, &region->usage.hot);
    put(out, "}\n");
}

bool output_write(int fd)
{
    struct writer out = {.fd = fd};
    regions_visit(put_region, &out);
    put(&out, "{" INSTR_MEMORY_END ",\"level\":\"%s\",\"shadow\":%" PRIu64 "}\n",
        run_is_full ? "full" : "footprint", pool_peak());
    flush(&out);
    errno = out.error;
    return !out.error;
}
