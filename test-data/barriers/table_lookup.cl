// Substitutes bytes through a table that the group copies as words.
// launch: substitute_bytes global=64 local=32 words:64 words:60 long:60

kernel void substitute_bytes(constant uint *table, global uchar4 *text, ulong count) {
    local uint words[64];
    for (uint i = get_local_id(0); i < 64; i += get_local_size(0)) words[i] = table[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) >= count) return;
    local const uchar *box = (local const uchar *)words;
    uchar4 v = text[get_global_id(0)];
    text[get_global_id(0)] = (uchar4)(box[v.x], box[v.y], box[v.z], box[v.w]);
}
