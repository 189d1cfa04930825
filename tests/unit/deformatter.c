/* The deformatter, against the manual's example and a plain reading of the whole buffer. */
#include <corewalk/corewalk.h>

#include "frame/deformatter.h"
#include "support/testing.h"

enum {
    CAPACITY = 100000,
    SEAM = 0xff, /* in place of an ID */
    BASE = 1000,
};

static const uint8_t sync_bytes[16] = "\xff\xff\xff\x7f\xff\xff\xff\x7f"
                                      "\xff\xff\xff\x7f\xff\xff\xff\x7f";

/* Each byte or seam as offset << 16 | ID << 8 | value. */
struct result {
    size_t count, left_over;
    uint64_t items[CAPACITY];
};

struct buffer {
    size_t size;
    uint8_t bytes[CAPACITY];
};

static struct result actual, expected;
static struct buffer buffer;

static void note(struct result *result, uint64_t offset, uint8_t id, uint8_t value)
{
    result->items[result->count++] = offset << 16 | (unsigned)id << 8 | value;
}

static void note_chunk(struct deformatter *deformatter, const struct chunk *chunk)
{
    for (size_t i = 0; i < chunk->run_count; i++) {
        struct run run = chunk->runs[i];
        struct stream *stream = deformatter_stream(deformatter, run.id);
        assert_true(stream->next < run.end && (i == 0 || chunk->runs[i - 1].id != run.id));
        for (; stream->next < run.end; stream->next++)
            note(&actual, stream_offset(stream, stream->next) - BASE, run.id,
                 stream->bytes[stream->next]);
    }
    if (chunk->seam)
        note(&actual, chunk->seam_offset - BASE, SEAM, 0);
}

static void deformat_with(struct deformatter *deformatter, cw_framing framing, size_t piece)
{
    struct chunk chunk;
    actual.count = 0;
    deformatter_start(deformatter, framing, 1);
    for (size_t at = 0; at < buffer.size;) {
        size_t end = MIN(buffer.size, at + piece);
        while (at < end) {
            at += deformatter_take(deformatter, buffer.bytes + at, end - at, BASE + at, &chunk);
            note_chunk(deformatter, &chunk);
        }
    }
    actual.left_over = deformatter_finish(deformatter, &chunk);
    note_chunk(deformatter, &chunk);
}

static void deformat(cw_framing framing, size_t piece)
{
    struct deformatter *deformatter = deformatter_new();
    deformat_with(deformatter, framing, piece);
    deformatter_free(deformatter);
}

static void assert_expected(void)
{
    assert_int_equal(actual.count, expected.count);
    assert_int_equal(actual.left_over, expected.left_over);
    assert_true(memcmp(actual.items, expected.items, actual.count * sizeof(uint64_t)) == 0);
}

static void assert_expected_in_any_pieces(cw_framing framing)
{
    static const size_t pieces[] = {1, 7, 16, 17, 1021, STREAM_CHUNK, CAPACITY};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        deformat(framing, pieces[i]);
        assert_expected();
    }
}

static void reset(void)
{
    buffer.size = expected.count = expected.left_over = 0;
}

static void put(const void *bytes, size_t size)
{
    memcpy(buffer.bytes + buffer.size, bytes, size);
    buffer.size += size;
}

static void expect_byte(uint8_t id, size_t offset, uint8_t value)
{
    if (id > 0 && id != 0x7b)
        note(&expected, offset, id, value);
}

/* Table D4-1, for the frame whose bytes lie at `offsets`. */
static void expect_frame(uint8_t *id, const size_t *offsets)
{
    for (unsigned i = 0; i < 16; i += 2) {
        uint8_t mixed = buffer.bytes[offsets[i]], old_id = *id;
        unsigned auxiliary = bit(buffer.bytes[offsets[15]], i / 2);
        if (mixed & 1)
            *id = mixed >> 1;
        else
            expect_byte(*id, offsets[i], mixed | auxiliary);
        if (i < 14)
            expect_byte(auxiliary ? old_id : *id, offsets[i + 1], buffer.bytes[offsets[i + 1]]);
    }
}

static void expect_frames(void)
{
    uint8_t id = 0;
    size_t at = 0, fill = SIZE_MAX;
    for (;;) {
        size_t rest = buffer.size - at;
        const uint8_t *barrier = memmem(buffer.bytes + at, MIN(rest, 31), sync_bytes, 16);
        if (barrier) {
            at = barrier - buffer.bytes + 16;
            note(&expected, at - 16, SEAM, 0);
            id = 0;
            fill = SIZE_MAX;
        } else if (rest >= 4 && memcmp(buffer.bytes + at, sync_bytes, 4) == 0) {
            at += 4;
        } else if (rest >= 16 && load(buffer.bytes + at, 8) == UINT64_MAX &&
                   load(buffer.bytes + at + 8, 8) == UINT64_MAX) {
            fill = id ? MIN(fill, at) : fill;
            at += 16;
        } else if (rest >= 16 && fill != SIZE_MAX) {
            note(&expected, fill, SEAM, 0);
            id = 0;
            fill = SIZE_MAX;
        } else if (rest >= 16) {
            size_t offsets[16];
            for (size_t i = 0; i < 16; i++)
                offsets[i] = at++;
            expect_frame(&id, offsets);
        } else {
            expected.left_over = rest;
            return;
        }
    }
}

/* Rich in the bytes that syncs are made of. One mixed-use byte in `rarity` is an ID. */
static void make_frame(uint64_t *seed, uint32_t rarity, uint8_t *frame)
{
    static const uint8_t ids[] = {0, 1, 2, 2, 0x10, 0x3f, 0x6f, 0x70, 0x7d};
    for (size_t i = 0; i < 16; i++) {
        frame[i] = random_below(seed, 2) ? sync_bytes[random_below(seed, 4)] : random_next(seed);
        if (i % 2 == 0)
            frame[i] = random_below(seed, rarity) ? frame[i] & 0xfe
                                                  : ids[random_below(seed, sizeof ids)] << 1 | 1;
    }
}

TEST(the_manuals_example_frame)
{
    reset();
    put("\x07\xaa\xa6\xa7\x2b\xa8\x54\x52\x52\x54\x07\xca\xc6\xc7\xc8\x1c", 16);
    static const uint64_t items[] = {0x103aa, 0x203a6, 0x303a7, 0x503a8, 0x61555, 0x71552,
                                     0x81553, 0x91554, 0xb03ca, 0xc03c6, 0xd03c7, 0xe03c8};
    memcpy(expected.items, items, sizeof items);
    expected.count = COUNT_OF(items);
    assert_expected_in_any_pieces(CW_FRAMING_FRAMES);
}

TEST(frames_among_barriers_at_any_offset)
{
    for (uint64_t round = 0; round < 12; round++) {
        uint64_t seed = round;
        reset();
        while (buffer.size < 40000) {
            uint8_t frame[16];
            make_frame(&seed, 1 + round * round, frame);
            bool cut = round % 3 && !random_below(&seed, round % 3 == 1 ? 8 : 1200);
            put(frame, cut ? random_below(&seed, 17) : 16);
            if (cut)
                put(sync_bytes, random_below(&seed, 4) ? 16 : random_below(&seed, 16));
        }
        put(sync_bytes, round);
        expect_frames();
        assert_expected_in_any_pieces(CW_FRAMING_FRAMES);
    }
}

TEST(an_id_change_in_every_lane_fills_no_table)
{
    reset();
    while (buffer.size < 3 * (size_t)STREAM_CHUNK)
        put("\x03\x11\x05\x22\x03\x33\x05\x44\x03\x55\x05\x66\x03\x77\x05\xff", 16);
    expect_frames();
    assert_expected_in_any_pieces(CW_FRAMING_FRAMES);
}

TEST(a_short_last_frame_is_left_over)
{
    reset();
    put("\x21\0\0\0\0\0\0\0\0\0\0\0\x80\x01\0\0", 16);
    put("\4\4\4\4\4\4\4\4\4\4\4\4\4\4\4\0\4\4\4\4\4\4\4\4", 24);
    deformat(CW_FRAMING_FRAMES, CAPACITY);
    assert_int_equal(actual.count, 14 + 15);
    assert_int_equal(actual.left_over, 8);
}

TEST(half_syncs_inside_a_frame_and_before_a_full_sync)
{
    reset();
    put("\xff\xff\xff\x7f\x21\0\0\0\0\0\0\0\0\0\0\0\x80\x01\0\0", 20);
    put("\xff\x7f\4\4\4\4\xff\x7f\4\4\4\4\4\4\4\4\4\4\4\0", 20);
    put("\xff\x7f\xff\xff\xff\x7f\4\4\4\4\4\4\4\4\4\4\4\4\4\4\4\0", 22);
    deformat(CW_FRAMING_TPIU, CAPACITY);
    assert_int_equal(actual.count, 14 + 15 + 15);
    assert_int_equal(actual.left_over, 0);
}

/* Puts bytes as a port or a probe would, and returns the offset of the last. */
static size_t put_port(cw_framing framing, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (framing == CW_FRAMING_DSTREAM && buffer.size % 512 == 504)
            put(sync_bytes + 1, 8);
        put(bytes + i, 1);
    }
    return buffer.size - 1;
}

/* A frame among syncs. Now and then the capture loses its end. */
static void put_port_frame(cw_framing framing, uint64_t *seed, uint32_t calm, uint8_t *id)
{
    uint8_t frame[16];
    size_t offsets[16], size = random_below(seed, 20 * calm) ? 16 : 1 + random_below(seed, 14);
    make_frame(seed, calm, frame);
    for (size_t i = 0; i < size; i++) {
        while (i % 2 == 0 && !random_below(seed, 8 * calm))
            put_port(framing, sync_bytes + 2, 2);
        offsets[i] = put_port(framing, frame + i, 1);
    }
    if (size < 16) {
        note(&expected, put_port(framing, sync_bytes, 4), SEAM, 0);
        *id = 0;
        return;
    }
    expect_frame(id, offsets);
    while (!random_below(seed, 2 * calm))
        put_port(framing, sync_bytes, 4);
}

TEST(a_port_with_syncs_at_any_alignment)
{
    for (uint32_t round = 0; round < 10; round++) {
        cw_framing framing = round % 2 ? CW_FRAMING_DSTREAM : CW_FRAMING_TPIU;
        uint64_t seed = round;
        uint8_t id = 0;
        reset();
        put("\x03\x11\xff\x7f\x05\x22\xff\xff\x03\xff", round);
        put(sync_bytes, 4);
        while (buffer.size < 40000)
            put_port_frame(framing, &seed, 1 + round * round, &id);
        assert_expected_in_any_pieces(framing);
    }
}

TEST(any_bytes_give_one_result_in_any_pieces)
{
    for (cw_framing framing = 0; framing < CW_FRAMING_ORBFLOW; framing++) {
        uint64_t seed = framing;
        reset();
        while (buffer.size < 40000) {
            put(sync_bytes, random_below(&seed, 60) % 17 * !random_below(&seed, 6));
            put(&(uint64_t){random_next(&seed)}, 1 + random_below(&seed, 8));
        }
        deformat(framing, CAPACITY);
        assert_true(actual.count > 1000);
        expected = actual;
        assert_expected_in_any_pieces(framing);
    }
}

TEST(a_port_may_idle_for_long_inside_a_frame)
{
    reset();
    put("\xff\xff\xff\x7f\x03\x11", 6);
    while (buffer.size < 70000)
        put(sync_bytes + 2, 2);
    put("\2\2\2\2\2\2\2\2\2\2\2\2\2\0", 14);
    deformat(CW_FRAMING_TPIU, CAPACITY);
    assert_int_equal(actual.count, 14);
    assert_int_equal(actual.items[1] >> 16, 70000);
    expected = actual;
    assert_expected_in_any_pieces(CW_FRAMING_TPIU);
}

TEST(bare_bytes_keep_their_offsets_between_framed_buffers)
{
    struct deformatter *deformatter = deformatter_new();
    reset();
    while (buffer.size < 40000)
        put("\x03\x11\x22\x33\x44\x55\x66\x77", 8);
    for (size_t at = 0; at < buffer.size; at++)
        note(&expected, at, 1, buffer.bytes[at]);
    for (int round = 0; round < 2; round++) {
        deformat_with(deformatter, CW_FRAMING_BARE, CAPACITY);
        assert_expected();
        deformat_with(deformatter, CW_FRAMING_FRAMES, CAPACITY);
    }
    deformatter_free(deformatter);
}

TEST(deformatters_agree_once_both_know_the_id)
{
    static const uint8_t frames[3][16] = {{0x03}, {0x02}, {0x05}};
    struct deformatter *early = deformatter_new(), *late = deformatter_new();
    struct chunk chunk;
    deformatter_start(early, CW_FRAMING_FRAMES, 0);
    deformatter_start(late, CW_FRAMING_FRAMES, 0);
    for (size_t i = 0; i < 3; i++) {
        actual.count = 0;
        deformatter_take(early, frames[i], 16, 16 * i, &chunk);
        note_chunk(early, &chunk);
        if (i)
            deformatter_take(late, frames[i], 16, 16 * i, &chunk);
        assert_int_equal(deformatter_agree(early, late), i == 2);
    }
    deformatter_free(early);
    deformatter_free(late);
}

TEST(frames_of_all_ones_are_fill_and_within_trace_a_seam)
{
    for (uint64_t round = 0; round < 6; round++) {
        uint64_t seed = round;
        reset();
        while (buffer.size < 40000) {
            uint8_t frame[16];
            make_frame(&seed, 1 + round * round, frame);
            if (!random_below(&seed, 1 + round))
                memset(frame, 0xff, sizeof frame);
            put(frame, sizeof frame);
        }
        expect_frames();
        assert_expected_in_any_pieces(CW_FRAMING_FRAMES);
        assert_int_equal(actual.count == 0, round == 0);
    }
}

TEST(each_byte_with_the_trigger_id_is_an_event)
{
    /* Three triggers, a flush response, and a fourth trigger. */
    static const uint8_t frame[16] = {0xfb, 0x00, 0x10, 0x21, 0xf7, 0x00, 0xfb, 0x05, 0x01};
    static const uint8_t offsets[] = {1, 2, 3, 7};
    cw_capture *capture = cw_capture_new();
    cw_source source = {.protocol = CW_PROTOCOL_ETM4, .id = 0x10};
    cw_decoder *decoder = NULL;
    assert_int_equal(cw_capture_describe(capture, CW_FRAMING_FRAMES, &source, 1), CW_OK);
    assert_int_equal(cw_decoder_new(capture, &(cw_decoder_options){0}, &decoder), CW_OK);
    assert_int_equal(cw_decoder_feed(decoder, frame, sizeof frame), CW_OK);
    cw_decoder_finish(decoder);

    cw_event events[8];
    size_t count;
    assert_int_equal(cw_decoder_read(decoder, events, COUNT_OF(events), &count), CW_OK);
    assert_int_equal(count, COUNT_OF(offsets));
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        assert_int_equal(events[i].type, CW_EVENT_TRIGGER);
        assert_int_equal(events[i].source, CW_NO_SOURCE);
        assert_int_equal(events[i].offset, offsets[i]);
        assert_int_equal(events[i].trigger.events, frame[offsets[i]]);
    }
    cw_decoder_free(decoder);
    cw_capture_free(capture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manuals_example_frame),
        cmocka_unit_test(frames_among_barriers_at_any_offset),
        cmocka_unit_test(an_id_change_in_every_lane_fills_no_table),
        cmocka_unit_test(a_short_last_frame_is_left_over),
        cmocka_unit_test(half_syncs_inside_a_frame_and_before_a_full_sync),
        cmocka_unit_test(a_port_with_syncs_at_any_alignment),
        cmocka_unit_test(any_bytes_give_one_result_in_any_pieces),
        cmocka_unit_test(a_port_may_idle_for_long_inside_a_frame),
        cmocka_unit_test(bare_bytes_keep_their_offsets_between_framed_buffers),
        cmocka_unit_test(deformatters_agree_once_both_know_the_id),
        cmocka_unit_test(frames_of_all_ones_are_fill_and_within_trace_a_seam),
        cmocka_unit_test(each_byte_with_the_trigger_id_is_an_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
