/* A sigrok session is a zip archive. Its member "metadata" names the channels and the sample rate,
 * and its members "logic-1-N" hold the samples, a bit for each channel. */
#include "capture/logic_session.h"

#include <ini.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <unzip.h>

#define ZIP_SIGNATURE "PK\x03\x04"

enum {
    ZIP_HEADER_SIZE = 30,
    PART_SIZE = 840 << 6, /* whole samples of any size up to 8 bytes */
    SAMPLE_LIMIT = 1 << 28,
    ENOUGH_PULSES = 20000,
    CHANNELS = 32,
    NAME_SIZE = 32,
    LONGEST_PULSE = 4096, /* in samples, of those that are counted */
    FRAME_BITS = 9,       /* that a UART's pin can be low for */
};

struct channel {
    char name[NAME_SIZE];
    uint64_t last_edge, pulses;
    uint32_t low_pulses[LONGEST_PULSE]; /* by length */
};

struct session {
    double sample_rate;
    unsigned sample_size;
    uint64_t samples;
    uint32_t levels;
    struct channel channels[CHANNELS];
    uint8_t part[PART_SIZE + 1];
};

static int take_setting(void *self, const char *section, const char *name, const char *value)
{
    struct session *session = self;
    uint64_t number;
    char *unit;
    (void)section;
    if (strcmp(name, "samplerate") == 0) {
        double rate = strtod(value, &unit);
        unit += strspn(unit, " ");
        session->sample_rate = rate * (*unit == 'G'   ? 1e9
                                       : *unit == 'M' ? 1e6
                                       : *unit == 'k' ? 1e3
                                                      : 1);
    } else if (strcmp(name, "unitsize") == 0 && parse_number(value, &number) && number <= 8) {
        session->sample_size = number;
    } else if (strncmp(name, "probe", 5) == 0 && parse_number(name + 5, &number) &&
               number - 1 < CHANNELS && !strpbrk(value, "':,")) {
        snprintf(session->channels[number - 1].name, NAME_SIZE, "%s", value);
    }
    return true;
}

static void take_samples(struct session *session, size_t size)
{
    size_t step = session->sample_size;
    for (size_t at = 0; at + step <= size; at += step, session->samples++) {
        uint32_t levels = 0;
        memcpy(&levels, session->part + at, MIN(step, sizeof levels));
        uint32_t edges = session->samples ? levels ^ session->levels : 0;
        for (session->levels = levels; edges; edges &= edges - 1) {
            unsigned index = __builtin_ctz(edges);
            struct channel *channel = &session->channels[index];
            uint64_t length = session->samples - channel->last_edge;
            if (bit(levels, index) && channel->last_edge && length < LONGEST_PULSE) {
                channel->low_pulses[length]++;
                channel->pulses++;
            }
            channel->last_edge = session->samples;
        }
    }
}

/* One whose name says so, or else the busiest. NULL if none has a name and pulses. */
static const struct channel *find_swo(const struct session *session)
{
    const struct channel *found = NULL;
    for (const struct channel *next = session->channels; next < session->channels + CHANNELS;
         next++) {
        if (strcasestr(next->name, "swo"))
            return next;
        if (*next->name && next->pulses > (found ? found->pulses : 0))
            found = next;
    }
    return found;
}

/* Reads the next part of the open member into `part`, as a string too. */
static size_t read_part(struct session *session, unzFile zip)
{
    int count = unzReadCurrentFile(zip, session->part, PART_SIZE);
    session->part[MAX(count, 0)] = '\0';
    return MAX(count, 0);
}

static bool has_enough(const struct session *session)
{
    const struct channel *swo = find_swo(session);
    return session->samples >= SAMPLE_LIMIT || (swo && swo->pulses >= ENOUGH_PULSES);
}

static void read_session(struct session *session, unzFile zip)
{
    if (unzLocateFile(zip, "metadata", 1) == UNZ_OK && unzOpenCurrentFile(zip) == UNZ_OK &&
        read_part(session, zip))
        ini_parse_string((const char *)session->part, take_setting, session);
    for (int status = unzGoToFirstFile(zip);
         status == UNZ_OK && session->sample_size && !has_enough(session);
         status = unzGoToNextFile(zip)) {
        char name[NAME_SIZE + 1] = "";
        unzGetCurrentFileInfo64(zip, NULL, name, NAME_SIZE, NULL, 0, NULL, 0);
        if (strncmp(name, "logic-1", 7) != 0 || unzOpenCurrentFile(zip) != UNZ_OK)
            continue;
        for (size_t size; !has_enough(session) && (size = read_part(session, zip));)
            take_samples(session, size);
    }
}

/* A low pulse is a whole number of bits. The shortest common ones give a first length for a bit,
 * which each longer kind refines. Returns it in samples, or 0. */
static double measure_bit(const struct channel *channel)
{
    size_t shortest = 1;
    while (shortest < LONGEST_PULSE - 1 && channel->low_pulses[shortest] <= channel->pulses / 200)
        shortest++;
    double samples = 0, bits = 0;
    for (size_t length = shortest; length < LONGEST_PULSE; length++) {
        unsigned count =
            length <= shortest + 1 || !bits ? 1 : (unsigned)(length * bits / samples + 0.5);
        if (count > FRAME_BITS)
            break;
        samples += (double)length * channel->low_pulses[length];
        bits += (double)count * channel->low_pulses[length];
    }
    return bits ? samples / bits : 0;
}

/* To three digits, which is well within what a UART allows. 0 if it is not known. */
static uint64_t measure_baud(const struct session *session, const struct channel *channel)
{
    double bit_length = measure_bit(channel),
           baud = bit_length ? session->sample_rate / bit_length : 0;
    if (!(baud > 0 && baud < UINT32_MAX))
        return 0;
    uint64_t unit = 1;
    while (baud / unit >= 1000)
        unit *= 10;
    return (uint64_t)(baud / unit + 0.5) * unit;
}

static const char *baud_text(cw_capture *capture, uint64_t measured)
{
    uint64_t baud = capture->options.baud.given ? capture->options.baud.value : measured;
    return (baud ? capture_text(capture, "%" PRIu64, baud) : NULL) ?: "BAUD";
}

/* A path as a word that a shell takes back, or else a name that stands for it. */
static const char *shell_word(cw_capture *capture, const char *path)
{
    return (strpbrk(path, "'\\") ? NULL : capture_text(capture, "'%s'", path)) ?: "FILE";
}

static cw_status refuse_sigrok(cw_capture *capture, struct file *file)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return capture_out_of_memory(capture);
    unzFile zip = file->size == SIZE_OF_STREAM ? NULL : unzOpen64(file->path);
    if (zip)
        read_session(session, zip);
    unzClose(zip);
    const struct channel *swo = find_swo(session);
    cw_status status = capture_fail(
        capture, CW_ERROR_FORMAT,
        "%s is a sigrok session, which has the pin's levels. Get its bytes with: sigrok-cli -i %s "
        "-P 'uart:rx=%s:baudrate=%s' -B uart=rx > swo.bin",
        file->path, shell_word(capture, file->path), swo ? swo->name : "CHANNEL",
        baud_text(capture, swo ? measure_baud(session, swo) : 0));
    free(session);
    return status;
}

/* sigrok reads none of Saleae's own formats. Logic 2 exports a row for each edge, with its time in
 * seconds, and that is nearly a value change dump. */
static cw_status refuse_saleae(cw_capture *capture, const struct file *file, bool is_exported)
{
    return capture_fail(
        capture, CW_ERROR_FORMAT,
        "%s is from Saleae's Logic, and has the pin's levels. %s: awk -F, 'NR == 2 { t = $1; print "
        "\"$timescale 10 ns $end $var wire 1 s SWO $end $enddefinitions $end\" } NR > 1 { print "
        "sprintf(\"#%%.0f %%ds\", ($1 - t) * 1e8, $2) }' %s > swo.vcd && sigrok-cli -I vcd -i "
        "swo.vcd "
        "-P uart:rx=SWO:baudrate=%s -B uart=rx > swo.bin",
        file->path,
        is_exported ? "If its first channel is SWO, get the bytes with"
                    : "Export the SWO channel's raw data as CSV, and get the bytes with",
        is_exported ? shell_word(capture, file->path) : "digital.csv", baud_text(capture, 0));
}

static bool has_at(const struct file *file, size_t offset, const char *text)
{
    return file->ahead.count >= offset + strlen(text) &&
           memcmp(file->ahead.items + offset, text, strlen(text)) == 0;
}

cw_status refuse_logic_session(cw_capture *capture, struct file *file)
{
    const char *extension = strrchr(file->path, '.') ?: "";
    bool is_zip = has_at(file, 0, ZIP_SIGNATURE);
    if (is_zip && (has_at(file, ZIP_HEADER_SIZE, "version") || strcasecmp(extension, ".sr") == 0))
        return refuse_sigrok(capture, file);
    bool is_exported = has_at(file, 0, "Time [s],Channel ") || has_at(file, 0, "Time [s],SWO");
    if (is_exported || has_at(file, 0, "<SALEAE>") ||
        (is_zip && strcasecmp(extension, ".sal") == 0) || strcasecmp(extension, ".logicdata") == 0)
        return refuse_saleae(capture, file, is_exported);
    return CW_OK;
}
