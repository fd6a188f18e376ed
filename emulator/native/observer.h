// The hooks through which an instrument sees execution.
#pragma once

#include "blocks/block.h"
#include "cpu.h"

namespace hopelab
{

// The interpreter is a template over its observer, so a hook that is not overridden costs nothing.
// The executor touches registers, flags and memory only through calls that report here, in the
// order of the data flow:
//   computing   on_read and on_flags_read of every input, then on_write and on_flags_write
//   loading     on_address for each address register, then on_load and on_write for each word
//   storing     on_address likewise, then on_read and on_store for each word
// on_write_back comes after the transfers. Reads of kZero stand for constants.
struct Observer {
    static constexpr bool kTakesBlocks = false;

    void on_begin(u32 /*pc*/, const Instruction &) {}
    // A conditional branch or an instruction in an IT block was decided by these flags.
    void on_condition(FlagMask, bool /*passed*/) {}
    void on_read(Register) {}
    void on_address(Register) {}
    void on_flags_read(FlagMask) {}
    void on_write(Register, u32 /*before*/, u32 /*after*/) {}
    void on_write_back(Register, u32 /*before*/, u32 /*after*/) {}
    void on_flags_write(FlagMask) {}
    void on_load(u32 /*address*/, unsigned /*size*/, u32 /*value*/) {}
    void before_store(u32 /*address*/, unsigned /*size*/) {} // memory still has its old bytes
    void on_store(u32 /*address*/, unsigned /*size*/, u32 /*value*/) {}
    // A branch was taken. An indirect target is what was last read or loaded.
    void on_branch(u32 /*target*/) {}
    void on_retire(u32 /*pc*/, const Instruction &, unsigned /*cycles*/) {}

    // Stacking follows the first and unstacking precedes the second. Each is reported as one
    // pseudo-instruction, whose Op is Undecoded.
    void on_exception_entry(u32 /*number*/) {}
    void on_exception_return() {}
};

// Lets basic blocks run. Their instructions reach only the hooks that `kHandlers` compiles in, and
// afterwards `on_steps`, or `on_step` for each.
struct BlockObserver : Observer {
    static constexpr bool kTakesBlocks = true;
    static constexpr HandlerChoice kHandlers = plain_handler;

    bool takes_blocks_now() const { return true; }
    void on_steps(const BlockStep * /*first*/, const BlockStep * /*end*/) {}
    void on_step(const BlockStep &, unsigned /*cycles*/) {}
};

} // namespace hopelab
