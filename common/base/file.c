#include "base/file.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_to_end(int fd, size_t expected, struct buffer *out)
{
    for (size_t room = expected + 1;; room = 4096) {
        uint8_t *end = buffer_reserve(out, room);
        ssize_t got = read(fd, end, out->capacity - out->size);
        if (got == 0)
            return true;
        if (got > 0)
            out->size += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
}

bool file_read(const char *path, struct buffer *out, struct error *error)
{
    out->size = 0;
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail(error, "cannot open %s: %s", path, strerror(errno));
    struct stat status;
    bool done = false;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        error_set(error, "cannot read %s: it is not a regular file", path);
    else if (!(done = read_to_end(fd, (size_t)status.st_size, out)))
        error_set(error, "cannot read %s: %s", path, strerror(errno));
    close(fd);
    return done;
}

static bool transfer_at(int fd, char *bytes, size_t size, uint64_t offset, bool writing)
{
    for (size_t done = 0; done < size;) {
        off_t position = (off_t)(offset + done);
        ssize_t step = writing ? pwrite(fd, bytes + done, size - done, position)
                               : pread(fd, bytes + done, size - done, position);
        if (step > 0) {
            done += (size_t)step;
        } else if (step == 0) {
            errno = 0;
            return false;
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return transfer_at(fd, bytes, size, offset, false);
}

bool file_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return transfer_at(fd, (char *)bytes, size, offset, true);
}

const char *write_remedy(int error_number)
{
    switch (error_number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "free some space, or choose another place with -o";
    case ENOENT:
        return "create its directory first, or choose another place with -o";
    default:
        return "choose a writable place with -o";
    }
}

static bool cannot_write(const char *path, struct error *error)
{
    int cause = errno ? errno : EIO;
    return fail(error, "cannot write %s: %s; %s", path, strerror(cause), write_remedy(cause));
}

bool file_head_at_stake(const char *path, size_t most, struct buffer *out)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t size = fread(buffer_reserve(out, most), 1, most, file);
    fclose(file);
    out->size += size;
    return size > 0;
}

bool file_is_expendable(const char *path, const char *mark)
{
    enum { HEAD_SIZE = 256 };
    AUTO(buffer_free) struct buffer head = {0};
    return file_head_at_stake(path, HEAD_SIZE, &head) &&
           (!head.size || memmem(head.bytes, head.size, mark, strlen(mark)));
}

bool output_file_open(struct output_file *file, const char *path, struct error *error)
{
    *file = (struct output_file){.path = xstrdup(path)};
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        file->stream = fopen(path, "we");
        return file->stream || cannot_write(path, error);
    }
    for (int attempt = 0; attempt < 100; attempt++) {
        char *temporary = xasprintf("%s.%d-%d.partial", path, getpid(), attempt);
        file->stream = fopen(temporary, "wxe");
        if (file->stream) {
            file->temporary = temporary;
            return true;
        }
        free(temporary);
        if (errno != EEXIST)
            break;
    }
    return cannot_write(path, error);
}

bool output_file_commit(struct output_file *file, struct error *error)
{
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    written &= fclose(file->stream) == 0;
    file->stream = NULL;
    if (!written || (file->temporary && rename(file->temporary, file->path) != 0))
        return cannot_write(file->path, error);
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

void output_file_discard(struct output_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct output_file){0};
}

bool directory_list(const char *directory, const char *suffix, struct path_list *out,
                    struct error *error)
{
    DIR *stream = opendir(directory);
    if (!stream)
        return fail(error, "cannot read the directory %s: %s", directory, strerror(errno));
    AUTO_FREE char *prefix = path_trimmed(directory);
    size_t first = out->paths.count;
    struct dirent *entry;
    for (errno = 0; (entry = readdir(stream)); errno = 0)
        if (entry->d_name[0] != '.' && text_ends_with(entry->d_name, suffix))
            *array_push(&out->paths) = xasprintf("%s/%s", prefix, entry->d_name);
    int cause = errno;
    closedir(stream);
    if (cause)
        return fail(error, "cannot read the directory %s: %s", directory, strerror(cause));
    if (out->paths.count > first)
        qsort(out->paths.items + first, out->paths.count - first, sizeof(char *), text_compare);
    return true;
}
