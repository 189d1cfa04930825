/* Decodes trace in two manners, which must agree. The input is, in little-endian numbers:
 *
 *     mode, batch, piece, jobs        a byte each, for the second manner
 *     framing, source count           a byte each, for frames only
 *     ID, protocol, core, registers   three bytes and eleven words, for each source
 *     code address, code size         8 bytes and 2
 *     the code, and then the trace */
#include "base/compiler.h"
#include "fuzz/targets.h"

enum {
    SHORTEST_JOB = 64,
    JOB_SIZES = 6
};

/* Threads are slow to start, so few inputs have them. */
static struct manner take_manner(struct bytes *input)
{
    struct manner manner = {.mode = take_number(input, 1) % (CW_DECODE_PACKETS + 1)};
    manner.batch = take_number(input, 1);
    manner.piece = take_number(input, 1);
    uint64_t jobs = take_number(input, 1) - 1;
    if (jobs < JOB_SIZES && manner.mode != CW_DECODE_PACKETS)
        manner.job_size = SHORTEST_JOB << jobs;
    return manner;
}

static void take_source(struct bytes *input, cw_protocol first, cw_protocol last,
                        struct specimen *specimen)
{
    cw_source source = {.cpu = -1, .id = take_number(input, 1) % CW_TRACE_ID_COUNT};
    source.protocol = first + (uint8_t)(take_number(input, 1) - first) % (last - first + 1);
    source.core = take_number(input, 1) % (CW_CORE_M + 1);
    for (size_t i = 0; i < CW_REGISTER_COUNT; i++)
        source.registers[i] = take_number(input, sizeof source.registers[i]);
    for (size_t i = 0; i < specimen->source_count; i++)
        if (specimen->sources[i].id == source.id)
            return;
    specimen->sources[specimen->source_count++] = source;
}

static void check(struct bytes input, struct specimen *specimen, struct manner manner)
{
    specimen->code_address = take_number(&input, 8);
    struct bytes code = take_bytes(&input, take_number(&input, 2));
    /* Apart from the trace, so that a read past the code is seen. */
    uint8_t *copy = malloc(code.size + !code.size);
    REQUIRE(copy);
    specimen->code = (struct bytes){memcpy(copy, code.start, code.size), code.size};
    specimen->trace = input;

    bool lists = manner.mode == CW_DECODE_PACKETS;
    struct decoding plain = decode_specimen(
        specimen, (struct manner){.mode = lists ? CW_DECODE_PACKETS : CW_DECODE_EVENTS,
                                  .job_size = manner.job_size ? ONE_JOB : 0});
    struct decoding other = decode_specimen(specimen, manner);
    REQUIRE(!lists || decodings_equal(&plain, &other));
    check_against(&plain, other, manner);
    decoding_free(&plain);
    free(copy);
}

void fuzz_stream(struct bytes input, cw_protocol first, cw_protocol last)
{
    struct manner manner = take_manner(&input);
    struct specimen specimen = {.framing = CW_FRAMING_BARE};
    take_source(&input, first, last, &specimen);
    check(input, &specimen, manner);
}

void fuzz_frames(struct bytes input)
{
    struct manner manner = take_manner(&input);
    struct specimen specimen = {.framing = take_number(&input, 1) % CW_FRAMING_COUNT};
    size_t count = (take_number(&input, 1) - 1) % COUNT_OF(specimen.sources) + 1;
    for (size_t i = 0; i < (specimen.framing == CW_FRAMING_BARE ? 1 : count); i++)
        take_source(&input, 0, CW_PROTOCOL_COUNT - 1, &specimen);
    check(input, &specimen, manner);
}
