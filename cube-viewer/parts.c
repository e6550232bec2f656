#include "cube-viewer/parts.h"

#include "common/alloc.h"

#include <zlib.h>

void viewer_write_base64(FILE *out, const void *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *at = bytes;
    for (size_t done = 0; done < size; done += 3) {
        size_t taken = size - done < 3 ? size - done : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < taken; i++)
            group |= (uint32_t)at[done + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= taken ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

struct instr_text viewer_deflate(const void *bytes, size_t size, bool quickly)
{
    uLongf length = compressBound(size);
    char *data = instr_alloc(length + 1, 1);
    int level = quickly ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
    if (compress2((Bytef *)data, &length, bytes, size, level) != Z_OK)
        instr_out_of_memory();
    return (struct instr_text){instr_realloc(data, length + 1, 1), length, length + 1};
}

void viewer_write_part(FILE *out, const char *prefix, const char *name,
                       const struct instr_text *deflated)
{
    fprintf(out, "<script type=\"application/octet-stream\" id=\"part-%s%s\">", prefix, name);
    viewer_write_base64(out, deflated->data, deflated->length);
    fputs("</script>\n", out);
}
