/* Seeking: decoding from the middle of a trace, so that a debugger can step back through it.
 *
 * Trace can only be read forwards, and only from a sync. To see what came before an event, seek
 * backward from its offset and read up to it. To go further, seek backward from that sync. */
#ifndef COREWALK_SEEK_H
#define COREWALK_SEEK_H

#include <corewalk/decoder.h>

typedef enum cw_seek_direction {
    CW_SEEK_BACKWARD, /* to the last sync that starts before the offset */
    CW_SEEK_FORWARD,  /* to the first sync that starts at or after it */
} cw_seek_direction;

/* Goes to a sync of one source, and stores the sync's offset in `sync`. If there is none, it stores
 * CW_NO_ADDRESS and the decoder stays where it was. Offsets are those of events and packets, and
 * "before" is in the order of the trace, also in a ring buffer that wrapped. The offset
 * CW_NO_ADDRESS searches backward from the end, or forward from the start.
 *
 * Reading goes on from the sync to the end of the capture, on the caller's thread. Other sources
 * join at their next syncs. Totals, findings and progress start again, and so does ITM's time. The
 * decoded code stays warm.
 *
 * Fails with CW_ERROR_ARGUMENT for a stream or a described capture, in the counting modes, and with
 * a selection that depends on earlier trace: "last", "time", or a filter that starts or stops.
 * After any other failure the decoder can only be freed. */
CW_API cw_status cw_decoder_seek(cw_decoder *decoder, size_t source, uint64_t offset,
                                 cw_seek_direction direction, uint64_t *sync);

#endif
