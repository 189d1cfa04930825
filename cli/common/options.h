/* The command line: one table of options, from which each command takes a set. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* X(constant, name, letter or 0, argument or NULL, help), in the order of --help. */
#define OPTIONS(X)                                                                                 \
    X(OPTION_IMAGE, "image", 0, "FILE[@ADDRESS]", "code that ran: an ELF, or raw bytes with @")    \
    X(OPTION_SYMBOLS, "symbols", 0, "FILE[@ADDRESS]", "names: debug file, System.map, kallsyms")   \
    X(OPTION_SYMFS, "symfs", 0, "DIR", "where a recording's binaries are")                         \
    X(OPTION_BUILD_ID_DIR, "buildid-dir", 0, "DIR", "perf's cache of them; ~/.debug by default")   \
    X(OPTION_OTHER_BUILDS, "allow-mismatched-build-id", 0, NULL, "else take one by name")          \
    X(OPTION_SOURCE_MAP, "source-map", 0, "OLD=NEW", "where the source files are now")             \
    X(OPTION_BAUD, "baud", 0, "N", "the speed of a serial device, such as 2250000")                \
    X(OPTION_FOLLOW, "follow", 'f', NULL, "keep reading a file as it grows, until Ctrl-C")         \
    X(OPTION_ID, "id", 0, "N", "the trace ID to decode")                                           \
    X(OPTION_PROTOCOL, "protocol", 0, "NAME", "etm3, ptm, etm4, ete, stm, itm or mtb")             \
    X(OPTION_FRAMING, "framing", 0, "NAME", "frames, bare, tpiu, dstream, orbflow, ...")           \
    X(OPTION_FRAME_OFFSET, "frame-offset", 0, "OFFSET", "where a dump's first whole frame is")     \
    X(OPTION_SWAP_WORDS, "swap-words", 0, "yes|no", "whether to reverse each word's bytes")        \
    X(OPTION_CORE, "core", 0, "NAME", "the processor, such as Cortex-M7")                          \
    X(OPTION_REG, "reg", 0, "NAME=VALUE", "a trace unit's register, such as TRCCONFIGR")           \
    X(OPTION_CLOCK, "clock", 0, "HZ", "the rate of timestamps or cycles, such as 72M")             \
    X(OPTION_WRITE_POINTER, "write-pointer", 0, "OFFSET", "where a ring's oldest byte is")         \
    X(OPTION_FILTER, "filter", 0, "FILTER", "only this code, as in perf: 'filter main'")           \
    X(OPTION_WITHIN, "within", 0, "FUNCTION[#N]", "only this, or its Nth call, with callees")      \
    X(OPTION_PID, "pid", 0, "LIST", "only these processes")                                        \
    X(OPTION_TID, "tid", 0, "LIST", "only these threads")                                          \
    X(OPTION_TASK, "task", 0, "NAME", "only the RTOS tasks or threads of this name")               \
    X(OPTION_EXCLUDE_NAME, "exclude-process-name", 0, "REGEX", "not these processes")              \
    X(OPTION_EXCLUDE_PERF, "exclude-perf", 0, NULL, "not the process that recorded")               \
    X(OPTION_TIME, "time", 0, "START,END", "only between these timestamps, or seconds")            \
    X(OPTION_LAST, "last", 0, "N", "only the last N instructions")                                 \
    X(OPTION_CPU, "cpu", 0, "LIST", "only these CPUs, such as 0,2-3")                              \
    X(OPTION_ASM, "asm", 0, NULL, "show each instruction")                                         \
    X(OPTION_SOURCE, "source", 0, NULL, "show source lines and inlined functions")                 \
    X(OPTION_FUNCTION, "function", 0, "NAME", "only this function")                                \
    X(OPTION_SECOND_IMAGE, "image-b", 0, "FILE[@ADDRESS]", "the second run's code, if it differs") \
    X(OPTION_CHANNEL, "channel", 0, "N", "the ITM port or STM channel to show")                    \
    X(OPTION_MASTER, "master", 0, "N", "the STM master to show")                                   \
    X(OPTION_TIMES, "times", 0, NULL, "begin each line with its time")                             \
    X(OPTION_TOTALS, "totals", 0, NULL, "add what ran beneath each function, and cycles")          \
    X(OPTION_LINES, "lines", 0, NULL, "count by source line")                                      \
    X(OPTION_MODULE, "module", 0, "NAME", "only this binary: its name, path or build ID")          \
    X(OPTION_ALL_EDGES, "all-edges", 0, NULL, "add indirect targets and untaken branches")         \
    X(OPTION_DEPTH, "depth", 0, "N", "show this many levels")                                      \
    X(OPTION_MIN_SHARE, "min-share", 0, "PERCENT", "leave out calls with a smaller share")         \
    X(OPTION_INLINE, "inline", 0, NULL, "show inlined functions too")                              \
    X(OPTION_IN_ORDER, "in-order", 0, NULL, "list each call in order, with its duration")          \
    X(OPTION_HISTORY, "history", 0, "N", "show this many of the lines that led there")             \
    X(OPTION_SLOWEST, "slowest", 0, "N", "list this many single calls; 3 by default")              \
    X(OPTION_FULL_NAMES, "full-names", 0, NULL, "keep the types in C++ names")                     \
    X(OPTION_NO_SOURCE, "no-source", 0, NULL, "leave source code and coverage out of the page")    \
    X(OPTION_INTERVAL, "interval", 0, "SECONDS", "how often to update; 1 by default")              \
    X(OPTION_PART_SIZE, "part-size", 0, "BYTES", "how much of perf's pipe to decode at a time")    \
    X(OPTION_THREADS, "threads", 0, "N", "how many threads to use; all cores by default")          \
    X(OPTION_FORMAT, "format", 0, "NAME", "")                                                      \
    X(OPTION_OUTPUT, "output", 'o', "FILE", "write the result there, not to standard output")      \
    X(OPTION_HELP, "help", 'h', NULL, "show this help")

#define OPTION_ENUMERATOR(constant, ...) constant,
enum option_id {
    OPTIONS(OPTION_ENUMERATOR) OPTION_COUNT
};

typedef uint64_t option_set;
#define OPTION_BIT(id) ((option_set)1 << (id))
#define OPTION_SPAN(first, last) (2 * OPTION_BIT(last) - OPTION_BIT(first))

/* What cw_capture_set takes. */
#define CAPTURE_OPTIONS OPTION_SPAN(OPTION_SYMFS, OPTION_WRITE_POINTER)
/* What cw_selection_set takes. */
#define SELECTION_OPTIONS OPTION_SPAN(OPTION_FILTER, OPTION_CPU)
/* What every command that reads trace takes. */
#define INPUT_OPTIONS                                                                  \
    (OPTION_SPAN(OPTION_IMAGE, OPTION_SYMBOLS) | CAPTURE_OPTIONS | SELECTION_OPTIONS | \
     OPTION_BIT(OPTION_THREADS))
#define UNIVERSAL_OPTIONS OPTION_SPAN(OPTION_FORMAT, OPTION_HELP)

struct option_description {
    const char *name;
    char letter;
    const char *argument, *help;
};

extern const struct option_description option_table[OPTION_COUNT];

struct given_option {
    enum option_id id;
    const char *value; /* empty if the option takes none */
};

struct options {
    const struct command *command;
    struct given_option *given; /* in the order typed */
    size_t given_count;
    char **inputs;
    size_t input_count;
    size_t format; /* an index into the command's formats */
    unsigned threads;
};

/* Reads the words from the command's name on. Wrong usage ends the program. */
void command_line_parse(struct options *options, const struct command *command, int count,
                        char **words);
void command_line_free(struct options *options);

/* How many times any of a set was given. */
size_t option_count(const struct options *options, option_set set);

/* The last value given, or NULL. */
const char *option_value(const struct options *options, enum option_id id);

/* An option's value as a number. One outside the limits is wrong usage. */
uint64_t option_number(const struct options *options, enum option_id id, uint64_t least,
                       uint64_t most, uint64_t absent);

/* Reads the whole of `word` as a decimal number, or a hex one after 0x. */
bool parse_integer(const char *word, uint64_t *number);

/* Says what was wrong and where the help is, and exits with EXIT_USAGE. */
_Noreturn void usage_error(const struct options *options, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
