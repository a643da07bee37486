/* Private to this folder: what the writer and the reader both know of the bytes.
 * docs/formats/structure.md describes them. */
#pragma once

#include "base/buffer.h"
#include "structure/model.h"

#define MODULE_END_TAG "</module>\n"

enum {
    STRUCTURE_MAJOR = 1,
    STRUCTURE_MINOR = 0,
    MAGIC_SIZE = 8,
    SKIPPABLE_FRAME = 0x184d2a5b, /* one of the numbers that make zstd pass over a frame */
    SKIPPABLE_HEADER_SIZE = 8,
    HEADER_SIZE = SKIPPABLE_HEADER_SIZE + MAGIC_SIZE + 8,
    TRAILER_SIZE = 8 + MAGIC_SIZE,
    MOST_RANGES_IN_STATEMENT = 1024,
};

/* Appends the text with \xNN for each backslash, control and byte that XML cannot hold.
 * Text is cut, with a mark, to LIMIT_TEXT. */
void structure_escape(struct buffer *out, const char *text);

/* The reverse. False if an escape is malformed. */
bool structure_unescape(struct buffer *out, const char *text, size_t size);

/* The value of a lower-case hexadecimal digit, or -1. */
static inline int hex_digit(int c)
{
    return c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}
