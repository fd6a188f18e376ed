#include "blocks/handlers.h"
#include "instruments/secrets/propagation.h"

namespace hopelab
{

BlockStep::Handler tracking_handler(const BlockStep &step)
{
    return blocks::handler_for<Propagation<true>>(step);
}

} // namespace hopelab
