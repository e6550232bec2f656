// All in which LLVM 16 to 22 differ for the plugin.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

namespace instr
{

/// How many arguments of llvm.masked.load, store, gather and scatter give the alignment. They come
/// just before the mask.
constexpr int alignmentArguments = LLVM_VERSION_MAJOR >= 22 ? 0 : 1;

/// What GEPOperator::collectOffset fills in.
#if LLVM_VERSION_MAJOR >= 20
using VariableOffsets = llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4>;
#else
using VariableOffsets = llvm::MapVector<llvm::Value *, llvm::APInt>;
#endif

/// The place ahead of `instruction`, as LLVM's own functions take it.
inline auto aheadOf(llvm::Instruction *instruction)
{
#if LLVM_VERSION_MAJOR >= 20
    return instruction->getIterator();
#else
    return instruction;
#endif
}

inline llvm::SCEVExpander makeExpander(llvm::ScalarEvolution &evolution)
{
#if LLVM_VERSION_MAJOR >= 22
    return llvm::SCEVExpander(evolution, "instr", false);
#else
    return llvm::SCEVExpander(evolution, evolution.getDataLayout(), "instr", false);
#endif
}

inline bool isFortran(const llvm::DICompileUnit &unit)
{
#if LLVM_VERSION_MAJOR >= 22
    llvm::DISourceLanguageName name = unit.getSourceLanguage();
    if (name.hasVersionedName())
        return name.getName() == llvm::dwarf::DW_LNAME_Fortran;
    unsigned language = name.getUnversionedName();
#else
    unsigned language = unit.getSourceLanguage();
#endif
    return llvm::dwarf::isFortran(static_cast<llvm::dwarf::SourceLanguage>(language));
}

/// Calls `visit(record, describesAddress)` for each statement of debug information about `value`.
template <typename Visit> void forEachDebugUse(llvm::Value *value, Visit visit)
{
#if LLVM_VERSION_MAJOR >= 19
    llvm::SmallVector<llvm::DbgVariableRecord *> records;
#endif
    llvm::SmallVector<llvm::DbgVariableIntrinsic *> intrinsics;
#if LLVM_VERSION_MAJOR >= 22
    llvm::findDbgUsers(value, records);
#elif LLVM_VERSION_MAJOR >= 19
    llvm::findDbgUsers(intrinsics, value, &records);
#else
    llvm::findDbgUsers(intrinsics, value);
#endif
#if LLVM_VERSION_MAJOR >= 19
    for (llvm::DbgVariableRecord *record : records)
        visit(record,
              record->isDbgDeclare() || (record->isDbgAssign() && record->getAddress() == value));
#endif
    for (llvm::DbgVariableIntrinsic *intrinsic : intrinsics) {
        auto *assignment = llvm::dyn_cast<llvm::DbgAssignIntrinsic>(intrinsic);
        visit(intrinsic,
              assignment ? assignment->getAddress() == value : intrinsic->isAddressOfVariable());
    }
}

/// The value at run time of a size or a count that may depend on the length of the vectors.
template <typename Quantity>
llvm::Value *valueOf(Quantity quantity, llvm::Type *type, llvm::IRBuilderBase &builder)
{
    llvm::Constant *least = llvm::ConstantInt::get(type, quantity.getKnownMinValue());
    if (!quantity.isScalable())
        return least;
    return builder.CreateMul(builder.CreateIntrinsic(type, llvm::Intrinsic::vscale, {}), least);
}

/// Has `emit` write the code for one lane, which then runs for each ahead of `before`.
inline void forEachLane(llvm::ElementCount lanes, llvm::Type *type, llvm::Instruction *before,
                        const std::function<void(llvm::IRBuilderBase &, llvm::Value *)> &emit)
{
#if LLVM_VERSION_MAJOR >= 17
    llvm::SplitBlockAndInsertForEachLane(lanes, type, aheadOf(before), emit);
#else
    llvm::BasicBlock *head = before->getParent(), *body = head->splitBasicBlock(before);
    llvm::BasicBlock *rest = body->splitBasicBlock(before);
    llvm::Instruction *onward = body->getTerminator();
    llvm::IRBuilder<> builder(onward);
    llvm::PHINode *lane = builder.CreatePHI(type, 2);
    emit(builder, lane);
    llvm::Value *next = builder.CreateAdd(lane, llvm::ConstantInt::get(type, 1));
    lane->addIncoming(llvm::ConstantInt::get(type, 0), head);
    lane->addIncoming(next, body);
    builder.CreateCondBr(builder.CreateICmpULT(next, valueOf(lanes, type, builder)), body, rest);
    onward->eraseFromParent();
#endif
}

} // namespace instr
