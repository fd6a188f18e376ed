#include "blocks/handlers.h"

namespace hopelab
{
namespace
{

struct NoHooks : Observer {
    explicit NoHooks(Observer &) {}
};

} // namespace

BlockStep::Handler plain_handler(const BlockStep &step)
{
    return blocks::handler_for<NoHooks>(step);
}

} // namespace hopelab
