// What the tracker knows of each instruction, beyond what the executor's hooks tell it.
// The default is always safe: every byte of every output depends on every input.
#pragma once

#include "execute/data.h"
#include "instruments/secrets/shadow.h"

namespace hopelab
{

// x ^ x, x - x and the like do not depend on x. SBC still depends on the carry.
HOT bool operands_cancel(const Instruction &in)
{
    return in.rn == in.rm && in.shift == Shift::None &&
           (in.op == Op::Eor || in.op == Op::Sub || in.op == Op::Sbc || in.op == Op::Bic);
}

// The Op that observers are given for the stacking and unstacking of an exception.
constexpr Op kStacking = Op::Undecoded;

HOT bool moves_bytes_unchanged(Op op)
{
    return op == Op::Ldr || op == Op::Ldrh || op == Op::Ldrb || op == Op::Ldrd || op == Op::Ldm ||
           op == kStacking || is_between(op, Op::Vldr, Op::VmovPair);
}

// The bits of the result that may depend on a secret, given those of rn, rm and the old rd.
HOT u32 secret_bits(const Instruction &in, u32 n, u32 m, u32 d)
{
    const auto shifted = [&]() __attribute__((always_inline))
    {
        return in.shift == Shift::None  ? m
               : in.shift == Shift::Rrx ? ~0u
                                        : shift_by(m, in.shift, in.amount).value;
    };
    switch (in.op) {
    case Op::And: return in.rm == kZero && in.shift == Shift::None ? n & in.imm : n | shifted();
    case Op::Bic:
    case Op::Orr:
    case Op::Orn:
    case Op::Eor: return n | shifted();
    case Op::Mov:
    case Op::Mvn: return shifted();
    case Op::Movt: return n & 0xffff;
    case Op::Bfi:
        return (d & ~(low_mask(in.imm) << in.amount)) | (n & low_mask(in.imm)) << in.amount;
    case Op::Ubfx: return n >> in.amount & low_mask(in.imm);
    case Op::Uxtb: return in.rn == kZero ? rotate_right(m, in.amount) & 0xff : ~0u;
    case Op::Uxth: return in.rn == kZero ? rotate_right(m, in.amount) & 0xffff : ~0u;
    case Op::Pkhbt: return (n & 0x0000'ffff) | (shifted() & 0xffff'0000);
    case Op::Pkhtb: return (n & 0xffff'0000) | (shifted() & 0x0000'ffff);
    default: return ~0u;
    }
}

HOT bool branches_indirectly(Op op)
{
    return op == Op::Bx || op == Op::Blx || op == Op::AddToPc || op == Op::LoadPc ||
           op == Op::TableBranch || op == Op::Ldm;
}

// Whether it only computes on registers, in the one cycle that it takes when IT skips it.
inline bool costs_the_same_if_skipped(const Instruction &in)
{
    const bool computes = is_between(in.op, Op::And, Op::Qdsub) || in.op == Op::Nop ||
                          is_between(in.op, Op::Vmov, Op::VcvtToInteger);
    return computes && in.cycles == 1 && !in.variable_time;
}

struct Outputs {
    Register first = kZero, second = kZero;
    FlagMask flags = 0;
};

// What an instruction may write when it runs. Exact enough for those that cost the same if skipped;
// any other is a finding already.
inline Outputs outputs_of(const Instruction &in)
{
    const Op op = in.op;
    Outputs outputs;
    const bool compares = op == Op::Tst || op == Op::Teq || op == Op::Cmp || op == Op::Cmn ||
                          op == Op::Vcmp || op == Op::VmrsFlags || op == Op::Vmsr;
    if (!compares && (is_between(op, Op::And, Op::Ldrsb) || op == Op::Ldrd || op == Op::Vldr ||
                      is_between(op, Op::Vmov, Op::VcvtToInteger)))
        outputs.first = in.rd;
    if (is_between(op, Op::Smull, Op::Smlsld) || op == Op::Ldrd || op == Op::VmovPair)
        outputs.second = in.ra;
    if (in.sets_flags || op == Op::VmrsFlags)
        outputs.flags |= kNzcv;
    if (is_between(op, Op::Smlaxy, Op::Smlsd) || is_between(op, Op::Ssat, Op::Qdsub))
        outputs.flags |= kQ;
    if (op == Op::Parallel)
        outputs.flags |= kGe;
    if (op == Op::Vcmp || op == Op::Vmsr)
        outputs.flags |= kFpuFlags;
    return outputs;
}

} // namespace hopelab
