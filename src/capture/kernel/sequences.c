#include "capture/kernel/sequences.h"

#include "capture/builder.h"
#include "capture/kernel/kaslr.h"
#include "pipeline/pipeline.h"
#include "protocol/etm4/packet.h"

enum {
    WINDOW = 64 << 10, /* a multiple of every kind of frame */
    SAMPLE_WINDOWS = 256,
};

struct sequence_reader {
    const cw_capture *capture;
    sequence_visitor *visit;
    void *visitor;
    struct pipeline *pipeline;
    struct source_options options;
    struct atom_sequence *sequences; /* by source; with no start, none is open */
    uint8_t bytes[WINDOW];
};

static void end_sequence(struct sequence_reader *reader, struct atom_sequence *sequence,
                         enum sequence_end ending, uint64_t end)
{
    sequence->ending = sequence->atom_count < SEQUENCE_ATOMS ? ending : ENDS_UNSEEN;
    sequence->end = end;
    if (sequence->start)
        reader->visit(reader->visitor, sequence);
    if (!sequence->start || sequence->ending == ENDS_UNSEEN)
        sequence->returns.count = 0;
    memset(sequence->atoms, 0, (sequence->atom_count + 63) / 64 * sizeof *sequence->atoms);
    sequence->start = sequence->atom_count = 0;
}

static void add_atoms(struct atom_sequence *sequence, uint32_t atoms)
{
    if (!sequence->start)
        sequence->returns.count = 0;
    for (; sequence->start && atoms > 1 && sequence->atom_count < SEQUENCE_ATOMS; atoms >>= 1) {
        sequence->atoms[sequence->atom_count / 64] |= (uint64_t)(atoms & 1)
                                                      << sequence->atom_count % 64;
        sequence->atom_count++;
    }
}

/* A path that was speculated and then cancelled is still a path through the code, so sequences need
 * not wait to be committed. */
static void take_packet(void *self, const struct parsed_packet *parsed)
{
    struct sequence_reader *reader = self;
    struct atom_sequence *sequence = &reader->sequences[parsed->source];
    const struct etm4_packet *packet = parsed->fields;
    switch (packet ? packet->kind : ETM4_BAD) {
    case ETM4_ATOM:
        add_atoms(sequence, packet->atoms);
        break;
    case ETM4_ADDRESS:
    case ETM4_ADDRESS_WITH_CONTEXT:
        if (sequence->start)
            end_sequence(reader, sequence, ENDS_AT_ADDRESS, packet->location);
        sequence->start = packet->location >= LOWEST_KERNEL_ADDRESS ? packet->location : 0;
        break;
    case ETM4_EXCEPTION:
        end_sequence(reader, sequence,
                     !packet->has_address          ? ENDS_UNSEEN
                     : packet->exception.at_target ? ENDS_AT_ADDRESS
                                                   : ENDS_AT_EXCEPTION,
                     packet->location);
        break;
    case ETM4_ALIGNMENT_SYNC:
    case ETM4_COMMIT:
    case ETM4_CONTEXT:
    case ETM4_CYCLE_COUNT:
    case ETM4_EVENT:
    case ETM4_EXCEPTION_RETURN:
    case ETM4_IGNORE:
    case ETM4_INSTRUMENTATION:
    case ETM4_TIMESTAMP:
    case ETM4_TIMESTAMP_MARKER:
        break;
    default:
        end_sequence(reader, sequence, ENDS_UNSEEN, 0);
    }
}

static void start_buffer(struct sequence_reader *reader, const cw_buffer *buffer, uint64_t position)
{
    pipeline_start(reader->pipeline, buffer->framing, position, buffer);
    for (unsigned i = buffer->first_source; i - buffer->first_source < buffer->source_count; i++) {
        const cw_source *source = cw_capture_source(reader->capture, i);
        if (source->protocol != CW_PROTOCOL_ETM4 && source->protocol != CW_PROTOCOL_ETE)
            continue;
        struct etm4_unit unit = etm4_unit_of(source);
        end_sequence(reader, &reader->sequences[i], ENDS_UNSEEN, 0);
        reader->sequences[i].has_return_stack = unit.has_return_stack;
        reader->sequences[i].waits_are_waypoints = unit.waits_are_p0;
        pipeline_route(reader->pipeline, i, source, &reader->options);
    }
}

static cw_status read_window(struct sequence_reader *reader, size_t buffer, uint64_t position,
                             uint64_t total)
{
    size_t size = MIN(WINDOW, total - position);
    cw_status status = capture_peek(reader->capture, buffer, position, reader->bytes, &size);
    if (status)
        return status;
    pipeline_feed(reader->pipeline, reader->bytes, size, position);
    if (position + size == total)
        pipeline_finish(reader->pipeline);
    for (cw_event gaps[16]; pipeline_read(reader->pipeline, gaps, COUNT_OF(gaps));)
        continue;
    return CW_OK;
}

/* Nothing of a stream has been taken yet. */
static uint64_t visible_size(const cw_capture *capture, size_t buffer)
{
    const struct extent *stream = capture_stream_of(capture, buffer);
    uint64_t size = capture->buffers.items[buffer].description.size;
    if (stream && !stream->file->taken)
        return stream->file->ahead.count - MIN(stream->offset, stream->file->ahead.count);
    return size == SIZE_OF_STREAM ? 0 : size;
}

static cw_status read_sample(struct sequence_reader *reader)
{
    const cw_capture *capture = reader->capture;
    uint64_t total = 0, passed = 0, taken = 0;
    for (size_t i = 0; i < capture->buffers.count; i++)
        total += visible_size(capture, i);
    double share = (double)SAMPLE_WINDOWS * WINDOW / (double)MAX(total, 1);

    cw_status status = CW_OK;
    for (size_t i = 0; i < capture->buffers.count; i++) {
        uint64_t size = visible_size(capture, i);
        bool follows = false;
        for (uint64_t at = 0; !status && at < size; at += WINDOW) {
            bool is_taken = (double)taken <= share * (double)passed;
            passed += MIN(WINDOW, size - at);
            if (is_taken && !follows)
                start_buffer(reader, cw_capture_buffer(capture, i), at);
            if ((follows = is_taken)) {
                status = read_window(reader, i, at, size);
                taken += MIN(WINDOW, size - at);
            }
        }
    }
    for (size_t i = 0; i < capture->sources.count; i++)
        end_sequence(reader, &reader->sequences[i], ENDS_UNSEEN, 0);
    return status;
}

cw_status sequences_visit(const cw_capture *capture, sequence_visitor *visit, void *self)
{
    struct sequence_reader *reader = malloc(sizeof *reader);
    struct code_cache *cache = code_cache_new(capture_code_provider(capture), CW_DECODE_EVENTS);
    struct pipeline *pipeline = cache ? pipeline_new(cache) : NULL;
    struct atom_sequence *sequences = calloc(capture->sources.count + 1, sizeof *sequences);
    cw_status status = CW_ERROR_MEMORY;
    if (reader && pipeline && sequences) {
        *reader = (struct sequence_reader){
            capture,
            visit,
            self,
            pipeline,
            .options = {.monitor = take_packet, .monitor_self = reader, .packets_only = true},
            .sequences = sequences};
        status = read_sample(reader);
    }
    free(sequences);
    pipeline_free(pipeline);
    code_cache_free(cache);
    free(reader);
    return status;
}
