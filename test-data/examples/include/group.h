#pragma once

// Spreads the indices below `count` over the work-group.
#define FOR_GROUP(index, count) \
    for (uint index = get_local_id(0); index < (count); index += get_local_size(0))
