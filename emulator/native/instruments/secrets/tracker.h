// Follows secrets through registers, flags and memory, and notes where one can change the timing.
#pragma once

#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "instrument.h"
#include "instruments/secrets/call_tree.h"
#include "instruments/secrets/latched.h"
#include "observer.h"

namespace hopelab
{

enum class Hazard : u8 {
    Branch,
    Conditional, // in an IT block, and not as cheap to run as to skip
    Address,
    Division,
};

// Bits that say how the condition of a branch, or of an instruction in an IT block, came out.
constexpr u8 kFailed = 1, kHeld = 2, kMarked = 4;

// A rule by which a secret becomes public.
struct Release {
    enum class Kind : u8 {
        Declassify, // the function's arguments are an address, a size and a reason
        OnEntry,    // `size` bytes at `offset` from the pointer in register `argument`
        OnReturn,   // the same, once the function has returned
        Result,     // the function's return value
        Value,      // wherever an argument of any function points to `value`
    };

    Kind kind = Kind::Declassify;
    u32 function = 0;
    unsigned argument = 0;
    u32 offset = 0, size = 0;
    std::vector<u8> value;
};

class SecretTracker : public Instrument
{
public:
    struct Sighting {
        u64 count = 0;
        Label label = 0;
    };
    // The first time that a marked value met a comparison, or chose where to jump.
    struct Steering {
        u32 value = 0;              // the marked operand less the other one, or the jump's target
        std::optional<u32> against; // the other operand, unless it is marked too
        Label label = 0;
        bool is_jump = false;
        bool is_ordered = false; // a condition asked for more than equality
    };
    using SteeringKey = std::pair<u32, u32>;              // the pc, and its function's return
    using HazardKey = std::tuple<Hazard, u32, u32>;       // with the pc and the context
    using ReleaseKey = std::tuple<std::size_t, u32, u32>; // the rule, the call's pc, the reason

    // N, Z, C, V, Q, GE and the FPU's flags, as in a FlagMask; then the rest of FPSCR.
    using FlagLabels = std::array<Label, 8>;

    SecretTracker(const Board &board, const std::vector<Extent> &functions, Label rng_label);

    void open_window(Chip &chip) override;
    Stop run(Chip &chip, u64 end) override;

    void add_release(Release release);
    // Notes for each cycle whether a secret shows in it, perhaps only inside one function.
    // With `transitions`, so does a secret that is overwritten, in a register or on the bus.
    // With `latches`, so does one that the pipeline model remembers, or moves in a whole word.
    // What carries the label `mask` does not count as exposed.
    void record_cycles(std::optional<u32> function, bool transitions, Latches latches, Label mask);
    // Inverts the condition of each of these instructions once, in this order.
    void force(const std::vector<u32> &pcs);

    Shadow shadow;
    CallTree calls;
    std::array<Marks, kRegisterCount> registers{};
    FlagLabels flags{};
    std::map<HazardKey, Sighting> hazards;
    std::map<ReleaseKey, u64> released; // how many secret bytes
    std::vector<u8> reached;            // for each halfword of flash: executed, or read as data
    std::vector<u8> outcomes;           // for each halfword of flash: kFailed, kHeld and kMarked
    std::set<u32> jumps;                // the indirect branches taken, but for returns to a call
    bool notes_steering = false;
    std::map<SteeringKey, Steering> steering;
    std::vector<u8> secret_cycles;
    // Each recorded instruction that handled an unmasked secret, and how many bytes it loaded
    // from the places where secrets were first marked.
    std::unordered_map<u32, u64> exposed;
    // Those that handled a mask, and those that only met a secret which earlier code had left.
    std::set<u32> masked, inherited;

private:
    template <bool in_block> friend struct Propagation;

    static constexpr u32 kNoPc = 1; // instructions are at even addresses

    struct Interrupted {
        FlagLabels flags;
        u32 frame = 0;      // its address, once it has been pushed
        bool intact = true; // the handler has not written to the frame
    };
    struct PendingRelease {
        std::size_t rule, depth;
        u32 address, pc;
    };
    struct Recording {
        std::optional<u32> function;
        bool transitions = false;
        Label mask = 0;
        std::optional<std::pair<u32, u32>> invocation; // the return address and sp
    };

    HOT void reach(u32 address, unsigned size)
    {
        const std::size_t first = (address - kFlashStart) / 2, last = first + size / 4;
        if (last < reached.size())
            reached[first] = reached[last] = 1;
    }
    void invert_condition(const Instruction &in);
    void count_first_hand(std::size_t at, unsigned size);
    Marks code_marks(u32 address, unsigned size) const;
    Marks load_elsewhere(u32 address, unsigned size);
    void store_elsewhere(u32 address, Label label);
    void note(Hazard hazard, Marks marks);
    void note_comparison(const Instruction &in);
    void note_steering(const Steering &met);
    void follow_branch(const Instruction &in, u32 target);
    void follow_recorded_function(u32 pc);
    void enter(u32 function);
    void leave();
    void apply(std::size_t rule);
    void release(std::size_t rule, u32 pc, u32 address, u32 size, u32 reason = 0);

    Chip *chip_ = nullptr;
    u32 pc_ = 0; // of the instruction in progress
    const Label rng_label_;
    Label outside_ = 0; // all that went to a peripheral or a special register
    Marks bus_ = 0;
    u64 r0_writes_ = 0;
    Steering *last_steering_ = nullptr;
    u32 next_forced_ = kNoPc;
    std::vector<u32> later_forced_;     // last first
    std::vector<bool> starts_function_; // for each halfword of flash
    std::vector<Release> releases_;
    std::vector<PendingRelease> pending_;
    std::vector<Interrupted> interrupted_;
    std::optional<Recording> recording_;
    std::optional<LatchedSecrets> latched_;
};

} // namespace hopelab
