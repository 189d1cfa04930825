/* A serial device, such as a UART on an SWO pin, set to pass every byte as it arrives. */
#ifndef CAPTURE_SERIAL_H
#define CAPTURE_SERIAL_H

#include <asm/termbits.h> /* POSIX's termios has only the traditional speeds */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct serial {
    bool taken;
    struct termios2 saved;
};

/* Like open, but does not wait for a modem's carrier. */
int serial_open(const char *path, int flags);

/* Does nothing to what is not a terminal, or to the user's own. Keeps the speed. */
void serial_take(struct serial *serial, int descriptor);
void serial_give_back(const struct serial *serial, int descriptor);

/* Of a device that has been taken. Returns the speed that it then has, which may be another. */
uint32_t serial_set_speed(int descriptor, uint32_t baud);

/* Whether bytes are what a UART makes of a signal that is slower than its own speed. Sound
 * trace of few different bytes can be like that too, so ask only about what does not decode. */
bool serial_seems_too_fast(const uint8_t *bytes, size_t size);

#define TOO_FAST_CAUSE                                                                        \
    "look like SWO that was received at too high a baud rate: a bit of each repeats the one " \
    "before it"
#define BAUD_ADVICE                                                                              \
    "The pin's rate is the trace clock divided by TPIU_ACPR + 1, and changes when the firmware " \
    "sets up its clocks. Give the receiver that rate."

#endif
