#include "trace/seal/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/entries.h"
#include "common/text.h"
#include "common/vec.h"
#include "trace/format/layout.h"

typedef INSTR_VEC(char) letters;

static bool seek_marker(int directory, const char *name, void *is_found)
{
    (void)directory;
    return !(*(bool *)is_found = strcmp(name, INSTR_MARKER_FILE) == 0);
}

/* Unloading a live area makes more files. */
static bool add_name(int directory, const char *name, void *data)
{
    (void)directory;
    letters *names = data;
    size_t size = strlen(name) + 1;
    instr_vec_resize(names, names->count + size);
    memcpy(names->items + names->count - size, name, size);
    return strcmp(name, INSTR_LIVE_FILE) != 0;
}

bool instr_listing_take(struct instr_listing *listing, const char *directory)
{
    /* Opening it makes NFS forget that the marker was absent. */
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || instr_directory_holds(directory, INSTR_MARKER_FILE);
    bool is_done = false;
    if (!instr_each_entry(fd, seek_marker, &is_done) && !is_done)
        is_done = instr_directory_holds(directory, INSTR_MARKER_FILE);

    /* The pass that found the marker may have missed a file that came just before it. */
    letters names = {0};
    if (is_done && listing && instr_each_entry(fd, add_name, &names)) {
        instr_vec_push(&names, '\0');
        listing->names = names.items;
    } else {
        instr_vec_free(&names);
    }
    close(fd);
    return is_done;
}

bool instr_listing_may_hold(struct instr_listing listing, const char *name)
{
    for (const char *at = listing.names; at && *at; at += strlen(at) + 1)
        if (strstr(at, name))
            return true;
    return !listing.names;
}

bool instr_listing_remove(struct instr_listing listing, const char *directory)
{
    if (instr_listing_may_hold(listing, INSTR_CHILDREN_DIR))
        return false;
    char path[PATH_MAX];
    for (const char *at = listing.names; *at; at += strlen(at) + 1)
        if (!instr_ends_with(at, INSTR_EVENTS_SUFFIX) && instr_path_in(path, directory, at) == 0)
            unlink(path);
    return rmdir(directory) == 0;
}
