/* What the caller said with cw_capture_set. */
#ifndef CAPTURE_OPTIONS_H
#define CAPTURE_OPTIONS_H

#include "base/array.h"
#include "capture/capture.h"
#include "image/source_paths.h"

enum setting_kind {
    SETTING_PROTOCOL,
    SETTING_CORE,
    SETTING_REGISTER, /* plus a cw_register */
};

/* One thing said of one source, or of all. */
struct setting {
    int id; /* or EVERY_ID */
    unsigned kind;
    uint32_t value;
};

struct optional {
    bool given;
    uint64_t value;
};

/* Zeroed, nothing is said. */
struct capture_options {
    ARRAY(struct setting) settings;
    bool ids[CW_TRACE_ID_COUNT];
    size_t id_count;
    struct optional framing, frame_offset, swap_words, write_pointer;
    struct optional baud;
    bool follow;
    struct optional write_pointer_limit; /* if it was given as a range, the end of that */
    char *symfs, *build_id_cache;        /* or NULL */
    struct source_map source_map;
    uint64_t clock;     /* in hertz, or 0 */
    uint64_t part_size; /* or 0 */
    bool allows_other_builds, uses_debuginfod;
};

/* What was said of a source. A setting for its ID beats one for all, and a later an earlier. */
struct optional options_find(const struct capture_options *options, int id, unsigned kind);

/* Whether a setting was given for this very ID; or, for EVERY_ID, for all. */
bool options_name(const struct capture_options *options, int id);

/* Overrides a source's description with what was said. */
void options_apply(const struct capture_options *options, cw_source *source);

void options_free(struct capture_options *options);

/* A whole string as a number: hex after 0x, and otherwise decimal. */
bool parse_number(const char *text, uint64_t *value);

/* The profile of a core or architecture, by any name. Those not known for R or M are A. */
cw_core_profile core_profile_named(const char *name);

/* CW_REGISTER_COUNT for one that does not change how trace is read. */
cw_register register_named(const char *name, size_t length);

/* Whether the user gave a framing, an ID or a setting, and so vouches that the input is trace. */
bool options_say_how_to_read(const struct capture_options *options);

#endif
