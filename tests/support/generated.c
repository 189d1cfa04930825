#include "support/generated.h"

#include <stdio.h>
#include <unistd.h>

#include "base/compiler.h"
#include "support/testing.h"

#define GENERATOR TESTS_DIRECTORY "/generator/cw-generate"
#define PROGRAMS TESTS_DIRECTORY "/programs"
#define TIMED "--timestamps --cycles --switch-interval 900"

static const struct recipe {
    const char *run; /* NULL for software trace */
    const char *options;
    bool makes_mtb;
} recipes[] = {
    {"a64", .options = "--protocol etm4"},
    {"a64", .options = "--protocol etm4 --return-stack " TIMED},
    {"a64", .options = "--protocol ete --speculation 12 --return-stack --timestamps"},
    {"t32", .options = "--protocol etm4 --speculation 4 --cycles --commits-in-cycles"},
    {"t32", .options = "--protocol ptm", .makes_mtb = true},
    {"t32", .options = "--protocol ptm --return-stack " TIMED},
    {"t32", .options = "--protocol etm3"},
    {"t32", .options = "--protocol etm3 --alternative-branches " TIMED},
    {"m7", .options = "--protocol etm4 --data --return-stack --speculation 1 --core Cortex-M7"},
    {"m7", .options = "--protocol etm3 --data"},
    {NULL, .options = "--protocol stm --timestamps"},
    {NULL, .options = "--protocol itm --timestamps"},
};

static const uint8_t full_syncs[] = {0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f,
                                     0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f};
const struct bytes barrier_packet = {full_syncs, sizeof full_syncs};

struct bytes spliced(struct bytes trace, size_t from, size_t to, struct bytes replacement)
{
    char *start;
    size_t size;
    FILE *stream = open_memstream(&start, &size);
    fwrite(trace.start, 1, from, stream);
    if (replacement.size)
        fwrite(replacement.start, 1, replacement.size, stream);
    fwrite(trace.start + to, 1, trace.size - to, stream);
    REQUIRE(!fclose(stream));
    return (struct bytes){(uint8_t *)start, size};
}

void bytes_free(struct bytes bytes)
{
    void *start;
    memcpy(&start, &bytes.start, sizeof start);
    free(start);
}

PRINTF_LIKE(1) static void shell(const char *format, ...)
{
    char *command;
    va_list arguments;
    va_start(arguments, format);
    REQUIRE(vasprintf(&command, format, arguments) > 0);
    va_end(arguments);
    REQUIRE(system(command) == 0);
    free(command);
}

/* Empty if there is no such file. A zero follows the bytes. */
static struct bytes read_file(const char *path)
{
    char *start;
    size_t size;
    FILE *file = fopen(path, "rb"), *stream = open_memstream(&start, &size);
    char block[4096];
    for (size_t count; file && (count = fread(block, 1, sizeof block, file));)
        fwrite(block, 1, count, stream);
    REQUIRE(!fclose(stream) && (!file || !fclose(file)));
    return (struct bytes){(uint8_t *)start, size};
}

static struct specimen read_snapshot(const char *directory)
{
    cw_capture *capture = cw_capture_new();
    REQUIRE(capture && cw_capture_open(capture, directory) == CW_OK);
    struct specimen specimen = {cw_capture_buffer(capture, 0)->framing,
                                .source_count = cw_capture_source_count(capture)};
    for (size_t i = 0; i < specimen.source_count; i++) {
        specimen.sources[i] = *cw_capture_source(capture, i);
        specimen.sources[i].name = NULL;
    }
    cw_capture_free(capture);

    struct bytes core = read_file("snapshot/cpu_0.ini");
    const char *address = strstr((const char *)core.start, "address=");
    specimen.code_address = address ? strtoull(address + strlen("address="), NULL, 0) : 0;
    bytes_free(core);
    specimen.code = read_file("snapshot/code_0_0.bin");
    specimen.trace = read_file("snapshot/trace.bin");
    return specimen;
}

/* Frames as they leave a trace port, with a half sync inside some. */
static struct bytes on_port(struct bytes frames)
{
    char *start;
    size_t size;
    FILE *stream = open_memstream(&start, &size);
    for (size_t at = 0; at < frames.size; at += 2) {
        size_t sync = at % PORT_SYNC_PERIOD == 0 ? 4 : at % 54 == 0 ? 2 : 0;
        fwrite(full_syncs + 4 - sync, 1, sync, stream);
        fwrite(frames.start + at, 1, 2, stream);
    }
    REQUIRE(!fclose(stream));
    return (struct bytes){(uint8_t *)start, size};
}

static struct bytes in_dstream_blocks(struct bytes port)
{
    static const uint8_t footer[8];
    char *start;
    size_t size, payload = DSTREAM_BLOCK_BYTES - sizeof footer;
    FILE *stream = open_memstream(&start, &size);
    for (size_t at = 0; at < port.size; at += payload)
        if (fwrite(port.start + at, 1, MIN(payload, port.size - at), stream) == payload)
            fwrite(footer, 1, sizeof footer, stream);
    REQUIRE(!fclose(stream));
    return (struct bytes){(uint8_t *)start, size};
}

/* A record for each jump between Thumb instructions, as far as `limit` bytes. */
static struct bytes as_mtb_records(const struct specimen *specimen, size_t limit)
{
    struct decoding decoding = decode_specimen(specimen, (struct manner){0});
    char *start;
    size_t size;
    FILE *stream = open_memstream(&start, &size);
    const cw_range *last = NULL;
    bool resumes = true;
    for (size_t i = 0; i < decoding.events.count && (size_t)ftell(stream) < limit; i++) {
        const cw_range *range = &decoding.events.items[i].range;
        if (decoding.events.items[i].type != CW_EVENT_RANGE)
            continue;
        if (last && (last->isa != CW_ISA_T32 || range->isa != CW_ISA_T32)) {
            resumes = true;
        } else if (last && last->end != range->start) {
            uint32_t record[] = {last->end - last->last_size, range->start | resumes};
            fwrite(record, 1, sizeof record, stream);
            resumes = false;
        }
        last = range;
    }
    REQUIRE(!fclose(stream));
    decoding_free(&decoding);
    return (struct bytes){(uint8_t *)start, size};
}

static void check_one(struct generated generated, cw_framing framing, struct bytes trace,
                      const char *title, void (*check)(const struct generated *))
{
    generated.specimen.framing = framing;
    generated.specimen.trace = trace;
    snprintf(generated.title, sizeof generated.title, "%s, %s", title, cw_framing_name(framing));
    check(&generated);
}

static void follow(const struct recipe *recipe, bool bare, size_t size,
                   void (*check)(const struct generated *))
{
    const char *layout = bare ? "--bare" : recipe->run ? "--sources 2" : "";
    shell("rm -rf snapshot && " EMULATOR " '" GENERATOR "' %s -o snapshot --no-truth "
          "--sync-period 256 --bytes %zu %s %s %s",
          recipe->run ? "snapshot" : "stimulus", size, recipe->options, layout,
          recipe->run ? recipe->run : "");
    struct generated generated = {read_snapshot("snapshot"), .snapshot = "snapshot"};
    struct specimen *specimen = &generated.specimen;
    check_one(generated, specimen->framing, specimen->trace, recipe->options, check);
    generated.snapshot = NULL;
    if (!bare) {
        struct bytes port = on_port(specimen->trace), blocks = in_dstream_blocks(port);
        check_one(generated, CW_FRAMING_TPIU, port, recipe->options, check);
        check_one(generated, CW_FRAMING_DSTREAM, blocks, recipe->options, check);
        bytes_free(port);
        bytes_free(blocks);
    } else if (recipe->makes_mtb) {
        struct bytes records = as_mtb_records(specimen, size);
        specimen->sources[0] = (cw_source){.protocol = CW_PROTOCOL_MTB, .core = CW_CORE_M};
        check_one(generated, CW_FRAMING_BARE, records, "MTB", check);
        bytes_free(records);
    }
    bytes_free(specimen->code);
    bytes_free(specimen->trace);
}

static void need_generator(void)
{
    if (access(GENERATOR, X_OK) || access(PROGRAMS "/demo-t32", R_OK) ||
        system("command -v qemu-aarch64 >/dev/null")) {
        print_message("the generator needs qemu-user and the Arm cross compilers\n");
        skip();
    }
}

cw_capture *generated_recording(size_t size, const char *options)
{
    need_generator();
    char directory[] = TESTS_DIRECTORY "/generated-XXXXXX", path[sizeof directory + 16];
    REQUIRE(mkdtemp(directory));
    snprintf(path, sizeof path, "%s/perf.data", directory);
    const char *generator = EMULATOR " '" GENERATOR "'";
    shell("cd '%s' && %s record -o run ../programs/interpret-a64 && "
          "%s perf -o perf.data --no-truth --sync-period 512 --bytes %zu %s run run",
          directory, generator, generator, size, options);
    cw_capture *capture = cw_capture_new();
    REQUIRE(capture && cw_capture_open(capture, path) == CW_OK);
    shell("rm -r '%s'", directory);
    return capture;
}

void each_generated(size_t size, void (*check)(const struct generated *generated))
{
    need_generator();
    char directory[] = TESTS_DIRECTORY "/generated-XXXXXX";
    REQUIRE(mkdtemp(directory) && !chdir(directory));
    const char *record = EMULATOR " '" GENERATOR "' record -o";
    shell("%s a64 ../programs/interpret-a64 && %s t32 ../programs/interpret-t32 && "
          "%s m7 --data ../programs/demo-t32",
          record, record, record);
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        follow(&recipes[i], true, size, check);
        follow(&recipes[i], false, size, check);
    }
    REQUIRE(!chdir(".."));
    shell("rm -r %s", strrchr(directory, '/') + 1);
}
