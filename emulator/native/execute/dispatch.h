// Sends each Op to its family.
#pragma once

#include "execute/control.h"
#include "execute/dsp.h"
#include "execute/fpu.h"
#include "execute/multiply.h"

namespace hopelab
{

// clang-format off
// These tables serve one trace, below and in blocks/, and many in lock step, in lanes/kernel.h.
// Each of these turns registers and flags into others. Its `x` holds one trace's words.
#define HOPELAB_COMPUTING_OPS(OP) \
    OP(And, logical<Op::And>(x, in)) \
    OP(Bic, logical<Op::Bic>(x, in)) \
    OP(Orr, logical<Op::Orr>(x, in)) \
    OP(Orn, logical<Op::Orn>(x, in)) \
    OP(Eor, logical<Op::Eor>(x, in)) \
    OP(Mov, logical<Op::Mov>(x, in)) \
    OP(Mvn, logical<Op::Mvn>(x, in)) \
    OP(Tst, logical<Op::Tst>(x, in)) \
    OP(Teq, logical<Op::Teq>(x, in)) \
    OP(Add, arithmetic<Op::Add>(x, in)) \
    OP(Adc, arithmetic<Op::Adc>(x, in)) \
    OP(Sub, arithmetic<Op::Sub>(x, in)) \
    OP(Sbc, arithmetic<Op::Sbc>(x, in)) \
    OP(Rsb, arithmetic<Op::Rsb>(x, in)) \
    OP(Cmp, arithmetic<Op::Cmp>(x, in)) \
    OP(Cmn, arithmetic<Op::Cmn>(x, in)) \
    OP(ShiftByRegister, shift_by_register(x, in)) \
    OP(Movt, x.set(in.rd, (x.get(in.rn) & 0xffff) | in.imm)) \
    OP(Bfi, insert_field(x, in)) \
    OP(Sbfx, x.set(in.rd, sign_extend(x.get(in.rn) >> in.amount, in.imm))) \
    OP(Ubfx, x.set(in.rd, x.get(in.rn) >> in.amount & low_mask(in.imm))) \
    OP(Clz, x.set(in.rd, 32 - bit_length(x.get(in.rm)))) \
    OP(Rbit, x.set(in.rd, reverse_bits(x.get(in.rm)))) \
    OP(Rev, x.set(in.rd, __builtin_bswap32(x.get(in.rm)))) \
    OP(Rev16, x.set(in.rd, swap_bytes_in_halves(x.get(in.rm)))) \
    OP(Revsh, x.set(in.rd, i16(swap_bytes_in_halves(x.get(in.rm))))) \
    OP(Sxtb, extend<i8>(x, in)) \
    OP(Sxth, extend<i16>(x, in)) \
    OP(Uxtb, extend<u8>(x, in)) \
    OP(Uxth, extend<u16>(x, in)) \
    OP(Sxtb16, extend_pair<i8>(x, in)) \
    OP(Uxtb16, extend_pair<u8>(x, in)) \
    OP(Pkhbt, pack(x, in, 0x0000'ffff)) \
    OP(Pkhtb, pack(x, in, 0xffff'0000)) \
    OP(Mul, multiply(x, in)) \
    OP(Mla, x.set(in.rd, x.get(in.ra) + x.get(in.rn) * x.get(in.rm))) \
    OP(Mls, x.set(in.rd, x.get(in.ra) - x.get(in.rn) * x.get(in.rm))) \
    OP(Smlaxy, accumulate_noting_overflow(x, in, halfword_product(x, in))) \
    OP(Smlawy, accumulate_noting_overflow(x, in, word_by_halfword_product(x, in))) \
    OP(Smlad, accumulate_noting_overflow(x, in, dual_product(x, in, 1))) \
    OP(Smlsd, accumulate_noting_overflow(x, in, dual_product(x, in, -1))) \
    OP(Smmla, accumulate_top_word(x, in, signed_product(x, in))) \
    OP(Smmls, accumulate_top_word(x, in, -signed_product(x, in))) \
    OP(Smull, set_long(x, in, long_product<true>(x, in))) \
    OP(Umull, set_long(x, in, long_product<false>(x, in))) \
    OP(Smlal, accumulate_long(x, in, long_product<true>(x, in))) \
    OP(Umlal, accumulate_long(x, in, long_product<false>(x, in))) \
    OP(Umaal, set_long(x, in, unsigned_product(x, in) + x.get(in.rd) + x.get(in.ra))) \
    OP(Smlalxy, accumulate_long(x, in, halfword_product(x, in))) \
    OP(Smlald, accumulate_long(x, in, dual_product(x, in, 1))) \
    OP(Smlsld, accumulate_long(x, in, dual_product(x, in, -1))) \
    OP(Sdiv, divide<true>(x, in)) \
    OP(Udiv, divide<false>(x, in)) \
    OP(Parallel, parallel(x, in)) \
    OP(Sel, select_bytes(x, in)) \
    OP(Usada8, sum_absolute_differences(x, in)) \
    OP(Ssat, saturate_word(x, in, true)) \
    OP(Usat, saturate_word(x, in, false)) \
    OP(Ssat16, saturate_halves(x, in, true)) \
    OP(Usat16, saturate_halves(x, in, false)) \
    OP(Qadd, saturating_add(x, in, 1, 1)) \
    OP(Qsub, saturating_add(x, in, -1, 1)) \
    OP(Qdadd, saturating_add(x, in, 1, 2)) \
    OP(Qdsub, saturating_add(x, in, -1, 2))

// These only move words or choose a path, so their `x` may hold a word of each of many traces.
#define HOPELAB_MOVING_OPS(OP) \
    HOPELAB_TRANSFERRING_OPS(OP) HOPELAB_FPU_MOVING_OPS(OP) HOPELAB_BRANCHING_OPS(OP)

#define HOPELAB_TRANSFERRING_OPS(OP) \
    OP(Ldr, load_single<u32>(x, in)) \
    OP(Ldrh, load_single<u16>(x, in)) \
    OP(Ldrsh, load_single<i16>(x, in)) \
    OP(Ldrb, load_single<u8>(x, in)) \
    OP(Ldrsb, load_single<i8>(x, in)) \
    OP(Str, store_single<u32>(x, in)) \
    OP(Strh, store_single<u16>(x, in)) \
    OP(Strb, store_single<u8>(x, in)) \
    OP(Ldrd, transfer_words<true>(x, in)) \
    OP(Strd, transfer_words<false>(x, in)) \
    OP(Ldm, transfer_list<true>(x, in, 0, in.imm)) \
    OP(Stm, transfer_list<false>(x, in, 0, in.imm)) \
    OP(Vldr, use_fpu(x), transfer_words<true>(x, in)) \
    OP(Vstr, use_fpu(x), transfer_words<false>(x, in)) \
    OP(Vldm, use_fpu(x), transfer_list<true>(x, in, in.rd, low_mask(in.imm))) \
    OP(Vstm, use_fpu(x), transfer_list<false>(x, in, in.rd, low_mask(in.imm)))

#define HOPELAB_FPU_MOVING_OPS(OP) \
    OP(Vmov, use_fpu(x), x.set(in.rd, x.get(in.rm) + in.imm)) \
    OP(VmovPair, use_fpu(x), move_pair(x, in))

#define HOPELAB_BRANCHING_OPS(OP) \
    OP(LoadPc, load_pc(x, in)) \
    OP(TableBranch, table_branch(x, in)) \
    OP(BCond, branch_if(x, in, x.condition_holds(in.amount))) \
    OP(Cbz, branch_if(x, in, x.is_zero(in.rn))) \
    OP(Cbnz, branch_if(x, in, !x.is_zero(in.rn))) \
    OP(Bl, call(x, in.imm | 1)) \
    OP(Blx, call(x, x.get(in.rm))) \
    OP(Bx, x.branch_exchange(x.get(in.rm))) \
    OP(AddToPc, x.branch((x.get(in.rn) + x.get(in.rm)) & ~1u))

#define HOPELAB_CASE(name, ...) case Op::name: return __VA_ARGS__;
// clang-format on

template <class X> HOT void execute(X &x, const Instruction &in)
{
    // clang-format off
    switch (in.op) {
    HOPELAB_COMPUTING_OPS(HOPELAB_CASE)
    HOPELAB_MOVING_OPS(HOPELAB_CASE)

    case Op::Ldrex: return load_exclusive(x, in);
    case Op::Strex: return store_exclusive(x, in);
    case Op::Clrex: x.cpu.exclusive = false; return;

    case Op::B: return jump(x, in);
    case Op::It: return if_then(x, in);
    case Op::Nop: case Op::Barrier: case Op::Isb: return;
    case Op::Wfi: return x.chip.wait_for_interrupt(Stop::Asleep);
    case Op::Svc: return x.chip.supervisor_call();
    case Op::Bkpt: x.next_pc = x.cpu.pc; return x.chip.request_stop(Stop::Breakpoint);
    case Op::Mrs: return move_from_special(x, in);
    case Op::Msr: return move_to_special(x, in);
    case Op::Cps: return change_processor_state(x.chip, in.imm);

    case Op::Vmrs: case Op::VmrsFlags: case Op::Vmsr: use_fpu(x); return move_status(x, in);
    case Op::Vadd: case Op::Vsub: case Op::Vmul: case Op::Vnmul: case Op::Vdiv: case Op::Vsqrt:
    case Op::Vabs: case Op::Vneg: case Op::Vmla: case Op::Vfma: case Op::Vcmp:
    case Op::VcvtToFloat: case Op::VcvtToInteger: use_fpu(x); return compute_float(x, in);

    case Op::Undecoded: case Op::Undefined: case Op::Unpredictable:
    case Op::NotOnCore: case Op::NotModelled: refuse(x.chip.board.core, in);
    }
    // clang-format on
    __builtin_unreachable();
}

} // namespace hopelab
