// A handler for each Op and each of its common options, made from the executor's code.
//
// H holds an observer's hooks. It is made from that observer for one instruction, and so stays in
// the host's registers.
#pragma once

#include "blocks/block.h"
#include "execute/dispatch.h"

namespace hopelab::blocks
{

// An optimiser makes this a jump. Without one, the stack holds one block's steps at most.
HOT BlockStep *next(BlockStep *step, Chip &chip, Observer &observer)
{
    return step[1].run(step + 1, chip, observer);
}

template <Op op, class X> HOT void execute_as(X &x, Instruction in, const BlockStep *step)
{
    in.op = op;
    in.variable_time = false;
    x.observer.on_begin(step->pc, in);
#define HOPELAB_IF(name, ...)                                                                      \
    if constexpr (op == Op::name)                                                                  \
        __VA_ARGS__;
    HOPELAB_COMPUTING_OPS(HOPELAB_IF)
    HOPELAB_TRANSFERRING_OPS(HOPELAB_IF)
    HOPELAB_FPU_MOVING_OPS(HOPELAB_IF)
#undef HOPELAB_IF
    in.size = step->in.size; // GCC would spill it as a byte and reload it as a word, which stalls
    x.observer.on_retire(step->pc, in, 0);
}

// The interpreter reports it, as it does all faults.
template <Op op> HOT bool lacks_fpu(const Chip &chip)
{
    return op >= Op::Vldr && rarely(!chip.state.cpu.fpu_enabled);
}

template <class H, Op op>
HOT BlockStep *compute_as(const Instruction &in, BlockStep *step, Chip &chip, Observer &observer)
{
    if (lacks_fpu<op>(chip))
        return step;
    H hooks(observer);
    Executor<H> x{chip, hooks};
    execute_as<op>(x, in, step);
    return next(step, chip, observer);
}

template <class H, Op op> BlockStep *compute(BlockStep *step, Chip &chip, Observer &observer)
{
    return compute_as<H, op>(step->in, step, chip, observer);
}

template <class H, Op op, Shift shift, bool sets_flags>
BlockStep *compute_shifted(BlockStep *step, Chip &chip, Observer &observer)
{
    Instruction in = step->in;
    in.shift = shift;
    in.sets_flags = sets_flags;
    if (op != Op::ShiftByRegister && shift != Shift::None && shift != Shift::Rrx &&
        (in.amount == 0 || in.amount > 32))
        __builtin_unreachable();
    return compute_as<H, op>(in, step, chip, observer);
}

template <class H, Lanes lanes, u8 kind>
BlockStep *compute_parallel(BlockStep *step, Chip &chip, Observer &observer)
{
    Instruction in = step->in;
    in.variant = u8(lanes);
    in.amount = kind;
    return compute_as<H, Op::Parallel>(in, step, chip, observer);
}

// Transfers between registers and bytes that are known to be there.
template <class H> struct Transferer : Executor<H> {
    u8 *bytes = nullptr;
    u32 first = 0; // their address
    bool has_wait_states = false;
    int extra = 0;

    HOT u32 load(u32 address, unsigned size)
    {
        u32 value = 0;
        std::memcpy(&value, bytes + (address - first), size);
        if (has_wait_states)
            extra += this->chip.state.wait_states.load(address);
        this->observer.on_load(address, size, value);
        return value;
    }
    HOT void store(u32 address, unsigned size, u32 value)
    {
        this->observer.before_store(address, size);
        std::memcpy(bytes + (address - first), &value, size);
        this->observer.on_store(address, size, value & low_mask(8 * size));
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
template <class H, Op op, bool may_overlap, bool is_sram = true>
BlockStep *transfer(BlockStep *step, Chip &chip, Observer &observer)
{
    constexpr bool is_list = op == Op::Ldm || op == Op::Stm || op == Op::Vldm || op == Op::Vstm;
    const Instruction in = step->in;
    H hooks(observer);
    Transferer<H> x{{chip, hooks}};
    Observer nobody;
    Executor<Observer> unseen{chip, nobody};
    const unsigned items = is_between(op, Op::Ldr, Op::Strb) ? 1
                           : !is_list                        ? 1 + (in.ra != kZero)
                           : op >= Op::Vldm                  ? in.imm
                                                             : weight(in.imm);
    const u32 size = items * item_bytes(op);
    x.first = (is_list ? form_block_address(unseen, in, loads(op), items)
                       : form_address(unseen, in, loads(op)))
                  .accessed;
    if (rarely(x.first % item_bytes(op)) || lacks_fpu<op>(chip))
        return step;
    if constexpr (is_sram) {
        const u32 offset = x.first - kRamStart;
        if (rarely(u64(offset) + size > x.ram_bytes))
            return transfer<H, op, may_overlap, false>(step, chip, observer);
        x.bytes = x.ram + offset;
    } else {
        x.bytes = loads(op) ? const_cast<u8 *>(find_memory(chip, x.first, size))
                            : find_ram(chip, x.first, size);
        if (!x.bytes)
            return step;
        x.has_wait_states = chip.state.wait_states.latency && x.first < kCcmStart;
    }
    if (may_overlap)
        x.extra -= unseen.in_one_memory(x.cpu.last_load, x.first);
    execute_as<op>(x, in, step);
    step->extra = i16(x.extra);
    x.cpu.cycles += x.extra;
    return next(step, chip, observer);
}

template <class H, Op op, bool sets_flags> BlockStep::Handler shifted_handler(Shift shift)
{
    switch (shift) {
    case Shift::None: return compute_shifted<H, op, Shift::None, sets_flags>;
    case Shift::Lsl: return compute_shifted<H, op, Shift::Lsl, sets_flags>;
    case Shift::Lsr: return compute_shifted<H, op, Shift::Lsr, sets_flags>;
    case Shift::Asr: return compute_shifted<H, op, Shift::Asr, sets_flags>;
    case Shift::Ror: return compute_shifted<H, op, Shift::Ror, sets_flags>;
    default: return compute<H, op>;
    }
}

template <class H, Lanes lanes> BlockStep::Handler parallel_handler(u8 kind)
{
    return kind == 0                ? compute_parallel<H, lanes, 0>
           : kind == kUnsignedLanes ? compute_parallel<H, lanes, kUnsignedLanes>
                                    : compute<H, Op::Parallel>;
}

template <class H, Op op> BlockStep::Handler handler_of(const Instruction &in, bool may_overlap)
{
    if constexpr (op == Op::Sdiv || op == Op::Udiv) {
        return nullptr;
    } else if constexpr (is_between(op, Op::And, Op::ShiftByRegister)) {
        return in.sets_flags ? shifted_handler<H, op, true>(in.shift)
                             : shifted_handler<H, op, false>(in.shift);
    } else if constexpr (op == Op::Parallel) {
        return Lanes(in.variant) == Lanes::Add16   ? parallel_handler<H, Lanes::Add16>(in.amount)
               : Lanes(in.variant) == Lanes::Sub16 ? parallel_handler<H, Lanes::Sub16>(in.amount)
                                                   : compute<H, op>;
    } else if constexpr (is_between(op, Op::Ldr, Op::Strb)) {
        return may_overlap ? transfer<H, op, true> : transfer<H, op, false>;
    } else if constexpr (is_transfer(op)) {
        return transfer<H, op, false>;
    } else {
        return compute<H, op>;
    }
}

template <class H> BlockStep::Handler handler_for(const BlockStep &step)
{
    const Instruction &in = step.in;
    const bool has_list = in.op == Op::Ldm || in.op == Op::Stm;
    if (in.variable_time || in.rn == kPc || in.rm == kPc || (has_list && bit(in.imm, kPc)))
        return nullptr;
#define HOPELAB_HANDLER(name, ...)                                                                 \
    case Op::name: return handler_of<H, Op::name>(in, step.may_overlap);
    switch (in.op) {
        HOPELAB_COMPUTING_OPS(HOPELAB_HANDLER)
        HOPELAB_TRANSFERRING_OPS(HOPELAB_HANDLER)
        HOPELAB_FPU_MOVING_OPS(HOPELAB_HANDLER)
    case Op::Nop: return compute<H, Op::Nop>;
    default: return nullptr;
    }
#undef HOPELAB_HANDLER
}

} // namespace hopelab::blocks
