/* A seek finds the sync that a listing of all the packets shows, and decoding from there gives what
 * decoding from the start does. */
#include <stdio.h>
#include <unistd.h>

#include <corewalk/corewalk.h>

#include "base/compiler.h"
#include "support/generated.h"
#include "support/testing.h"

enum {
    TRACE_BYTES = 12 << 10,
    SEEKS = 2,
    BATCH = 256,
};

struct listing {
    ARRAY(uint64_t) offsets; /* of one source's packets */
    ARRAY(size_t) syncs;     /* indices into those */
};

static struct listing list_packets(cw_decoder *decoder, const cw_capture *capture, size_t source)
{
    struct listing listing = {0};
    cw_packet packet;
    for (size_t count; cw_decoder_read_packets(decoder, &packet, 1, &count) == CW_OK && count;) {
        if (packet.source != source)
            continue;
        if (!strcmp(packet.name, "alignment-sync") || !strcmp(packet.name, "a-sync") ||
            cw_capture_source(capture, source)->protocol == CW_PROTOCOL_MTB)
            REQUIRE(ARRAY_PUSH(listing.syncs, listing.offsets.count));
        REQUIRE(ARRAY_PUSH(listing.offsets, packet.offset));
    }
    return listing;
}

static struct decoding read_ranges(cw_decoder *decoder, size_t source)
{
    struct decoding decoding = {0};
    cw_event events[BATCH];
    for (size_t count; cw_decoder_read(decoder, events, BATCH, &count) == CW_OK && count;)
        for (size_t i = 0; i < count; i++)
            if (events[i].source == source && events[i].type == CW_EVENT_RANGE)
                REQUIRE(ARRAY_PUSH(decoding.events, events[i]));
    return decoding;
}

static uint64_t seek(cw_decoder *decoder, size_t source, uint64_t offset,
                     cw_seek_direction direction)
{
    uint64_t sync;
    assert_int_equal(cw_decoder_seek(decoder, source, offset, direction, &sync), CW_OK);
    return sync;
}

static uint64_t sync_offset(const struct listing *listing, size_t index)
{
    return index < listing->syncs.count ? listing->offsets.items[listing->syncs.items[index]]
                                        : CW_NO_ADDRESS;
}

/* The ranges must be the last ones of the whole, and hold all that came after the next sync. */
static void check_ranges(cw_decoder *decoder, size_t source, const struct decoding *whole,
                         uint64_t next_sync)
{
    struct decoding part = read_ranges(decoder, source);
    assert_true(part.events.count <= whole->events.count);
    size_t skipped = whole->events.count - part.events.count;
    /* An MTB's first record tells only of the branch that ends its range. */
    if (part.events.count)
        assert_int_equal(part.events.items->range.end, whole->events.items[skipped].range.end);
    for (size_t i = 1; i < part.events.count; i++)
        assert_true(events_equal(&part.events.items[i], &whole->events.items[skipped + i]));
    if (skipped && part.events.count && next_sync != CW_NO_ADDRESS) {
        /* Differences go round with a ring buffer's offsets. */
        uint64_t last_skipped = whole->events.items[skipped - 1].offset;
        assert_true(next_sync - last_skipped <=
                    part.events.items[part.events.count - 1].offset - last_skipped);
    }
    assert_true(part.events.count || !whole->events.count || next_sync == CW_NO_ADDRESS);
    cw_totals totals;
    cw_decoder_totals(decoder, source, &totals);
    assert_int_equal(totals.losses[CW_GAP_NO_SYNC].gaps, 0);
    decoding_free(&part);
}

static void check_source(const cw_capture *capture, size_t source, uint64_t *seed)
{
    cw_decoder *packets, *events;
    REQUIRE(!cw_decoder_new(capture, &(cw_decoder_options){.mode = CW_DECODE_PACKETS}, &packets));
    REQUIRE(!cw_decoder_new(capture, NULL, &events));
    struct listing all = list_packets(packets, capture, source);
    struct decoding whole = read_ranges(events, source);
    size_t count = all.syncs.count;
    REQUIRE(count > 2);

    assert_int_equal(seek(packets, source, CW_NO_ADDRESS, CW_SEEK_FORWARD), sync_offset(&all, 0));
    assert_int_equal(seek(packets, source, CW_NO_ADDRESS, CW_SEEK_BACKWARD),
                     sync_offset(&all, count - 1));
    assert_int_equal(seek(packets, source, sync_offset(&all, 0), CW_SEEK_BACKWARD), CW_NO_ADDRESS);
    for (int i = 0; i < SEEKS; i++) {
        size_t first = all.syncs.items[0] + 1;
        size_t packet = first + random_below(seed, all.offsets.count - first);
        uint64_t offset = all.offsets.items[packet];
        size_t after = BISECT(j, 0, count, all.syncs.items[j] < packet);
        while (after && sync_offset(&all, after - 1) == offset) /* STM packets share bytes */
            after--;
        if (!after)
            continue;
        assert_int_equal(seek(packets, source, offset, CW_SEEK_FORWARD), sync_offset(&all, after));
        assert_int_equal(seek(packets, source, offset, CW_SEEK_BACKWARD),
                         sync_offset(&all, after - 1));
        struct listing part = list_packets(packets, capture, source);
        assert_int_equal(part.offsets.count, all.offsets.count - all.syncs.items[after - 1]);
        free(part.offsets.items);
        free(part.syncs.items);

        seek(events, source, offset, CW_SEEK_BACKWARD);
        check_ranges(events, source, &whole, sync_offset(&all, after));
    }
    free(all.offsets.items);
    free(all.syncs.items);
    decoding_free(&whole);
    cw_decoder_free(packets);
    cw_decoder_free(events);
}

static void set(cw_capture *capture, const char *option, const char *value)
{
    REQUIRE(cw_capture_set(capture, option, value) == CW_OK);
}

/* Opens a specimen as a dump, with nothing left to infer. It wraps at `write_pointer` if that is
 * not 0. */
static cw_capture *open_dump(const struct specimen *specimen, size_t write_pointer)
{
    const struct bytes *trace = &specimen->trace;
    FILE *file = fopen("dump.bin", "wb");
    fwrite(trace->start + trace->size - write_pointer, 1, write_pointer, file);
    fwrite(trace->start, 1, trace->size - write_pointer, file);
    REQUIRE(!fclose(file));

    cw_capture *capture = cw_capture_new();
    char value[64];
    REQUIRE(!cw_capture_add_memory(capture, specimen->code_address, specimen->code.start,
                                   specimen->code.size));
    set(capture, "framing", cw_framing_name(specimen->framing));
    set(capture, "protocol", cw_protocol_name(specimen->sources->protocol));
    snprintf(value, sizeof value, "%zu", write_pointer);
    set(capture, "write-pointer", value);
    for (int name = 0; name < CW_REGISTER_COUNT; name++) {
        snprintf(value, sizeof value, "%s=%#x", cw_register_name(name),
                 specimen->sources->registers[name]);
        if (specimen->sources->registers[name])
            set(capture, "reg", value);
    }
    REQUIRE(cw_capture_open(capture, "dump.bin") == CW_OK);
    return capture;
}

static void check_generated(const struct generated *generated)
{
    static uint64_t seed = 1;
    const struct specimen *specimen = &generated->specimen;
    bool is_mtb = specimen->sources->protocol == CW_PROTOCOL_MTB;
    cw_capture *capture;
    if (generated->snapshot && specimen->sources->protocol != CW_PROTOCOL_PTM) {
        capture = cw_capture_new();
        REQUIRE(cw_capture_open(capture, generated->snapshot) == CW_OK);
    } else if (is_mtb || specimen->sources->protocol == CW_PROTOCOL_PTM) {
        capture = open_dump(specimen, specimen->framing <= CW_FRAMING_BARE && !is_mtb ? 4096 : 0);
    } else {
        return; /* trace ports do not depend on the protocol */
    }
    print_message("%s\n", generated->title);
    check_source(capture, random_below(&seed, specimen->source_count), &seed);
    cw_capture_free(capture);
}

TEST(in_every_protocol_and_framing_and_in_a_ring)
{
    each_generated(TRACE_BYTES, check_generated);
}

TEST(in_recordings)
{
    static const char *const ways[] = {
        "--aux-size 3K", "--cpu-wide --sources 2 --switch-interval 3000 --aux-size 2K",
        "--cpu-wide --sources 2 --bare --aux-size 2K"};
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        cw_capture *capture = generated_recording(TRACE_BYTES, ways[i]);
        for (size_t source = 0; source < cw_capture_source_count(capture); source++)
            check_source(capture, source, &seed);
        cw_capture_free(capture);
    }
}

TEST(a_selection_still_applies_and_one_that_needs_history_refuses)
{
    cw_capture *capture = cw_capture_new();
    REQUIRE(!cw_capture_add_image(capture, SOURCE_DIRECTORY "/examples/thermostat/thermostat.elf",
                                  CW_NO_ADDRESS));
    REQUIRE(!cw_capture_open(capture, SOURCE_DIRECTORY "/examples/thermostat/trace.bin"));
    static const struct {
        const char *option, *value;
        cw_decode_mode mode;
        cw_status status;
    } cases[] = {
        {"filter", "filter average", CW_DECODE_EVENTS, CW_OK},
        {"filter", "filter average", CW_DECODE_COUNTS, CW_ERROR_ARGUMENT},
        {"filter", "start average", CW_DECODE_EVENTS, CW_ERROR_ARGUMENT},
        {"last", "5", CW_DECODE_EVENTS, CW_ERROR_ARGUMENT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cw_selection *selection = cw_selection_new(capture);
        cw_decoder *decoder;
        uint64_t sync;
        REQUIRE(!cw_selection_set(selection, cases[i].option, cases[i].value));
        REQUIRE(!cw_decoder_new(
            capture, &(cw_decoder_options){cases[i].mode, .selection = selection}, &decoder));
        struct decoding before = read_ranges(decoder, 0);
        assert_int_equal(cw_decoder_seek(decoder, 1000, 0, CW_SEEK_FORWARD, &sync),
                         CW_ERROR_ARGUMENT);
        assert_int_equal(cw_decoder_seek(decoder, 0, 0, CW_SEEK_FORWARD, &sync), cases[i].status);
        struct decoding after = read_ranges(decoder, 0);
        assert_int_equal(after.events.count, cases[i].status ? 0 : before.events.count);
        assert_true(cases[i].status || after.events.count);
        decoding_free(&before);
        decoding_free(&after);
        cw_decoder_free(decoder);
        cw_selection_free(selection);
    }
    cw_capture_free(capture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_every_protocol_and_framing_and_in_a_ring),
        cmocka_unit_test(in_recordings),
        cmocka_unit_test(a_selection_still_applies_and_one_that_needs_history_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
