/* Libraries inside an APK, which is a zip archive. Android maps them straight from it. */
#ifndef IMAGE_ARCHIVE_H
#define IMAGE_ARCHIVE_H

#include "image/module.h"

/* simpleperf's name for a member is the archive's path, this, and the path within it. */
#define MEMBER_SEPARATOR "!/"

bool is_archive(const uint8_t *bytes, size_t size);
bool has_apk_name(const char *path);

/* A member as a module, which is made only once. NULL if there is none that can be read. */
cw_module *archive_member_named(struct modules *modules, const cw_module *archive,
                                const char *name);

/* The same for the member that is stored at an offset in the archive. The offset becomes one in the
 * member. */
cw_module *archive_member_at(struct modules *modules, const cw_module *archive, uint64_t *offset);

#endif
