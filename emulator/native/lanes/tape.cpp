#include "lanes/tape.h"

#include "instruments/leakage/pipeline_observer.h"
#include "interpreter.h"

namespace hopelab
{
namespace
{

constexpr std::size_t kMostSteps = std::size_t{1} << 27;
constexpr FlagMask kFlags[] = {kN, kZ, kC, kV};

bool can_be_followed(const Instruction &in)
{
    switch (in.op) {
#define LABEL(name, ...) case Op::name:
        HOPELAB_COMPUTING_OPS(LABEL)
        HOPELAB_MOVING_OPS(LABEL)
#undef LABEL
    case Op::B:
    case Op::It:
    case Op::Nop:
    case Op::Barrier:
    case Op::Isb:
    case Op::Cps: return true;
    case Op::Msr: return includes_apsr(in.imm);
    default: return false;
    }
}

// A skipped instruction takes one cycle.
bool costs_as_if_skipped(const Instruction &in)
{
    return is_between(in.op, Op::And, Op::Qdsub) && !is_between(in.op, Op::Sdiv, Op::Udiv) &&
           in.cycles == 1 && !in.variable_time;
}

} // namespace

struct Tape::Recorder : Observer {
    Tape &tape;
    Chip &chip;
    u8 condition = kNoCondition;

    void on_begin(u32, const Instruction &in)
    {
        const u8 it_state = chip.state.cpu.it_state;
        condition = it_state ? it_state >> 4 : kNoCondition;
        // Another trace may keep or read flags here that this one does not.
        if (it_state || in.op == Op::ShiftByRegister)
            on_flags_read(kNzcv);
    }

    __attribute__((noinline)) void on_load(u32 address, unsigned size, u32 value)
    {
        if (touch(address, size) || !tape.obstacle.empty())
            return;
        OutsideWord word{value, value, false};
        if (const u8 *bytes = find_memory(chip, bus_word_address(address, size), 4))
            std::memcpy(&word.bus_word, bytes, 4);
        const NoiseSource &noise = chip.surroundings.noise;
        word.is_drawn = std::exchange(tape.last_seed_, noise.seed) != noise.seed;
        if ((word.is_drawn || (address & ~3u) == kRngData) &&
            (!noise.seed || noise.fault != RngFault::None || address != kRngData || size != 4))
            tape.obstacle = "it reads the RNG other than by whole words from a seed";
        tape.outside.push_back(word);
    }

    __attribute__((noinline)) void before_store(u32 address, unsigned size)
    {
        touch(address, size);
    }

    void on_flags_read(FlagMask flags)
    {
        for (unsigned flag = 0; flag < 4; flag++)
            if (const auto writer = tape.flag_writers_[flag];
                flags & kFlags[flag] && writer && *writer < tape.steps.size())
                tape.steps[*writer].flags_are_read = true;
    }

    void on_condition(FlagMask flags, bool) { on_flags_read(flags); }

    void on_flags_write(FlagMask flags)
    {
        for (unsigned flag = 0; flag < 4; flag++)
            if (flags & kFlags[flag])
                tape.flag_writers_[flag] = tape.steps.size();
    }

    void on_exception_entry(u32) { tape.obstacle = "it takes an exception"; }

    __attribute__((noinline)) void on_retire(u32 pc, const Instruction &in, unsigned cycles)
    {
        if (pc >= kCcmStart)
            tape.obstacle = "it runs code in RAM";
        else if (!can_be_followed(in))
            tape.obstacle = "it has a system, exclusive or floating-point instruction";
        else if (cycles > Step::kMostCycles || tape.steps.size() >= kMostSteps ||
                 tape.instructions.size() >= Step::kMostInstructions)
            tape.obstacle = "it is too long";
        if (!tape.obstacle.empty())
            return;

        const auto [known, is_new] =
            tape.known_.try_emplace(u64(pc) << 8 | condition, u32(tape.instructions.size()));
        if (is_new)
            tape.instructions.push_back({in, instruction_at(chip, pc + in.size), pc, condition});
        // A transfer may have waited for the instruction before it, unless that was skipped.
        if (!tape.steps.empty() && is_transfer(in.op) &&
            address_is_late(in, tape.instructions[tape.steps.back().instruction].in.wake))
            tape.steps.back().may_be_skipped = false;

        const std::size_t before = tape.edges_passed_;
        std::size_t &passed = tape.edges_passed_;
        while (passed < tape.edges_.size() && tape.edges_[passed] <= chip.state.cpu.instructions)
            passed++;
        const bool is_shown = passed % 2;
        const bool is_conditional = condition != kNoCondition;
        tape.steps.push_back({cycles, is_shown, is_shown && passed != before,
                              is_conditional && costs_as_if_skipped(in), is_conditional,
                              known->second});
        tape.samples += is_shown ? cycles : 0;
    }

    // Gives the words of RAM their slots, before any store changes them. False outside RAM.
    bool touch(u32 address, unsigned size)
    {
        if (address >> 25 == 0x11 || address >> 25 == 0x21)
            tape.obstacle = "it uses bit-banding";
        if (!find_ram(chip, address, size))
            return false;
        for (const u32 word : {address & ~3u, (address + size - 1) & ~3u})
            if (u32 &slot = *tape.ram.find(word); slot == RamSlots::kNone) {
                slot = u32(tape.first_words.size());
                std::memcpy(&tape.first_words.emplace_back(), find_ram(chip, word, 4), 4);
            }
        return true;
    }
};

void Tape::open_window(Chip &chip)
{
    if (ram.slots) {
        obstacle = "a part of it cannot be watched";
        return;
    }
    const Board &board = chip.board;
    slots_.assign((board.ram_bytes + board.ccm_bytes) / 4, RamSlots::kNone);
    ram = {slots_.data(), board.ram_bytes, board.ccm_bytes};
    start = chip.state.cpu;
    timing.emplace(board.core.cycles);
    last_seed_ = chip.surroundings.noise.seed;
    rng_seed = last_seed_.value_or(0);
    if (start.exception)
        obstacle = "it starts in an exception handler";
}

Stop Tape::run(Chip &chip, u64 end)
{
    Recorder recorder{{}, *this, chip};
    return interpret(chip, recorder, end);
}

void Tape::close_window(Chip &)
{
    steps.shrink_to_fit();
}

Stop WindowFinder::run(Chip &chip, u64 end)
{
    BlockObserver nobody;
    return interpret(chip, nobody, end);
}

} // namespace hopelab
