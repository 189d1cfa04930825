#include "capture/live.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#define PREFIX "tcp:"

enum {
    CONNECT_SECONDS = 10,
    /* A server that has gone away without a word is noticed after this many probes. */
    KEEPALIVE_SECONDS = 5,
    KEEPALIVE_PROBES = 3,
    BAUD_TOLERANCE = 32, /* a UART bears an error of one part in this many */
};

static void set_option(int descriptor, int level, int option, int value)
{
    setsockopt(descriptor, level, option, &value, sizeof value);
}

/* A descriptor, or -1 with the reason in errno. */
static int connect_to(const struct addrinfo *address)
{
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    const struct timeval patience = {.tv_sec = CONNECT_SECONDS};
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_SECONDS);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    if (connect(descriptor, address->ai_addr, address->ai_addrlen) == 0)
        return descriptor;
    int error = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(descriptor);
    errno = error;
    return -1;
}

static cw_status open_connection(cw_capture *capture, const char *name, struct file **file)
{
    const char *start = name + strlen(PREFIX), *colon = strrchr(start, ':');
    uint64_t port;
    if (!colon || colon == start || !parse_number(colon + 1, &port) || !port || port > UINT16_MAX)
        return capture_fail(capture, CW_ERROR_ARGUMENT,
                            "%s: expected tcp:HOST:PORT, such as tcp:localhost:3443", name);
    int brackets = *start == '[' && colon[-1] == ']'; /* around an IPv6 address */
    const char *host =
        capture_text(capture, "%.*s", (int)(colon - start) - 2 * brackets, start + brackets);
    const char *service = capture_text(capture, "%u", (unsigned)port);
    if (!host || !service)
        return capture_out_of_memory(capture);

    struct addrinfo *addresses;
    int error =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (error)
        return capture_fail(capture, CW_ERROR_IO, "cannot find the host of %s: %s", name,
                            gai_strerror(error));
    int descriptor = -1;
    for (const struct addrinfo *next = addresses; next && descriptor < 0; next = next->ai_next)
        descriptor = connect_to(next);
    error = errno;
    freeaddrinfo(addresses);
    if (descriptor < 0)
        return capture_fail(capture, CW_ERROR_IO,
                            "cannot connect to %s: %s. Start the probe's server first, with its "
                            "SWO output on that port.",
                            name, strerror(error));
    *file = file_adopt(descriptor, name);
    if (*file)
        (*file)->is_connection = true;
    return capture_keep_file(capture, *file, name);
}

static cw_status set_speed(cw_capture *capture, const struct file *file)
{
    uint32_t wanted = capture->options.baud.value;
    uint32_t actual = serial_set_speed(file->descriptor, wanted);
    if (MAX(actual, wanted) - MIN(actual, wanted) <= wanted / BAUD_TOLERANCE)
        return CW_OK;
    return capture_fail(capture, CW_ERROR_IO,
                        "%s cannot run at %u baud, and offers %u. Set the TPIU's prescaler for a "
                        "speed that it has.",
                        file->path, wanted, actual);
}

cw_status live_open(cw_capture *capture, const char *name, struct file **file)
{
    bool is_server = strncmp(name, PREFIX, strlen(PREFIX)) == 0 && access(name, F_OK) != 0;
    if (is_server && capture->options.baud.given)
        return capture_fail(capture, CW_ERROR_ARGUMENT,
                            "--baud is for a serial device; set a probe's speed in its server");
    if (is_server)
        return open_connection(capture, name, file);
    *file = file_open(name);
    cw_status status = capture_keep_file(capture, *file, name);
    if (status != CW_OK)
        return status;
    if (capture->options.follow)
        file_follow(*file);
    return capture->options.baud.given && (*file)->serial.taken ? set_speed(capture, *file) : CW_OK;
}
