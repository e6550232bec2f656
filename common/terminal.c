#include "common/terminal.h"

#include "common/alloc.h"
#include "common/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PIPE_WIDTH = 100, BAR_WIDTH = 30, FIRST_DRAW_MS = 400, REDRAW_MS = 100 };

static bool understands_escapes(FILE *out)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(out)) && !(kind && strcmp(kind, "dumb") == 0);
}

const char *instr_style(FILE *out, enum instr_style style)
{
    static const char *const sequences[] = {
        [INSTR_PLAIN] = "\033[0m", [INSTR_BOLD] = "\033[1m",   [INSTR_DIM] = "\033[2m",
        [INSTR_RED] = "\033[31m",  [INSTR_GREEN] = "\033[32m", [INSTR_YELLOW] = "\033[33m",
    };
    const char *no_color = getenv("NO_COLOR");
    return (no_color && *no_color) || !understands_escapes(out) ? "" : sequences[style];
}

int instr_terminal_width(FILE *out)
{
    struct winsize size;
    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col >= 40 ? size.ws_col
                                                                           : PIPE_WIDTH;
}

static char visible(char byte)
{
    return (unsigned char)byte < ' ' || byte == 0x7f ? '?' : byte;
}

static char *make_printable(char *text)
{
    for (char *at = text; *at; at++)
        *at = visible(*at);
    return text;
}

char *instr_printable(const char *text)
{
    return make_printable(instr_strdup(text));
}

static void print_styled(FILE *out, enum instr_style style, const char *format, va_list arguments)
{
    char *text = make_printable(instr_vformat(format, arguments));
    if (style == INSTR_PLAIN)
        fputs(text, out);
    else
        fprintf(out, "%s%s%s", instr_style(out, style), text, instr_style(out, INSTR_PLAIN));
    free(text);
}

void instr_print(FILE *out, enum instr_style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_styled(out, style, format, arguments);
    va_end(arguments);
}

void instr_print_heading(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputc('\n', out);
    print_styled(out, INSTR_BOLD, format, arguments);
    fputc('\n', out);
    va_end(arguments);
}

void instr_print_paragraph(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = make_printable(instr_vformat(format, arguments));
    va_end(arguments);
    instr_print_wrapped(out, text, 0, instr_terminal_width(out));
    free(text);
}

void instr_print_wrapped(FILE *out, const char *text, int indent, int width)
{
    int column = indent;
    while (*text) {
        int spaces = (int)strspn(text, " ");
        const char *word = text + spaces;
        int length = (int)strcspn(word, " \n");
        if (column > indent && length > 0 && column + spaces + length > width) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
            spaces = 0;
        }
        fprintf(out, "%*s", spaces, "");
        for (int i = 0; i < length; i++)
            fputc(visible(word[i]), out);
        column += spaces + length;

        text = word + length;
        if (*text != '\n')
            continue;
        text++;
        if (*text) {
            fprintf(out, "\n%*s", *text == '\n' ? 0 : indent, "");
            column = indent;
        }
    }
    fputc('\n', out);
}

/* Three significant digits, in the largest of `units` that keeps the number at 1 or more. */
static struct instr_quantity scaled(double value, double step, const char *const *units,
                                    size_t unit_count)
{
    size_t unit = 0;
    for (; fabs(value) >= step - 0.5 && unit + 1 < unit_count; unit++)
        value /= step;

    int decimals = fabs(value) < 9.995 ? 2 : fabs(value) < 99.95;
    if (unit == 0 && fabs(value) < 1e15 && value == (double)(long long)value)
        decimals = 0;
    struct instr_quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*f%s", decimals, value, units[unit]);
    return quantity;
}

struct instr_quantity instr_bytes_text(double bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    return scaled(bytes, 1024, units, INSTR_COUNT(units));
}

struct instr_quantity instr_seconds_text(double seconds)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    if (seconds == 0)
        return (struct instr_quantity){"0 s"};
    return scaled(seconds * 1e9, 1000, units, INSTR_COUNT(units));
}

struct instr_quantity instr_count_text(double count)
{
    static const char *const units[] = {"", " k", " M", " G", " T", " P", " E"};
    return scaled(count, 1000, units, INSTR_COUNT(units));
}

static int64_t now_ms(void)
{
    return (int64_t)(instr_monotonic_nanoseconds() / 1000000);
}

void instr_progress_begin(struct instr_progress *progress, const char *label, uint64_t total)
{
    progress->label = label;
    progress->total = total;
    progress->enabled = total > 0 && understands_escapes(stderr);
    atomic_init(&progress->done, 0);
    atomic_init(&progress->next_draw_ms, now_ms() + FIRST_DRAW_MS);
    atomic_init(&progress->drawn, false);
}

void instr_progress_advance(struct instr_progress *progress, uint64_t amount)
{
    if (!progress->enabled)
        return;
    uint64_t done = atomic_fetch_add(&progress->done, amount) + amount;
    int64_t now = now_ms(), due = atomic_load(&progress->next_draw_ms);
    if (now < due ||
        !atomic_compare_exchange_strong(&progress->next_draw_ms, &due, now + REDRAW_MS))
        return;

    double share = done < progress->total ? (double)done / (double)progress->total : 1;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', (size_t)(share * BAR_WIDTH));
    fprintf(stderr, "\r%s [%-*s] %3.0f%%", progress->label, BAR_WIDTH, bar, share * 100);
    atomic_store(&progress->drawn, true);
}

void instr_progress_end(struct instr_progress *progress)
{
    if (atomic_exchange(&progress->drawn, false))
        fputs("\r\033[K", stderr);
}
