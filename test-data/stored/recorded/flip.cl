// The host defines `cell`, `FLIP` and `TILE`. The barrier is missing.
kernel void k(global cell *data) {
    local cell tile[TILE];
    tile[get_local_id(0)] = data[get_global_id(0)];
    data[get_global_id(0)] = tile[FLIP(get_local_id(0))] + 1;
}
