#include "tools/support/algebra.h"

#include "common/path.h"
#include "cube/io.h"
#include "tools/support/command.h"

/* The findings are about to be dropped, but a warning about the run holds for the result too. */
static void repeat_warnings(const struct cube_operand *operand)
{
    json_t *findings = instr_load_findings(operand->cube);
    const json_t *notes = json_object_get(findings, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *text = instr_json_text_at(json_array_get(notes, i), "text");
        if (text && instr_json_has_text(json_array_get(notes, i), "level", "warning"))
            instr_say("%s: %s", operand->name, text);
    }
    json_decref(findings);
}

struct cube_operand *instr_load_operands(char **paths, size_t count, const char *output,
                                         struct instr_error *err)
{
    struct cube_operand *operands = instr_alloc(count, sizeof *operands);
    for (size_t i = 0; i < count; i++) {
        operands[i] = (struct cube_operand){instr_load_result(paths[i], output, err), paths[i]};
        if (!operands[i].cube) {
            instr_free_operands(operands, i);
            return NULL;
        }
        repeat_warnings(&operands[i]);
        if (count > 2)
            cube_shelve((struct cube *)operands[i].cube, paths[i]);
    }
    return operands;
}

void instr_free_operands(struct cube_operand *operands, size_t count)
{
    for (size_t i = 0; operands && i < count; i++)
        cube_free((struct cube *)operands[i].cube);
    free(operands);
}

int instr_save_result(const struct cube *result, const char *path, struct instr_error *err)
{
    for (uint32_t i = 0; i < result->note_count; i++)
        instr_say("%s", result->notes[i]);
    if (cube_write(result, path, err) < 0)
        return -1;
    if (strcmp(path, "-") != 0) {
        instr_say("wrote %s", path);
        instr_command_say_next("cube-viewer", path);
    }
    return 0;
}

char *instr_result_name(const char *chosen, const char *name)
{
    if (chosen)
        return instr_strdup(chosen);
    char *path = instr_format("%s.cubex", name);
    for (unsigned number = 2; instr_path_exists(path); number++) {
        free(path);
        path = instr_format("%s-%u.cubex", name, number);
    }
    return path;
}
