// This has a race: a barrier is missing between the last two statements.
kernel void reverse(global int *data) {
    local int tile[8];
    int id = get_local_id(0);
    tile[id] = data[id];
    data[id] = tile[7 - id];
}
