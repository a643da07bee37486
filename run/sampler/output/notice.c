#include "sampler/output/notice.h"

#include "sampler/process.h"
#include "sampler/system/line.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_NOTICES = 8, LONGEST_NOTICE = 768 };
enum notice_state { EMPTY, POSTED, DELIVERED };

static struct notice {
    _Atomic uint64_t hash; /* claims the slot */
    _Atomic int state;
    char text[LONGEST_NOTICE];
} notices[MOST_NOTICES];

static atomic_bool any_posted;

void notice_post(const char *text)
{
    uint64_t hash = XXH3_64bits(text, strlen(text)) | 1;
    for (struct notice *notice = notices; notice < notices + MOST_NOTICES; notice++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&notice->hash, &found, hash)) {
            struct line line = line_over(notice->text, sizeof notice->text);
            line_add(&line, text);
            notice->state = POSTED;
            any_posted = true;
        }
        if (found == 0 || found == hash)
            return;
    }
}

/* A full pipe would make us wait, and one with no reader would raise SIGPIPE. */
static bool stderr_is_ours_and_ready(void)
{
    const struct setting_numbers *numbers = &process.settings.numbers;
    struct stat status = {0};
    struct pollfd ready = {STDERR_FILENO, POLLOUT, 0};
    return SYSCALL(fstat, STDERR_FILENO, &status) == 0 && status.st_dev == numbers->stderr_device &&
           status.st_ino == numbers->stderr_inode &&
           SYSCALL(ppoll, &ready, 1, &(struct timespec){0}) == 1 && ready.revents == POLLOUT;
}

static void write_without_signals(const char *text, size_t length)
{
    signal_mask mask = signals_block_all();
    long result = SYSCALL(write, STDERR_FILENO, text, length);
    signal_mask raised = result == -EPIPE ? SIGNAL_BIT(SIGPIPE) : SIGNAL_BIT(SIGXFSZ);
    if (result == -EPIPE || result == -EFBIG)
        SYSCALL(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    signals_set_mask(mask);
}

/* The first process of the job to say a thing leaves a mark in the measurement directory. A hard
 * link takes neither a block nor an inode, so it can be made on a full disk. */
static bool is_news(const char *text)
{
    const char *directory = process.settings.directory;
    uint64_t hash = XXH3_64bits(text, strlen(text));
    char launch_storage[strlen(directory) + 32], mark_storage[sizeof launch_storage];
    struct line launch = line_over(launch_storage, sizeof launch_storage);
    line_add(&launch, directory);
    line_add(&launch, "/" MEASUREMENT_LAUNCH_LINK);
    struct line mark = line_over(mark_storage, sizeof mark_storage);
    line_add(&mark, directory);
    line_add(&mark, "/.said-");
    line_add_hex(&mark, (const uint8_t *)&hash, sizeof hash);
    long result = SYSCALL(linkat, AT_FDCWD, launch.text, AT_FDCWD, mark.text, 0);
    if (result < 0 && result != -EEXIST)
        result = SYSCALL(symlinkat, process.settings.launch, AT_FDCWD, mark.text);
    return result != -EEXIST;
}

void notice_say(const char *const *pieces)
{
    char storage[LONGEST_NOTICE + 64];
    struct line line = line_over(storage, sizeof storage - 1);
    line_add(&line, "krun: ");
    if (process.description.rank >= 0) {
        line_add(&line, "rank ");
        line_add_number(&line, (uint64_t)process.description.rank);
        line_add(&line, ": ");
    }
    const char *message = storage + line.length;
    for (; *pieces; pieces++)
        for (const char *at = *pieces; *at; at++)
            line_add_character(&line, (uint8_t)*at < ' ' || *at == 0x7f ? '?' : *at);
    if (!stderr_is_ours_and_ready() || !is_news(message))
        return;
    storage[line.length++] = '\n';
    write_without_signals(storage, line.length);
}

void notice_deliver(void)
{
    if (!any_posted || !atomic_exchange(&any_posted, false))
        return;
    for (struct notice *notice = notices; notice < notices + MOST_NOTICES; notice++) {
        int posted = POSTED;
        if (atomic_compare_exchange_strong(&notice->state, &posted, DELIVERED))
            notice_say((const char *[]){notice->text, NULL});
    }
}

void notice_after_fork(void)
{
    for (struct notice *notice = notices; notice < notices + MOST_NOTICES; notice++)
        if (notice->state == POSTED)
            notice->state = DELIVERED; /* the parent says it */
}

static const char *usual_cause(long error)
{
    switch (-error) {
    case ENOSPC:
        return "the disk is full";
    case EDQUOT:
        return "the disk quota is used up";
    case EFBIG:
        return "the limit on file size is reached";
    case EACCES:
    case EPERM:
    case EROFS:
        return "permission is denied";
    case ENOENT:
    case ESTALE:
        return "the directory is gone";
    case EMFILE:
    case ENFILE:
        return "no more files may be opened";
    default:
        return NULL;
    }
}

void notice_add_error(struct line *line, long error)
{
    const char *cause = usual_cause(error);
    line_add(line, cause ? cause : "the file system reports errno ");
    if (!cause)
        line_add_number(line, (uint64_t)-error);
}
