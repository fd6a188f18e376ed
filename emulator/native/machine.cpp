#include "machine.h"

#include "interpreter.h"

namespace hopelab
{
namespace
{

constexpr u32 kMostMemoryBytes = 16 << 20;
constexpr u32 kNominalRngHz = 48'000'000;

const Board &checked(const Board &board)
{
    for (const u32 bytes : {board.flash_bytes, board.ram_bytes, board.ccm_bytes})
        if (bytes % 4 || bytes > kMostMemoryBytes)
            throw std::invalid_argument("a memory must be whole words, and 16 MB at most");
    if (board.flash_bytes < 8)
        throw std::invalid_argument("the chip needs flash");
    if (board.family->rng && board.family->rng->address + 8 != kRngData)
        throw std::invalid_argument("the instruments know an RNG only at 0x50060800");
    if (board.usart > board.family->usarts.size())
        throw std::invalid_argument("the family has no such USART");
    if (std::max({board.tx_pin, board.rx_pin, board.trigger_pin}) / 16u >= GpioPorts().size())
        throw std::invalid_argument("pins must be on ports A to I");
    return board;
}

} // namespace

Machine::Machine(const Board &board) : chip(checked(board)) {}

void Machine::scramble_ram()
{
    u64 seed = 0;
    for (std::vector<u8> *memory : {&chip.surroundings.ram, &chip.surroundings.ccm})
        for (std::size_t at = 0; at < memory->size(); at += 4) {
            const u32 word = u32(next_random(seed));
            std::memcpy(memory->data() + at, &word, sizeof word);
        }
}

void Machine::reset()
{
    leave_window();
    const Cpu before = chip.state.cpu;
    chip.state = State(chip.board);
    chip.surroundings.resets++;
    chip.surroundings.line.delivered = chip.surroundings.line.to_chip.size();
    Cpu &cpu = chip.state.cpu;
    cpu.cycles = before.cycles;
    cpu.instructions = before.instructions;
    cpu.r[kLr] = ~0u;
    cpu.r[kSp] = bus_read(chip, kFlashStart, 4).value & ~3u;
    const u32 entry = bus_read(chip, kFlashStart + 4, 4).value;
    // A bad vector faults at the first fetch, as on the chip, and not here.
    cpu.pc = entry & 1 && find_memory(chip, entry - 1, 2) ? entry - 1 : kBadResetPc;
}

void Machine::start_rng(u32 core_hz)
{
    chip.state.rcc.assume_clocks(core_hz, kNominalRngHz, chip.board.family->rng.value());
    chip.state.rng.start_warm();
}

void Machine::prepare_call(u32 function, u32 sp, unsigned wait_states)
{
    leave_window();
    State &state = chip.state;
    Cpu &cpu = state.cpu;
    const Family &family = *chip.board.family;
    state.in_call = true;
    state.waiting = Stop::None;
    state.nvic = Nvic(family);
    state.systick = {};
    state.wait_states = WaitStates(family);
    state.wait_states.latency = wait_states;
    state.wait_states.prefetch = !family.flash.has_caches || chip.board.prefetches;
    state.wait_states.instruction_cache = state.wait_states.data_cache = family.flash.has_caches;
    state.system.cpacr = chip.board.core.fpu ? kCpacrFullAccess : 0;
    cpu.fpu_enabled = chip.board.core.fpu;
    cpu.exception = cpu.exception_return = cpu.it_state = 0;
    cpu.uses_psp = cpu.unprivileged = false;
    cpu.wake = {};
    cpu.r[kSp] = cpu.lowest_sp = sp;
    cpu.r[kLr] = kCallReturn | 1;
    cpu.pc = function & ~1u;
}

Stop Machine::run(u64 budget, bool stops_at_trigger)
{
    const u64 end = chip.state.cpu.cycles + std::min(budget, kNever / 2);
    BlockObserver nobody;
    for (;;) {
        update_window();
        const Stop stop = is_open_ ? instrument_->run(chip, end) : interpret(chip, nobody, end);
        switch (stop) {
        case Stop::TriggerEdge:
            if (!stops_at_trigger)
                break;
            update_window();
            return stop;
        case Stop::Watchpoint:
            if (!visits_left_)
                follow_function();
            else if (--visits_left_ == 0)
                return stop;
            break;
        case Stop::ResetRequest: reset(); break;
        case Stop::Returned: leave_window(); return stop;
        default: return stop;
        }
    }
}

void Machine::stop_at(u32 address, u64 visits)
{
    visits_left_ = visits;
    chip.watch(visits ? std::vector<u32>{address} : std::vector<u32>{});
    if (visits && chip.state.cpu.pc == address) // it stands there already, which is no visit
        visits_left_++;
}

void Machine::stop_at_any(std::vector<u32> addresses)
{
    visits_left_ = !addresses.empty();
    chip.watch(std::move(addresses));
}

Stop Machine::step(u64 budget)
{
    const Cpu &cpu = chip.state.cpu;
    const u32 pc = cpu.pc;
    const u64 start = cpu.cycles, instructions = cpu.instructions;
    stop_at_any({pc + 2, pc + 4}); // a budget cannot stop it after an instruction of no cycles
    Stop stop;
    do
        stop = run(1, false);
    while (stop == Stop::Budget && cpu.instructions == instructions && cpu.pc == pc &&
           cpu.cycles - start < budget);
    stop_at_any({});
    return stop == Stop::Watchpoint ? Stop::Budget : stop;
}

Snapshot Machine::snapshot() const
{
    return {chip.state, chip.surroundings, chip.flash.contents()};
}

void Machine::restore(const Snapshot &snapshot)
{
    if (snapshot.flash->size() != chip.board.flash_bytes ||
        snapshot.surroundings.ram.size() != chip.board.ram_bytes)
        throw std::invalid_argument("the snapshot is of another chip");
    leave_window();
    chip.state = snapshot.state;
    chip.surroundings = snapshot.surroundings;
    chip.flash.set_contents(snapshot.flash);
}

void Machine::attach(Instrument *instrument, Window window)
{
    leave_window();
    instrument_ = instrument;
    window_ = window;
    leave_window();
}

void Machine::leave_window()
{
    if (std::exchange(is_open_, false))
        instrument_->close_window(chip);
    invocation_.reset();
    chip.forget_stops();
    if (!visits_left_) // breakpoints outlast a reset
        chip.watch(window_.function ? std::vector<u32>{*window_.function} : std::vector<u32>{});
}

void Machine::follow_function()
{
    const Cpu &cpu = chip.state.cpu;
    if (!invocation_) {
        if (cpu.r[kLr] >= 0xf000'0000)
            reject("a window cannot be put around an exception handler");
        invocation_ = {cpu.r[kLr] & ~1u, cpu.r[kSp]};
        chip.watch({invocation_->return_address});
    } else if (cpu.r[kSp] >= invocation_->sp) { // else a deeper, recursive call has returned
        invocation_.reset();
        chip.watch({*window_.function});
    }
}

void Machine::update_window()
{
    const bool open = instrument_ && (!window_.triggered || chip.state.trigger) &&
                      (!window_.function || invocation_);
    if (open == std::exchange(is_open_, open))
        return;
    if (open)
        instrument_->open_window(chip);
    else
        instrument_->close_window(chip);
}

} // namespace hopelab
