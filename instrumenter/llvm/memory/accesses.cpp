#include "instrumenter/llvm/memory/accesses.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IntrinsicInst.h>

#include "instrumenter/llvm/memory/calls.hpp"
#include "instrumenter/llvm/survey.hpp"

using namespace llvm;

namespace instr
{

namespace
{
using Accesses = SmallVector<Access, 2>;

constexpr int none = -1;

// Which argument is what. A form with no `value` reads its result.
struct VectorForm {
    StringLiteral prefix;
    Access::Shape shape;
    int address, mask, value = none, indices = none, scale = none;
};

constexpr VectorForm vectorForms[] = {
    {"llvm.masked.load.", Access::Masked, 0, 1 + alignmentArguments},
    {"llvm.masked.store.", Access::Masked, 1, 2 + alignmentArguments, 0},
    {"llvm.masked.gather.", Access::Scattered, 0, 1 + alignmentArguments},
    {"llvm.masked.scatter.", Access::Scattered, 1, 2 + alignmentArguments, 0},
    {"llvm.masked.expandload.", Access::Packed, 0, 1},
    {"llvm.masked.compressstore.", Access::Packed, 1, 2, 0},
    {"llvm.x86.avx.maskload.", Access::Masked, 0, 1},
    {"llvm.x86.avx2.maskload.", Access::Masked, 0, 1},
    {"llvm.x86.avx.maskstore.", Access::Masked, 0, 1, 2},
    {"llvm.x86.avx2.maskstore.", Access::Masked, 0, 1, 2},
    {"llvm.x86.sse2.maskmov.dqu", Access::Masked, 2, 1, 0},
    {"llvm.x86.sse3.ldu.dq", Access::Whole, 0, none},
    {"llvm.x86.avx.ldu.dq", Access::Whole, 0, none},
    {"llvm.x86.avx2.gather.", Access::Scattered, 1, 3, none, 2, 4},
    {"llvm.x86.avx512.mask.gather", Access::Scattered, 1, 3, none, 2, 4},
    {"llvm.x86.avx512.mask.scatter", Access::Scattered, 0, 1, 3, 2, 4},
};

// The same for functions that move bytes.
struct CopyForm {
    StringLiteral name;
    int to, from, length;
};

constexpr CopyForm copyForms[] = {
    {"memcpy", 0, 1, 2},       {"memmove", 0, 1, 2},         {"mempcpy", 0, 1, 2},
    {"__memcpy_chk", 0, 1, 2}, {"__memmove_chk", 0, 1, 2},   {"__mempcpy_chk", 0, 1, 2},
    {"memset", 0, none, 2},    {"__memset_chk", 0, none, 2}, {"bzero", 0, none, 1},
    {"bcopy", 1, 0, 2},
};
} // namespace

static Value *argument(const CallBase &call, int index)
{
    return index == none || unsigned(index) >= call.arg_size() ? nullptr
                                                               : call.getArgOperand(index);
}

static Accesses copyAccesses(CallBase &call, Value *to, Value *from, Value *length)
{
    Accesses accesses;
    if (!to || !length || !length->getType()->isIntegerTy())
        return accesses;
    if (from)
        accesses.push_back({&call, false, Access::Bytes, from, nullptr, length});
    accesses.push_back({&call, true, Access::Bytes, to, nullptr, length});
    return accesses;
}

static Accesses callAccesses(CallBase &call)
{
    if (auto *bytes = dyn_cast<AnyMemIntrinsic>(&call)) {
        auto *copy = dyn_cast<AnyMemTransferInst>(bytes);
        return copyAccesses(call, bytes->getRawDest(), copy ? copy->getRawSource() : nullptr,
                            bytes->getLength());
    }
    StringRef name = calleeName(call);
    for (const CopyForm &form : copyForms)
        if (name == form.name)
            return copyAccesses(call, argument(call, form.to), argument(call, form.from),
                                argument(call, form.length));
    for (const VectorForm &form : vectorForms) {
        if (!name.starts_with(form.prefix))
            continue;
        Value *value = argument(call, form.value);
        return {{&call, value != nullptr, form.shape, argument(call, form.address),
                 (value ? value : &call)->getType(), nullptr, argument(call, form.mask),
                 argument(call, form.indices), argument(call, form.scale)}};
    }
    if (name == "calloc" && call.arg_size() == 2 && afterCall(call))
        return {{&call, true, Access::Zeroed, &call}};

    Accesses byValue;
    for (unsigned i = 0; i < call.arg_size(); i++)
        if (call.isByValArgument(i))
            byValue.push_back(
                {&call, false, Access::Whole, call.getArgOperand(i), call.getParamByValType(i)});
    return byValue;
}

static Accesses allAccessesOf(Instruction &instruction)
{
    auto both = [&](Value *address, Value *value) -> Accesses {
        return {{&instruction, false, Access::Whole, address, value->getType()},
                {&instruction, true, Access::Whole, address, value->getType()}};
    };
    if (isa<LoadInst, StoreInst>(instruction))
        return {{&instruction, isa<StoreInst>(instruction), Access::Whole,
                 getLoadStorePointerOperand(&instruction), getLoadStoreType(&instruction)}};
    if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
        return both(update->getPointerOperand(), update->getValOperand());
    if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
        return both(exchange->getPointerOperand(), exchange->getNewValOperand());
    auto *call = dyn_cast<CallBase>(&instruction);
    return call ? callAccesses(*call) : Accesses();
}

// The first two arguments of a parallel region's body point to the thread's numbers.
static bool isThreadNumber(const Value *address)
{
    const auto *parameter = dyn_cast<Argument>(address);
    return parameter && parameter->getArgNo() < 2 &&
           (parameter->getParent()->getName().contains(".omp_outlined") ||
            parameter->getParent()->getName().contains("..omp_par"));
}

Accesses accessesOf(Instruction &instruction)
{
    Accesses accesses = allAccessesOf(instruction);
    erase_if(accesses, [&](const Access &access) {
        Type *pointer = access.address->getType()->getScalarType();
        return !pointer->isPointerTy() || pointer->getPointerAddressSpace() != 0 ||
               instruction.hasMetadata(LLVMContext::MD_nosanitize) ||
               isScheduleVariable(access.address) || isThreadNumber(access.address);
    });
    return accesses;
}

Constant *makeSite(Module &module, const std::string &variable, const DILocation *place,
                   instr_memory_update update, Probes &probes)
{
    IRBuilder<> builder(module.getContext());
    Constant *fields = ConstantStruct::getAnon({
        builder.getInt32(0),
        builder.getInt32(place ? place->getLine() : 0),
        builder.getInt32(update),
        probes.string(variable),
        probes.string(place ? absolutePath(place->getFile()) : ""),
    });
    return new GlobalVariable(module, fields->getType(), false, GlobalValue::PrivateLinkage, fields,
                              "instr.site");
}

static void emit(const Access &access, IRBuilderBase &builder, Value *address, Value *size,
                 Probes &probes)
{
    auto *known = dyn_cast<ConstantInt>(size);
    if (known && (known->equalsInt(4) || known->equalsInt(8))) {
        std::string name = (access.writes ? "write_" : "read_") + utostr(known->getZExtValue());
        probes.call(name.c_str(), nullptr, {access.site, address}, &*builder.GetInsertPoint());
        return;
    }
    probes.call(access.writes ? "write" : "read", nullptr,
                {access.site, address, builder.CreateZExtOrTrunc(size, probes.tokenType())},
                &*builder.GetInsertPoint());
}

static Value *sizeOf(Type *type, IRBuilderBase &builder, Probes &probes)
{
    const DataLayout &layout = builder.GetInsertBlock()->getModule()->getDataLayout();
    return valueOf(layout.getTypeStoreSize(type), probes.tokenType(), builder);
}

// A mask of wider lanes selects by their sign.
static Value *isSelected(const Access &access, IRBuilderBase &builder, Value *lane)
{
    Value *bits = builder.CreateExtractElement(access.mask, lane);
    Type *integer = builder.getIntNTy(bits->getType()->getScalarSizeInBits());
    return builder.CreateIsNeg(builder.CreateBitCast(bits, integer));
}

static Value *addressOfLane(const Access &access, IRBuilderBase &builder, Value *lane)
{
    if (access.shape == Access::Masked)
        return builder.CreateGEP(access.type->getScalarType(), access.address, lane);
    if (!access.indices)
        return builder.CreateExtractElement(access.address, lane);
    Value *index =
        builder.CreateSExt(builder.CreateExtractElement(access.indices, lane), lane->getType());
    return builder.CreateGEP(
        builder.getInt8Ty(), access.address,
        builder.CreateMul(index, builder.CreateZExt(access.scale, lane->getType())));
}

static void probeLanes(const Access &access, Probes &probes)
{
    ElementCount lanes = cast<VectorType>(access.type)->getElementCount();
    if (access.indices) {
        ElementCount indices = cast<VectorType>(access.indices->getType())->getElementCount();
        lanes = ElementCount::isKnownLT(indices, lanes) ? indices : lanes;
    }
    forEachLane(lanes, probes.tokenType(), access.instruction,
                [&](IRBuilderBase &builder, Value *lane) {
                    Value *size =
                        builder.CreateSelect(isSelected(access, builder, lane),
                                             sizeOf(access.type->getScalarType(), builder, probes),
                                             ConstantInt::get(probes.tokenType(), 0));
                    emit(access, builder, addressOfLane(access, builder, lane), size, probes);
                });
}

static Value *packedSize(const Access &access, IRBuilderBase &builder, Probes &probes)
{
    Type *counts = access.mask->getType()->getWithNewType(probes.tokenType());
    return builder.CreateMul(builder.CreateAddReduce(builder.CreateZExt(access.mask, counts)),
                             sizeOf(access.type->getScalarType(), builder, probes));
}

static Value *zeroedSize(CallBase &call, IRBuilderBase &builder, Probes &probes)
{
    auto factor = [&](unsigned i) {
        return builder.CreateZExtOrTrunc(call.getArgOperand(i), probes.tokenType());
    };
    return builder.CreateSelect(builder.CreateIsNull(&call),
                                ConstantInt::get(probes.tokenType(), 0),
                                builder.CreateMul(factor(0), factor(1)));
}

void probeAccess(const Access &access, Probes &probes)
{
    IRBuilder<> builder(access.instruction);
    switch (access.shape) {
    case Access::Whole:
        emit(access, builder, access.address, sizeOf(access.type, builder, probes), probes);
        break;
    case Access::Bytes:
        emit(access, builder, access.address, access.length, probes);
        break;
    case Access::Zeroed:
        builder.SetInsertPoint(afterCall(*cast<CallBase>(access.instruction)));
        emit(access, builder, access.address,
             zeroedSize(*cast<CallBase>(access.instruction), builder, probes), probes);
        break;
    case Access::Packed:
        emit(access, builder, access.address, packedSize(access, builder, probes), probes);
        break;
    case Access::Masked:
    case Access::Scattered:
        probeLanes(access, probes);
        break;
    }
}

} // namespace instr
