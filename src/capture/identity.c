/* Which files a capture is made from, by any of their names. */
#include <sys/stat.h>

#include "capture/builder.h"

bool capture_remember_file(cw_capture *capture, const struct file *file)
{
    struct stat status;
    return fstat(file->descriptor, &status) != 0 ||
           map_get(&capture->files_read, status.st_dev, status.st_ino);
}

bool cw_capture_reads_file(const cw_capture *capture, const char *path)
{
    struct stat status, other;
    if (stat(path, &status) != 0)
        return false;
    for (size_t i = 0; i < capture->files.count; i++)
        if (fstat(capture->files.items[i]->descriptor, &other) == 0 &&
            other.st_dev == status.st_dev && other.st_ino == status.st_ino)
            return true;
    return map_find(&capture->files_read, status.st_dev, status.st_ino) ||
           map_find(&capture->image.modules.by_inode, status.st_dev, status.st_ino);
}

const char *cw_capture_changed_image(const cw_capture *capture)
{
    return modules_find_changed(&capture->image.modules);
}
