; querk object 1 1c58f261
[{"name":"callee.cl","flags":["-cl-std=CL2.0","-O0"],"source":"typedef struct { uint low, high; } Range;\nconstant uint bias[2] = {7, 200};\nstatic uint own(void) { return sizeof(1.0); }\nuint width(Range range) { return (range.high - range.low) * own(); }\n"}]
