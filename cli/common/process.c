/* Messages, signals and ways to end. */
#include "common/process.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "common/text.h"

static _Atomic(const char *) unfinished_file;
static _Atomic(void (*)(void)) undo_function;
static _Atomic(const cw_capture *) watched_capture;
static atomic_bool interrupt_deferred, interrupt_seen, status_line_shown;

void show_status_line(const char *line)
{
    if (atomic_exchange(&status_line_shown, *line != 0) || *line)
        fprintf(stderr, "\r%s\033[K", line);
}

bool is_capable_terminal(int descriptor)
{
    const char *type = getenv("TERM");
    return isatty(descriptor) && !(type && strcmp(type, "dumb") == 0);
}

void say_list(const char *format, va_list arguments)
{
    struct text message = {0}, line = {0};
    text_vprintf(&message, format, arguments);
    text_escaped(&line, text_terminated(&message));
    show_status_line("");
    fprintf(stderr, "corewalk: %s\n", text_terminated(&line));
    text_free(&message);
    text_free(&line);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

void remove_on_failure(const char *path)
{
    unfinished_file = path;
}

void undo_on_failure(void (*undo)(void))
{
    undo_function = undo;
}

static void clean_up(void)
{
    void (*undo)(void) = undo_function;
    if (undo)
        undo();
    const char *path = unfinished_file;
    if (path)
        unlink(path);
}

void fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clean_up();
    say_list(format, arguments);
    va_end(arguments);
    _exit(status); /* other threads may be at work, so nothing is torn down */
}

void *must(void *allocation)
{
    if (allocation)
        return allocation;
    clean_up();
    fputs("corewalk: out of memory\n", stderr); /* say() needs memory */
    _exit(EXIT_FAILURE);
}

void text_out_of_memory(void)
{
    must(NULL);
}

void check(cw_status status)
{
    if (status != CW_OK)
        fail(EXIT_FAILURE, "%s", cw_status_name(status));
}

void die_of(int signal_number)
{
    clean_up();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void watch_images(const cw_capture *capture)
{
    watched_capture = capture;
}

/* For a signal handler, which cannot use say(). */
static void write_plainly(const char *text)
{
    for (; *text; text++)
        if (write(STDERR_FILENO, (*text >= ' ' && *text <= '~') ? text : "?", 1) < 0)
            return;
}

static void on_bus_error(int number)
{
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause(); /* another thread met it first */
    clean_up();
    const cw_capture *capture = watched_capture;
    /* NOLINTNEXTLINE(bugprone-signal-handler): it calls only stat, which is safe here. */
    const char *path = capture ? cw_capture_changed_image(capture) : NULL;
    write_plainly("corewalk: cannot read ");
    write_plainly(path ? path : "an image");
    write_plainly(": it changed while it was being read");
    if (write(STDERR_FILENO, "\n", 1) < 0)
        die_of(number);
    _exit(EXIT_FAILURE);
}

/* The alarm breaks off a read that began to wait just after the interrupt. Until it rings, further
 * interrupts are taken for echoes of the first, since timeout(1) sends two. */
static void on_signal(int number)
{
    if (number == SIGALRM)
        interrupt_deferred = false;
    else if (number != SIGINT || !interrupt_deferred)
        die_of(number);
    else if (!atomic_exchange(&interrupt_seen, true))
        alarm(1);
}

void catch_signals(void)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGALRM};
    const struct sigaction action = {.sa_handler = on_signal}; /* without SA_RESTART */
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++) {
        struct sigaction inherited;
        if (sigaction(caught[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(caught[i], &action, NULL);
    }
    signal(SIGBUS, on_bus_error);
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error like a full disk */
}

void defer_interrupt(void)
{
    interrupt_deferred = true;
}

bool interrupted(void)
{
    return interrupt_seen;
}
