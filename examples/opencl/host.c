// An ordinary OpenCL program. It builds the file that its argument names, runs the kernel
// `reverse` from it on the numbers 0 to 7, and prints the result.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cl_int status, const char *action) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: OpenCL error %d\n", action, status);
    exit(1);
}

static char *read_source(const char *path) {
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    // A source has no zero byte, so this reads all of it.
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
        fprintf(stderr, "cannot read a source from %s\n", path);
        exit(1);
    }
    fclose(file);
    return text;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE.cl\n", argv[0]);
        return 2;
    }
    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "make a queue");

    const char *source = read_source(argv[1]);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "make a program");
    check(clBuildProgram(program, 1, &device, "-DCOUNT=8", NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "reverse", &status);
    check(status, "find the kernel");

    int numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    size_t count = sizeof numbers / sizeof *numbers;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, &status);
    check(status, "make a buffer");
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "set the argument");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &count, 0, NULL, NULL), "launch");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL),
          "read the buffer");
    for (size_t i = 0; i < count; i++) printf(i + 1 < count ? "%d " : "%d\n", numbers[i]);
}
