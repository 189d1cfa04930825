#include "capture/ring/stop.h"

#include "frame/demultiplexer.h"

enum {
    NULL_ID_BYTE = NULL_ID << 1 | 1,
    AUXILIARY_BYTE = FRAME_SIZE - 1,
    LEAST_PADDING = 3, /* bytes, with the ID; one changed byte can pass for less */
    WORD_SIZE = 4,
    SHORT_SYNC_ZEROS = 5, /* ETMv3 and PTM */
    LONG_SYNC_ZEROS = 11,
    BLOCK_SIZE = 1 << 16,
};

/* How many of a frame's last bytes are the null ID and zeros. */
static unsigned padding_in(const uint8_t *frame)
{
    for (int at = AUXILIARY_BYTE - 1; at >= 0; at -= 2) {
        /* The byte after an ID may still belong to the ID before. */
        bool is_delayed = frame[at] == NULL_ID_BYTE && bit(frame[AUXILIARY_BYTE], at / 2);
        if (at + 1 < AUXILIARY_BYTE && frame[at + 1] && !is_delayed)
            return 0;
        if (frame[at])
            return frame[at] == NULL_ID_BYTE ? AUXILIARY_BYTE - at : 0;
    }
    return 0;
}

static bool is_empty(const uint8_t *frame)
{
    return !((load(frame, 8) & ~(uint64_t)NULL_ID_BYTE) | load(frame + 8, 8));
}

static bool has_data_before_id(const uint8_t *frame)
{
    for (unsigned at = 0; at < AUXILIARY_BYTE; at++)
        if (frame[at])
            return at % 2 || !(frame[at] & 1);
    return false;
}

static void add_stop(struct stops *stops, struct formatter_stop stop)
{
    if (stops->count == MOST_STOPS) {
        stops->are_common = true;
        stops->count = 0;
        for (size_t i = 0; i < MOST_STOPS; i++)
            if (stops->list[i].precedes_stray_data)
                stops->list[stops->count++] = stops->list[i];
    }
    if (stops->count < MOST_STOPS && (stop.precedes_stray_data || !stops->are_common))
        stops->list[stops->count++] = stop;
}

/* The stop sequence that the bytes so far may be part of. */
struct pending {
    uint64_t start;
    uint64_t size; /* in bytes of padding; 0 for none */
};

static void search_frames(const uint8_t *bytes, struct stretch block, struct pending *pending,
                          struct stops *stops)
{
    for (size_t at = 0; at + FRAME_SIZE <= block.size; at += FRAME_SIZE) {
        const uint8_t *frame = bytes + at;
        if (pending->size && is_empty(frame)) {
            pending->size += AUXILIARY_BYTE;
            continue;
        }
        if (pending->size >= LEAST_PADDING)
            add_stop(stops, (struct formatter_stop){pending->start, block.position + at,
                                                    has_data_before_id(frame)});
        *pending = (struct pending){block.position + at,
                                    frame[AUXILIARY_BYTE - 1] > 1 ? 0 : padding_in(frame)};
    }
}

/* An ETB writes a whole word of zeros at least (DDI 0314H, 9.6.3). A TMC may write less, which
 * cannot be told from trace. */
static void search_bare(const uint8_t *bytes, struct stretch block, struct pending *pending,
                        struct stops *stops)
{
    for (size_t at = 0; at < block.size;) {
        if (!pending->size) {
            const uint8_t *one = memchr(bytes + at, 1, block.size - at);
            if (!one)
                return;
            at = (size_t)(one - bytes);
            *pending = (struct pending){block.position + at++, 1};
        } else if (!bytes[at]) {
            pending->size++;
            at++;
        } else {
            uint64_t end = (block.position + at) / WORD_SIZE * WORD_SIZE;
            uint64_t zeros = pending->size - 1;
            bool is_sync =
                bytes[at] == 0x80 && (zeros == SHORT_SYNC_ZEROS || zeros >= LONG_SYNC_ZEROS);
            if (end > pending->start + WORD_SIZE && !is_sync)
                add_stop(stops, (struct formatter_stop){pending->start, end, false});
            pending->size = 0;
        }
    }
}

void find_stops(const struct dump *dump, cw_framing framing, struct stretch stretch,
                struct stops *stops)
{
    uint8_t bytes[BLOCK_SIZE];
    struct pending pending = {0};
    uint64_t end = stretch.position + stretch.size;
    for (struct stretch block = {stretch.position, 1}; block.position < end && block.size;
         block.position += block.size) {
        block.size =
            dump_read(dump, block.position, bytes, MIN(sizeof bytes, end - block.position));
        (framing == CW_FRAMING_BARE ? search_bare : search_frames)(bytes, block, &pending, stops);
    }
}

bool frames_end_padded(const struct dump *dump, uint64_t first_frame)
{
    uint8_t frame[FRAME_SIZE];
    uint64_t count = (dump->size - MIN(first_frame, dump->size)) / FRAME_SIZE;
    return count &&
           dump_read(dump, first_frame + (count - 1) * FRAME_SIZE, frame, FRAME_SIZE) ==
               FRAME_SIZE &&
           (is_empty(frame) || padding_in(frame) >= LEAST_PADDING);
}

uint64_t trailing_zeros(const struct dump *dump)
{
    uint8_t bytes[BLOCK_SIZE / 16];
    uint64_t end = dump->size;
    for (size_t left = 0; end && !left;) {
        size_t size = MIN(sizeof bytes, end);
        if (dump_read(dump, end - size, bytes, size) != size)
            break;
        for (left = size; left && !bytes[left - 1];)
            left--;
        end -= size - left;
    }
    return dump->size - end;
}
