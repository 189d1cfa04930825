/* The histogram of durations, and the short forms of durations and names. */
#include <stdlib.h>

#include "analysis/histogram.h"
#include "format/short_name.h"
#include "format/times.h"
#include "support/testing.h"

static int compare_durations(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

TEST(ranks_are_exact_or_as_close_as_the_precision_says)
{
    static uint64_t durations[20000];
    for (uint64_t bits = 10, seed = 1; bits <= 64; bits += 18) {
        struct histogram histogram = {0};
        for (size_t i = 0; i < COUNT_OF(durations); i++) {
            durations[i] = random_next(&seed) >> (64 - bits) >> random_below(&seed, bits);
            assert_true(histogram_add(&histogram, durations[i]));
        }
        qsort(durations, COUNT_OF(durations), sizeof *durations, compare_durations);
        assert_true(bits == 10 ? !histogram.precision : histogram.precision >= 5);
        for (size_t rank = 1; rank <= COUNT_OF(durations); rank += 399) {
            uint64_t exact = durations[rank - 1], found = histogram_at_rank(&histogram, rank);
            assert_true(MAX(exact, found) - MIN(exact, found) <=
                        (histogram.precision ? exact >> histogram.precision : 0));
        }
        free(histogram.slots);
    }
}

TEST(a_duration_has_up_to_four_digits)
{
    static const struct {
        uint64_t nanoseconds;
        const char *shown;
    } cases[] = {{999, "999 ns"},     {1000, "1.00 us"},      {99996, "100.0 us"},
                 {999960, "1.00 ms"}, {12345678, "12.35 ms"}, {3600000000000, "3600.0 s"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        text_duration(&text, CW_TIME_NANOSECONDS, cases[i].nanoseconds);
        assert_string_equal(text_terminated(&text), cases[i].shown);
        text_free(&text);
    }
}

TEST(a_short_name_keeps_the_method)
{
    static const char *const names[][2] = {
        {"main", "main"},
        {"[SysTick]", "[SysTick]"},
        {"void std::vector<int, std::allocator<int> >::_M_realloc_insert<int const&>(int const&)",
         "std::vector::_M_realloc_insert"},
        {"(anonymous namespace)::Table::find(char const*) const", "Table::find"},
        {"std::ostream& std::operator<< <std::char_traits<char> >(std::ostream&, char)",
         "std::operator<<"},
        {"bool operator==<int>(Box<int>, Box<int>)", "operator=="},
        {"Less<((1)>(2))>::operator()(int, int) const", "Less::operator()"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"Handle::operator bool() const", "Handle::operator bool"},
        {"Pointer<Node>::operator->() const", "Pointer::operator->"},
        {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()"},
        {"parse[abi:cxx11](int) [clone .cold]", "parse.cold"},
        {"thunk to (int)", "thunk to (int)"},
        {"f()[clone .a)b", "f.a)b"},
        {"non-virtual thunk to Shape::~Shape()", "thunk to Shape::~Shape"},
        {"<alloc::vec::Vec<T> as core::ops::Drop>::drop",
         "<alloc::vec::Vec<T> as core::ops::Drop>::drop"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct text text = {0};
        add_short_name(&text, names[i][0]);
        assert_string_equal(text_terminated(&text), names[i][1]);
        text_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_are_exact_or_as_close_as_the_precision_says),
        cmocka_unit_test(a_duration_has_up_to_four_digits),
        cmocka_unit_test(a_short_name_keeps_the_method),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
