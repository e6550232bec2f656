/* A lane is a row of cells, each coloured by the routine with the most time in it, so a picture's
 * size does not depend on the number of calls. */
#include "tools/blas/timeline.h"

#include "common/keys.h"
#include "common/terminal.h"

#include <ctype.h>
#include <math.h>

/* In pixels, with y growing downwards. */
enum { CELLS = 1000, LEFT = 170, TOP = 10, LANE = 26, BAR = 20, LINE = 18, TICKS = 5, MARGIN = 50 };

/* Okabe and Ito's colours, which the colour-blind can tell apart; then grey for all the rest. */
static const unsigned colours[] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                   0x56b4e9, 0xd55e00, 0xf0e442, 0x999999};
enum { COLOURS = INSTR_COUNT(colours), OTHER = COLOURS - 1 };

struct lane {
    char name[64];
    float busy[CELLS][COLOURS]; /* the share of each cell */
};

struct timeline {
    struct instr_keys routines; /* by falling time */
    INSTR_VEC(struct lane) lanes;
    struct instr_map lane_of_thread;
    double start, end;
};

enum anchor { START, MIDDLE };

struct pen {
    void (*begin)(FILE *out, int width, int height);
    void (*box)(FILE *out, int x, int y, int width, int height, unsigned colour, const char *title);
    void (*text)(FILE *out, int x, int y, enum anchor anchor, const char *text);
    const char *end;
};

static void read_lanes(struct timeline *timeline, struct blas_store *store)
{
    sqlite3_stmt *rows = blas_store_prepare(
        store, "SELECT id, rank, process, thread FROM threads ORDER BY rank, process, thread");
    while (blas_store_step(store, rows)) {
        *instr_map_slot(&timeline->lane_of_thread, (uint64_t)sqlite3_column_int64(rows, 0)) =
            timeline->lanes.count;
        struct lane *lane = instr_vec_add(&timeline->lanes);
        bool has_rank = sqlite3_column_type(rows, 1) != SQLITE_NULL;
        snprintf(lane->name, sizeof lane->name, "%s %d, thread %d", has_rank ? "rank" : "process",
                 sqlite3_column_int(rows, has_rank ? 1 : 2), sqlite3_column_int(rows, 3));
    }
}

static void add_call(struct timeline *timeline, struct lane *lane, uint32_t colour, double start,
                     double duration)
{
    double scale = CELLS / (timeline->end - timeline->start);
    double from = (start - timeline->start) * scale, to = from + fmax(duration, 1) * scale;
    for (int cell = (int)fmin(fmax(from, 0), CELLS - 1); cell < CELLS && cell < to; cell++)
        lane->busy[cell][colour] += (float)(fmin(to, cell + 1) - fmax(from, cell));
}

#define OWN_SITES " sites s JOIN shapes h ON h.id = s.shape WHERE NOT internal"

static void read_timeline(struct timeline *timeline, struct blas_store *store)
{
    read_lanes(timeline, store);
    sqlite3_stmt *rows = blas_store_prepare(
        store, "SELECT routine FROM" OWN_SITES " GROUP BY 1 ORDER BY total(nanoseconds) DESC, 1");
    while (blas_store_step(store, rows))
        instr_keys_add_string(&timeline->routines, blas_column_text(rows, 0));
    rows = blas_store_prepare(store, "SELECT min(start), max(start + duration) FROM events");
    while (blas_store_step(store, rows)) {
        timeline->start = sqlite3_column_double(rows, 0);
        timeline->end = fmax(sqlite3_column_double(rows, 1), timeline->start + 1);
    }
    rows = blas_store_prepare(store, "SELECT thread, routine, start, duration FROM events e"
                                     " CROSS JOIN" OWN_SITES " AND s.id = e.site");
    while (blas_store_step(store, rows)) {
        const uint64_t *lane =
            instr_map_find(&timeline->lane_of_thread, (uint64_t)sqlite3_column_int64(rows, 0));
        uint32_t routine = instr_keys_find_string(&timeline->routines, blas_column_text(rows, 1));
        if (lane && *lane < timeline->lanes.count)
            add_call(timeline, &timeline->lanes.items[*lane], routine < OTHER ? routine : OTHER,
                     sqlite3_column_double(rows, 2), sqlite3_column_double(rows, 3));
    }
}

static const char *name_of(const struct timeline *timeline, int colour)
{
    bool is_shared = colour == OTHER && timeline->routines.list.count > COLOURS;
    return is_shared ? "others" : instr_keys_string(&timeline->routines, (uint32_t)colour);
}

/* A bar's height shows how busy its cells were, in quarters. */
struct look {
    int colour, height;
};

static struct look look_of(const float busy[COLOURS])
{
    struct look look = {0, 0};
    float all = 0;
    for (int colour = 0; colour < COLOURS; colour++) {
        all += busy[colour];
        look.colour = busy[colour] > busy[look.colour] ? colour : look.colour;
    }
    look.height = all > 0 ? (int)ceilf(fminf(all, 1) * 4) * BAR / 4 : 0;
    return look;
}

static void draw_lane(FILE *out, const struct pen *pen, const struct timeline *timeline,
                      const struct lane *lane, int y)
{
    pen->text(out, 4, y + BAR - 5, START, lane->name);
    pen->box(out, LEFT, y, CELLS, BAR, 0xf2f2f2, NULL);
    for (int from = 0, to; from < CELLS; from = to) {
        struct look look = look_of(lane->busy[from]);
        for (to = from + 1; to < CELLS; to++) {
            struct look next = look_of(lane->busy[to]);
            if (next.colour != look.colour || next.height != look.height)
                break;
        }
        if (look.height > 0)
            pen->box(out, LEFT + from, y + BAR - look.height, to - from, look.height,
                     colours[look.colour], name_of(timeline, look.colour));
    }
}

static void draw(struct blas_store *store, FILE *out, const struct pen *pen)
{
    struct timeline timeline = {0};
    read_timeline(&timeline, store);
    size_t routines = timeline.routines.list.count;
    int legend = routines < COLOURS ? (int)routines : COLOURS;
    int axis = TOP + LANE * (int)timeline.lanes.count;
    pen->begin(out, LEFT + CELLS + MARGIN, axis + 3 * LINE + TOP);
    for (size_t i = 0; i < timeline.lanes.count; i++)
        draw_lane(out, pen, &timeline, &timeline.lanes.items[i], TOP + LANE * (int)i);
    pen->text(out, 4, axis + LINE, START, "time since the first call");
    for (int tick = 0; tick <= TICKS; tick++) {
        int x = LEFT + tick * CELLS / TICKS;
        double seconds = (timeline.end - timeline.start) * 1e-9 * tick / TICKS;
        pen->box(out, x, axis - 4, 1, 8, 0, NULL);
        pen->text(out, x, axis + LINE, MIDDLE, tick ? instr_seconds_text(seconds).text : "0");
    }
    for (int colour = 0; colour < legend; colour++) {
        int x = LEFT + colour * CELLS / COLOURS;
        pen->box(out, x, axis + 2 * LINE, 12, 12, colours[colour], NULL);
        pen->text(out, x + 16, axis + 2 * LINE + 11, START, name_of(&timeline, colour));
    }
    fputs(pen->end, out);
    instr_keys_free(&timeline.routines);
    instr_vec_free(&timeline.lanes);
    instr_map_free(&timeline.lane_of_thread);
}

/* Names come from a file, so only what is harmless in both languages gets through. */
static void put_plain(FILE *out, const char *text, const char *underscore, const char *micro)
{
    for (; *text; text++) {
        if (strncmp(text, "µ", strlen("µ")) == 0) {
            fputs(micro, out);
            text += strlen("µ") - 1;
        } else if (*text == '_') {
            fputs(underscore, out);
        } else {
            fputc(isalnum((unsigned char)*text) || strchr(" ,.", *text) ? *text : '?', out);
        }
    }
}

static void svg_begin(FILE *out, int width, int height)
{
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\" "
            "shape-rendering=\"crispEdges\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            width, height, width, height);
}

static void svg_box(FILE *out, int x, int y, int width, int height, unsigned colour,
                    const char *title)
{
    fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\">", x, y, width,
            height, colour);
    if (title) {
        fputs("<title>", out);
        put_plain(out, title, "_", "µ");
        fputs("</title>", out);
    }
    fputs("</rect>\n", out);
}

static void svg_text(FILE *out, int x, int y, enum anchor anchor, const char *text)
{
    fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">", x, y,
            anchor == START ? "start" : "middle");
    put_plain(out, text, "_", "µ");
    fputs("</text>\n", out);
}

static void tikz_begin(FILE *out, int width, int height)
{
    fprintf(out,
            "%% Needs \\usepackage{tikz}.\n"
            "\\begin{tikzpicture}[x=0.0135cm, y=-0.0135cm, font=\\sffamily\\tiny, inner sep=0pt]\n"
            "\\path (0,0) rectangle (%d,%d);\n",
            width, height);
}

static void tikz_box(FILE *out, int x, int y, int width, int height, unsigned colour,
                     const char *title)
{
    (void)title;
    fprintf(out, "\\fill[fill={rgb,255:red,%u;green,%u;blue,%u}] (%d,%d) rectangle (%d,%d);\n",
            colour >> 16, colour >> 8 & 0xff, colour & 0xff, x, y, x + width, y + height);
}

static void tikz_text(FILE *out, int x, int y, enum anchor anchor, const char *text)
{
    fprintf(out, "\\node[anchor=%s] at (%d,%d) {", anchor == START ? "base west" : "base", x, y);
    put_plain(out, text, "\\_", "$\\mu$");
    fputs("};\n", out);
}

void blas_timeline_svg(struct blas_store *store, FILE *out)
{
    draw(store, out, &(struct pen){svg_begin, svg_box, svg_text, "</svg>\n"});
}

void blas_timeline_tikz(struct blas_store *store, FILE *out)
{
    draw(store, out, &(struct pen){tikz_begin, tikz_box, tikz_text, "\\end{tikzpicture}\n"});
}
