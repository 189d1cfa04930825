#include "capture/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/compiler.h"
#include "capture/builder.h"

enum {
    LEAST_BAUD = 50
};

#define LISTED(constant, name) " " name

bool parse_number(const char *text, uint64_t *value)
{
    bool hex = strncasecmp(text, "0x", 2) == 0;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, hex ? 16 : 10);
    return isdigit((unsigned char)text[0]) && !*end && !errno;
}

cw_core_profile core_profile_named(const char *name)
{
    if (strcasecmp(name, cw_core_profile_name(CW_CORE_UNKNOWN)) == 0)
        return CW_CORE_UNKNOWN;
    /* The profile is a letter that stands alone or before a number: Cortex-M7, ARMv8.1-M, m33. */
    for (const char *at = name; *at; at++) {
        bool alone =
            (at == name || !isalpha((unsigned char)at[-1])) && (!isalpha((unsigned char)at[1]));
        int letter = tolower((unsigned char)*at);
        if (alone && (letter == 'a' || letter == 'r' || letter == 'm'))
            return letter == 'm' ? CW_CORE_M : letter == 'r' ? CW_CORE_R : CW_CORE_A;
    }
    if (strcasestr(name, "cortexm") || strcasestr(name, "star") || strcasestr(name, "sc300"))
        return CW_CORE_M;
    return strcasestr(name, "cortexr") ? CW_CORE_R : CW_CORE_A;
}

cw_register register_named(const char *name, size_t length)
{
    cw_register index = 0;
    while (index < CW_REGISTER_COUNT && (strlen(cw_register_name(index)) != length ||
                                         strncasecmp(cw_register_name(index), name, length) != 0))
        index++;
    return index;
}

struct optional options_find(const struct capture_options *options, int id, unsigned kind)
{
    struct optional own = {0}, general = {0};
    for (size_t i = 0; i < options->settings.count; i++) {
        const struct setting *setting = &options->settings.items[i];
        if (setting->kind == kind && (setting->id == id || setting->id == EVERY_ID))
            *(setting->id == id ? &own : &general) = (struct optional){true, setting->value};
    }
    return own.given ? own : general;
}

bool options_name(const struct capture_options *options, int id)
{
    for (size_t i = 0; i < options->settings.count; i++)
        if (options->settings.items[i].id == id)
            return true;
    return false;
}

void options_apply(const struct capture_options *options, cw_source *source)
{
    struct optional said = options_find(options, source->id, SETTING_PROTOCOL);
    if (said.given)
        source->protocol = (cw_protocol)said.value;
    said = options_find(options, source->id, SETTING_CORE);
    if (said.given)
        source->core = (cw_core_profile)said.value;
    for (unsigned index = 0; index < CW_REGISTER_COUNT; index++) {
        said = options_find(options, source->id, SETTING_REGISTER + index);
        if (said.given)
            source->registers[index] = (uint32_t)said.value;
    }
}

void options_free(struct capture_options *options)
{
    free(options->settings.items);
    free(options->symfs);
    source_map_free(&options->source_map);
    free(options->build_id_cache);
}

/* Each setter returns NULL, or else what the value should have been. */

static const char out_of_memory[] = "";

static const char *add_setting(struct capture_options *options, struct setting setting)
{
    return ARRAY_PUSH(options->settings, setting) ? NULL : out_of_memory;
}

/* Takes a leading "ID:" off a value. */
static int take_id(const char **value)
{
    char digits[8] = {0};
    size_t length = strcspn(*value, ":");
    uint64_t id;
    if (!(*value)[length] || length >= sizeof digits ||
        !parse_number(memcpy(digits, *value, length), &id) || id >= CW_TRACE_ID_COUNT)
        return EVERY_ID;
    *value += length + 1;
    return (int)id;
}

static const char *set_id(struct capture_options *options, const char *value)
{
    uint64_t id;
    if (!parse_number(value, &id) || id >= CW_TRACE_ID_COUNT)
        return "a trace ID from 0 to 127, such as 16 or 0x10";
    options->id_count += !options->ids[id];
    options->ids[id] = true;
    return NULL;
}

static const char *set_protocol(struct capture_options *options, const char *value)
{
    int id = take_id(&value);
    for (cw_protocol protocol = 0; protocol < CW_PROTOCOL_COUNT; protocol++)
        if (strcasecmp(value, cw_protocol_name(protocol)) == 0)
            return add_setting(options, (struct setting){id, SETTING_PROTOCOL, protocol});
    return "one of" CW_PROTOCOLS(LISTED);
}

static const char *set_core(struct capture_options *options, const char *value)
{
    int id = take_id(&value);
    if (!isalpha((unsigned char)value[0]))
        return "a core's name, such as Cortex-A53 or Cortex-M7";
    return add_setting(options, (struct setting){id, SETTING_CORE, core_profile_named(value)});
}

static const char *set_register(struct capture_options *options, const char *value)
{
    int id = take_id(&value);
    size_t length = strcspn(value, "=");
    cw_register index = register_named(value, length);
    uint64_t number;
    if (index == CW_REGISTER_COUNT || !value[length] ||
        !parse_number(value + length + 1, &number) || number > UINT32_MAX)
        return "NAME=VALUE, with a 32-bit value such as 0xc1 and one of" CW_REGISTERS(LISTED);
    return add_setting(options, (struct setting){id, SETTING_REGISTER + index, (uint32_t)number});
}

static const char *set_framing(struct capture_options *options, const char *value)
{
    for (cw_framing framing = 0; framing < CW_FRAMING_COUNT; framing++) {
        if (strcasecmp(value, cw_framing_name(framing)) == 0) {
            options->framing = (struct optional){true, framing};
            return NULL;
        }
    }
    return "one of" CW_FRAMINGS(LISTED);
}

static const char *set_offset(struct optional *offset, const char *value)
{
    offset->given = parse_number(value, &offset->value);
    return offset->given ? NULL : "an offset in the dump, such as 4096 or 0x1000";
}

static const char *set_frame_offset(struct capture_options *options, const char *value)
{
    return set_offset(&options->frame_offset, value);
}

static const char *set_write_pointer(struct capture_options *options, const char *value)
{
    const char *dots = strstr(value, "..");
    char *first = strndup(value, dots ? (size_t)(dots - value) : strlen(value));
    options->write_pointer_limit.given = false;
    bool is_valid = first && !set_offset(&options->write_pointer, first) &&
                    !(dots && set_offset(&options->write_pointer_limit, dots + 2));
    free(first);
    return is_valid ? NULL
                    : "an offset in the dump or a register's value, such as 0x1000, or a range of "
                      "offsets, such as 0x1000..0x1400";
}

static const char *set_switch(bool *is_on, const char *value)
{
    *is_on = strcasecmp(value, "yes") == 0;
    return *is_on || strcasecmp(value, "no") == 0 ? NULL : "yes or no";
}

static const char *set_swap_words(struct capture_options *options, const char *value)
{
    bool yes;
    const char *wanted = set_switch(&yes, value);
    if (!wanted)
        options->swap_words = (struct optional){true, yes};
    return wanted;
}

static const char *set_other_builds(struct capture_options *options, const char *value)
{
    return set_switch(&options->allows_other_builds, value);
}

static const char *set_debuginfod(struct capture_options *options, const char *value)
{
    return set_switch(&options->uses_debuginfod, value);
}

static const char *set_part_size(struct capture_options *options, const char *value)
{
    return parse_number(value, &options->part_size) && options->part_size ? NULL
                                                                          : "a number of bytes";
}

/* As 2250000, 2,250,000, 2250k or 2.25M. */
static const char *set_baud(struct capture_options *options, const char *value)
{
    double baud = 0, place = 1;
    const char *next = value;
    for (bool is_fraction = false; *next && strchr("0123456789,_.", *next); next++) {
        if (*next == '.' && is_fraction)
            break;
        is_fraction |= *next == '.';
        if (isdigit((unsigned char)*next)) {
            baud = 10 * baud + (*next - '0');
            place *= is_fraction ? 10 : 1;
        }
    }
    double unit = !*next                       ? 1
                  : strcasecmp(next, "k") == 0 ? 1e3
                  : strcasecmp(next, "M") == 0 ? 1e6
                                               : 0;
    baud = baud * unit / place;
    if (!(baud >= LEAST_BAUD && baud <= UINT32_MAX) || place > unit)
        return "bits a second, such as 2250000 or 2.25M";
    options->baud = (struct optional){true, (uint64_t)(baud + 0.5)};
    return NULL;
}

static const char *set_follow(struct capture_options *options, const char *value)
{
    options->follow = strcasecmp(value, "no") != 0;
    return !options->follow || !*value || strcasecmp(value, "yes") == 0 ? NULL : "yes or no";
}

static const char *set_directory(char **directory, const char *value)
{
    free(*directory);
    *directory = strdup(value);
    return *directory ? NULL : out_of_memory;
}

static const char *set_symfs(struct capture_options *options, const char *value)
{
    struct stat status;
    if (stat(value, &status) != 0 || !S_ISDIR(status.st_mode))
        return "a directory that exists";
    return set_directory(&options->symfs, value);
}

static const char *set_source_map(struct capture_options *options, const char *value)
{
    if (!strchr(value, '='))
        return "OLD=NEW, such as 'C:\\work\\app=/home/me/app'";
    return source_map_add(&options->source_map, value) ? NULL : out_of_memory;
}

static const char *set_build_id_cache(struct capture_options *options, const char *value)
{
    return set_directory(&options->build_id_cache, value);
}

/* strtod would depend on the caller's locale. */
static const char *set_clock(struct capture_options *options, const char *value)
{
    double hertz = 0, scale = 1;
    bool has_point = false;
    for (; isdigit((unsigned char)*value) || (*value == '.' && !has_point); value++) {
        scale *= has_point ? 10 : 1;
        has_point |= *value == '.';
        hertz = *value == '.' ? hertz : hertz * 10 + (*value - '0');
    }
    value += strspn(value, " ");
    const char *prefixes = "kmg", *prefix = *value ? strchr(prefixes, tolower(*value)) : NULL;
    for (const char *each = prefixes; prefix && each <= prefix; each++)
        hertz *= 1000;
    value += prefix != NULL;
    hertz /= scale;
    if ((*value && strcasecmp(value, "Hz") != 0) || hertz < 1000 || hertz > 1e10)
        return "a rate in hertz from 1k to 10G, such as 72M or 72000000";
    options->clock = (uint64_t)(hertz + 0.5);
    return NULL;
}

cw_status cw_capture_set(cw_capture *capture, const char *option, const char *value)
{
    static const struct {
        const char *name;
        const char *(*set)(struct capture_options *options, const char *value);
    } setters[] = {
        {"id", set_id},
        {"protocol", set_protocol},
        {"core", set_core},
        {"reg", set_register},
        {"framing", set_framing},
        {"frame-offset", set_frame_offset},
        {"swap-words", set_swap_words},
        {"write-pointer", set_write_pointer},
        {"baud", set_baud},
        {"follow", set_follow},
        {"symfs", set_symfs},
        {"source-map", set_source_map},
        {"buildid-dir", set_build_id_cache},
        {"allow-mismatched-build-id", set_other_builds},
        {"debuginfod", set_debuginfod},
        {"clock", set_clock},
        {"part-size", set_part_size},
    };
    if (capture->opened)
        return capture_too_late(capture);
    for (size_t i = 0; i < COUNT_OF(setters); i++) {
        if (strcmp(option, setters[i].name) != 0)
            continue;
        const char *wanted = setters[i].set(&capture->options, value);
        if (wanted == out_of_memory)
            return capture_out_of_memory(capture);
        return wanted ? capture_fail(capture, CW_ERROR_ARGUMENT, "--%s %s: expected %s", option,
                                     value, wanted)
                      : CW_OK;
    }
    return capture_fail(capture, CW_ERROR_ARGUMENT, "there is no option --%s", option);
}

bool options_say_how_to_read(const struct capture_options *options)
{
    return options->settings.count || options->framing.given || options->id_count;
}
