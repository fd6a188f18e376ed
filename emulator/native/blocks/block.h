// A basic block: instructions that follow one another in flash, without a branch.
//
// The interpreter spends most of its time between instructions, on the deadline, the next pc and
// the pipeline. For a block that runs often, that is worked out once. Each instruction then jumps
// straight to the next one's handler, which is the executor's own code with its options fixed.
#pragma once

#include <vector>

#include "instruction.h"

namespace hopelab
{

class Chip;
struct Observer;

struct BlockStep {
    // Runs the rest of the block, and returns the step that it stopped before.
    using Handler = BlockStep *(*)(BlockStep *, Chip &, Observer &);

    Handler run;
    Instruction in; // its size is 0 in a step that is no instruction
    u32 pc;
    u8 cycles; // with the stall that the instruction before it causes
    bool may_overlap;
    i16 extra; // when it last ran: for reading flash, less any overlap with the load before it
};

// Gives null if the instruction can branch, can fault or has a time that depends on its operands.
using HandlerChoice = BlockStep::Handler (*)(const BlockStep &);

// For observers that need no hook inside an instruction.
BlockStep::Handler plain_handler(const BlockStep &step);

struct BasicBlock {
    std::vector<BlockStep> steps; // the last one stops the run, at the pc that follows the block
    Wake wake_before;             // what its first instruction was priced for
    Wake wake_after;
    u32 cycles = 0, instructions = 0, last_pc = 0;

    HandlerChoice handlers = plain_handler;

    void use(HandlerChoice choice);
    u32 end() const { return steps.back().pc; }
};

} // namespace hopelab
