/* A list of X(our member, their member) rows copies a struct in either direction. */
#ifndef LIBRARY_MEMBERS_H
#define LIBRARY_MEMBERS_H

/* Adding 0 makes an enumeration an int, so that it converts to another without a warning. */
#define EXPORT(our, their) theirs->their = ours->our + 0;
#define IMPORT(our, their) ours->our = theirs->their + 0;

#endif
