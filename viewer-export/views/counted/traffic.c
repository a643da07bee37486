/* The traffic view: which rank sent how much to which. */
#include "query/counted/traffic.h"
#include "views/view.h"

enum { DEFAULT_ROWS = 20 };

static int compare_volumes(const void *left, const void *right)
{
    const struct flow *a = left, *b = right;
    if (a->all.bytes != b->all.bytes)
        return COMPARE(b->all.bytes, a->all.bytes);
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static void write_traffic(const struct view *view, const struct traffic *traffic, size_t rows)
{
    struct data_writer writer;
    view_begin_document(view, VIEW_TRAFFIC, &writer);
    data_text(&writer, "selected_ranks", view->profile->selection.ranks);
    data_integer(&writer, "ranks", traffic->ranks);
    data_integer(&writer, "messages", traffic->total.messages);
    data_integer(&writer, "bytes", traffic->total.bytes);
    data_begin_table(&writer, "rows", "from,to,messages,bytes,one_sided_messages,one_sided_bytes");
    for (size_t i = 0; i < rows; i++) {
        const struct flow *flow = &traffic->flows.items[i];
        data_begin_object(&writer, NULL);
        data_integer(&writer, "from", flow->from);
        data_integer(&writer, "to", flow->to);
        data_integer(&writer, "messages", flow->all.messages);
        data_integer(&writer, "bytes", flow->all.bytes);
        data_integer(&writer, "one_sided_messages", flow->one_sided.messages);
        data_integer(&writer, "one_sided_bytes", flow->one_sided.bytes);
        data_end_object(&writer);
    }
    data_end_list(&writer);
    data_end(&writer);
}

static struct quantity size_of(double bytes)
{
    return quantity_of(UNIT_BYTES, bytes);
}

static void add_row(struct table *table, const struct flow *flow, uint64_t total)
{
    double bytes = (double)flow->all.bytes;
    AUTO_FREE char *pair = xasprintf("%u to %u", flow->from, flow->to);
    table_add(table, STYLE_PLAIN, size_of(bytes).text);
    table_add(table, STYLE_PLAIN, quantity_percent(bytes, (double)total).text);
    table_add(table, STYLE_PLAIN, quantity_count(flow->all.messages).text);
    table_add(table, STYLE_PLAIN, size_of(bytes / (double)flow->all.messages).text);
    table_add(table, STYLE_PLAIN,
              flow->one_sided.messages ? size_of((double)flow->one_sided.bytes).text : "");
    table_add(table, STYLE_PLAIN, pair);
}

static void print_title(const struct view *view, const char *text)
{
    terminal_print_paragraph(&view->terminal, STYLE_HEADING, "Traffic  ", STYLE_PLAIN, text);
}

static void print_traffic(const struct view *view, const struct traffic *traffic, size_t rows)
{
    struct volume total = traffic->total;
    const char *chosen = view->profile->selection.ranks;
    AUTO_FREE char *title =
        xasprintf("%s in %s message%s, among %s rank%s%s%s; collectives are not included",
                  size_of((double)total.bytes).text, quantity_count(total.messages).text,
                  plural(total.messages), quantity_count(traffic->ranks).text,
                  plural(traffic->ranks), chosen ? ", to or from " : "", chosen ? chosen : "");
    print_title(view, title);
    putchar('\n');
    AUTO(table_free) struct table table = {.terminal = &view->terminal};
    table_add_column(&table, "bytes", COLUMN_NUMBER);
    table_add_column(&table, "share", COLUMN_MINOR_NUMBER);
    table_add_column(&table, "messages", COLUMN_NUMBER);
    table_add_column(&table, "mean size", COLUMN_MINOR_NUMBER);
    table_add_column(&table, "one-sided", COLUMN_SPARE_NUMBER);
    table_add_column(&table, "ranks", COLUMN_TEXT);
    for (size_t i = 0; i < rows; i++)
        add_row(&table, &traffic->flows.items[i], total.bytes);
    table_print(&table);
    if (rows < traffic->flows.count) {
        putchar('\n');
        terminal_print(&view->terminal, STYLE_FAINT, "--limit 0 shows all %s pairs.",
                       quantity_count(traffic->flows.count).text);
    }
}

bool traffic_show(const struct view *view, struct error *error)
{
    const struct view_options *options = view->options;
    if (!traffic_was_measured(view->profile->run))
        return fail(error, "this run did not count messages; measure it with 'krun -e MPI'");
    AUTO(traffic_free) struct traffic traffic = {0};
    if (!traffic_load(&traffic, view->profile, SIZE_MAX, error))
        return false;
    size_t count = traffic.flows.count;
    size_t rows = view_rows_shown(view, count, DEFAULT_ROWS);
    sort_items(traffic.flows.items, count, sizeof *traffic.flows.items, compare_volumes);
    if (options->as_data)
        write_traffic(view, &traffic, rows);
    else if (count)
        print_traffic(view, &traffic, rows);
    else
        print_title(view, "no point-to-point or one-sided message was counted. For collectives, "
                          "see 'kview bottom-up --metric MPI_SENT_BYTES'.");
    return true;
}
