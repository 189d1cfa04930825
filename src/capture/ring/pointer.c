/* Reads --write-pointer, which may be an offset or a sink's register as it was read, and says what
 * was made of a dump's order. */
#include <inttypes.h>

#include "capture/infer/inference.h"
#include "capture/ring/ring.h"
#include "frame/demultiplexer.h"
#include "protocol/mtb/mtb.h"

enum {
    ETB_WORD_SIZE = 4, /* its RWP counts words (DDI 0314H, 9.3) */
    MTB_WRAP = 4,      /* in POSITION */
    /* A stop sequence may be longer or shorter than it looks, by the width of the memory. */
    POINTER_SLACK = 2 * FRAME_SIZE,
};

static struct ring wrapped_at(uint64_t offset, uint64_t size)
{
    return (struct ring){RING_WRAPPED, size ? offset % size : 0, size, .is_given = true};
}

/* Whether the trace itself has its write pointer at about this offset. */
static bool bears_out(const struct ring_dump *dump, const struct ring *found, uint64_t offset)
{
    uint64_t size = dump->file->size, kept = found->size;
    if (found->order == RING_PRESUMED || found->order == RING_DOUBTFUL)
        return false;
    if (found->order == RING_IN_ORDER)
        kept = MIN(kept, size - trailing_zeros(&(struct dump){dump->file, size, 0}));
    uint64_t newest_end = (found->oldest + kept) % size;
    uint64_t beyond = (offset + POINTER_SLACK + size - newest_end) % size;
    return beyond <= (found->order == RING_UNFILLED ? 0 : size - kept) + 2 * POINTER_SLACK;
}

static cw_status take_offset_or_words(const struct ring_dump *dump, uint64_t value,
                                      struct ring *ring)
{
    uint64_t size = dump->file->size, words = value * ETB_WORD_SIZE;
    struct ring found;
    *ring = wrapped_at(value, size);
    if (!value || words >= size)
        return CW_OK;
    if (!ring_search(dump, &found))
        return capture_out_of_memory(dump->capture);
    bool is_offset = bears_out(dump, &found, value), is_words = bears_out(dump, &found, words);
    bool is_exact = found.order == RING_WRAPPED;
    if (is_words && (!is_offset || (is_exact && found.oldest == words))) {
        *ring = wrapped_at(words, size);
        ring->is_given = false;
    } else {
        ring->other_reading = is_offset && (!is_words || is_exact) ? 0 : words;
    }
    return CW_OK;
}

/* An ETR's RWP is an address. Only its offset in a page is known, for want of the buffer's base. */
static cw_status take_address(const struct ring_dump *dump, uint64_t value, struct ring *ring)
{
    uint64_t size = dump->file->size, count = 0;
    struct ring found;
    if (is_power_of_two(size) && size <= ETR_PAGE_SIZE) {
        *ring = wrapped_at(value, size);
        count++;
    } else if (size > ETR_PAGE_SIZE) {
        if (!ring_search(dump, &found))
            return capture_out_of_memory(dump->capture);
        for (uint64_t offset = value % ETR_PAGE_SIZE; offset < size && count < 2;
             offset += ETR_PAGE_SIZE) {
            if (bears_out(dump, &found, offset)) {
                *ring = wrapped_at(offset, size);
                count++;
            }
        }
    }
    ring->is_given = false;
    return count == 1
               ? CW_OK
               : capture_fail(dump->capture, CW_ERROR_ARGUMENT,
                              "--write-pointer %#" PRIx64 " is past the %" PRIu64 " bytes of %s, "
                              "and the trace does not show where in them that address is; "
                              "subtract the buffer's base, which is DBA on an ETR",
                              value, size, dump->file->path);
}

/* POSITION has the pointer from the start of SRAM, in which the buffer is aligned to its size. */
static cw_status take_position(const struct ring_dump *dump, uint64_t value, struct ring *ring)
{
    uint64_t size = dump->file->size;
    if (value > size && !is_power_of_two(size))
        return capture_fail(dump->capture, CW_ERROR_ARGUMENT,
                            "--write-pointer %#" PRIx64 " is past the %" PRIu64 " bytes of %s; an "
                            "MTB's POSITION can be used only with the whole buffer, whose size is "
                            "a power of two",
                            value, size, dump->file->path);
    *ring = wrapped_at(value - value % MTB_RECORD_SIZE, size);
    if (value & MTB_WRAP || (value <= size && !ring->oldest))
        return CW_OK;
    /* Without WRAP it is the register of a buffer that is not full, or an offset in one that is. */
    struct ring found = {0};
    if (value < size && !ring_search(dump, &found))
        return capture_out_of_memory(dump->capture);
    if (value > size || found.ends_are_apart)
        *ring = (struct ring){RING_UNFILLED, 0, ring->oldest, .is_given = true};
    else if (found.starts_trace && found.order != RING_WRAPPED)
        ring->other_reading = size;
    return CW_OK;
}

static cw_status take_range(const struct ring_dump *dump, uint64_t first, uint64_t last,
                            struct ring *ring)
{
    uint64_t size = dump->file->size;
    if (first > size || last > size)
        return capture_fail(dump->capture, CW_ERROR_ARGUMENT,
                            "--write-pointer %#" PRIx64 "..%#" PRIx64 " is past the %" PRIu64
                            " bytes of %s",
                            first, last, size, dump->file->path);
    *ring = wrapped_at(last, size);
    ring->size -= first <= last ? last - first : last + size - first;
    ring->order = ring->size < size ? RING_BRACKETED : RING_WRAPPED;
    return CW_OK;
}

cw_status ring_find(const struct ring_dump *dump, struct ring *ring)
{
    const struct capture_options *options = &dump->capture->options;
    uint64_t value = options->write_pointer.value;
    if (!options->write_pointer.given)
        return ring_search(dump, ring) ? CW_OK : capture_out_of_memory(dump->capture);
    cw_status status = options->write_pointer_limit.given
                           ? take_range(dump, value, options->write_pointer_limit.value, ring)
                       : ring_dump_is_mtb(dump)   ? take_position(dump, value, ring)
                       : value > dump->file->size ? take_address(dump, value, ring)
                                                  : take_offset_or_words(dump, value, ring);
    return status != CW_OK || ring_trim_stop(dump, ring) ? status
                                                         : capture_out_of_memory(dump->capture);
}

static cw_status report_other_reading(const struct ring_dump *dump, const struct ring *ring)
{
    cw_capture *capture = dump->capture;
    uint64_t value = capture->options.write_pointer.value;
    if (ring_dump_is_mtb(dump))
        return capture_note(
            capture, "ambiguous",
            capture_text(capture,
                         "If WRAP was set, give POSITION as it was read. If not, save only the "
                         "first %" PRIu64 " bytes.",
                         value),
            "%s was taken to have wrapped at --write-pointer %#" PRIx64 ", but trace starts at its "
            "first record, so those from the pointer on may be stale.",
            dump->file->path, value);
    return capture_note(
        capture, "ambiguous",
        capture_text(capture,
                     "If it is an ETB's RWP, give --write-pointer %#" PRIx64 "..%#" PRIx64 ".",
                     ring->other_reading, ring->other_reading),
        "--write-pointer %#" PRIx64 " was taken to count bytes. An ETB's counts words, and the "
        "trace in %s does not show which is meant.",
        value, dump->file->path);
}

static cw_status report_order(const struct ring_dump *dump, const struct ring *ring)
{
    static const char give_pointer[] =
        "Give --write-pointer the sink's RWP or the MTB's POSITION, as it was read.";
    cw_capture *capture = dump->capture;
    const char *path = dump->file->path;
    uint64_t size = dump->file->size;
    if (ring->order == RING_BRACKETED)
        return capture_note(capture, "end-uncertain", give_pointer,
                            "%s is a ring buffer that wrapped, with its write pointer among the "
                            "%" PRIu64 " bytes from offset %#" PRIx64 ". They are left out, so the "
                            "end is uncertain: more ran after the last instruction shown.",
                            path, size - ring->size, (ring->oldest + ring->size) % size);
    if (ring->order == RING_DOUBTFUL)
        return capture_note(capture, "end-uncertain", give_pointer,
                            "%s may be a ring buffer that wrapped, but the trace does not show "
                            "where. It is read in the order of the file, so the end is uncertain.",
                            path);
    if (ring->is_given)
        return ring->other_reading ? report_other_reading(dump, ring) : CW_OK;
    if (ring->order == RING_UNFILLED)
        return capture_note(capture, "unwritten", "This is usual in a buffer that did not fill.",
                            "Trace was flushed at offset %#" PRIx64 " of %s. The %" PRIu64
                            " bytes after that are memory that it never reached.",
                            ring->size, path, size - ring->size);
    if (ring->order == RING_WRAPPED && ring->oldest)
        return capture_note(capture, "wrapped", "Offsets are still those of the file.",
                            "%s is a ring buffer that wrapped. It is read oldest first, from its "
                            "write pointer at offset %#" PRIx64 ".",
                            path, ring->oldest);
    return CW_OK;
}

bool capture_order_is_presumed(const cw_capture *capture)
{
    return capture->order_is_presumed;
}

cw_status ring_report(const struct ring_dump *dump, const struct ring *ring, bool as_setting)
{
    cw_capture *capture = dump->capture;
    capture->order_is_presumed |= ring->order == RING_PRESUMED;
    cw_status status = report_order(dump, ring);
    if (status != CW_OK || !as_setting || ring->is_given)
        return status;
    uint64_t newest_end = ring->size ? (ring->oldest + ring->size) % dump->file->size : 0;
    if (ring->order == RING_BRACKETED)
        return report_setting(
            capture, "write-pointer",
            capture_text(capture, "%#" PRIx64 "..%#" PRIx64, newest_end, ring->oldest));
    if (ring->order == RING_WRAPPED)
        return report_setting(capture, "write-pointer",
                              capture_text(capture, "%#" PRIx64, ring->oldest));
    return CW_OK;
}
