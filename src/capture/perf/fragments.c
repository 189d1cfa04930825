/* AUX records say where in a ring each fragment is; AUXTRACE records hold what perf copied from
 * the ring. Either may be there without the other. */
#include "capture/perf/fragments.h"

#include <inttypes.h>
#include <stdlib.h>

#include "protocol/architecture.h"

enum {
    FRAME_SIZE = 16,
    CHUNK_ALIGNMENT = 8,
    /* AUX records do not overlap, so their sum is far below this many times what the file holds. */
    OVERLAP_LIMIT = 16,
    RECORD_COST = 64, /* in bytes of trace */
};

#define BARRIER_HALF UINT64_C(0x7fffffff7fffffff)

static const char BUFFER_FULL[] = "the kernel's buffer was full";

static uint64_t end_of(const struct aux_chunk *chunk)
{
    return chunk->position + chunk->bytes.size;
}

static int compare_chunks(const void *left, const void *right)
{
    const struct aux_chunk *a = left, *b = right;
    if (a->ring != b->ring)
        return COMPARE(a->ring, b->ring);
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : COMPARE(a->bytes.shown_offset, b->bytes.shown_offset);
}

/* A chunk's size includes padding, and snapshots overlap; the later chunk has the true bytes. */
static void order_chunks(struct recording *recording)
{
    ARRAY_SORT(recording->chunks, compare_chunks);
    for (size_t i = 0; i + 1 < recording->chunks.count; i++) {
        struct aux_chunk *chunk = &recording->chunks.items[i];
        if (chunk[1].ring == chunk->ring)
            chunk->bytes.size = MIN(chunk->bytes.size, chunk[1].position - chunk->position);
    }
}

/* The index of the first chunk that ends after a position in a ring, or is of a later ring. */
static size_t seek_chunk(const struct recording *recording, uint64_t ring, uint64_t position)
{
    const struct aux_chunk *chunks = recording->chunks.items;
    return BISECT(i, 0, recording->chunks.count,
                  chunks[i].ring < ring ||
                      (chunks[i].ring == ring && end_of(&chunks[i]) <= position));
}

static uint64_t ring_of(const struct assembly *assembly, const struct fragment *fragment)
{
    return assembly->is_per_thread ? ring_of_thread(fragment->tid) : ring_of_cpu(fragment->cpu);
}

static bool is_bare(const struct fragment *fragment)
{
    return (fragment->flags & PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK) ==
           PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
}

/* Adds a fragment for what each ring's chunks hold beyond its last AUX record. That record may be
 * lost or beyond a cut; otherwise such bytes are only padding. */
static bool adopt_orphans(struct assembly *assembly)
{
    struct recording *recording = assembly->recording;
    struct map latest = {0}; /* a ring to one more than the index of its last fragment */
    bool done = true;
    for (size_t i = 0; done && i < recording->fragments.count; i++) {
        uint64_t *number = map_get(&latest, ring_of(assembly, &recording->fragments.items[i]), 0);
        if ((done = number))
            *number = i + 1;
    }
    for (size_t i = 0; done && i < recording->chunks.count; i++) {
        const struct aux_chunk *chunk = &recording->chunks.items[i];
        const uint64_t *number = map_find(&latest, chunk->ring, 0);
        struct fragment last = {.cpu = UNKNOWN, .tid = UNKNOWN};
        if (number)
            last = recording->fragments.items[*number - 1];
        else if (source_true_protocol(&recording->units.items[0].source) == CW_PROTOCOL_ETE)
            last.flags = PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
        uint64_t position = MAX(chunk->position, last.position + last.size);
        if (end_of(chunk) < FRAME_SIZE || position > end_of(chunk) - FRAME_SIZE ||
            (number && !recording->damage && !recording->lost_records))
            continue;
        struct fragment orphan = {
            .position = position,
            .size = end_of(chunk) - position,
            .start_time = last.end_time,
            .end_time = UINT64_MAX,
            .cpu = assembly->is_per_thread ? last.cpu : (int32_t)chunk->ring,
            .tid = assembly->is_per_thread ? (int32_t)chunk->ring : UNKNOWN,
            .flags = last.flags & PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK,
            .sequence = (uint32_t)i,
        };
        done = ARRAY_PUSH(recording->fragments, orphan);
    }
    map_free(&latest);
    return done;
}

static int compare_fragments(const void *left, const void *right)
{
    const struct fragment *a = left, *b = right;
    return a->end_time != b->end_time ? COMPARE(a->end_time, b->end_time)
                                      : COMPARE(a->sequence, b->sequence);
}

/* `loss` is what came before it, or NULL. A buffer of no bytes is for the fragment's own source
 * alone. */
static cw_status add_buffer(struct assembly *assembly, const struct fragment *fragment,
                            const char *loss, bool is_empty)
{
    struct cpu_route route = routes_find(&assembly->routes, fragment->cpu);
    bool is_alone = is_empty || is_bare(fragment);
    cw_buffer buffer = {
        .name = "AUX",
        .framing = is_bare(fragment) ? CW_FRAMING_BARE : CW_FRAMING_FRAMES,
        .first_source = is_alone ? route.own : route.first,
        .source_count = is_alone ? 1 : route.count,
    };
    /* When all threads are traced, a record names only the one that happened to stop the trace. */
    bool knows_thread = assembly->is_per_thread || !assembly->recording->is_cpu_wide;
    struct buffer_time buffer_time = {fragment->start_time, fragment->end_time,
                                      knows_thread ? fragment->tid : UNKNOWN};
    if (!ARRAY_PUSH(assembly->timeline->buffer_times, buffer_time))
        return capture_out_of_memory(assembly->capture);
    cw_capture *capture = assembly->capture;
    cw_status status = capture_add_buffer(capture, buffer, loss);
    if (status == CW_OK && (unsigned)(route.own - buffer.first_source) < buffer.source_count)
        capture->buffers.items[capture->buffers.count - 1].recorder =
            route.own - buffer.first_source;
    return status;
}

static cw_status add_loss(struct assembly *assembly, const struct fragment *fragment,
                          const char *loss)
{
    cw_capture *capture = assembly->capture;
    struct extent place = {capture->files.items[0], 0, 0, 0};
    if (capture->extents.count) {
        const struct extent *last = &capture->extents.items[capture->extents.count - 1];
        place.shown_offset = last->shown_offset + last->size;
    }
    cw_status status = add_buffer(assembly, fragment, loss, true);
    return status ? status : capture_extend_buffer(capture, place);
}

static cw_status add_absence(struct assembly *assembly, const struct fragment *fragment,
                             uint64_t size)
{
    if (fragment->flags & PERF_AUX_FLAG_OVERWRITE)
        return add_loss(assembly, fragment, "trace was overwritten before a snapshot was taken");
    assembly->absent_bytes += size;
    return add_loss(assembly, fragment, "the file lacks trace that the kernel recorded");
}

/* An ETR, ETF or ETB that fills goes on over its oldest trace, so the loss precedes the fragment.
 * A TRBE stops, and loses what follows. */
static bool has_wrapped(const struct fragment *fragment)
{
    return fragment->flags & PERF_AUX_FLAG_TRUNCATED && fragment->size && !is_bare(fragment);
}

/* The driver may mark a wrap in the trace too, with a barrier in place of the first frame. */
static struct extent without_barrier(struct extent bytes)
{
    uint8_t frame[FRAME_SIZE];
    size_t size;
    if (bytes.size < FRAME_SIZE ||
        file_read(bytes.file, bytes.offset, frame, FRAME_SIZE, &size) != CW_OK ||
        size < FRAME_SIZE || load(frame, 8) != BARRIER_HALF || load(frame + 8, 8) != BARRIER_HALF)
        return bytes;
    return (struct extent){bytes.file, bytes.offset + FRAME_SIZE, bytes.size - FRAME_SIZE,
                           bytes.shown_offset + FRAME_SIZE};
}

/* Adds a buffer for each stretch of a fragment that the file has, and a loss for each other. */
static cw_status add_fragment(struct assembly *assembly, const struct fragment *fragment)
{
    const struct recording *recording = assembly->recording;
    uint64_t ring = ring_of(assembly, fragment);
    uint64_t position = fragment->position, end = position + fragment->size;
    cw_status status = CW_OK;
    bool is_open = false;
    for (size_t i = seek_chunk(recording, ring, position); !status && i < recording->chunks.count;
         i++) {
        const struct aux_chunk *chunk = &recording->chunks.items[i];
        if (position == end || chunk->ring != ring || chunk->position >= end)
            break;
        uint64_t start = MAX(position, chunk->position), stop = MIN(end, end_of(chunk));
        uint64_t cost = RECORD_COST + stop - MIN(start, stop);
        if (cost > assembly->allowance)
            return capture_fail(assembly->capture, CW_ERROR_FORMAT,
                                "the recording is damaged: its AUX records name the same trace "
                                "over and over");
        assembly->allowance -= cost;
        if (start > position && !is_bare(fragment))
            start += MIN((fragment->position - start) % FRAME_SIZE, stop - start);
        if (start >= stop)
            continue;
        if (start > position)
            status = add_absence(assembly, fragment, start - position);
        bool follows_wrap = start == fragment->position && has_wrapped(fragment);
        if (!status && (start > position || !is_open))
            status = add_buffer(assembly, fragment, follows_wrap ? BUFFER_FULL : NULL, false);
        uint64_t skipped = start - chunk->position;
        struct extent bytes = {chunk->bytes.file, chunk->bytes.offset + skipped, stop - start,
                               chunk->bytes.shown_offset + skipped};
        if (!status)
            status = capture_extend_buffer(assembly->capture,
                                           follows_wrap ? without_barrier(bytes) : bytes);
        is_open = true;
        position = stop;
    }
    if (!status && position < end)
        status = add_absence(assembly, fragment, end - position);
    if (status || !(fragment->flags & AUX_FLAGS_OF_LOSS))
        return status;
    assembly->losses++;
    return has_wrapped(fragment) ? CW_OK : add_loss(assembly, fragment, BUFFER_FULL);
}

/* Where the records were cut off, any CPU may have gone on, though it would look idle. */
static cw_status add_cuts(struct assembly *assembly)
{
    cw_capture *capture = assembly->capture;
    size_t buffer_count = capture->buffers.count;
    size_t *latest = calloc(capture->sources.count, sizeof *latest); /* one more than an index */
    if (!latest)
        return capture_out_of_memory(capture);
    for (size_t i = 0; i < buffer_count; i++)
        latest[capture_buffer_recorder(capture, i)] = i + 1;
    cw_status status = CW_OK;
    for (size_t i = assembly->routes.first; !status && i < capture->sources.count; i++) {
        struct fragment rest = {
            .end_time = UINT64_MAX, .cpu = capture->sources.items[i].cpu, .tid = UNKNOWN};
        if (latest[i]) {
            const struct buffer_time *buffer_time =
                &assembly->timeline->buffer_times.items[latest[i] - 1];
            if (!capture->buffers.items[latest[i] - 1].description.size)
                continue;
            rest.start_time = buffer_time->end_time == UINT64_MAX ? buffer_time->start_time
                                                                  : buffer_time->end_time;
        }
        status = add_loss(assembly, &rest, "the recording ends early");
    }
    free(latest);
    return status;
}

static cw_status note_losses(const struct assembly *assembly)
{
    cw_status status = CW_OK;
    if (assembly->losses)
        status = capture_note(assembly->capture, "aux-full",
                              "Record with a larger buffer (perf record -m,256M; simpleperf record "
                              "--aux-buffer-size), or trace less with an address filter.",
                              "The kernel's trace buffer filled %" PRIu64
                              " %s, and trace was lost each time.",
                              assembly->losses, assembly->losses == 1 ? "time" : "times");
    if (!status && assembly->absent_bytes && !assembly->recording->damage)
        status =
            capture_note(assembly->capture, "aux-missing",
                         "The recorder fell behind. Record to a faster disk, give simpleperf a "
                         "larger --user-buffer-size, or trace less with an address filter.",
                         "The kernel recorded %" PRIu64 " bytes of trace that the file lacks.",
                         assembly->absent_bytes);
    return status;
}

/* In snapshot mode a later chunk may always have more of a fragment. */
static bool has_arrived(const struct assembly *assembly, const struct fragment *fragment)
{
    const struct recording *recording = assembly->recording;
    if (!fragment->size || fragment->flags & PERF_AUX_FLAG_OVERWRITE)
        return !fragment->size;
    uint64_t ring = ring_of(assembly, fragment);
    size_t i = seek_chunk(recording, ring, fragment->position + fragment->size - 1);
    return i < recording->chunks.count && recording->chunks.items[i].ring == ring;
}

/* How many fragments, which are in order, can be decoded now. */
static size_t count_settled(const struct assembly *assembly)
{
    struct recording *recording = assembly->recording;
    const struct fragment *fragments = recording->fragments.items;
    for (size_t i = 0; !recording->is_whole && i < recording->fragments.count &&
                       fragments[i].end_time <= recording->settled_time;
         i++) {
        if (has_arrived(assembly, &fragments[i]))
            continue;
        if (!fragments[i].end_time)
            return 0;
        recording->settled_time = fragments[i].end_time - 1;
    }
    return BISECT(i, 0, recording->fragments.count,
                  fragments[i].end_time <= recording->settled_time);
}

/* Of the first `count` fragments, each ring keeps only an empty one that says how far it has been
 * used. False if out of memory. */
static bool drop_settled(struct assembly *assembly, size_t count)
{
    struct recording *recording = assembly->recording;
    struct fragment *fragments = recording->fragments.items;
    struct map marks = {0}; /* a ring to one more than the index of that fragment */
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct fragment mark = fragments[i];
        mark.position += mark.size;
        mark.size = 0;
        mark.flags &= PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK;
        uint64_t *number = map_get(&marks, ring_of(assembly, &mark), 0);
        if (!number) {
            map_free(&marks);
            return false;
        }
        if (!*number)
            *number = ++kept;
        fragments[*number - 1] = mark;
    }
    for (size_t i = count; i < recording->fragments.count; i++)
        fragments[kept++] = fragments[i];
    recording->fragments.count = kept;

    kept = 0;
    for (size_t i = 0; i < recording->chunks.count; i++) {
        const struct aux_chunk *chunk = &recording->chunks.items[i];
        const uint64_t *number = map_find(&marks, chunk->ring, 0);
        if (!number || end_of(chunk) >= fragments[*number - 1].position + CHUNK_ALIGNMENT)
            recording->chunks.items[kept++] = *chunk;
    }
    recording->chunks.count = kept;
    map_free(&marks);
    return true;
}

cw_status fragments_add_buffers(struct assembly *assembly)
{
    cw_capture *capture = assembly->capture;
    struct recording *recording = assembly->recording;
    capture->buffers.count = capture->extents.count = assembly->timeline->buffer_times.count = 0;
    order_chunks(recording);
    assembly->is_per_thread |=
        recording->chunks.count && recording->chunks.items[0].ring >= ring_of_thread(0);
    assembly->timeline->is_per_thread = assembly->is_per_thread;
    /* A thread's own ring is in order already, whichever CPUs it ran on. */
    capture->input.has_parallel_buffers &= !assembly->is_per_thread;
    cw_status status = !recording->is_whole || adopt_orphans(assembly)
                           ? units_add_sources(&assembly->routes, capture, recording)
                           : capture_out_of_memory(capture);
    ARRAY_SORT(recording->fragments, compare_fragments);
    assembly->allowance = RECORD_COST * (recording->fragments.count + recording->chunks.count);
    for (size_t i = 0; i < recording->chunks.count; i++)
        assembly->allowance += recording->chunks.items[i].bytes.size;
    assembly->allowance *= OVERLAP_LIMIT;
    size_t count = count_settled(assembly);
    for (size_t i = 0; !status && i < count; i++)
        status = add_fragment(assembly, &recording->fragments.items[i]);
    if (status)
        return status;
    if (!recording->is_whole)
        return drop_settled(assembly, count) ? CW_OK : capture_out_of_memory(capture);
    if (recording->lacks_records && !assembly->is_per_thread && capture->sources.count > 1)
        status = add_cuts(assembly);
    return status ? status : note_losses(assembly);
}
