#include "symbols/module.h"

#include "config.h"

#include "common/map.h"
#include "common/vec.h"
#include "symbols/names.h"
#include "symbols/spans.h"

#ifdef HAVE_LIBDW
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The maps are caches: what memory does not allow to be kept is looked up again, or unknown. */
struct instr_module {
    Dwfl *session;
    Dwfl_Module *code;
    struct instr_map known; /* a question to its answer's index */
    INSTR_VEC(struct instr_code_place) places;
    struct instr_map paths; /* by hash */
    struct instr_map walked_units;
    struct instr_map function_starts; /* to the offset of the function's entry */

    /* libdw would go through all symbols, or all units, for each address. */
    bool has_symbols, has_units;
    instr_spans symbols; /* the value's lower half is the index in the table */
    instr_spans units;   /* the value is the offset of the unit's entry */
};

static bool have_one_build_id(Dwfl_Module *code, int fd)
{
    const unsigned char *own;
    const void *other;
    GElf_Addr place;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    int size = dwfl_module_build_id(code, &own, &place);
    bool is_same = elf && dwelf_elf_gnu_build_id(elf, &other) == size &&
                   (size <= 0 || memcmp(own, other, (size_t)size) == 0);
    elf_end(elf);
    return is_same;
}

/* libdw's standard search would also ask a debuginfod server, for which no program should wait. */
static int find_debuginfo(Dwfl_Module *code, void **data, const char *name, Dwarf_Addr base,
                          const char *path, const char *link, GElf_Word sum, char **found)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    int fd = dwfl_build_id_find_debuginfo(code, data, name, base, path, link, sum, found);
    const char *slash = path ? strrchr(path, '/') : NULL;
    for (size_t i = 0; fd < 0 && link && path && i < INSTR_COUNT(places); i++) {
        char *beside;
        if (asprintf(&beside, "%s%.*s%s%s", places[i][0], slash ? (int)(slash + 1 - path) : 0, path,
                     places[i][1], link) < 0)
            break;
        fd = strcmp(beside, path) != 0 ? open(beside, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
        if (fd >= 0 && !have_one_build_id(code, fd)) {
            close(fd);
            fd = -1;
        }
        free(beside);
    }
    return fd;
}

struct instr_module *instr_module_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debuginfo};
    struct stat file;
    struct instr_module *module =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? calloc(1, sizeof *module) : NULL;
    if (module && (module->session = dwfl_begin(&callbacks))) {
        module->code = dwfl_report_elf(module->session, path, path, -1, 0, true);
        dwfl_report_end(module->session, NULL, NULL);
    }
    if (module && module->code)
        return module;
    instr_module_close(module);
    return NULL;
}

void instr_module_close(struct instr_module *module)
{
    if (!module)
        return;
    struct instr_map_entry path;
    for (size_t at = 0; instr_map_next(&module->paths, &at, &path);)
        free((char *)(uintptr_t)path.value);
    dwfl_end(module->session);
    instr_map_free(&module->known);
    instr_vec_free(&module->places);
    instr_map_free(&module->paths);
    instr_map_free(&module->walked_units);
    instr_map_free(&module->function_starts);
    instr_vec_free(&module->symbols);
    instr_vec_free(&module->units);
    free(module);
}

struct Dwfl_Module *instr_module_code(const struct instr_module *module)
{
    return module->code;
}

static void index_symbols(struct instr_module *module)
{
    for (int i = 1, count = dwfl_module_getsymtab(module->code); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(module->code, i, &entry, &start, NULL, NULL, NULL);
        if (!name || !*name || entry.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(entry.st_info) == STT_TLS)
            continue;
        /* Among aliases, a global one is preferred to a weak one, and that to a local one. */
        int binding = GELF_ST_BIND(entry.st_info);
        uint64_t order = binding == STB_GLOBAL ? 0 : binding == STB_WEAK ? 1 : 2;
        instr_spans_add(&module->symbols, start, start + entry.st_size, order << 32 | (uint32_t)i);
    }
    instr_spans_index(&module->symbols);
    module->has_symbols = true;
}

static void find_symbol(struct instr_module *module, uint64_t offset,
                        struct instr_code_place *place)
{
    if (!module->has_symbols)
        index_symbols(module);
    const struct instr_span *span = instr_spans_find(&module->symbols, offset);
    if (!span)
        return;
    GElf_Sym entry;
    GElf_Addr start;
    place->symbol = dwfl_module_getsym_info(module->code, (int)(uint32_t)span->value, &entry,
                                            &start, NULL, NULL, NULL);
    place->offset_in_symbol = offset - span->start;
}

static void index_units(struct instr_module *module)
{
    Dwarf_Addr bias, base, start, end;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module->code, unit, &bias));)
        for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
            instr_spans_add(&module->units, start, end, dwarf_dieoffset(unit));
    instr_spans_index(&module->units);
    module->has_units = true;
}

/* Clang writes no index from addresses to units, and libdw then finds none by itself. */
static bool find_unit(struct instr_module *module, uint64_t address, Dwarf_Addr *bias,
                      Dwarf_Die *unit)
{
    Dwarf *debug = dwfl_module_getdwarf(module->code, bias);
    if (!debug)
        return false;
    if (!module->has_units) {
        if (dwarf_addrdie(debug, address - *bias, unit) && dwarf_haspc(unit, address - *bias) > 0)
            return true;
        index_units(module);
    }
    const struct instr_span *span = instr_spans_find(&module->units, address - *bias);
    return span && dwarf_offdie(debug, span->value, unit);
}

/* Drops "." and "name/..", as the compiler plugins do for the files of regions. */
static void shorten_path(char *path)
{
    for (char *dot; (dot = strstr(path, "/./"));)
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
    for (char *up; *path == '/' && (up = strstr(path, "/../"));) {
        char *parent = memrchr(path, '/', (size_t)(up - path));
        memmove(parent ? parent : up, up + 3, strlen(up + 3) + 1);
    }
}

static const char *absolute_path(struct instr_module *module, Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    bool is_whole = !file || *file == '/' || !directory;
    char *path;
    if (!file ||
        asprintf(&path, "%s%s%s", is_whole ? "" : directory, is_whole ? "" : "/", file) < 0)
        return NULL;
    shorten_path(path);
    uint64_t *kept = instr_map_try_slot(&module->paths, instr_hash_bytes(path, strlen(path)));
    if (kept && !*kept)
        *kept = (uintptr_t)path;
    else
        free(path);
    return kept ? (const char *)(uintptr_t)*kept : NULL;
}

static int note_function(Dwarf_Die *function, void *starts)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
        uint64_t *slot = instr_map_try_slot(starts, start);
        if (slot)
            *slot = dwarf_dieoffset(function);
    }
    return DWARF_CB_OK;
}

/* Walking a unit of C++ takes milliseconds, so each is walked once. */
static bool find_function(struct instr_module *module, Dwarf_Die *unit, Dwarf_Addr start,
                          Dwarf_Die *function)
{
    uint64_t *is_walked = instr_map_try_slot(&module->walked_units, dwarf_dieoffset(unit));
    if (is_walked && (*is_walked)++ == 0)
        dwarf_getfuncs(unit, note_function, &module->function_starts, 0);
    const uint64_t *offset = instr_map_find(&module->function_starts, start);
    return offset && dwarf_offdie(dwarf_cu_getdwarf(unit->cu), *offset, function);
}

static bool is_fortran(Dwarf_Die *unit)
{
    enum { FORTRAN_2018 = 0x2d, FORTRAN_2023 = 0x3b }; /* later than libdw's own list */
    int language = dwarf_srclang(unit);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08 || language == FORTRAN_2018 || language == FORTRAN_2023;
}

/* A function's first instruction may have several rows. For the body of an OpenMP construct, the
 * first of them is the directive. */
static Dwarf_Line *first_statement_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Lines *rows;
    size_t count, low = 0;
    Dwarf_Addr at;
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (dwarf_lineaddr(dwarf_onesrcline(rows, middle), &at) == 0 && at < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (Dwarf_Line *row;
         dwarf_lineaddr(row = dwarf_onesrcline(rows, low), &at) == 0 && at == address; low++) {
        bool is_statement = false, is_end = false;
        dwarf_linebeginstatement(row, &is_statement);
        dwarf_lineendsequence(row, &is_end);
        if (is_statement && !is_end)
            return row;
    }
    return NULL;
}

static void find_source(struct instr_module *module, uint64_t offset, bool is_declaration,
                        struct instr_code_place *place)
{
    Dwarf_Addr bias;
    Dwarf_Die function, found, *unit = &found;
    if (!find_unit(module, offset, &bias, unit))
        return;
    int line = 0;
    Dwarf_Addr address = offset - bias - (is_declaration ? place->offset_in_symbol : 0);
    bool is_entry = !is_declaration && place->symbol && place->offset_in_symbol == 0;
    Dwarf_Line *row = is_entry ? first_statement_at(unit, address) : NULL;
    row = row ? row : dwarf_getsrc_die(unit, address);
    const char *file = row && dwarf_lineno(row, &line) == 0 ? dwarf_linesrc(row, NULL, NULL) : NULL;
    if (is_declaration && find_function(module, unit, address, &function)) {
        dwarf_decl_line(&function, &line);
        file = dwarf_decl_file(&function) ? dwarf_decl_file(&function) : file;
    }
    place->file = absolute_path(module, unit, file);
    place->line = (uint32_t)line;
    place->is_fortran = is_fortran(unit);
}

enum question { LINE, SYMBOL, SYMBOL_AND_LINE, SYMBOL_AND_DECLARATION };

static struct instr_code_place answer(struct instr_module *module, uint64_t offset,
                                      enum question question)
{
    struct instr_code_place place = {0};
    uint64_t key = offset << 2 | question;
    uint64_t *index = module ? instr_map_find(&module->known, key) : NULL;
    if (!module || index)
        return index ? module->places.items[*index] : place;

    if (question != LINE)
        find_symbol(module, offset, &place);
    if (question != SYMBOL)
        find_source(module, offset, question == SYMBOL_AND_DECLARATION, &place);
    if (instr_vec_try_reserve(&module->places, module->places.count + 1) &&
        (index = instr_map_try_slot(&module->known, key)))
        module->places.items[ *index = module->places.count++] = place;
    return place;
}

struct instr_code_place instr_module_find(struct instr_module *module, uint64_t offset,
                                          bool is_declaration)
{
    return answer(module, offset, is_declaration ? SYMBOL_AND_DECLARATION : SYMBOL_AND_LINE);
}

struct instr_code_place instr_module_find_line(struct instr_module *module, uint64_t offset)
{
    return answer(module, offset, LINE);
}

struct instr_code_place instr_module_find_symbol(struct instr_module *module, uint64_t offset)
{
    return answer(module, offset, SYMBOL);
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* A file's number counts in the unit that holds the attribute, which after link-time optimisation
 * is not that of the code. */
static struct instr_code_place place_in(struct instr_module *module, Dwarf_Die *entry,
                                        unsigned file_name, unsigned line_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0, file;
    Dwarf_Die unit;
    Dwarf_Files *files;
    dwarf_formudata(dwarf_attr_integrate(entry, line_name, &attribute), &line);
    if (dwarf_formudata(dwarf_attr_integrate(entry, file_name, &attribute), &file) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (struct instr_code_place){0};
    return (struct instr_code_place){
        .file = absolute_path(module, &unit, dwarf_filesrc(files, file, NULL, NULL)),
        .line = (uint32_t)line};
}

/* Moves to the block or inlined call in `scope` that holds the address. */
static bool descend(Dwarf_Die *scope, Dwarf_Addr address)
{
    for (int rc = dwarf_child(scope, scope); rc == 0; rc = dwarf_siblingof(scope, scope)) {
        int tag = dwarf_tag(scope);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(scope, address) > 0)
            return true;
    }
    return false;
}

size_t instr_module_find_inlined(struct instr_module *module, uint64_t offset,
                                 struct instr_inlined calls[INSTR_MOST_INLINED])
{
    struct instr_code_place outer = answer(module, offset, SYMBOL);
    Dwarf_Addr bias;
    Dwarf_Die unit, scope;
    size_t count = 0;
    if (!outer.symbol || !find_unit(module, offset, &bias, &unit) ||
        !find_function(module, &unit, offset - bias - outer.offset_in_symbol, &scope))
        return 0;
    while (count < INSTR_MOST_INLINED && descend(&scope, offset - bias)) {
        const char *symbol = text_of(&scope, DW_AT_linkage_name);
        symbol = symbol ? symbol : text_of(&scope, DW_AT_name);
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine || !symbol)
            continue;
        struct instr_inlined *inlined = &calls[count++];
        inlined->call = place_in(module, &scope, DW_AT_call_file, DW_AT_call_line);
        inlined->function = place_in(module, &scope, DW_AT_decl_file, DW_AT_decl_line);
        inlined->function.symbol = symbol;
        inlined->function.is_fortran = is_fortran(&unit);
    }
    return count;
}

uint64_t instr_module_find_origin(struct instr_module *module, uint64_t offset)
{
    struct instr_code_place body = answer(module, offset, SYMBOL_AND_DECLARATION);
    if (!body.symbol || body.offset_in_symbol > 0 || !instr_symbol_is_outlined(body.symbol))
        return offset;
    size_t length = instr_symbol_stem(body.symbol);
    uint64_t origin = offset, nearest = UINT64_MAX; /* static functions may share a name */
    for (int i = dwfl_module_getsymtab(module->code); --i > 0;) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(module->code, i, &entry, &start, NULL, NULL, NULL);
        if (!name || strncmp(name, body.symbol, length) != 0 || instr_symbol_stem(name) != length ||
            GELF_ST_TYPE(entry.st_info) != STT_FUNC || instr_symbol_is_outlined(name))
            continue;
        uint64_t distance = start > offset ? start - offset : offset - start;
        if (distance < nearest) {
            nearest = distance;
            origin = start;
        }
    }
    return origin;
}

#else

struct instr_module *instr_module_open(const char *path)
{
    (void)path;
    return NULL;
}

void instr_module_close(struct instr_module *module)
{
    (void)module;
}

struct instr_code_place instr_module_find(struct instr_module *module, uint64_t offset,
                                          bool is_declaration)
{
    (void)is_declaration;
    return instr_module_find_line(module, offset);
}

struct instr_code_place instr_module_find_line(struct instr_module *module, uint64_t offset)
{
    (void)module, (void)offset;
    return (struct instr_code_place){0};
}

struct instr_code_place instr_module_find_symbol(struct instr_module *module, uint64_t offset)
{
    return instr_module_find_line(module, offset);
}

size_t instr_module_find_inlined(struct instr_module *module, uint64_t offset,
                                 struct instr_inlined calls[INSTR_MOST_INLINED])
{
    (void)module, (void)offset, (void)calls;
    return 0;
}

uint64_t instr_module_find_origin(struct instr_module *module, uint64_t offset)
{
    (void)module;
    return offset;
}

#endif
