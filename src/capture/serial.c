#include "capture/serial.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/compiler.h"

enum {
    LEAST_BYTES = 128 /* to judge a speed by, not counting zeros */
};

int serial_open(const char *path, int flags)
{
    struct stat status;
    bool device = stat(path, &status) == 0 && S_ISCHR(status.st_mode);
    int descriptor = open(path, flags | (device ? O_NONBLOCK : 0));
    if (descriptor >= 0 && device)
        fcntl(descriptor, F_SETFL, flags);
    return descriptor;
}

void serial_take(struct serial *serial, int descriptor)
{
    /* Only the controlling terminal has a session, and there Ctrl-C must go on working. */
    pid_t session;
    if (ioctl(descriptor, TCGETS2, &serial->saved) != 0 ||
        ioctl(descriptor, TIOCGSID, &session) == 0)
        return;
    struct termios2 raw = serial->saved;
    raw.c_iflag = raw.c_oflag = raw.c_lflag = 0;
    raw.c_cflag = (raw.c_cflag & ~(CSIZE | PARENB)) | CS8 | CLOCAL | CREAD;
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    /* What a line editor has already been through is no longer trace. */
    bool was_edited = serial->saved.c_lflag & ICANON;
    serial->taken = ioctl(descriptor, was_edited ? TCSETSF2 : TCSETS2, &raw) == 0;
}

void serial_give_back(const struct serial *serial, int descriptor)
{
    if (serial->taken)
        ioctl(descriptor, TCSETS2, &serial->saved);
}

/* What came at another speed is thrown away. */
uint32_t serial_set_speed(int descriptor, uint32_t baud)
{
    struct termios2 settings = {0};
    if (ioctl(descriptor, TCGETS2, &settings) == 0 && settings.c_ispeed != baud) {
        settings.c_cflag = (settings.c_cflag & ~(CBAUD | CIBAUD)) | BOTHER;
        settings.c_ispeed = settings.c_ospeed = baud;
        ioctl(descriptor, TCSETSF2, &settings);
    }
    return ioctl(descriptor, TCGETS2, &settings) == 0 ? settings.c_ispeed : 0;
}

/* Such a UART samples some bits of the signal twice, at the same places in each frame. So one of
 * the eight bits nearly never differs from the bit before it, which for the first is the start bit.
 * The last does not count, because it does not in digits either. Nor does a repeated fill word. */
bool serial_seems_too_fast(const uint8_t *bytes, size_t size)
{
    size_t count = 0, changes = 0, edges[7] = {0};
    for (size_t i = 4; i < size; i++) {
        if (!bytes[i])
            continue;
        count++;
        changes += bytes[i] != bytes[i - 4];
        for (size_t place = 0; place < COUNT_OF(edges); place++)
            edges[place] += bit(bytes[i] ^ bytes[i] << 1, place);
    }
    size_t fewest = count;
    for (size_t place = 0; place < COUNT_OF(edges); place++)
        fewest = MIN(fewest, edges[place]);
    return count >= LEAST_BYTES && changes > count / 8 && fewest <= count / 256;
}
