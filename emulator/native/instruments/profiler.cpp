#include "instruments/profiler.h"

#include "interpreter.h"

namespace hopelab
{

constexpr std::size_t kDeepestRecursion = 1 << 16;

Profiler::Profiler(const std::vector<std::pair<u32, u32>> &functions)
{
    for (const auto &[start, size] : functions)
        functions_.push_back({start, size});
    functions_.emplace_back();
}

void Profiler::open_window(Chip &)
{
    current_ = &functions_.back(); // its range is empty, so the first instruction is looked up
    last_transfer_ = Transfer::Other;
}

Stop Profiler::run(Chip &chip, u64 end)
{
    return interpret(chip, *this, end);
}

void Profiler::close_window(Chip &)
{
    unwind(0);
    interrupted_.clear();
}

void Profiler::on_exception_entry(u32)
{
    interrupted_.push_back({current_, last_transfer_, stack_.size()});
    last_transfer_ = Transfer::Call;
}

void Profiler::on_exception_return()
{
    last_transfer_ = Transfer::Return;
    if (interrupted_.empty()) // the window opened inside the handler
        return;
    current_ = interrupted_.back().current;
    last_transfer_ = interrupted_.back().last_transfer;
    unwind(interrupted_.back().depth);
    interrupted_.pop_back();
}

std::size_t Profiler::function_at(u32 pc) const
{
    const auto starts_after = [](u32 address, const FunctionCost &f) { return address < f.start; };
    const auto next = std::upper_bound(functions_.begin(), functions_.end() - 1, pc, starts_after);
    const bool inside = next != functions_.begin() && pc - next[-1].start < next[-1].size;
    return std::size_t((inside ? next : functions_.end()) - 1 - functions_.begin());
}

void Profiler::unwind(std::size_t depth)
{
    for (; stack_.size() > depth; stack_.pop_back())
        if (stack_.back().is_outermost)
            functions_[stack_.back().function].inclusive_cycles += now_ - stack_.back().entered_at;
}

void Profiler::move_to(u32 pc)
{
    const std::size_t function = function_at(pc);
    current_ = &functions_[function];
    const bool returned = last_transfer_ == Transfer::Return;
    const bool at_start = pc == current_->start && !returned;
    current_->calls += at_start;
    std::size_t depth = stack_.size();
    while (depth > 0 && stack_[depth - 1].function != function)
        depth--;
    if (depth == 0) {
        if (returned) // to a caller that was already running when the window opened
            unwind(0);
        stack_.push_back({function, now_, true});
    } else if (!at_start || last_transfer_ != Transfer::Call) {
        unwind(depth);
    } else if (depth < stack_.size() && stack_.size() < kDeepestRecursion) {
        stack_.push_back({function, now_, false}); // a call to itself needs none: no range changes
    }
}

InstructionCost &Profiler::cost_at(u32 pc)
{
    if (pc - kFlashStart >= kCcmStart - kFlashStart)
        return elsewhere_[pc];
    const std::size_t index = (pc - kFlashStart) / 2;
    if (index >= in_flash_.size())
        in_flash_.resize(index + 1);
    return in_flash_[index];
}

HOT void Profiler::on_retire(u32 pc, const Instruction &in, unsigned cycles)
{
    const u32 offset = pc - current_->start;
    if (offset >= current_->size || (offset == 0 && last_transfer_ == Transfer::Call))
        move_to(pc);
    current_->own_cycles += cycles;
    now_ += cycles;
    InstructionCost &cost = cost_at(pc);
    cost.executions += in.op != Op::Undecoded;
    cost.cycles += cycles;

    const bool returns = (in.op == Op::Bx && in.rm == kLr) ||
                         (in.op == Op::Ldm && bit(in.imm, kPc)) ||
                         (in.op == Op::LoadPc && in.rn == kSp);
    last_transfer_ = in.op == Op::Bl || in.op == Op::Blx ? Transfer::Call
                     : returns                           ? Transfer::Return
                                                         : Transfer::Other;
}

HOT void Profiler::on_step(const BlockStep &step, unsigned cycles)
{
    on_retire(step.pc, step.in, cycles);
}

HOT void Profiler::on_steps(const BlockStep *first, const BlockStep *end)
{
    on_retire(first->pc, first->in, first->cycles + first->extra);
    if (rarely(end->pc - current_->start > current_->size)) { // they run on into another function
        while (++first != end)
            if (first->in.size)
                on_retire(first->pc, first->in, first->cycles + first->extra);
        return;
    }
    cost_at(end->pc);
    InstructionCost *const costs = in_flash_.data();
    u64 total = 0;
    while (++first != end) {
        InstructionCost &cost = costs[(first->pc - kFlashStart) / 2];
        const unsigned cycles = first->cycles + first->extra;
        cost.executions += first->in.size != 0;
        cost.cycles += cycles;
        total += cycles;
    }
    current_->own_cycles += total;
    now_ += total;
}

std::vector<FunctionCost> Profiler::functions() const
{
    std::vector<FunctionCost> costs = functions_;
    for (const Frame &frame : stack_)
        if (frame.is_outermost)
            costs[frame.function].inclusive_cycles += now_ - frame.entered_at;
    return costs;
}

std::vector<std::pair<u32, InstructionCost>> Profiler::instructions() const
{
    std::vector<std::pair<u32, InstructionCost>> costs(elsewhere_.begin(), elsewhere_.end());
    for (std::size_t i = 0; i < in_flash_.size(); i++)
        if (in_flash_[i].executions || in_flash_[i].cycles)
            costs.emplace_back(u32(kFlashStart + 2 * i), in_flash_[i]);
    return costs;
}

} // namespace hopelab
