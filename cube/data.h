/* Decodes one metric's index and data members. Private to the reader. */
#pragma once

#include "cube/anchor.h"
#include "cube/tar.h"

/** Fills the metric's rows with values that leave out the callees. */
int cube_data_read(struct cube *cube, const struct cube_layout *layout, cube_id metric,
                   const struct cube_tar_entry *index, const struct cube_tar_entry *data,
                   const char *path, struct instr_error *err);
