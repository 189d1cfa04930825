/* Decodes all of a command's inputs into one profile. A failure ends the program. */
#ifndef CLI_LOAD_PROFILE_H
#define CLI_LOAD_PROFILE_H

#include "common/command.h"
#include "format/rows.h"

enum {
    MOST_OTHER_PROFILES = 2
};

struct loaded_profile {
    cw_profile *profile;
    int status;                     /* EXIT_FAILURE if no input had a packet */
    const cw_capture *last_capture; /* it stays open too */

    cw_profile
        *others[MOST_OTHER_PROFILES]; /* if set, they get the same events, and are freed too */
    void (*take_steps)(void *self);   /* if set, it is called whenever there may be some */
    void *self;
    /* Only cycles need the detail, so a lone input that has none gets a faster, flat profile. */
    bool follows_for_cycles;

    const struct options *options;
    uint64_t gaps;         /* in all that was decoded */
    struct text limits;    /* a sentence for each that was met, as a gathered JSON array */
    struct text findings;  /* as a gathered JSON array */
    cw_capture **captures; /* those that the profile needs */
    size_t capture_count;
};

/* Findings and limits met go to standard error. */
void load_profile(struct loaded_profile *loaded, const struct options *options,
                  struct output *output, cw_profile_detail detail);

/* The same in two parts, between which the profile can be set up. */
void loaded_profile_new(struct loaded_profile *loaded, const struct options *options,
                        cw_profile_detail detail);
void loaded_profile_read(struct loaded_profile *loaded, struct output *output);

/* For a result by function: says if symbols are missing, and adds that to the findings. */
void loaded_profile_check_symbols(struct loaded_profile *loaded);

/* Returns the status. */
int loaded_profile_free(struct loaded_profile *loaded);

/* Opens a JSON object with the members that every result has. */
void loaded_profile_begin_json(const struct loaded_profile *loaded, struct text *text);

/* Begins a command's one table: as CSV with these columns, or if that is NULL as an array in the
 * JSON object of the result. */
struct rows loaded_profile_begin_rows(const struct loaded_profile *loaded, struct text *text,
                                      const char *key, const char *columns);
void loaded_profile_end_rows(struct rows *rows);

#endif
