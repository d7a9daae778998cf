// The host defines COUNT, and launches one work-group of that size.
kernel void reverse(global int *numbers) {
    local int tile[COUNT];
    size_t i = get_local_id(0);
    tile[i] = numbers[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    numbers[i] = tile[COUNT - 1 - i];
}
