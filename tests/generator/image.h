/* The executable segment of an ELF file, where a run had it. */
#ifndef GENERATOR_IMAGE_H
#define GENERATOR_IMAGE_H

#include <stddef.h>
#include <stdint.h>

enum {
    BUILD_ID_SIZE = 20
};

struct image {
    const char *path;
    uint64_t load_base; /* added to the addresses that the file was linked at */
    uint64_t slide;     /* how far --aslr has moved it from where it ran */
    uint64_t address, size, file_offset;
    uint8_t *code;
    uint8_t build_id[BUILD_ID_SIZE];
    unsigned build_id_size;
};

/* Loads the segment that has `file_offset` at `address`. The caller frees `code`. */
struct image image_load(const char *path, uint64_t address, uint64_t file_offset);

/* Appends each executable segment, where it was linked, to an array from `make_room`. */
void image_load_linked(const char *path, struct image **images, size_t *count);

#endif
