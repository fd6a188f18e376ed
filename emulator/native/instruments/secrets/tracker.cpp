// What the tracker does at calls and returns, where secrets may become public.
#include "instruments/secrets/tracker.h"

#include <algorithm>

#include "bus.h"
#include "execute/data.h"
#include "instruments/secrets/rules.h"

namespace hopelab
{
namespace
{

constexpr Register kArguments = 4;
constexpr u32 kBitBandStart = 0x2200'0000, kBitBandBytes = 0x0200'0000;

std::optional<u32> bit_band_byte(u32 address)
{
    if (address - kBitBandStart >= kBitBandBytes)
        return std::nullopt;
    return kRamStart + (address - kBitBandStart) / 32;
}

} // namespace

SecretTracker::SecretTracker(const Board &board, const std::vector<Extent> &functions,
                             Label rng_label)
    : shadow(board), calls(functions), reached(board.flash_bytes / 2), outcomes(reached.size()),
      rng_label_(rng_label), starts_function_(reached.size())
{
    for (const auto &[start, size] : functions)
        if (start - kFlashStart < board.flash_bytes)
            starts_function_[(start - kFlashStart) / 2] = true;
}

void SecretTracker::add_release(Release release)
{
    if (release.argument >= kArguments)
        throw std::invalid_argument("only the first four arguments are in registers");
    releases_.push_back(std::move(release));
}

void SecretTracker::record_cycles(std::optional<u32> function, bool transitions, Latches latches,
                                  Label mask)
{
    recording_ = Recording{function, transitions, mask, std::nullopt};
    latched_.reset();
    if (latches != Latches::None)
        latched_.emplace(latches == Latches::Strict, mask);
    secret_cycles.clear();
    exposed.clear();
    masked.clear();
    inherited.clear();
}

void SecretTracker::count_first_hand(std::size_t at, unsigned size)
{
    for (std::size_t i = at; i < at + size; i++)
        if (shadow.labels[i] & ~recording_->mask && !shadow.writers[i].pc)
            exposed[pc_]++;
}

void SecretTracker::force(const std::vector<u32> &pcs)
{
    later_forced_.assign(1, kNoPc);
    later_forced_.insert(later_forced_.end(), pcs.rbegin(), pcs.rend());
    next_forced_ = later_forced_.back();
    later_forced_.pop_back();
}

// Changes what the condition tests, so that the rest of an IT block agrees with it.
void SecretTracker::invert_condition(const Instruction &in)
{
    next_forced_ = later_forced_.back();
    later_forced_.pop_back();
    Cpu &cpu = chip_->state.cpu;
    if (in.op == Op::Cbz || in.op == Op::Cbnz) {
        cpu.r[in.rn] = !cpu.r[in.rn];
        return;
    }
    switch ((cpu.it_state ? cpu.it_state >> 4 : in.amount) >> 1) {
    case 0: cpu.z = !cpu.z; break;
    case 1: cpu.c = !cpu.c; break;
    case 2: cpu.n = !cpu.n; break;
    case 3: cpu.v = !cpu.v; break;
    case 4: cpu.c = std::exchange(cpu.z, false) || !cpu.c; break;
    case 5: cpu.n = !cpu.n; break;
    case 6: cpu.n = std::exchange(cpu.z, false) ? cpu.v : !cpu.n; break;
    }
}

void SecretTracker::open_window(Chip &chip)
{
    if (chip.flash.size() / 2 != reached.size() ||
        chip.board.ram_bytes + chip.board.ccm_bytes != shadow.labels.size())
        throw std::invalid_argument("the tracker was made for another chip");
    chip_ = &chip;
    calls.restart();
    pending_.clear();
    interrupted_.clear();
}

// As Machine does for a window, so that the cycles line up with a power trace.
void SecretTracker::follow_recorded_function(u32 pc)
{
    const Cpu &cpu = chip_->state.cpu;
    auto &invocation = recording_->invocation;
    if (invocation && pc == invocation->first && cpu.r[kSp] >= invocation->second)
        invocation.reset();
    if (!invocation && pc == recording_->function)
        invocation = {cpu.r[kLr] & ~1u, cpu.r[kSp]};
}

Marks SecretTracker::code_marks(u32 address, unsigned size) const
{
    Marks marks = 0;
    if (const std::size_t at = shadow.index(address, size); at != Shadow::kNotRam)
        std::memcpy(&marks, &shadow.labels[at], size);
    return marks;
}

Marks SecretTracker::load_elsewhere(u32 address, unsigned size)
{
    if (address < kCcmStart) {
        reach(address, size);
        return 0;
    }
    if (const auto byte = bit_band_byte(address))
        return shadow.labels[shadow.index(*byte, 1)];
    return smeared(outside_ | (address / 4 == kRngData / 4 ? rng_label_ : 0));
}

void SecretTracker::store_elsewhere(u32 address, Label label)
{
    const auto byte = bit_band_byte(address);
    if (!byte) {
        outside_ |= label;
    } else if (label) {
        const std::size_t at = shadow.index(*byte, 1);
        shadow.labels[at] |= label;
        shadow.writers[at] = {pc_, calls.top().context};
    }
}

void SecretTracker::note(Hazard hazard, Marks marks)
{
    if (!marks)
        return;
    Sighting &sighting = hazards[{hazard, pc_, calls.top().context}];
    sighting.count++;
    sighting.label |= merged(marks);
    if (hazard == Hazard::Branch || hazard == Hazard::Conditional)
        calls.top().steered |= merged(marks);
}

void SecretTracker::note_comparison(const Instruction &in)
{
    if (in.shift == Shift::Rrx)
        return;
    const u32 *r = chip_->state.cpu.r;
    u32 first = r[in.rn], second = r[in.rm] + in.imm;
    if (in.shift != Shift::None)
        second = shift_by(second, in.shift, in.amount).value;
    if (!registers[in.rn])
        std::swap(first, second);
    const bool both = registers[in.rn] && registers[in.rm];
    note_steering({first - second, both ? std::nullopt : std::optional(second),
                   merged(registers[in.rn] | registers[in.rm])});
}

void SecretTracker::note_steering(const Steering &met)
{
    last_steering_ = &steering.try_emplace({pc_, calls.top().return_address}, met).first->second;
}

void SecretTracker::follow_branch(const Instruction &in, u32 target)
{
    const std::size_t halfword = (target - kFlashStart) / 2;
    const bool at_start = halfword < starts_function_.size() && starts_function_[halfword];
    if (branches_indirectly(in.op) && target != calls.top().return_address)
        jumps.insert(pc_);
    if (in.op == Op::Bl || in.op == Op::Blx) {
        if (at_start) // else it is a far jump, or a call within one function
            calls.push(pc_, pc_ + in.size, r0_writes_);
    } else if (branches_indirectly(in.op)) {
        for (const std::size_t depth = calls.depth_after(pc_, target); calls.depth() > depth;)
            leave();
    }
    if (at_start)
        enter(target);
}

void SecretTracker::enter(u32 function)
{
    for (std::size_t rule = 0; rule < releases_.size(); rule++)
        if (releases_[rule].function == function || releases_[rule].kind == Release::Kind::Value)
            apply(rule);
}

void SecretTracker::leave()
{
    // A function that has branched on a secret may tell the way that it went by its result.
    if (calls.top().r0_writes != r0_writes_)
        registers[0] |= smeared(calls.top().steered);
    for (; !pending_.empty() && pending_.back().depth == calls.depth(); pending_.pop_back()) {
        const PendingRelease &due = pending_.back();
        if (releases_[due.rule].kind == Release::Kind::Result)
            released[{due.rule, due.pc, 0}] += std::exchange(registers[0], 0) ? 4 : 0;
        else
            release(due.rule, due.pc, due.address, releases_[due.rule].size);
    }
    calls.pop();
}

void SecretTracker::apply(std::size_t index)
{
    const Release &rule = releases_[index];
    const u32 *arguments = chip_->state.cpu.r;
    const u32 address = arguments[rule.argument] + rule.offset;
    switch (rule.kind) {
    case Release::Kind::Declassify:
        note(Hazard::Address, registers[0] | registers[1]);
        return release(index, pc_, arguments[0], arguments[1], arguments[2]);
    case Release::Kind::OnEntry: return release(index, pc_, address, rule.size);
    case Release::Kind::OnReturn:
    case Release::Kind::Result:
        if (calls.depth() > 1) // a loop back to the first instruction is no new call
            if (pending_.empty() || pending_.back().depth != calls.depth() ||
                pending_.back().rule < index)
                pending_.push_back({index, calls.depth(), address, pc_});
        return;
    case Release::Kind::Value:
        for (Register number = 0; number < kArguments; number++) {
            const u32 size = u32(rule.value.size());
            const std::size_t at = shadow.index(arguments[number], size);
            if (at != Shadow::kNotRam && shadow.labels[at] && !registers[number] &&
                std::equal(rule.value.begin(), rule.value.end(),
                           find_ram(*chip_, arguments[number], size)))
                release(index, pc_, arguments[number], size);
        }
    }
}

void SecretTracker::release(std::size_t rule, u32 pc, u32 address, u32 size, u32 reason)
{
    u64 &secret_bytes = released[{rule, pc, reason}];
    const std::size_t at = shadow.index(address, size);
    if (at == Shadow::kNotRam)
        return; // constants are public already, and a wrong pointer releases nothing
    for (std::size_t i = at; i < at + size; i++)
        secret_bytes += std::exchange(shadow.labels[i], 0) != 0;
}

} // namespace hopelab
