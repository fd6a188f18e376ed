// The architectural state of the core.
#pragma once

#include <algorithm>

#include "instruction.h"

namespace hopelab
{

// Names the flags to observers.
using FlagMask = u8;
constexpr FlagMask kN = 1, kZ = 2, kC = 4, kV = 8, kQ = 16, kGe = 32, kFpuFlags = 64;
constexpr FlagMask kNzcv = kN | kZ | kC | kV;

struct Cpu {
    u32 r[kRegisterCount] = {}; // r[kPc] is the pc as an operand, valid during an instruction
    u32 pc = 0;
    bool n = false, z = false, c = false, v = false, q = false;
    u8 ge = 0;
    u8 it_state = 0;
    bool exclusive = false;

    u32 exception = 0; // the one being handled; 0 in thread mode
    u32 other_sp = 0;  // whichever of MSP and PSP is not in r[kSp]
    bool uses_psp = false;
    bool unprivileged = false;
    bool primask = false, faultmask = false;
    u8 basepri = 0;
    u32 exception_return = 0; // an EXC_RETURN value that was just branched to

    bool fpu_enabled = false;
    bool fpu_active = false; // CONTROL.FPCA
    u32 fpscr = 0;

    Wake wake;
    u32 last_load = 0; // the address of the latest single load
    u64 cycles = 0;
    u64 instructions = 0;
    u32 lowest_sp = ~0u;

    bool privileged() const { return exception || !unprivileged; }
    u32 &stack_pointer(bool process) { return process == uses_psp ? r[kSp] : other_sp; }
    void select_stack(bool process);
    HOT void settle_stack_pointer()
    {
        if (rarely(r[kSp] < lowest_sp || r[kSp] & 3)) {
            r[kSp] &= ~3u; // the two low bits do not exist
            lowest_sp = std::min(lowest_sp, r[kSp]);
        }
    }

    u32 apsr() const;
    u32 xpsr() const;
    void set_nzcv(u32 word);
    void set_xpsr(u32 word);
};

} // namespace hopelab
