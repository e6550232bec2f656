#include "tools/offload/memory/report.h"

#include "common/path.h"
#include "common/terminal.h"

#include <inttypes.h>

/* A summary names few hot addresses, and a law that is this far off is marked. */
enum { HOT_IN_SUMMARY = 3 };
#define POOR_FIT 0.1

const char *footprint_stride_name(enum footprint_stride stride)
{
    static const char *const names[] = {"same", "unit", "strided", "irregular"};
    return names[stride];
}

static void print_heading(FILE *out, const char *title, const char *columns)
{
    fprintf(out, "\n%s%s%s\n", instr_style(out, INSTR_BOLD), title, instr_style(out, INSTR_PLAIN));
    if (columns)
        fprintf(out, "%s%s%s\n", instr_style(out, INSTR_DIM), columns,
                instr_style(out, INSTR_PLAIN));
}

static void print_region(FILE *out, const struct footprint_region *region)
{
    fputs("  ", out);
    instr_print_name(out, region->name);
    if (*region->function) {
        fputs(" in ", out);
        instr_print_name(out, region->function);
    }
    if (region->in_team && region->kind != FOOTPRINT_INNER_LOOP)
        fputs(" (per thread)", out);
}

static void print_place(FILE *out, const struct footprint_place *place)
{
    instr_print_name(out, place->variable);
    if (!place->line)
        return;
    fputs(*place->variable ? ", " : "", out);
    instr_print_name(out, instr_path_base(place->file));
    fprintf(out, ":%" PRIu32, place->line);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_run(FILE *out, const struct footprint_run *run)
{
    fputs("Memory run ", out);
    instr_print_name(out, run->path);
    fputs(": ", out);
    instr_print_name(out, run->command);
    fprintf(out, ", %" PRIu32 " process%s\n", run->processes, run->processes == 1 ? "" : "es");
    if (run->missing)
        fprintf(out, "%" PRIu32 " of them left no footprints, so the sums are partial.\n",
                run->missing);
}

static void print_bytes(FILE *out, const struct footprint_figures *figures, uint64_t calls)
{
    const uint64_t bytes[] = {figures->read, figures->written, figures->in, figures->out};
    fprintf(out, "%9s", instr_count_text((double)figures->accesses / (double)calls).text);
    for (size_t i = 0; i < INSTR_COUNT(bytes); i++)
        fprintf(out, "%11s", instr_bytes_text((double)bytes[i] / (double)calls).text);
}

static void print_footprints(const struct footprint_report *report, FILE *out)
{
    print_heading(out, "Distinct bytes in the mean call, callees included",
                  "   calls accesses       read    written         in        out    reuse  region");
    instr_vec_each (each, &report->regions) {
        const struct footprint_region *region = *each;
        if (region->kind == FOOTPRINT_INNER_LOOP)
            continue;
        fprintf(out, "%8s", instr_count_text((double)region->calls).text);
        print_bytes(out, &region->total, region->calls);
        fprintf(out, "%9.1f", footprint_reuse(region));
        print_region(out, region);
        fputc('\n', out);
    }
}

static void print_totals(const struct footprint_report *report, FILE *out)
{
    print_heading(
        out, "All calls together, and accesses by stride",
        "   flops    touched         in        out  same  unit strided irregular  region");
    instr_vec_each (each, &report->regions) {
        const struct footprint_region *region = *each;
        static const int widths[] = {5, 5, 7, 9};
        if (region->kind == FOOTPRINT_INNER_LOOP)
            continue;
        fprintf(out, "%8s%11s%11s%11s", instr_count_text((double)region->whole.flops).text,
                instr_bytes_text((double)region->whole.touched).text,
                instr_bytes_text((double)region->whole.in).text,
                instr_bytes_text((double)region->whole.out).text);
        for (size_t i = 0; i < FOOTPRINT_STRIDE_COUNT; i++)
            fprintf(out, "%*.0f%%", widths[i], percent(region->strides[i], region->total.accesses));
        print_region(out, region);
        fputc('\n', out);
    }
}

static void print_calls(const struct footprint_region *region, FILE *out)
{
    print_heading(out, "Single calls", NULL);
    fputs("    call accesses       read    written         in        out", out);
    print_region(out, region);
    fputc('\n', out);
    for (size_t i = 0; i < region->first_calls.count; i++) {
        fprintf(out, "%8zu", i + 1);
        print_bytes(out, &region->first_calls.items[i], 1);
        fputc('\n', out);
    }
    fprintf(out, "%8s", "largest");
    print_bytes(out, &region->largest, 1);
    fputc('\n', out);
}

static void print_loop(const struct footprint_region *loop, FILE *out)
{
    static const enum instr_style styles[] = {INSTR_DIM, INSTR_GREEN, INSTR_YELLOW, INSTR_RED,
                                              INSTR_RED};
    /* No read depends on an earlier iteration, but the loop is not known to be safe. */
    bool is_doubtful = loop->dependence == FOOTPRINT_INDEPENDENT &&
                       (loop->unseen_calls || loop->overwrites_result);
    fprintf(out, "%10s%12s  %s%-11s%s",
            instr_count_text((double)loop->iterations / (double)loop->calls).text,
            loop->parallelism > 0 ? instr_count_text(loop->parallelism).text : "-",
            instr_style(out, is_doubtful ? INSTR_YELLOW : styles[loop->dependence]),
            is_doubtful ? "none seen" : footprint_dependence_name(loop->dependence),
            instr_style(out, INSTR_PLAIN));
    print_region(out, loop);
    if (loop->dependence >= FOOTPRINT_REDUCTION && (*loop->cause.variable || loop->cause.line)) {
        fputs(": ", out);
        print_place(out, &loop->cause);
    }
    if (loop->needs_private && loop->dependence != FOOTPRINT_CARRIED)
        fputs("; overwrites a temporary", out);
    if (loop->overwrites_result && loop->dependence != FOOTPRINT_CARRIED)
        fputs("; iterations write the same bytes, and the last one wins", out);
    if (loop->unseen_calls && loop->dependence != FOOTPRINT_CARRIED)
        fputs("; calls code without probes", out);
    fputc('\n', out);
}

static void print_loops(const struct footprint_report *report, FILE *out)
{
    bool is_first = true;
    instr_vec_each (region, &report->regions) {
        if ((*region)->kind == FOOTPRINT_FUNCTION)
            continue;
        if (is_first)
            print_heading(out, "Loops: does an iteration read what an earlier one wrote?",
                          "iterations parallelism  dependence   loop");
        is_first = false;
        print_loop(*region, out);
    }
}

static void print_hot(const struct footprint_report *report, FILE *out)
{
    bool is_first = true;
    instr_vec_each (each, &report->regions) {
        const struct footprint_region *region = *each;
        if (region->hot.count == 0 || (region->kind != FOOTPRINT_FUNCTION && !report->is_detailed))
            continue;
        if (is_first)
            print_heading(out, "Addresses with over 2% of the accesses", NULL);
        is_first = false;
        print_region(out, region);
        fputc('\n', out);
        size_t shown = 0;
        for (; shown < region->hot.count && (report->is_detailed || shown < HOT_IN_SUMMARY);
             shown++) {
            const struct footprint_address *hot = &region->hot.items[shown];
            fprintf(out, "%9.1f%%  0x%012" PRIx64 "  ",
                    percent(hot->accesses, region->total.accesses), hot->address);
            print_place(out, &hot->place);
            fputc('\n', out);
        }
        if (shown < region->hot.count)
            fprintf(out, "%12sand %zu more\n", "", region->hot.count - shown);
    }
}

/* Returns whether the fit is poor. */
static bool print_law(FILE *out, struct growth_law law, const char *base)
{
    char text[64] = "-";
    bool is_poor = law.is_known && law.error > POOR_FIT;
    if (law.is_known)
        snprintf(text, sizeof text, "%s%s^%.2f", is_poor ? "~" : "", base,
                 law.exponent > -0.005 && law.exponent < 0 ? 0 : law.exponent);
    fprintf(out, "%12s", text);
    return is_poor;
}

static void print_growth(const struct footprint_report *report, FILE *out)
{
    bool has_poor_fit = false;
    print_heading(out, "Growth of the mean call",
                  "     touched    in + out       flops  operations  operations  region");
    instr_vec_each (region, &report->regions) {
        if ((*region)->kind == FOOTPRINT_INNER_LOOP)
            continue;
        struct growth growth = growth_of(report->runs, report->sizes, report->run_count, *region);
        has_poor_fit |= print_law(out, growth.touched, "n");
        has_poor_fit |= print_law(out, growth.moved, "n");
        has_poor_fit |= print_law(out, growth.flops, "n");
        has_poor_fit |= print_law(out, growth.operations, "n");
        has_poor_fit |= print_law(out, growth.work_by_moved, "moved");
        print_region(out, *region);
        fputc('\n', out);
    }
    fputs("moved is in + out. ", out);
    for (size_t i = 0; report->sizes && i < report->run_count; i++)
        fprintf(out, "%s%g", i ? ", " : "n is ", report->sizes[i]);
    fputs(report->sizes ? "." : "The command lines show no size n: give --sizes.", out);
    fputs(has_poor_fit ? " ~ marks a law that misses a run by over 10%.\n" : "\n", out);
}

static void print_unseen(const struct footprint_report *report, FILE *out)
{
    bool is_first = true;
    instr_vec_each (region, &report->regions) {
        if ((*region)->kind != FOOTPRINT_FUNCTION || (*region)->unseen_calls == 0)
            continue;
        if (is_first)
            print_heading(out, "Calls of code without probes, whose accesses are missing", NULL);
        is_first = false;
        fprintf(out, "%8s", instr_count_text((double)(*region)->unseen_calls).text);
        print_region(out, *region);
        fputc('\n', out);
    }
}

void footprint_print_text(const struct footprint_report *report, FILE *out)
{
    print_run(out, report->shown);
    if (report->regions.count == 0) {
        fputs("No region was measured.\n", out);
        return;
    }
    print_footprints(report, out);
    print_totals(report, out);
    instr_vec_each (region, &report->regions)
        if (report->is_detailed && (*region)->first_calls.count > 1)
            print_calls(*region, out);
    print_loops(report, out);
    print_hot(report, out);
    if (report->run_count > 1)
        print_growth(report, out);
    print_unseen(report, out);
    if (!report->shown->is_full)
        fputs("\nWith INSTR_MEMORY=footprint, this run did not look for hot addresses and "
              "dependences.\n",
              out);
}
