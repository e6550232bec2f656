#include "symbols/module.h"

#include "config.h"

#include "common/keys.h"
#include "common/path.h"

#ifdef HAVE_LIBDW
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

struct instr_module {
    struct instr_map known; /* a question to its answer's index, plus one */
    INSTR_VEC(struct instr_code_place) places;
    struct instr_keys paths;
#ifdef HAVE_LIBDW
    Dwfl *session;
    Dwfl_Module *code;
    struct instr_map walked_units, function_starts; /* the latter to an index of `functions` */
    INSTR_VEC(Dwarf_Die) functions;
#endif
};

#ifdef HAVE_LIBDW

static void load(struct instr_module *module, const char *path)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
        .section_address = dwfl_offline_section_address,
    };
    struct stat file;
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return;
    unsetenv("DEBUGINFOD_URLS"); /* the end of a program must not wait for a server */
    module->session = dwfl_begin(&callbacks);
    if (!module->session)
        return;
    module->code = dwfl_report_elf(module->session, path, path, -1, 0, true);
    dwfl_report_end(module->session, NULL, NULL);
}

static void unload(struct instr_module *module)
{
    dwfl_end(module->session);
    instr_map_free(&module->walked_units);
    instr_map_free(&module->function_starts);
    instr_vec_free(&module->functions);
}

/* Clang writes no index from addresses to units, and libdw then finds none by itself. */
static Dwarf_Die *find_unit(Dwfl_Module *code, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(code, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(code, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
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
    if (!file)
        return NULL;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    char *path = *file == '/' || !directory ? instr_strdup(file) : instr_path_join(directory, file);
    shorten_path(path);
    uint32_t number = instr_keys_add_string(&module->paths, path);
    free(path);
    return instr_keys_string(&module->paths, number);
}

static int note_function(Dwarf_Die *function, void *data)
{
    struct instr_module *module = data;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
        *instr_map_slot(&module->function_starts, start) = module->functions.count;
        instr_vec_push(&module->functions, *function);
    }
    return DWARF_CB_OK;
}

/* Walking a unit of C++ takes milliseconds, so each is walked once. */
static Dwarf_Die *find_function(struct instr_module *module, Dwarf_Die *unit, Dwarf_Addr start)
{
    uint64_t *is_walked = instr_map_slot(&module->walked_units, dwarf_dieoffset(unit));
    if (!*is_walked)
        dwarf_getfuncs(unit, note_function, module, 0);
    *is_walked = true;
    const uint64_t *index = instr_map_find(&module->function_starts, start);
    return index ? &module->functions.items[*index] : NULL;
}

static const char *find_line(Dwarf_Die *unit, Dwarf_Addr address, int *number)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    return line && dwarf_lineno(line, number) == 0 ? dwarf_linesrc(line, NULL, NULL) : NULL;
}

static void find_source(struct instr_module *module, uint64_t offset, bool is_declaration,
                        struct instr_code_place *place)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = find_unit(module->code, offset, &bias);
    if (!unit)
        return;
    int line = 0;
    Dwarf_Addr address = offset - bias - (is_declaration ? place->offset_in_symbol : 0);
    const char *file = find_line(unit, address, &line);
    Dwarf_Die *function = is_declaration ? find_function(module, unit, address) : NULL;
    if (function) {
        dwarf_decl_line(function, &line);
        file = dwarf_decl_file(function) ? dwarf_decl_file(function) : file;
    }
    place->file = absolute_path(module, unit, file);
    place->line = (uint32_t)line;
}

static void look_up(struct instr_module *module, uint64_t offset, bool is_declaration,
                    struct instr_code_place *place)
{
    if (!module->code)
        return;
    GElf_Off within;
    GElf_Sym symbol;
    const char *name =
        dwfl_module_addrinfo(module->code, offset, &within, &symbol, NULL, NULL, NULL);
    if (name && *name && within < symbol.st_size) {
        place->symbol = name;
        place->offset_in_symbol = within;
    }
    find_source(module, offset, is_declaration, place);
}

struct Dwfl_Module *instr_module_code(const struct instr_module *module)
{
    return module->code;
}

#else

struct Dwfl_Module *instr_module_code(const struct instr_module *module)
{
    (void)module;
    return NULL;
}

#define find_source(module, offset, is_declaration, place) (void)(offset)
#define load(module, path) (void)(path)
#define unload(module) (void)0
#define look_up(module, offset, is_declaration, place) (void)(place)

#endif

struct instr_module *instr_module_open(const char *path)
{
    struct instr_module *module = instr_alloc(1, sizeof *module);
    load(module, path);
    return module;
}

void instr_module_close(struct instr_module *module)
{
    unload(module);
    instr_map_free(&module->known);
    instr_vec_free(&module->places);
    instr_keys_free(&module->paths);
    free(module);
}

struct instr_code_place instr_module_find(struct instr_module *module, uint64_t offset,
                                          bool is_declaration)
{
    uint64_t *number = instr_map_slot(&module->known, offset << 1 | is_declaration);
    if (*number == 0) {
        look_up(module, offset, is_declaration, instr_vec_add(&module->places));
        *number = module->places.count;
    }
    return module->places.items[*number - 1];
}

struct instr_code_place instr_module_find_line(struct instr_module *module, uint64_t offset)
{
    struct instr_code_place place = {0};
    if (instr_module_code(module))
        find_source(module, offset, false, &place);
    return place;
}
