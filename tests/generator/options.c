/* Parses the command line. */
#include "options.h"

#include "support.h"

#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum option_kind {
    OPTION_FLAG,
    OPTION_NUMBER,
    OPTION_TEXT,
};

#define FIELD(name) offsetof(struct options, name)
#define LARGE (UINT64_C(1) << 48)

static const struct {
    const char *name;
    enum option_kind kind;
    size_t offset;
    uint64_t minimum, maximum;
    const char *help;
} table[] = {
    {"output", OPTION_TEXT, FIELD(output), 0, 0, "what to write; also -o"},
    {"sysroot", OPTION_TEXT, FIELD(sysroot), 0, 0, "record: where the shared libraries are"},
    {"data", OPTION_FLAG, FIELD(data), 0, 0, "record loads and stores; trace them"},
    {"protocol", OPTION_TEXT, FIELD(protocol), 0, 0, "etm4, ete, ptm, etm3, mtb, stm or itm"},
    {"core", OPTION_TEXT, FIELD(core), 0, 0, "the core that the snapshot names"},
    {"sources", OPTION_NUMBER, FIELD(sources), 1, 48, "CPUs, each with its trace source"},
    {"bare", OPTION_FLAG, FIELD(bare), 0, 0, "no formatter frames"},
    {"ring", OPTION_NUMBER, FIELD(ring), 16, 1U << 30, "snapshot: bytes in a circular buffer"},
    {"unflushed", OPTION_FLAG, FIELD(unflushed), 0, 0, "dump the ring with no flush"},
    {"limit", OPTION_NUMBER, FIELD(limit), 1, LARGE, "instructions of each run, at most"},
    {"repeat", OPTION_NUMBER, FIELD(repeat), 1, LARGE, "times to play each run"},
    {"bytes", OPTION_NUMBER, FIELD(bytes), 1, LARGE, "repeat or cut the runs to this much trace"},
    {"seed", OPTION_NUMBER, FIELD(seed), 0, LARGE, "for timing, interleaving and wrong paths"},
    {"aslr", OPTION_NUMBER, FIELD(aslr), 1, LARGE, "a seed by which to move a PIE and libraries"},
    {"sync-period", OPTION_NUMBER, FIELD(sync_period), 0, LARGE, "bytes between syncs; 0: none"},
    {"return-stack", OPTION_FLAG, FIELD(return_stack), 0, 0, "leave out predicted returns"},
    {"speculation", OPTION_NUMBER, FIELD(speculation), 0, 255, "uncommitted P0 elements, at most"},
    {"timestamps", OPTION_FLAG, FIELD(timestamps), 0, 0, "timestamp packets"},
    {"cycles", OPTION_FLAG, FIELD(cycles), 0, 0, "cycle counts"},
    {"commits-in-cycles", OPTION_FLAG, FIELD(commits_in_cycles), 0, 0,
     "cycle counts carry commits (TRCIDR0.COMMOPT is 0)"},
    {"switch-interval", OPTION_NUMBER, FIELD(switch_interval), 1, 1U << 30,
     "instructions between context switches"},
    {"context-interval", OPTION_NUMBER, FIELD(context_interval), 1, LARGE,
     "bytes between context packets"},
    {"alternative-branches", OPTION_FLAG, FIELD(alternative_branches), 0, 0,
     "etm3: the alternative branch encoding"},
    {"vary", OPTION_TEXT, FIELD(vary), 0, 0, "draw other legal encodings: all, none or a list"},
    {"with-itm", OPTION_FLAG, FIELD(with_itm), 0, 0, "firmware: an ITM as a second source"},
    {"sample-period", OPTION_NUMBER, FIELD(sample_period), 0, LARGE,
     "firmware: cycles between PC samples"},
    {"watch", OPTION_NUMBER, FIELD(watch), 1, UINT32_MAX, "firmware: trace stores to this address"},
    {"cpu-wide", OPTION_FLAG, FIELD(cpu_wide), 0, 0, "perf: a buffer for each CPU"},
    {"aux-size", OPTION_NUMBER, FIELD(aux_size), 1, 1U << 30, "perf: bytes in an AUX record"},
    {"no-truth", OPTION_FLAG, FIELD(no_truth), 0, 0, "only totals in the truth file"},
    {"kernel-only", OPTION_FLAG, FIELD(kernel_only), 0, 0, "Linux: leave user code out"},
};

void usage(void)
{
    fputs("usage: cw-generate record   -o RUN       [OPTION...] PROGRAM [ARGUMENT...]\n"
          "       cw-generate snapshot -o DIRECTORY [OPTION...] RUN...\n"
          "       cw-generate perf     -o FILE      [OPTION...] RUN...\n"
          "       cw-generate record-firmware -o RUN ELF...\n"
          "       cw-generate firmware -o DIRECTORY [OPTION...] RUN\n"
          "       cw-generate linux    -o DIRECTORY [OPTION...] BOOT\n"
          "       cw-generate linux-crash -o FILE --ring N [OPTION...] BOOT\n"
          "       cw-generate stimulus -o DIRECTORY --protocol stm|itm --bytes N [OPTION...]\n\n",
          stderr);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        fprintf(stderr, "  --%-20s %-4s  %s\n", table[i].name,
                (const char *[]){"", "N", "TEXT"}[table[i].kind], table[i].help);
    exit(2);
}

static uint64_t parse_number(size_t row, const char *text)
{
    static const char suffixes[] = "KMG";
    char *end;
    uint64_t value = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    const char *suffix = *end ? strchr(suffixes, *end) : NULL;
    unsigned shift = suffix ? 10 * (unsigned)(suffix - suffixes + 1) : 0;

    if (!isdigit((unsigned char)*text) || end[suffix != NULL] ||
        value > table[row].maximum >> shift || value << shift < table[row].minimum)
        errx(2, "--%s takes a number from %" PRIu64 " to %" PRIu64, table[row].name,
             table[row].minimum, table[row].maximum);
    return value << shift;
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {
        .protocol = "etm4", .seed = 1, .sync_period = 4096, .aux_size = 1 << 20};
    struct option long_options[COUNT_OF(table) + 1] = {0};
    /* What follows a recorded program's name is that program's. */
    const char *short_options = strcmp(argv[0], "record") == 0 ? "+o:" : "o:";
    int found, row = 0;

    for (size_t i = 0; i < COUNT_OF(table); i++)
        long_options[i] = (struct option){table[i].name, table[i].kind != OPTION_FLAG, NULL, 0};
    for (; (found = getopt_long(argc, argv, short_options, long_options, &row)) != -1; row = 0) {
        void *field = (char *)&options + table[row].offset;

        if (found == '?')
            usage();
        if (table[row].kind == OPTION_FLAG)
            *(bool *)field = true;
        else if (table[row].kind == OPTION_NUMBER)
            *(uint64_t *)field = parse_number((size_t)row, optarg);
        else
            *(const char **)field = optarg;
    }
    if (!options.output)
        usage();
    options.timestamps |= options.cpu_wide;
    if (strcmp(options.protocol, "mtb") == 0)
        options.bare = options.unflushed = true;
    options.operands = argv + optind;
    options.operand_count = (unsigned)(argc - optind);
    return options;
}
