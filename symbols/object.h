/* Questions about object files, archives, libraries and programs. Any bytes are safe to ask about.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct binary {
    const char *bytes;
    size_t size;
};

/** Maps a regular file. False for any other: reading a pipe would take a compiler's input away. */
bool binary_open(struct binary *file, const char *path);
void binary_close(struct binary *file);

/** Whether `text` occurs in the regular file at `path`. False if it cannot be read. */
bool file_holds(const char *path, const char *text);

/** Whether it is an ELF file that has yet to be linked. */
bool binary_is_object(struct binary file);

/** Whether an ELF file lists `library` among those that it needs: 1 or 0, and -1 if it has no such
 *  list. */
int binary_needs(struct binary file, const char *library);

struct binary_symbol {
    const char *name; /* points into the file */
    bool is_defined, is_function;
    bool is_dynamic; /* from the loader's table, not the linker's */
};

typedef void binary_symbol_visitor(const struct binary_symbol *symbol, void *context);

/** Visits nothing unless it is an ELF file. */
void binary_each_symbol(struct binary file, binary_symbol_visitor *visit, void *context);

/** Steps through an archive, with `*at` 0 at first. False after the last member, and for any other
 *  file. */
bool binary_next_member(struct binary archive, size_t *at, struct binary *member);
