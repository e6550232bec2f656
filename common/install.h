/* Finds the installation's files from the place of the running code, so the prefix can move. */
#pragma once

enum instr_install_dir {
    INSTR_BIN_DIR,     /* the commands */
    INSTR_LIB_DIR,     /* $(pkglibdir): runtime libraries and plugins */
    INSTR_INCLUDE_DIR, /* holds instr/ */
    INSTR_DATA_DIR,    /* $(pkgdatadir) */
};

/** Returns the absolute path of `name` in `dir`, or of `dir` itself for NULL, for the caller
 *  to free; NULL when out of memory. The file need not exist. The caller is a program in
 *  INSTR_BIN_DIR or a library in INSTR_LIB_DIR. A library that may have been loaded by a
 *  relative name asks before the program can change directory. */
char *instr_install_path(enum instr_install_dir dir, const char *name);
