#include "export/destination.h"

#include "base/file.h"
#include "base/staging.h"
#include "base/string_table.h"
#include "base/tool.h"
#include "export/unfinished.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In an exported directory: the paths that were written there, each ended by a zero. It tells our
 * directories from other tools', and our files from any that the user has added since. */
#define MANIFEST ".kexport"

enum { HEAD_SIZE = 1 << 20 };

bool export_cannot_write(const char *path, struct error *error)
{
    int cause = errno ? errno : EIO;
    return fail(error, "cannot write %s: %s; %s", path, strerror(cause), write_remedy(cause));
}

static bool refuse_to_replace(const char *path, const char *kind, struct error *error)
{
    return fail(error, "%s is not a %s that kexport wrote; choose another name with -o", path,
                kind);
}

/* ---- Files ---- */

static bool may_replace_file(const char *path, const struct db_tree *tree)
{
    AUTO(buffer_free) struct buffer start = {0};
    if (!file_head_at_stake(path, HEAD_SIZE, &start))
        return false;
    if (!start.size)
        return true;
    struct export_head head = {buffer_text(&start), start.size, start.size < HEAD_SIZE, tree};
    for (size_t i = 0; export_formats[i]; i++)
        if (export_formats[i]->recognises && export_formats[i]->recognises(&head))
            return true;
    return false;
}

/* Such as /dev/stdout. Replacing the file behind it would lose what `>>` was meant to keep. */
static bool is_standard_output(const char *path)
{
    struct stat named, out;
    return stat(path, &named) == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
           named.st_dev == out.st_dev && named.st_ino == out.st_ino;
}

static bool write_stream(const struct export_format *format, const struct export_source *source,
                         FILE *stream, struct error *error)
{
    if (format->binary && stream_is_terminal(stream))
        return fail(error, "the %s format is binary; name a file with -o, or redirect the output",
                    format->name);
    return format->write_stream(source, stream, error);
}

static bool write_file(const struct export_format *format, const struct export_source *source,
                       const char *path, struct error *error)
{
    AUTO_FREE char *target = path_followed(path);
    if (!may_replace_file(target, &source->database->tree))
        return refuse_to_replace(path, "file", error);
    AUTO(output_file_discard) struct output_file file = {0};
    if (!output_file_open(&file, target, error))
        return false;
    AUTO_FREE char *temporary = file.temporary ? xstrdup(file.temporary) : NULL;
    unfinished_watch(temporary);
    bool done =
        write_stream(format, source, file.stream, error) && output_file_commit(&file, error);
    unfinished_watch(NULL);
    return done;
}

/* ---- Directories ---- */

/* Appends the paths of all that is beneath the directory, relative to it. */
static bool list_tree(const char *directory, struct path_list *out)
{
    char *roots[] = {(char *)directory, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return false;
    bool whole = true;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        whole &= entry->fts_info != FTS_DNR && entry->fts_info != FTS_ERR;
        if (entry->fts_level > 0 && entry->fts_info != FTS_D)
            *array_push(&out->paths) = xstrdup(entry->fts_path + strlen(directory) + 1);
    }
    fts_close(walk);
    return whole;
}

static bool write_manifest(const char *directory, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" MANIFEST, directory);
    AUTO(path_list_free) struct path_list list = {0};
    AUTO(output_file_discard) struct output_file file = {0};
    if (!list_tree(directory, &list))
        return export_cannot_write(path, error);
    if (!output_file_open(&file, path, error))
        return false;
    for (size_t i = 0; i < list.paths.count; i++)
        fwrite(list.paths.items[i], 1, strlen(list.paths.items[i]) + 1, file.stream);
    return output_file_commit(&file, error);
}

static bool check_replaceable(const char *directory, struct error *error)
{
    struct stat status;
    if (lstat(directory, &status) != 0)
        return true;
    AUTO_FREE char *path = xasprintf("%s/" MANIFEST, directory);
    AUTO(buffer_free) struct buffer manifest = {0};
    AUTO(path_list_free) struct path_list found = {0};
    if (!S_ISDIR(status.st_mode) || !list_tree(directory, &found) ||
        (found.paths.count > 0 && !file_read(path, &manifest, error)))
        return refuse_to_replace(directory, "directory", error);

    AUTO(string_table_free) struct string_table ours = {0};
    string_table_intern(&ours, MANIFEST);
    const char *names = buffer_text(&manifest);
    for (size_t at = 0; at < manifest.size; at += strlen(names + at) + 1)
        string_table_intern(&ours, names + at);
    for (size_t i = 0; i < found.paths.count; i++)
        if (string_table_find(&ours, found.paths.items[i]) == HASH_MAP_ABSENT)
            return fail(error,
                        "%s holds %s, which kexport did not write; move that, or choose another "
                        "name with -o",
                        directory, found.paths.items[i]);
    return true;
}

static bool move_into_place(const char *staged, const char *target, struct error *error)
{
    if (rename(staged, target) == 0)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return export_cannot_write(target, error);
    if (!check_replaceable(target, error))
        return false;
    unfinished_hold_signals();
    if (!staging_exchange(staged, target))
        return export_cannot_write(target, error);
    staging_remove(staged);
    return true;
}

static bool write_directory(const struct export_format *format, const struct export_source *source,
                            const char *path, struct error *error)
{
    AUTO_FREE char *target = path_followed(path);
    if (path_ends_in_dots(target))
        return fail(error, "-o takes the directory's own name, not %s; add one, as in %s/out", path,
                    target);
    if (!check_replaceable(target, error))
        return false;
    AUTO_FREE char *staged = staging_create(target);
    if (!staged)
        return export_cannot_write(path, error);
    unfinished_watch(staged);
    bool done = format->write_directory(source, staged, error) && write_manifest(staged, error) &&
                move_into_place(staged, target, error);
    if (!done)
        staging_remove(staged);
    unfinished_watch(NULL);
    return done;
}

bool export_write(const struct export_format *format, const struct export_source *source,
                  const char *path, struct error *error)
{
    if (format->write_directory)
        return write_directory(format, source, path, error);
    return path && !is_standard_output(path) ? write_file(format, source, path, error)
                                             : write_stream(format, source, stdout, error);
}
