/* The command line of trc_pkt_lister. */
#ifndef LISTER_OPTIONS_H
#define LISTER_OPTIONS_H

#include <stdio.h>

#include <corewalk/source.h>

struct lister_options {
    const char *directory, *buffer_name, *log_name;
    bool ids[CW_TRACE_ID_COUNT], has_ids;
    unsigned decoder_flags;
    unsigned long waits;
    bool help, verbose, all_buffers, dstream, trace_port;
    bool decode, decode_only, monitor, raw_packed, raw_unpacked;
    bool statistics, no_time, profile;
    bool to_stdout, to_stderr, to_file;
};

/* False, with the reason on standard error, if the command line is wrong. */
bool lister_options_parse(struct lister_options *options, int count, char **words);

void lister_options_describe(FILE *file);

#endif
