// Stands in for a SoC: it clocks the Verilated coprocessor, and is the bus that the driver needs.
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "Vtop.h"
#include "toggles.h"
#include "verilated.h"

namespace
{

constexpr unsigned STATUS = 0, STATE = 3, BUSY = 2;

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
