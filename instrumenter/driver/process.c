#include "instrumenter/driver/process.h"

#include "common/output.h"
#include "common/path.h"
#include "common/process.h"
#include "common/text.h"
#include "common/temporary.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

enum { LONGEST_COMMAND = 100 << 10 }; /* beyond this, the arguments go into a response file */

static bool echo;

void process_echo(void)
{
    echo = true;
}

char *process_scratch_path(const char *name)
{
    static unsigned serial;
    static char *scratch;
    struct instr_error err;
    if (!scratch && !(scratch = instr_temporary_directory("instr", &err)))
        exit(instr_error_print(&err));
    char *directory = instr_format("%s/%u", scratch, ++serial);
    if (mkdir(directory, 0700) < 0) {
        instr_say("%s: %s", directory, strerror(errno));
        exit(INSTR_EXIT_FAILURE);
    }
    char *path = instr_path_join(directory, name);
    free(directory);
    return path;
}

static void write_response_word(FILE *out, const char *word)
{
    if (!*word)
        fputs("\"\"", out);
    for (; *word; word++) {
        if (isspace((unsigned char)*word) || strchr("\\'\"", *word))
            fputc('\\', out);
        fputc(*word, out);
    }
    fputc('\n', out);
}

static void add_arguments(words *command, const words *arguments)
{
    size_t length = 0;
    instr_vec_each (word, arguments)
        length += strlen(*word) + 1;
    if (length <= LONGEST_COMMAND) {
        words_add_all(command, arguments);
        return;
    }

    char *path = process_scratch_path("arguments");
    struct instr_output out;
    struct instr_error err;
    if (instr_output_open(&out, path, &err) < 0)
        exit(instr_error_print(&err));
    instr_vec_each (word, arguments)
        write_response_word(out.file, *word);
    if (instr_output_commit(&out, &err) < 0)
        exit(instr_error_print(&err));
    words_adopt(command, instr_format("@%s", path));
    free(path);
}

static void print_command(const words *command)
{
    struct instr_text line = {0};
    instr_vec_each (word, command) {
        instr_text_add(&line, " ");
        instr_text_add_shell_word(&line, *word);
    }
    fprintf(stderr, "+%s\n", line.data);
    instr_text_free(&line);
}

static int run(const words *program, const words *arguments, char **output)
{
    words command = {0};
    words_add_all(&command, program);
    add_arguments(&command, arguments);
    if (echo)
        print_command(&command);
    instr_vec_push(&command, NULL);

    int status = instr_child_run(&(struct instr_child){command.items, .output = output});
    if (status < 0)
        instr_say("cannot run %s: %s", command.items[0], strerror(errno));
    words_free(&command);
    return status < 0 ? STATUS_NOT_RUN : instr_exit_status(status);
}

int process_run(const words *program, const words *arguments)
{
    return run(program, arguments, NULL);
}

int process_capture(const words *program, const words *arguments, char **output)
{
    char *dropped = NULL;
    int status = run(program, arguments, output ? output : &dropped);
    free(dropped);
    return status;
}

int process_ask(const char *program, const char *question, char **answer)
{
    words command = {0};
    words_add(&command, program, question);
    int status = process_capture(&command, &(words){0}, answer);
    words_free(&command);
    return status;
}
