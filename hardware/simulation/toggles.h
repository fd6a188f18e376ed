// Counts the bits that change in each cycle, by module. signals.inc lists what is watched.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <vector>

#include "Vtop___024root.h"

class ToggleProbe
{
public:
    // `toggles` has a row of `room` for each module, and `steps` one. Later cycles are only
    // counted.
    ToggleProbe(const Vtop___024root &model, std::int16_t *toggles, std::uint8_t *steps,
                std::size_t room)
        : model(model), toggles(toggles), steps(steps), room(room)
    {
        // Signals lie side by side in the model, so they are compared eight bytes at a time.
        std::map<std::pair<unsigned, std::uintptr_t>, std::uint64_t> masks;
        const auto watch = [&](unsigned module, const void *signal, std::size_t size) {
            const auto first = reinterpret_cast<std::uintptr_t>(signal);
            for (std::uintptr_t at = first; at < first + size; at++)
                reinterpret_cast<std::uint8_t *>(&masks[{module, at / 8 * 8}])[at % 8] = 0xff;
        };
#define SIGNAL(module, name) watch(module, &model.name, sizeof model.name);
#include "signals.inc"
#undef SIGNAL
        for (const auto &[place, mask] : masks) {
            modules.resize(place.first + 1);
            modules.back().push_back({reinterpret_cast<const void *>(place.second), mask, 0});
        }
    }

    void before_edge()
    {
        if (cycles >= room)
            return;
        steps[cycles] = model.rlwe_coprocessor__DOT__step << 3 |
                        model.rlwe_coprocessor__DOT__steps__DOT__operation;
        if (!cycles)
            count(); // only to note the first values
    }

    void after_edge()
    {
        if (cycles < room)
            count();
        cycles++;
    }

    std::size_t cycles = 0;

private:
    struct Word {
        const void *address;
        std::uint64_t mask, last;
    };

    void count()
    {
        std::int16_t *out = toggles + cycles;
        for (std::vector<Word> &words : modules) {
            unsigned changed = 0;
            for (Word &word : words) {
                std::uint64_t now;
                std::memcpy(&now, word.address, sizeof now);
                changed += __builtin_popcountll((now ^ word.last) & word.mask);
                word.last = now;
            }
            *out = changed, out += room;
        }
    }

    const Vtop___024root &model;
    std::int16_t *const toggles;
    std::uint8_t *const steps; // the program's step times eight, plus its operation
    const std::size_t room;
    std::vector<std::vector<Word>> modules;
};
