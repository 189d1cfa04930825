/* Code from a callback, code that is replaced, and images that move. */
#include <elf.h>
#include <stdio.h>
#include <unistd.h>

#include <corewalk/corewalk.h>

#include "base/compiler.h"
#include "support/decoding.h"
#include "support/testing.h"

#define SAMPLE SOURCE_DIRECTORY "/examples/thermostat/"

enum {
    NOP = (int)0xd503201f,
    LOOP = 0x1000,
    MEMORY_WORDS = 3 * 1024,
};

static const cw_source source = {
    .id = 0x10,
    .cpu = -1,
    .protocol = CW_PROTOCOL_ETM4,
    .registers = {[CW_TRCIDR0] = 0x28000ea1, [CW_TRCIDR1] = 0x4100f403, [CW_TRCIDR2] = 0x488},
};

/* Writes a loop of `length` instructions. */
static uint32_t *write_loop(uint32_t *code, uint32_t length)
{
    for (uint32_t i = 0; i + 1 < length; i++)
        code[i] = NOP;
    code[length - 1] = 0x14000000 | ((1 - length) & 0x3ffffff);
    return code;
}

struct session {
    cw_capture *capture;
    cw_decoder *decoder;
    uint64_t gaps;
};

static void begin(struct session *session, cw_decode_mode mode)
{
    assert_int_equal(cw_capture_describe(session->capture, CW_FRAMING_BARE, &source, 1), CW_OK);
    assert_int_equal(
        cw_decoder_new(session->capture, &(cw_decoder_options){.mode = mode}, &session->decoder),
        CW_OK);
}

static void end(struct session *session)
{
    cw_decoder_free(session->decoder);
    cw_capture_free(session->capture);
}

/* How many instructions are read, each of which must be in the loop at `address`. */
static uint64_t drain(struct session *session, uint64_t address)
{
    uint64_t instructions = 0;
    cw_event event;
    for (size_t count;;) {
        assert_int_equal(cw_decoder_read(session->decoder, &event, 1, &count), CW_OK);
        if (!count)
            return instructions;
        session->gaps += event.type == CW_EVENT_GAP;
        if (event.type != CW_EVENT_RANGE && event.type != CW_EVENT_RANGE_COUNT)
            continue;
        assert_int_equal(event.range.start, address);
        instructions += event.range.instructions * (event.type == CW_EVENT_RANGE ? 1 : event.count);
    }
}

/* Alignment, Trace Info, Trace On, an AArch64 context, and an address. */
static void start_at(struct session *session, uint32_t address)
{
    const uint8_t start[] = {[11] = 0x80,
                             1,
                             0,
                             4,
                             0x81,
                             0x31,
                             0x9a,
                             address >> 2 & 0x7f,
                             address >> 9 & 0x7f,
                             address >> 16,
                             address >> 24};
    assert_int_equal(cw_decoder_feed(session->decoder, start, sizeof start), CW_OK);
    drain(session, address);
}

static uint64_t run_rounds(struct session *session, uint64_t address, size_t rounds)
{
    uint8_t atoms[200];
    memset(atoms, 0xf7, rounds);
    assert_int_equal(cw_decoder_feed(session->decoder, atoms, rounds), CW_OK);
    return drain(session, address);
}

static uint64_t run_trace(struct session *session, uint32_t address, size_t rounds)
{
    start_at(session, address);
    uint64_t instructions = run_rounds(session, address, rounds);
    cw_decoder_finish(session->decoder);
    return instructions + drain(session, address);
}

TEST(replaced_code_is_used_from_the_next_atom)
{
    uint32_t first[8], second[8];
    struct session session = {.capture = cw_capture_new()};
    cw_capture_add_memory(session.capture, LOOP, write_loop(first, 3), sizeof first);
    assert_int_equal(cw_capture_replace_code(session.capture, LOOP, first, 4), CW_ERROR_ARGUMENT);
    begin(&session, CW_DECODE_EVENTS);
    start_at(&session, LOOP);
    /* The latest atom is held back, since a later packet could still change it. */
    assert_int_equal(run_rounds(&session, LOOP, 200), 597);

    cw_capture_replace_code(session.capture, LOOP, write_loop(second, 5), sizeof second);
    assert_int_equal(run_rounds(&session, LOOP, 200), 1000);
    cw_capture_replace_code(session.capture, LOOP, write_loop(second, 7), sizeof second);
    assert_int_equal(run_rounds(&session, LOOP, 200), 1400);
    /* One instruction in the middle, so that the loop spans two regions. */
    cw_capture_replace_code(session.capture, LOOP + 4, write_loop(first, 2) + 1, 4);
    assert_int_equal(run_rounds(&session, LOOP, 200), 400);
    assert_int_equal(session.gaps, 0);

    cw_capture_replace_code(session.capture, LOOP, NULL, 4);
    assert_int_equal(run_rounds(&session, LOOP, 200), 0);
    assert_int_equal(session.gaps, 1);
    end(&session);
}

TEST(any_replacements_leave_the_last_bytes_that_were_put_at_each_address)
{
    static uint8_t pool[64];
    const uint8_t *expected[sizeof pool] = {0}, *found;
    struct session session = {.capture = cw_capture_new()};
    begin(&session, CW_DECODE_EVENTS);
    for (uint64_t seed = 1, round = 0; round < 500; round++) {
        size_t start = random_below(&seed, sizeof pool),
               size = random_below(&seed, sizeof pool - start + 1) / 2;
        const uint8_t *bytes = random_below(&seed, 4) ? pool : NULL;
        assert_int_equal(cw_capture_replace_code(session.capture, LOOP + start, bytes, size),
                         CW_OK);
        for (size_t i = 0; i < size; i++)
            expected[start + i] = bytes ? bytes + i : NULL;
        for (size_t i = 0; i < sizeof pool; i++) {
            cw_capture_code(session.capture, 0, LOOP + i, &found);
            assert_ptr_equal(found, expected[i]);
        }
    }
    end(&session);
}

TEST(images_move_and_change_places)
{
    for (cw_decode_mode mode = CW_DECODE_EVENTS; mode <= CW_DECODE_COUNTS_AND_BRANCHES; mode++) {
        uint32_t loops[2][8], patch[8];
        struct session session = {.capture = cw_capture_new()};
        cw_capture_add_memory(session.capture, 0, write_loop(loops[0], 3), sizeof *loops);
        cw_capture_add_memory(session.capture, 0, write_loop(loops[1], 5), sizeof *loops);
        begin(&session, mode);
        uint32_t places[2];
        for (uint64_t seed = mode, round = 0; round < 40; round++) {
            uint32_t first = random_below(&seed, 4);
            places[0] = LOOP + 0x10040 * first;
            places[1] = LOOP + 0x10040 * ((first + 1 + random_below(&seed, 3)) % 4);
            for (size_t i = 0; i < 2; i++)
                assert_int_equal(cw_capture_move_image(session.capture, i, places[i]), CW_OK);
            assert_int_equal(run_trace(&session, places[0], 100), 300);
            assert_int_equal(run_trace(&session, places[1], 100), 500);
            if (round % 8)
                continue;
            cw_capture_replace_code(session.capture, places[0], write_loop(patch, 2 + round / 8),
                                    sizeof patch);
            assert_int_equal(run_trace(&session, places[0], 100), 100 * (2 + round / 8));
        }
        assert_int_equal(session.gaps, 0);
        assert_int_equal(run_trace(&session, LOOP + 0x10040 * 4, 10), 0);
        assert_int_equal(cw_capture_move_image(session.capture, 2, 0), CW_ERROR_ARGUMENT);
        assert_int_equal(cw_capture_move_image(session.capture, 0, CW_NO_ADDRESS),
                         CW_ERROR_ARGUMENT);
        end(&session);
    }
}

/* Adds a PIE that is one loop, from its base on. */
static void add_pie(cw_capture *capture, uint32_t length, uint64_t base)
{
    struct pie {
        Elf64_Ehdr header;
        Elf64_Phdr segment;
        uint32_t code[8];
    } pie = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_DYN,
         .e_machine = EM_AARCH64,
         .e_version = EV_CURRENT,
         .e_phoff = sizeof pie.header,
         .e_ehsize = sizeof pie.header,
         .e_phentsize = sizeof pie.segment,
         .e_phnum = 1},
        .segment = {PT_LOAD, PF_R | PF_X, .p_filesz = sizeof pie, .p_memsz = sizeof pie},
    };
    write_loop(pie.code, length);
    char path[] = P_tmpdir "/corewalk-XXXXXX";
    int file = mkstemp(path);
    REQUIRE(write(file, &pie, sizeof pie) == sizeof pie && !close(file));
    REQUIRE(cw_capture_add_image(capture, path, base) == CW_OK && !unlink(path));
}

static uint8_t *put_address(uint8_t *at, uint32_t address)
{
    const uint8_t packet[] = {0x9a, address >> 2 & 0x7f, address >> 9 & 0x7f, address >> 16,
                              address >> 24};
    return mempcpy(at, packet, sizeof packet);
}

/* Visits the loops, or where they might be, with mismatches and exceptions among the atoms. */
static size_t draw_trace(uint8_t *trace, const uint32_t *bases, size_t base_count, uint64_t *seed)
{
    static const uint8_t start[] = {[11] = 0x80, 1, 0, 4, 0x81, 0x31};
    uint8_t *at = mempcpy(trace, start, sizeof start);
    for (int visit = 0; visit < 12; visit++) {
        uint32_t loop =
            bases[random_below(seed, base_count)] + sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr);
        *at++ = 4;
        at = put_address(at, loop);
        for (uint32_t atoms = random_below(seed, 4) * 9; atoms--;)
            *at++ = random_below(seed, 40) ? 0xf7 : 0xf6;
        if (!random_below(seed, 3))
            at = put_address(mempcpy(at, "\x06\x1d", 2), loop + 4);
    }
    return at - trace;
}

static struct decoding decode_trace(cw_decoder *decoder, const uint8_t *trace, size_t size)
{
    struct decoding decoding = {0};
    REQUIRE(cw_decoder_feed(decoder, trace, size) == CW_OK);
    for (int pass = 0; pass < 2; pass++) {
        if (pass)
            cw_decoder_finish(decoder);
        cw_event event;
        for (size_t count; cw_decoder_read(decoder, &event, 1, &count) == CW_OK && count;)
            REQUIRE(ARRAY_PUSH(decoding.events, event));
    }
    return decoding;
}

TEST(pies_that_move_give_the_events_of_a_new_capture)
{
    /* The second overlaps the first, and two images may draw the same. */
    static const uint32_t bases[] = {0x10000, 0x10008, 0x23000, 0x7f0000, 0x5000000, 0x5001000};
    struct session warm = {.capture = cw_capture_new()};
    add_pie(warm.capture, 3, 0);
    add_pie(warm.capture, 5, 0x1000);
    begin(&warm, CW_DECODE_EVENTS);
    for (uint64_t seed = 1, round = 0; round < 60; round++) {
        struct session cold = {.capture = cw_capture_new()};
        for (uint32_t i = 0; i < 2; i++) {
            uint32_t base = bases[random_below(&seed, COUNT_OF(bases))];
            add_pie(cold.capture, 3 + 2 * i, base);
            assert_int_equal(cw_capture_move_image(warm.capture, i, base), CW_OK);
        }
        begin(&cold, CW_DECODE_EVENTS);
        uint8_t trace[1024];
        size_t size = draw_trace(trace, bases, COUNT_OF(bases), &seed);
        struct decoding expected = decode_trace(cold.decoder, trace, size);
        struct decoding found = decode_trace(warm.decoder, trace, size);
        assert_true(expected.events.count > 12 && decodings_equal(&expected, &found));
        decoding_free(&expected);
        decoding_free(&found);
        end(&cold);
    }
    cw_totals totals;
    cw_decoder_totals(warm.decoder, 0, &totals);
    assert_true(totals.instructions > 1000 && totals.losses[CW_GAP_IMAGE_MISMATCH].gaps);
    assert_in_range(totals.losses[CW_GAP_IMAGE_MISMATCH].first.address, bases[0], UINT32_MAX);
    end(&warm);
}

TEST(code_may_not_change_under_counts_that_have_not_been_read)
{
    uint32_t loop[8];
    struct session session = {.capture = cw_capture_new()};
    cw_capture_add_memory(session.capture, LOOP, write_loop(loop, 3), sizeof loop);
    begin(&session, CW_DECODE_COUNTS);
    start_at(&session, LOOP);
    run_rounds(&session, LOOP, 10);
    cw_capture_move_image(session.capture, 0, 2 * LOOP);
    cw_event event;
    size_t count;
    assert_int_equal(cw_decoder_read(session.decoder, &event, 1, &count), CW_ERROR_ARGUMENT);
    assert_int_equal(cw_decoder_feed(session.decoder, loop, 1), CW_ERROR_ARGUMENT);
    end(&session);
}

struct target {
    uint64_t address;
    size_t size, calls;
    const void *bytes;
};

static size_t read_target(void *self, uint64_t address, void *bytes, size_t size)
{
    struct target *target = self;
    uint64_t offset = address - target->address;
    target->calls++;
    size = offset < target->size ? MIN(size, target->size - offset) : 0;
    if (size)
        memcpy(bytes, (const char *)target->bytes + offset, size);
    return size;
}

TEST(a_callback_is_asked_once_for_a_page_and_again_when_told)
{
    static uint32_t memory[MEMORY_WORDS];
    uint32_t image[2];
    const uint32_t start = LOOP + 0x124; /* within a page */
    struct target target = {start, sizeof memory, .bytes = write_loop(memory, MEMORY_WORDS)};
    struct session session = {.capture = cw_capture_new()};
    assert_int_equal(cw_capture_add_callback(session.capture, read_target, &target), CW_OK);
    begin(&session, CW_DECODE_EVENTS);
    assert_int_equal(run_trace(&session, start, 5), 5 * MEMORY_WORDS);
    size_t calls = target.calls;
    assert_int_equal(run_trace(&session, start, 5), 5 * MEMORY_WORDS);
    assert_int_equal(target.calls, calls);

    write_loop(memory, 9);
    cw_capture_replace_code(session.capture, start + 32, NULL, 4);
    assert_int_equal(run_trace(&session, start, 5), 5 * 9);
    /* Other code wins over a part of the callback's page. */
    cw_capture_replace_code(session.capture, start + 4, write_loop(image, 2) + 1, 4);
    assert_int_equal(run_trace(&session, start, 5), 5 * 2);
    assert_int_equal(session.gaps, 0);
    end(&session);
}

TEST(a_dump_decodes_through_a_callback_as_it_does_from_its_image)
{
    cw_capture *with_image = cw_capture_new(), *with_callback = cw_capture_new();
    REQUIRE(!cw_capture_add_image(with_image, SAMPLE "thermostat.elf", CW_NO_ADDRESS));
    REQUIRE(!cw_capture_open(with_image, SAMPLE "trace.bin"));
    struct decoding expected = decode_capture(with_image, (struct manner){0});
    struct target target = {.address = UINT64_MAX};
    for (size_t i = 0; i < expected.events.count; i++)
        if (expected.events.items[i].type == CW_EVENT_RANGE)
            target.address = MIN(target.address, expected.events.items[i].range.start);
    const uint8_t *code;
    target.size = cw_capture_code(with_image, 0, target.address, &code);
    target.bytes = code;

    REQUIRE(!cw_capture_add_callback(with_callback, read_target, &target));
    REQUIRE(!cw_capture_open(with_callback, SAMPLE "trace.bin"));
    struct decoding found = decode_capture(with_callback, (struct manner){0});
    assert_true(decodings_equal(&expected, &found));
    decoding_free(&expected);
    decoding_free(&found);
    cw_capture_free(with_image);
    cw_capture_free(with_callback);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replaced_code_is_used_from_the_next_atom),
        cmocka_unit_test(any_replacements_leave_the_last_bytes_that_were_put_at_each_address),
        cmocka_unit_test(images_move_and_change_places),
        cmocka_unit_test(pies_that_move_give_the_events_of_a_new_capture),
        cmocka_unit_test(code_may_not_change_under_counts_that_have_not_been_read),
        cmocka_unit_test(a_callback_is_asked_once_for_a_page_and_again_when_told),
        cmocka_unit_test(a_dump_decodes_through_a_callback_as_it_does_from_its_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
