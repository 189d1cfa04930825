#include "lister/options.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "tree/tree.h"

enum option_kind {
    SWITCH,
    DECODER_FLAG,
    TEXT,
    TRACE_ID,
    COUNT,
    IGNORED,
};

#define MEMBER(name) offsetof(struct lister_options, name)

static const struct lister_option {
    const char *name, *value;
    enum option_kind kind;
    size_t where; /* a member's offset, or a flag's bit */
    const char *help;
} table[] = {
    {"-ss_dir", "DIR", TEXT, MEMBER(directory), "the snapshot; by default this directory"},
    {"-ss_verbose", NULL, SWITCH, MEMBER(verbose), "list its buffers and sources"},
    {"-src_name", "NAME", TEXT, MEMBER(buffer_name), "read this buffer, not the first"},
    {"-multi_session", NULL, SWITCH, MEMBER(all_buffers),
     "read every buffer, with the sources of the first"},
    {"-id", "N", TRACE_ID, 0, "only this trace ID; may be repeated"},
    {"-tpiu", NULL, SWITCH, MEMBER(trace_port), "the buffer came from a trace port"},
    {"-tpiu_hsync", NULL, SWITCH, MEMBER(trace_port), "the same: half syncs are always allowed"},
    {"-dstream_format", NULL, SWITCH, MEMBER(dstream), "the same, in a DSTREAM probe's blocks"},
    {"-pkt_mon", NULL, SWITCH, MEMBER(monitor), "show each packet's bytes"},
    {"-decode", NULL, SWITCH, MEMBER(decode), "show the bytes, and what the packets say ran"},
    {"-decode_only", NULL, SWITCH, MEMBER(decode_only), "show what ran, and no packets"},
    {"-src_addr_n", NULL, DECODER_FLAG, DECODER_SPLIT_SOURCE_ADDRESS,
     "ETE: end a range at each branch that a Source Address skips"},
    {"-o_raw_packed", NULL, SWITCH, MEMBER(raw_packed), "show each frame"},
    {"-o_raw_unpacked", NULL, SWITCH, MEMBER(raw_unpacked), "show each ID's bytes in each frame"},
    {"-stats", NULL, SWITCH, MEMBER(statistics), "end with counts of bytes and bad packets"},
    {"-no_time_print", NULL, SWITCH, MEMBER(no_time), "leave out the time taken"},
    {"-halt_err", NULL, DECODER_FLAG, DECODER_HALT_ON_ERROR, "stop and fail at a bad packet"},
    {"-direct_br_cond", NULL, DECODER_FLAG, DECODER_ASKS_FOR_CHECKS,
     "with -halt_err, also stop where the trace contradicts the image"},
    {"-strict_br_cond", NULL, DECODER_FLAG, DECODER_ASKS_FOR_CHECKS, "the same"},
    {"-range_cont", NULL, DECODER_FLAG, DECODER_ASKS_FOR_CHECKS, "the same"},
    {"-aa64_opcode_chk", NULL, DECODER_FLAG, DECODER_ASKS_FOR_CHECKS, "the same"},
    {"-profile", NULL, SWITCH, MEMBER(profile), "count the elements instead of showing them"},
    {"-test_waits", "N", COUNT, MEMBER(waits), "pause the decoder after each of the first N lines"},
    {"-macc_cache_disable", NULL, IGNORED, 0, "has no effect"},
    {"-macc_cache_p_size", "N", IGNORED, 0, "has no effect"},
    {"-macc_cache_p_num", "N", IGNORED, 0, "has no effect"},
    {"-logstdout", NULL, SWITCH, MEMBER(to_stdout), "write to standard output"},
    {"-logstderr", NULL, SWITCH, MEMBER(to_stderr), "write to standard error"},
    {"-logfile", NULL, SWITCH, MEMBER(to_file), "append to trc_pkt_lister.ppl"},
    {"-logfilename", "FILE", TEXT, MEMBER(log_name), "append to FILE"},
    {"-help", NULL, SWITCH, MEMBER(help), "show this"},
    {"--help", NULL, SWITCH, MEMBER(help), NULL},
    {"-h", NULL, SWITCH, MEMBER(help), NULL},
};

void lister_options_describe(FILE *file)
{
    fputs("Usage: trc_pkt_lister [OPTION...]\n"
          "Lists the trace in an Arm snapshot, with the options and lines of OpenCSD 1.8.0.\n\n",
          file);
    for (const struct lister_option *option = table; option < table + COUNT_OF(table); option++)
        if (option->help)
            fprintf(file, "  %s %-*s %s\n", option->name, 20 - (int)strlen(option->name),
                    option->value ? option->value : "", option->help);
    fputs("\nWith no -log option, it writes as with -logstdout -logfile.\n", file);
}

static bool parse_count(const char *text, unsigned long *count)
{
    char *end;
    *count = strtoul(text, &end, 0);
    return isdigit((unsigned char)text[0]) && !*end;
}

/* Returns NULL on success, or else a description of the value that was expected. */
static const char *apply(struct lister_options *options, const struct lister_option *option,
                         const char *value)
{
    const unsigned long last_id = 0x6f;
    void *member = option->kind == DECODER_FLAG ? NULL : (char *)options + option->where;
    unsigned long id;
    switch (option->kind) {
    case SWITCH:
        *(bool *)member = true;
        return NULL;
    case DECODER_FLAG:
        options->decoder_flags |= option->where;
        return NULL;
    case TEXT:
        *(const char **)member = value;
        return NULL;
    case TRACE_ID:
        if (!parse_count(value, &id) || !id || id > last_id)
            return "a trace ID from 0x01 to 0x6f";
        options->ids[id] = options->has_ids = true;
        return NULL;
    case COUNT:
        return parse_count(value, member) ? NULL : "a number";
    default:
        return NULL;
    }
}

static void apply_defaults(struct lister_options *options)
{
    options->decode |= options->decode_only;
    options->decoder_flags |= options->decode ? DECODER_FULL_DECODER : 0;
    options->all_buffers &= !options->buffer_name;
    options->to_file |= options->log_name != NULL;
    if (!options->to_stdout && !options->to_stderr && !options->to_file)
        options->to_stdout = options->to_file = true;
    if (!options->log_name)
        options->log_name = "trc_pkt_lister.ppl";
}

bool lister_options_parse(struct lister_options *options, int count, char **words)
{
    *options = (struct lister_options){.directory = "./"};
    for (int i = 1; i < count; i++) {
        const struct lister_option *option = table, *end = table + COUNT_OF(table);
        while (option < end && strcmp(option->name, words[i]) != 0)
            option++;
        if (option == end) {
            fprintf(stderr, "Trace Packet Lister : Warning: Ignored unknown option %s.\n",
                    words[i]);
            continue;
        }
        const char *value = !option->value ? "" : ++i < count ? words[i] : NULL;
        const char *wanted = value ? apply(options, option, value) : "a value";
        if (wanted) {
            fprintf(stderr, "Trace Packet Lister : Error: %s needs %s.\n", option->name, wanted);
            return false;
        }
    }
    apply_defaults(options);
    return true;
}
