/* Questions about object files, archives, libraries and programs. Only regular files are opened:
 * reading a pipe would take a compiler's input away. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** Whether `text` occurs anywhere in the file, which may be of any kind. */
bool instr_file_holds(const char *path, const char *text);

/** Visits the rest of each line in which `text` occurs. `rest` does not end in a zero. */
void instr_file_each_line_with(const char *path, const char *text,
                               void (*visit)(const char *rest, size_t length, void *context),
                               void *context);

bool instr_file_is_elf(const char *path);

/** Whether an ELF file lists `library` among those that it needs: 1 or 0, and -1 if it has no such
 *  list. */
int instr_object_needs(const char *path, const char *library);

/** What built a program, as its .comment section tells, for the caller to free; or NULL. */
char *instr_object_compiler(const char *path);

/** Whether the file needs a symbol that starts with one of the blank-separated `prefixes`. */
bool instr_object_calls(const char *path, const char *prefixes);

struct instr_object_symbol {
    const char *name; /* good during the visit */
    unsigned object;  /* numbers the relocatable objects from 1; 0 in a linked file */
    bool is_defined, is_function;
    bool is_dynamic; /* from the loader's table, not the linker's */
};

typedef void instr_symbol_visitor(const struct instr_object_symbol *symbol, void *context);

/** Visits the symbols of an ELF file, or of each member of an archive in turn. */
void instr_object_each_symbol(const char *path, instr_symbol_visitor *visit, void *context);
