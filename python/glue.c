#include "glue.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* These are in Python's stable ABI. Declared here, they let one build serve every version. */
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
int PyErr_CheckSignals(void);
void PyErr_Fetch(void **type, void **value, void **traceback);

enum {
    CHECK_INTERVAL = 50, /* milliseconds; each check may have to wait for the GIL */
    PIECE = 512,         /* events, which are filtered while they are still in the nearest cache */
};

py_macros py_get_macros(void)
{
    return (py_macros){CW_NO_ADDRESS, CW_NO_TIME, CW_NO_SOURCE};
}

void py_check_signals(void *self)
{
    py_reader *reader = self;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    int64_t now = (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
    /* The next read of a live capture may wait for ever, so no check before it is skipped. */
    if (reader->type || (now < reader->next_check && !reader->is_live))
        return;
    reader->next_check = now + CHECK_INTERVAL;

    int state = PyGILState_Ensure();
    if (PyErr_CheckSignals() < 0)
        PyErr_Fetch(&reader->type, &reader->value, &reader->traceback);
    PyGILState_Release(state);
    if (reader->type && reader->decoder)
        cw_decoder_finish(reader->decoder);
}

/* Moves the wanted events to the front, and returns how many there are. */
static size_t keep(uint64_t types, cw_event *events, size_t count)
{
    size_t kept = 0;
    for (size_t next = 0; next < count; next++) {
        size_t first = next;
        while (next < count && (types >> (events[next].type & 63) & 1))
            next++;
        if (kept != first)
            memmove(events + kept, events + first, (next - first) * sizeof *events);
        kept += next - first;
    }
    return kept;
}

cw_status py_read_events(py_reader *reader, uint64_t types, cw_event *events, size_t capacity,
                         size_t *count)
{
    *count = 0;
    for (;;) {
        size_t room = capacity - *count, read;
        cw_status status =
            cw_decoder_read(reader->decoder, events + *count, room < PIECE ? room : PIECE, &read);
        *count += types == UINT64_MAX ? read : keep(types, events + *count, read);
        if (status != CW_OK || !read || (*count && (reader->is_live || capacity - *count < PIECE)))
            return status;
        py_check_signals(reader);
        if (reader->type)
            return CW_ERROR_INTERRUPTED;
    }
}

cw_status py_write(void *self, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(*(int *)self, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return CW_ERROR_IO;
        done += count < 0 ? 0 : (size_t)count;
    }
    return CW_OK;
}
