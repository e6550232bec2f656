/* What the measurement says, on stderr and in reports. */
#include "measurement/api/job.h"

#include "measurement/process/process.h"
#include "measurement/process/settings.h"
#include "measurement/process/shelter.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 2048, REMEMBERED_TEXTS = 256 };

struct seen_texts {
    _Atomic uint64_t hashes[REMEMBERED_TEXTS];
};

/* Once the list is full, every text counts as new. */
static bool is_new(struct seen_texts *seen, uint64_t hash)
{
    for (size_t i = 0; i < REMEMBERED_TEXTS; i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&seen->hashes[i], &found, hash))
            return true;
        if (found == hash)
            return false;
    }
    return true;
}

/* The ranks of a job share nothing but the experiment, so the first to create a file there speaks.
 */
static bool is_speaker(uint64_t hash)
{
    if (!atomic_load(&instr_process.is_rank))
        return instr_settings()->is_first_rank;
    if (!atomic_load(&instr_process.is_placed))
        return instr_process.rank == 0;

    char name[64];
    snprintf(name, sizeof name, "../" INSTR_SAID_PREFIX "%016" PRIx64, hash);
    struct instr_file file = instr_process_dir_open(&instr_process.dir, INSTR_NO_SLOT, name,
                                                    O_WRONLY | O_CREAT | O_EXCL);
    instr_file_release(file, 0);
    return file.fd >= 0 || errno != EEXIST;
}

struct message {
    void (*deliver)(const char *text, uint64_t hash);
    const char *format;
    va_list arguments;
};

static void compose(void *data)
{
    struct message *message = data;
    char text[LONGEST_MESSAGE];
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): SEND starts it */
    vsnprintf(text, sizeof text, message->format, message->arguments);
    message->deliver(text, instr_hash_bytes(text, strlen(text)));
}

/* Passes on the arguments of the enclosing function. */
#define SEND(deliver, format)                                 \
    do {                                                      \
        struct message message = {deliver, .format = format}; \
        va_start(message.arguments, format);                  \
        instr_call_with_room(compose, &message);              \
        va_end(message.arguments);                            \
    } while (0)

static void say(const char *text, uint64_t hash)
{
    static struct seen_texts said;
    if (is_new(&said, hash) && is_speaker(hash))
        instr_say("%s", text);
}

static void note(const char *text, uint64_t hash)
{
    static struct seen_texts noted;
    if (is_new(&noted, hash ^ (uint64_t)instr_process.pid))
        instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_NOTE, .note = text});
}

void instr_say_once(const char *format, ...)
{
    if (instr_process_is_ready())
        SEND(say, format);
}

void instr_info(const char *format, ...)
{
    if (instr_settings()->informs)
        SEND(say, format);
}

void instr_note(const char *format, ...)
{
    if (instr_process_begin())
        SEND(note, format);
}
