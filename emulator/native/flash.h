// Flash memory, and the decoded form of the code in it.
#pragma once

#include <memory>
#include <vector>

#include "blocks/cache.h"

namespace hopelab
{

class Flash
{
public:
    // Never changed in place, so that snapshots can share it.
    using Contents = std::shared_ptr<const std::vector<u8>>;

    explicit Flash(u32 size);

    u32 size() const { return u32(contents_->size()); }
    const u8 *bytes() const { return contents_->data(); }
    const Contents &contents() const { return contents_; }
    void set_contents(const Contents &contents);

    // Both throw std::out_of_range. As in real flash, programming can only clear bits.
    void erase(u32 address, u32 length);
    void program(u32 address, const u8 *data, std::size_t length);

    // One entry for each halfword, Op::Undecoded until it is first run.
    Instruction *decoded() { return decoded_.get(); }
    BlockCache &blocks() { return blocks_; }
    void forget_decoded(u32 address);

private:
    u32 checked_offset(u32 address, std::size_t length) const;

    Contents contents_;
    ZeroedTable<Instruction> decoded_;
    BlockCache blocks_;
};

} // namespace hopelab
