/* Reads a journal back. Private to trace/. */
#pragma once

#include "common/vec.h"
#include "trace/format/definition.h"

struct instr_entry {
    uint32_t id;
    struct instr_definition definition; /* points into the journal's bytes */
};

struct instr_journal_contents {
    char *bytes;
    INSTR_VEC(struct instr_entry) entries;
    size_t size;
    uint32_t version; /* 0 for an empty one */
    bool is_torn;     /* bytes follow the last good entry */
};

/** A journal that is absent or has no header yet is empty: its process died as it began. Fails for
 *  one that cannot be read, is no journal, or is newer than we are. */
int instr_journal_load(struct instr_journal_contents *journal, const char *process_directory,
                       struct instr_error *err);

/** Parses and takes over `bytes`, from malloc. Returns NULL, or what is wrong. */
const char *instr_journal_parse(struct instr_journal_contents *journal, char *bytes, size_t size);

/** The last entry of a kind, or NULL. */
const struct instr_definition *instr_journal_last(const struct instr_journal_contents *journal,
                                                  enum instr_definition_kind kind);

void instr_journal_contents_free(struct instr_journal_contents *journal);
