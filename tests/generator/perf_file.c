/* Lays out a perf.data file (Linux, tools/perf/Documentation/perf.data-file-format.txt). */
#include "perf_file.h"

#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_SIZE = 104,
    ATTRIBUTE_SIZE = PERF_ATTR_SIZE_VER5,
    ATTRIBUTE_ENTRY_SIZE = ATTRIBUTE_SIZE + 16,
    EVENT_COUNT = 2,
    ATTRIBUTES_OFFSET = HEADER_SIZE + 8 * EVENT_COUNT, /* after the identifiers */
    RECORD_AUXTRACE = 71,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_TIME_CONV = 79,
    AUXTRACE_CORESIGHT = 3,
    METADATA_VERSION = 1,
    AUXTRACE_SIZE = 48,
    MISC_BUILD_ID_SIZE = 1 << 15,
};

enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_PMU_MAPPINGS = 16,
    FEATURE_AUXTRACE = 18,
    FEATURE_BPF_PROGRAMS = 25,
    FEATURE_COUNT,
};

static size_t padded_size(const char *text)
{
    return (strlen(text) + 8) & ~(size_t)7;
}

void put_padded_string(struct bytes *bytes, const char *text)
{
    put_bytes(bytes, text, strlen(text));
    put_little_endian(bytes, 0, (unsigned)(padded_size(text) - strlen(text)));
}

static void put_counted_string(struct bytes *bytes, const char *text)
{
    put_32(bytes, (uint32_t)padded_size(text));
    put_padded_string(bytes, text);
}

static uint64_t position(const struct perf_file *perf)
{
    off_t offset = ftello(perf->file);

    if (offset < 0)
        err(1, "the output must be a file");
    return (uint64_t)offset;
}

static void put_attribute(struct perf_file *perf, enum perf_event event, uint64_t config)
{
    bool sideband = event == EVENT_SIDEBAND;
    struct perf_event_attr attribute = {
        .type = sideband ? PERF_TYPE_SOFTWARE : CORESIGHT_PMU_TYPE,
        .size = ATTRIBUTE_SIZE,
        .config = sideband ? PERF_COUNT_SW_DUMMY : config,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER |
                       (perf->cpu_wide ? PERF_SAMPLE_TIME | PERF_SAMPLE_CPU : 0),
        .read_format = PERF_FORMAT_ID,
        .exclude_kernel = !perf->has_kernel,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .mmap = sideband,
        .mmap2 = sideband,
        .comm = sideband,
        .comm_exec = sideband,
        .task = sideband,
        .context_switch = sideband && perf->cpu_wide,
    };

    put_bytes(&perf->body, &attribute, ATTRIBUTE_SIZE);
    put_64(&perf->body, HEADER_SIZE + 8 * (event - EVENT_TRACE));
    put_64(&perf->body, 8);
}

static void put_cpu_metadata(struct bytes *body, const struct protocol *protocol,
                             const struct source *source, unsigned cpu)
{
    static const char *const etm3_names[] = {"ETMCR", "ETMTRACEIDR", "ETMCCER", "ETMIDR"};
    static const char *const etm4_names[] = {
        "TRCCONFIGR", "TRCTRACEIDR", "TRCIDR0",       "TRCIDR1",
        "TRCIDR2",    "TRCIDR8",     "TRCAUTHSTATUS", "TRCDEVARCH",
    };
    struct registers registers = protocol->registers(source);
    bool ete = protocol == &ete_protocol, etm4 = ete || protocol == &etm4_protocol;
    size_t count = etm4 ? COUNT_OF(etm4_names) - !ete : COUNT_OF(etm3_names);

    put_64(body, (ete ? 0x50 : etm4 ? 0x40 : 0x30) * UINT64_C(0x0101010101010101));
    put_64(body, cpu);
    put_64(body, count + etm4);
    for (size_t i = 0; i < count; i++)
        put_64(body, find_register(&registers, etm4 ? etm4_names[i] : etm3_names[i])->value);
    if (etm4)
        put_64(body, 1); /* TS_SOURCE: timestamps come from the clock that perf uses */
}

static void put_metadata(struct perf_file *perf, const struct protocol *protocol,
                         const struct source *const *sources, unsigned count)
{
    /* A tick is a nanosecond: shift 0, multiplier 1 and zero 0, in the record's longer form. */
    put_64(&perf->body, 0);
    put_64(&perf->body, 1);
    put_little_endian(&perf->body, 0, 24);
    put_64(&perf->body, 1);
    perf_file_put_record(perf, RECORD_TIME_CONV, 0, NULL);

    put_64(&perf->body, AUXTRACE_CORESIGHT);
    put_64(&perf->body, METADATA_VERSION);
    put_32(&perf->body, count);
    put_32(&perf->body, CORESIGHT_PMU_TYPE);
    put_64(&perf->body, 0); /* not snapshot mode */
    for (unsigned cpu = 0; cpu < count; cpu++)
        put_cpu_metadata(&perf->body, protocol, sources[cpu], cpu);
    perf_file_put_record(perf, RECORD_AUXTRACE_INFO, 0, NULL);
}

void perf_file_open(struct perf_file *perf, const char *path, const struct protocol *protocol,
                    const struct source *const *sources, unsigned count)
{
    const struct options *options = sources[0]->options;
    uint64_t config = options->cycles << 12 | sources[0]->traces_context << 14 |
                      options->timestamps << 28 |
                      options->return_stack << 29; /* of the cs_etm event */

    perf->file = create_file("%s", path);
    put_little_endian(&perf->body, 0, HEADER_SIZE);
    put_64(&perf->body, EVENT_TRACE);
    put_64(&perf->body, EVENT_SIDEBAND);
    put_attribute(perf, EVENT_TRACE, config);
    put_attribute(perf, EVENT_SIDEBAND, config);
    bytes_drain(&perf->body, perf->file);
    perf->data_offset = position(perf);
    put_metadata(perf, protocol, sources, count);
}

void perf_file_put_record(struct perf_file *perf, uint32_t type, uint16_t misc,
                          const struct perf_origin *origin)
{
    if (origin) {
        put_32(&perf->body, origin->process_id ?: origin->thread_id);
        put_32(&perf->body, origin->thread_id);
        if (perf->cpu_wide) {
            put_64(&perf->body, origin->time);
            put_64(&perf->body, origin->cpu);
        }
        put_64(&perf->body, origin->event);
    }

    struct perf_event_header header = {type, misc, (uint16_t)(sizeof header + perf->body.size)};

    fwrite(&header, sizeof header, 1, perf->file);
    bytes_drain(&perf->body, perf->file);
}

void perf_file_put_trace(struct perf_file *perf, struct bytes *trace, uint64_t offset,
                         unsigned buffer, uint32_t thread_id)
{
    put_64(&perf->index, position(perf));
    put_64(&perf->index, AUXTRACE_SIZE);
    put_little_endian(trace, 0, -trace->size & 7);
    put_64(&perf->body, trace->size);
    put_64(&perf->body, offset);
    put_64(&perf->body, position(perf)); /* the reference only has to be unique */
    put_32(&perf->body, buffer);
    put_32(&perf->body, perf->cpu_wide ? UINT32_MAX : thread_id);
    put_64(&perf->body, perf->cpu_wide ? buffer : UINT32_MAX);
    perf_file_put_record(perf, RECORD_AUXTRACE, 0, NULL);
    bytes_drain(trace, perf->file);
}

void perf_file_add_build_id(struct perf_file *perf, const struct image *image, uint16_t mode)
{
    struct bytes *list = &perf->build_ids;
    struct perf_event_header header = {0, mode | MISC_BUILD_ID_SIZE,
                                       (uint16_t)(36 + padded_size(image->path))};

    if (image->build_id_size == 0 ||
        (list->size && memmem(list->data, list->size, image->path, strlen(image->path) + 1)))
        return;
    put_bytes(list, &header, sizeof header);
    put_32(list, UINT32_MAX); /* the host, not a guest */
    put_bytes(list, image->build_id, BUILD_ID_SIZE);
    put_32(list, image->build_id_size);
    put_padded_string(list, image->path);
}

/* Writes the table of the sections that are not empty, and those. Returns a bit for each. */
static uint64_t put_features(struct perf_file *perf, struct bytes sections[FEATURE_COUNT])
{
    uint64_t present = 0;

    for (unsigned i = 0; i < FEATURE_COUNT; i++)
        present |= (uint64_t)(sections[i].size > 0) << i;

    uint64_t offset = position(perf) + 16 * (uint64_t)__builtin_popcountll(present);

    for (unsigned i = 0; i < FEATURE_COUNT; offset += sections[i++].size) {
        if (sections[i].size) {
            put_64(&perf->body, offset);
            put_64(&perf->body, sections[i].size);
        }
    }
    bytes_drain(&perf->body, perf->file);
    for (unsigned i = 0; i < FEATURE_COUNT; i++) {
        bytes_drain(&sections[i], perf->file);
        free(sections[i].data);
    }
    return present;
}

void perf_file_close(struct perf_file *perf, bool aarch64, unsigned cpu_count)
{
    struct bytes sections[FEATURE_COUNT] = {
        [FEATURE_BUILD_ID] = perf->build_ids, [FEATURE_BPF_PROGRAMS] = perf->bpf_programs};
    uint64_t data_size = position(perf) - perf->data_offset;

    put_counted_string(&sections[FEATURE_ARCHITECTURE], aarch64 ? "aarch64" : "armv7l");
    put_32(&sections[FEATURE_CPU_COUNT], cpu_count);
    put_32(&sections[FEATURE_CPU_COUNT], cpu_count);
    put_32(&sections[FEATURE_PMU_MAPPINGS], 1);
    put_32(&sections[FEATURE_PMU_MAPPINGS], CORESIGHT_PMU_TYPE);
    put_counted_string(&sections[FEATURE_PMU_MAPPINGS], "cs_etm");
    put_64(&sections[FEATURE_AUXTRACE], perf->index.size / 16);
    put_bytes(&sections[FEATURE_AUXTRACE], perf->index.data, perf->index.size);

    uint64_t features = put_features(perf, sections);
    const uint64_t header[] = {
        HEADER_SIZE,
        ATTRIBUTE_ENTRY_SIZE,
        ATTRIBUTES_OFFSET,
        EVENT_COUNT * ATTRIBUTE_ENTRY_SIZE,
        perf->data_offset,
        data_size,
        0, /* a section that perf no longer uses */
        0,
        features,
    };

    if (fseek(perf->file, 0, SEEK_SET) != 0)
        err(1, "cannot write the output");
    fputs("PERFILE2", perf->file);
    fwrite(header, sizeof header, 1, perf->file);
    close_file(perf->file);
    free(perf->body.data);
    free(perf->index.data);
}
