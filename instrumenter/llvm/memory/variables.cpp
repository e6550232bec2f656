#include "instrumenter/llvm/memory/variables.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "instrumenter/llvm/versions.hpp"

using namespace llvm;

namespace instr
{

namespace
{
struct Object {
    std::string name;
    const DIType *type = nullptr;
    bool isPointee = false; // `name` is a pointer to it
};

constexpr unsigned longestChain = 6;
} // namespace

// Takes the variable that is stored at `value`, or that holds it. Prefers one of this function to a
// parameter of an inlined one.
static const DILocalVariable *variableOf(Value *value, bool isAddress)
{
    const DILocalVariable *found = nullptr;
    forEachDebugUse(value, [&](const auto *record, bool describesAddress) {
        if (describesAddress != isAddress || record->getExpression()->isComplex() ||
            record->hasArgList() || record->getVariable()->getName().empty())
            return;
        if (!found || !record->getDebugLoc().getInlinedAt())
            found = record->getVariable();
    });
    return found;
}

std::string nameOf(Value *value)
{
    const DILocalVariable *variable = variableOf(value, false);
    return variable ? variable->getName().str() : "";
}

static bool isPointer(const DIType *type)
{
    return type->getTag() == dwarf::DW_TAG_pointer_type ||
           type->getTag() == dwarf::DW_TAG_reference_type ||
           type->getTag() == dwarf::DW_TAG_rvalue_reference_type;
}

// Without typedefs and qualifiers.
static const DIType *plain(const DIType *type)
{
    while (isa_and_nonnull<DIDerivedType>(type) && !isPointer(type))
        type = cast<DIDerivedType>(type)->getBaseType();
    return type;
}

static Object pointee(const Object &pointer)
{
    const DIType *type = plain(pointer.type);
    if (!type || !isPointer(type))
        return {pointer.name, nullptr, true};
    return {pointer.name, cast<DIDerivedType>(type)->getBaseType(),
            type->getTag() == dwarf::DW_TAG_pointer_type};
}

static const DIDerivedType *memberAt(const DICompositeType &record, uint64_t bit)
{
    for (const DINode *element : record.getElements()) {
        const auto *member = dyn_cast<DIDerivedType>(element);
        if (!member || member->isStaticMember() || !plain(member))
            continue;
        if (bit - member->getOffsetInBits() < plain(member)->getSizeInBits())
            return member;
    }
    return nullptr;
}

// Goes down to the element or the member at `offset`.
static Object partOf(Object object, uint64_t offset, bool isIndexed)
{
    const DIType *type = plain(object.type);
    uint64_t bit = offset * 8, size = type ? type->getSizeInBits() : 0;
    const auto *composite = dyn_cast_or_null<DICompositeType>(type);
    bool isRecord = composite && composite->getTag() != dwarf::DW_TAG_array_type;
    if (object.isPointee && !isRecord)
        object = {isIndexed || offset ? object.name + "[]" : "*" + object.name, type};
    bit = size ? bit % size : bit;

    while ((composite = dyn_cast_or_null<DICompositeType>(plain(object.type)))) {
        if (composite->getTag() == dwarf::DW_TAG_array_type) {
            type = plain(composite->getBaseType());
            bit = type && type->getSizeInBits() ? bit % type->getSizeInBits() : 0;
            object = {object.name + (StringRef(object.name).ends_with("[]") ? "" : "[]"), type};
            continue;
        }
        const DIDerivedType *member = memberAt(*composite, bit);
        if (!member)
            break;
        bit -= member->getOffsetInBits();
        object.type = member->getBaseType();
        if (!member->getName().empty())
            object = {object.name + (object.isPointee ? "->" : ".") + member->getName().str(),
                      object.type};
    }
    return object;
}

static Object globalObject(const GlobalVariable &global)
{
    SmallVector<DIGlobalVariableExpression *> described;
    global.getDebugInfo(described);
    if (!described.empty())
        return {described[0]->getVariable()->getName().str(),
                described[0]->getVariable()->getType()};
    return {global.hasPrivateLinkage() ? "" : global.getName().str()};
}

static Object objectAt(Value *address, const DataLayout &layout, unsigned depth);

static Object baseObject(Value *base, const DataLayout &layout, unsigned depth)
{
    if (auto *call = dyn_cast<IntrinsicInst>(base);
        call && call->getIntrinsicID() == Intrinsic::threadlocal_address)
        base = call->getArgOperand(0);
    if (auto *global = dyn_cast<GlobalVariable>(base))
        return globalObject(*global);
    if (isa<Constant>(base))
        return {};
    if (const DILocalVariable *stored = variableOf(base, true))
        return {stored->getName().str(), stored->getType()};
    if (const DILocalVariable *pointer = variableOf(base, false))
        return pointee({pointer->getName().str(), pointer->getType()});
    if (depth == longestChain)
        return {};
    if (auto *load = dyn_cast<LoadInst>(base))
        return pointee(objectAt(load->getPointerOperand(), layout, depth + 1));
    if (auto *phi = dyn_cast<PHINode>(base); phi && phi->getNumIncomingValues() > 0)
        return baseObject(getUnderlyingObject(phi->getIncomingValue(0)), layout, depth + 1);
    return {};
}

static Object objectAt(Value *address, const DataLayout &layout, unsigned depth)
{
    unsigned width = layout.getIndexTypeSizeInBits(address->getType());
    APInt offset(width, 0);
    VariableOffsets indices;
    while (auto *step = dyn_cast<GEPOperator>(address)) {
        if (!step->collectOffset(layout, width, indices, offset))
            return {};
        address = step->getPointerOperand();
    }
    Object base = baseObject(address, layout, depth);
    return base.name.empty() ? base : partOf(base, offset.getZExtValue(), !indices.empty());
}

std::string nameAt(Value *address, const DataLayout &layout)
{
    return address->getType()->isPointerTy() ? objectAt(address, layout, 0).name : "";
}

} // namespace instr
