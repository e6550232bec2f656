/* Turns the addresses of a program or library file into functions, files and lines. It is the only
 * reader of debug information. It never exits, so the hooks use it inside the user's program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Strings are NULL where nothing is known, and live as long as the module. Equal files have equal
 *  pointers. */
struct instr_code_place {
    const char *symbol;
    uint64_t offset_in_symbol;
    const char *file;
    uint32_t line;
    bool is_fortran;
};

struct instr_module;

/** Returns NULL if the file cannot be read, and always in a build without libdw. The functions
 *  below accept that, and know no places then. A separate debug file is looked for on this machine
 *  alone, by its build id and beside the module. */
struct instr_module *instr_module_open(const char *path);
void instr_module_close(struct instr_module *module);

/** Gives the file and line of the instruction, or with `is_declaration` of the function that holds
 *  it, which costs more. Remembers its answers, so asking again for every rank is cheap. */
struct instr_code_place instr_module_find(struct instr_module *module, uint64_t offset,
                                          bool is_declaration);

/** Only the instruction's file and line, for which the symbols are not read. */
struct instr_code_place instr_module_find_line(struct instr_module *module, uint64_t offset);

/** Only its symbol, for which the debug information is not read. */
struct instr_code_place instr_module_find_symbol(struct instr_module *module, uint64_t offset);

enum { INSTR_MOST_INLINED = 32 };

struct instr_inlined {
    struct instr_code_place function; /* it has a symbol or a plain name */
    struct instr_code_place call;     /* only a file and a line */
};

/** The inlined calls that the instruction lies in, the outermost first. Returns their number. */
size_t instr_module_find_inlined(struct instr_module *module, uint64_t offset,
                                 struct instr_inlined calls[INSTR_MOST_INLINED]);

/** Where the function starts that GCC took an OpenMP body out of, given the start of that body.
 *  `offset` itself if it is none, or if that function was inlined. */
uint64_t instr_module_find_origin(struct instr_module *module, uint64_t offset);

/** libdw's handle. */
struct Dwfl_Module *instr_module_code(const struct instr_module *module);
