/* Any word must be taken or refused with a reason, and any name must have a short form. */
#include <corewalk/corewalk.h>

#include "base/compiler.h"
#include "format/short_name.h"
#include "fuzz/targets.h"

void fuzz_words(struct bytes input)
{
    static const char *const options[] = {"time", "within", "filter", "cpu", "last"};
    struct text word = {0}, name = {0};
    if (input.size)
        text_bytes(&word, input.start, input.size);
    char *value = strdup(text_terminated(&word)); /* so that a read past its end is seen */
    cw_capture *capture = cw_capture_new();
    REQUIRE(value && capture);

    add_short_name(&name, value);
    REQUIRE(!name.size == !*value && name.size <= strlen(value));

    REQUIRE(cw_capture_set(capture, "clock", "25M") == CW_OK);
    REQUIRE(cw_capture_set(capture, "clock", value) == CW_OK || *cw_capture_error(capture));
    REQUIRE(cw_capture_describe(capture, CW_FRAMING_BARE, &(cw_source){.id = 16}, 1) == CW_OK);
    REQUIRE(cw_capture_clock(capture) >= 1000);
    cw_selection *selection = cw_selection_new(capture);
    REQUIRE(selection);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        REQUIRE(cw_selection_set(selection, options[i], value) == CW_OK ||
                *cw_selection_error(selection));
    cw_selection_free(selection);
    cw_capture_free(capture);
    text_free(&word);
    text_free(&name);
    free(value);
}
