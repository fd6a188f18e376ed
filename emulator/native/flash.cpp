#include "flash.h"

#include <algorithm>
#include <stdexcept>

namespace hopelab
{

constexpr u8 kErased = 0xff;

Flash::Flash(u32 size)
{
    set_contents(std::make_shared<std::vector<u8>>(size, kErased));
}

void Flash::set_contents(const Contents &contents)
{
    if (contents == contents_)
        return;
    decoded_ = zeroed_table<Instruction>(contents->size() / 2);
    blocks_ = BlockCache(u32(contents->size()));
    contents_ = contents;
}

u32 Flash::checked_offset(u32 address, std::size_t length) const
{
    const u32 offset = address - kFlashStart;
    if (offset > size() || length > size() - offset)
        throw std::out_of_range("not in flash");
    return offset;
}

void Flash::erase(u32 address, u32 length)
{
    const u32 offset = checked_offset(address, length);
    auto changed = std::make_shared<std::vector<u8>>(*contents_);
    std::fill_n(changed->begin() + offset, length, kErased);
    set_contents(changed);
}

void Flash::program(u32 address, const u8 *data, std::size_t length)
{
    const u32 offset = checked_offset(address, length);
    auto changed = std::make_shared<std::vector<u8>>(*contents_);
    for (std::size_t i = 0; i < length; i++)
        (*changed)[offset + i] &= data[i];
    set_contents(changed);
}

void Flash::forget_decoded(u32 address)
{
    if (address - kFlashStart >= size())
        return;
    decoded_[(address - kFlashStart) / 2].op = Op::Undecoded;
    blocks_.exclude(address);
}

} // namespace hopelab
