/* Opens the input as each kind of file. It must be refused with a reason, or decode. */
#include <stdio.h>

#include <corewalk/export.h>

#include "capture/hex/hex.h"
#include "capture/hex/records.h"
#include "fuzz/targets.h"
#include "reader/merge.h"

enum {
    JOB_SIZE = 512
};

static void write_file(const char *path, struct bytes content)
{
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(content.start, 1, content.size, file) == content.size && !fclose(file));
}

static cw_capture *new_capture(void)
{
    cw_capture *capture = cw_capture_new();
    REQUIRE(capture);
    return capture;
}

static bool open_or_refuse(cw_capture *capture, const char *path)
{
    cw_status status = cw_capture_open(capture, path);
    REQUIRE(status != CW_ERROR_MEMORY && (status == CW_OK || *cw_capture_error(capture)));
    return status == CW_OK;
}

/* The input's size picks the second manner, which leaves every byte to the format. */
static void check_and_free(cw_capture *capture, const char *path, size_t size)
{
    static const struct manner manners[] = {
        {.batch = 3},
        {.mode = CW_DECODE_COUNTS},
        {.mode = CW_DECODE_COUNTS_AND_BRANCHES, .batch = 1},
        {.mode = CW_DECODE_PACKETS},
        {.mode = CW_DECODE_COUNTS, .job_size = JOB_SIZE},
        {.job_size = JOB_SIZE},
    };
    if (open_or_refuse(capture, path)) {
        struct manner manner = manners[size % COUNT_OF(manners)];
        if (manner.mode == CW_DECODE_EVENTS && merge_is_needed(capture))
            manner.job_size = 0;
        struct decoding plain =
            decode_capture(capture, (struct manner){.job_size = manner.job_size ? ONE_JOB : 0});
        check_against(&plain, decode_capture(capture, manner), manner);
        decoding_free(&plain);
    }
    cw_capture_free(capture);
}

/* Returns how many bytes the text stands for, and stores the first of them. */
static uint64_t convert(struct bytes text, uint8_t *bytes, size_t capacity)
{
    cw_capture *capture = new_capture();
    struct file *file = file_temporary("text");
    struct hex hex = {0};
    REQUIRE(capture_keep_file(capture, file, "text") == CW_OK);
    REQUIRE(file_append(file, text.start, text.size));
    uint64_t size = 0;
    size_t stored;
    if (text_from_utf16(capture, &file) == CW_OK &&
        records_read_trace(capture, file, &hex.bytes) == CW_OK &&
        (hex.bytes || hex_read(capture, file, &hex) == CW_OK)) {
        size = hex.bytes->size;
        REQUIRE(file_read(hex.bytes, 0, bytes, capacity, &stored) == CW_OK);
        REQUIRE(!hex.doubt == !hex.bytes->holes.count);
    }
    cw_capture_free(capture);
    return size;
}

/* Records must be refused, or give stretches of code that are in order and apart. */
static void check_as_code(struct bytes text)
{
    cw_capture *capture = new_capture();
    write_file("image", text);
    if (cw_capture_add_image(capture, "image", CW_NO_ADDRESS) == CW_OK) {
        const cw_module *module = capture->given.items[0].module;
        for (size_t i = 0; !module->is_elf && i < module->code.count; i++) {
            const struct code_extent *extent = &module->code.items[i];
            REQUIRE(extent->size && extent->offset + extent->size <= module->size);
            REQUIRE(!i || extent->address > extent[-1].address + extent[-1].size);
        }
    }
    cw_capture_free(capture);
}

/* Windows line ends must make no difference. */
void fuzz_hex(struct bytes input)
{
    check_as_code(input);
    if (input.size && input.start[0] >= 0xfe) { /* the line ends of UTF-16 are not single bytes */
        convert(input, (uint8_t[1]){0}, 1);
        return;
    }
    uint8_t bytes[2][4096] = {0}, *windows = malloc(2 * input.size + 1);
    REQUIRE(windows);
    size_t size = 0;
    for (size_t i = 0; i < input.size; i++) {
        if (input.start[i] == '\n' && (!i || input.start[i - 1] != '\r'))
            windows[size++] = '\r';
        windows[size++] = input.start[i];
    }
    REQUIRE(convert(input, bytes[0], sizeof bytes[0]) ==
            convert((struct bytes){windows, size}, bytes[1], sizeof bytes[1]));
    REQUIRE(!memcmp(bytes[0], bytes[1], sizeof bytes[0]));
    free(windows);
}

/* The first byte picks an image and the second an option. */
void fuzz_dump(struct bytes input)
{
    static const char *const images[] = {NULL,       "demo-a64",        "demo-t32",
                                         "demo-a32", "library-pie-a64", "fan.elf"};
    static const cw_setting settings[] = {
        {NULL, NULL},
        {"id", "16"},
        {"write-pointer", "100"},
        {"swap-words", "yes"},
        {"frame-offset", "5"},
        {"framing", "bare"},
        {"framing", "tpiu"},
        {"framing", "dstream"},
        {"protocol", "ete"},
        {"protocol", "ptm"},
        {"protocol", "etm3"},
        {"protocol", "itm"},
        {"protocol", "mtb"},
        {"core", "Cortex-M7"},
        {"framing", "orbflow"},
        {"framing", "tpiu-bits"},
        {"framing", "tpiu-nibbles"},
    };
    const char *image = images[take_number(&input, 1) % COUNT_OF(images)];
    cw_setting setting = settings[take_number(&input, 1) % COUNT_OF(settings)];
    cw_capture *capture = new_capture();
    REQUIRE(!image || cw_capture_add_image(capture, image, CW_NO_ADDRESS) == CW_OK);
    REQUIRE(!setting.option || cw_capture_set(capture, setting.option, setting.value) == CW_OK);
    write_file("dump", input);
    check_and_free(capture, "dump", input.size);
}

/* The input is these files, with a form feed after each but the last. */
void fuzz_snapshot(struct bytes input)
{
    static const char *const names[] = {"snapshot.ini", "trace.ini", "cpu_0.ini",
                                        "source_0.ini", "cpu_1.ini", "source_1.ini"};
    size_t size = input.size;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const uint8_t *end = memchr(input.start, '\f', input.size);
        write_file(names[i], take_bytes(&input, end ? (size_t)(end - input.start) : input.size));
        take_bytes(&input, 1);
    }
    write_file("trace.bin", input);
    check_and_free(new_capture(), ".", size);
}

void fuzz_perf(struct bytes input)
{
    cw_capture *capture = new_capture();
    REQUIRE(cw_capture_set(capture, "symfs", ".") == CW_OK);
    /* Without its signature it would be taken for a dump. */
    if (input.size >= strlen("PERF") && !memcmp(input.start, "PERF", strlen("PERF"))) {
        write_file("perf.data", input);
        check_and_free(capture, "perf.data", input.size);
    } else {
        cw_capture_free(capture);
    }
}

/* A jitdump file and a map of names, each after its size, and then their recording. */
void fuzz_jit(struct bytes input)
{
    write_file("jit-7.dump", take_bytes(&input, take_number(&input, 2)));
    write_file("perf-7.map", take_bytes(&input, take_number(&input, 2)));
    fuzz_perf(input);
}

/* A zip archive, after its size, and then a recording that maps it as an APK. */
void fuzz_archive(struct bytes input)
{
    write_file("base.apk", take_bytes(&input, take_number(&input, 2)));
    fuzz_perf(input);
    /* Given as the input, it may be a logic analyser's session. */
    check_and_free(new_capture(), "base.apk", input.size);
}

/* An ELF file's functions and lines must be in order, whatever it holds. */
void fuzz_symbols(struct bytes input)
{
    cw_capture *capture = new_capture();
    write_file("image", input);
    if (cw_capture_add_image(capture, "image", CW_NO_ADDRESS) == CW_OK) {
        const cw_module *module = capture->given.items[0].module;
        const cw_function *functions;
        for (size_t i = 0, count = cw_module_functions(module, &functions); i < count; i++) {
            REQUIRE(!i || functions[i].start >= functions[i - 1].start);
            cw_module_lines(module, functions[i].start, (cw_line[4]){0}, 4);
        }
        const cw_line_range *ranges;
        for (size_t i = 1, count = cw_module_line_table(module, &ranges); i < count; i++)
            REQUIRE(ranges[i].start >= ranges[i - 1].start);
    }
    cw_capture_free(capture);
}

static cw_status write_to_file(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size ? CW_OK : CW_ERROR_IO;
}

static bool merge_or_refuse(const char *from, const char *to)
{
    FILE *file = fopen(to, "wb");
    cw_exporter *exporter = cw_exporter_new(write_to_file, file);
    REQUIRE(file && exporter);
    cw_status status = cw_export_merged(exporter, &from, 1);
    REQUIRE(status == CW_OK || status == CW_ERROR_FORMAT);
    REQUIRE((status == CW_OK) == (ftell(file) > 0) && !fclose(file));
    cw_exporter_free(exporter);
    return status == CW_OK;
}

void fuzz_autofdo(struct bytes input)
{
    write_file("profile", input);
    REQUIRE(!merge_or_refuse("profile", "merged") || merge_or_refuse("merged", "merged-again"));
}

/* A list that opens is counted, and written again. */
void fuzz_branch_list(struct bytes input)
{
    cw_capture *capture = new_capture();
    REQUIRE(cw_capture_set(capture, "symfs", ".") == CW_OK);
    write_file("list", input);
    if (open_or_refuse(capture, "list") && cw_capture_is_branch_list(capture)) {
        struct decoding counts = decode_capture(capture, (struct manner){.mode = CW_DECODE_COUNTS});
        decoding_free(&counts);
        FILE *file = fopen("list-again", "wb");
        cw_exporter *exporter = cw_exporter_new(write_to_file, file);
        REQUIRE(file && exporter);
        cw_status status =
            cw_exporter_add_branches(exporter, capture, NULL) ?: cw_export_branch_list(exporter);
        REQUIRE(status == CW_OK || *cw_exporter_error(exporter));
        cw_exporter_free(exporter);
        REQUIRE(!fclose(file));
    }
    cw_capture_free(capture);
}

/* A kernel or a module, then a list of symbols, each after its size; and then bare ETMv4. */
void fuzz_kernel(struct bytes input)
{
    cw_capture *capture = new_capture();
    write_file("vmlinux", take_bytes(&input, take_number(&input, 2)));
    write_file("kallsyms", take_bytes(&input, take_number(&input, 2)));
    write_file("dump", input);
    REQUIRE(cw_capture_add_image(capture, "vmlinux", CW_NO_ADDRESS) != CW_ERROR_MEMORY);
    REQUIRE(cw_capture_add_symbols(capture, "kallsyms", CW_NO_ADDRESS) != CW_ERROR_MEMORY);
    REQUIRE(cw_capture_set(capture, "framing", "bare") == CW_OK);
    REQUIRE(cw_capture_set(capture, "protocol", "etm4") == CW_OK);
    check_and_free(capture, "dump", input.size);
}
