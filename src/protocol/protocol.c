/* What the protocols share: their table, and finding and losing synchronisation. */
#include "protocol/protocol.h"

#include "protocol/armv7/armv7.h"
#include "protocol/etm4/etm4.h"
#include "protocol/itm/itm.h"
#include "protocol/mtb/mtb.h"
#include "protocol/stm/stm.h"

const struct protocol *protocol_for(cw_protocol name)
{
    static const struct protocol *const protocols[CW_PROTOCOL_COUNT] = {
        [CW_PROTOCOL_ETM4] = &etm4_protocol, [CW_PROTOCOL_ETE] = &etm4_protocol,
        [CW_PROTOCOL_ETM3] = &etm3_protocol, [CW_PROTOCOL_PTM] = &ptm_protocol,
        [CW_PROTOCOL_STM] = &stm_protocol,   [CW_PROTOCOL_ITM] = &itm_protocol,
        [CW_PROTOCOL_MTB] = &mtb_protocol,
    };
    return protocols[name];
}

void source_skip(struct source *source, size_t size)
{
    if (!size)
        return;
    if (source->loss == NO_LOSS) {
        source->emitter.stamp.offset = stream_offset(source->stream, source->stream->next);
        source_lose_sync(source, CW_GAP_NO_SYNC, "trace before the first synchronisation");
    }
    source->emitter.totals->losses[source->loss].bytes += size;
    source_consume(source, NULL, size);
}

/* A sync may have more zeros than it needs, so those at the very start are not lost trace. */
static void pass_leading_zeros(struct source *source, size_t kept)
{
    const struct stream *stream = source->stream;
    uint32_t end = stream->next;
    while (end < source->limit && !stream->bytes[end])
        end++;
    if (end - stream->next > kept)
        source_consume(source, NULL, end - stream->next - kept);
}

bool source_seek_sync(struct source *source, size_t zeros)
{
    struct stream *stream = source->stream;
    if (source->loss == NO_LOSS)
        pass_leading_zeros(source, zeros);
    const uint8_t *start = stream->bytes + stream->next, *end = stream->bytes + source->limit;
    const uint8_t *mark = start;
    size_t run;
    do {
        const uint8_t *found = memchr(mark, 0x80, end - mark);
        mark = found ? found : end;
        for (run = 0; run < zeros && mark - run > start && !*(mark - run - 1);)
            run++;
    } while (mark < end && run < zeros && ++mark);

    /* Zeros at the very end may be the start of a sync. */
    source_skip(source, mark - run - start);
    source->synchronised = mark < end;
    return source->synchronised;
}

void source_lose_sync(struct source *source, cw_gap_reason reason, const char *detail)
{
    emit_gap(&source->emitter, reason, CW_NO_ADDRESS, detail);
    source->synchronised = false;
    source->loss = reason;
}

void packet_describe(const struct parsed_packet *parsed, cw_packet *packet)
{
    packet->offset = parsed->offset;
    packet->source = parsed->source;
    packet->id = parsed->description->id;
    packet->size = (uint8_t)MIN(parsed->size, CW_PACKET_MAX_BYTES);
    packet->field_count = 0;
    memcpy(packet->bytes, parsed->bytes, packet->size);
    protocol_for(parsed->description->protocol)->describe(parsed, packet);
}

void packet_add_exception(cw_packet *packet, const cw_exception *exception)
{
    packet_add(packet, "number", CW_FIELD_DECIMAL, exception->number);
    packet_add_text(packet, "exception", exception->name);
    packet_add_number(packet, "interrupt", exception->interrupt, exception->interrupt >= 0);
    packet_add_number(packet, "at_target", 1, exception->flags & CW_EXCEPTION_AT_TARGET);
    packet_add_number(packet, "fault_pending", 1, exception->flags & CW_EXCEPTION_FAULT_PENDING);
}
