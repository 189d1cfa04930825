/* Fetches debug files from the servers that DEBUGINFOD_URLS names. */
#ifndef IMAGE_DEBUGINFOD_H
#define IMAGE_DEBUGINFOD_H

/* The path of the file in the client's cache, to be freed. Otherwise NULL, and `*problem` says why,
 * or is NULL if the servers merely do not have it. */
char *debuginfod_fetch(const char *build_id, const char **problem);

#endif
