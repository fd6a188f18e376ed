// Stands in for a SoC: it clocks the Verilated coprocessor, and is the bus that the driver needs.
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "Vtop.h"
#include "toggles.h"
#include "verilated.h"

namespace
{

constexpr unsigned STATUS = 0, STATE = 3, BUSY = 2;
constexpr unsigned MOST_CYCLES = 1 << 18; // of an operation

enum Action { READ, WRITE, RESET, WAIT, REWIND }; // of a script's step, as in traffic.py

struct Soc {
    VerilatedContext context;
    std::unique_ptr<Vtop> top;
    std::uint64_t busy_cycles = 0, bus_errors = 0;
    const char *complaint = nullptr; // of time that passes where the lab would not count it
    std::optional<ToggleProbe> probe;
    bool probes_transfers = false; // or only the cycles from start to done

    void tick()
    {
        const bool is_probed = probe && (top->busy || probes_transfers);
        if (is_probed)
            probe->before_edge();
        busy_cycles += top->busy;
        top->pclk = 1;
        top->eval();
        if (is_probed)
            probe->after_edge();
        top->pclk = 0;
        top->eval();
    }

    std::uint16_t transfer(bool write, unsigned offset, std::uint16_t value)
    {
        top->psel = 1, top->pwrite = write, top->paddr = offset >> 1 & 7, top->pwdata = value;
        tick();
        top->penable = 1;
        top->eval();
        const std::uint16_t read = top->prdata;
        bus_errors += top->pslverr;
        if (!top->pready)
            complaint = "makes the bus wait";
        if (!write && offset == STATUS && ((read & STATE) == BUSY) != top->busy)
            complaint = "has a pin `busy` that disagrees with STATUS";
        tick();
        top->psel = top->penable = 0;
        return read;
    }
};

} // namespace

extern "C" {

void soc_reset(Soc *soc)
{
    soc->top->presetn = 0;
    soc->tick();
    soc->top->presetn = 1;
}

// The registers and the RAM power up at random, as silicon's do.
Soc *soc_create(int seed)
{
    static std::mutex seeding; // a new seed restarts Verilator's generator in every thread
    const std::lock_guard alone(seeding);
    Soc *soc = new Soc;
    soc->context.threads(1);
    soc->context.randReset(2);
    soc->context.randSeed(seed);
    soc->top = std::make_unique<Vtop>(&soc->context);
    soc->top->pclk = soc->top->psel = soc->top->penable = 0;
    soc->top->eval();
    soc_reset(soc);
    soc->busy_cycles = 0;
    return soc;
}

void soc_destroy(Soc *soc)
{
    Verilated::threadContextp(&soc->context);
    delete soc;
}

void soc_idle(Soc *soc, std::uint64_t cycles)
{
    while (cycles--)
        soc->tick();
}

// `seen` gets, for each step, what it read, with pslverr in bit 16 and the pin `busy` in bit 17.
void soc_play(Soc *soc, const std::uint32_t *steps, std::uint32_t *seen, std::size_t count)
{
    // The flattened model keeps all its state in its root, and points only to what never moves.
    void *const state = soc->top->rootp;
    std::vector<char> start(sizeof *soc->top->rootp);
    std::memcpy(start.data(), state, start.size());
    for (std::size_t at = 0; at < count; at++) {
        const unsigned action = steps[at] >> 24, offset = steps[at] >> 16 & 0xff;
        const std::uint64_t errors = soc->bus_errors;
        std::uint16_t read = 0;
        switch (action) {
        case READ: read = soc->transfer(false, offset, 0); break;
        case WRITE: soc->transfer(true, offset, steps[at] & 0xffff); break;
        case RESET: soc_reset(soc); break;
        case WAIT:
            for (unsigned cycle = 0; cycle < MOST_CYCLES && soc->top->busy; cycle++)
                soc->tick();
            break;
        case REWIND: std::memcpy(state, start.data(), start.size());
        }
        seen[at] = read | (soc->bus_errors != errors) << 16 | soc->top->busy << 17;
    }
}

void soc_start_probe(Soc *soc, std::int16_t *toggles, std::uint8_t *steps, std::size_t room,
                     bool transfers)
{
    soc->probe.emplace(*soc->top->rootp, toggles, steps, room);
    soc->probes_transfers = transfers;
}

// Returns the cycles that it saw.
std::uint64_t soc_stop_probe(Soc *soc)
{
    const std::uint64_t cycles = soc->probe->cycles;
    soc->probe.reset();
    return cycles;
}

std::uint64_t soc_busy_cycles(const Soc *soc)
{
    return soc->busy_cycles;
}

std::uint64_t soc_bus_errors(const Soc *soc)
{
    return soc->bus_errors;
}

const char *soc_take_complaint(Soc *soc)
{
    return std::exchange(soc->complaint, nullptr);
}

std::uint16_t rlwe_bus_read(Soc *soc, unsigned offset)
{
    return soc->transfer(false, offset, 0);
}

void rlwe_bus_write(Soc *soc, unsigned offset, std::uint16_t value)
{
    soc->transfer(true, offset, value);
}
}
