/* One input being decoded, with what every command needs around that: the options applied, a
 * progress bar, live output, Ctrl-C and the findings. A failure ends the program.
 *
 *     input_open(&input, options, options->inputs[0], output);
 *     input_start(&input, CW_DECODE_EVENTS);
 *     while ((count = input_read(&input, events, EVENT_BATCH)))
 *         ...
 *     status = input_conclude(&input);
 *     input_close(&input);
 */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include <corewalk/corewalk.h>

#include "common/output.h"
#include "common/progress.h"

enum {
    EVENT_BATCH = 512
};

struct input {
    const char *path;
    cw_capture *capture;
    cw_selection *selection; /* NULL if no option asks for one */
    cw_decoder *decoder;
    bool live;                     /* a stream: the output is flushed before each wait for more */
    const char *const *irrelevant; /* codes of findings not to tell, up to a NULL */

    const struct options *options;
    struct output *output;
    struct progress progress;
    uint64_t taken; /* bytes of trace */
    bool stopped;   /* by Ctrl-C */
};

void input_open(struct input *input, const struct options *options, const char *path,
                struct output *output);

/* Makes the decoder. */
void input_start(struct input *input, cw_decode_mode mode);

/* Both of those. When counting, a recording from perf's pipe is then decoded as it arrives. */
void input_open_and_start(struct input *input, const struct options *options, const char *path,
                          struct output *output, cw_decode_mode mode);

/* These give 0 at the end, which Ctrl-C brings forward. They drain the output first. */
size_t input_read(struct input *input, cw_event *events, size_t capacity);
size_t input_read_packets(struct input *input, cw_packet *packets, size_t capacity);

/* For reading by other means. input_pace comes before each read, and is false, once, when Ctrl-C
 * has ended the trace; input_check comes after, and passes an interrupted read. */
bool input_pace(struct input *input, uint64_t progress);
void input_check(const struct input *input, cw_status status);

/* The findings so far. */
size_t input_findings(struct input *input, const cw_finding **findings);

/* How many gaps there have been, in all sources and in the framing. */
uint64_t input_gaps(const struct input *input);

/* EXIT_FAILURE if not one packet could be read. */
int input_status(const struct input *input);

/* Flushes the output, tells the findings on standard error, and returns input_status. */
int input_conclude(struct input *input);

void input_close(struct input *input);

/* A capture with the options' code and no trace. */
cw_capture *capture_of_images(const struct options *options);

/* A capture's first ITM, or NULL. */
const cw_source *find_itm(const cw_capture *capture);

/* Tells the findings on its debug information, and frees it. It may be NULL. */
void close_capture(cw_capture *capture);

/* The members of one finding's JSON object. */
void json_finding(struct text *text, const cw_finding *finding);

/* The "findings" member of a JSON object. */
void json_findings(struct text *text, const cw_finding *findings, size_t count);

#endif
