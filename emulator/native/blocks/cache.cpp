#include "blocks/cache.h"

#include "execute/dispatch.h"

namespace hopelab
{
namespace
{

constexpr u32 kMostBlockBytes = 512;
constexpr std::size_t kMostSteps = 1 << 21; // 80 MB, for eight times the code of the largest chip

// Runs a transfer on a core of its own, and without memory, to learn what it costs.
struct TransferPricer : Executor<Observer> {
    mutable bool may_overlap = false;

    u32 load(u32, unsigned) { return 0; }
    void store(u32, unsigned, u32) {}
    bool in_one_memory(u32, u32) const
    {
        may_overlap = true;
        return false;
    }
};

void transfer(TransferPricer &x, const Instruction &in)
{
    switch (in.op) {
        HOPELAB_TRANSFERRING_OPS(HOPELAB_CASE)
    default: return;
    }
}

BlockStep step_of(Chip &chip, u32 pc, const Instruction &in, Wake before)
{
    BlockStep step{nullptr, in, pc, in.cycles, false, 0};
    step.run = plain_handler(step);
    if (!step.run || !is_transfer(in.op))
        return step;
    Cpu cpu;
    cpu.pc = pc;
    cpu.wake = before;
    cpu.fpu_enabled = true;
    Observer nobody;
    TransferPricer x{{chip, nobody, cpu}};
    transfer(x, in);
    step.may_overlap = x.may_overlap;
    step.run = plain_handler(step);
    step.cycles += x.cycles;
    return step;
}

bool may_write_sp(const Instruction &in)
{
    return in.rd == kSp || in.ra == kSp || (in.write_back && in.rn == kSp) ||
           (in.op == Op::Ldm && bit(in.imm, kSp));
}

BlockStep *settle_stack_pointer(BlockStep *step, Chip &chip, Observer &observer)
{
    chip.state.cpu.settle_stack_pointer();
    return step[1].run(step + 1, chip, observer);
}

BlockStep *stop(BlockStep *step, Chip &, Observer &)
{
    return step;
}

BlockStep no_instruction(BlockStep::Handler handler, u32 pc)
{
    BlockStep step{handler, {}, pc, 0, false, 0};
    step.in.size = 0;
    return step;
}

} // namespace

void BasicBlock::use(HandlerChoice choice)
{
    handlers = choice;
    for (BlockStep &step : steps)
        if (step.in.size)
            step.run = choice(step);
}

BasicBlock *BlockCache::build(Chip &chip, const u32 start)
{
    const u32 limit = std::min(start + kMostBlockBytes, kFlashStart + chip.flash.size());
    BasicBlock block;
    block.wake_before = block.wake_after = chip.state.cpu.wake;
    u32 pc = start;
    while (pc < limit && !place_of(pc).is_excluded) {
        const Instruction &in = chip.flash.decoded()[(pc - kFlashStart) / 2];
        const BlockStep step = step_of(chip, pc, in, block.wake_after);
        if (!step.run)
            break;
        block.last_pc = pc;
        pc += in.size;
        block.steps.push_back(step);
        if (may_write_sp(in))
            block.steps.push_back(no_instruction(settle_stack_pointer, pc));
        block.wake_after = in.wake;
        block.cycles += step.cycles;
        block.instructions++;
    }
    if (!block.instructions || steps_built_ > kMostSteps)
        return nullptr;
    block.steps.push_back(no_instruction(stop, pc));
    steps_built_ += block.steps.size();
    return &(blocks_[start] = std::move(block));
}

void BlockCache::exclude(u32 pc)
{
    if (std::exchange(place_of(pc).is_excluded, true))
        return;
    for (u32 start = pc & ~1u; start >= kFlashStart && pc - start < kMostBlockBytes; start -= 2) {
        Place &place = place_of(start);
        if (place.block && pc < place.block->end()) {
            place.block = nullptr;
            place.visits = 0;
            blocks_.erase(start);
        }
    }
}

} // namespace hopelab
