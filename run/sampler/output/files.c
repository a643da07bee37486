#include "sampler/output/files.h"

#include "sampler/events/accesses.h"
#include "sampler/linkage/private_library.h"
#include "sampler/output/notice.h"
#include "sampler/record/gauges.h"
#include "sampler/record/remainder.h"
#include "sampler/spe/capture.h"
#include "sampler/system/line.h"

#include <errno.h>
#include <fcntl.h>

static struct measurement_writer writer;
static long directory;
static bool failed, any_written;

void files_open_directory(void)
{
    directory = SYSCALL(openat, AT_FDCWD, process.settings.directory, O_PATH | O_DIRECTORY);
}

static bool stop_measuring(long error)
{
    char storage[PATH_MAX];
    struct line text = line_over(storage, sizeof storage);
    line_add(&text, "measurement stops here, because ");
    notice_add_error(&text, error);
    line_add(&text, "; the program runs on, and what is written stays valid. ");
    line_add(&text, error == -ENOSPC || error == -EDQUOT ? "Free some space, or choose"
                    : error == -EFBIG                    ? "Raise 'ulimit -f', or choose"
                    : error == -EMFILE                   ? "Raise 'ulimit -n', or choose"
                                                         : "Choose");
    line_add(&text, " another place with -o than ");
    line_add(&text, process.settings.directory);
    notice_post(text.text);
    failed = true;
    process.stopped = true;
    return false;
}

/* The start time tells apart the images of one pid, and pids that are used again. */
static void name_file(const struct thread *thread, struct line *name)
{
    const struct measured_process *self = &process.description;
    if (self->rank >= 0) {
        line_add(name, "rank");
        line_add_number(name, (uint64_t)self->rank);
        line_add(name, "-");
    }
    for (const char *at = self->host; *at && *at != '.'; at++)
        line_add_character(name, *at == '/' ? '_' : *at);
    line_add(name, "-");
    line_add_number(name, self->pid);
    line_add(name, "-");
    line_add_hex(name, (const uint8_t *)&self->start_ns, 5);
    static const char *const kinds[] = {
        [THREAD_SAMPLED] = "-thread", [THREAD_REMAINDER] = "-rest", [THREAD_QUEUE] = "-queue"};
    line_add(name, kinds[thread->identity.kind]);
    if (thread->identity.kind != THREAD_REMAINDER)
        line_add_number(name, thread->identity.index);
    line_add(name, MEASUREMENT_FILE_SUFFIX);
}

static bool open_file(struct thread *thread)
{
    char storage[NAME_MAX + 1];
    struct line name = line_over(storage, sizeof storage);
    name_file(thread, &name);
    int flags = O_WRONLY | O_APPEND | (thread->file.position.size ? 0 : O_CREAT | O_EXCL);
    long fd = directory < 0 ? directory : SYSCALL(openat, directory, name.text, flags, 0666);
    /* The program may have lowered the limit, which applies to our table too. */
    for (uint32_t slot = 0; fd == -EMFILE && slot < thread_slots(); slot++) {
        if (thread_state(slot) < THREAD_OF_QUEUE || thread_at(slot)->file.descriptor < 0)
            continue;
        files_close(thread_at(slot));
        fd = SYSCALL(openat, directory, name.text, flags, 0666);
    }
    if (fd < 0)
        return stop_measuring(fd);
    thread->file.descriptor = (int)fd;
    return true;
}

/* A file without one whole chunk would only draw a warning from the merger. */
static void remove_if_new(const struct thread *thread)
{
    char storage[NAME_MAX + 1];
    struct line name = line_over(storage, sizeof storage);
    name_file(thread, &name);
    if (!thread->file.position.size)
        SYSCALL(unlinkat, directory, name.text, 0);
}

static bool append(void *context, const void *bytes, size_t size)
{
    struct thread *thread = context;
    if (thread->file.descriptor < 0 && !open_file(thread))
        return false;
    for (size_t done = 0; done < size;) {
        long step =
            SYSCALL(write, thread->file.descriptor, (const char *)bytes + done, size - done);
        if (step <= 0) {
            remove_if_new(thread);
            return stop_measuring(step);
        }
        done += (size_t)step;
    }
    any_written = true;
    return true;
}

void files_close(struct thread *thread)
{
    long result = thread->file.descriptor < 0 ? 0 : SYSCALL(close, thread->file.descriptor);
    thread->file.descriptor = -1;
    /* NFS reports a full disk only now. */
    if (result < 0 && !failed)
        stop_measuring(result);
}

void files_put_module(struct thread_file *file, uint32_t module)
{
    if (module == 0 || (file->modules_written[module / 8] & 1 << module % 8))
        return;
    file->modules_written[module / 8] |= (uint8_t)(1 << module % 8);
    measurement_put_module(&writer, module,
                           module < FIRST_LABEL ? module_description(module)
                                                : label_description(module));
}

static void put_identity(struct thread *thread)
{
    const struct setting_numbers *numbers = &process.settings.numbers;
    measurement_put_process(&writer, &process.description);
    measurement_put_thread(&writer, &thread->identity);
    for (size_t i = 0; i < numbers->metric_count; i++) {
        const struct metric_setting *asked = &process.settings.metrics[i];
        struct measured_metric metric = {asked->name, asked->unit, asked->period, asked->flags,
                                         asked->filter};
        measurement_put_metric(&writer, &metric);
    }
    files_put_module(&thread->file, thread->identity.routine.module);
}

static void put_nodes(struct thread *thread, uint32_t count)
{
    uint32_t first = thread->file.position.nodes + 1;
    for (uint32_t i = first; i < count; i++)
        files_put_module(&thread->file,
                         location_unpack(tree_node(&thread->tree, i)->location).module);
    for (uint32_t i = first; i < count; i++) {
        const struct tree_node *node = tree_node(&thread->tree, i);
        struct code_location place = location_unpack(node->location);
        measurement_put_node(&writer,
                             &(struct measured_node){node->parent, place.module, place.offset});
    }
}

static void put_value(uint32_t node, uint32_t column, uint64_t amount)
{
    measurement_put_value(&writer, node, process.metric[column], amount);
}

static void put_sample(struct trace_sample sample)
{
    measurement_put_sample(&writer, sample);
}

static void put_status(const struct thread *thread, enum thread_ending ending, int signal_number)
{
    /* A running thread may be a sample ahead of these; its next status catches up. */
    struct sample_counts counts[MOST_METRICS] = {0};
    const struct setting_numbers *numbers = &process.settings.numbers;
    for (size_t i = 0; i < numbers->metric_count; i++)
        if (process.settings.metrics[i].column != NO_COLUMN)
            counts[i] = thread->counts[process.settings.metrics[i].column];
    struct thread_status status = {
        .ending = ending,
        .signal = (uint32_t)signal_number,
        .end_ns = (uint64_t)(ending == ENDING_RETURNED ? thread->ended_at : process_now()),
        .name = thread->queue_name ? thread->queue_name : thread->name,
        .brief_threads = thread->identity.kind == THREAD_REMAINDER ? remainder_brief_threads() : 0,
        .trace_dropped = thread->timeline.dropped,
        .scheduling = thread->file.scheduling.latest,
    };
    measurement_put_status(&writer, &status, counts, (uint32_t)numbers->metric_count);
}

void files_write(struct thread *thread, enum thread_ending ending, int signal_number)
{
    struct thread_file *file = &thread->file;
    uint64_t changes = thread->changes;
    if (failed ||
        (file->position.size && changes == file->changes_written && ending == file->ending_written))
        return;
    file->changes_written = changes;
    file->ending_written = ending;
    if (thread->identity.kind == THREAD_SAMPLED && thread_state(thread->slot) == THREAD_LIVE)
        scheduling_read(&file->scheduling, &thread->identity);

    /* In this order, so that every sample's node is among those written. */
    uint64_t samples = thread->timeline.added;
    uint64_t accesses = accesses_added(thread);
    uint32_t nodes = thread->tree.count;

    struct measurement_output output = {private_library ? private_library->compress : NULL, append,
                                        thread};
    measurement_begin(&writer, &file->position, output);
    if (!file->position.size)
        put_identity(thread);
    put_nodes(thread, nodes);
    tree_drain(&thread->tree, nodes, put_value);
    timeline_drain(&thread->timeline, samples, put_sample);
    accesses_write(thread, &writer, accesses);
    capture_write(thread, &writer);
    if (thread->identity.kind == THREAD_REMAINDER)
        gauges_write(&writer);
    put_status(thread, ending, signal_number);
    measurement_flush(&writer);
}

bool files_any_written(void)
{
    return any_written;
}

void files_after_fork(void)
{
    any_written = false;
}
