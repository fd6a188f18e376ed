// Runs a basic block in place of the interpreter, with the same effects.
#pragma once

#include "chip.h"

namespace hopelab
{

// One instruction waits for flash this often at most: for two lines of code and 32 loaded words.
constexpr unsigned kMostFlashWaits = 34;

// Runs the block at the pc, if there is one and it must end before the deadline. The pc is in flash
// and outside an IT block.
template <class O> HOT void run_block(Chip &chip, O &observer)
{
    Cpu &cpu = chip.state.cpu;
    WaitStates &wait_states = chip.state.wait_states;
    BasicBlock *const block = chip.flash.blocks().visit(chip, cpu.pc);
    if (!block || !(block->wake_before == cpu.wake))
        return;
    const u64 start = cpu.cycles;
    const u32 most_waits = block->instructions * kMostFlashWaits * wait_states.latency;
    if (start + block->cycles + most_waits >= chip.deadline)
        return;

    if (rarely(block->handlers != O::kHandlers))
        block->use(O::kHandlers);
    BlockStep *const first = block->steps.data(), *const end = first->run(first, chip, observer);
    cpu.pc = end->pc;
    const bool is_cut_short = end->in.size != 0; // by what only the interpreter can do
    if (!rarely(is_cut_short || wait_states.can_stall_fetch())) {
        observer.on_steps(first, end);
        cpu.r[kPc] = block->last_pc + 4; // if the next fetch faults, this tells from where
        cpu.cycles += block->cycles;
        cpu.instructions += block->instructions;
        cpu.wake = block->wake_after;
        return;
    }

    u64 now = start;
    for (const BlockStep *step = first; step != end; step++) {
        if (!step->in.size)
            continue;
        unsigned cycles = step->cycles + step->extra;
        if (wait_states.latency)
            cycles += wait_states.fetch(step->pc, step->in.size, now);
        observer.on_step(*step, cycles);
        now += cycles;
        cpu.instructions++;
        cpu.r[kPc] = step->pc + 4;
        cpu.wake = step->in.wake;
    }
    cpu.cycles = now;
    if (is_cut_short)
        chip.flash.blocks().exclude(cpu.pc);
}

} // namespace hopelab
