/* Writes the program as an ELF file, and gathers its events. */
#include "support/program.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/compiler.h"
#include "support/testing.h"

const char *const function_names[FUNCTION_COUNT] = {
    "main", "a", "b", "c", "handler", "c@plt", "_setjmp", "__longjmp", "[program]",
};

struct file {
    Elf64_Ehdr header;
    Elf64_Shdr sections[4];
    Elf64_Sym symbols[FUNCTION_COUNT];
    uint32_t code[FUNCTION_COUNT * FUNCTION_LENGTH];
    char names[128];
};

#define PLACE(member) .sh_offset = offsetof(struct file, member), .sh_size = sizeof file.member

static void write_file(const char *path)
{
    struct file file = {
        .header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   ET_EXEC,
                   EM_AARCH64,
                   EV_CURRENT,
                   .e_shoff = offsetof(struct file, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 4,
                   .e_shstrndx = 3},
        .sections[1] = {.sh_type = SHT_PROGBITS,
                        .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                        .sh_addr = address_in(MAIN, 0),
                        PLACE(code)},
        .sections[2] = {.sh_name = 1, .sh_type = SHT_SYMTAB, .sh_link = 3, PLACE(symbols)},
        .sections[3] = {.sh_type = SHT_STRTAB, PLACE(names)},
    };
    char *name = stpcpy(file.names + 1, ".symtab") + 1;
    for (int i = 0; i < NAMELESS; i++) {
        file.symbols[i + 1] = (Elf64_Sym){
            name - file.names,  ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, address_in(i, 0),
            4 * FUNCTION_LENGTH};
        name = stpcpy(name, function_names[i]) + 1;
    }
    FILE *stream = fopen(path, "w");
    assert_non_null(stream);
    assert_int_equal(fwrite(&file, sizeof file, 1, stream), 1);
    assert_int_equal(fclose(stream), 0);
}

void program_begin(struct program *program, cw_core_profile core)
{
    char directory[] = P_tmpdir "/corewalk-XXXXXX", path[sizeof directory + sizeof "/program"];
    assert_non_null(mkdtemp(directory));
    snprintf(path, sizeof path, "%s/program", directory);
    write_file(path);
    *program = (struct program){.capture = cw_capture_new()};
    const cw_source sources[] = {{.id = 16, .core = core}, {.id = 17, .core = core}};
    assert_int_equal(cw_capture_add_image(program->capture, path, CW_NO_ADDRESS), CW_OK);
    assert_int_equal(cw_capture_describe(program->capture, CW_FRAMING_FRAMES, sources, 2), CW_OK);
    unlink(path);
    rmdir(directory);
}

void program_end(struct program *program)
{
    free(program->events.items);
    cw_capture_free(program->capture);
}

void program_add(struct program *program, cw_event event)
{
    event.source = program->source;
    event.id = 16 + program->source;
    if (event.type != CW_EVENT_RANGE_COUNT)
        event.offset = program->events.count;
    assert_true(ARRAY_PUSH(program->events, event));
}

void program_run(struct program *program, enum function function, unsigned first, unsigned count,
                 cw_waypoint waypoint)
{
    program_add(program,
                (cw_event){CW_EVENT_RANGE, .range = {address_in(function, first),
                                                     address_in(function, first + count), count,
                                                     CW_ISA_A64, waypoint, 4, CW_RANGE_TAKEN}});
}

void program_add_to(const struct program *program, cw_profile *profile, size_t batch)
{
    for (size_t at = 0; at < program->events.count; at += batch)
        assert_int_equal(cw_profile_add(profile, program->capture, program->events.items + at,
                                        MIN(batch, program->events.count - at)),
                         CW_OK);
    bool needs_capture;
    assert_int_equal(cw_profile_end_capture(profile, &needs_capture), CW_OK);
}

cw_profile *program_profile(const struct program *program, cw_profile_detail detail, size_t batch)
{
    cw_profile *profile;
    assert_int_equal(cw_profile_new(detail, &profile), CW_OK);
    program_add_to(program, profile, batch);
    return profile;
}

char *describe_trees(cw_profile *profile)
{
    const cw_call_tree *trees;
    size_t count, size;
    char *text;
    assert_int_equal(cw_profile_trees(profile, &trees, &count), CW_OK);
    FILE *stream = open_memstream(&text, &size);
    for (const cw_call_tree *tree = trees; tree < trees + count; tree++) {
        fputs(tree == trees ? "" : " | ", stream);
        for (size_t i = 0; i < tree->node_count; i++) {
            const cw_call_node *node = &tree->nodes[i];
            bool is_last = i + 1 == tree->node_count;
            uint32_t next_depth = is_last ? 0 : node[1].depth;
            fprintf(stream, "%s %" PRIu64 "x%" PRIu64, node->routine.name, node->self.instructions,
                    node->calls);
            for (uint32_t depth = node->depth; depth > next_depth; depth--)
                fputc(')', stream);
            fputs(next_depth > node->depth ? " (" : is_last ? "" : ", ", stream);
        }
    }
    fclose(stream);
    return text;
}
