# An ordinary CUDA Makefile. It needs only a link named nvcc on PATH.
NVCC ?= nvcc
NVCCFLAGS = -O2 -std=c++17 -arch=sm_60 -Xcompiler -Wall -MMD -MP

objects = main.o norm.o square.o

norm: $(objects)
	$(NVCC) $(NVCCFLAGS) $(objects) -o $@ -lcudart

%.o: %.cu
	$(NVCC) $(NVCCFLAGS) -rdc=true -c $< -o $@

%.o: %.cpp
	$(NVCC) $(NVCCFLAGS) -c $< -o $@

clean:
	rm -f norm *.o *.d

.PHONY: clean
-include $(objects:.o=.d)
