/* AutoFDO's text format, which profiles and sums of files are written in. For each binary it has
 * three lists, each after a line with its length, and then two comments:
 *
 *     1000-1004:1      a range, by the file offsets of its first and last instructions
 *     1000:1           a single address, which only sampling gives
 *     1004->100c:1     a taken branch; to 0 if the target is not known
 *     // build_id: 0x0c9a20bf9c009d0e4e8bbf9fad0300ae00000000
 *     // /data/local/tmp/app
 */
#ifndef EXPORT_AUTOFDO_H
#define EXPORT_AUTOFDO_H

#include "export/exporter.h"

enum autofdo_list {
    AUTOFDO_RANGES,
    AUTOFDO_ADDRESSES,
    AUTOFDO_BRANCHES,
    AUTOFDO_LISTS
};

/* What stands between an entry's two offsets; NULL if it has one. */
extern const char *const autofdo_separators[AUTOFDO_LISTS];

struct autofdo_entry {
    uint64_t offsets[2];
    uint64_t count;
};

struct autofdo_entries {
    struct autofdo_entry *items;
    size_t count, capacity;
};

struct autofdo_binary {
    char *path, *build_id;
    struct autofdo_entries lists[AUTOFDO_LISTS];
};

/* Zeroed, it is empty. */
struct autofdo {
    ARRAY(struct autofdo_binary) binaries;
};

/* Entries may repeat: they add up, and stop at the largest count. */
void autofdo_add(cw_exporter *exporter, struct autofdo_entries *list, struct autofdo_entry entry);

/* Sorts a list, adds up its repeats, writes it after its length, and frees it. */
void autofdo_write_list(cw_exporter *exporter, struct autofdo_entries *list, const char *separator);

/* The binary with a build ID in hex, or with none and this path. It lasts until the next call. NULL
 * if out of memory. */
struct autofdo_binary *autofdo_binary(cw_exporter *exporter, struct autofdo *profile,
                                      const char *path, const char *build_id);

/* Writes a profile and frees it. */
void autofdo_write(cw_exporter *exporter, struct autofdo *profile);

#endif
