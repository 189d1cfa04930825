/* Classifies A64, A32 and T32 instructions from Capstone's disassembly (DDI 0608, D3). */
#include "instruction.h"

#include "capstone_names.h"
#include "support.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

struct classifier {
    csh handles[ISA_COUNT];
};

struct classifier *classifier_create(void)
{
    struct classifier *classifier = allocate(1, sizeof *classifier);

    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (cs_open(isa == ISA_A64 ? CS_ARCH_ARM64 : CS_ARCH_ARM,
                    isa == ISA_T32 ? CS_MODE_THUMB : CS_MODE_ARM,
                    &classifier->handles[isa]) != CS_ERR_OK)
            errx(1, "Capstone lacks the Arm instruction sets");
        cs_option(classifier->handles[isa], CS_OPT_DETAIL, CS_OPT_ON);
    }
    return classifier;
}

void classifier_destroy(struct classifier *classifier)
{
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        cs_close(&classifier->handles[isa]);
    free(classifier);
}

static void classify_a64(struct instruction *instruction, const cs_insn *decoded)
{
    const cs_arm64 *detail = &decoded->detail->arm64;

    instruction->links = decoded->id == ARM64_INS_BL || decoded->id == ARM64_INS_BLR;
    switch (decoded->id) {
    case ARM64_INS_B:
    case ARM64_INS_BL:
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        instruction->flow = FLOW_DIRECT;
        instruction->target = (uint64_t)detail->operands[detail->op_count - 1].imm;
        instruction->conditional = detail->op_count > 1 || strchr(decoded->mnemonic, '.');
        break;
    case ARM64_INS_ISB:
        instruction->flow = FLOW_DIRECT;
        break;
    case ARM64_INS_BR:
    case ARM64_INS_BLR:
    case ARM64_INS_RET:
    case ARM64_INS_ERET:
        instruction->flow = FLOW_INDIRECT;
        break;
    case ARM64_INS_SVC:
        instruction->flow = FLOW_SYSTEM_CALL;
        break;
    default:
        break;
    }
}

/* Whether the mnemonic starts with one of the words, which spaces separate. */
static bool starts_with_any(const cs_insn *decoded, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " ");

        if (strncmp(decoded->mnemonic, words, length) == 0)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

static bool is_pc(const cs_arm_op *operand)
{
    return operand->type == ARM_OP_REG && operand->reg == ARM_REG_PC;
}

static bool writes_pc(const cs_insn *decoded)
{
    const cs_arm *detail = &decoded->detail->arm;

    if (detail->op_count == 0 || starts_with_any(decoded, "st push cmp cmn tst teq"))
        return false;
    return is_pc(&detail->operands[starts_with_any(decoded, "ldm pop") ? detail->op_count - 1 : 0]);
}

static void classify_aarch32(struct instruction *instruction, const cs_insn *decoded)
{
    const cs_arm *detail = &decoded->detail->arm;

    instruction->links = decoded->id == ARM_INS_BL || decoded->id == ARM_INS_BLX;
    instruction->conditional = detail->cc != ARM_CC_AL && detail->cc != ARM_CC_INVALID;
    instruction->loads = starts_with_any(decoded, "ld vld pop vpop tbb tbh swp");
    instruction->stores = starts_with_any(decoded, "st vst push vpush swp");
    switch (decoded->id) {
    case ARM_INS_CBZ:
    case ARM_INS_CBNZ:
        instruction->conditional = true;
        __attribute__((fallthrough));
    case ARM_INS_B:
    case ARM_INS_BL:
    case ARM_INS_BLX:
    case ARM_INS_BX: {
        const cs_arm_op *target = &detail->operands[detail->op_count - 1];

        instruction->flow = target->type == ARM_OP_IMM ? FLOW_DIRECT : FLOW_INDIRECT;
        instruction->target = (uint32_t)target->imm;
        break;
    }
    case ARM_INS_ISB:
        instruction->flow = FLOW_DIRECT;
        break;
    case ARM_INS_TBB:
    case ARM_INS_TBH:
        instruction->flow = FLOW_INDIRECT;
        break;
    case ARM_INS_SVC:
        instruction->flow = FLOW_SYSTEM_CALL;
        break;
    case ARM_INS_IT:
        instruction->conditional = false;
        instruction->it_length = (uint8_t)(strlen(decoded->mnemonic) - 1);
        break;
    default:
        if (writes_pc(decoded))
            instruction->flow = FLOW_INDIRECT;
        break;
    }
}

struct instruction classify(struct classifier *classifier, struct location at, const uint8_t *code,
                            unsigned size)
{
    struct instruction instruction = {
        .address = at.address, .target = at.address + size, .size = (uint8_t)size};
    cs_insn *decoded;

    /* One that Capstone does not know counts as no branch; replay stops if it proves to be one. */
    if (cs_disasm(classifier->handles[at.isa], code, size, at.address, 1, &decoded) == 1) {
        if (at.isa == ISA_A64)
            classify_a64(&instruction, decoded);
        else
            classify_aarch32(&instruction, decoded);
        cs_free(decoded, 1);
    }
    return instruction;
}

bool reads_as_a32(struct classifier *classifier, uint64_t address, const uint8_t *code,
                  const char *text)
{
    cs_insn *decoded;
    char own_text[sizeof decoded->mnemonic + sizeof decoded->op_str];

    if (cs_disasm(classifier->handles[ISA_A32], code, 4, address, 1, &decoded) != 1)
        return false;
    snprintf(own_text, sizeof own_text, "%s %s", decoded->mnemonic, decoded->op_str);
    cs_free(decoded, 1);
    return strcmp(own_text, text) == 0;
}
