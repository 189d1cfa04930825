/* The sequences are those of xterm, which other terminals and tmux share. */
#include "top/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <unistr.h>
#include <uniwidth.h>

#include "common/process.h"

#define ENTER "\033[?1049h\033[?25l" /* the alternate screen, with no cursor */
#define LEAVE "\033[m\033[?25h\033[?1049l"
#define HOME "\033[H"
#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"

/* Signal handlers use these. */
static int terminal;
static struct termios saved_modes;
static atomic_bool is_entered, has_modes;

static struct screen_size drawn_size;

/* A job in the background must leave the terminal alone. One that is not ours has no such jobs. */
static bool is_in_foreground(void)
{
    pid_t group = tcgetpgrp(terminal);
    return group < 0 || group == getpgrp();
}

static void leave(void)
{
    if (atomic_exchange(&has_modes, false))
        tcsetattr(terminal, TCSANOW, &saved_modes);
    if (atomic_exchange(&is_entered, false) && write(terminal, LEAVE, sizeof LEAVE - 1) < 0)
        return; /* the terminal has gone */
}

static void enter(struct output *output)
{
    if (tcgetattr(terminal, &saved_modes) == 0) {
        struct termios modes = saved_modes;
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
        has_modes = true;
        tcsetattr(terminal, TCSANOW, &modes);
    }
    is_entered = true;
    text_add(&output->text, ENTER);
}

static void on_suspend(int number)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, number);
    leave();
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &blocked, NULL);
    raise(number);
    signal(number, on_suspend);
}

void screen_open(const struct output *output)
{
    terminal = output->descriptor;
    undo_on_failure(leave);
    if (signal(SIGTSTP, on_suspend) == SIG_IGN)
        signal(SIGTSTP, SIG_IGN);
}

void screen_close(void)
{
    leave();
    undo_on_failure(NULL);
}

struct screen_size screen_size(void)
{
    struct winsize size = {0};
    ioctl(terminal, TIOCGWINSZ, &size);
    return (struct screen_size){size.ws_row ?: 24, size.ws_col ?: 80};
}

bool screen_is_stale(void)
{
    struct screen_size size = screen_size();
    return !is_entered || size.rows != drawn_size.rows || size.columns != drawn_size.columns;
}

/* Keys are read from the output's descriptor, as standard input may be the trace. */
bool screen_is_dismissed(void)
{
    char keys[64];
    if (!has_modes || !is_in_foreground() || poll(&(struct pollfd){terminal, POLLIN, 0}, 1, 0) <= 0)
        return false;
    ssize_t count = read(terminal, keys, sizeof keys);
    return count > 0 && memchr(keys, 'q', count);
}

/* The line's only control characters are those of its styles, which take no room. */
static void add_clipped(struct text *text, const char *at, const char *end, size_t columns)
{
    for (size_t used = 0, size; at < end; at += size) {
        ucs4_t character;
        size = u8_mbtouc(&character, (const uint8_t *)at, end - at);
        if (character == '\033')
            size = strcspn(at, "m") + 1;
        else
            used += uc_width(character, "UTF-8") > 0 ? uc_width(character, "UTF-8") : 0;
        if (character == '\033' || used <= columns)
            text_bytes(text, at, size);
    }
}

void screen_draw(struct output *output, const struct text *lines)
{
    struct text *text = &output->text;
    if (!is_in_foreground())
        return;
    if (!is_entered)
        enter(output);
    drawn_size = screen_size();
    text_add(text, HOME);
    const char *at = lines->bytes, *end = at + lines->size;
    for (size_t row = 0; row < drawn_size.rows && at < end; row++) {
        const char *line_end = memchr(at, '\n', end - at) ?: end;
        /* Erasing comes first, since after a full line it would take the last character too. */
        text_add(text, ERASE_LINE);
        add_clipped(text, at, line_end, drawn_size.columns);
        at = line_end + 1;
        if (row + 1 < drawn_size.rows)
            text_add(text, at < end ? "\r\n" : "\r\n" ERASE_BELOW);
    }
    output_flush(output);
}
