/* A program that was compiled with smaller or larger structs gets the members that both sides know,
 * and nothing beyond its own structs is touched. */
#include <stdlib.h>
#include <string.h>

#include <corewalk/corewalk.h>

#include "support/testing.h"

#define SAMPLE SOURCE_DIRECTORY "/examples/thermostat/"

/* How much the caller's structs differ from the library's. */
static const int differences[] = {-8, 8, 24};
#define EACH_DIFFERENCE for (const int *more = differences; more < (&differences)[1]; more++)

static cw_capture *capture;

static int open_sample(void **state __attribute__((unused)))
{
    capture = cw_capture_new();
    return cw_capture_add_image(capture, SAMPLE "thermostat.elf", CW_NO_ADDRESS) ||
           cw_capture_open(capture, SAMPLE "trace.bin");
}

static int close_sample(void **state __attribute__((unused)))
{
    cw_capture_free(capture);
    return 0;
}

static cw_profile *profile_of(cw_profile_detail detail)
{
    cw_profile *profile;
    cw_decoder *decoder;
    assert_int_equal(cw_profile_new(detail, &profile), CW_OK);
    cw_decoder_options options = {.mode = cw_profile_mode(profile)};
    assert_int_equal(cw_decoder_new(capture, &options, &decoder), CW_OK);
    cw_event events[256];
    for (size_t count; cw_decoder_read(decoder, events, 256, &count) == CW_OK && count;)
        assert_int_equal(cw_profile_add(profile, capture, events, count), CW_OK);
    cw_decoder_free(decoder);
    bool needs_capture;
    assert_int_equal(cw_profile_end_capture(profile, &needs_capture), CW_OK);
    return profile;
}

static const void *item(const void *items, size_t index, size_t size)
{
    return (const char *)items + index * size;
}

/* Checks one member of each item, and that what the library does not know of is zero. */
#define CHECK_ITEMS(own, given, count, more, member)                               \
    for (size_t i_ = 0; i_ < (count); i_++) {                                      \
        const __typeof__(*(own)) *item_ = item(given, i_, sizeof *(own) + (more)); \
        assert_int_equal(item_->member, (own)[i_].member);                         \
        for (int byte_ = 0; byte_ < (more); byte_++)                               \
            assert_int_equal(((const char *)(item_ + 1))[byte_], 0);               \
    }

#define CHECK_ROWS(type, detail, member, function, ...)                                          \
    EACH_DIFFERENCE                                                                              \
    {                                                                                            \
        cw_profile *first = profile_of(detail), *second = profile_of(detail);                    \
        const type *own, *given;                                                                 \
        size_t count, given_count;                                                               \
        assert_int_equal(function(first, __VA_ARGS__ &own, &count), CW_OK);                      \
        for (int again = 0; again < 2; again++)                                                  \
            assert_int_equal(                                                                    \
                function##_sized(second, __VA_ARGS__ &given, &given_count, sizeof *own + *more), \
                CW_OK);                                                                          \
        assert_true(count &&given_count == count);                                               \
        CHECK_ITEMS(own, given, count, *more, member);                                           \
        cw_profile_free(first);                                                                  \
        cw_profile_free(second);                                                                 \
    }

TEST(rows_are_as_far_apart_as_the_caller_expects)
{
    cw_profile *profile = profile_of(CW_PROFILE_FLAT);
    const cw_module_count *modules;
    size_t module_count;
    assert_int_equal(cw_profile_modules(profile, &modules, &module_count), CW_OK);
    const cw_module *module = modules->module;
    CHECK_ROWS(cw_profile_row, CW_PROFILE_FLAT, self.instructions, cw_profile_functions, );
    CHECK_ROWS(cw_profile_row, CW_PROFILE_FLAT, line, cw_profile_lines, );
    CHECK_ROWS(cw_module_count, CW_PROFILE_FLAT, module, cw_profile_modules, );
    CHECK_ROWS(cw_range_count, CW_PROFILE_FLAT, count, cw_profile_ranges, module, );
    CHECK_ROWS(cw_branch_count, CW_PROFILE_FLAT, to, cw_profile_branches, module, );
    CHECK_ROWS(cw_call_site, CW_PROFILE_LINE_TOTALS, calls, cw_profile_call_sites, );
    cw_profile_free(profile);
}

TEST(so_are_the_arrays_within_rows)
{
    EACH_DIFFERENCE
    {
        cw_profile *first = profile_of(CW_PROFILE_TREES), *second = profile_of(CW_PROFILE_TREES);
        const cw_call_tree *own, *given;
        size_t count;
        assert_int_equal(cw_profile_trees(first, &own, &count), CW_OK);
        assert_int_equal(cw_profile_trees_sized(second, &given, &count, sizeof *own + *more,
                                                sizeof(cw_call_node) + *more),
                         CW_OK);
        assert_true(own->node_count > 1);
        CHECK_ITEMS(own->nodes, given->nodes, own->node_count, *more, self.instructions);
        cw_profile_free(first);
        cw_profile_free(second);

        first = profile_of(CW_PROFILE_FLAT), second = profile_of(CW_PROFILE_FLAT);
        const cw_covered_file *file, *other;
        assert_int_equal(cw_profile_coverage(first, NULL, &file, &count), CW_OK);
        assert_int_equal(
            cw_profile_coverage_sized(second, NULL, &other, &count, sizeof *file + *more,
                                      sizeof *file->lines + *more, sizeof *file->functions + *more,
                                      sizeof *file->branches + *more),
            CW_OK);
        assert_true(file->line_count > 1 && file->function_count > 1 && file->branch_count > 1);
        CHECK_ITEMS(file->lines, other->lines, file->line_count, *more, line);
        CHECK_ITEMS(file->functions, other->functions, file->function_count, *more, calls);
        CHECK_ITEMS(file->branches, other->branches, file->branch_count, *more, taken);
        cw_profile_free(first);
        cw_profile_free(second);
    }
}

/* The arrays are of exactly the caller's size, so the sanitizer sees an overrun. */
TEST(the_callers_memory_is_filled_to_its_own_size)
{
    EACH_DIFFERENCE
    {
        enum {
            COUNT = 20
        };
        cw_decoder *first, *second;
        cw_decoder_options options = {.mode = CW_DECODE_PACKETS};
        assert_int_equal(cw_decoder_new(capture, &options, &first), CW_OK);
        assert_int_equal(cw_decoder_new(capture, &options, &second), CW_OK);
        cw_packet packets[COUNT], *own = packets;
        void *given = malloc(COUNT * (sizeof *own + *more));
        size_t count;
        assert_int_equal(cw_decoder_read_packets(first, own, COUNT, &count), CW_OK);
        assert_int_equal(
            cw_decoder_read_packets_sized(second, given, COUNT, &count, sizeof *own + *more),
            CW_OK);
        assert_int_equal(count, COUNT);
        CHECK_ITEMS(own, given, count, *more, offset);
        free(given);

        cw_totals totals, *own_totals = &totals;
        given = malloc(sizeof totals + *more);
        cw_decoder_totals(first, 0, own_totals);
        cw_decoder_totals_sized(second, 0, given, sizeof totals + *more);
        CHECK_ITEMS(own_totals, given, 1, *more, bytes);
        free(given);
        cw_decoder_free(first);
        cw_decoder_free(second);
    }
}

TEST(a_member_that_the_library_lacks_is_refused_only_if_it_is_set)
{
    struct {
        cw_decoder_options options;
        uint64_t later;
    } newer = {0};
    struct {
        cw_source source;
        uint64_t later;
    } sources[] = {{.source = {.id = 1, .protocol = CW_PROTOCOL_STM}},
                   {.source = {.id = 2, .protocol = CW_PROTOCOL_ITM}}};
    for (; newer.later < 2; sources[1].later = ++newer.later) {
        cw_status expected = newer.later ? CW_ERROR_ARGUMENT : CW_OK;
        cw_decoder *decoder;
        assert_int_equal(cw_decoder_new_sized(capture, &newer.options, &decoder, sizeof newer),
                         expected);
        cw_decoder_free(decoder);
        cw_capture *described = cw_capture_new();
        assert_int_equal(cw_capture_describe_sized(described, CW_FRAMING_FRAMES, &sources->source,
                                                   2, sizeof *sources),
                         expected);
        assert_true(newer.later || cw_capture_source(described, 1)->protocol == CW_PROTOCOL_ITM);
        cw_capture_free(described);
    }
}

TEST(a_member_that_the_caller_lacks_has_its_default)
{
    cw_decoder_options options;
    memset(&options, 0xff, sizeof options);
    options.mode = CW_DECODE_COUNTS;
    options.threads = 1;
    cw_decoder *decoder;
    assert_int_equal(
        cw_decoder_new_sized(capture, &options, &decoder, offsetof(cw_decoder_options, selection)),
        CW_OK);
    cw_event event;
    size_t count;
    assert_int_equal(cw_decoder_read(decoder, &event, 1, &count), CW_OK);
    assert_int_equal(count, 1);
    cw_decoder_free(decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_as_far_apart_as_the_caller_expects),
        cmocka_unit_test(so_are_the_arrays_within_rows),
        cmocka_unit_test(the_callers_memory_is_filled_to_its_own_size),
        cmocka_unit_test(a_member_that_the_library_lacks_is_refused_only_if_it_is_set),
        cmocka_unit_test(a_member_that_the_caller_lacks_has_its_default),
    };
    return cmocka_run_group_tests(tests, open_sample, close_sample);
}
