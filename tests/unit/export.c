/* What a C caller of the exporter meets, beyond what the command's tests show. */
#include <string.h>

#include <corewalk/corewalk.h>

#include "support/program.h"
#include "support/testing.h"

struct output {
    size_t bytes, calls;
    cw_status status;
};

static cw_status take(void *self, const void *bytes __attribute__((unused)), size_t size)
{
    struct output *output = self;
    output->bytes += size;
    output->calls++;
    return output->status;
}

static void run(struct program *program)
{
    program_begin(program, CW_CORE_A);
    /* Enough calls that a timeline takes several pieces. */
    for (int i = 0; i < 2000; i++) {
        program_run(program, MAIN, 0, 2, CW_WAYPOINT_CALL);
        program_run(program, A, 0, 3, CW_WAYPOINT_RETURN);
        program_run(program, MAIN, 2, 1, CW_WAYPOINT_BRANCH);
    }
    /* The flat details take only counts. */
    cw_event counted = program->events.items[0];
    counted.type = CW_EVENT_RANGE_COUNT;
    counted.count = 2000;
    program_add(program, counted);
}

TEST(a_format_takes_its_own_detail_and_refuses_one_that_would_give_less)
{
    struct program program;
    run(&program);
    for (cw_export_format format = 0; format < CW_EXPORT_FORMAT_COUNT; format++) {
        struct output output = {0};
        cw_exporter *exporter = cw_exporter_new(take, &output);
        cw_profile *wrong = program_profile(&program, CW_PROFILE_TOTALS, 100);
        assert_int_equal(cw_export_profile(exporter, wrong, format), CW_ERROR_ARGUMENT);
        assert_non_null(strstr(cw_exporter_error(exporter), cw_export_format_name(format)));
        assert_int_equal(output.bytes, 0);

        /* This program has no line table. */
        cw_profile *right;
        assert_int_equal(cw_profile_new(cw_exporter_detail(exporter, format), &right), CW_OK);
        if (format == CW_EXPORT_PERFETTO)
            assert_int_equal(cw_profile_keep_steps(right), CW_OK);
        program_add_to(&program, right, 100);
        assert_int_equal(cw_export_profile(exporter, right, format),
                         format == CW_EXPORT_LCOV ? CW_ERROR_FORMAT : CW_OK);
        assert_int_equal(output.bytes > 0, format != CW_EXPORT_LCOV);
        cw_profile_free(wrong);
        cw_profile_free(right);
        cw_exporter_free(exporter);
    }
    program_end(&program);
}

TEST(a_failed_write_is_the_last_and_the_exporter_can_be_used_again)
{
    struct program program;
    run(&program);
    struct output output = {.status = CW_ERROR_IO};
    cw_exporter *exporter = cw_exporter_new(take, &output);
    cw_profile *profile = program_profile(&program, CW_PROFILE_TIMELINE, 100);
    assert_int_equal(cw_export_profile(exporter, profile, CW_EXPORT_CHROME), CW_ERROR_IO);
    assert_int_equal(output.calls, 1);
    output = (struct output){0};
    assert_int_equal(cw_export_profile(exporter, profile, CW_EXPORT_CHROME), CW_OK);
    assert_true(output.calls > 1);
    cw_profile_free(profile);
    cw_exporter_free(exporter);
    program_end(&program);
}

TEST(misuse_has_a_sentence_and_writes_nothing)
{
    struct program program;
    run(&program);
    struct output output = {0};
    cw_exporter *exporter = cw_exporter_new(take, &output);
    cw_profile *profile = program_profile(&program, CW_PROFILE_FLAT, 100);
    assert_int_equal(cw_exporter_set(exporter, "modul", "app"), CW_ERROR_ARGUMENT);
    assert_int_equal(cw_exporter_set(exporter, "all-edges", "true"), CW_ERROR_ARGUMENT);
    assert_int_equal(cw_export_profile(exporter, profile, CW_EXPORT_FORMAT_COUNT),
                     CW_ERROR_ARGUMENT);

    assert_int_equal(cw_exporter_set(exporter, "module", "absent"), CW_OK);
    assert_int_equal(cw_export_profile(exporter, profile, CW_EXPORT_BOLT), CW_ERROR_ARGUMENT);
    assert_non_null(strstr(cw_exporter_error(exporter), "'absent'"));
    assert_non_null(strstr(cw_exporter_note(exporter, 0), "ran: "));
    assert_null(cw_exporter_note(exporter, 1));

    assert_int_equal(cw_export_merged(exporter, (const char *[]){"/absent/profile"}, 1),
                     CW_ERROR_IO);
    assert_non_null(strstr(cw_exporter_error(exporter), "/absent/profile"));
    assert_null(cw_exporter_note(exporter, 0));
    assert_int_equal(output.bytes, 0);
    cw_profile_free(profile);
    cw_exporter_free(exporter);
    program_end(&program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_format_takes_its_own_detail_and_refuses_one_that_would_give_less),
        cmocka_unit_test(a_failed_write_is_the_last_and_the_exporter_can_be_used_again),
        cmocka_unit_test(misuse_has_a_sentence_and_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
