/* The process as a whole: messages on standard error, signals, and ways to end. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

#include <corewalk/capture.h>

/* Beside EXIT_SUCCESS, and EXIT_FAILURE for nothing decoded or an I/O error. */
enum {
    EXIT_USAGE = 2
};

/* Writes a line to standard error, with anything that could drive a terminal escaped. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void say_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Says why, removes the unfinished output file, and exits. */
_Noreturn void fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fail if memory ran out, or if the library did not succeed. */
void *must(void *allocation) __attribute__((returns_nonnull));
void check(cw_status status);

/* Draws a line on standard error that the next message replaces; an empty one erases it. */
void show_status_line(const char *line);

/* Whether a descriptor is a terminal that takes escape sequences. */
bool is_capable_terminal(int descriptor);

/* Names the file to remove if the process fails or is killed; NULL for none. */
void remove_on_failure(const char *path);

/* Names a function to call first in those cases, which a signal handler may do; NULL for none. */
void undo_on_failure(void (*undo)(void));

/* Names the capture whose images are in use; NULL for none. Reading a mapped file that has been cut
 * raises SIGBUS, and the process then fails with the file's name. */
void watch_images(const cw_capture *capture);

void catch_signals(void);

/* From now on the first Ctrl-C does not kill: it breaks off a waiting read, and is remembered. */
void defer_interrupt(void);
bool interrupted(void);

/* Ends the process as a signal would have, had it not been caught. */
void die_of(int signal_number);

#endif
