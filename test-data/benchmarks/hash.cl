// The SHA-1 compression function, over several 16-word blocks for each work-item.
// launch: sha1 global=2048 local=64 words:131072 words:10240 int:4

kernel void sha1(global const uint *messages, global uint *digests, int blocks) {
    int id = get_global_id(0);
    uint state[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    for (int block = 0; block < blocks; block++) {
        uint w[16];
        for (int t = 0; t < 16; t++)
            w[t] = messages[(id * blocks + block) * 16 + t];
        uint a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
        for (int t = 0; t < 80; t++) {
            if (t >= 16)
                w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
            uint mixed;
            if (t < 20)
                mixed = ((b & c) | (~b & d)) + 0x5a827999;
            else if (t < 40)
                mixed = (b ^ c ^ d) + 0x6ed9eba1;
            else if (t < 60)
                mixed = ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc;
            else
                mixed = (b ^ c ^ d) + 0xca62c1d6;
            uint next = rotate(a, 5u) + mixed + e + w[t & 15];
            e = d;
            d = c;
            c = rotate(b, 30u);
            b = a;
            a = next;
        }
        state[0] += a;
        state[1] += b;
        state[2] += c;
        state[3] += d;
        state[4] += e;
    }
    for (int i = 0; i < 5; i++)
        digests[id * 5 + i] = state[i];
}
