#include "views/view.h"

#include "query/time/window.h"
#include "views/parts/derived_columns.h"

#include <math.h>
#include <string.h>

enum { HOT_PERCENT = 20, WARM_PERCENT = 5 };

struct row_filter view_filter(const struct view *view, struct row_filter defaults)
{
    const struct view_options *options = view->options;
    struct row_filter filter = options->as_data ? (struct row_filter){0} : defaults;
    if (options->threshold >= 0) {
        double least = ceil((double)view->profile->total * options->threshold / 100);
        filter.least = least < 0x1p64 ? (uint64_t)least : UINT64_MAX;
        filter.least_share = 0;
        filter.limit = 0;
    }
    if (options->limit != OPTION_UNSET)
        filter.limit = (size_t)options->limit;
    if (options->depth != OPTION_UNSET)
        filter.levels = (size_t)options->depth;
    filter.order = view->sort_key ? view->sort_key->cost : options->order;
    filter.functions = view->functions;
    filter.all_frames = options->all_frames;
    return filter;
}

size_t view_rows_shown(const struct view *view, size_t count, size_t usual)
{
    size_t limit = view_filter(view, (struct row_filter){.limit = usual}).limit;
    return limit && limit < count ? limit : count;
}

static void describe_list(struct buffer *text, const char *joint, const char *noun,
                          const char *list)
{
    if (list)
        buffer_printf(text, "%s%s%s %s", joint, noun, strpbrk(list + 1, ",-") ? "s" : "", list);
}

static void describe_window(struct buffer *text, const char *joint, const struct profile *profile)
{
    struct time_window window = profile->window;
    buffer_printf(text, "%sfrom %.10g s to ", joint, (double)window.begin_us / 1e6);
    if (window.end_us < run_end_us(profile->run))
        buffer_printf(text, "%.10g s", (double)window.end_us / 1e6);
    else
        buffer_printf(text, "the end");
    if (window_is_estimate(profile->windowed))
        buffer_printf(text, " (estimated)");
}

char *view_describe_total(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct selection selection = profile->selection;
    struct buffer text = {0};
    buffer_printf(&text, "%s of %s", quantity_scaled(view->scale, (double)profile->total).text,
                  profile->metric->name);
    if (profile->metric->filter && *profile->metric->filter)
        buffer_printf(&text, " (%s)", profile->metric->filter);
    describe_list(&text, " in ", "rank", selection.ranks);
    describe_list(&text, selection.ranks ? ", " : " in ", "thread", selection.threads);
    if (selection.time)
        describe_window(&text, selection.ranks || selection.threads ? ", " : " ", profile);
    buffer_u8(&text, 0);
    return (char *)text.bytes;
}

void view_print_title(const struct view *view, const char *title)
{
    AUTO_FREE char *total = view_describe_total(view);
    AUTO_FREE char *label = xasprintf("%s  ", title);
    terminal_print_paragraph(&view->terminal, STYLE_HEADING, label, STYLE_PLAIN, total);
    putchar('\n');
}

void view_print_concern(const struct view *view, const struct concern *concern)
{
    AUTO_FREE char *text =
        xasprintf("%s %s", concern->problem, concern->remedy ? concern->remedy : "");
    terminal_print_paragraph(&view->terminal, concern->distorts ? STYLE_WARNING : STYLE_FAINT,
                             concern->distorts ? "! " : "- ", STYLE_PLAIN, text);
}

void view_print_concerns_of_kind(const struct view *view, const char *kind)
{
    for (size_t i = 0; i < view->quality->concerns.count; i++)
        if (strcmp(view->quality->concerns.items[i].kind, kind) == 0)
            view_print_concern(view, &view->quality->concerns.items[i]);
}

void view_print_footer(const struct view *view, const struct row_filter *filter, bool omitted)
{
    if (omitted) {
        putchar('\n');
        terminal_print(&view->terminal, STYLE_FAINT,
                       "Some rows are left out; --threshold 0%s%s shows them all.",
                       view->options->limit > 0 ? " --limit 0" : "",
                       filter->levels ? " --depth 0" : "");
    }
    size_t doubts = 0;
    const struct concern *gravest = quality_caveat(view->quality);
    for (size_t i = 0; i < view->quality->concerns.count; i++) {
        const struct concern *concern = &view->quality->concerns.items[i];
        doubts += concern->distorts;
        if (concern->distorts && !gravest)
            gravest = concern;
    }
    if (gravest) {
        putchar('\n');
        view_print_concern(view, gravest);
    }
    if (doubts > 1)
        terminal_print(&view->terminal, STYLE_FAINT, "The summary has %zu more warning%s.",
                       doubts - 1, plural(doubts - 1));
}

enum style view_heat(const struct view *view, uint64_t cost)
{
    double percent = percent_of((double)cost, (double)view->profile->total);
    return percent >= HOT_PERCENT ? STYLE_HOT : percent >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

void view_add_cost_columns(struct table *table, const char *heading)
{
    table_add_column(table, "", COLUMN_SPARE_NUMBER);
    table_add_column(table, heading, COLUMN_NUMBER);
}

void view_add_cost(const struct view *view, struct table *table, uint64_t cost, bool leading)
{
    struct quantity value = quantity_scaled(view->scale, (double)cost);
    struct quantity share = quantity_percent((double)cost, (double)view->profile->total);
    enum style style = leading ? view_heat(view, cost) : STYLE_PLAIN;
    table_add(table, style, cost ? value.text : "");
    table_add(table, style, cost ? share.text : "");
}

void view_begin_document(const struct view *view, enum view_kind kind, struct data_writer *writer)
{
    if (view->options->capture)
        data_begin_into(writer, view->options->capture);
    else
        data_begin(writer, view->options->format);
    data_text(writer, "view", view_name(kind));
}

void view_begin_data(const struct view *view, struct data_writer *writer)
{
    const struct profile *profile = view->profile;
    view_begin_document(view, view->options->kind, writer);
    data_text(writer, "metric", profile->metric->name);
    data_text(writer, "unit", unit_name(profile->metric->unit));
    data_text(writer, "selected_ranks", profile->selection.ranks);
    data_text(writer, "selected_threads", profile->selection.threads);
    data_text(writer, "selected_time", profile->selection.time);
    data_boolean(writer, "estimated", window_is_estimate(profile->windowed));
    if (view->derived)
        derived_write_definitions(view->derived, writer);
    data_integer(writer, "total", profile->total);
    data_integer(writer, "samples", profile->counts.taken);
}

void view_write_costs(const struct view *view, struct data_writer *writer, struct total cost)
{
    double total = (double)view->profile->total;
    data_integer(writer, "inclusive", cost.inclusive);
    data_integer(writer, "exclusive", cost.exclusive);
    data_real(writer, "inclusive_percent", percent_of((double)cost.inclusive, total));
    data_real(writer, "exclusive_percent", percent_of((double)cost.exclusive, total));
}
