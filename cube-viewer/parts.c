#include "cube-viewer/parts.h"

#include "common/alloc.h"

#include <stdint.h>
#include <stdlib.h>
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

void viewer_write_part(FILE *out, const char *prefix, const char *name, const void *bytes,
                       size_t size, bool quickly)
{
    uLongf length = compressBound(size);
    Bytef *deflated = instr_alloc(length, 1);
    int level = quickly ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
    if (compress2(deflated, &length, bytes, size, level) != Z_OK)
        instr_out_of_memory();
    fprintf(out, "<script type=\"application/octet-stream\" id=\"part-%s%s\">", prefix, name);
    viewer_write_base64(out, deflated, length);
    fputs("</script>\n", out);
    free(deflated);
}
