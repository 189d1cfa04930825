/* One file must have one path however each unit reached it, or its coverage would be split. */
#include "image/source_paths.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool has_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':' &&
           (!path[2] || path[2] == '/' || path[2] == '\\');
}

static bool is_windows_root(const char *path)
{
    return has_drive(path) || strncmp(path, "\\\\", 2) == 0;
}

static void use_slashes(char *path)
{
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    if (has_drive(path))
        path[0] = (char)toupper((unsigned char)path[0]);
}

/* Removes ".", doubled slashes, and each ".." with the name before it. */
static void collapse(char *path)
{
    char *root = path + (has_drive(path) ? 2 : 0);
    bool is_absolute = *root == '/';
    root += is_absolute;
    char *end = root, *fixed = root; /* up to `fixed` there are only ".." */
    for (const char *at = root; *at;) {
        size_t length = strcspn(at, "/");
        bool is_parent = length == 2 && at[0] == '.' && at[1] == '.';
        if (is_parent && end > fixed) {
            while (end > fixed && *--end != '/')
                continue;
        } else if (length && !(length == 1 && *at == '.') && !(is_parent && is_absolute)) {
            if (end > root)
                *end++ = '/';
            end = (char *)memmove(end, at, length) + length;
            fixed = is_parent ? end : fixed;
        }
        at += length + (at[length] == '/');
    }
    *end = '\0';
}

bool source_map_add(struct source_map *map, const char *rule)
{
    size_t length = strcspn(rule, "=");
    char *old = strdup(rule);
    if (!old || !ARRAY_PUSH(map->prefixes, (struct source_prefix){old, old + length + 1})) {
        free(old);
        return false;
    }
    old[length] = '\0';
    use_slashes(old);
    collapse(old);
    return true;
}

void source_map_free(struct source_map *map)
{
    for (size_t i = 0; i < map->prefixes.count; i++)
        free(map->prefixes.items[i].old);
    free(map->prefixes.items);
}

/* libdw has already put a directory before each file that does not begin with a slash. */
static char *join(const char *file, const char *directory)
{
    for (const char *slash = file; (slash = strchr(slash, '/'));)
        if (is_windows_root(++slash))
            file = slash;
    bool is_whole = file[0] == '/' || is_windows_root(file) || !directory ||
                    strncmp(file, directory, strlen(directory)) == 0;
    char *path;
    if (asprintf(&path, "%s%s%s", is_whole ? "" : directory, is_whole ? "" : "/", file) < 0)
        return NULL;
    if (is_windows_root(path) || (directory && is_windows_root(directory)) || strstr(path, ".\\"))
        use_slashes(path);
    return path;
}

/* An empty prefix stands for every relative path. Windows ignores case. */
static bool has_prefix(const char *path, const char *prefix)
{
    size_t length = strlen(prefix);
    if (!length)
        return *path != '/' && !has_drive(path);
    return (has_drive(path) ? strncasecmp : strncmp)(path, prefix, length) == 0 &&
           (!path[length] || path[length] == '/' || prefix[length - 1] == '/');
}

/* The longest prefix wins, and of equal ones the last. */
static const struct source_prefix *find_prefix(const struct source_map *map, const char *path)
{
    const struct source_prefix *best = NULL;
    for (size_t i = 0; map && i < map->prefixes.count; i++) {
        const struct source_prefix *prefix = &map->prefixes.items[i];
        if (has_prefix(path, prefix->old) && (!best || strlen(prefix->old) >= strlen(best->old)))
            best = prefix;
    }
    return best;
}

/* After a symbolic link, ".." does not lead to the name before it. */
static bool leads_elsewhere(const char *path, const char *collapsed)
{
    struct stat whole, short_way;
    return strstr(path, "/../") && stat(path, &whole) == 0 &&
           (stat(collapsed, &short_way) != 0 || whole.st_ino != short_way.st_ino ||
            whole.st_dev != short_way.st_dev);
}

char *source_path(const struct source_map *map, const char *file, const char *directory)
{
    char *whole = join(file, directory), *path = whole ? strdup(whole) : NULL, *other = NULL;
    if (path) {
        collapse(path);
        const struct source_prefix *prefix = find_prefix(map, path);
        const char *rest = prefix ? path + strlen(prefix->old) : "";
        size_t kept = prefix ? strlen(prefix->now) : 0;
        bool needs_slash = kept && prefix->now[kept - 1] != '/' && *rest;
        if (prefix && asprintf(&other, "%s%s%s", prefix->now, needs_slash ? "/" : "",
                               rest + (*rest == '/')) < 0)
            other = NULL;
        if (!prefix && leads_elsewhere(whole, path))
            other = realpath(whole, NULL);
    }
    free(whole);
    free(other ? path : NULL);
    return other ?: path;
}
