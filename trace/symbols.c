#include "trace/symbols.h"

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
    struct instr_map known; /* offset to index, plus one */
    INSTR_VEC(struct instr_code_place) places;
    struct instr_keys paths;
#ifdef HAVE_LIBDW
    Dwfl *session;
    Dwfl_Module *code;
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

struct function_search {
    Dwarf_Addr address;
    const char *file;
    int line;
};

static int match_function(Dwarf_Die *function, void *data)
{
    struct function_search *search = data;
    if (dwarf_haspc(function, search->address) <= 0)
        return DWARF_CB_OK;
    search->file = dwarf_decl_file(function);
    dwarf_decl_line(function, &search->line);
    return DWARF_CB_ABORT;
}

static const char *find_line(Dwarf_Die *unit, Dwarf_Addr address, int *number)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    return line && dwarf_lineno(line, number) == 0 ? dwarf_linesrc(line, NULL, NULL) : NULL;
}

static void find_source(struct instr_module *module, uint64_t offset,
                        struct instr_code_place *place)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = find_unit(module->code, offset, &bias);
    if (!unit)
        return;
    int line = 0;
    place->file = absolute_path(module, unit, find_line(unit, offset - bias, &line));
    place->line = (uint32_t)line;

    struct function_search search = {.address = offset - bias};
    dwarf_getfuncs(unit, match_function, &search, 0);
    int first_line = 0;
    const char *first_file = find_line(unit, offset - bias - place->offset_in_symbol, &first_line);
    place->function_file = absolute_path(module, unit, search.file ? search.file : first_file);
    place->function_line = (uint32_t)(search.line > 0 ? search.line : first_line);
}

static void look_up(struct instr_module *module, uint64_t offset, struct instr_code_place *place)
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
    find_source(module, offset, place);
}

#else

#define load(module, path) (void)(path)
#define unload(module) (void)0
#define look_up(module, offset, place) (void)(place)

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

struct instr_code_place instr_module_find(struct instr_module *module, uint64_t offset)
{
    uint64_t *number = instr_map_slot(&module->known, offset);
    if (*number == 0) {
        look_up(module, offset, instr_vec_add(&module->places));
        *number = module->places.count;
    }
    return module->places.items[*number - 1];
}
