#include "base/file.h"
#include "base/installation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/tool.h"
#include "binary/analysis.h"
#include "lookup.h"
#include "measured/measurements.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: kstruct [-j N] [-o FILE] BINARY\n"
    "       kstruct [-j N] MEASUREMENTS\n"
    "       kstruct --lookup FILE.kstruct\n"
    "\n"
    "Maps machine code to functions, loops, inlined calls and source lines.\n"
    "Compile with -g to get lines; optimisation can stay on.\n"
    "\n"
    "  BINARY             a program or shared library; writes NAME.kstruct here\n"
    "  MEASUREMENTS       a directory from krun; analyses the sampled functions of\n"
    "                     every module, and writes the results into that directory\n"
    "\n"
    "Options:\n"
    "  -j, --jobs N       use N threads (default: the available CPUs, at most 16)\n"
    "  -o, --output FILE  write BINARY's structure to FILE\n"
    "      --lookup       read hexadecimal ELF addresses from standard input, and\n"
    "                     print a line of JSON for each\n"
    "  -h, --help         print this help\n"
    "      --version      print the version\n"
    "\n"
    "Separate debug files are found by build ID or debug link: beside the binary,\n"
    "in the directories of $KTOOLKIT_DEBUG_PATH, in /usr/lib/debug, and on the\n"
    "servers of $DEBUGINFOD_URLS.\n"
    "\n"
    "Examples:\n"
    "  kstruct ./app                 the program; then run kprof-mpi\n"
    "  kstruct app.measurements      the program and its libraries\n"
    "  echo 0x11a0 | kstruct --lookup app.kstruct\n";

struct options {
    const char *input, *output;
    unsigned jobs;
    bool lookup;
};

static const char *merger_name(void)
{
    struct error ignored;
    AUTO_FREE char *path = NULL;
    return installation_find("kprof-mpi", &path, &ignored) ? "kprof-mpi" : "kprof";
}

/* A bare name that is not a file here means what it meant to krun: a program on PATH. */
static char *locate_binary(const char *name)
{
    bool search = *name && !strchr(name, '/') && access(name, F_OK) != 0;
    for (const char *list = search ? getenv("PATH") : NULL; list && *list;) {
        int length = (int)strcspn(list, ":");
        char *path = xasprintf("%.*s/%s", length, list, name);
        if (length && access(path, X_OK) == 0 && !path_is_directory(path))
            return path;
        free(path);
        list += length + (list[length] == ':');
    }
    return xstrdup(name);
}

static bool merger_finds_unaided(const char *output)
{
    const char *name = output + (text_starts_with(output, "./") ? 2 : 0);
    return !strchr(name, '/') && *name != '.' && text_ends_with(name, STRUCTURE_FILE_SUFFIX);
}

static int run_on_binary(const struct options *options)
{
    struct error error;
    AUTO_FREE char *path = locate_binary(options->input);
    AUTO(elf_file_close) struct elf_file binary = {0};
    if (!elf_file_open(&binary, path, &error))
        return tool_failed(&error);
    AUTO_FREE char *output = options->output
                                 ? xstrdup(options->output)
                                 : xasprintf("%s" STRUCTURE_FILE_SUFFIX, path_base_name(path));
    AUTO_FREE char *existing = realpath(output, NULL);
    if (existing && strcmp(existing, binary.path) == 0)
        return tool_usage_error("%s is the binary itself; name another file with -o", output);
    /* Its name is enough, so that a damaged one can be made again. */
    if (!text_ends_with(output, STRUCTURE_FILE_SUFFIX) &&
        !file_is_expendable(output, STRUCTURE_MAGIC))
        return tool_usage_error("%s is not a structure file; name another file with -o", output);

    struct analysis_request request = {&binary, NULL, output, options->jobs};
    struct analysis_summary summary;
    if (!analyse_binary(&request, &summary, &error))
        return tool_failed(&error);
    if (!summary.has_dwarf)
        tool_note("%s has no debug information; for source lines, compile it with -g or install "
                  "its debug package",
                  path);
    AUTO_FREE char *word = text_shell_word(output);
    bool found = merger_finds_unaided(output);
    tool_note("wrote %s (%zu function%s, %zu loop%s from %zu in the machine code); next: %s%s%s",
              output, summary.functions, plural(summary.functions), summary.loops.source,
              plural(summary.loops.source), summary.loops.machine, merger_name(),
              found ? "" : " -S ", found ? "" : word);
    return EXIT_DONE;
}

static int run_on_measurements(const struct options *options)
{
    if (options->output)
        return tool_usage_error("-o is for a binary; a measurement directory's results go into it");
    struct error error;
    struct measurements_summary summary;
    AUTO_FREE char *directory = path_trimmed(options->input);
    if (!analyse_measurements(directory, options->jobs, &summary, &error))
        return tool_failed(&error);
    AUTO_FREE char *word = text_shell_path(directory);
    AUTO_FREE char *place = summary.is_read_only
                                ? xasprintf("the working directory, as %s is read-only", directory)
                                : xstrdup(directory);
    AUTO_FREE char *others =
        summary.up_to_date ? xasprintf(", kept %zu", summary.up_to_date) : xstrdup("");
    if (summary.modules == 0 && summary.up_to_date)
        tool_note("the structure files in %s are up to date; next: %s %s",
                  summary.is_read_only ? "the working directory" : directory, merger_name(), word);
    else if (summary.modules == 0)
        tool_note("%s has no samples, so there is nothing to analyse; measure a longer run, or "
                  "sample more often with 'krun -e CPUTIME@1000'",
                  directory);
    else
        tool_note("wrote %zu structure file%s in %s (%zu sampled function%s)%s; next: %s %s",
                  summary.modules, plural(summary.modules), place, summary.functions,
                  plural(summary.functions), others, merger_name(), word);
    return EXIT_DONE;
}

static int run_lookup(const struct options *options)
{
    struct error error;
    if (options->output)
        return tool_usage_error("--lookup prints to standard output, and takes no -o");
    return lookup_addresses(options->input, &error) ? tool_finish_output() : tool_failed(&error);
}

int main(int argc, char **argv)
{
    enum { OPTION_LOOKUP = 256, OPTION_VERSION };
    static const struct option long_options[] = {
        {"jobs", required_argument, NULL, 'j'},         {"output", required_argument, NULL, 'o'},
        {"lookup", no_argument, NULL, OPTION_LOOKUP},   {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, OPTION_VERSION}, {0},
    };
    tool_init("kstruct");
    struct options options = {.jobs = parallel_default_jobs()};
    struct error error;
    for (int option; (option = getopt_long(argc, argv, ":j:o:h", long_options, NULL)) != -1;) {
        switch (option) {
        case 'j':
            if (!tool_parse_jobs(optarg, &options.jobs, &error))
                return tool_usage_error("%s", error.message);
            break;
        case 'o':
            options.output = optarg;
            break;
        case OPTION_LOOKUP:
            options.lookup = true;
            break;
        case 'h':
            fputs(help, stdout);
            return tool_finish_output();
        case OPTION_VERSION:
            return tool_print_version();
        default:
            return tool_option_error(option, argv);
        }
    }
    if (argc - optind != 1)
        return tool_usage_error(options.lookup ? "name one structure file"
                                               : "name one binary or measurement directory");
    options.input = argv[optind];
    if (options.lookup)
        return run_lookup(&options);
    return path_is_directory(options.input) ? run_on_measurements(&options)
                                            : run_on_binary(&options);
}
