/* Whole files in and out, and the entries of a directory. */
#pragma once

#include "base/buffer.h"
#include "base/path.h"

#include <stdio.h>

/* Replaces the buffer's contents with a regular file's. The file may be growing. */
bool file_read(const char *path, struct buffer *out, struct error *error);

/* These retry short transfers. On failure errno says why; it is 0 at an early end of file. */
bool file_read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool file_write_at(int fd, const void *bytes, size_t size, uint64_t offset);

/* Appends the first bytes, up to `most`, of what writing to the path would destroy: none if it is
 * absent or no regular file. False if they cannot be read. */
bool file_head_at_stake(const char *path, size_t most, struct buffer *out);

/* Whether writing there loses only an earlier output, which has the mark near its start. */
bool file_is_expendable(const char *path, const char *mark);

/* A file that appears whole or not at all. Write to `stream`, commit, and discard in any case.
 * A path that exists and is no regular file, such as /dev/stdout, is written in place. */
struct output_file {
    FILE *stream;
    char *path, *temporary;
};

bool output_file_open(struct output_file *file, const char *path, struct error *error);
bool output_file_commit(struct output_file *file, struct error *error);
void output_file_discard(struct output_file *file);

/* What to do about a failed write, as a clause for an error message. */
const char *write_remedy(int error_number);

/* Appends "DIRECTORY/NAME" for each entry whose name ends in `suffix`, in byte order. */
bool directory_list(const char *directory, const char *suffix, struct path_list *out,
                    struct error *error);
