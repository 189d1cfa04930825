/* The classes of instructions: chosen encodings, then seeded ones against Capstone. */
#include "support/testing.h"

#include "generator/capstone_names.h"
#include <string.h>

#include "base/compiler.h"
#include "flow/instruction.h"

enum {
    ADDRESS = 0x10000000,
    SAMPLES = 60000,
};

static const struct waypoint_options everything = {
    .m_profile = true, .barriers = true, .waits = true, .loads = true, .stores = true};

/* A wide T32 opcode has its first halfword in bits 31:16. */
static struct instruction classify(cw_isa isa, uint32_t opcode,
                                   const struct waypoint_options *options)
{
    if (isa == CW_ISA_A64)
        return a64_classify(opcode, ADDRESS, options);
    if (isa == CW_ISA_A32)
        return a32_classify(opcode, ADDRESS, options);
    bool wide = opcode >> 16;
    return t32_classify((uint16_t)(wide ? opcode >> 16 : opcode), (uint16_t)opcode, ADDRESS,
                        options);
}

/* What Capstone is too old for, or does not tell apart. */
TEST(chosen_encodings_have_their_class)
{
    static const struct {
        cw_isa isa;
        uint32_t opcode;
        cw_waypoint waypoint;
        bool conditional;
        int offset; /* of a direct branch's target */
    } rows[] = {
        {CW_ISA_A64, 0x54000050, CW_WAYPOINT_BRANCH, true, 8},             /* BC.EQ */
        {CW_ISA_A64, 0xf4003fe0, CW_WAYPOINT_BRANCH, true, -4},            /* CBGT X0, X0 */
        {CW_ISA_A64, 0x75008040, CW_WAYPOINT_BRANCH, true, 8},             /* CBGT W0, #1 */
        {CW_ISA_A64, 0x7400c040, CW_WAYPOINT_BRANCH, true, 8},             /* CBHGT */
        {CW_ISA_A64, 0xd65f0bff, CW_WAYPOINT_RETURN, false, 0},            /* RETAA */
        {CW_ISA_A64, 0xd65f0fe1, CW_WAYPOINT_RETURN, false, 0},            /* RETABSPPCR */
        {CW_ISA_A64, 0x5520005f, CW_WAYPOINT_RETURN, false, 0},            /* RETABSPPC */
        {CW_ISA_A64, 0xd71f0822, CW_WAYPOINT_INDIRECT_BRANCH, false, 0},   /* BRAA */
        {CW_ISA_A64, 0xd63f0c3f, CW_WAYPOINT_INDIRECT_CALL, false, 0},     /* BLRABZ */
        {CW_ISA_A64, 0xd69f0fff, CW_WAYPOINT_EXCEPTION_RETURN, false, 0},  /* ERETAB */
        {CW_ISA_A64, 0xd6ff03e0, CW_WAYPOINT_EXCEPTION_RETURN, false, 0},  /* TEXIT */
        {CW_ISA_A64, 0xd5033fdf, CW_WAYPOINT_ISB, false, 0},               /* ISB */
        {CW_ISA_A64, 0xd50330ff, CW_WAYPOINT_NONE, false, 0},              /* SB */
        {CW_ISA_A64, 0xd5031023, CW_WAYPOINT_WAIT, false, 0},              /* WFIT */
        {CW_ISA_A64, 0xd5233060, CW_WAYPOINT_TRANSACTION_START, false, 0}, /* TSTART */

        {CW_ISA_A32, 0x012fff1e, CW_WAYPOINT_RETURN, true, 0},            /* BXEQ LR */
        {CW_ISA_A32, 0xe1a0f00e, CW_WAYPOINT_RETURN, false, 0},           /* MOV PC, LR */
        {CW_ISA_A32, 0xe49df004, CW_WAYPOINT_RETURN, false, 0},           /* POP {PC} */
        {CW_ISA_A32, 0xe8bd8010, CW_WAYPOINT_RETURN, false, 0},           /* POP {R4, PC} */
        {CW_ISA_A32, 0x908ff100, CW_WAYPOINT_INDIRECT_BRANCH, true, 0},   /* ADDLS PC */
        {CW_ISA_A32, 0xe25ef004, CW_WAYPOINT_EXCEPTION_RETURN, false, 0}, /* SUBS PC, LR */
        {CW_ISA_A32, 0xe8fd8000, CW_WAYPOINT_EXCEPTION_RETURN, false, 0}, /* LDM {PC}^ */
        {CW_ISA_A32, 0xe160006e, CW_WAYPOINT_EXCEPTION_RETURN, false, 0}, /* ERET */
        {CW_ISA_A32, 0xee070f95, CW_WAYPOINT_ISB, false, 0},              /* CP15ISB */
        {CW_ISA_A32, 0xf57ff05b, CW_WAYPOINT_BARRIER, false, 0},          /* DMB ISH */
        {CW_ISA_A32, 0xe320f003, CW_WAYPOINT_WAIT, false, 0},             /* WFI */
        {CW_ISA_A32, 0xfb000000, CW_WAYPOINT_CALL, false, 11},            /* BLX */

        {CW_ISA_T32, 0x4774, CW_WAYPOINT_RETURN, false, 0},               /* BXNS LR */
        {CW_ISA_T32, 0x4784, CW_WAYPOINT_INDIRECT_CALL, false, 0},        /* BLXNS R0 */
        {CW_ISA_T32, 0xfb5ecf1d, CW_WAYPOINT_RETURN, false, 0},           /* BXAUT R12, LR, SP */
        {CW_ISA_T32, 0xf85dfb04, CW_WAYPOINT_RETURN, false, 0},           /* POP.W {PC} */
        {CW_ISA_T32, 0xf3de8f00, CW_WAYPOINT_EXCEPTION_RETURN, false, 0}, /* ERET */
        {CW_ISA_T32, 0xf00fc805, CW_WAYPOINT_BRANCH, true, -5},           /* LE LR */
        {CW_ISA_T32, 0xf01fc005, CW_WAYPOINT_BRANCH, true, -3},           /* LETP */
        {CW_ISA_T32, 0xf02fc005, CW_WAYPOINT_BRANCH, false, -3},          /* LE */
        {CW_ISA_T32, 0xf042c005, CW_WAYPOINT_BRANCH, true, 13},           /* WLS */
        {CW_ISA_T32, 0xf022c005, CW_WAYPOINT_BRANCH, true, 13},           /* WLSTP.32 */
        {CW_ISA_T32, 0xf042e001, CW_WAYPOINT_NONE, false, 0},             /* DLS */
        {CW_ISA_T32, 0xe89f8001, CW_WAYPOINT_NONE, false, 0},             /* CLRM {R0, APSR} */
        {CW_ISA_T32, 0xe97fe97f, CW_WAYPOINT_NONE, false, 0},             /* SG */
        {CW_ISA_T32, 0xf890f000, CW_WAYPOINT_NONE, false, 0},             /* PLD */
        {CW_ISA_T32, 0xee100a10, CW_WAYPOINT_NONE, false, 0},             /* VMOV R0, S0 */
        {CW_ISA_T32, 0xb510, CW_WAYPOINT_LOAD_STORE, false, 0},           /* PUSH */
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct instruction got = classify(rows[i].isa, rows[i].opcode, &everything);
        uint64_t target = rows[i].offset ? (uint64_t)(ADDRESS + rows[i].offset) : 0;
        if (got.waypoint != rows[i].waypoint || got.conditional != rows[i].conditional ||
            got.target != target)
            fail_msg("%#x is taken for %s", rows[i].opcode, cw_waypoint_name(got.waypoint));
    }
}

TEST(optional_waypoints_need_their_option)
{
    static const uint32_t opcodes[] = {0xf3bf8f5b, 0xbf30, 0x6800, 0x6000, 0xf00fc805};
    static const struct waypoint_options options[] = {
        {.barriers = true}, {.waits = true}, {.loads = true}, {.stores = true}, {.m_profile = true},
    };
    for (size_t i = 0; i < COUNT_OF(opcodes); i++)
        for (size_t j = 0; j < COUNT_OF(options); j++)
            assert_int_equal(classify(CW_ISA_T32, opcodes[i], &options[j]).waypoint != 0, i == j);
}

TEST(it_blocks_and_undefined_instructions_are_marked)
{
    assert_int_equal(classify(CW_ISA_T32, 0xbf08, &everything).it_length, 1);
    assert_int_equal(classify(CW_ISA_T32, 0xbf0c, &everything).it_length, 2);
    assert_int_equal(classify(CW_ISA_T32, 0xbf1f, &everything).it_length, 4);
    assert_int_equal(classify(CW_ISA_T32, 0xbf00, &everything).it_length, 0);
    assert_true(classify(CW_ISA_A64, 0, &everything).undefined);
    assert_true(classify(CW_ISA_A32, 0xe7f001f2, &everything).undefined);
    assert_true(classify(CW_ISA_T32, 0xde02, &everything).undefined);
    assert_true(classify(CW_ISA_T32, 0xf7f0a000, &everything).undefined);
    assert_false(classify(CW_ISA_A32, 0, &everything).undefined);
}

static bool starts_with_any(const char *mnemonic, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (!strncmp(mnemonic, *prefixes, strlen(*prefixes)))
            return true;
    return false;
}

#define STARTS(instruction, ...) \
    starts_with_any((instruction)->mnemonic, (const char *const[]){__VA_ARGS__, NULL})

/* False where the manual leaves the outcome open, so that either answer will do. */
static bool reference_branches(cw_isa isa, const cs_insn *reference, bool *branches)
{
    const char *operands = reference->op_str;
    *branches = STARTS(reference, "b", "cbz", "cbnz", "tb", "ret", "eret", "rfe") &&
                !STARTS(reference, "bic", "bf", "bkpt", "brk", "bit", "bif", "bsl", "tbl", "tbx");
    if (*branches || isa == CW_ISA_A64)
        return true;
    if (STARTS(reference, "ldm", "pop")) {
        *branches = strstr(operands, "pc}");
        return strncmp(operands, "pc", 2) != 0;
    }
    if (strncmp(operands, "pc,", 3) != 0)
        return !strstr(operands, "pc") || strstr(operands, "[pc");
    *branches = true;
    if (reference->id == ARM_INS_LDR)
        return true;
    return (isa == CW_ISA_A32 || reference->size == 2) &&
           STARTS(reference, "add", "sub", "and", "orr", "eor", "rs", "bic", "mvn", "mov") &&
           !STARTS(reference, "movw", "movt");
}

static void check_branch(cw_isa isa, const cs_insn *reference, const struct instruction *got)
{
    bool branches = false;
    if (reference_branches(isa, reference, &branches) &&
        branches != (waypoint_is_direct(got->waypoint) || waypoint_is_indirect(got->waypoint)))
        fail_msg("%s %s is taken for %s", reference->mnemonic, reference->op_str,
                 cw_waypoint_name(got->waypoint));
    if (!waypoint_is_direct(got->waypoint))
        return;
    const cs_detail *detail = reference->detail;
    uint64_t target = isa == CW_ISA_A64
                          ? (uint64_t)detail->arm64.operands[detail->arm64.op_count - 1].imm
                          : (uint32_t)detail->arm.operands[detail->arm.op_count - 1].imm;
    bool exchanges = isa != CW_ISA_A64 && reference->id == ARM_INS_BLX;
    assert_int_equal(got->target, target | ((isa == CW_ISA_T32) != exchanges));
    bool conditional = isa == CW_ISA_A64 ? STARTS(reference, "b.") : detail->arm.cc != ARM_CC_AL;
    assert_int_equal(got->conditional, conditional || STARTS(reference, "cb", "tb"));
}

static unsigned reference_size(const cs_insn *reference)
{
    const char *name = reference->mnemonic;
    char stem[sizeof reference->mnemonic] = "";
    size_t length = strcspn(name, ".") - (reference->detail->arm.cc == ARM_CC_AL ? 0 : 2);
    memcpy(stem, name, length - (name[length - 1] == 't'));
    char last = stem[strlen(stem) - 1];
    if (!STARTS(reference, "ldr", "str", "lda", "stl", "swp", "tb"))
        return STARTS(reference, "v") && strchr("1234", name[3]) ? 0 : 4;
    return last == 'b' ? 1 : last == 'h' ? 2 : 4;
}

static void check_transfer(const cs_insn *reference, const struct instruction *got)
{
    unsigned wanted = 0;
    if (STARTS(reference, "ld", "pop", "vld", "vpop", "fld", "tb", "rfe", "swp"))
        wanted |= TRANSFER_LOAD;
    if (STARTS(reference, "st", "push", "vst", "vpush", "fst", "srs", "swp"))
        wanted |= TRANSFER_STORE;
    unsigned memory = got->transfer & TRANSFER_COPROCESSOR ? 0 : got->transfer & TRANSFER_SWAP;
    /* Armv8-M has put other instructions where these were unpredictable. */
    bool names_pc = !strncmp(reference->op_str, "pc", 2) || strstr(reference->op_str, " pc,");
    if (names_pc && !waypoint_is_indirect(got->waypoint))
        return;
    if (memory != wanted || (wanted && got->transfer_size != reference_size(reference)))
        fail_msg("%s %s is taken for transfer %u of size %u", reference->mnemonic,
                 reference->op_str, got->transfer, got->transfer_size);
}

static uint32_t random_opcode(cw_isa isa, uint64_t *seed)
{
    uint32_t opcode = (uint32_t)random_next(seed);
    /* Fields of all ones name the PC, or make up the fixed bits of a branch to a register. */
    for (unsigned shift = 8; shift < 20; shift += 4)
        opcode |= random_below(seed, 4) ? 0 : 0xfU << shift;
    return isa != CW_ISA_T32 || t32_is_wide((uint16_t)(opcode >> 16)) ? opcode : opcode >> 16;
}

static void compare_with_capstone(cw_isa isa, cs_arch architecture, cs_mode mode)
{
    csh capstone = 0;
    assert_int_equal(cs_open(architecture, mode, &capstone), CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *reference = cs_malloc(capstone);
    uint64_t seed = isa;
    unsigned compared = 0;
    for (unsigned i = 0; i < SAMPLES; i++) {
        uint32_t opcode = random_opcode(isa, &seed);
        struct instruction got = classify(isa, opcode, &everything);
        uint32_t stored = isa == CW_ISA_T32 && got.size == 4 ? opcode << 16 | opcode >> 16 : opcode;
        const uint8_t *bytes = (const uint8_t *)&stored;
        size_t size = sizeof stored;
        uint64_t address = ADDRESS;
        /* An IT would make Capstone take the next samples for conditional. */
        if (got.it_length || !cs_disasm_iter(capstone, &bytes, &size, &address, reference))
            continue;
        assert_int_equal(got.size, reference->size);
        check_branch(isa, reference, &got);
        if (isa != CW_ISA_A64)
            check_transfer(reference, &got);
        compared++;
    }
    assert_true(compared > SAMPLES / 4);
    cs_free(reference, 1);
    cs_close(&capstone);
}

TEST(a64_agrees_with_capstone)
{
    compare_with_capstone(CW_ISA_A64, CS_ARCH_ARM64, CS_MODE_ARM);
}

TEST(a32_agrees_with_capstone)
{
    compare_with_capstone(CW_ISA_A32, CS_ARCH_ARM, CS_MODE_ARM);
}

TEST(t32_agrees_with_capstone)
{
    compare_with_capstone(CW_ISA_T32, CS_ARCH_ARM, CS_MODE_THUMB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chosen_encodings_have_their_class),
        cmocka_unit_test(optional_waypoints_need_their_option),
        cmocka_unit_test(it_blocks_and_undefined_instructions_are_marked),
        cmocka_unit_test(a64_agrees_with_capstone),
        cmocka_unit_test(a32_agrees_with_capstone),
        cmocka_unit_test(t32_agrees_with_capstone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
