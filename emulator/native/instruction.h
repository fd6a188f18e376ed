// A decoded Thumb instruction. Encodings that do the same thing share one Op.
#pragma once

#include "bits.h"

namespace hopelab
{

// One register file: r0-r15, then s0-s31, then a constant zero that fills unused operands.
using Register = u8;
constexpr Register kSp = 13, kLr = 14, kPc = 15, kS0 = 16, kZero = 48;
constexpr unsigned kRegisterCount = 49;

// clang-format off
enum class Op : u8 {
    Undecoded, // zero, so that fresh memory is an empty decode cache
    Undefined, Unpredictable, NotOnCore, NotModelled,
    // rd = rn op shift(rm + imm)
    And, Bic, Orr, Orn, Eor, Mov, Mvn, Tst, Teq, Add, Adc, Sub, Sbc, Rsb, Cmp, Cmn,
    ShiftByRegister,
    // Bit fields start at `amount` and are `imm` wide. Extensions rotate rm and add rn.
    Movt, Bfi, Sbfx, Ubfx, Clz, Rbit, Rev, Rev16, Revsh,
    Sxtb, Sxth, Uxtb, Uxth, Sxtb16, Uxtb16, Pkhbt, Pkhtb,
    // ra accumulates. Long results are ra:rd, high word first.
    Mul, Mla, Mls, Smlaxy, Smlawy, Smlad, Smlsd, Smmla, Smmls,
    Smull, Umull, Smlal, Umlal, Umaal, Smlalxy, Smlald, Smlsld, Sdiv, Udiv,
    // Saturation is to `imm` bits.
    Parallel, Sel, Usada8, Ssat, Usat, Ssat16, Usat16, Qadd, Qsub, Qdadd, Qdsub,
    // rd (and ra) to or from rn + (rm << amount) + imm. Ldm and Stm have their list in imm.
    Ldr, Ldrh, Ldrsh, Ldrb, Ldrsb, Str, Strh, Strb, Ldrd, Strd, Ldm, Stm,
    LoadPc, TableBranch, Ldrex, Strex, Clrex,
    // Direct targets are absolute, in imm. Conditions are in `amount`.
    B, BCond, Cbz, Cbnz, Bl, Bx, Blx, AddToPc, It,
    Nop, Barrier, Isb, Wfi, Svc, Bkpt, Mrs, Msr, Cps,
    // Vldm and Vstm move `imm` words from rd on. VmovPair is rd = rn, ra = rm.
    Vldr, Vstr, Vldm, Vstm, Vmov, VmovPair, Vmrs, VmrsFlags, Vmsr,
    Vadd, Vsub, Vmul, Vnmul, Vdiv, Vsqrt, Vabs, Vneg, Vmla, Vfma, Vcmp, VcvtToFloat, VcvtToInteger,
};
// clang-format on

enum class Shift : u8 { None, Lsl, Lsr, Asr, Ror, Rrx };

// Bits of Instruction::variant. Their meaning depends on the Op.
namespace variant
{
constexpr u8 kTopM = 1, kTopN = 2;                  // halfword multiplies
constexpr u8 kExchange = 1, kRound = 1;             // dual and most-significant-word multiplies
constexpr u8 kNegateProduct = 1, kNegateAddend = 2; // Vmla, Vfma
constexpr u8 kSigned = 1, kTruncate = 2;            // conversions
} // namespace variant

// Op::Parallel has its lanes in `variant` and its arithmetic in `amount`, numbered as encoded.
enum class Lanes : u8 { Add8 = 0, Add16 = 1, AddSub = 2, Sub8 = 4, Sub16 = 5, SubAdd = 6 };
constexpr u8 kSaturating = 1, kHalving = 2, kUnsignedLanes = 4;

// What an instruction leaves in the pipeline, which the cost of the next one depends on.
struct Wake {
    enum Bus : u8 { Free, Loading, Storing };

    u16 late_registers = 0; // written too late to form the next instruction's address for free
    Bus bus = Free;         // a single load or store whose data phase is still to end
    u8 size = 0;

    bool operator==(const Wake &other) const
    {
        return late_registers == other.late_registers && bus == other.bus && size == other.size;
    }
};

struct Instruction {
    Op op = Op::Undefined;
    Register rd = kZero, rn = kZero, rm = kZero, ra = kZero;
    Shift shift = Shift::None;
    u8 amount = 0;
    u8 variant = 0;
    u32 imm = 0;
    u8 size = 2;
    bool sets_flags = false;
    bool quiet_in_it = false; // most 16-bit encodings set flags only outside an IT block
    bool write_back = false;
    bool post_index = false;
    bool decrement = false;     // a multiple transfer that ends just below rn
    u8 cycles = 0;              // the part of the cost that is known at decode time
    bool variable_time = false; // on this core, the cost may depend on the operands
    Wake wake = {};
};

constexpr bool is_between(Op op, Op first, Op last)
{
    return op >= first && op <= last;
}

constexpr bool is_transfer(Op op)
{
    return is_between(op, Op::Ldr, Op::Strex) || is_between(op, Op::Vldr, Op::Vstm);
}

} // namespace hopelab
