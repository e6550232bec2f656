#include "instrumenter/llvm/memory/calls.hpp"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace instr
{

StringRef calleeName(const CallBase &call)
{
    const auto *callee = dyn_cast<Function>(call.getCalledOperand());
    return callee ? callee->getName() : "";
}

static Math mathKindOf(StringRef name)
{
    static constexpr StringLiteral simple[] = {"sqrt", "fmod", "remainder", "fdim"};
    static constexpr StringLiteral transcendental[] = {
        "acos",  "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt",   "cos",   "cosh",
        "erf",   "erfc",  "exp",  "exp10", "exp2", "expm1", "hypot", "lgamma", "log",   "log10",
        "log1p", "log2",  "pow",  "powi",  "sin",  "sinh",  "tan",   "tanh",   "tgamma"};
    if (is_contained(simple, name))
        return Math::Simple;
    return is_contained(transcendental, name) ? Math::Transcendental : Math::None;
}

Math mathKind(const CallBase &call)
{
    StringRef name = calleeName(call);
    if (name.empty() || !call.getType()->isFPOrFPVectorTy() ||
        !cast<Function>(call.getCalledOperand())->isDeclaration())
        return Math::None;
    if (name.consume_front("llvm."))
        return mathKindOf(name.split('.').first);
    if (mathKindOf(name) == Math::None && (name.back() == 'f' || name.back() == 'l'))
        name = name.drop_back();
    return mathKindOf(name);
}

// Those of `new` that construct in place have a pointer after the size.
static bool isNew(StringRef name)
{
    return (name.starts_with("_Znwm") || name.starts_with("_Znam")) && !name.ends_with("Pv");
}

static bool allocates(const CallBase &call)
{
    StringRef name = calleeName(call);
    static constexpr StringLiteral allocators[] = {"malloc",        "calloc",   "realloc",
                                                   "aligned_alloc", "memalign", "posix_memalign"};
    return !call.arg_empty() && (isNew(name) || is_contained(allocators, name));
}

static bool frees(const CallBase &call)
{
    StringRef name = calleeName(call);
    return !call.arg_empty() && call.getArgOperand(0)->getType()->isPointerTy() &&
           (name == "free" ||
            ((name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv")) && !name.ends_with("S_")));
}

bool isUnderstood(const CallBase &call)
{
    StringRef name = calleeName(call);
    if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
        return !intrinsic->getCalledFunction()->isTargetIntrinsic() ||
               none_of(call.args(), [](const Use &use) { return use->getType()->isPointerTy(); });
    return call.doesNotReturn() || (call.doesNotAccessMemory() && !name.empty()) ||
           mathKind(call) != Math::None || allocates(call) || frees(call) ||
           name.starts_with("__kmpc_") || name.starts_with("omp_") || name.starts_with("instr_") ||
           name == "__errno_location";
}

bool isScheduleVariable(const Value *address)
{
    return isa<AllocaInst>(address) && any_of(address->users(), [](const User *user) {
               const auto *call = dyn_cast<CallBase>(user);
               StringRef name = call ? calleeName(*call) : "";
               return name.starts_with("__kmpc_") &&
                      (name.contains("_static_init") || name.contains("_dispatch_next"));
           });
}

Instruction *afterCall(CallBase &call)
{
    if (auto *plain = dyn_cast<CallInst>(&call))
        return plain->isMustTailCall() ? nullptr : plain->getNextNode();
    auto *invoke = dyn_cast<InvokeInst>(&call);
    if (!invoke || !invoke->getNormalDest()->getSinglePredecessor())
        return nullptr;
    return &*invoke->getNormalDest()->getFirstInsertionPt();
}

static void probeAllocation(CallBase &call, Probes &probes)
{
    Instruction *after = afterCall(call);
    StringRef name = calleeName(call);
    bool sizeIsLast = !isNew(name);
    Value *block = &call, *size = call.getArgOperand(sizeIsLast ? call.arg_size() - 1 : 0);
    if (!after || size->getType() != probes.tokenType())
        return;
    IRBuilder<> builder(after);
    if (name == "posix_memalign" && call.getArgOperand(0)->getType()->isPointerTy())
        block = builder.CreateSelect(builder.CreateIsNull(&call),
                                     builder.CreateLoad(builder.getPtrTy(), call.getArgOperand(0)),
                                     Constant::getNullValue(builder.getPtrTy()));
    if (name == "calloc" && call.getArgOperand(0)->getType() == size->getType())
        size = builder.CreateMul(size, call.getArgOperand(0));
    if (!block->getType()->isPointerTy())
        return;
    // The old block's contents live on, so it is only forgotten.
    if (name == "realloc" && call.getArgOperand(0)->getType()->isPointerTy())
        probes.call("allocate", nullptr,
                    {call.getArgOperand(0), ConstantInt::get(probes.tokenType(), 0)}, &call);
    probes.call("allocate", nullptr, {block, size}, after);
}

// Tasks that are still pending would run in the runtime's own closing barrier, after the thread has
// left the team. A barrier of ours cannot be paired with those of a region that may be cancelled.
static void finishTasks(IRBuilder<> &builder, const CallBase &fork, Value *threadAddress)
{
    Module &module = *builder.GetInsertBlock()->getModule();
    if (calleeName(fork) == "__kmpc_fork_teams" || module.getFunction("__kmpc_cancel") ||
        !isa<Constant>(fork.getArgOperand(0)))
        return;
    FunctionCallee barrier = module.getOrInsertFunction("__kmpc_barrier", builder.getVoidTy(),
                                                        builder.getPtrTy(), builder.getInt32Ty());
    builder.CreateCall(
        barrier, {fork.getArgOperand(0), builder.CreateLoad(builder.getInt32Ty(), threadAddress)});
}

// What each thread runs in place of `body`. Its one argument holds the team, then those of `body`.
static Function *makeMember(const CallBase &fork, Function &body, StructType *packed,
                            Probes &probes)
{
    IRBuilder<> builder(body.getContext());
    Type *pointer = builder.getPtrTy();
    auto *type = FunctionType::get(builder.getVoidTy(), {pointer, pointer, pointer}, false);
    Function *member = Function::Create(type, GlobalValue::InternalLinkage,
                                        body.getName() + ".omp_member", body.getParent());
    member->setUWTableKind(body.getUWTableKind());
    builder.SetInsertPoint(BasicBlock::Create(body.getContext(), "", member));
    builder.SetInsertPoint(builder.CreateRetVoid());
    Instruction *end = &*builder.GetInsertPoint();

    auto field = [&](unsigned i) {
        return builder.CreateLoad(packed->getElementType(i),
                                  builder.CreateStructGEP(packed, member->getArg(2), i));
    };
    Value *token = probes.call("enter_team", probes.tokenType(), {field(0)}, end);
    SmallVector<Value *> arguments = {member->getArg(0), member->getArg(1)};
    for (unsigned i = 1; i < packed->getNumElements(); i++)
        arguments.push_back(field(i));
    // Inlined by link-time optimisation, its variables would lie above the member's frame.
    builder.CreateCall(&body, arguments)->setIsNoInline();
    probes.call("barrier", nullptr, {}, end);
    finishTasks(builder, fork, member->getArg(0));
    probes.call("exit", nullptr, {token}, end);
    return member;
}

// The forms are (place, count, body, ARGUMENT...) and (place, count, body, condition, ARGUMENT).
static void probeFork(CallInst &fork, Probes &probes)
{
    unsigned first = calleeName(fork) == "__kmpc_fork_call_if" ? 4 : 3;
    auto *body = fork.arg_size() >= first ? dyn_cast<Function>(fork.getArgOperand(2)) : nullptr;
    if (!body || body->arg_size() < 2 || body->arg_size() - 2 > fork.arg_size() - first)
        return;
    IRBuilder<> builder(&fork);
    SmallVector<Value *> fields = {nullptr};
    SmallVector<Type *> types = {builder.getPtrTy()};
    for (unsigned i = 2; i < body->arg_size(); i++) {
        fields.push_back(fork.getArgOperand(first + i - 2));
        types.push_back(body->getArg(i)->getType());
        if (fields.back()->getType() != types.back())
            return;
    }
    StructType *packed = StructType::get(fork.getContext(), types);
    Value *slot = IRBuilder<>(&*fork.getFunction()->getEntryBlock().begin()).CreateAlloca(packed);
    fields[0] = probes.call("fork", builder.getPtrTy(), {}, &fork);
    for (unsigned i = 0; i < fields.size(); i++)
        builder.CreateStore(fields[i], builder.CreateStructGEP(packed, slot, i));

    SmallVector<Value *> arguments(fork.arg_begin(), fork.arg_begin() + first);
    arguments[1] = builder.getInt32(1);
    arguments[2] = makeMember(fork, *body, packed, probes);
    arguments.push_back(slot);
    builder.CreateCall(fork.getFunctionType(), fork.getCalledOperand(), arguments);
    probes.call("join", nullptr, {fields[0]}, &fork);
    fork.eraseFromParent();
}

void probeLibraryCall(CallBase &call, Probes &probes)
{
    StringRef name = calleeName(call);
    if (allocates(call))
        probeAllocation(call, probes);
    else if (frees(call))
        probes.call("free", nullptr, {call.getArgOperand(0)}, &call);
    else if (name == "__kmpc_barrier" || name == "__kmpc_cancel_barrier" ||
             name == "__kmpc_copyprivate")
        probes.call("barrier", nullptr, {}, &call);
    else if (isa<CallInst>(call) &&
             (name.starts_with("__kmpc_fork_call") || name == "__kmpc_fork_teams"))
        probeFork(cast<CallInst>(call), probes);
}

} // namespace instr
