// What flash wait states cost: through a prefetch buffer (F0), or the ART accelerator's caches
// (F4).
#pragma once

#include <algorithm>
#include <array>

#include "family.h"

namespace hopelab
{

// Fully associative; evicts the least recently used line.
template <unsigned Lines> class LineCache
{
public:
    LineCache() { lines_.fill(~0u); }

    // Makes `line` the most recent, and says whether it was there before.
    bool touch(u32 line)
    {
        const auto found = std::find(lines_.begin(), lines_.end() - 1, line);
        const bool hit = *found == line;
        std::copy_backward(lines_.begin(), found, found + 1);
        lines_[0] = line;
        return hit;
    }

private:
    std::array<u32, Lines> lines_;
};

class WaitStates
{
public:
    explicit WaitStates(const Family &family) : has_caches_(family.flash.has_caches) {}

    unsigned latency = 0;
    bool prefetch = false;
    bool instruction_cache = false;
    bool data_cache = false;

    bool can_stall_fetch() const { return latency && (has_caches_ || !prefetch); }

    // Each returns the cycles lost. They are only called with a latency above zero.
    unsigned fetch(u32 pc, unsigned size, u64 now)
    {
        const unsigned line_bits = has_caches_ ? 4 : 2;
        const u32 last = (pc + size - 1) >> line_bits;
        return last == line_ ? 0 : fetch_lines(pc >> line_bits, last, now);
    }
    // `after` is the address that follows the branch.
    unsigned branch(u32 after, u32 target, u64 now);
    unsigned branch_not_taken(u32 target) { return has_caches_ ? try_target(target) : 0; }
    unsigned load(u32 address);

    void flush_instruction_cache() { instructions_ = {}; }
    void flush_data_cache() { data_ = {}; }

private:
    unsigned try_target(u32 target);
    unsigned fetch_lines(u32 first, u32 last, u64 now);
    unsigned fetch_cached_line(u32 line, u64 now);

    bool has_caches_;
    u32 line_ = ~0u;     // the flash line that instructions now come from
    u64 next_ready_ = 0; // when the prefetch of the line after it ends
    LineCache<64> instructions_;
    LineCache<8> data_;
};

} // namespace hopelab
