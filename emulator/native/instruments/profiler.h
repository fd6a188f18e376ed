// Cycles by instruction, and own cycles, inclusive cycles and calls by function.
#pragma once

#include <unordered_map>

#include "instrument.h"
#include "observer.h"

namespace hopelab
{

struct FunctionCost {
    u32 start = 0, size = 0;
    u64 calls = 0, own_cycles = 0, inclusive_cycles = 0;
};

struct InstructionCost {
    u64 executions = 0, cycles = 0;
};

// Follows the pc from one function's range to another's, so tail calls and hand-written assembly
// need no special care.
class Profiler : public Instrument, public BlockObserver
{
public:
    // Start and size of each, sorted and not overlapping.
    explicit Profiler(const std::vector<std::pair<u32, u32>> &functions);

    void open_window(Chip &chip) override;
    Stop run(Chip &chip, u64 end) override;
    void close_window(Chip &chip) override;

    void on_step(const BlockStep &step, unsigned cycles);
    void on_steps(const BlockStep *first, const BlockStep *end);
    void on_retire(u32 pc, const Instruction &in, unsigned cycles);
    void on_exception_entry(u32 number);
    void on_exception_return();

    // In the order given, then one entry for code that is in none of them.
    std::vector<FunctionCost> functions() const;
    std::vector<std::pair<u32, InstructionCost>> instructions() const;

private:
    enum class Transfer : u8 { Other, Call, Return };
    struct Frame {
        std::size_t function;
        u64 entered_at;
        bool is_outermost; // of its function, so that recursion counts once
    };

    struct Interrupted {
        FunctionCost *current;
        Transfer last_transfer;
        std::size_t depth;
    };

    std::size_t function_at(u32 pc) const;
    void move_to(u32 pc);
    void unwind(std::size_t depth);
    InstructionCost &cost_at(u32 pc);

    std::vector<FunctionCost> functions_;
    std::vector<Frame> stack_;
    std::vector<Interrupted> interrupted_;
    FunctionCost *current_ = nullptr;
    Transfer last_transfer_ = Transfer::Other;
    u64 now_ = 0;
    std::vector<InstructionCost> in_flash_;
    std::unordered_map<u32, InstructionCost> elsewhere_;
};

} // namespace hopelab
