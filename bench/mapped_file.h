/* Files as the clients read them. */
#ifndef BENCH_MAPPED_FILE_H
#define BENCH_MAPPED_FILE_H

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct image {
    const uint8_t *bytes;
    uint64_t size, address;
};

static inline struct image map_file(const char *path, uint64_t address)
{
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status))
        err(1, "%s", path);
    const uint8_t *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        err(1, "%s", path);
    close(file);
    return (struct image){bytes, status.st_size, address};
}

#endif
