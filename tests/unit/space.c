/* Address spaces against a model that keeps every address. */
#include "image/image.h"
#include "support/testing.h"

enum {
    SIZE = 256
};

struct model {
    const uint8_t *bytes[SIZE];
};

static void add_at_random(struct space *space, struct model *model, const cw_module *module,
                          uint64_t base, uint64_t *seed)
{
    uint32_t start = random_below(seed, SIZE), offset = random_below(seed, module->size + 8);
    uint32_t length = random_below(seed, SIZE - start + 1);
    assert_true(space_add_dump(space, module, base + start, offset, length));
    for (uint32_t i = 0; i < length && offset + i < module->size; i++)
        if (!model->bytes[start + i])
            model->bytes[start + i] = module->bytes + offset + i;
}

static void check(const struct image *image, const struct model *model, uint64_t base)
{
    for (uint32_t i = 0; i < SIZE; i++) {
        const uint8_t *bytes;
        size_t size = image_code(image, 0, base + i, &bytes);
        assert_ptr_equal(bytes, model->bytes[i]);
        cw_location location = image_locate(image, 0, base + i);
        assert_int_equal(location.module != NULL, size > 0);
        assert_true(location.span >= 1 && (!size || location.span <= size));
        for (uint64_t j = 0; j < location.span && i + j < SIZE; j++)
            assert_ptr_equal(model->bytes[i + j], bytes ? bytes + j : NULL);
    }
}

TEST(the_first_mapping_wins)
{
    static const uint8_t memory[100];
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        uint64_t base = round % 2 ? 0 : UINT64_MAX - SIZE;
        struct image image = {0};
        struct model model = {0};
        assert_true(ARRAY_PUSH(image.spaces, (struct space){0}));
        const cw_module *module = modules_add_memory(&image.modules, "code", memory, sizeof memory);
        for (uint64_t i = 0; i < round % 12; i++)
            add_at_random(&image.spaces.items[0], &model, module, base, &seed);
        check(&image, &model, base);
        image_free(&image);
    }
}

/* Each space begins as a copy of the one before, as after a fork, or else follows it by an exec. */
TEST(a_process_space_hides_earlier_programs_and_leaves_its_copies_alone)
{
    enum {
        SPACES = 6
    };
    static const uint8_t memory[SIZE];
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        uint64_t base = round % 2 ? round << 54 | 0xf80 : UINT64_MAX - SIZE;
        struct image image = {0};
        const cw_module *module = modules_add_memory(&image.modules, "code", memory, sizeof memory);
        struct process_space space = {0};
        struct model model = {0}, models[SPACES];
        for (uint32_t i = 0; i < SPACES; i++) {
            if (random_below(&seed, 3) == 0)
                space = (struct process_space){.before_exec = i};
            for (uint32_t left = random_below(&seed, 12); left; left--) {
                uint32_t start = random_below(&seed, SIZE), offset = random_below(&seed, SIZE / 2);
                uint32_t size = random_below(&seed, MIN(SIZE - start, 40) + 1);
                struct mapping mapping = {base + start, size, module, memory + offset, offset};
                assert_true(mapping_tree_put(&image.nodes, &space.own, mapping));
                for (uint32_t j = 0; j < size; j++)
                    model.bytes[start + j] = mapping.bytes + j;
            }
            models[i] = model;
            assert_true(ARRAY_PUSH(image.process_spaces, space));
            space.own = mapping_tree_copy(&image.nodes, space.own);
        }
        for (uint32_t i = 0; i < SPACES; i++) {
            for (uint32_t at = 0; at < SIZE; at++) {
                struct region region = {.start = base};
                assert_int_equal(image_find(&image, i, base + at, &region), !!models[i].bytes[at]);
                assert_true(!region.size || base + at - region.start < region.size);
                for (uint64_t j = 0; j < region.size; j++)
                    assert_ptr_equal(models[i].bytes[region.start - base + j], region.bytes + j);
            }
        }
        image_free(&image);
    }
}

TEST(a_mapping_ends_at_the_top_of_memory)
{
    static const uint8_t memory[100];
    struct image image = {0};
    const cw_module *module = modules_add_memory(&image.modules, "code", memory, sizeof memory);
    assert_true(space_add_image(&image.common, module, UINT64_MAX - 10));
    const uint8_t *bytes;
    assert_int_equal(image_code(&image, 0, UINT64_MAX - 10, &bytes), 10);
    assert_int_equal(image_code(&image, 0, 0, &bytes), 0);
    image_free(&image);
}

TEST(a_file_is_one_module_by_any_name)
{
    struct modules modules = {0};
    const cw_module *module = modules_open(&modules, "/bin/sh");
    assert_non_null(module);
    assert_ptr_equal(modules_open(&modules, "/bin/../bin/sh"), module);
    assert_null(modules_open(&modules, "/dev/null"));
    modules_free(&modules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_mapping_wins),
        cmocka_unit_test(a_process_space_hides_earlier_programs_and_leaves_its_copies_alone),
        cmocka_unit_test(a_mapping_ends_at_the_top_of_memory),
        cmocka_unit_test(a_file_is_one_module_by_any_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
