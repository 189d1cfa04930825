/* Turns writes to ITM ports and STM channels into lines of text.
 *
 * One channel is shown as it comes, like a serial console. The others are gathered into whole
 * lines and labelled, so that writers who interleave do not break into each other's words. */
#ifndef CLI_TRANSCRIPT_H
#define CLI_TRANSCRIPT_H

#include <corewalk/corewalk.h>

#include "common/text.h"

struct transcript;

struct transcript_style {
    bool json;
    /* The plain channel is the first one met, and not the first ITM's port 0. JSON has none. */
    bool one_channel;
    bool colour; /* the text's own colour codes take effect, each until the end of its line */
    bool times;  /* a line begins with the time of its first write */
};

struct transcript *transcript_new(const cw_capture *capture, struct text *text,
                                  struct transcript_style style);

void transcript_add(struct transcript *transcript, const cw_event *event);

/* Gives out the lines that were never ended, and frees the transcript. */
void transcript_close(struct transcript *transcript);

#endif
