#include "capture/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/compiler.h"

enum {
    LEAST_KEPT = 128 << 10,
    MOST_KEPT = 1 << 20,
    WORD_SIZE = 4,
    FOLLOW_INTERVAL = 20, /* milliseconds between looks at the end of a file that grows */
};

struct file *file_adopt(int descriptor, const char *path)
{
    if (descriptor < 0)
        return NULL;
    struct stat status;
    int error = fstat(descriptor, &status) ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    struct file *file = error ? NULL : calloc(1, sizeof *file);
    if (!file || !(file->path = strdup(path))) {
        free(file);
        close(descriptor);
        errno = error ? error : ENOMEM;
        return NULL;
    }
    file->descriptor = descriptor;
    serial_take(&file->serial, descriptor);
    /* Standard input may be a file of which the shell has already read a part. */
    bool whole = S_ISREG(status.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0;
    file->size = whole ? (uint64_t)status.st_size : SIZE_OF_STREAM;
    file->modified = status.st_mtim;
    return file;
}

struct file *file_open(const char *path)
{
    if (strcmp(path, "-") == 0)
        return file_adopt(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input");
    return file_adopt(serial_open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), path);
}

void file_follow(struct file *file)
{
    file->is_followed = file->size != SIZE_OF_STREAM;
    file->size = SIZE_OF_STREAM;
}

struct file *file_temporary(const char *name)
{
    FILE *stream = tmpfile();
    if (!stream)
        return NULL;
    struct file *file = file_adopt(fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0), name);
    fclose(stream);
    if (file)
        file->modified = (struct timespec){0};
    return file;
}

bool file_append(struct file *file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file->descriptor, (const char *)bytes + done, size - done);
        if (count < 0)
            return false;
        done += (size_t)count;
        file->size += (size_t)count;
    }
    return true;
}

void file_close(struct file *file)
{
    if (!file)
        return;
    serial_give_back(&file->serial, file->descriptor);
    close(file->descriptor);
    free(file->ahead.items);
    free(file->holes.items);
    free(file->path);
    free(file);
}

static cw_status failure(void)
{
    return errno == EINTR ? CW_ERROR_INTERRUPTED : CW_ERROR_IO;
}

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool has_shrunk(const struct file *file)
{
    struct stat now;
    return fstat(file->descriptor, &now) || now.st_size < lseek(file->descriptor, 0, SEEK_CUR);
}

cw_status file_look_ahead(struct file *file, size_t size, int patience)
{
    size += file->kept;
    if (!ARRAY_RESERVE(file->ahead, size))
        return CW_ERROR_MEMORY;
    int64_t deadline = milliseconds() + patience;
    while (file->ahead.count < size && !file->ended) {
        struct pollfd waiting = {file->descriptor, POLLIN, 0};
        int ready = poll(&waiting, 1, patience < 0 ? -1 : (int)MAX(deadline - milliseconds(), 0));
        if (ready <= 0)
            return ready ? failure() : CW_OK;
        ssize_t count =
            read(file->descriptor, file->ahead.items + file->ahead.count, size - file->ahead.count);
        if (!count && file->is_followed && !has_shrunk(file)) {
            if (patience >= 0 && milliseconds() >= deadline)
                return CW_OK;
            if (poll(NULL, 0, FOLLOW_INTERVAL) < 0)
                return failure();
            continue;
        }
        /* What has come is still good when a connection breaks or a serial device is unplugged. */
        if (count < 0 && errno != EINTR && (file->is_connection || file->serial.taken)) {
            file->end_error = errno;
            count = 0;
        }
        if (count < 0)
            return failure();
        file->ahead.count += (size_t)count;
        file->ended = count == 0;
    }
    return CW_OK;
}

void swap_words(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i + WORD_SIZE <= size; i += WORD_SIZE) {
        uint32_t word = __builtin_bswap32((uint32_t)load(bytes + i, WORD_SIZE));
        memcpy(bytes + i, &word, WORD_SIZE);
    }
}

/* Gives at least `unit` bytes and a multiple of it, except at the end. */
static cw_status read_stream(struct file *file, size_t unit, uint8_t *bytes, size_t capacity,
                             size_t *size)
{
    if (file->kept >= MOST_KEPT) {
        size_t dropped = MOST_KEPT - LEAST_KEPT;
        file->kept -= dropped;
        file->ahead.count -= dropped;
        memmove(file->ahead.items, file->ahead.items + dropped, file->ahead.count);
    }
    cw_status status = file_look_ahead(file, unit, -1);
    if (status == CW_OK)
        status = file_look_ahead(file, capacity, 0);
    if (status != CW_OK)
        return status;
    *size = MIN(capacity, file->ahead.count - file->kept);
    if (*size > unit)
        *size -= *size % unit;
    memcpy(bytes, file->ahead.items + file->kept, *size);
    file->kept += *size;
    file->taken += *size;
    return CW_OK;
}

/* A file that a capture tool is still adding to has not changed, as long as it starts the same. */
static bool has_changed(const struct file *file)
{
    struct stat now;
    if (fstat(file->descriptor, &now))
        return false;
    if ((uint64_t)now.st_size < file->size)
        return true;
    if ((uint64_t)now.st_size == file->size)
        return file->modified.tv_sec && (now.st_mtim.tv_sec != file->modified.tv_sec ||
                                         now.st_mtim.tv_nsec != file->modified.tv_nsec);
    uint8_t head[4096];
    size_t size = MIN(sizeof head, file->ahead.count);
    return size && (pread(file->descriptor, head, size, 0) != (ssize_t)size ||
                    memcmp(head, file->ahead.items, size) != 0);
}

/* Gives bytes that start at a multiple of `unit`. */
static cw_status read_units(struct file *file, size_t unit, uint64_t offset, uint8_t *bytes,
                            size_t capacity, size_t *size)
{
    if (file->size == SIZE_OF_STREAM)
        return offset == file->taken ? read_stream(file, unit, bytes, capacity, size) : CW_ERROR_IO;
    ssize_t count = pread(file->descriptor, bytes, capacity, (off_t)offset);
    if (count < 0)
        return failure();
    if (has_changed(file))
        return CW_ERROR_CHANGED;
    *size = (size_t)count;
    return CW_OK;
}

/* Gives the rest of a swapped word of which only a part is wanted. */
static cw_status read_within_word(struct file *file, uint64_t offset, uint8_t *bytes,
                                  size_t capacity, size_t *size)
{
    uint8_t word[WORD_SIZE];
    size_t skipped = offset % WORD_SIZE, count = 0;
    cw_status status = read_units(file, WORD_SIZE, offset - skipped, word, WORD_SIZE, &count);
    swap_words(word, count);
    *size = count > skipped ? MIN(count - skipped, capacity) : 0;
    memcpy(bytes, word + skipped, *size);
    return status;
}

cw_status file_read(struct file *file, uint64_t offset, uint8_t *bytes, size_t capacity,
                    size_t *size)
{
    *size = 0;
    if (!file->swapped)
        return read_units(file, 1, offset, bytes, capacity, size);
    if (offset % WORD_SIZE || capacity < WORD_SIZE)
        return read_within_word(file, offset, bytes, capacity, size);
    cw_status status =
        read_units(file, WORD_SIZE, offset, bytes, capacity - capacity % WORD_SIZE, size);
    swap_words(bytes, *size);
    return status;
}
