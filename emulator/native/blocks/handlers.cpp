// A handler for each Op and each of its common options, made from the executor's code.
#include "blocks/block.h"
#include "execute/dispatch.h"

namespace hopelab
{
namespace
{

// An optimiser makes this a jump. Without one, the stack holds one block's steps at most.
HOT BlockStep *next(BlockStep *step, Chip &chip)
{
    return step[1].run(step + 1, chip);
}

template <Op op, class X> HOT void execute_as(X &x, const Instruction &in)
{
#define HOPELAB_IF(name, ...)                                                                      \
    if constexpr (op == Op::name)                                                                  \
        __VA_ARGS__;
    HOPELAB_COMPUTING_OPS(HOPELAB_IF)
    HOPELAB_TRANSFERRING_OPS(HOPELAB_IF)
    HOPELAB_FPU_MOVING_OPS(HOPELAB_IF)
#undef HOPELAB_IF
}

// The interpreter reports it, as it does all faults.
template <Op op> HOT bool lacks_fpu(const Chip &chip)
{
    return op >= Op::Vldr && rarely(!chip.state.cpu.fpu_enabled);
}

template <Op op> HOT BlockStep *compute_as(const Instruction &in, BlockStep *step, Chip &chip)
{
    if (lacks_fpu<op>(chip))
        return step;
    Observer nobody;
    Executor<Observer> x{chip, nobody};
    execute_as<op>(x, in);
    return next(step, chip);
}

template <Op op> BlockStep *compute(BlockStep *step, Chip &chip)
{
    Instruction in = step->in;
    in.variable_time = false;
    return compute_as<op>(in, step, chip);
}

template <Op op, Shift shift, bool sets_flags>
BlockStep *compute_shifted(BlockStep *step, Chip &chip)
{
    Instruction in = step->in;
    in.shift = shift;
    in.sets_flags = sets_flags;
    if (op != Op::ShiftByRegister && shift != Shift::None && shift != Shift::Rrx &&
        (in.amount == 0 || in.amount > 32))
        __builtin_unreachable();
    return compute_as<op>(in, step, chip);
}

template <Lanes lanes, u8 kind> BlockStep *compute_parallel(BlockStep *step, Chip &chip)
{
    Instruction in = step->in;
    in.variant = u8(lanes);
    in.amount = kind;
    return compute_as<Op::Parallel>(in, step, chip);
}

// Transfers between registers and bytes that are known to be there.
struct Transferer : Executor<Observer> {
    u8 *bytes = nullptr;
    u32 first = 0; // their address
    bool has_wait_states = false;
    int extra = 0;

    HOT u32 load(u32 address, unsigned size)
    {
        u32 value = 0;
        std::memcpy(&value, bytes + (address - first), size);
        if (has_wait_states)
            extra += chip.state.wait_states.load(address);
        return value;
    }
    HOT void store(u32 address, unsigned size, u32 value)
    {
        std::memcpy(bytes + (address - first), &value, size);
    }
    HOT void branch_exchange(u32) { __builtin_unreachable(); }
    HOT bool in_one_memory(u32, u32) const { return false; } // `cycles` is not read here
};

constexpr bool loads(Op op)
{
    return is_between(op, Op::Ldr, Op::Ldrsb) || op == Op::Ldrd || op == Op::Ldm ||
           op == Op::Vldr || op == Op::Vldm;
}

constexpr unsigned item_bytes(Op op)
{
    return op == Op::Ldrb || op == Op::Ldrsb || op == Op::Strb   ? 1
           : op == Op::Ldrh || op == Op::Ldrsh || op == Op::Strh ? 2
                                                                 : 4;
}

// Stops before a device, an unaligned access or a fault. SRAM has a quick copy of the handler.
template <Op op, bool may_overlap, bool is_sram = true>
BlockStep *transfer(BlockStep *step, Chip &chip)
{
    constexpr bool is_list = op == Op::Ldm || op == Op::Stm || op == Op::Vldm || op == Op::Vstm;
    const Instruction in = step->in;
    Observer nobody;
    Transferer x{{chip, nobody}};
    const unsigned items = is_between(op, Op::Ldr, Op::Strb) ? 1
                           : !is_list                        ? 1 + (in.ra != kZero)
                           : op >= Op::Vldm                  ? in.imm
                                                             : weight(in.imm);
    const u32 size = items * item_bytes(op);
    x.first =
        (is_list ? form_block_address(x, in, loads(op), items) : form_address(x, in, loads(op)))
            .accessed;
    if (rarely(x.first % item_bytes(op)) || lacks_fpu<op>(chip))
        return step;
    if constexpr (is_sram) {
        const u32 offset = x.first - kRamStart;
        if (rarely(u64(offset) + size > x.ram_bytes))
            return transfer<op, may_overlap, false>(step, chip);
        x.bytes = x.ram + offset;
    } else {
        x.bytes = loads(op) ? const_cast<u8 *>(find_memory(chip, x.first, size))
                            : find_ram(chip, x.first, size);
        if (!x.bytes)
            return step;
        x.has_wait_states = chip.state.wait_states.latency && x.first < kCcmStart;
    }
    if (may_overlap)
        x.extra -= x.Executor::in_one_memory(x.cpu.last_load, x.first);
    execute_as<op>(x, in);
    step->extra = i16(x.extra);
    x.cpu.cycles += x.extra;
    return next(step, chip);
}

template <Op op, bool sets_flags> BlockStep::Handler shifted_handler(Shift shift)
{
    switch (shift) {
    case Shift::None: return compute_shifted<op, Shift::None, sets_flags>;
    case Shift::Lsl: return compute_shifted<op, Shift::Lsl, sets_flags>;
    case Shift::Lsr: return compute_shifted<op, Shift::Lsr, sets_flags>;
    case Shift::Asr: return compute_shifted<op, Shift::Asr, sets_flags>;
    case Shift::Ror: return compute_shifted<op, Shift::Ror, sets_flags>;
    default: return compute<op>;
    }
}

template <Lanes lanes> BlockStep::Handler parallel_handler(u8 kind)
{
    return kind == 0                ? compute_parallel<lanes, 0>
           : kind == kUnsignedLanes ? compute_parallel<lanes, kUnsignedLanes>
                                    : compute<Op::Parallel>;
}

template <Op op> BlockStep::Handler handler_of(const Instruction &in, bool may_overlap)
{
    if constexpr (op == Op::Sdiv || op == Op::Udiv) {
        return nullptr;
    } else if constexpr (is_between(op, Op::And, Op::ShiftByRegister)) {
        return in.sets_flags ? shifted_handler<op, true>(in.shift)
                             : shifted_handler<op, false>(in.shift);
    } else if constexpr (op == Op::Parallel) {
        return Lanes(in.variant) == Lanes::Add16   ? parallel_handler<Lanes::Add16>(in.amount)
               : Lanes(in.variant) == Lanes::Sub16 ? parallel_handler<Lanes::Sub16>(in.amount)
                                                   : compute<op>;
    } else if constexpr (is_between(op, Op::Ldr, Op::Strb)) {
        return may_overlap ? transfer<op, true> : transfer<op, false>;
    } else if constexpr (is_transfer(op)) {
        return transfer<op, false>;
    } else {
        return compute<op>;
    }
}

BlockStep *nothing(BlockStep *step, Chip &chip)
{
    return next(step, chip);
}

} // namespace

BlockStep::Handler handler_for(const Instruction &in, bool may_overlap)
{
    const bool has_list = in.op == Op::Ldm || in.op == Op::Stm;
    if (in.variable_time || in.rn == kPc || in.rm == kPc || (has_list && bit(in.imm, kPc)))
        return nullptr;
#define HOPELAB_HANDLER(name, ...)                                                                 \
    case Op::name: return handler_of<Op::name>(in, may_overlap);
    switch (in.op) {
        HOPELAB_COMPUTING_OPS(HOPELAB_HANDLER)
        HOPELAB_TRANSFERRING_OPS(HOPELAB_HANDLER)
        HOPELAB_FPU_MOVING_OPS(HOPELAB_HANDLER)
    case Op::Nop: return nothing;
    default: return nullptr;
    }
}

BlockStep *settle_stack_pointer(BlockStep *step, Chip &chip)
{
    chip.state.cpu.settle_stack_pointer();
    return next(step, chip);
}

BlockStep *stop(BlockStep *step, Chip &)
{
    return step;
}

} // namespace hopelab
