#include "tools/offload/mix/decode.h"

#include "config.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>

static bool is_elementary(const char *name, size_t length)
{
    static const char functions[] =
        "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 j0 j1 "
        "jn lgamma log log10 log1p log2 pow sin sincos sinh tan tanh tgamma y0 y1 yn "
        "cacos casin catan ccos ccosh cexp clog cpow csin csinh ctan ctanh";
    return instr_bytes_are_one_of(name, length, functions);
}

/* sinf, __exp_finite, glibc's _ZGVdN4v_sin, Intel's __svml_sin4_l9, AMD's amd_vrd4_sin. */
bool mix_is_transcendental(const char *symbol)
{
    bool has_lanes = instr_starts_with(symbol, "__svml_");
    const char *name = symbol + strspn(symbol, "_");
    if (instr_starts_with(symbol, "_ZGV") || instr_starts_with(symbol, "amd_vr"))
        name = strrchr(symbol, '_') + 1;
    else if (has_lanes)
        name = symbol + strlen("__svml_");
    size_t length = strcspn(name, "_@");
    if (name[length] == '_' && !has_lanes && strcmp(name + length, "_finite") != 0)
        return false;
    for (int lanes_digits = 0; length > 1; length--, lanes_digits++) {
        bool has_precision = name[length - 1] == 'f' || name[length - 1] == 'l';
        if (is_elementary(name, length) || (has_precision && is_elementary(name, length - 1)))
            return true;
        if (!has_lanes || lanes_digits == 2 || !isdigit((unsigned char)name[length - 1]))
            break;
    }
    return false;
}

#ifdef HAVE_ZYDIS

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const char *mnemonic;
    unsigned width;        /* of its widest vector register in bits, or 0 */
    unsigned element_bits; /* 32 or 64 if that holds floating-point numbers, else 0 */
};

const char *mix_decoder_fault(void)
{
    return NULL;
}

static bool mentions(const char *mnemonic, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(mnemonic, *parts))
            return true;
    return false;
}

#define MENTIONS(decoded, ...) mentions((decoded)->mnemonic, (const char *[]){__VA_ARGS__, NULL})

static unsigned vector_width(ZydisRegister reg)
{
    switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_XMM:
        return 128;
    case ZYDIS_REGCLASS_YMM:
        return 256;
    case ZYDIS_REGCLASS_ZMM:
        return 512;
    default:
        return 0;
    }
}

static void find_vectors(struct decoded *decoded)
{
    for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        unsigned width =
            operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? vector_width(operand->reg.value) : 0;
        if (width > decoded->width)
            decoded->width = width;
        if (width && operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT32)
            decoded->element_bits = 32;
        else if (width && operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT64)
            decoded->element_bits = 64;
    }
}

/* pxor of a register with itself only clears it. */
static bool clears_vector(const struct decoded *decoded)
{
    size_t count = decoded->instruction.operand_count_visible;
    const ZydisDecodedOperand *last = decoded->operands + count;
    return decoded->width && count >= 2 && MENTIONS(decoded, "pxor") &&
           last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[-2].type == ZYDIS_OPERAND_TYPE_REGISTER && last[-1].reg.value == last[-2].reg.value;
}

/* The bitwise operations on floating-point registers clear, negate and select. */
static bool is_move(const struct decoded *decoded)
{
    switch (decoded->instruction.meta.category) {
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_LOGICAL_FP:
    case ZYDIS_CATEGORY_FCMOV:
        return true;
    default:
        break;
    }
    if (!decoded->width)
        return MENTIONS(decoded, "leave", "fld", "fild", "fst", "fist", "fxch");
    return clears_vector(decoded) ||
           MENTIONS(decoded, "mov", "cvt", "shuf", "unpck", "perm", "pack", "align", "blend",
                    "insert", "insr", "extr", "broadcast", "gather", "scatter", "compress",
                    "expand", "lddqu");
}

static bool is_integer(const struct decoded *decoded)
{
    switch (decoded->instruction.meta.category) {
    case ZYDIS_CATEGORY_ADOX_ADCX:
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_BMI2:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_LZCNT:
    case ZYDIS_CATEGORY_MMX:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
        return true;
    default:
        return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_LEA ||
               MENTIONS(decoded, "popcnt", "crc32");
    }
}

static bool is_scalar(const struct decoded *decoded)
{
    return instr_ends_with(decoded->mnemonic, "ss") || instr_ends_with(decoded->mnemonic, "sd");
}

static enum mix_class by_width(enum mix_class scalar, unsigned width)
{
    return scalar + (width == 512 ? 3 : width / 128);
}

static enum mix_class classify_x87(const struct decoded *decoded)
{
    if (MENTIONS(decoded, "sin", "cos", "tan", "2xm1", "yl2x"))
        return MIX_TRANSCENDENTAL;
    return MENTIONS(decoded, "add", "sub", "mul", "com", "abs", "chs") ? MIX_DOUBLE : MIX_OTHER;
}

static enum mix_class classify(const struct decoded *decoded)
{
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    if (category == ZYDIS_CATEGORY_CALL)
        return MIX_CALL;
    if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
        category == ZYDIS_CATEGORY_RET)
        return MIX_BRANCH;
    if (MENTIONS(decoded, "div", "sqrt") && !MENTIONS(decoded, "rsqrt")) /* a quick estimate */
        return MIX_DIVIDE;
    if (is_move(decoded))
        return MIX_MOVE;
    if (category == ZYDIS_CATEGORY_X87_ALU)
        return classify_x87(decoded);
    if (decoded->element_bits)
        return by_width(decoded->element_bits == 32 ? MIX_SINGLE : MIX_DOUBLE,
                        is_scalar(decoded) ? 0 : decoded->width);
    if (decoded->width && category != ZYDIS_CATEGORY_FP16)
        return by_width(MIX_INTEGER, decoded->width);
    return is_integer(decoded) ? MIX_INTEGER : MIX_OTHER;
}

static unsigned count_flops(const struct decoded *decoded)
{
    bool is_x87 = decoded->instruction.meta.category == ZYDIS_CATEGORY_X87_ALU;
    if ((!decoded->element_bits && !is_x87) ||
        !MENTIONS(decoded, "add", "sub", "mul", "div", "sqrt", "rcp", "min", "max"))
        return 0;
    unsigned lanes = is_x87 || is_scalar(decoded) ? 1 : decoded->width / decoded->element_bits;
    return lanes * (MENTIONS(decoded, "fmadd", "fmsub", "fnmadd", "fnmsub") ? 2 : 1);
}

/* The return address that a call stores is part of the call. */
static void find_accesses(const struct decoded *decoded, struct mix_instruction *out)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    if (MENTIONS(decoded, "nop", "prefetch"))
        return;
    bool is_jump = out->class == MIX_CALL || out->class == MIX_BRANCH;
    size_t count = is_jump ? instruction->operand_count_visible : instruction->operand_count;
    for (const ZydisDecodedOperand *at = decoded->operands; at < decoded->operands + count; at++) {
        if (at->type != ZYDIS_OPERAND_TYPE_MEMORY || at->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        unsigned bytes = (at->mem.type == ZYDIS_MEMOP_TYPE_VSIB ? decoded->width : at->size) / 8;
        if (at->actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
            out->loads = true;
            out->bytes_loaded += bytes;
        }
        if (at->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            out->stores = true;
            out->bytes_stored += bytes;
        }
    }
}

static void find_target(const struct decoded *decoded, struct mix_instruction *out)
{
    const ZydisDecodedOperand *first = decoded->operands;
    ZyanU64 address;
    if (decoded->instruction.operand_count_visible == 0 ||
        ZYAN_FAILED(ZydisCalcAbsoluteAddress(&decoded->instruction, first, out->address, &address)))
        return;
    *(first->type == ZYDIS_OPERAND_TYPE_MEMORY ? &out->slot : &out->target) = address;
}

struct mix_instruction mix_decode(const uint8_t *bytes, size_t size, uint64_t address)
{
    struct mix_instruction out = {.address = address, .length = 1, .class = MIX_OTHER};
    struct decoded decoded = {0};
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded.instruction, decoded.operands)))
        return out;
    decoded.mnemonic = ZydisMnemonicGetString(decoded.instruction.mnemonic);
    find_vectors(&decoded);
    out.length = decoded.instruction.length;
    out.is_system_call = decoded.instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
    out.class = classify(&decoded);
    out.flops = out.class == MIX_MOVE ? 0 : (uint8_t)count_flops(&decoded);
    find_accesses(&decoded, &out);
    if (out.class == MIX_CALL || out.class == MIX_BRANCH)
        find_target(&decoded, &out);
    if (out.class == MIX_MOVE && (out.loads || out.stores))
        out.class = MIX_NO_OPERATION;
    return out;
}

#else

const char *mix_decoder_fault(void)
{
    return "this instr was built without Zydis, its decoder";
}

struct mix_instruction mix_decode(const uint8_t *bytes, size_t size, uint64_t address)
{
    (void)bytes, (void)size;
    return (struct mix_instruction){.address = address, .length = 1, .class = MIX_OTHER};
}

#endif
