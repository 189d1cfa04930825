/* Tells whether two files, perhaps on different days and machines, hold the same build. */
#ifndef IMAGE_IDENTITY_H
#define IMAGE_IDENTITY_H

#include <corewalk/symbols.h>

/* A checksum of the build ID, or without one of the code and where it was linked. */
uint64_t module_identity(const cw_module *module);

#endif
