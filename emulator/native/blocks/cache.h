// Finds the blocks that run often, and keeps them.
#pragma once

#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "blocks/block.h"
#include "board.h"

namespace hopelab
{

struct FreeMemory {
    void operator()(void *memory) const { std::free(memory); }
};

// calloc maps zero pages lazily, so only the code that runs takes memory.
template <class Entry> using ZeroedTable = std::unique_ptr<Entry[], FreeMemory>;

template <class Entry> ZeroedTable<Entry> zeroed_table(std::size_t entries)
{
    void *memory = std::calloc(entries, sizeof(Entry));
    if (!memory)
        throw std::bad_alloc();
    return ZeroedTable<Entry>(static_cast<Entry *>(memory));
}

class BlockCache
{
public:
    BlockCache() = default;
    explicit BlockCache(u32 flash_bytes) : places_(zeroed_table<Place>(flash_bytes / 2)) {}

    // The block that starts at this address in flash, or null. Each call counts as a visit.
    HOT BasicBlock *visit(Chip &chip, u32 pc)
    {
        Place &place = place_of(pc);
        if (rarely(!place.block && place.visits < kHotVisits) && ++place.visits == kHotVisits)
            place.block = build(chip, pc);
        return place.block;
    }

    // From now on, only the interpreter runs the instruction at this address in flash.
    void exclude(u32 pc);

private:
    static constexpr u8 kHotVisits = 4;

    struct Place {
        BasicBlock *block;
        u8 visits;
        bool is_excluded;
    };

    Place &place_of(u32 pc) { return places_[(pc - kFlashStart) / 2]; }
    BasicBlock *build(Chip &chip, u32 pc);

    ZeroedTable<Place> places_;
    std::unordered_map<u32, BasicBlock> blocks_;
    std::size_t steps_built_ = 0;
};

} // namespace hopelab
