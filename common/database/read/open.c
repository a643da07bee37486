#include "base/file.h"
#include "base/text.h"
#include "database/codec/strings.h"
#include "database/read/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool damaged(const struct database *database, const struct store_file *file,
                    struct error *error)
{
    return fail(error,
                "%s/%s is damaged or incomplete; copy the database again, or rebuild it with "
                "'kprof --force -o DATABASE MEASUREMENTS'",
                database->path, file->name);
}

bool store_check(const struct database *database, const struct store_file *file,
                 const struct cursor *cursor, struct error *error)
{
    return !cursor->failed || damaged(database, file, error);
}

static bool refuse_excess(const struct database *database, const struct store_file *file,
                          struct excess excess, struct error *error)
{
    return fail(error,
                "%s/%s is past the limit of %" PRIu64 " %s; rebuild it with "
                "'kprof --force -o DATABASE MEASUREMENTS'",
                database->path, file->name, excess.limit, excess.what);
}

bool store_check_text(const struct database *database, const struct store_file *file,
                      struct cursor block, struct error *error)
{
    return record_longest_text(block) <= LIMIT_TEXT ||
           refuse_excess(database, file, (struct excess){"bytes in a name", LIMIT_TEXT}, error);
}

static bool read_bytes(const struct database *database, const struct store_file *file, void *bytes,
                       size_t size, uint64_t offset, struct error *error)
{
    if (file_read_at(file->fd, bytes, size, offset))
        return true;
    if (errno)
        return fail(error, "cannot read %s/%s: %s", database->path, file->name, strerror(errno));
    return damaged(database, file, error);
}

bool store_read(struct database *database, const struct store_file *file, uint64_t origin,
                const struct db_block *block, struct cursor *out, struct error *error)
{
    struct database_store *store = database->store;
    if (!block || block->offset > file->size - origin ||
        block->size > file->size - origin - block->offset)
        return damaged(database, file, error);
    if (!limit_allows_expansion(block->size, block->plain_size))
        return refuse_excess(database, file, EXCESSIVE_EXPANSION, error);
    uint8_t *stored = buffer_reserve(&store->stored, block->size);
    if (!read_bytes(database, file, stored, block->size, origin + block->offset, error))
        return false;
    if (!db_block_unpack(&store->unpacker, block, stored, &store->plain))
        return damaged(database, file, error);
    *out = buffer_cursor(&store->plain);
    return true;
}

bool store_read_summary(struct database *database, struct db_label label, struct cursor *out,
                        struct error *error)
{
    struct database_store *store = database->store;
    const struct db_block *block = db_catalog_find(&store->catalog, label);
    return store_read(database, &store->summary, 0, block, out, error);
}

static bool explain_no_database(const char *path, struct error *error)
{
    AUTO_FREE char *launch = xasprintf("%s/" MEASUREMENT_LAUNCH_LINK, path);
    AUTO_FREE char *word = text_shell_path(path);
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, "cannot open %s: %s; name a database that kprof wrote", path,
                    strerror(errno));
    if (lstat(launch, &status) == 0 || text_ends_with(path, MEASUREMENT_DIRECTORY_SUFFIX))
        return fail(error, "%s holds measurements, not a database; first run: kprof %s", path,
                    word);
    return fail(error,
                "%s is not a database; name the " DATABASE_SUFFIX " directory that kprof wrote",
                path);
}

static bool open_file(struct database *database, struct store_file *file, uint8_t *header,
                      struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/%s", database->path, file->name);
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 && errno != ENOENT && errno != ENOTDIR)
        return fail(error, "cannot open %s: %s", path, strerror(errno));
    if (file->fd < 0 && file == &database->store->summary)
        return explain_no_database(database->path, error);
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return damaged(database, file, error);
    file->size = (uint64_t)status.st_size;
    return read_bytes(database, file, header, DB_HEADER_SIZE, 0, error);
}

static bool check_version(const struct database *database, const uint8_t *header,
                          struct error *error)
{
    struct cursor in = cursor_over(header, DB_HEADER_SIZE);
    if (memcmp(header, DB_MAGIC, strlen(DB_MAGIC)) != 0)
        return damaged(database, &database->store->summary, error);
    cursor_take(&in, strlen(DB_MAGIC));
    unsigned major = cursor_u16(&in), minor = cursor_u16(&in);
    if (major != DB_MAJOR)
        return fail(error,
                    "%s has database format %u.%u, and this KToolkit reads format %d; use a newer "
                    "KToolkit",
                    database->path, major, minor, DB_MAJOR);
    return true;
}

static bool read_catalog(struct database *database, const uint8_t *header, struct error *error)
{
    struct store_file *file = &database->store->summary;
    struct {
        struct db_block catalog;
        uint64_t checksum;
    } trailer;
    _Static_assert(sizeof trailer == DB_TRAILER_SIZE, "the trailer is read as it lies");
    if (file->size < DB_HEADER_SIZE + DB_TRAILER_SIZE)
        return damaged(database, file, error);
    if (!read_bytes(database, file, &trailer, sizeof trailer, file->size - sizeof trailer, error))
        return false;
    if (trailer.checksum != db_trailer_checksum(header, &trailer.catalog))
        return damaged(database, file, error);
    struct cursor in;
    if (!store_read(database, file, 0, &trailer.catalog, &in, error))
        return false;
    db_catalog_decode(&in, trailer.catalog.offset, &database->store->catalog);
    return store_check(database, file, &in, error);
}

static bool open_files(struct database *database, struct error *error)
{
    struct database_store *store = database->store;
    uint8_t header[DB_HEADER_SIZE], threads_header[DB_HEADER_SIZE];
    return open_file(database, &store->summary, header, error) &&
           check_version(database, header, error) && read_catalog(database, header, error) &&
           open_file(database, &store->threads, threads_header, error) &&
           (memcmp(header, threads_header, sizeof header) == 0 ||
            damaged(database, &store->threads, error));
}

static void decode_run(struct database *database, struct cursor *in)
{
    db_run_decode(in, &database->run, &database->store->text);
}

static void decode_threads(struct database *database, struct cursor *in)
{
    const struct db_run *run = &database->run;
    db_threads_decode(in, &database->run, &database->store->text);
    size_t expected = 0;
    for (size_t i = 0; i < run->ranks.count; i++)
        expected += run->ranks.items[i].thread_count;
    if (run->threads.count != expected)
        cursor_fail(in);
}

static void decode_code(struct database *database, struct cursor *in)
{
    db_code_decode(in, &database->tree, &database->store->text);
    for (size_t i = 0; i < database->tree.files.count; i++)
        database->tree.files.items[i].embedded =
            db_catalog_find(&database->store->catalog, (struct db_label){DB_SECTION_SOURCE, i, 0});
}

static void decode_contexts(struct database *database, struct cursor *in)
{
    db_contexts_decode(in, &database->tree);
}

static void decode_groups(struct database *database, struct cursor *in)
{
    uint32_t thread = 0;
    uint64_t origin = DB_HEADER_SIZE;
    for (uint64_t left = cursor_varint(in); left && !in->failed; left--) {
        struct db_group group;
        group.thread_count =
            (uint32_t)cursor_varint_below(in, database->run.threads.count - thread + 1);
        group.catalog = db_block_decode(in);
        *array_push(&database->store->groups) =
            (struct stored_group){thread, group.thread_count, origin, group.catalog};
        thread += group.thread_count;
        if (__builtin_add_overflow(origin, db_group_size(&group), &origin))
            cursor_fail(in);
    }
    if (thread != database->run.threads.count)
        cursor_fail(in);
}

static bool is_too_deep(const struct db_tree *tree)
{
    const struct db_context *contexts = tree->contexts.items;
    uint32_t depth = 0;
    for (uint32_t i = 1; i < tree->contexts.count; i++) {
        for (uint32_t at = i - 1; at != contexts[i].parent; at = contexts[at].parent)
            depth--;
        if (++depth > LIMIT_CONTEXT_DEPTH)
            return true;
    }
    return false;
}

static struct excess find_excess(const struct database *database)
{
    if (database->run.metrics.count > LIMIT_METRICS)
        return (struct excess){"metrics", LIMIT_METRICS};
    if (database->tree.contexts.count > LIMIT_CONTEXT_DEPTH && is_too_deep(&database->tree))
        return (struct excess){"nested contexts", LIMIT_CONTEXT_DEPTH};
    return (struct excess){0};
}

static bool load(struct database *database, struct error *error)
{
    static const struct {
        enum db_section section;
        bool has_strings;
        void (*decode)(struct database *, struct cursor *);
    } parts[] = {
        {DB_SECTION_RUN, true, decode_run},        {DB_SECTION_THREADS, true, decode_threads},
        {DB_SECTION_CODE, true, decode_code},      {DB_SECTION_CONTEXTS, false, decode_contexts},
        {DB_SECTION_GROUPS, false, decode_groups},
    };
    struct database_store *store = database->store;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct cursor in;
        if (!store_read_summary(database, (struct db_label){parts[i].section, 0, 0}, &in, error) ||
            (parts[i].has_strings && !store_check_text(database, &store->summary, in, error)))
            return false;
        parts[i].decode(database, &in);
        if (!store_check(database, &store->summary, &in, error))
            return false;
    }
    struct excess excess = find_excess(database);
    if (excess.what)
        return refuse_excess(database, &store->summary, excess, error);
    for (size_t i = 0; i < store->groups.count; i++) {
        const struct stored_group *group = &store->groups.items[i];
        if (group->origin > store->threads.size ||
            group->catalog.offset + group->catalog.size > store->threads.size - group->origin)
            return damaged(database, &store->threads, error);
    }
    store->members = xcalloc(database->run.metrics.count, sizeof *store->members);
    for (uint32_t metric = 0; metric < database->run.metrics.count; metric++)
        for (int population = 0; population < DB_POPULATIONS; population++)
            store->members[metric][population] =
                db_measured_population_size(&database->run, population, metric);
    store->by_metric = xcalloc(database->run.metrics.count, sizeof *store->by_metric);
    return true;
}

bool database_open(struct database *database, const char *path, struct error *error)
{
    struct database_store *store = xcalloc(1, sizeof *store);
    store->summary = (struct store_file){.name = DB_SUMMARY_FILE, .fd = -1};
    store->threads = (struct store_file){.name = DB_THREADS_FILE, .fd = -1};
    AUTO_FREE char *trimmed = path_trimmed(path);
    *database = (struct database){
        .path = arena_copy_text(&store->text, trimmed, strlen(trimmed)),
        .store = store,
    };
    if (open_files(database, error) && load(database, error))
        return true;
    database_close(database);
    return false;
}

void database_close(struct database *database)
{
    struct database_store *store = database->store;
    if (!store)
        return;
    if (store->summary.fd >= 0)
        close(store->summary.fd);
    if (store->threads.fd >= 0)
        close(store->threads.fd);
    for (size_t i = 0; store->by_metric && i < database->run.metrics.count; i++) {
        array_free(&store->by_metric[i].values);
        array_free(&store->by_metric[i].ends);
    }
    free(store->by_metric);
    free(store->members);
    free(store->page);
    array_free(&store->catalog.listings);
    array_free(&store->group_catalog.listings);
    array_free(&store->groups);
    array_free(&store->block_values);
    db_unpacker_free(&store->unpacker);
    buffer_free(&store->stored);
    buffer_free(&store->plain);
    arena_free(&store->text);
    free(store);
    db_run_free(&database->run);
    db_tree_free(&database->tree);
    *database = (struct database){0};
}
