#include "page/page.h"

#include "base/file.h"
#include "base/text.h"
#include "base/tool.h"
#include "output/quantity.h"
#include "page/parts.h"
#include "query/memory/report.h"
#include "views/view.h"

#include <string.h>

#define GENERATOR_MARK "<meta name=\"generator\" content=\"kview\">"

/* More contexts than one for so many bytes of the budget would make the page slow to answer. */
enum { BYTES_A_CONTEXT = 48 };

static void page_free(struct page *page)
{
    for (size_t i = 0; i < page->profiles.count; i++)
        profile_free(&page->profiles.items[i]);
    array_free(&page->profiles);
    derived_free(&page->derived);
    page_drop_from(page, 0);
    array_free(&page->sections);
    folding_free(&page->folding);
    array_free(&page->members);
    array_free(&page->rows);
}

static bool load_profiles(struct page *page, struct error *error)
{
    const struct view_options *options = page->options;
    const struct db_run *run = &page->database->run;
    AUTO(profile_free) struct profile first = {0};
    if (!profile_load(&first, page->database, options->metric, options->selection, error))
        return false;
    for (uint32_t m = 0; m < run->metrics.count; m++) {
        if (options->selection.time && !trace_places_metric(run, m, error)) {
            tool_note("left out of the page: %s", error->message);
        } else if (first.metric && m == first.metric_index) {
            page->first_metric = page->profiles.count;
            *array_push(&page->profiles) = first;
            first = (struct profile){0};
        } else if (!profile_load(array_push(&page->profiles), page->database,
                                 run->metrics.items[m].name, options->selection, error)) {
            return false;
        }
    }
    return view_define_derived(options, run, &page->derived, error);
}

/* The page shows these as `kview --json` gives them. */
static bool add_summaries(struct page *page, struct error *error)
{
    for (size_t i = 0; i < page->profiles.count; i++) {
        struct view_options options = *page->options;
        options.kind = VIEW_SUMMARY;
        options.as_data = true;
        options.capture = page_add_section(page, "summary-%zu", i);
        if (!view_show(&options, &page->profiles.items[i], error))
            return false;
    }
    return true;
}

/* Leaves no sections behind: choosing the values' detail can still add folded contexts. */
static size_t choose_contexts(struct page *page, size_t allowance, size_t most)
{
    struct folding *folding = &page->folding;
    folding_start(folding, page);
    size_t first = page->sections.count;
    for (uint32_t kept = folding->costly <= most ? folding->costly : (uint32_t)most;;
         kept -= (kept + 2) / 3) {
        folding_choose(folding, &page->database->tree, kept, kept);
        add_tree(page);
        size_t size = page_size_from(page, first);
        page_drop_from(page, first);
        if (size <= allowance || kept == 1)
            return size;
    }
}

static bool add_memory_if_whole(struct page *page, size_t allowance, struct error *error)
{
    if (!page->options->selection.time)
        return add_memory(page, allowance, error);
    if (memory_first_metric(page->database) != DB_NONE)
        tool_note("left out of the page: the memory analysis, which --time cannot divide");
    return true;
}

static size_t room_left(const struct page *page, size_t budget)
{
    size_t used = page_size_from(page, 0);
    return budget > used ? budget - used : 0;
}

/* Each part may take a share of what the earlier ones left. The run's description grows with the
 * members and the rows, by less than a quarter of their allowances. */
static bool add_sections(struct page *page, struct error *error)
{
    size_t markup = strlen((const char *)page_template), limit = page->options->page_bytes;
    size_t budget = limit > markup ? (limit - markup) / 4 * 3 : 0;
    const struct buffer *diff = page->options->diff.json;
    if (diff)
        buffer_append(page_add_section(page, "diff"), diff->bytes, diff->size);
    if (!add_summaries(page, error) || !add_memory_if_whole(page, budget / 8, error) ||
        !add_regions(page, budget / 16, error) || !add_traffic(page, budget / 16, error) ||
        !add_gpu(page, budget / 16, error) || !add_findings(page, error) ||
        (!page->options->without_source && !add_sources(page, budget / 4, error)))
        return false;
    size_t tree_size =
        choose_contexts(page, room_left(page, budget) / 3, budget / BYTES_A_CONTEXT + 1);
    size_t room = room_left(page, budget);
    if (!add_values(page, room > tree_size ? (room - tree_size) / 2 : 0, error))
        return false;
    add_tree(page);
    size_t before = page->sections.count;
    add_run(page);
    room = room_left(page, budget);
    page_drop_from(page, before);
    if (!add_timeline(page, room / 8 * 7, error))
        return false;
    add_run(page);
    return true;
}

/* As base64, users' text can mean nothing to the browser's parser. */
static size_t write_section(FILE *stream, const struct section *section)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    AUTO(buffer_free) struct buffer text = {0};
    buffer_printf(&text, "<script type=\"text/plain\" id=\"data-%s\">", section->name);
    const uint8_t *bytes = section->bytes.bytes;
    for (size_t at = 0; at < section->bytes.size; at += 3) {
        size_t left = section->bytes.size - at;
        uint32_t group = (uint32_t)bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) |
                         (left > 2 ? bytes[at + 2] : 0);
        const char four[] = {digits[group >> 18], digits[group >> 12 & 63], digits[group >> 6 & 63],
                             digits[group & 63]};
        buffer_append(&text, four, left > 2 ? 4 : left + 1);
    }
    buffer_printf(&text, "</script>\n");
    return fwrite(text.bytes, 1, text.size, stream);
}

static void announce(const struct page *page, size_t size)
{
    bool thinned = page->rows.count < page->traced_threads;
    for (size_t i = 0; i < page->rows.count; i++)
        thinned |= page->rows.items[i].stride > 1;
    bool reduced = thinned || page->folding.detailed < page->folding.costly ||
                   page->member_level != MEMBER_THREAD || page->sources_left_out;
    tool_note("wrote %s (%s); open it in a browser%s", page->options->page,
              quantity_of(UNIT_BYTES, (double)size).text,
              reduced ? ". It says what was folded to fit; for full detail give --rank, --time or "
                        "a larger --max-size"
                      : "");
    if (size > page->options->page_bytes)
        tool_warning("the page's own code and the list of files do not fit --max-size");
}

/* The usual remedy names -o, which kview does not have. */
static bool fail_to_write(struct error *error)
{
    if (!text_ends_with(error->message, " -o"))
        return false;
    AUTO_FREE char *message = xstrdup(error->message);
    return fail(error, "%.*s --html", (int)(strlen(message) - strlen(" -o")), message);
}

bool page_write(const struct view_options *options, struct database *database, struct error *error)
{
    AUTO(page_free) struct page page = {.options = options, .database = database};
    AUTO(output_file_discard) struct output_file file = {0};
    if (!file_is_expendable(options->page, GENERATOR_MARK))
        return fail(error, "%s is not a page that kview wrote; choose another name with --html",
                    options->page);
    if (!load_profiles(&page, error))
        return false;
    if (!output_file_open(&file, options->page, error))
        return fail_to_write(error);
    if (!add_sections(&page, error))
        return false;
    const char *markup = (const char *)page_template, *rest = strstr(markup, PAGE_DATA_MARK);
    size_t size = fwrite(markup, 1, (size_t)(rest - markup), file.stream);
    for (size_t i = 0; i < page.sections.count; i++)
        size += write_section(file.stream, &page.sections.items[i]);
    size += fwrite(rest, 1, strlen(rest), file.stream);
    if (!output_file_commit(&file, error))
        return fail_to_write(error);
    announce(&page, size);
    return true;
}
