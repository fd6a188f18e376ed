// The tracker's hooks: how each instruction moves secrets.
#pragma once

#include "execute/exceptions.h"
#include "instruments/leakage/pipeline_observer.h"
#include "instruments/secrets/rules.h"
#include "instruments/secrets/tracker.h"
#include "special_registers.h"

namespace hopelab
{

BlockStep::Handler tracking_handler(const BlockStep &step);

// A basic block is in flash, has no condition to force, and runs only while no cycles are recorded
// and no exception is being handled. So `in_block` leaves out those tests.
template <bool in_block> struct Propagation : BlockObserver {
    static constexpr HandlerChoice kHandlers = tracking_handler;
    static constexpr unsigned kFpscrRest = 7; // its index in FlagLabels

    // What the instruction in progress has met.
    struct Step {
        const Instruction *in = nullptr;
        u32 pc = 0;
        Marks inputs = 0;
        Marks address = 0;
        Marks target = 0;      // of an indirect branch
        Marks shown = 0;       // all that it moved or computed
        Marks overwritten = 0; // all that this replaced
        Label condition = 0;
        Register source = kZero; // the last that it read
        bool skipped = false;
        bool branched = false;
        u32 destination = 0;
    };

    SecretTracker &tracker;
    Step step_;

    explicit Propagation(SecretTracker &followed) : tracker(followed) {}
    explicit Propagation(Observer &outside)
        : tracker(static_cast<Propagation<false> &>(outside).tracker)
    {
    }

    bool takes_blocks_now() const { return !tracker.recording_ && tracker.interrupted_.empty(); }
    HOT bool has_latches() const { return !in_block && rarely(tracker.latched_.has_value()); }

    HOT Label flags_label(FlagMask mask) const
    {
        Label label = 0;
        for (; mask; mask &= mask - 1)
            label |= tracker.flags[__builtin_ctz(mask)];
        return label;
    }

    HOT void note_outcome(bool held, bool marked)
    {
        if (const std::size_t halfword = (step_.pc - kFlashStart) / 2;
            halfword < tracker.outcomes.size())
            tracker.outcomes[halfword] |= (held ? kHeld : kFailed) | (marked ? kMarked : 0);
    }

    HOT bool is_recording() const
    {
        return !in_block && tracker.recording_ &&
               (!tracker.recording_->function || tracker.recording_->invocation);
    }

    HOT void on_begin(u32 pc, const Instruction &in)
    {
        step_ = {&in, pc};
        tracker.pc_ = pc;
        if (in_block)
            return;
        if (rarely(pc == tracker.next_forced_))
            tracker.invert_condition(in);
        if (rarely(tracker.recording_ && tracker.recording_->function))
            tracker.follow_recorded_function(pc);
        if (has_latches())
            tracker.latched_->begin(in, tracker.registers.data());
    }

    HOT void on_condition(FlagMask mask, bool passed)
    {
        step_.condition |= flags_label(mask);
        step_.skipped = !passed && step_.in->op != Op::BCond;
        if (mask)
            note_outcome(passed, step_.condition);
        if (rarely(step_.condition) && mask != kZ && tracker.last_steering_)
            tracker.last_steering_->is_ordered = true;
    }

    HOT void on_read(Register number)
    {
        step_.source = number;
        if (!operands_cancel(*step_.in))
            step_.inputs |= tracker.registers[number];
    }

    HOT void on_address(Register number) { step_.address |= tracker.registers[number]; }

    HOT void on_flags_read(FlagMask mask)
    {
        const bool whole_fpscr = (mask & kFpuFlags) && step_.in->op != Op::VmrsFlags;
        step_.inputs |= smeared(flags_label(mask) | (whole_fpscr ? tracker.flags[kFpscrRest] : 0));
    }

    HOT void on_write(Register number, u32, u32)
    {
        const Instruction &in = *step_.in;
        Marks marks = step_.inputs;
        if (marks && !moves_bytes_unchanged(in.op)) {
            const u32 bits = secret_bits(in, nonzero_bytes(tracker.registers[in.rn]),
                                         nonzero_bytes(tracker.registers[in.rm]),
                                         nonzero_bytes(tracker.registers[in.rd]));
            marks = smeared(marks) & nonzero_bytes(bits);
        }
        if (rarely(step_.condition))
            marks = smeared(marks | tracker.registers[number] | step_.condition);
        if (in.op == Op::VmovPair)
            step_.inputs = 0;
        if (has_latches())
            tracker.latched_->write(number, tracker.registers[number], marks);
        step_.shown |= marks;
        step_.overwritten |= std::exchange(tracker.registers[number], marks);
        tracker.r0_writes_ += number == 0;
    }

    HOT void on_write_back(Register number, u32, u32)
    {
        // A conditional push or pop is a finding already. Marking sp would bury it under one more
        // for every later use of the stack.
        const Marks marks = smeared(step_.address | (number == kSp ? 0 : step_.condition));
        step_.overwritten |= std::exchange(tracker.registers[number], marks);
    }

    HOT void on_flags_write(FlagMask mask)
    {
        const Op op = step_.in->op;
        const Label label = merged(step_.inputs) | step_.condition;
        const bool is_sticky = mask == kQ;
        if ((mask & kFpuFlags) && op != Op::Vcmp)
            mask |= 1 << kFpscrRest;
        for (; mask; mask &= mask - 1) {
            Label &flag = tracker.flags[__builtin_ctz(mask)];
            flag = is_sticky || step_.condition ? flag | label : label;
        }
    }

    HOT void on_load(u32 address, unsigned size, u32)
    {
        Marks marks = 0;
        if (const std::size_t at = tracker.shadow.index(address, size); at != Shadow::kNotRam) {
            std::memcpy(&marks, &tracker.shadow.labels[at], size);
            if (rarely(is_recording()) && marks)
                tracker.count_first_hand(at, size);
        } else {
            marks = tracker.load_elsewhere(address, size);
        }
        step_.inputs = marks | smeared(step_.address);
        if (has_latches())
            tracker.latched_->load(step_.address,
                                   step_.inputs | tracker.shadow.bus_word(address, size));
        step_.shown |= step_.inputs;
        step_.overwritten |= std::exchange(tracker.bus_, step_.inputs);
    }

    HOT void before_store(u32 address, unsigned size)
    {
        if (has_latches())
            tracker.latched_->old_word = tracker.shadow.bus_word(address, size);
    }

    HOT void on_store(u32 address, unsigned size, u32)
    {
        const Marks marks =
            (std::exchange(step_.inputs, 0) | smeared(step_.address | step_.condition)) &
            low_mask(8 * size);
        step_.shown |= marks;
        step_.overwritten |= std::exchange(tracker.bus_, marks);
        if (const std::size_t at = tracker.shadow.index(address, size); at != Shadow::kNotRam) {
            std::memcpy(&tracker.shadow.labels[at], &marks, size);
            if (marks)
                std::fill_n(&tracker.shadow.writers[at], size,
                            Site{step_.pc, tracker.calls.top().context});
        } else {
            tracker.store_elsewhere(address, merged(marks));
        }
        if (has_latches())
            tracker.latched_->store(step_.address, step_.source, tracker.registers[step_.source],
                                    marks, marks | tracker.shadow.bus_word(address, size));
        if (in_block)
            return;
        for (auto &outer : tracker.interrupted_) {
            if (!outer.frame)
                outer.frame = address; // stacking starts at the lowest word
            else if (step_.in->op != kStacking && address - outer.frame < kFpuFrameBytes)
                outer.intact = false;
        }
    }

    HOT void on_branch(u32 target)
    {
        step_.branched = true;
        step_.destination = target;
        if (has_latches() && tracker.latched_->strict)
            tracker.latched_->branch(instruction_at(*tracker.chip_, step_.pc + step_.in->size),
                                     tracker.registers.data());
        if (branches_indirectly(step_.in->op))
            step_.target = step_.inputs;
    }

    HOT void on_retire(u32, const Instruction &in, unsigned cycles)
    {
        if (!step_.skipped)
            tracker.reach(step_.pc, in.size);
        if (!in_block &&
            rarely((step_.pc | step_.destination) >= kCcmStart)) // code in RAM may itself be secret
            step_.target |=
                tracker.code_marks(step_.pc, in.size) | tracker.code_marks(step_.destination, 2);
        const bool tests_zero = in.op == Op::Cbz || in.op == Op::Cbnz;
        if (rarely(tests_zero))
            note_outcome(step_.branched, step_.inputs);
        if (in.op == Op::Cmp && rarely(step_.inputs && tracker.notes_steering) && !step_.skipped)
            tracker.note_comparison(in);
        const bool tests_inputs = in.variable_time || tests_zero;
        if (rarely(step_.address | step_.condition | step_.target ||
                   (tests_inputs && step_.inputs)))
            judge(in);
        if (rarely(in.op == Op::Mrs || in.op == Op::Msr || in.op >= Op::Vadd))
            follow_system(in);
        if (step_.branched)
            tracker.follow_branch(in, step_.destination);
        if (rarely(is_recording())) {
            const Label own = merged(step_.shown | step_.inputs | step_.address | step_.condition);
            const Label shown =
                own | (tracker.recording_->transitions ? merged(step_.overwritten) : 0);
            tracker.secret_cycles.insert(tracker.secret_cycles.end(), cycles,
                                         shown || (tracker.latched_ && tracker.latched_->shows));
            if (own & tracker.recording_->mask)
                tracker.masked.insert(step_.pc);
            else if (own)
                tracker.exposed.try_emplace(step_.pc);
            else if ((shown && !(shown & tracker.recording_->mask)) ||
                     (tracker.latched_ && tracker.latched_->exposes))
                tracker.inherited.insert(step_.pc);
        }
    }

    HOT void judge(const Instruction &in)
    {
        tracker.note(Hazard::Address, step_.address);
        tracker.note(Hazard::Branch, step_.target);
        if (step_.target && tracker.notes_steering)
            tracker.note_steering({step_.destination, std::nullopt, merged(step_.target), true});
        if (in.variable_time)
            tracker.note(Hazard::Division, step_.inputs);
        if (in.op == Op::Cbz || in.op == Op::Cbnz)
            tracker.note(Hazard::Branch, step_.inputs);
        if (!costs_the_same_if_skipped(in))
            tracker.note(is_between(in.op, Op::B, Op::AddToPc) ? Hazard::Branch
                                                               : Hazard::Conditional,
                         step_.condition);
        if (!step_.skipped)
            return;
        if (tracker.latched_ && step_.condition)
            tracker.latched_->skip(in, smeared(step_.condition));
        // Whether the old values are still there depends on the secret.
        const Outputs outputs = outputs_of(in);
        for (const Register number : {outputs.first, outputs.second})
            if (number != kZero)
                tracker.registers[number] = smeared(tracker.registers[number] | step_.condition);
        on_flags_write(outputs.flags);
    }

    void follow_system(const Instruction &in)
    {
        if (step_.skipped)
            return;
        const Label label = merged(step_.inputs);
        if (in.op >= Op::Vadd) {
            tracker.flags[kFpscrRest] |= label; // its cumulative exception flags
        } else if (in.op == Op::Mrs) {
            tracker.registers[in.rd] |=
                smeared(tracker.outside_ | (includes_apsr(in.imm) ? 0 : tracker.registers[kSp]));
        } else if (!includes_apsr(in.imm)) {
            tracker.outside_ |= label;
            tracker.registers[kSp] |= smeared(label); // it may set or switch the stack pointer
        }
    }

    void on_exception_entry(u32) { tracker.interrupted_.push_back({tracker.flags}); }

    // The stacked status word mixes the flags' labels, which would make a public comparison secret.
    void on_exception_return()
    {
        if (tracker.interrupted_.empty())
            return;
        if (tracker.interrupted_.back().intact)
            std::copy_n(tracker.interrupted_.back().flags.begin(), __builtin_ctz(kFpuFlags),
                        tracker.flags.begin());
        tracker.interrupted_.pop_back();
    }
};

} // namespace hopelab
