/* A terminal's whole screen, for a display that is redrawn. The terminal is put back as it was when
 * the screen is closed, and also if the program fails, is killed or is suspended. */
#ifndef CLI_SCREEN_H
#define CLI_SCREEN_H

#include "common/output.h"

struct screen_size {
    size_t rows, columns;
};

/* The output must be a capable terminal. */
void screen_open(const struct output *output);
void screen_close(void);

struct screen_size screen_size(void);

/* Whether the screen must be drawn again, as after a change of size. */
bool screen_is_stale(void);

/* Whether q has been pressed. */
bool screen_is_dismissed(void);

/* Replaces the display with as much of these lines as fits. */
void screen_draw(struct output *output, const struct text *lines);

#endif
