// The run loop, instantiated once for each observer.
#pragma once

#include "blocks/run.h"
#include "execute/dispatch.h"
#include "execute/exceptions.h"

namespace hopelab
{

// Runs until chip.deadline. Whatever needs attention sooner lowers the deadline.
template <class O> __attribute__((noinline)) void run_instructions(Chip &chip, O &observer)
{
    Executor<O> x{chip, observer};
    Cpu &cpu = x.cpu;
    WaitStates &wait_states = chip.state.wait_states;
    const Instruction *const decoded = chip.flash.decoded();
    const u32 flash_bytes = chip.flash.size();
    Instruction scratch;
    u32 pc = cpu.pc;
    cpu.settle_stack_pointer(); // an exception may have moved it, which a block would not notice

    while (cpu.cycles < chip.deadline) {
        if constexpr (O::kTakesBlocks) {
            if (pc - kFlashStart < flash_bytes && !cpu.it_state && observer.takes_blocks_now()) {
                run_block(chip, observer);
                pc = cpu.pc;
            }
        }
        const u32 offset = pc - kFlashStart;
        const Instruction *in = offset < flash_bytes ? &decoded[offset / 2] : nullptr;
        if (rarely(!in || in->op == Op::Undecoded)) {
            if (!chip.fetch(scratch))
                return;
            in = &scratch;
        }
        cpu.r[kPc] = pc + 4;
        x.next_pc = pc + in->size;
        x.cycles = 0;
        if (rarely(wait_states.latency) && pc < kRamStart)
            x.cycles = wait_states.fetch(pc, in->size, cpu.cycles);
        observer.on_begin(pc, *in);

        bool skipped = false;
        if (rarely(cpu.it_state)) {
            skipped = !x.condition_holds(advance_it(cpu.it_state));
            scratch = *in;
            scratch.sets_flags &= !scratch.quiet_in_it;
            in = &scratch;
        }
        if (rarely(skipped)) {
            x.cycles += 1;
            cpu.wake = {0, Wake::Free, in->size};
        } else {
            x.cycles += in->cycles;
            execute(x, *in);
            cpu.wake = in->wake;
        }

        cpu.settle_stack_pointer();
        observer.on_retire(pc, *in, x.cycles);
        cpu.cycles += x.cycles;
        cpu.instructions++;
        cpu.pc = pc = x.next_pc;
    }
}

// Runs until something asks for a stop, or until `end` on the cycle counter.
template <class O> Stop interpret(Chip &chip, O &observer, u64 end)
{
    for (;;) {
        if (chip.state.cpu.exception_return)
            return_from_exception(chip, observer);
        if (const Stop stop = chip.take_stop(end); stop != Stop::None)
            return stop;
        if (const u32 number = chip.poll_interrupts(end))
            enter_exception(chip, observer, number);
        try {
            run_instructions(chip, observer);
        } catch (const HardFault &) {
            if (!chip.vectors_faults || chip.state.nvic.is_active(kHardFault))
                throw;
            enter_exception(chip, observer, kHardFault);
        }
    }
}

} // namespace hopelab
